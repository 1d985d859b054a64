//! A server and its clients, joined by simulated links.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Conditions, Link};
use crate::{Client, Config, Entity, Error, Replica, Result, Server, ViewerId, World};

#[derive(Debug)]
struct Connection {
    client: Client,
    down: Link,
    up: Link,
}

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
    steps: u64,
}

impl Rig {
    /// A rig whose links have `conditions` in both directions, and whose clock starts at 0.
    pub fn new(config: Config, conditions: Conditions, seed: u64) -> Result<Self> {
        conditions.check()?;
        let (server, seeds) = (Server::new(config.seeded(seed))?, fastrand::Rng::with_seed(seed));
        Ok(Self { server, connections: BTreeMap::new(), conditions, seeds, start: Duration::ZERO, steps: 0 })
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

    /// Adds a viewer, and connects a new client to it.
    pub fn join(&mut self, pawn: impl Into<Option<Entity>>) -> Result<ViewerId> {
        let viewer = self.server.add_viewer(pawn)?;
        let mut link = || Link::new(self.conditions, self.seeds.u64(..));
        self.connections.insert(viewer, Connection { client: Client::new(), down: link()?, up: link()? });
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

    /// The time of the last step.
    pub fn now(&self) -> Duration {
        self.start + Duration::from_secs(self.steps.saturating_sub(1)) / self.server.config().tick_rate
    }

    /// One tick: the server ticks and sends, each client receives, updates and answers, and the server
    /// takes in what has reached it. On a perfect link, clients have the tick when this returns.
    ///
    /// Fails if either end refuses a payload. The server's payloads stay readable until the next step.
    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        let now = self.now();
        self.server.tick(now);
        for payload in self.server.payloads() {
            if let Some(connection) = self.connections.get_mut(&payload.viewer) {
                connection.down.send(now, payload.channel, payload.bytes);
            }
        }
        for (&viewer, Connection { client, down, up }) in &mut self.connections {
            while let Some((channel, bytes)) = down.receive(now) {
                client.receive(now, channel, bytes)?;
            }
            client.update(now);
            client.flush().for_each(|(channel, bytes)| up.send(now, channel, bytes));
            while let Some((channel, bytes)) = up.receive(now) {
                self.server.receive(viewer, channel, bytes)?;
            }
        }
        Ok(())
    }

    /// Steps for this many seconds.
    pub fn run_for(&mut self, seconds: f64) -> Result<()> {
        let steps = (seconds * f64::from(self.server.config().tick_rate)).round() as u64;
        (0..steps).try_for_each(|_| self.step())
    }

    fn connection(&mut self, viewer: ViewerId) -> &mut Connection {
        self.connections.get_mut(&viewer).expect("the viewer has joined")
    }
}
