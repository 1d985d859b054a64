//! One mesh, and all that befalls it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use sightline::{Audience, Channel, Entity, NetId, PlayerId, Scope, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{MeshConfig, NodeId};

use super::secrets;
use super::witness::Witness;
use crate::meadow::{Meadow, SIDE, config};

pub(super) const PLAYERS: [PlayerId; 3] = [PlayerId(1), PlayerId(2), PlayerId(3)];
const LEASE_TICKS: u64 = 30;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weather {
    /// No node dies, so nothing at all may be lost.
    Rough,
    /// Nodes also crash, and lose their leases.
    Deadly,
    /// Like `Rough` with many more drains, and everyone sees the whole meadow, as replicas or as a crowd.
    Draining,
}

impl Weather {
    /// Odd seeds have a crowd.
    pub(super) fn settings(self, seed: u64) -> MeshConfig {
        let mut config = config();
        // Without an exit margin, a view at rest doesn't depend on how it came about.
        config.engine.interest.exit_margin = 0.0;
        if seed % 2 == 1 {
            config.engine.crowd.radius = 1.5 * SIDE;
        } else if self == Self::Draining {
            config.engine.interest.radius = 1.5 * SIDE;
        }
        config
    }
}

pub(super) struct Run {
    pub(super) cluster: Cluster<Meadow>,
    pub(super) game: Meadow,
    pub(super) witnesses: BTreeMap<PlayerId, Witness>,
    weather: Weather,
    random: Rng,
    secrets: Rng,
    paused_until: u64,
    /// When each began to drain.
    drained: BTreeMap<NodeId, u64>,
    hidden: BTreeSet<NetId>,
}

impl Run {
    /// Runs of one seed differ only in what `secrets` decides.
    pub(super) fn new(seed: u64, weather: Weather, secrets: u64) -> Self {
        let lease = Duration::from_secs(LEASE_TICKS / 30);
        let mut cluster = Cluster::new(weather.settings(seed), lease, seed).unwrap();
        let game = Meadow { drifters: 5, ..Meadow::default() };
        (0..3).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
        (0..2).for_each(|_| _ = cluster.add_gateway().unwrap());
        cluster.run_for(0.5).unwrap();
        cluster.set_delay(0..=seed / 2 % 6);
        let (random, secrets) = (Rng::with_seed(seed), Rng::with_seed(seed << 8 | secrets));
        let (witnesses, drained, hidden) = Default::default();
        Self { cluster, game, witnesses, weather, random, secrets, paused_until: 0, drained, hidden }
    }

    /// Those that have handed everything over, and wait to be stopped.
    pub(super) fn drained_workers(&self) -> BTreeSet<NodeId> {
        self.cluster.workers().filter(|(_, worker)| worker.is_drained()).map(|(id, _)| id).collect()
    }

    pub(super) fn play(&mut self, tick: u64) {
        self.repair();
        for (&player, witness) in &mut self.witnesses {
            let client = self.cluster.client(player).unwrap();
            if client.pawn().is_some() && client.unapplied_inputs().count() < 20 {
                witness.inputs = client.send_input(&[0.9, player.0 as f64 * 0.4]).unwrap();
            }
        }
        self.disturb(tick);
        if let Some(worker) = self.secrets.choice(self.staying_workers()) {
            let world = self.cluster.worker_mut(worker).unwrap().shard_mut().world_mut();
            secrets::stir(world, tick, &mut self.secrets).unwrap();
        }
        self.step();
    }

    pub(super) fn rest(&mut self) {
        self.game.log.lock().unwrap().resting = true;
        self.repair();
        self.step();
    }

    /// Takes all players and entities away, after which no node may keep a record of any.
    pub(super) fn empty_out(&mut self) {
        PLAYERS.into_iter().for_each(|player| self.cluster.disconnect(player).unwrap());
        for worker in self.staying_workers() {
            let world = self.cluster.worker_mut(worker).unwrap().shard_mut().world_mut();
            world.entities().collect::<Vec<_>>().into_iter().for_each(|one| world.despawn(one).unwrap());
        }
        self.cluster.run_for(13.5).unwrap();
        assert_eq!(self.cluster.workers().count(), self.staying_workers().len(), "a drain never ended");
        for node in self.cluster.assignment().members.into_keys() {
            // Workers go on wanting, and serving, the ghosts in 7 by 7 regions.
            let (usage, regions) = (self.cluster.usage(node), 2 * 49);
            let allowed = if self.cluster.worker_mut(node).is_some() { regions } else { 0 };
            assert!(usage.records == 0 && usage.subscriptions <= allowed, "node {node} keeps {usage:?}");
        }
    }

    /// What each player was sent in its gateway's last tick.
    pub(super) fn payloads(&self) -> Vec<(Option<PlayerId>, Channel, &[u8])> {
        let servers = self.cluster.gateways().map(|(_, gateway)| gateway.server());
        let payloads = servers.flat_map(|server| server.payloads().map(move |one| (server, one)));
        payloads
            .map(|(server, one)| (server.viewer(one.viewer).unwrap().player(), one.channel, one.bytes))
            .collect()
    }

    fn note_hidden(&mut self) {
        for world in worlds(&self.cluster) {
            let hidden = world.entities().filter(|&entity| world.audience(entity) != Ok(Audience::Everyone));
            self.hidden.extend(hidden.map(|entity| world.net_id(entity).unwrap()));
        }
    }

    fn step(&mut self) {
        self.cluster.step().unwrap();
        census(&self.cluster);
        self.note_hidden();
        assert_eq!(self.cluster.dismissals(), []);
        for (&player, witness) in &mut self.witnesses {
            if let Some(client) = self.cluster.client(player) {
                witness.check(client, &self.hidden, self.weather);
            }
        }
        for node in self.cluster.workers().map(|(id, _)| id).chain(self.gateways()) {
            let usage = self.cluster.usage(node);
            assert!(usage.records < 1000 && usage.subscriptions < 500, "node {node} keeps {usage:?}");
        }
    }

    fn staying_workers(&self) -> Vec<NodeId> {
        self.cluster.workers().map(|(id, _)| id).filter(|id| !self.drained.contains_key(id)).collect()
    }

    fn gateways(&self) -> Vec<NodeId> {
        self.cluster.gateways().map(|(id, _)| id).collect()
    }

    /// Replaces lost nodes, and reconnects the players who have lost their gateway.
    fn repair(&mut self) {
        (self.staying_workers().len()..3)
            .for_each(|_| _ = self.cluster.add_worker(self.game.clone()).unwrap());
        (self.gateways().len()..2).for_each(|_| _ = self.cluster.add_gateway().unwrap());
        for player in PLAYERS {
            if self.cluster.client(player).is_none() {
                let gateway = self.random.choice(self.gateways()).unwrap();
                self.cluster.connect(player, gateway).unwrap();
                self.witnesses.insert(player, Witness::default());
            }
        }
    }

    fn disturb(&mut self, tick: u64) {
        let (mut random, is_deadly) = (self.random.fork(), self.weather == Weather::Deadly);
        let mut workers = self.staying_workers();
        workers.extend(self.drained.iter().filter(|&(_, &since)| tick < since + 30).map(|(&id, _)| id));
        let others = if random.bool() { workers.clone() } else { self.gateways() };
        let (worker, node) = (random.choice(workers).unwrap(), random.choice(others).unwrap());
        let ticks = random.u64(1..if is_deadly { 2 * LEASE_TICKS } else { LEASE_TICKS - 5 });
        match (random.u32(..240), self.weather) {
            (0..8, _) | (40..60, Weather::Draining) if worker != node => {
                self.cluster.cut(worker, node, ticks)
            }
            (8..12, _) if tick > self.paused_until => {
                self.paused_until = tick + ticks + 1;
                self.cluster.pause(node, ticks);
            }
            (12, _) => {
                // A node that can't renew its lease between two pauses would lose it.
                self.paused_until = self.paused_until.max(tick + ticks + 1);
                self.cluster.suspend_control(ticks);
            }
            (13, _) | (14..22, Weather::Draining) => {
                self.cluster.worker_mut(worker).into_iter().for_each(|worker| worker.drain());
                self.drained.entry(worker).or_insert(tick);
            }
            (14..16, Weather::Deadly) => self.cluster.crash(node),
            (16..40, weather) => {
                if let Some(worker) = self.cluster.worker_mut(worker) {
                    meddle(worker.shard_mut().world_mut(), &mut random, weather);
                }
            }
            _ => {}
        }
    }
}

/// Those of the workers that are members.
pub(super) fn worlds(cluster: &Cluster<Meadow>) -> Vec<&World> {
    let assignment = cluster.assignment();
    let members = cluster.workers().filter(|&(id, _)| !assignment.is_gone(id));
    members.map(|(_, worker)| worker.shard().world()).collect()
}

/// Every entity on a living worker. Fails if two speak for one.
pub(super) fn census(cluster: &Cluster<Meadow>) -> BTreeSet<NetId> {
    let mut all = BTreeSet::new();
    for world in worlds(cluster) {
        for net_id in world.entities().map(|entity| world.net_id(entity).unwrap()) {
            assert!(all.insert(net_id), "two workers speak for {net_id}");
        }
    }
    all
}

/// Has some visible entity teleport, change scope, board or alight.
fn meddle(world: &mut World, random: &mut Rng, weather: Weather) {
    let is_open = |&entity: &Entity| world.audience(entity) == Ok(Audience::Everyone);
    let mut open: Vec<_> = world.entities().filter(is_open).collect();
    open.sort_by_key(|&entity| world.net_id(entity).unwrap());
    let (Some(&one), Some(&other)) = (random.choice(&open), random.choice(&open)) else { return };
    let (place, is_root) = ([random.f64() * SIDE, 0.0, random.f64() * SIDE], world.carrier(one) == Ok(None));
    let is_cargo = world.attributes(one).unwrap().next().is_none();
    // The later ones can take it out of everyone's sight.
    match random.u32(..if weather == Weather::Draining { 3 } else { 6 }) {
        0..3 if is_root => world.teleport(one, place).unwrap(),
        3 if is_root => world.set_scope(one, Scope(random.u64(..2))).unwrap(),
        4 if is_cargo => _ = world.board(one, other),
        _ => world.alight(one).unwrap(),
    }
}
