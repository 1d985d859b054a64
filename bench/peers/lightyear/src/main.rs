//! lightyear with real clients on raw links whose packets are moved by hand.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_pose::{Applied, NetPose};
use harness::{Change, Peer, Pose, TICK_RATE, Traffic};
use lightyear::{
    link::recv_payload_from_bytes,
    prelude::{
        client::{ClientPlugins, RawClient},
        server::{RawServer, ServerPlugins},
        *,
    },
};

const CONNECT_TICKS: usize = 10;

fn new_app(is_server: bool) -> App {
    let tick_duration = Duration::from_secs(1) / TICK_RATE;
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(tick_duration));
    if is_server {
        app.add_plugins(ServerPlugins { tick_duration });
    } else {
        app.add_plugins(ClientPlugins { tick_duration }).add_plugins(bevy_pose::count_applied);
    }
    app.component::<NetPose>().replicate();
    app.finish();
    app.cleanup();
    app
}

/// Spawns `bundle` and only then marks it linked, as a transport would.
fn spawn_linked(world: &mut World, bundle: impl Bundle) -> Entity {
    let entity = world.spawn(bundle).id();
    world.flush();
    world.entity_mut(entity).insert(Linked);
    world.flush();
    entity
}

/// Moves the queued packets from one link to the other and returns their size.
fn carry(from: &mut App, from_link: Entity, to: &mut App, to_link: Entity) -> u64 {
    let mut from = from.world_mut().get_mut::<Link>(from_link).unwrap();
    let mut to = to.world_mut().get_mut::<Link>(to_link).unwrap();
    let mut bytes = 0;
    for packet in from.send.drain() {
        bytes += packet.len() as u64;
        to.recv.push_raw(recv_payload_from_bytes(packet));
    }
    bytes
}

struct Player {
    app: App,
    link: Entity,
    link_on_server: Entity,
}

struct Harness {
    server: App,
    entities: Vec<Entity>,
    players: Vec<Player>,
}

impl Peer for Harness {
    fn connect(player_count: usize, poses: &[Pose]) -> Self {
        let mut server = new_app(true);
        let listener = spawn_linked(server.world_mut(), RawServer);
        server.update();
        let players = (0..player_count)
            .map(|index| {
                // Only a label: no socket is opened.
                let address = SocketAddr::from((Ipv4Addr::LOCALHOST, u16::try_from(index + 1).unwrap()));
                let link_on_server = spawn_linked(
                    server.world_mut(),
                    (LinkOf { server: listener }, Link::default(), PeerAddr(address), ReplicationSender),
                );
                let mut app = new_app(false);
                let link =
                    spawn_linked(app.world_mut(), (RawClient, LocalAddr(address), ReplicationReceiver));
                Player { app, link, link_on_server }
            })
            .collect();
        let mut this = Self { server, entities: Vec::new(), players };
        for _ in 0..CONNECT_TICKS {
            this.clients_tick();
            this.server_tick(&[], &[]);
        }

        let world = this.server.world_mut();
        for &pose in poses {
            this.entities.push(world.spawn((Replicate::to_clients(NetworkTarget::All), NetPose(pose))).id());
        }
        world.flush();
        // Entities are visible by default, so each pair has to be hidden first.
        for player in &this.players {
            for &entity in &this.entities {
                world.lose_visibility(entity, player.link_on_server);
            }
        }
        this
    }

    fn server_tick(&mut self, moved: &[Pose], changes: &[Change]) {
        let world = self.server.world_mut();
        bevy_pose::write(world, &self.entities, moved);
        for change in changes {
            let (entity, link) = (self.entities[change.entity], self.players[change.viewer].link_on_server);
            if change.visible {
                world.gain_visibility(entity, link);
            } else {
                world.lose_visibility(entity, link);
            }
        }
        self.server.update();
    }

    fn clients_tick(&mut self) -> Traffic {
        let mut traffic = Traffic::default();
        for Player { app, link, link_on_server } in &mut self.players {
            traffic.bytes += carry(&mut self.server, *link_on_server, app, *link);
            app.update();
            traffic.updates += app.world().resource::<Applied>().0;
            carry(app, *link, &mut self.server, *link_on_server);
        }
        traffic
    }

    fn views(&mut self) -> Vec<Vec<Pose>> {
        self.players.iter_mut().map(|player| bevy_pose::view(player.app.world_mut())).collect()
    }
}

fn main() {
    harness::run::<Harness>()
}
