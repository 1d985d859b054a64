//! Where the gateways' viewers look from, and which gateways an entity reaches from afar.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sightline::copy::crowd_catchment;
use sightline::{ClassId, Entity, FarFocus, Scope, WORLD_EXTENT, World};

use crate::error::Result;
use crate::topic::{DISTRICT, Topic};

/// The lowest and the highest x and z.
type Bounds = [[f64; 2]; 2];

/// A district, or a whole scope, in which some gateways have foci.
#[derive(Debug)]
struct Area {
    bounds: Bounds,
    scale: f64,
    gateways: u64,
}

/// Gateways are named by the far publisher's bits.
#[derive(Debug, Default)]
pub(super) struct FocusAreas {
    by_scope: BTreeMap<Scope, Vec<Area>>,
    /// The readers of each part of the crowd that this tick has asked about, which all of its figures share.
    readers: FxHashMap<(Scope, ClassId, [[i64; 2]; 2]), u64>,
}

impl FocusAreas {
    /// From each topic with its gateways.
    pub(super) fn new(topics: impl Iterator<Item = (Topic, u64)>) -> Self {
        let mut areas = Self::default();
        for (topic, gateways) in topics {
            let (scope, bounds, scale) = match topic {
                Topic::Everything(scope) => (scope, [[-WORLD_EXTENT; 2], [WORLD_EXTENT; 2]], 1),
                Topic::Focus { scope, district, scale } => {
                    let edge = |index: f64| (index * DISTRICT).clamp(-WORLD_EXTENT, WORLD_EXTENT);
                    let corner = |step| district.map(|index| edge(f64::from(index) + step));
                    (scope, [corner(0.0), corner(1.0)], scale)
                }
                _ => continue,
            };
            areas.by_scope.entry(scope).or_default().push(Area { bounds, scale: scale.into(), gateways });
        }
        areas
    }

    pub(super) fn begin_tick(&mut self) {
        self.readers.clear();
    }

    pub(super) fn foci_of(&self, gateway: u64) -> Vec<FarFocus> {
        let mut foci = Vec::new();
        for (&scope, areas) in &self.by_scope {
            for Area { bounds: [low, high], .. } in areas.iter().filter(|one| one.gateways & gateway != 0) {
                let (min, max) = ([low[0], -WORLD_EXTENT, low[1]], [high[0], WORLD_EXTENT, high[1]]);
                foci.push(FarFocus::cuboid(scope, min, max));
            }
        }
        foci
    }

    /// The gateways with a focus that is no farther from `bounds` than `reach` makes of the focus's scale.
    pub(super) fn within(&self, scope: Scope, [low, high]: Bounds, reach: impl Fn(f64) -> f64) -> u64 {
        let reaches = |Area { bounds, scale, .. }: &&Area| {
            let gap = |axis: usize| (low[axis] - bounds[1][axis]).max(bounds[0][axis] - high[axis]).max(0.0);
            gap(0).hypot(gap(1)) <= reach(*scale)
        };
        self.by_scope.get(&scope).into_iter().flatten().filter(reaches).fold(0, |all, one| all | one.gateways)
    }

    /// The gateways whose viewers may have an entity as a figure. They get whole regions of the crowd, or else what
    /// one viewer sees past the radius would tell it where the others are.
    pub(super) fn crowd_readers(&mut self, world: &World, entity: Entity, root: Entity) -> Result<u64> {
        let class = world.class_of(entity)?;
        let radius = world.crowd_radius(class)?;
        if radius == 0.0 {
            return Ok(0);
        }
        let (scope, mut all) = (world.scope(root)?, 0);
        // A passenger is listed where its root carrier is, or else where it is itself.
        for placed in std::iter::once(root).chain((entity != root).then_some(entity)) {
            let (bounds, metres) = crowd_catchment(radius, world.world_pose(placed)?.position);
            let key = (scope, class, bounds.map(|corner| corner.map(|edge| edge as i64)));
            all |= self.readers.get(&key).copied().unwrap_or_else(|| {
                let readers = self.within(scope, bounds, |_| metres);
                self.readers.insert(key, readers);
                readers
            });
        }
        Ok(all)
    }
}
