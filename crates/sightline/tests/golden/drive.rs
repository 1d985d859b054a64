//! A predicted player over a bad link, who is knocked back, teleports, drives a cart and then stops playing.

use std::time::Duration;

use serde_json::{Value, json};
use sightline::sim::{Conditions, Link};
use sightline::{Client, ComponentSpec, Config, PlayerId, Pose, Prediction, Result, Server, Spawn};

use super::payload;
use super::view::{hex, pose, rounded};

const FUEL: u8 = 1;

/// Whatever the player drives goes along z by the input, in eighths of a metre, and further for each eighth unit of fuel.
fn step(state: &mut Prediction, input: &[u8]) -> Result<()> {
    let body = state.vehicle.as_mut().unwrap_or(&mut state.pawn);
    let fuel = body.bytes(FUEL).map_or(0, |bytes| bytes[0]);
    body.pose.position[2] += f64::from(input[0] + u8::from(fuel.is_multiple_of(8))) / 8.0;
    body.set_bytes(FUEL, &[fuel.wrapping_sub(1)])
}

/// One line for each frame: what arrived, the inputs that were due, the outcome of replaying them, and what is drawn.
pub(super) fn record() -> Result<Vec<Value>> {
    let mut config = Config::default();
    (config.tick_rate, config.pace_inputs) = (20, true);
    let (mut server, mut client) = (Server::new(config)?, Client::new());
    let (world, fuel) = (server.world_mut(), ComponentSpec::new(FUEL).predicted());
    let at = |id, pose: Pose| Spawn::at(pose).net_id(sightline::NetId::new(id).unwrap());
    let pawn = world.spawn(at(1, Pose::default()))?;
    let cart = world.spawn(at(2, Pose::at([2.0, 0.0, 12.0]).with_yaw(0.7)).owner(PlayerId(1)))?;
    let friend = world.spawn(at(3, Pose::at([1.0, 0.0, 0.0])).aboard(cart))?;
    [pawn, cart].into_iter().try_for_each(|entity| world.set_component_bytes(entity, fuel, &[100]))?;
    let viewer = server.add_viewer(pawn)?;
    server.viewer_mut(viewer)?.set_player(Some(PlayerId(1)));

    let link = Conditions::default().loss(0.15).latency_ms(40).jitter_ms(60);
    let (mut down, mut up, mut frames) = (Link::new(link, 1)?, Link::new(link, 2)?, Vec::new());
    for tick in 0..100 {
        let now = Duration::from_millis(50 * tick);
        while let Some((channel, bytes)) = up.receive(now) {
            server.receive(viewer, channel, bytes)?;
        }
        let mut view = server.viewer_mut(viewer)?;
        while let Some(input) = view.next_input() {
            view.simulate(|state| step(state, input.bytes()))?;
        }
        view.set_byte_budget(if (64..76).contains(&tick) { 900 } else { 0 })?;
        let world = server.world_mut();
        match tick {
            14 => world.set_pose(pawn, world.pose(pawn)?.then(&Pose::at([1.5, 0.0, 0.0]).with_yaw(1.0)))?,
            26 => world.teleport(pawn, [0.0, 0.0, 10.0])?,
            34 => world.board(pawn, cart)?,
            46 => world.alight(friend)?,
            52 => world.teleport(cart, [5.0, 0.0, 20.0])?,
            60 => world.alight(pawn)?,
            _ => {}
        }
        server.tick(now);
        server.payloads().for_each(|sent| down.send(now, sent.channel, sent.bytes));
        for after in [tick * 7 % 20, 25 + tick * 11 % 20] {
            let now = now + Duration::from_millis(after);
            frames.push(frame(&mut client, &mut down, now, tick < 80)?);
            client.flush().for_each(|(channel, bytes)| up.send(now, channel, bytes));
        }
    }
    Ok(frames)
}

fn frame(client: &mut Client, link: &mut Link, now: Duration, is_playing: bool) -> Result<Value> {
    let mut received = Vec::new();
    while let Some((channel, bytes)) = link.receive(now) {
        client.receive(now, channel, bytes)?;
        received.push(payload(channel, bytes));
    }
    client.update(now);
    let mut line = json!({ "now": now.as_millis(), "received": received });
    if is_playing {
        line["due"] = client.inputs_due().into();
        (0..client.inputs_due()).try_for_each(|_| client.send_input_bytes(&[2]).map(drop))?;
        let bodies =
            client.simulate_bytes(step)?.into_iter().flat_map(|it| [Some(it.pawn), it.vehicle]).flatten();
        line["outcome"] = bodies.map(|body| json!([pose(body.pose), body.bytes(FUEL).map(hex)])).collect();
    }
    let drawn = client
        .replicas()
        .map(|it| (it.net_id().get(), json!([pose(it.pose()), rounded(it.local_pose().position)])));
    line["drawn"] = drawn.map(|(id, poses)| (id.to_string(), poses)).collect();
    Ok(line)
}
