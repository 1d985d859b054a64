//! A server and its clients on simulated links. Unlike on the rig, each end's heap is weighed apart, the
//! clients have a clock of their own, and a seat's luck doesn't depend on who else has joined.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sightline::sim::{Conditions, Link};
use sightline::{
    Change, Channel, Client, Config, Entity, Input, Payload, Prediction, Server, ViewerId, ViewerMut,
    ViewerRef, World,
};

use crate::Outcome;
use crate::weighed::{Weighed, unweighed};

/// Which of a game's players.
pub(crate) type Seat = usize;

pub(crate) struct Network {
    pub(crate) server: Weighed<Server>,
    pub(crate) players: BTreeMap<Seat, Player>,
    conditions: Conditions,
    seed: u64,
    steps: u64,
    /// The server's time at its first tick, and how many steps came before that.
    start: (Duration, u64),
}

pub(crate) struct Player {
    pub(crate) viewer: ViewerId,
    pub(crate) client: Weighed<Client>,
    /// In a game with prediction, a second client that hears and does the same, and also simulates. That moves what it
    /// draws, which the first one's checks don't allow for.
    pub(crate) predictor: Option<Client>,
    pub(crate) prediction: Option<Prediction>,
    /// The newest input that the game had applied by the last tick, and by now.
    pub(crate) applied: [u64; 2],
    pub(crate) down: Link,
    pub(crate) up: Link,
    /// What the client told its game in the last step.
    pub(crate) changes: Vec<Change>,
    /// What the server told its game in the last step.
    pub(crate) inputs: Vec<Input>,
    pub(crate) messages: Vec<u32>,
    /// Whether the game applies each input a tick after it has taken it.
    pub(crate) buffers_inputs: bool,
    last_input: u64,
    /// The tick of each reliable message that is on its way to the client.
    unheard: VecDeque<u64>,
}

fn server(config: &Config) -> Weighed<Server> {
    Weighed::new(|| Server::new(config.clone()).expect("the settings are valid"))
}

impl Network {
    pub(crate) fn new(config: &Config, seed: u64, start: Duration) -> Self {
        let (players, conditions) = (BTreeMap::new(), Conditions::default());
        Self { server: server(config), players, conditions, seed, steps: 0, start: (start, 0) }
    }

    /// Starts another server, whose clock begins at `start`, and returns the old one.
    pub(crate) fn replace_server(&mut self, start: Duration) -> Weighed<Server> {
        self.start = (start, self.steps);
        let next = server(self.server.config());
        std::mem::replace(&mut self.server, next)
    }

    pub(crate) fn world(&self) -> &World {
        self.server.world()
    }

    pub(crate) fn view(&self, seat: Seat) -> ViewerRef<'_> {
        self.server.viewer(self.players[&seat].viewer).expect("a player has a viewer")
    }

    pub(crate) fn payloads(&self, seat: Seat) -> Vec<Payload<'_>> {
        self.server.payloads().filter(|payload| payload.viewer == self.players[&seat].viewer).collect()
    }

    pub(crate) fn player(&mut self, seat: Seat) -> Outcome<&mut Player> {
        Ok(self.players.get_mut(&seat).ok_or("no such viewer")?)
    }

    pub(crate) fn change_viewer(
        &mut self,
        seat: Seat,
        change: impl FnOnce(ViewerMut<'_>) -> sightline::Result<()>,
    ) -> Outcome {
        let viewer = self.player(seat)?.viewer;
        Ok(self.server.change(|server| change(server.viewer_mut(viewer)?))?)
    }

    /// Connects a client, which may have been used before.
    pub(crate) fn join(&mut self, seat: Seat, pawn: Option<Entity>, client: Weighed<Client>) -> Outcome {
        let viewer = self.server.change(|server| server.add_viewer(pawn))?;
        self.connect(seat, viewer, client)
    }

    /// Suspends a viewer, and resumes it over new links.
    pub(crate) fn resume(&mut self, seat: Seat) -> Outcome {
        let Player { viewer, client, .. } = self.players.remove(&seat).ok_or("no such viewer")?;
        let viewer = self.server.change(|server| {
            let pawn = server.viewer(viewer)?.pawn();
            server.suspend_viewer(viewer).and_then(|()| server.resume_viewer(viewer, pawn))
        })?;
        self.connect(seat, viewer, client)
    }

    fn connect(&mut self, seat: Seat, viewer: ViewerId, client: Weighed<Client>) -> Outcome {
        let mut seeds = fastrand::Rng::with_seed(self.seed << 32 ^ self.steps << 8 ^ seat as u64);
        let mut link = || Link::new(self.conditions, seeds.u64(..));
        let mut player = Player {
            viewer,
            client,
            predictor: self.server.config().pace_inputs.then(Client::new),
            prediction: None,
            applied: [0; 2],
            down: link()?,
            up: link()?,
            changes: Vec::new(),
            inputs: Vec::new(),
            messages: Vec::new(),
            buffers_inputs: false,
            last_input: 0,
            unheard: VecDeque::new(),
        };
        player.client.change(Client::reset);
        player.drain_changes();
        self.players.insert(seat, player);
        Ok(())
    }

    pub(crate) fn quit(&mut self, seat: Seat) -> Outcome<Weighed<Client>> {
        let player = self.players.remove(&seat).ok_or("no such viewer")?;
        self.server.change(|server| server.remove_viewer(player.viewer))?;
        Ok(player.client)
    }

    pub(crate) fn set_conditions(&mut self, conditions: Conditions) -> Outcome {
        self.conditions = conditions;
        let mut links = self.players.values_mut().flat_map(|player| [&mut player.down, &mut player.up]);
        Ok(links.try_for_each(|link| link.set_conditions(conditions))?)
    }

    /// The server's time at the last step.
    pub(crate) fn now(&self) -> Duration {
        self.start.0 + self.duration(self.steps - self.start.1 - 1)
    }

    pub(crate) fn step(&mut self) -> Outcome {
        self.steps += 1;
        let (now, local) = (self.now(), self.duration(self.steps));
        self.server.change(|server| server.tick(now));
        let tick = self.world().tick();
        for player in self.players.values_mut() {
            for payload in self.server.payloads().filter(|payload| payload.viewer == player.viewer) {
                player.down.send(local, payload.channel, payload.bytes);
                player.unheard.extend((payload.channel == Channel::Reliable).then_some(tick));
            }
            player.run_client(local)?;
            player.run_game(local, &mut self.server)?;
        }
        Ok(())
    }

    fn duration(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.server.config().tick_rate
    }
}

impl Player {
    /// While reliable messages are on their way, the tick up to which the client has them all.
    pub(crate) fn heard_through(&self) -> Option<u64> {
        self.unheard.front().map(|oldest| oldest - 1)
    }

    fn run_client(&mut self, now: Duration) -> Outcome {
        while let Some((channel, bytes)) = self.down.receive(now) {
            self.client.change(|client| client.receive(now, channel, bytes))?;
            self.predictor.iter_mut().try_for_each(|client| client.receive(now, channel, bytes))?;
            self.unheard.pop_front_if(|_| channel == Channel::Reliable);
        }
        self.client.change(|client| {
            client.update(now);
            client.flush().for_each(|(channel, bytes)| unweighed(|| self.up.send(now, channel, bytes)));
        });
        self.drain_changes();
        if let Some(client) = &mut self.predictor {
            client.update(now);
            self.prediction = client.simulate_bytes(|_, _| Ok(()))?;
            client.drain_changes().for_each(drop);
        }
        Ok(())
    }

    fn drain_changes(&mut self) {
        self.changes.clear();
        self.client.change(|client| {
            client.drain_changes().for_each(|change| unweighed(|| self.changes.push(change.clone())));
        });
    }

    fn run_game(&mut self, now: Duration, server: &mut Weighed<Server>) -> Outcome {
        while let Some((channel, bytes)) = self.up.receive(now) {
            server.change(|server| server.receive(self.viewer, channel, bytes))?;
        }
        self.inputs.clear();
        self.messages.clear();
        server.change(|server| {
            let (mut viewer, buffered) = (server.viewer_mut(self.viewer)?, self.last_input);
            while let Some(input) = viewer.next_input() {
                self.last_input = input.number();
                unweighed(|| self.inputs.push(input));
            }
            self.applied = [self.applied[1], if self.buffers_inputs { buffered } else { self.last_input }];
            viewer.set_applied_input(self.applied[1]);
            while let Some(message) = viewer.next_message() {
                let number = message.decode()?;
                unweighed(|| self.messages.push(number));
            }
            Ok(())
        })
    }
}
