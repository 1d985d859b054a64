//! naia with real clients, an in-memory transport and its simulated clock.

mod link;
mod store;

use std::time::Duration;

use harness::{Change, Peer, Pose, TICK_RATE, Traffic};
use link::{ClientEnd, Queue, ServerEnd};
use naia_client::{Client, ClientConfig, JitterBufferType};
use naia_server::{ConnectEvent, Server, ServerConfig, UserKey};
use naia_shared::{Instant, Property, Protocol, Replicate, TestClock};
use store::Store;

/// The simulated clock counts whole milliseconds.
const TICK_MS: u64 = 1000 / TICK_RATE as u64;
const MAX_HANDSHAKE_TICKS: usize = 1000;

#[derive(Replicate)]
pub struct NetPose {
    position: Property<[u8; 6]>,
    yaw: Property<u8>,
}

impl NetPose {
    /// Every write to a `Property` marks it dirty, so an unchanged yaw is left alone.
    fn set(&mut self, pose: &Pose) {
        *self.position = pose.position;
        if *self.yaw != pose.yaw {
            *self.yaw = pose.yaw;
        }
    }

    fn get(&self) -> Pose {
        Pose { position: *self.position, yaw: *self.yaw }
    }
}

fn protocol() -> Protocol {
    Protocol::builder()
        .tick_interval(Duration::from_millis(TICK_MS))
        .add_default_channels()
        .add_component::<NetPose>()
        .build()
}

struct Player {
    client: Client<u32>,
    end: ClientEnd,
    store: Store<NetPose>,
}

struct Harness {
    server: Server<u32>,
    end: ServerEnd,
    store: Store<NetPose>,
    users: Vec<Option<UserKey>>,
    players: Vec<Player>,
}

impl Peer for Harness {
    fn connect(player_count: usize, poses: &[Pose]) -> Self {
        TestClock::init(0);
        let mut config = ServerConfig { require_auth: false, ..Default::default() };
        // The default caps each client at 64 kB/s.
        config.connection.bandwidth.target_bytes_per_sec = u32::MAX;
        let mut server = Server::new(config, protocol());
        let end = ServerEnd::default();
        server.listen(Box::new(end.clone()) as Box<dyn naia_server::transport::Socket>);

        let players = (0..player_count)
            .map(|index| {
                let config = ClientConfig {
                    jitter_buffer: JitterBufferType::Bypass,
                    send_handshake_interval: Duration::from_millis(TICK_MS),
                    ..Default::default()
                };
                let mut client = Client::new(config, protocol());
                end.auth_requests.push(index, Vec::new());
                let end = ClientEnd {
                    index,
                    token: Queue::default(),
                    incoming: Queue::default(),
                    outgoing: end.incoming.clone(),
                };
                client.connect(Box::new(end.clone()) as Box<dyn naia_client::transport::Socket>);
                Player { client, end, store: Store::new() }
            })
            .collect();
        let mut this = Self { server, end, store: Store::new(), users: vec![None; player_count], players };
        let connected = (0..MAX_HANDSHAKE_TICKS).any(|_| {
            this.server_tick(&[], &[]);
            this.clients_tick();
            this.users.iter().all(Option::is_some)
                && this.players.iter().all(|player| player.client.connection_status().is_connected())
        });
        assert!(connected, "the handshakes did not finish");

        // `include` ignores an entity that is in no room, and sharing a room makes it visible
        // by default. A room without users gives "hidden unless included".
        let room = this.server.create_room().key();
        for &pose in poses {
            let entity = this
                .server
                .spawn_entity(&mut this.store)
                .insert_component(NetPose::new_complete(pose.position, pose.yaw))
                .id();
            this.server.room_mut(&room).add_entity(&entity);
        }
        this
    }

    fn server_tick(&mut self, moved: &[Pose], changes: &[Change]) {
        TestClock::advance(TICK_MS);
        let now = Instant::now();
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.store, &now);
        for user in self.server.take_world_events().read::<ConnectEvent>() {
            let address = self.server.user_address(&user).unwrap();
            self.users[link::client_of(&address)] = Some(user);
        }
        self.server.take_tick_events(&now);
        for (entity, pose) in (0..).zip(moved) {
            self.store.pose_mut(entity).unwrap().set(pose);
        }
        for change in changes {
            let mut scope = self.server.user_scope_mut(&self.users[change.viewer].unwrap());
            if change.visible {
                scope.include(&(change.entity as u32));
            } else {
                scope.exclude(&(change.entity as u32));
            }
        }
        self.server.send_all_packets(&mut self.store);
    }

    fn clients_tick(&mut self) -> Traffic {
        let mut traffic = Traffic::default();
        while let Some((index, token)) = self.end.tokens.take() {
            self.players[index].end.token.push(index, token);
        }
        while let Some((index, packet)) = self.end.outgoing.take() {
            traffic.bytes += packet.len() as u64;
            self.players[index].end.incoming.push(index, packet);
        }
        let now = Instant::now();
        for Player { client, store, .. } in &mut self.players {
            client.receive_all_packets();
            // This is what decodes buffered packets, so it has to precede processing.
            client.take_tick_events(&now);
            client.process_all_packets(&mut *store, &now);
            client.take_world_events();
            client.send_all_packets(&mut *store);
            traffic.updates += store.take_applied();
        }
        traffic
    }

    fn views(&mut self) -> Vec<Vec<Pose>> {
        self.players.iter().map(|player| player.store.poses().map(NetPose::get).collect()).collect()
    }
}

fn main() {
    harness::run::<Harness>()
}
