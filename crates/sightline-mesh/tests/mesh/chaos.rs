//! Seeded meshes in which links lag and break, and nodes pause, drain and crash.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use sightline::sim::{Conditions, Rig};
use sightline::{Audience, Change, Client, Entity, NetId, PlayerId, Scope, Spawn, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{MeshConfig, NodeId, Role};

use crate::meadow::{AGE, Meadow, SIDE, STEPS, config};

const PLAYERS: [PlayerId; 3] = [PlayerId(1), PlayerId(2), PlayerId(3)];
const LEASE_TICKS: u64 = 30;

/// What one client has been told so far.
#[derive(Default)]
struct Witness {
    held: BTreeSet<NetId>,
    ages: BTreeMap<NetId, i32>,
    inputs: u64,
}

struct Run {
    cluster: Cluster<Meadow>,
    game: Meadow,
    random: Rng,
    witnesses: BTreeMap<PlayerId, Witness>,
    /// Whether nodes may die. If not, nothing at all may be lost.
    deadly: bool,
    paused_until: u64,
    hidden: BTreeSet<NetId>,
}

/// Without an exit margin, a view at rest doesn't depend on how it came about.
fn settings() -> MeshConfig {
    let mut config = config();
    config.engine.interest.exit_margin = 0.0;
    config
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut cluster = Cluster::new(settings(), Duration::from_secs(LEASE_TICKS / 30), seed).unwrap();
        let game = Meadow { drifters: 5, ..Meadow::default() };
        (0..3).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
        (0..2).for_each(|_| _ = cluster.add_gateway().unwrap());
        cluster.run_for(0.5).unwrap();
        cluster.set_delay(0..=seed % 6);
        let (random, witnesses, hidden) = (Rng::with_seed(seed), BTreeMap::new(), BTreeSet::new());
        Self { cluster, game, random, witnesses, deadly: seed % 2 == 1, paused_until: 0, hidden }
    }

    fn pick(&mut self, role: Role) -> Option<NodeId> {
        let workers = self.cluster.workers().map(|(id, _)| id).filter(|_| role == Role::Worker);
        let gateways = self.cluster.gateways().map(|(id, _)| id).filter(|_| role == Role::Gateway);
        self.random.choice(workers.chain(gateways).collect::<Vec<_>>())
    }

    fn disturb(&mut self, tick: u64) {
        let role = if self.random.bool() { Role::Worker } else { Role::Gateway };
        let (Some(worker), Some(node)) = (self.pick(Role::Worker), self.pick(role)) else { return };
        let ticks = self.random.u64(1..if self.deadly { 2 * LEASE_TICKS } else { LEASE_TICKS - 5 });
        match self.random.u32(..240) {
            0..8 if worker != node => self.cluster.cut(worker, node, ticks),
            8..12 if tick > self.paused_until => {
                self.paused_until = tick + ticks + 1;
                self.cluster.pause(node, ticks);
            }
            12 => self.cluster.suspend_control(ticks),
            13 => {
                self.cluster.worker_mut(worker).unwrap().drain();
                self.cluster.add_worker(self.game.clone()).unwrap();
            }
            14..16 if self.deadly => self.cluster.crash(node),
            16..40 => self.meddle(worker),
            _ => {}
        }
    }

    /// Has some entity teleport, change scope, board or alight.
    fn meddle(&mut self, worker: NodeId) {
        let world = self.cluster.worker_mut(worker).unwrap().shard_mut().world_mut();
        let is_open = |&entity: &Entity| world.audience(entity) == Ok(Audience::Everyone);
        let open: Vec<_> = world.entities().filter(is_open).collect();
        let (Some(&one), Some(&other)) = (self.random.choice(&open), self.random.choice(&open)) else {
            return;
        };
        let (place, is_root) =
            ([self.random.f64() * SIDE, 0.0, self.random.f64() * SIDE], world.carrier(one) == Ok(None));
        let is_cargo = world.attributes(one).unwrap().next().is_none();
        match self.random.u32(..6) {
            0..3 if is_root => world.teleport(one, place).unwrap(),
            3 if is_root => world.set_scope(one, Scope(self.random.u64(..2))).unwrap(),
            4 if is_cargo => _ = world.board(one, other),
            _ => world.alight(one).unwrap(),
        }
    }

    /// Replaces lost nodes, and reconnects the players who have lost their gateway.
    fn repair(&mut self) {
        (self.cluster.workers().count()..3)
            .for_each(|_| _ = self.cluster.add_worker(self.game.clone()).unwrap());
        (self.cluster.gateways().count()..2).for_each(|_| _ = self.cluster.add_gateway().unwrap());
        for player in PLAYERS {
            if self.cluster.client(player).is_none() {
                let gateway = self.pick(Role::Gateway).unwrap();
                self.cluster.connect(player, gateway).unwrap();
                self.witnesses.insert(player, Witness::default());
            }
        }
    }

    fn walk(&mut self) {
        for (&player, witness) in &mut self.witnesses {
            let client = self.cluster.client(player).unwrap();
            if client.pawn().is_some() && client.unapplied_inputs().count() < 20 {
                witness.inputs = client.send_input(&[0.9, player.0 as f64 * 0.4]).unwrap();
            }
        }
    }

    fn worlds(&self) -> Vec<&World> {
        let assignment = self.cluster.assignment();
        let members = self.cluster.workers().filter(|&(id, _)| !assignment.is_gone(id));
        members.map(|(_, worker)| worker.shard().world()).collect()
    }

    /// Every entity on a living worker. Fails if two speak for one.
    fn census(&mut self) -> BTreeSet<NetId> {
        let (mut all, mut hidden) = (BTreeSet::new(), Vec::new());
        for (world, entity) in
            self.worlds().into_iter().flat_map(|world| world.entities().map(move |one| (world, one)))
        {
            let net_id = world.net_id(entity).unwrap();
            assert!(all.insert(net_id), "two workers speak for {net_id}");
            hidden.extend((world.audience(entity) != Ok(Audience::Everyone)).then_some(net_id));
        }
        self.hidden.extend(hidden);
        all
    }

    fn step(&mut self) {
        self.cluster.step().unwrap();
        self.census();
        for (&player, witness) in &mut self.witnesses {
            let Some(client) = self.cluster.client(player) else { continue };
            for change in client.drain_changes() {
                match change {
                    Change::Entered { net_id, .. } => assert!(witness.held.insert(net_id)),
                    Change::Left { net_id, .. } => assert!(witness.held.remove(&net_id)),
                    Change::Attribute { net_id, .. } => assert!(witness.held.contains(&net_id)),
                    _ => {}
                }
            }
            assert!(client.markers().all(|marker| !self.hidden.contains(&marker.net_id())));
            for replica in client.replicas() {
                let net_id = replica.net_id();
                assert!(!self.hidden.contains(&net_id) && client.marker(net_id).is_none());
                // Only a parcel that is taken back from the dead turns an entity's clock back.
                if let Some(age) = replica.attribute(AGE).filter(|_| !self.deadly) {
                    let before = witness.ages.insert(net_id, age.value);
                    assert!(before <= Some(age.value), "an older voice has spoken for {net_id}");
                }
            }
        }
        for (_, gateway) in self.cluster.gateways() {
            assert!(gateway.server().world().len() < 200);
        }
    }

    /// A lone server with the entities that the mesh has now.
    fn lone_server(&self) -> Rig {
        let mut rig = Rig::new(settings().engine, Conditions::default(), 0).unwrap();
        for world in self.worlds() {
            for root in world.entities().filter(|&entity| world.carrier(entity) == Ok(None)) {
                copy(world, root, rig.world_mut(), None).unwrap();
            }
        }
        rig
    }
}

/// By the game's own calls, so that it shares no code with the mesh.
fn copy(from: &World, entity: Entity, to: &mut World, carrier: Option<Entity>) -> sightline::Result<()> {
    let mut spawn = Spawn::at(from.pose(entity)?).net_id(from.net_id(entity)?).scope(from.scope(entity)?);
    spawn = from.attributes(entity)?.fold(spawn, |spawn, (id, value, to)| spawn.attribute_for(to, id, value));
    let double = to.spawn(carrier.into_iter().fold(spawn, Spawn::aboard).audience(from.audience(entity)?))?;
    to.set_owner(double, from.owner(entity)?)?;
    to.set_far_radius(double, Some(from.far_radius(entity)?))?;
    from.passengers(entity)?.try_for_each(|passenger| copy(from, passenger, to, Some(double)))
}

fn view(client: &Client) -> BTreeMap<NetId, String> {
    let replicas = client.replicas().map(|one| {
        let (carrier, sheet) =
            (one.carrier().map(|carrier| carrier.net_id()), [AGE, STEPS].map(|id| one.attribute(id)));
        (one.net_id(), format!("{:?} on {carrier:?} with {sheet:?}", one.latest_local_pose().position))
    });
    let markers =
        client.markers().map(|one| (one.net_id(), format!("marker {:?}", one.latest_pose().position)));
    replicas.chain(markers).collect()
}

fn play(seed: u64) {
    println!("seed {seed}");
    let mut run = Run::new(seed);
    let born = run.census();
    for tick in 0..240 {
        run.repair();
        run.walk();
        run.disturb(tick);
        run.step();
    }
    run.game.log.lock().unwrap().resting = true;
    for _ in 0..300 {
        run.repair();
        run.step();
    }

    let mut lone = run.lone_server();
    let pawns =
        PLAYERS.map(|player| run.cluster.client(player).unwrap().pawn().expect("it has a pawn").net_id());
    let viewers = pawns.map(|pawn| lone.join(lone.world().find(pawn).expect("its pawn exists")).unwrap());
    lone.run_for(0.5).unwrap();
    let seats: usize = run.cluster.workers().map(|(_, worker)| worker.shard().players().len()).sum();
    assert_eq!(seats, PLAYERS.len());
    for (player, viewer) in PLAYERS.into_iter().zip(viewers) {
        assert_eq!(view(run.cluster.client(player).unwrap()), view(lone.client(viewer)), "for {player:?}");
    }
    if !run.deadly {
        assert!(run.census().is_superset(&born), "an entity is lost");
        for (player, pawn) in PLAYERS.into_iter().zip(pawns) {
            let applied = run.game.log.lock().unwrap().inputs.remove(&pawn).unwrap_or_default();
            assert_eq!(applied, (1..=run.witnesses[&player].inputs).collect::<Vec<_>>());
        }
    }
}

#[test]
fn with_slow_links_pauses_and_drains_nothing_is_lost_and_views_equal_a_lone_servers() {
    (0..200).step_by(2).for_each(play);
}

#[test]
fn with_crashes_and_lost_leases_too_views_equal_a_lone_servers() {
    (1..200).step_by(2).for_each(play);
}
