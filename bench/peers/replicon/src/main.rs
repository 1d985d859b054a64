//! bevy_replicon with no transport: messages go straight between the apps' queues.

use std::time::Duration;

use bevy::{ecs::entity::EntityHashMap, prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_pose::{Applied, NetPose};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::{
        backend::channels::{ClientChannel, ServerChannel},
        replication::registry::ReplicationRegistry,
    },
};
use harness::{Change, Peer, Pose, TICK_RATE, Traffic};

const MAX_MESSAGE_BYTES: usize = 1200;
/// The other players' acks are built by hand, which leaves the process's memory close to the server's own.
const REAL_CLIENTS: usize = 16;

fn new_app(is_server: bool) -> App {
    let plugins = RepliconPlugins
        .set(RepliconSharedPlugin { auth_method: AuthMethod::None })
        .set(ServerPlugin::new(PostUpdate));
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / TICK_RATE));
    if is_server {
        app.add_plugins(plugins.disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
        app.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    } else {
        app.add_plugins(plugins.disable::<ServerPlugin>().disable::<ServerMessagePlugin>())
            .add_plugins(bevy_pose::count_applied);
        app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
    }
    app.replicate::<NetPose>();
    app.finish();
    app.cleanup();
    app.update();
    app
}

struct Harness {
    server: App,
    in_range: FilterBit,
    entities: Vec<Entity>,
    /// The server's entity for each viewer, and the reverse map.
    links: Vec<Entity>,
    viewers: EntityHashMap<usize>,
    clients: Vec<App>,
}

impl Peer for Harness {
    fn connect(player_count: usize, poses: &[Pose]) -> Self {
        let mut server = new_app(true);
        let world = server.world_mut();
        let in_range = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let entities: Vec<_> =
            poses.iter().map(|&pose| world.spawn((Replicated, NetPose(pose))).id()).collect();
        let links: Vec<_> = (0..player_count)
            .map(|_| {
                let mut link = world.spawn(ConnectedClient { max_size: MAX_MESSAGE_BYTES });
                // Entities are visible by default, so each pair has to be hidden first.
                let mut visibility = link.get_mut::<ClientVisibility>().unwrap();
                for &entity in &entities {
                    visibility.set(entity, in_range, false);
                }
                link.id()
            })
            .collect();
        Self {
            viewers: links.iter().copied().zip(0..).collect(),
            clients: (0..player_count.min(REAL_CLIENTS)).map(|_| new_app(false)).collect(),
            server,
            in_range,
            entities,
            links,
        }
    }

    fn server_tick(&mut self, moved: &[Pose], changes: &[Change]) {
        let world = self.server.world_mut();
        bevy_pose::write(world, &self.entities, moved);
        for change in changes {
            let mut visibility = world.get_mut::<ClientVisibility>(self.links[change.viewer]).unwrap();
            visibility.set(self.entities[change.entity], self.in_range, change.visible);
        }
        self.server.update();
    }

    fn clients_tick(&mut self) -> Traffic {
        let mut traffic = Traffic::default();
        let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
        let mut acks = vec![Vec::new(); self.links.len()];
        for (link, channel, message) in server.drain_sent() {
            traffic.bytes += message.len() as u64;
            let viewer = self.viewers[&link];
            if let Some(client) = self.clients.get_mut(viewer) {
                client.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
            } else if channel == ServerChannel::Mutations as usize {
                // A mutate message starts with a flags byte and a two-byte index.
                // An ack message is those indices back to back.
                acks[viewer].extend_from_slice(&message[1..3]);
            }
        }
        for (&link, ack) in self.links.iter().zip(acks).filter(|(_, ack)| !ack.is_empty()) {
            server.insert_received(link, ClientChannel::MutationAcks, ack);
        }
        for (client, &link) in self.clients.iter_mut().zip(&self.links) {
            client.update();
            traffic.updates += client.world().resource::<Applied>().0;
            for (channel, message) in client.world_mut().resource_mut::<ClientMessages>().drain_sent() {
                server.insert_received(link, channel, message);
            }
        }
        traffic
    }

    fn views(&mut self) -> Vec<Vec<Pose>> {
        self.clients.iter_mut().map(|client| bevy_pose::view(client.world_mut())).collect()
    }
}

fn main() {
    harness::run::<Harness>()
}
