//! Which walkers the living workers speak for, tick after tick.

use glam::DVec2;
use sightline::NetId;
use sightline_mesh::Result;
use sightline_mesh::sim::Cluster;

use super::walkers::{ENTITIES, NUMBER, Walkers, position};

/// A walker under the net id that it was spawned with.
struct Record {
    net_id: NetId,
    position: DVec2,
    seen_at: u64,
    /// Whether two workers have had it at once, or it has been spawned again.
    is_doubled: bool,
}

/// By the walkers' numbers.
pub(super) struct Census(Vec<Option<Record>>);

impl Default for Census {
    fn default() -> Self {
        Self((0..ENTITIES).map(|_| None).collect())
    }
}

impl Census {
    pub(super) fn take(&mut self, cluster: &Cluster<Walkers>, tick: u64) -> Result<()> {
        for world in cluster.workers().map(|(_, worker)| worker.shard().world()) {
            for entity in world.entities() {
                let (net_id, position) = (world.net_id(entity)?, position(world.pose(entity)?));
                match &mut self.0[world.attribute(entity, NUMBER)?.value as usize] {
                    Some(record) if record.net_id != net_id || record.seen_at == tick => {
                        record.is_doubled = true
                    }
                    Some(record) => (record.position, record.seen_at) = (position, tick),
                    none => *none = Some(Record { net_id, position, seen_at: tick, is_doubled: false }),
                }
            }
        }
        Ok(())
    }

    /// How many no worker has had since this tick.
    pub(super) fn missing_since(&self, tick: u64) -> usize {
        ENTITIES - self.records().filter(|record| record.seen_at >= tick).count()
    }

    pub(super) fn doubled(&self) -> usize {
        self.records().filter(|record| record.is_doubled).count()
    }

    /// How many walkers were nearer to a pawn than this one, where each was last seen.
    pub(super) fn rank(&self, walker: NetId, pawn: NetId) -> Option<usize> {
        let find = |net_id| Some(self.records().find(|record| record.net_id == net_id)?.position);
        let (walker, pawn) = (find(walker)?, find(pawn)?);
        let reach = walker.distance_squared(pawn);
        Some(self.records().filter(|record| record.position.distance_squared(pawn) < reach).count())
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.0.iter().flatten()
    }
}
