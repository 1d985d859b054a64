//! Shrinking the range of entities that stand in a crowd.

use super::{ChainMemo, Probe, World};
use crate::config::UNLIMITED_RANGE;
use crate::ids::Row;
use crate::simd::{Hits, Kernels};
use crate::{Audience, DensityConfig, NetId};

/// Working space for counting neighbours.
#[derive(Debug, Default)]
pub(crate) struct Census {
    hits: Hits,
    public: ChainMemo,
}

impl World {
    /// Measures a share of the entities, so that each is measured about as often as viewers have passes.
    ///
    /// Only neighbours that everyone may see are counted. Otherwise a range would betray a hidden one.
    pub(crate) fn scale_ranges(
        &mut self,
        kernels: Kernels,
        census: &mut Census,
        is_public: impl Fn(NetId) -> bool,
    ) {
        census.public.fit(self);
        let period = u64::from(self.config.tick_rate / self.config.interest.pass_rate).max(1);
        for row in (0..self.bodies.len() as u32).map(Row) {
            if self.net_ids[row.index()].get() % period != self.tick % period
                || !self.bodies[row.index()].alive
            {
                continue;
            }
            let neighbours = self.count_neighbours(row, kernels, census, &is_public);
            let traits = &mut self.traits[row.index()];
            let range = scaled_range(&self.config.density, traits.base_range, neighbours);
            if range != traits.range && (range - traits.range).abs() >= self.config.density.min_change {
                traits.range = range;
                self.touched.push(row);
            }
        }
        // Refiling waits until now, since it leaves the grid unfit to scan.
        while let Some(row) = self.touched.pop() {
            self.file(row, false);
        }
        self.sort_grids();
    }

    /// Looks close by first, since in a dense crowd that is enough to know that it is one.
    fn count_neighbours(
        &self,
        row: Row,
        kernels: Kernels,
        Census { hits, public }: &mut Census,
        is_public: impl Fn(NetId) -> bool,
    ) -> usize {
        let DensityConfig { radius, crowded, .. } = self.config.density;
        let position = self.anchors[row.index()];
        let is_public = |row: Row| {
            self.traits[row.index()].audience == Audience::Everyone && is_public(self.net_ids[row.index()])
        };
        let counts = |&(other, _): &(Row, f32)| other != row && public.all(self, other, is_public);
        let (crowded, mut count) = (crowded as usize, 0);
        for (share, per_pile) in
            [(0.125, crowded + 1), (0.375, crowded + 1), (1.0, crowded + 1), (1.0, usize::MAX)]
        {
            hits.clear();
            let probe = Probe::around(position, position, radius * share).per_pile(per_pile);
            for layer in self.grid.layers(self.traits[row.index()].scope) {
                self.grid.scan(kernels, layer, &probe, hits);
            }
            count = hits.iter().filter(counts).take(crowded).count();
            if count == crowded || (share == 1.0 && hits.skipped.is_empty()) {
                break;
            }
        }
        count
    }
}

fn scaled_range(config: &DensityConfig, base: f64, neighbours: usize) -> f64 {
    if base >= UNLIMITED_RANGE {
        return base;
    }
    let crowding = (neighbours as f64 - f64::from(config.sparse)) / f64::from(config.crowded - config.sparse);
    let share = 1.0 - crowding.clamp(0.0, 1.0) * (1.0 - config.min_share);
    (base * share).max(config.min_range).min(base)
}
