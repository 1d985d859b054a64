//! The entities on the map: a bounded number, however large the world.

use std::collections::HashSet;

use serde::Serialize;
use sightline::{Entity, Scope, Server, Tier, ViewerRef, WallLine, Walls};

use super::annotations::{Annotations, Outline, shorten};
use super::viewers::Viewers;

/// A larger world is sampled.
const MAX_EXAMINED: usize = 100_000;
/// Of the entities that the viewer holds, and again of those that it doesn't see.
const MAX_DOTS: usize = 4000;
const MAX_FIGURES: usize = 20_000;
/// The longest are kept.
const MAX_WALLS: usize = 3000;
const MAX_ZONES: usize = 1024;

/// Ids are strings, since JavaScript's numbers hold only 53 bits.
#[derive(Debug, Serialize)]
pub(super) struct Dot {
    id: String,
    pub(super) at: [f64; 2],
    tier: Tier,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_covered: bool,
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
    /// The ends of each side of a barrier, and of each wall that is at the height of the viewer's eye.
    walls: Vec<[[f64; 2]; 2]>,
}

/// Draws entities as one viewer has them, if there is a viewer.
pub(super) struct Plotter<'a> {
    server: &'a Server,
    viewer: Option<ViewerRef<'a>>,
    figures: HashSet<Entity>,
    markers: HashSet<Entity>,
    covered: HashSet<Entity>,
    annotations: &'a dyn Annotations,
}

impl<'a> Plotter<'a> {
    pub(super) fn new(viewers: Viewers<'a>, viewer: Option<ViewerRef<'a>>) -> Self {
        let figures = viewer.into_iter().flat_map(ViewerRef::figures).collect();
        let markers = viewer.into_iter().flat_map(ViewerRef::markers).collect();
        let covered = viewer.into_iter().flat_map(ViewerRef::behind_walls).collect();
        Self { server: viewers.server, viewer, figures, markers, covered, annotations: viewers.annotations }
    }

    pub(super) fn figure_count(&self) -> usize {
        self.figures.len()
    }

    pub(super) fn dot(&self, entity: Entity) -> Option<Dot> {
        let pace = self.viewer.and_then(|viewer| viewer.pace(entity));
        Some(Dot {
            id: self.server.world().net_id(entity).ok()?.get().to_string(),
            at: to_centimetres(self.position(entity)?),
            tier: self.tier(entity),
            is_covered: self.covered.contains(&entity),
            interval: pace.map(|pace| pace.effective_interval()),
            label: self.annotations.entity_label(entity).map(shorten),
        })
    }

    /// The square of a scope that has `reach` from its centre to its edge.
    pub(super) fn map(&self, scope: Scope, centre: [f64; 2], reach: f64) -> Map {
        let meets = |min: [f64; 2], max: [f64; 2]| {
            (0..2).all(|i| min[i] <= centre[i] + reach && max[i] >= centre[i] - reach)
        };
        let world = self.server.world();
        let is_inside = |&entity: &Entity| {
            world.scope(entity).is_ok_and(|own| own == scope)
                && self.position(entity).is_some_and(|at| meets(at, at))
        };
        let held = self.viewer.into_iter().flat_map(ViewerRef::held);
        let seen: Vec<_> = held.filter(is_inside).collect();
        let stride = world.len().div_ceil(MAX_EXAMINED).max(1);
        let others = world.entities().step_by(stride).filter(is_inside);
        let (mut figures, mut unseen) = (Vec::new(), Vec::new());
        for entity in others {
            match self.tier(entity) {
                Tier::Crowd => figures.push(entity),
                Tier::Unseen => unseen.push(entity),
                _ => {}
            }
        }
        // Markers are given wherever they are, for the page to point at.
        let shown = sample(&unseen, MAX_DOTS).chain(sample(&figures, MAX_FIGURES));
        let shown = shown.chain(&self.markers).chain(sample(&seen, MAX_DOTS));
        let zones = self.annotations.outlines(scope).into_iter();
        let pawn = self.viewer.and_then(|viewer| world.world_pose(viewer.pawn()?).ok());
        let eye = pawn.map(|pose| pose.position[1] + self.server.config().sight.eye);
        let level = world.walls(scope).map_or(&[][..], Walls::plan).iter().take(MAX_EXAMINED).copied();
        let level =
            level.filter(|wall| eye.is_none_or(|eye| (wall.heights[0]..=wall.heights[1]).contains(&eye)));
        let is_on_map = |&WallLine { ends: [a, b], .. }: &WallLine| {
            meets([0, 1].map(|i| a[i].min(b[i])), [0, 1].map(|i| a[i].max(b[i])))
        };
        let walls = world.barrier_plan(scope).chain(level).filter(is_on_map).take(MAX_WALLS);
        Map {
            walls: walls.map(|wall| wall.ends.map(to_centimetres)).collect(),
            scope: scope.0.to_string(),
            centre,
            dots: shown.filter_map(|&entity| self.dot(entity)).collect(),
            sampled: stride > 1 || unseen.len().max(seen.len()) > MAX_DOTS || figures.len() > MAX_FIGURES,
            zones: zones.filter(|zone| meets(zone.min, zone.max)).take(MAX_ZONES).collect(),
        }
    }

    fn position(&self, entity: Entity) -> Option<[f64; 2]> {
        let [x, _, z] = self.server.world().world_pose(entity).ok()?.position;
        Some([x, z])
    }

    fn tier(&self, entity: Entity) -> Tier {
        if self.viewer.is_some_and(|viewer| viewer.holds(entity)) {
            Tier::Near
        } else if self.figures.contains(&entity) {
            Tier::Crowd
        } else if self.markers.contains(&entity) {
            Tier::Far
        } else {
            Tier::Unseen
        }
    }
}

fn to_centimetres(place: [f64; 2]) -> [f64; 2] {
    place.map(|metres| (metres * 100.0).round() / 100.0)
}

fn sample(entities: &[Entity], most: usize) -> impl Iterator<Item = &Entity> {
    entities.iter().step_by(entities.len().div_ceil(most).max(1))
}
