//! Two workers and a gateway at play, with some of their messages replaced. A node may refuse a message or stop
//! with an error, but its client is sent nothing that it can't decode and draw.

#![no_main]

use std::time::Duration;

use sightline::{
    AttributeId, Channel, Client, ComponentSpec, Config, Entity, PlayerId, Scope, Spawn, To, ViewerId, World,
};
use sightline_fuzz::{assert_drawable, parts, push_part, sow};
use sightline_mesh::internal::{Node, Notice};
use sightline_mesh::{
    ControlPlane, Game, Gateway, LocalControl, Member, MeshConfig, NodeId, Reception, Result, Shard, Worker,
    Zone,
};

const TICKS: u32 = 20;
const ADA: PlayerId = PlayerId(1);
const HEALTH: AttributeId = AttributeId(1);

// A part's tag is the number of the message that it replaces.
libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let replacements: Vec<_> = parts(input).collect();
    _ = play(|number, message| {
        let replacement = replacements.iter().find(|&&(tag, _)| usize::from(tag) == number);
        replacement.map_or(message, |(_, bytes)| bytes.to_vec())
    });
});

/// A ferry with a crew sails east from each zone, and the player walks after them.
struct Strait;

impl Game for Strait {
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()> {
        let Some([[x, _], _]) = config().bounds(zone) else { return Ok(()) };
        let ferry = world.spawn(Spawn::at([x + 500.0, 0.0, 50.0]).attribute(HEALTH, 0))?;
        world.spawn(Spawn::at([1.0, 2.0, 0.0]).aboard(ferry))?;
        world.set_component_bytes(ferry, ComponentSpec::new(1), b"Gull")?;
        Ok(world.set_far_radius(ferry, Some(5000.0))?)
    }

    fn join(&mut self, world: &mut World, player: PlayerId, _: &str) -> Result<Reception> {
        Ok(Reception::Pawn(world.spawn(Spawn::at([505.0, 0.0, 40.0]).owner(player).attribute(HEALTH, 0))?))
    }

    fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
        Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        for player in shard.players() {
            while shard.viewer_mut(player)?.next_input().is_some() {}
            while shard.viewer_mut(player)?.next_message().is_some() {}
        }
        let ghosts = shard.ghosts();
        let ghost = ghosts.entities().next().and_then(|ghost| ghosts.net_id(ghost).ok());
        if let Some(ghost) = ghost {
            shard.send_to(ghost, b"ahoy")?;
        }
        let world = shard.world_mut();
        for entity in world.entities().collect::<Vec<_>>() {
            let (mut pose, Ok(_)) = (world.pose(entity)?, world.attribute(entity, HEALTH)) else { continue };
            pose.position[0] += 3.0;
            world.set_pose(entity, pose)?;
            world.set_attribute(entity, HEALTH, pose.position[0] as i32 / 16)?;
            world.emit_bytes(To::Observers(entity), 1, Channel::Reliable, b"horn")?;
        }
        Ok(())
    }
}

fn config() -> MeshConfig {
    let mut config = MeshConfig::new(Config::default());
    config.engine.parallel = false;
    config.standing_zones = [0.0, 600.0].map(|x| config.zone_at(Scope::PUBLIC, [x, 0.0, 0.0])).into();
    config
}

struct Mesh {
    /// Of the workers, and then of the gateway.
    ids: Vec<NodeId>,
    workers: Vec<Worker<Strait>>,
    gateway: Gateway,
}

impl Mesh {
    fn node(&mut self, index: usize) -> &mut dyn Node {
        self.workers.get_mut(index).map_or(&mut self.gateway, |worker| worker)
    }
}

/// Passes each message through `relay`, with its number. Returns how far east the client has seen its pawn go.
fn play(mut relay: impl FnMut(usize, Vec<u8>) -> Vec<u8>) -> Result<f64> {
    let (config, plane) = (config(), LocalControl::new(Duration::from_secs(60)));
    let mut controls = [0; 3].map(|_| plane.connection());
    let members = [Member::worker(&config), Member::worker(&config), Member::gateway(&config, false)];
    let ids = controls.iter_mut().zip(members).map(|(control, member)| control.join(Duration::ZERO, member));
    let ids = ids.collect::<Result<Vec<_>>>()?;
    let workers =
        ids[..2].iter().map(|&id| Worker::new(id, config.clone(), Strait)).collect::<Result<_>>()?;
    let mut mesh = Mesh { gateway: Gateway::new(ids[2], config)?, ids, workers };
    for index in 0..3 {
        mesh.node(index).assign(plane.assignment())?;
        for peer in (0..3).filter(|&peer| peer != index) {
            let peer = mesh.ids[peer];
            mesh.node(index).link_up(peer)?;
        }
    }
    mesh.gateway.join(ADA, "Ada", None, None);

    let (mut player, mut number) = (Player::default(), 0);
    for now in (1..=TICKS).map(|tick| Duration::from_secs(1) * tick / 30) {
        for (index, control) in controls.iter_mut().enumerate() {
            match mesh.workers.get_mut(index) {
                Some(worker) => worker.tick(now)?.into_iter().for_each(|request| control.request(request)),
                None => player.serve(now, &mut mesh.gateway)?,
            }
            for (to, message) in mesh.node(index).transmit() {
                let (from, to) = (mesh.ids[index], mesh.ids.iter().position(|&id| id == to));
                let to = to.expect("a node sends only on its links");
                mesh.node(to).receive(now, from, &relay(number, message))?;
                number += 1;
            }
            control.poll(now).map_or(Ok(()), |assignment| mesh.node(index).assign(assignment))?;
        }
    }
    Ok(player.client.pawn().map_or(0.0, |pawn| pawn.latest_pose().position[0]))
}

#[derive(Default)]
struct Player {
    client: Client,
    viewer: Option<ViewerId>,
}

impl Player {
    fn serve(&mut self, now: Duration, gateway: &mut Gateway) -> Result<()> {
        let time = gateway.play(now);
        if gateway.notices().iter().any(|notice| matches!(notice, Notice::Admitted(ADA)))
            && self.viewer.is_none()
        {
            let viewer = *self.viewer.insert(gateway.server_mut().add_viewer(None)?);
            gateway.attach(ADA, viewer)?;
        }
        gateway.update(now);
        let Some(time) = time else { return Ok(()) };
        gateway.server_mut().tick(time);
        let Some(viewer) = self.viewer else { return Ok(()) };
        for payload in gateway.server().payloads() {
            self.client.receive(now, payload.channel, payload.bytes).unwrap();
        }
        self.client.update(now);
        self.client.replicas().for_each(|replica| assert_drawable(replica.pose()));
        self.client.send_input_bytes(b"east")?;
        self.client.send_message_bytes(b"hello")?;
        for (channel, bytes) in self.client.flush() {
            gateway.server_mut().receive(viewer, channel, bytes)?;
        }
        Ok(())
    }
}

/// Each message of an undisturbed run that a tag can name.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let east = play(|number, message| {
        if let Ok(tag) = number.try_into() {
            push_part(seeds.push_mut(Vec::new()), tag, &message);
        }
        message
    });
    assert!(east.unwrap() > 530.0, "the run is meant to hand the player over");
    seeds
}
