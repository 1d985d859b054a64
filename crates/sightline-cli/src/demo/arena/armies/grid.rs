//! Who stands near a point. It is filled anew on each tick, in the same memory.

use glam::DVec2;
use sightline::NetId;

use crate::demo::arena::protocol::Team;

/// The side of a cell, in metres.
const CELL: f64 = 2.5;
const NOBODY: u32 = u32::MAX;

pub(super) struct Body {
    pub(super) net_id: NetId,
    pub(super) position: DVec2,
    /// `None` for a player.
    pub(super) team: Option<Team>,
}

pub(super) struct Grid {
    radius: f64,
    side: usize,
    /// For each cell, its last body.
    cells: Vec<u32>,
    /// Each with the one before it in its cell.
    bodies: Vec<(Body, u32)>,
}

impl Grid {
    /// Covers `radius` around the origin. What lies beyond goes in the cells at the edge.
    pub(super) fn new(radius: f64) -> Self {
        let side = (2.0 * radius / CELL) as usize + 1;
        Self { radius, side, cells: vec![NOBODY; side * side], bodies: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.cells.fill(NOBODY);
        self.bodies.clear();
    }

    pub(super) fn insert(&mut self, body: Body) {
        let [column, row] = self.cell_at(body.position);
        let before = std::mem::replace(&mut self.cells[row * self.side + column], self.bodies.len() as u32);
        self.bodies.push((body, before));
    }

    pub(super) fn within(&self, reach: f64, of: DVec2) -> impl Iterator<Item = &Body> {
        let ([left, top], [right, bottom]) = (self.cell_at(of - reach), self.cell_at(of + reach));
        let entry = |index: u32| self.bodies.get(index as usize);
        (top..bottom + 1)
            .flat_map(move |row| &self.cells[row * self.side..][left..=right])
            .flat_map(move |&last| std::iter::successors(entry(last), move |&&(_, before)| entry(before)))
            .map(|(body, _)| body)
            .filter(move |body| body.position.distance_squared(of) <= reach * reach)
    }

    fn cell_at(&self, position: DVec2) -> [usize; 2] {
        [position.x, position.y].map(|axis| (((axis + self.radius) / CELL) as usize).min(self.side - 1))
    }
}
