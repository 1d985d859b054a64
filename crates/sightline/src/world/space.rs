//! Where each entity stands for interest, as of the last commit, and the indexes that viewers search.

use super::grid::{Grid, LayerKey};
use super::properties::Properties;
use super::{Arrivals, World, Writes};
use crate::audience::Audience;
use crate::ids::{ClassId, Row};

/// Far radii up to this share one layer of the far grid.
const SHORTEST_FAR_REACH: f64 = 256.0;

#[derive(Debug, Default)]
pub(crate) struct Space {
    /// By row: its position, or for a passenger its root carrier's.
    anchors: Vec<[f64; 3]>,
    grid: Grid,
    arrivals: Arrivals,
    /// The entities that show as markers.
    far_grid: Grid,
    has_far_news: bool,
}

impl Space {
    pub(crate) fn anchor(&self, row: Row) -> &[f64; 3] {
        &self.anchors[row.index()]
    }

    pub(crate) fn grid(&self) -> &Grid {
        &self.grid
    }

    pub(crate) fn arrivals(&self) -> &Arrivals {
        &self.arrivals
    }

    pub(crate) fn far_grid(&self) -> &Grid {
        &self.far_grid
    }

    /// Whether any entity of the far grid has news in this tick.
    pub(crate) fn has_far_news(&self) -> bool {
        self.has_far_news
    }

    pub(super) fn spawn(&mut self, row: Row, position: [f64; 3]) {
        row.fill(&mut self.anchors, position);
    }

    /// Follows this tick's writes. The `revealed` count as arrivals.
    pub(super) fn commit(&mut self, world: &World, revealed: &[Row]) {
        self.arrivals.clear();
        self.has_far_news = false;
        for (row, writes) in world.dirty.iter() {
            if !world.entities.is_alive(row) {
                self.grid.remove(row);
            } else if world.transforms.carrier(row).is_none() {
                let position = world.transforms.pose(row).position;
                self.anchors[row.index()] = position;
                if writes != Writes::MOVED || !self.grid.shift(row, position) {
                    self.file(world, row, writes.has(Writes::DISPLACED));
                }
            }
            let was_far = self.far_grid.layer_of(row).is_some();
            if was_far || writes != Writes::MOVED {
                self.has_far_news |= was_far && writes.has(Writes::NEWS);
                self.file_far(world, row);
            }
        }
        for &row in world.transforms.refreshed_passengers() {
            let carrier = world.transforms[row].carrier;
            self.anchors[row.index()] = *self.anchor(carrier.unwrap_or(row));
            self.file(world, row, world.is_displaced(row));
        }
        for &row in revealed {
            if let Some(layer) = self.grid.layer_of(row) {
                self.arrivals.push(layer, row, *self.anchor(row));
            }
        }
        self.arrivals.sort();
        self.sort_grids(world);
    }

    /// Follows a change to the ranges of some entities.
    pub(super) fn refile(&mut self, world: &World, rows: impl Iterator<Item = Row>) {
        rows.for_each(|row| self.file(world, row, false));
        self.sort_grids(world);
    }

    /// Puts the entity in its layer and region of the grid. One that has `arrived`, or has crossed into
    /// a region, is offered to the viewers nearby.
    fn file(&mut self, world: &World, row: Row, arrived: bool) {
        let Properties { scope, class, range, audience, marker_only, .. } = world.properties[row];
        if marker_only {
            return self.grid.remove(row);
        }
        let (class_range, position) = (world.classes[class.index()].range, *self.anchor(row));
        let plain = audience == Audience::Everyone
            && range == class_range
            && world.transforms.carrier(row).is_none()
            && !world.is_subject_to_walls(row);
        let layer = LayerKey::new(scope, class, plain, range, class_range);
        if self.grid.place(row, layer, position) || arrived {
            self.arrivals.push(layer, row, position);
        }
    }

    /// Puts the entity in the far grid, or takes it out.
    fn file_far(&mut self, world: &World, row: Row) {
        if !world.is_far(row) {
            return self.far_grid.remove(row);
        }
        let Properties { scope, class, far_radius, audience, marker_only, .. } = world.properties[row];
        // Those that are in everyone's crowd have layers of their own, which a viewer searches only beyond its crowd.
        let plain = world.classes[class.index()].crowd.radius > 0.0
            && audience == Audience::Everyone
            && !marker_only
            && !world.is_subject_to_walls(row);
        let layer = LayerKey::new(
            scope,
            if plain { class } else { ClassId::NONE },
            plain,
            far_radius,
            SHORTEST_FAR_REACH,
        );
        self.far_grid.place(row, layer, *self.anchor(row));
    }

    fn sort_grids(&mut self, world: &World) {
        let range_and_net_id = |row: Row| (world.properties[row].range, world.net_id_at(row));
        self.grid.sort(range_and_net_id);
        self.far_grid.sort(range_and_net_id);
    }
}
