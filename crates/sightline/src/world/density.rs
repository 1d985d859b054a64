//! Shrinking the range of entities that stand in a crowd.

use super::properties::Properties;
use super::{ChainMemo, Probe, World};
use crate::audience::Audience;
use crate::config::{DensityConfig, UNLIMITED_RANGE};
use crate::ids::{NetId, Row};
use crate::simd::{Hits, Kernels};

/// It keeps only working space between ticks.
#[derive(Debug, Default)]
pub(crate) struct DensityScaler {
    hits: Hits,
    public: ChainMemo,
    rescaled: Vec<(Row, f64)>,
}

impl DensityScaler {
    /// Measures a share of the entities, so that each is measured about as often as viewers have passes.
    ///
    /// Only neighbours that everyone may see are counted. Otherwise a range would betray a hidden one.
    pub(crate) fn scale(&mut self, world: &mut World, kernels: Kernels, is_public: impl Fn(NetId) -> bool) {
        self.public.fit(world);
        let (config, density) = (&world.config, &world.config.density);
        let period = u64::from(config.tick_rate / config.interest.pass_rate).max(1);
        let is_due = |&row: &Row| world.net_id_at(row).get() % period == world.tick.0 % period;
        for row in world.entities.living().filter(is_due) {
            let Properties { base_range, range: former, .. } = world.properties[row];
            let neighbours = self.count_neighbours(world, row, kernels, &is_public);
            let range = scaled_range(density, base_range, neighbours);
            if range != former && (range - former).abs() >= density.min_change {
                self.rescaled.push((row, range));
            }
        }
        // Refiling waits until now, since the grid can't be scanned until it is sorted again.
        self.rescaled.iter().for_each(|&(row, range)| world.properties.scale_range(row, range));
        let mut space = std::mem::take(&mut world.space);
        space.refile(world, self.rescaled.drain(..).map(|(row, _)| row));
        world.space = space;
    }

    /// Looks close by first, since in a dense crowd that is enough to know that it is one.
    fn count_neighbours(
        &mut self,
        world: &World,
        row: Row,
        kernels: Kernels,
        is_public: impl Fn(NetId) -> bool,
    ) -> usize {
        let DensityConfig { radius, crowded, .. } = world.config.density;
        let Self { hits, public, .. } = self;
        let position = world.anchor(row);
        let is_public = |row: Row| {
            world.properties[row].audience == Audience::Everyone
                && !world.is_subject_to_walls(row)
                && is_public(world.net_id_at(row))
        };
        let counts = |&(other, _): &(Row, f32)| other != row && public.all(world, other, is_public);
        let (crowded, mut count) = (crowded as usize, 0);
        let probes = [(0.125, crowded + 1), (0.375, crowded + 1), (1.0, crowded + 1), (1.0, usize::MAX)];
        for (share, per_pile) in probes {
            hits.clear();
            let probe = Probe::around(position, position, radius * share).per_pile(per_pile);
            for layer in world.space.grid().layers(world.properties[row].scope) {
                world.space.grid().scan(kernels, layer, &probe, hits);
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
