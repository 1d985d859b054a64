//! The entities on the map: a bounded number, however large the world.

use std::collections::HashSet;

use serde::Serialize;
use sightline::{Entity, Scope, Server, Tier, ViewerRef};

use super::annotations::{Annotations, Outline, shorten};

/// A larger world is sampled.
const MAX_EXAMINED: usize = 100_000;
/// Of the entities that the viewer sees, and again of those that it doesn't.
const MAX_DOTS: usize = 4000;
const MAX_ZONES: usize = 1024;

/// A square of one scope.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub(super) scope: Scope,
    pub(super) centre: [f64; 2],
    pub(super) reach: f64,
}

impl Window {
    fn meets(&self, [min, max]: [[f64; 2]; 2]) -> bool {
        (0..2).all(|i| min[i] <= self.centre[i] + self.reach && max[i] >= self.centre[i] - self.reach)
    }
}

/// Ids are strings, since JavaScript's numbers hold only 53 bits.
#[derive(Debug, Serialize)]
pub(super) struct Dot {
    id: String,
    pub(super) at: [f64; 2],
    tier: Tier,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct Map {
    scope: String,
    centre: [f64; 2],
    dots: Vec<Dot>,
    /// Whether entities are left out.
    sampled: bool,
    zones: Vec<Outline>,
}

/// Draws entities as one viewer has them, if there is a viewer.
pub(super) struct Plotter<'a> {
    server: &'a Server,
    viewer: Option<ViewerRef<'a>>,
    markers: HashSet<Entity>,
    annotations: &'a dyn Annotations,
}

impl<'a> Plotter<'a> {
    pub(super) fn new(
        server: &'a Server,
        viewer: Option<ViewerRef<'a>>,
        annotations: &'a dyn Annotations,
    ) -> Self {
        let markers = viewer.into_iter().flat_map(ViewerRef::markers).collect();
        Self { server, viewer, markers, annotations }
    }

    pub(super) fn dot(&self, entity: Entity) -> Option<Dot> {
        Some(Dot {
            id: self.server.world().net_id(entity).ok()?.get().to_string(),
            at: self.position(entity)?.map(|metres| (metres * 100.0).round() / 100.0),
            tier: self.tier(entity),
            interval: self
                .viewer
                .and_then(|viewer| viewer.pace(entity))
                .map(|pace| pace.effective_interval()),
            label: self.annotations.entity_label(entity).map(shorten),
        })
    }

    pub(super) fn map(&self, window: Window) -> Map {
        let world = self.server.world();
        let is_inside = |&entity: &Entity| {
            world.scope(entity).is_ok_and(|scope| scope == window.scope)
                && self.position(entity).is_some_and(|at| window.meets([at, at]))
        };
        let held = self.viewer.into_iter().flat_map(ViewerRef::held);
        let seen: Vec<_> = held.filter(is_inside).collect();
        let stride = world.len().div_ceil(MAX_EXAMINED).max(1);
        let others = world.entities().step_by(stride).filter(is_inside);
        let unseen: Vec<_> = others.filter(|&entity| self.tier(entity) == Tier::Unseen).collect();
        // Markers are given wherever they are, for the page to point at.
        let shown = sample(&unseen).chain(&self.markers).chain(sample(&seen));
        let zones = self.annotations.outlines(window.scope).into_iter();
        Map {
            scope: window.scope.0.to_string(),
            centre: window.centre,
            dots: shown.filter_map(|&entity| self.dot(entity)).collect(),
            sampled: stride > 1 || unseen.len().max(seen.len()) > MAX_DOTS,
            zones: zones.filter(|zone| window.meets(zone.corners())).take(MAX_ZONES).collect(),
        }
    }

    fn position(&self, entity: Entity) -> Option<[f64; 2]> {
        let [x, _, z] = self.server.world().world_pose(entity).ok()?.position;
        Some([x, z])
    }

    fn tier(&self, entity: Entity) -> Tier {
        if self.viewer.is_some_and(|viewer| viewer.holds(entity)) {
            Tier::Near
        } else if self.markers.contains(&entity) {
            Tier::Far
        } else {
            Tier::Unseen
        }
    }
}

fn sample(entities: &[Entity]) -> impl Iterator<Item = &Entity> {
    entities.iter().step_by(entities.len().div_ceil(MAX_DOTS).max(1))
}
