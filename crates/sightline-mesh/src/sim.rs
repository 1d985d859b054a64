//! A whole mesh in virtual time, with links that lag and break and nodes that crash and pause. A seed makes
//! every run the same. The crate's first page has an example.

mod clients;
mod machine;
mod network;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use cpu_time::ThreadTime;
use sightline::{Authorizer, Client, PlayerId};

use self::clients::{Clients, Endpoint};
pub use self::machine::Usage;
use self::machine::{Machine, Program};
use self::network::Network;
use crate::assignment::{Assignment, Member};
use crate::config::MeshConfig;
use crate::control::{ControlPlane, LocalControl};
use crate::error::{Error, Result};
use crate::game::Game;
use crate::gateway::Gateway;
use crate::id::NodeId;
use crate::message::Dismissal;
use crate::shard::Shard;
use crate::worker::Worker;

/// What an entity costs a worker on each tick, unless the test says otherwise.
const USUAL_COST: Duration = Duration::from_micros(5);

type Pricing = dyn Fn(&Shard, Duration) -> Duration + Send + Sync;

/// What a worker's tick counts as having cost.
struct Cost(Box<Pricing>);

impl std::fmt::Debug for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Cost")
    }
}

/// Real workers, gateways and clients, stepped a tick at a time. Clients' own links are perfect.
#[derive(Debug)]
pub struct Cluster<G> {
    config: MeshConfig,
    control: LocalControl,
    machines: BTreeMap<NodeId, Machine<G>>,
    network: Network,
    /// Until which step each pair can't link, lower id first.
    partitions: BTreeMap<(NodeId, NodeId), u64>,
    dismissals: Vec<(PlayerId, Dismissal)>,
    steps: u64,
    /// Leases don't run down while the control plane is away.
    control_steps: u64,
    control_away_until: u64,
    cost: Cost,
}

impl<G: Game> Cluster<G> {
    /// A mesh without nodes, whose leases last `lease`.
    pub fn new(mut config: MeshConfig, lease: Duration, seed: u64) -> Result<Self> {
        config.validate()?;
        config.engine = config.engine.seeded(seed);
        Ok(Self {
            config,
            control: LocalControl::new(lease),
            machines: BTreeMap::new(),
            network: Network::new(seed),
            partitions: BTreeMap::new(),
            dismissals: Vec::new(),
            steps: 0,
            control_steps: 0,
            control_away_until: 0,
            cost: Cost(Box::new(|shard, _| USUAL_COST * shard.world().len() as u32)),
        })
    }

    /// Starts a worker.
    pub fn add_worker(&mut self, game: G) -> Result<NodeId> {
        let config = self.config.clone();
        self.start(Member::worker(&config), |id| Ok(Program::Worker(Worker::new(id, config, game)?.into())))
    }

    /// Starts a stock gateway.
    pub fn add_gateway(&mut self) -> Result<NodeId> {
        self.add_gateway_with(None)
    }

    /// Starts a gateway that is built with an authorization callback.
    pub fn add_gateway_with(&mut self, authorizer: impl Into<Option<Authorizer>>) -> Result<NodeId> {
        let (config, authorizer) = (self.config.clone(), authorizer.into());
        self.start(Member::gateway(&config, authorizer.is_some()), |id| {
            let mut gateway = Gateway::new(id, config)?;
            gateway.server_mut().set_authorizer(authorizer);
            Ok(Program::Gateway(gateway.into(), Clients::default()))
        })
    }

    /// The control plane's state.
    pub fn assignment(&self) -> Assignment {
        self.control.assignment()
    }

    /// The workers that have not crashed or exited, those that are paused included.
    pub fn workers(&self) -> impl Iterator<Item = (NodeId, &Worker<G>)> {
        self.machines.iter().filter_map(|(&id, machine)| Some((id, machine.worker()?)))
    }

    /// A worker, to change.
    pub fn worker_mut(&mut self, id: NodeId) -> Option<&mut Worker<G>> {
        let Program::Worker(worker) = &mut self.machines.get_mut(&id)?.program else { return None };
        Some(worker)
    }

    /// The gateways that have not crashed or exited.
    pub fn gateways(&self) -> impl Iterator<Item = (NodeId, &Gateway)> {
        self.machines.iter().filter_map(|(&id, machine)| match &machine.program {
            Program::Gateway(gateway, _) => Some((id, &**gateway)),
            Program::Worker(_) => None,
        })
    }

    /// What a node has cost so far.
    pub fn usage(&self, id: NodeId) -> Usage {
        self.machines.get(&id).map(Machine::usage).unwrap_or_default()
    }

    /// Connects a new client for a player.
    pub fn connect(&mut self, player: PlayerId, gateway: NodeId) -> Result<()> {
        self.connect_endpoint(player, gateway, Endpoint::Client(Box::default()))
    }

    /// Connects an [`Acknowledger`](sightline::sim::Acknowledger) for a player, as a cheap load.
    pub fn connect_acknowledger(&mut self, player: PlayerId, gateway: NodeId) -> Result<()> {
        self.connect_endpoint(player, gateway, Endpoint::Acknowledger(Box::default()))
    }

    /// Has a player say goodbye.
    pub fn disconnect(&mut self, player: PlayerId) -> Result<()> {
        self.machines.values_mut().filter_map(Machine::gateway).try_for_each(|(gateway, clients)| {
            gateway.leave(player);
            clients.disconnect(gateway, player)
        })
    }

    /// Has a player's connection drop without a goodbye. It stays away until it is [connected](Self::connect) again.
    pub fn drop_connection(&mut self, player: PlayerId) -> Result<()> {
        let mut gateways = self.machines.values_mut().filter_map(Machine::gateway);
        gateways.try_for_each(|(gateway, clients)| clients.disconnect(gateway, player))
    }

    /// A player's client, unless it has been dismissed or its gateway has gone.
    pub fn client(&mut self, player: PlayerId) -> Option<&mut Client> {
        let mut gateways = self.machines.values_mut().filter_map(Machine::gateway);
        match gateways.find_map(|(_, clients)| clients.endpoints.get_mut(&player))? {
            Endpoint::Client(client) => Some(client),
            Endpoint::Acknowledger(_) => None,
        }
    }

    /// The players who have been dismissed since the last call.
    pub fn dismissals(&mut self) -> Vec<(PlayerId, Dismissal)> {
        std::mem::take(&mut self.dismissals)
    }

    /// The players whose clients have been reset and connected again since the last call, because reliable events were lost.
    pub fn resynchronised(&mut self) -> Vec<PlayerId> {
        let gateways = self.machines.values_mut().filter_map(Machine::gateway);
        gateways.flat_map(|(_, clients)| std::mem::take(&mut clients.resynchronised)).collect()
    }

    /// Says what a worker's tick costs in virtual time, given its shard and the CPU time that the tick really took. Work is
    /// placed by that. The default is 5 µs for each entity. With the real time, runs of a seed differ.
    pub fn set_cost(&mut self, cost: impl Fn(&Shard, Duration) -> Duration + Send + Sync + 'static) {
        self.cost = Cost(Box::new(cost));
    }

    /// Delays what passes between two nodes by a changing number of ticks in this range, whatever it is.
    pub fn set_delay(&mut self, ticks: RangeInclusive<u64>) {
        self.network.delay = ticks;
    }

    /// Breaks the link between two nodes for some ticks, and loses what is on it.
    pub fn cut(&mut self, one: NodeId, other: NodeId, ticks: u64) {
        self.partitions.insert((one.min(other), one.max(other)), self.steps + ticks);
        self.network.cut(one, other);
        for (id, peer) in [(one, other), (other, one)] {
            self.machines.entry(id).and_modify(|machine| machine.node().link_down(peer));
        }
    }

    /// Has a worker hand everything over and exit, as on SIGTERM.
    pub fn drain(&mut self, id: NodeId) {
        self.worker_mut(id).into_iter().for_each(Worker::drain);
        self.machines.entry(id).and_modify(|machine| machine.exits_when_drained = true);
    }

    /// Has a node leave at once, as when its host is dropped. What it has yet to deliver is lost.
    pub fn stop(&mut self, id: NodeId) {
        self.machines.remove(&id).into_iter().for_each(|mut machine| machine.control.leave());
        self.machines.keys().copied().collect::<Vec<_>>().into_iter().for_each(|peer| self.cut(id, peer, 0));
    }

    /// Stops a node for good, without telling any other.
    pub fn crash(&mut self, id: NodeId) {
        self.machines.remove(&id);
    }

    /// Stops a node for some ticks. If it is put out meanwhile, it exits after one more tick.
    pub fn pause(&mut self, id: NodeId, ticks: u64) {
        self.machines.entry(id).and_modify(|machine| machine.paused_until = self.steps + ticks + 1);
    }

    /// Cuts a node off from the control plane for some ticks, in which its lease runs down.
    pub fn isolate(&mut self, id: NodeId, ticks: u64) {
        self.machines.entry(id).and_modify(|machine| machine.isolated_until = self.steps + ticks + 1);
    }

    /// Takes the control plane away for some ticks, in which no lease runs down.
    pub fn suspend_control(&mut self, ticks: u64) {
        self.control_away_until = self.steps + ticks + 1;
    }

    /// The time of the last step.
    pub fn now(&self) -> Duration {
        self.time_of(self.steps)
    }

    /// One tick of every worker, and then of every gateway and its clients.
    pub fn step(&mut self) -> Result<()> {
        self.steps += 1;
        self.control_steps += u64::from(self.steps >= self.control_away_until);
        self.partitions.retain(|_, until| *until >= self.steps);
        let awake = self.machines.iter().filter(|(_, machine)| machine.paused_until <= self.steps);
        let mut awake: Vec<_> = awake.map(|(&id, machine)| (machine.worker().is_none(), id)).collect();
        awake.sort_unstable();
        for (at, &(is_gateway, id)) in awake.iter().enumerate() {
            awake[at + 1..].iter().filter(|_| !is_gateway).for_each(|&(_, other)| self.link(id, other));
        }
        for (_, id) in awake {
            let Some(mut machine) = self.machines.remove(&id) else { continue };
            match self.run(id, &mut machine) {
                Ok(goes_on) => {
                    self.machines.insert(id, machine);
                    if !goes_on {
                        self.stop(id);
                    }
                }
                Err(Error::Fenced(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Steps for this many seconds.
    pub fn run_for(&mut self, seconds: f64) -> Result<()> {
        let steps = (seconds * f64::from(self.config.engine.tick_rate)).round() as u64;
        (0..steps).try_for_each(|_| self.step())
    }

    fn time_of(&self, steps: u64) -> Duration {
        Duration::from_secs(steps) / self.config.engine.tick_rate
    }

    fn start(&mut self, member: Member, load: impl FnOnce(NodeId) -> Result<Program<G>>) -> Result<NodeId> {
        let mut control = self.control.connection();
        let id = control.join(self.time_of(self.control_steps), member)?;
        let (program, usage) = (load(id)?, Usage::default());
        let machine = Machine {
            program,
            control,
            paused_until: 0,
            isolated_until: 0,
            exits_when_drained: false,
            usage,
        };
        self.machines.insert(id, machine);
        Ok(id)
    }

    fn connect_endpoint(&mut self, player: PlayerId, id: NodeId, endpoint: Endpoint) -> Result<()> {
        let (gateway, clients) =
            self.machines.get_mut(&id).and_then(Machine::gateway).ok_or(Error::Stranger(id))?;
        clients.connect(gateway, player, endpoint)
    }

    fn link(&mut self, one: NodeId, other: NodeId) {
        if self.network.is_up(one, other) || self.partitions.contains_key(&(one.min(other), one.max(other))) {
            return;
        }
        let mut accepts =
            |id, peer| self.machines.get_mut(&id).is_some_and(|at| at.node().link_up(peer).is_ok());
        if accepts(one, other) && accepts(other, one) {
            self.network.connect(one, other);
        } else {
            self.cut(one, other, 0);
        }
    }

    /// One node's tick. Says whether the node goes on.
    fn run(&mut self, id: NodeId, machine: &mut Machine<G>) -> Result<bool> {
        let (now, has_control, started) = (
            self.now(),
            self.steps >= self.control_away_until.max(machine.isolated_until),
            ThreadTime::now(),
        );
        for (from, message) in self.network.arrivals(self.steps, id) {
            machine.usage.received += message.len() as u64;
            match machine.node().receive(now, from, &message) {
                Ok(()) | Err(Error::Stranger(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let (mut goes_on, mut requests, mut clients_time) = (true, Vec::new(), Duration::ZERO);
        match &mut machine.program {
            Program::Worker(worker) => {
                requests = worker.tick(now)?;
                worker.note_cost(now, self.cost.0(worker.shard(), started.elapsed()));
                goes_on = !(machine.exits_when_drained && has_control && worker.is_drained());
            }
            Program::Gateway(gateway, clients) => {
                let mut time = gateway.play(now);
                loop {
                    requests.extend(clients.serve(now, time, gateway, &mut self.dismissals)?);
                    let served = started.elapsed();
                    time.map_or(Ok(()), |_| clients.deliver(now, gateway))?;
                    clients_time += started.elapsed() - served;
                    time = time.and_then(|_| gateway.play(now));
                    if time.is_none() {
                        break;
                    }
                }
            }
        }
        requests.into_iter().filter(|_| has_control).for_each(|request| machine.control.request(request));
        for (to, message) in machine.node().transmit() {
            machine.usage.sent += message.len() as u64;
            self.network.send(self.steps, id, to, message);
        }
        // Polling last lets a node that wakes without its lease speak once more, as a real one may.
        if has_control && let Some(assignment) = machine.control.poll(self.time_of(self.control_steps)) {
            machine.node().assign(assignment)?;
        }
        machine.usage.busy += started.elapsed() - clients_time;
        machine.gateway().into_iter().for_each(|(_, clients)| clients.answer(now));
        Ok(goes_on)
    }
}
