//! A settled mesh with one player, for tests of a few lines.

use std::sync::MutexGuard;
use std::time::Duration;

use sightline::{Change, Client, Entity, NetId, PlayerId, Spawn, World};
use sightline_mesh::sim::Cluster;
use sightline_mesh::{MeshConfig, NodeId, Shard, ViewerMut};

use crate::meadow::{AGE, Log, Meadow, config, tile};

pub(crate) const ADA: PlayerId = PlayerId(1);
pub(crate) const LEASE: f64 = 6.0;

/// Four workers with a zone each, and two gateways. Ada stands at (100, 64) in the zone of `west`, 28 m
/// from that of `east`.
pub(crate) struct Scene {
    pub(crate) cluster: Cluster<Meadow>,
    game: Meadow,
    pub(crate) west: NodeId,
    pub(crate) east: NodeId,
    pub(crate) gateways: [NodeId; 2],
    pub(crate) pawn: NetId,
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self::with(config())
    }

    pub(crate) fn with(config: MeshConfig) -> Self {
        let (mut cluster, game) =
            (Cluster::new(config, Duration::from_secs_f64(LEASE), 1).unwrap(), Meadow::default());
        (0..4).for_each(|_| _ = cluster.add_worker(game.clone()).unwrap());
        let gateways = [0; 2].map(|_| cluster.add_gateway().unwrap());
        cluster.connect(ADA, gateways[0]).unwrap();
        cluster.run_for(1.0).unwrap();
        let [west, east] = [[0, 0], [1, 0]].map(|at| cluster.assignment().zones[&tile(at)].owner);
        assert_ne!(west, east);
        let pawn = cluster.client(ADA).unwrap().pawn().unwrap().net_id();
        Self { cluster, game, west, east, gateways, pawn }
    }

    pub(crate) fn log(&self) -> MutexGuard<'_, Log> {
        self.game.log.lock().unwrap()
    }

    pub(crate) fn add_worker(&mut self) -> NodeId {
        self.cluster.add_worker(self.game.clone()).unwrap()
    }

    pub(crate) fn workers(&self) -> Vec<NodeId> {
        self.cluster.workers().map(|(id, _)| id).collect()
    }

    /// Crashes a worker along with the one that keeps its checkpoint, which is the next in a ring.
    pub(crate) fn crash_with_checkpoint(&mut self, worker: NodeId) {
        let backup = self.workers().into_iter().find(|&other| other > worker).unwrap_or(self.workers()[0]);
        [worker, backup].into_iter().for_each(|it| self.cluster.crash(it));
    }

    pub(crate) fn run(&mut self, seconds: f64) {
        self.cluster.run_for(seconds).unwrap();
    }

    pub(crate) fn step(&mut self) {
        self.cluster.step().unwrap();
    }

    pub(crate) fn ada(&mut self) -> &mut Client {
        self.cluster.client(ADA).unwrap()
    }

    pub(crate) fn sees(&mut self, net_id: NetId) -> bool {
        self.ada().replica(net_id).is_some()
    }

    pub(crate) fn changes(&mut self) -> Vec<Change> {
        self.ada().drain_changes().collect()
    }

    /// Ada's enters, leaves, boardings and marker changes since the last call.
    pub(crate) fn seams(&mut self) -> Vec<Change> {
        let is_state = |change: &Change| matches!(change, Change::Attribute { .. } | Change::FullSet { .. });
        self.changes().into_iter().filter(|change| !is_state(change)).collect()
    }

    pub(crate) fn shard(&mut self, worker: NodeId) -> &mut Shard {
        self.cluster.worker_mut(worker).unwrap().shard_mut()
    }

    /// Ada's viewer, wherever her pawn is.
    pub(crate) fn viewer(&mut self) -> ViewerMut<'_> {
        self.shard(self.owner(self.pawn).unwrap()).viewer_mut(ADA).unwrap()
    }

    pub(crate) fn spawn(&mut self, worker: NodeId, spawn: Spawn) -> NetId {
        let world = self.shard(worker).world_mut();
        let entity = world.spawn(spawn).unwrap();
        world.net_id(entity).unwrap()
    }

    /// The worker that speaks for an entity, unless it is between two.
    pub(crate) fn owner(&self, net_id: NetId) -> Option<NodeId> {
        let mut owners =
            self.cluster.workers().filter(|(_, worker)| worker.shard().world().find(net_id).is_some());
        owners
            .next()
            .map(|(id, _)| id)
            .inspect(|_| assert!(owners.next().is_none(), "two workers have {net_id}"))
    }

    /// Changes an entity wherever it is, unless it is between two workers.
    pub(crate) fn edit(
        &mut self,
        net_id: NetId,
        edit: impl FnOnce(&mut World, Entity) -> sightline::Result<()>,
    ) {
        if let Some(owner) = self.owner(net_id) {
            let world = self.shard(owner).world_mut();
            edit(world, world.find(net_id).unwrap()).unwrap();
        }
    }

    /// Moves an entity along x, and steps.
    pub(crate) fn nudge(&mut self, net_id: NetId, metres: f64) {
        self.edit(net_id, |world, entity| {
            let [x, y, z] = world.pose(entity)?.position;
            world.set_pose(entity, [x + metres, y, z])
        });
        self.step();
    }

    /// Gives an entity a stride, which the game keeps outside the world.
    pub(crate) fn spawn_drifter(&mut self, worker: NodeId, at: [f64; 3], stride: [f64; 2]) -> NetId {
        let net_id = self.spawn(worker, Spawn::at(at).attribute(AGE, 0));
        self.log().new_strides.push((net_id, stride));
        net_id
    }

    /// The numbers of the cries that Ada has heard since the last call.
    pub(crate) fn cries_heard(&mut self) -> Vec<i32> {
        let number = |change| match change {
            Change::Event(event) => Some(i32::from_le_bytes(event.bytes[..].try_into().unwrap())),
            _ => None,
        };
        self.changes().into_iter().filter_map(number).collect()
    }

    pub(crate) fn handovers(&self) -> u64 {
        self.cluster.workers().map(|(_, worker)| worker.stats().handovers).sum()
    }

    /// Whether Ada's gateway has the entity at all.
    pub(crate) fn is_on_gateway(&self, net_id: NetId) -> bool {
        self.cluster.gateways().next().unwrap().1.server().world().find(net_id).is_some()
    }
}
