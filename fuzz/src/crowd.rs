//! A real session with a crowd, and what must be true of any client's figures.

use std::collections::BTreeSet;
use std::time::Duration;

use sightline::{
    Audience, Channel, ClassConfig, ClassId, Client, Config, FigureArrays, NetId, Pose, Result, Server,
    Spawn, World,
};

use crate::{TICK, assert_drawable, push_part, tag};

const TICKS: u32 = 70;

/// The welcome, and inputs of what follows it up to every eighth tick. They have every record and kind of page, and
/// figures that ride, and that change places with replicas and markers.
pub fn session(start: Duration) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let mut config = Config::default();
    (config.tick_rate, config.interest.budget, config.interest.linger) = (20, 3, 0.0);
    (config.crowd.radius, config.far.radius, config.far.max_markers) = (200.0, 3000.0, 2);
    config.classes.insert("ship".into(), ClassConfig::default());
    let (mut server, mut client) = (Server::new(config)?, Client::new());
    let hero = server.world_mut().spawn(Spawn::at([0.0; 3]).net_id(net_id(u64::MAX)))?;
    let viewer = server.add_viewer(hero)?;
    let (mut welcome, mut input, mut inputs) = (None, Vec::new(), Vec::new());
    for tick in 0..TICKS {
        let now = start + TICK * tick;
        play(server.world_mut(), tick)?;
        server.tick(now);
        for (index, payload) in server.payloads().enumerate() {
            // Pages then have to reach further back.
            if payload.channel == Channel::Unreliable && tick % 7 == 3 {
                continue;
            }
            client.receive(now, payload.channel, payload.bytes)?;
            match welcome {
                None => welcome = Some(payload.bytes.to_vec()),
                Some(_) => push_part(&mut input, tag(payload.channel, (index == 0).into()), payload.bytes),
            }
        }
        client.update(now);
        client.flush().try_for_each(|(channel, bytes)| server.receive(viewer, channel, bytes))?;
        assert!(tick != 20 || client.figures().count() > 16, "the seeds have no crowd");
        inputs.extend((tick % 8 == 2).then(|| input.clone()));
    }
    Ok((welcome.unwrap(), inputs))
}

fn net_id(number: u64) -> NetId {
    NetId::new(number).unwrap()
}

fn play(world: &mut World, tick: u32) -> Result<()> {
    let spawn = |n: u64| Spawn::at([n as f64 * 4.0, 0.0, 9.0]).net_id(net_id(n)).look(n as u16 % 3);
    let [hero, ship, rider, rogue, scout] = [u64::MAX, 30, 12, 13, 14].map(|n| world.find(net_id(n)));
    match (tick, hero, ship, rider, rogue, scout) {
        (0, ..) => {
            (1..30).try_for_each(|n| world.spawn(spawn(n)).map(drop))?;
            world.spawn(spawn(30).class(ClassId(1)))?;
            world.spawn(spawn(500))?;
        }
        (6, _, Some(ship), Some(rider), ..) => world.board(rider, ship)?,
        (9 | 30, .., Some(rogue), _) => world.set_look(rogue, u16::MAX - tick as u16)?,
        (12, .., Some(scout)) => world.teleport(scout, [1500.0, 40.0, 0.0])?,
        (15, .., Some(rogue), _) => world.set_audience(rogue, Audience::Cleared(1))?,
        (22, .., Some(rogue), _) => world.set_audience(rogue, Audience::Everyone)?,
        (27, .., Some(scout)) => world.teleport(scout, [150.0, 0.0, 0.0])?,
        (33, _, Some(ship), ..) => world.despawn(ship)?,
        (35, ..) => drop(world.spawn(spawn(30))?),
        (40, Some(hero), ..) => world.teleport(hero, [90.0, 0.0, 0.0])?,
        (55, Some(hero), ..) => world.teleport(hero, [1900.0, 0.0, 0.0])?,
        _ => {}
    }
    for walker in Vec::from_iter((2..=30).step_by(2).filter_map(|n| world.find(net_id(n)))) {
        let [x, y, z] = world.pose(walker)?.position;
        world.set_pose(walker, Pose::at([x + 0.7, y + 0.05, z - 0.2]).with_yaw(tick as f32 / 9.0))?;
    }
    Ok(())
}

/// Draws the figures into `arrays`. Panics unless each can be drawn, is in no other tier, and is there once.
pub fn draw(client: &Client, arrays: &mut FigureArrays) {
    client.draw_figures([0.0; 3], arrays);
    assert_eq!(BTreeSet::from_iter(&arrays.net_ids).len(), arrays.len());
    assert_eq!(client.figures().count(), arrays.len());
    for (at, &net_id) in arrays.net_ids.iter().enumerate() {
        let figure = client.figure(net_id).unwrap();
        assert!(client.replica(net_id).is_none() && client.marker(net_id).is_none());
        assert!(usize::from(figure.class().0) < client.classes().len());
        assert_eq!((arrays.classes[at], arrays.looks[at]), (figure.class(), figure.look()));
        [figure.pose(), figure.latest_pose()].into_iter().for_each(assert_drawable);
        assert!(arrays.positions[at].iter().chain([&arrays.yaws[at]]).all(|part| part.is_finite()));
    }
}
