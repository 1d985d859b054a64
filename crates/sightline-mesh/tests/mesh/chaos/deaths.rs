//! Each worker is killed at each step of a handover, a split, a merge and a restore.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::{Audience, Change, NetId};
use sightline_mesh::NodeId;
use sightline_mesh::sim::Cluster;

use super::run::census;
use crate::balance::{one_zone, set_price};
use crate::meadow::{Meadow, STEPS, config};
use crate::scene::ADA;

const WORKERS: u64 = 4;

/// A mesh in which every drifter cries out on every tick, and Ada sees them all.
struct Trial {
    cluster: Cluster<Meadow>,
    game: Meadow,
    born: BTreeSet<NetId>,
    heard: BTreeMap<NetId, Vec<usize>>,
    inputs: u64,
    /// The cries that a death may have cut off on their way.
    may_be_lost: Vec<usize>,
    /// How many cries there had been at each step so far.
    cry_counts: Vec<usize>,
    seed: u64,
}

impl Trial {
    fn new(seed: u64, is_one_zone: bool) -> Self {
        let mut settings = if is_one_zone { one_zone() } else { config() };
        settings.engine.interest.radius = 400.0;
        let mut cluster = Cluster::new(settings, Duration::from_secs(1), seed).unwrap();
        let game = Meadow { drifters: if is_one_zone { 16 } else { 4 }, ..Meadow::default() };
        (0..WORKERS).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
        let gateway = cluster.add_gateway().unwrap();
        cluster.connect(ADA, gateway).unwrap();
        game.log.lock().unwrap().resting = true;
        cluster.run_for(1.0).unwrap();
        cluster.set_delay(0..=seed % 3);
        cluster.client(ADA).unwrap().drain_changes().for_each(drop);
        let mut log = game.log.lock().unwrap();
        (log.resting, log.chatters) = (false, true);
        drop(log);
        let (born, (heard, inputs, may_be_lost, cry_counts)) = (census(&cluster), Default::default());
        Self { cluster, game, born, heard, inputs, may_be_lost, cry_counts, seed }
    }

    fn step(&mut self) {
        self.cry_counts.push(self.game.log.lock().unwrap().cries.len());
        self.cluster.step().unwrap();
        census(&self.cluster);
        let client = self.cluster.client(ADA).unwrap();
        for change in client.drain_changes() {
            match change {
                Change::Event(cry) => {
                    let number = i32::from_le_bytes(cry.bytes[..].try_into().unwrap());
                    self.heard.entry(cry.subject.unwrap()).or_default().push(number as usize);
                }
                Change::Attribute { .. } | Change::FullSet { .. } => {}
                seam => panic!("{seam:?}"),
            }
        }
        if !self.game.log.lock().unwrap().resting && client.unapplied_inputs().count() < 20 {
            self.inputs = client.send_input(&[1.0, 0.5]).unwrap();
        }
    }

    fn run(&mut self, steps: u64) {
        (0..steps).for_each(|_| self.step());
    }

    /// Returns how many steps that took.
    fn run_until(&mut self, is_done: impl Fn(&Cluster<Meadow>) -> bool) -> u64 {
        (0..900).find(|_| is_done(&self.cluster) || (self.step(), false).1).expect("it never happened")
    }

    /// With an odd seed, what it has sent and has not yet arrived is lost too.
    fn kill(&mut self, worker: NodeId) {
        self.cluster.crash(worker);
        if self.seed % 2 == 1 {
            (1..=WORKERS + 1).for_each(|other| self.cluster.cut(worker, NodeId(other), 0));
            let since = self.cry_counts[self.cry_counts.len().saturating_sub(3)];
            self.may_be_lost.extend(since + 1..=self.game.log.lock().unwrap().cries.len());
        }
    }

    fn judge(mut self) {
        self.run(75);
        self.game.log.lock().unwrap().resting = true;
        self.run(45);
        assert_eq!(census(&self.cluster), self.born);
        let (assignment, log) = (self.cluster.assignment(), self.game.log.lock().unwrap());
        assert_eq!((log.populated.len(), &log.joined), (assignment.zones.len(), &vec![ADA]));
        assert!(
            assignment
                .zones
                .keys()
                .flat_map(|&zone| assignment.owners(zone))
                .all(|it| !assignment.is_gone(it))
        );

        let is_open = |net_id| {
            let mut worlds = self.cluster.workers().map(|(_, worker)| worker.shard().world());
            worlds.any(|world| {
                world.find(net_id).is_some_and(|it| world.audience(it) == Ok(Audience::Everyone))
            })
        };
        let mut expected = BTreeMap::<_, Vec<_>>::new();
        for (number, &crier) in (1..).zip(&log.cries).filter(|&(_, &crier)| is_open(crier)) {
            if !self.may_be_lost.contains(&number) || self.heard[&crier].contains(&number) {
                expected.entry(crier).or_default().push(number);
            }
        }
        assert!(self.heard == expected, "a cry is lost, doubled or out of order");
        assert!(
            log.cries[log.cries.len() - 160..].iter().collect::<BTreeSet<_>>().len() == 16,
            "a drifter has stopped"
        );

        let client = self.cluster.client(ADA).unwrap();
        let steps = client.pawn().unwrap().attribute(STEPS).unwrap().value as u64;
        assert!(steps <= self.inputs && client.applied_input() == self.inputs, "{steps} of {}", self.inputs);
    }
}

/// `prepare` brings a mesh near to the moment at which `has_begun`. A worker dies from 3 steps before that to `steps` after.
fn kill_at_every_step(
    steps: u64,
    prepare: impl Fn(u64) -> Trial,
    has_begun: impl Fn(&Cluster<Meadow>) -> bool,
) {
    for seed in super::seeds(4..6) {
        let mut rehearsal = prepare(seed);
        let workers = Vec::from_iter(rehearsal.cluster.workers().map(|(id, _)| id));
        let begins_at = rehearsal.run_until(&has_begun);
        for (step, &victim) in
            (begins_at - 3..begins_at + steps).flat_map(|it| workers.iter().map(move |id| (it, id)))
        {
            println!("seed {seed}: worker {victim} dies at step {step}, where it begins at {begins_at}");
            let mut trial = prepare(seed);
            trial.run(step);
            trial.kill(victim);
            trial.judge();
        }
    }
}

fn parts(cluster: &Cluster<Meadow>) -> usize {
    let assignment = cluster.assignment();
    assignment.zones.keys().map(|&zone| assignment.owners(zone).len()).sum()
}

fn heated(seed: u64) -> Trial {
    let mut trial = Trial::new(seed, true);
    set_price(&mut trial.cluster, 450);
    trial
}

#[test]
fn a_death_during_a_handover_loses_and_doubles_nothing() {
    let holds_pawn =
        |cluster: &Cluster<Meadow>| cluster.workers().any(|(_, it)| it.shard().pawn(ADA).is_some());
    let pawn_is_past = |cluster: &Cluster<Meadow>| {
        let x = |it: &sightline_mesh::Shard| Some(it.world().pose(it.pawn(ADA)?).ok()?.position[0]);
        !holds_pawn(cluster) || cluster.workers().any(|(_, it)| x(it.shard()) > Some(136.0))
    };
    kill_at_every_step(14, |seed| Trial::new(seed, false), pawn_is_past);
}

#[test]
fn a_death_during_a_split_loses_and_doubles_nothing() {
    kill_at_every_step(16, heated, |cluster| parts(cluster) > 1);
}

#[test]
fn a_death_during_a_merge_loses_and_doubles_nothing() {
    let cooled = |seed| {
        let mut trial = heated(seed);
        trial.run_until(|cluster| parts(cluster) > 1);
        set_price(&mut trial.cluster, 5);
        trial
    };
    kill_at_every_step(16, cooled, |cluster| parts(cluster) == 1);
}

#[test]
fn a_death_during_a_restore_loses_and_doubles_nothing() {
    let victim = |seed| NodeId(1 + seed % WORKERS);
    let bereaved = |seed| {
        let mut trial = Trial::new(seed, false);
        trial.run(36);
        trial.kill(victim(seed));
        trial
    };
    kill_at_every_step(16, bereaved, |cluster| cluster.assignment().members.len() as u64 == WORKERS);
}
