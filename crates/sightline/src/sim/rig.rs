//! A server and its clients, joined by simulated links.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use super::connection::Connection;
use super::ticker::Ticker;
use super::{ClientClock, Conditions, Link, MissedTicks};
use crate::client::{Client, Replica};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::ids::{Entity, ViewerId};
use crate::server::Server;
use crate::world::World;

/// Where in a [`Rig::play`] the game's code is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The server is about to tick. Read inputs, and write to the world.
    Tick,
    /// This viewer's client has received and updated, and is about to flush. Look at it, and send inputs.
    Frame(ViewerId),
}

type Game<'a> = dyn FnMut(&mut Rig, Turn) -> Result<()> + 'a;

/// A real [`Server`] with one real [`Client`] per viewer, stepped a tick at a time.
///
/// Methods that return a part of one connection panic if the viewer has not [`join`](Self::join)ed,
/// since that is a mistake in the test.
#[derive(Debug)]
pub struct Rig {
    server: Server,
    connections: BTreeMap<ViewerId, Connection>,
    conditions: Conditions,
    seeds: fastrand::Rng,
    start: Duration,
    /// Since `start`, as are the times of ticks and frames.
    elapsed: Duration,
    steps: u64,
    ticker: Ticker,
    /// Each client's next frame, soonest first.
    frames: BinaryHeap<Reverse<(Duration, ViewerId)>>,
}

impl Rig {
    /// A rig whose links have `conditions` in both directions, and whose clock starts at 0.
    pub fn new(config: Config, conditions: Conditions, seed: u64) -> Result<Self> {
        conditions.check()?;
        Ok(Self {
            ticker: Ticker::new(config.tick_rate),
            server: Server::new(config.seeded(seed))?,
            connections: BTreeMap::new(),
            conditions,
            seeds: fastrand::Rng::with_seed(seed),
            start: Duration::ZERO,
            elapsed: Duration::ZERO,
            steps: 0,
            frames: BinaryHeap::new(),
        })
    }

    /// Starts the clock at another time, and with it the tick and sequence counters.
    #[must_use]
    pub fn starting_at(self, start: Duration) -> Self {
        Self { start, ..self }
    }

    /// The server.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The server, to change.
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// The server's world.
    pub fn world(&self) -> &World {
        self.server.world()
    }

    /// The server's world, to change.
    pub fn world_mut(&mut self) -> &mut World {
        self.server.world_mut()
    }

    /// Adds a viewer, and connects a new client to it, in lock-step with the server.
    pub fn join(&mut self, pawn: impl Into<Option<Entity>>) -> Result<ViewerId> {
        self.join_with(pawn, ClientClock::default())
    }

    /// Like [`join`](Self::join), for a client with a clock and frames of its own.
    pub fn join_with(&mut self, pawn: impl Into<Option<Entity>>, clock: ClientClock) -> Result<ViewerId> {
        clock.check()?;
        let viewer = self.server.add_viewer(pawn)?;
        let mut link = || Link::new(self.conditions, self.seeds.u64(..));
        self.connections.insert(viewer, Connection::new(link()?, link()?, clock, self.elapsed));
        self.schedule_frame(viewer);
        Ok(viewer)
    }

    /// Removes a viewer, drops what is on its links, and returns its client.
    pub fn disconnect(&mut self, viewer: ViewerId) -> Result<Client> {
        let connection = self.connections.remove(&viewer).ok_or(Error::StaleViewer(viewer))?;
        self.server.remove_viewer(viewer).map(|()| connection.client)
    }

    /// A viewer's client.
    pub fn client(&self, viewer: ViewerId) -> &Client {
        &self.connections.get(&viewer).expect("the viewer has joined").client
    }

    /// A viewer's client, to change.
    pub fn client_mut(&mut self, viewer: ViewerId) -> &mut Client {
        &mut self.connection(viewer).client
    }

    /// Every viewer and its client.
    pub fn clients_mut(&mut self) -> impl Iterator<Item = (ViewerId, &mut Client)> {
        self.connections.iter_mut().map(|(&viewer, connection)| (viewer, &mut connection.client))
    }

    /// A viewer's client's replica of a living entity.
    pub fn replica(&self, viewer: ViewerId, entity: Entity) -> Option<Replica<'_>> {
        self.client(viewer).replica(self.world().net_id(entity).ok()?)
    }

    /// The link from the server to a viewer's client.
    pub fn downlink(&mut self, viewer: ViewerId) -> &mut Link {
        &mut self.connection(viewer).down
    }

    /// The link from a viewer's client to the server.
    pub fn uplink(&mut self, viewer: ViewerId) -> &mut Link {
        &mut self.connection(viewer).up
    }

    /// Changes every link, and those of later joins.
    pub fn set_conditions(&mut self, conditions: Conditions) -> Result<()> {
        conditions.check()?;
        self.conditions = conditions;
        let mut links =
            self.connections.values_mut().flat_map(|connection| [&mut connection.down, &mut connection.up]);
        links.try_for_each(|link| link.set_conditions(conditions))
    }

    /// Makes the server's next tick late by this many seconds. Its clock runs on.
    pub fn pause_server(&mut self, seconds: f64, missed: MissedTicks) -> Result<()> {
        pause_length(seconds).map(|length| self.ticker.pause(length, missed))
    }

    /// Drops a client's frames for this many seconds. Its clock runs on, and what arrives waits for it.
    pub fn freeze_client(&mut self, viewer: ViewerId, seconds: f64) -> Result<()> {
        let until = self.elapsed + pause_length(seconds)?;
        self.connections.get_mut(&viewer).ok_or(Error::StaleViewer(viewer))?.freeze_until(until);
        Ok(())
    }

    /// The server's clock: the time of the last step or, within [`play`](Self::play), of the turn.
    pub fn now(&self) -> Duration {
        self.start + self.elapsed
    }

    /// What a viewer's client's clock reads [`now`](Self::now).
    pub fn client_now(&self, viewer: ViewerId) -> Duration {
        self.connections.get(&viewer).expect("the viewer has joined").local_time(self.now(), self.elapsed)
    }

    /// One tick: the server ticks and sends, each client receives, updates and answers, and the server
    /// takes in what has reached it. On a perfect link, clients in lock-step have the tick when this returns.
    ///
    /// A step always lasts one tick's time. It has whichever frames fall in that time, no tick while the
    /// server is paused, and several as it catches up.
    ///
    /// Fails if either end refuses a payload. The server's payloads stay readable until its next tick.
    pub fn step(&mut self) -> Result<()> {
        self.play_step(&mut |_, _| Ok(()))
    }

    /// Steps for this many seconds.
    pub fn run_for(&mut self, seconds: f64) -> Result<()> {
        self.play(seconds, |_, _| Ok(()))
    }

    /// Steps for this many seconds, and calls `game` before each tick and in each client's every frame.
    pub fn play(&mut self, seconds: f64, mut game: impl FnMut(&mut Self, Turn) -> Result<()>) -> Result<()> {
        let steps = (seconds * f64::from(self.server.config().tick_rate)).round() as u64;
        (0..steps).try_for_each(|_| self.play_step(&mut game))
    }

    fn play_step(&mut self, game: &mut Game<'_>) -> Result<()> {
        let end = self.ticker.span(self.steps);
        self.steps += 1;
        loop {
            let tick = self.ticker.due_by(end);
            let is_first = |at| tick.map_or(at <= end, |tick| at < tick);
            if let Some(&Reverse((at, viewer))) = self.frames.peek()
                && is_first(at)
            {
                self.frames.pop();
                self.elapsed = at;
                self.frame(viewer, game)?;
            } else if let Some(at) = tick {
                self.elapsed = at;
                self.tick(game)?;
            } else {
                self.elapsed = end;
                return Ok(());
            }
        }
    }

    fn tick(&mut self, game: &mut Game<'_>) -> Result<()> {
        let now = self.now();
        self.ticker.count_tick();
        // In lock-step the server hears a client only after its frame.
        for (&viewer, connection) in self.connections.iter_mut().filter(|(_, it)| !it.is_in_lock_step()) {
            connection.deliver(now, &mut self.server, viewer)?;
        }
        game(self, Turn::Tick)?;
        self.server.tick(now);
        for payload in self.server.payloads() {
            if let Some(connection) = self.connections.get_mut(&payload.viewer) {
                connection.down.send(now, payload.channel, payload.bytes);
            }
        }
        Ok(())
    }

    fn frame(&mut self, viewer: ViewerId, game: &mut Game<'_>) -> Result<()> {
        let (now, elapsed) = (self.now(), self.elapsed);
        self.schedule_frame(viewer);
        let Some(connection) = self.connections.get_mut(&viewer).filter(|it| !it.is_frozen(elapsed)) else {
            return Ok(());
        };
        connection.begin_frame(now, elapsed)?;
        game(self, Turn::Frame(viewer))?;
        let Some(connection) = self.connections.get_mut(&viewer) else { return Ok(()) };
        connection.end_frame(now);
        connection.deliver(now, &mut self.server, viewer)
    }

    fn schedule_frame(&mut self, viewer: ViewerId) {
        if let Some(connection) = self.connections.get_mut(&viewer) {
            let at = connection.schedule_frame().unwrap_or_else(|| self.ticker.span(self.steps));
            self.frames.push(Reverse((at, viewer)));
        }
    }

    fn connection(&mut self, viewer: ViewerId) -> &mut Connection {
        self.connections.get_mut(&viewer).expect("the viewer has joined")
    }
}

fn pause_length(seconds: f64) -> Result<Duration> {
    let is_valid = (0.0..=86_400.0).contains(&seconds);
    Error::check_value("the pause, in seconds,", seconds, is_valid, "from 0 to 86400")?;
    Ok(Duration::from_secs_f64(seconds))
}
