//! A small game and its players, stepped in turn on the test's thread.
//!
//! Tests wait for outcomes and not for times, so a loaded machine makes them slower and nothing else.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use sightline::{Client, Config, Entity, PlayerId, Pose, Server, Spawn, ViewerId};
use sightline_net::{
    Admission, Certificate, CloseReason, Closed, Connection, Credential, Limits, Listener, ListenerOptions,
    PlayerEvent, Status, Target, TransportKind, Trust,
};

pub(crate) const TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const TICK: Duration = Duration::from_millis(33);

/// Several threads, whatever the machine has.
pub(crate) fn options() -> ListenerOptions {
    ListenerOptions::new(Certificate::generate().unwrap(), Admission::open()).net_threads(3)
}

pub(crate) struct Player {
    pub(crate) connection: Connection,
    pub(crate) client: Client,
    /// It makes no calls at all, as if its link were dead.
    pub(crate) frozen: bool,
}

pub(crate) struct Rig {
    pub(crate) server: Server,
    pub(crate) listener: Listener,
    pub(crate) players: Vec<Player>,
    pub(crate) events: Vec<PlayerEvent>,
    pub(crate) pawns: HashMap<PlayerId, Entity>,
    /// Whether the game accepts everyone who asks.
    pub(crate) welcoming: bool,
    /// Entities that move on every tick.
    pub(crate) walkers: Vec<Entity>,
    /// The metres between the circles that they walk, in rows of 100.
    pub(crate) spacing: f64,
    pub(crate) ticks: u32,
    start: Instant,
}

impl Rig {
    pub(crate) fn open() -> Self {
        Self::limited(|_| {})
    }

    pub(crate) fn limited(change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        (limits.handshake_time, limits.idle_time, limits.grace_time) = (TIMEOUT, TIMEOUT, TIMEOUT);
        change(&mut limits);
        Self::new(options().limits(limits))
    }

    pub(crate) fn new(options: ListenerOptions) -> Self {
        Self {
            server: Server::new(Config::default()).unwrap(),
            listener: Listener::bind(options).unwrap(),
            players: Vec::new(),
            events: Vec::new(),
            pawns: HashMap::new(),
            welcoming: true,
            walkers: Vec::new(),
            spacing: 0.0,
            ticks: 0,
            start: Instant::now(),
        }
    }

    /// Its connections keep to QUIC however slow the machine, and stay closed so that a test can see why.
    pub(crate) fn target_via(&self, address: SocketAddr) -> Target {
        let trust = Trust::pinned(self.listener.certificate_hash());
        Target::new(&address.to_string(), &trust).unwrap().transport(TransportKind::Quic).reconnects(false)
    }

    pub(crate) fn target(&self) -> Target {
        self.target_via(self.listener.address())
    }

    /// Starts a connection, and returns the player's index.
    pub(crate) fn dial(&mut self, target: &Target, credential: Credential) -> usize {
        let connection = Connection::open(target, credential).unwrap();
        self.players.push(Player { connection, client: Client::new(), frozen: false });
        self.players.len() - 1
    }

    /// Returns once the player has its pawn.
    pub(crate) fn join(&mut self, name: &str) -> usize {
        self.join_with(&self.target(), Credential::Name(name.into()))
    }

    pub(crate) fn join_with(&mut self, target: &Target, credential: Credential) -> usize {
        let index = self.dial(target, credential);
        self.until_playing(index);
        index
    }

    /// How a connection with this credential ends.
    pub(crate) fn refusal(&mut self, credential: Credential) -> Closed {
        let index = self.dial(&self.target().retry_time(Duration::ZERO), credential);
        self.until_closed(index)
    }

    pub(crate) fn player_id(&self, index: usize) -> PlayerId {
        let Status::Joined(player) = self.players[index].connection.status() else { panic!("not joined") };
        *player
    }

    pub(crate) fn viewer(&self, index: usize) -> ViewerId {
        self.listener.session(self.player_id(index)).unwrap().viewer()
    }

    pub(crate) fn spawn_walkers(&mut self, count: usize) {
        let world = self.server.world_mut();
        self.walkers.extend((0..count).map(|_| world.spawn(Spawn::at([0.0; 3])).unwrap()));
    }

    pub(crate) fn step(&mut self) {
        self.ticks += 1;
        for event in self.listener.receive(&mut self.server) {
            match event {
                PlayerEvent::Joining { player, .. } if self.welcoming => {
                    let pawn = self.server.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
                    self.listener.accept(&mut self.server, player, pawn).unwrap();
                    assert_eq!(self.pawns.insert(player, pawn), None);
                }
                PlayerEvent::Left { player, pawn, .. } => {
                    assert_eq!(pawn, self.pawns.remove(&player));
                    pawn.into_iter().for_each(|pawn| self.server.world_mut().despawn(pawn).unwrap());
                }
                _ => {}
            }
            self.events.push(event);
        }
        for (index, &walker) in self.walkers.iter().enumerate() {
            let angle = f64::from(self.ticks) / 200.0 + index as f64;
            let [x, z] = [index % 100, index / 100].map(|place| (place as f64 - 50.0) * self.spacing);
            let pose = Pose::at([x + 30.0 * angle.cos(), 0.0, z + 30.0 * angle.sin()]);
            self.server.world_mut().set_pose(walker, pose).unwrap();
        }
        self.listener.tick(&mut self.server, self.start.elapsed());

        std::thread::sleep(TICK / 2);
        for Player { connection, client, .. } in self.players.iter_mut().filter(|player| !player.frozen) {
            connection.receive(self.start.elapsed(), client);
            client.update(self.start.elapsed());
            connection.send(client);
        }
        std::thread::sleep(TICK / 2);
    }

    #[track_caller]
    pub(crate) fn until_some<T>(&mut self, mut outcome: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < TIMEOUT {
            if let Some(outcome) = outcome(self) {
                return outcome;
            }
            self.step();
        }
        panic!("it never happened; the events were {:#?}", self.events);
    }

    #[track_caller]
    pub(crate) fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        self.until_some(|rig| done(rig).then_some(()));
    }

    #[track_caller]
    pub(crate) fn until_playing(&mut self, index: usize) {
        self.until(|rig| {
            let Player { connection, client, .. } = &rig.players[index];
            assert_eq!(connection.status().closed(), None);
            connection.status().is_joined() && client.pawn().is_some()
        });
    }

    #[track_caller]
    pub(crate) fn until_closed(&mut self, index: usize) -> Closed {
        self.until_some(|rig| rig.players[index].connection.status().closed().cloned())
    }

    /// Waits until a player holds every entity, each where it truly is.
    #[track_caller]
    pub(crate) fn until_converged(&mut self, index: usize) {
        let viewer = self.viewer(index);
        self.until(|rig| {
            let (world, client) = (rig.server.world(), &rig.players[index].client);
            let is_right = |entity| {
                let Some(replica) = client.replica(world.net_id(entity).unwrap()) else { return false };
                let (seen, truth) = (replica.latest_pose().position, world.pose(entity).unwrap().position);
                seen.iter().zip(truth).all(|(seen, truth)| (seen - truth).abs() < 0.02)
            };
            client.replica_count() == world.len() && rig.server.viewer(viewer).unwrap().held().all(is_right)
        });
    }

    /// Checks a close's reason and words, and that the listener has counted it.
    #[track_caller]
    pub(crate) fn assert_closed(&self, closed: &Closed, reason: CloseReason, phrase: &str) {
        assert!(closed.reason == reason && closed.message.contains(phrase), "{closed}");
        assert!(self.listener.metrics().closes(reason) > 0);
    }

    /// The events so far, by name, with the reason of each disconnection.
    pub(crate) fn history(&self) -> Vec<&'static str> {
        let word = |event: &PlayerEvent| match event {
            PlayerEvent::Joining { .. } => "joining",
            PlayerEvent::Disconnected { closed, .. } => closed.reason.label(),
            PlayerEvent::Resumed { .. } => "resumed",
            PlayerEvent::Left { .. } => "left",
            _ => "unknown",
        };
        self.events.iter().map(word).collect()
    }
}
