//! Turning a tick's writes into what viewers read. Entities that nobody wrote to cost nothing here.

use super::grid::LayerKey;
use super::{Body, World};
use crate::Audience;
use crate::ids::Row;

/// What the game has done to an entity since the last commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Touch(u8);

impl Touch {
    pub(super) const MOVED: Self = Self(1);
    pub(super) const TELEPORTED: Self = Self(1 << 1);
    pub(super) const SPAWNED: Self = Self(1 << 2);
    /// Its applied range changed, which only the grid needs to know.
    pub(super) const RANGED: Self = Self(1 << 3);
    /// Something else, which each viewer that holds it must look into.
    pub(super) const CHANGED: Self = Self(1 << 4);

    fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl World {
    #[inline]
    pub(super) fn touch(&mut self, row: Row, touch: Touch) {
        let noted = &mut self.bodies[row.index()].touch;
        if *noted == Touch::default() {
            self.touched.push(row);
        }
        noted.0 |= touch.0;
    }

    pub(crate) fn commit(&mut self, tick: u64) {
        self.tick = tick;
        self.motion.begin(tick);
        self.arrivals.clear();
        self.players.invalidate();
        self.changed_owners.sort_unstable();
        self.commit_touched();
    }

    pub(super) fn commit_touched(&mut self) {
        let mut touched = std::mem::take(&mut self.touched);
        for row in touched.drain(..) {
            match std::mem::take(&mut self.bodies[row.index()].touch) {
                Touch::MOVED => self.commit_move(row),
                touch => self.commit_change(row, touch),
            }
        }
        self.touched = touched;
        self.grid.sort();
        self.arrivals.sort();
    }

    /// Ends a tick, once every viewer has read it.
    pub(crate) fn finish(&mut self) {
        self.changed_owners.clear();
        self.reclaim_rows();
    }

    #[inline]
    fn commit_move(&mut self, row: Row) {
        self.quantise(row, false);
        let position = self.bodies[row.index()].pose.position;
        self.anchors[row.index()] = position;
        if !self.grid.shift(row, position) {
            self.file(row, true);
        }
    }

    fn commit_change(&mut self, row: Row, touch: Touch) {
        if !self.bodies[row.index()].alive {
            self.grid.remove(row);
            self.motion.announce(row);
            return;
        }
        let traits = &mut self.traits[row.index()];
        let rescoped = self.grid.layer_of(row).is_some_and(|layer| layer.scope != traits.scope);
        let jumped = rescoped || touch.has(Touch::TELEPORTED);
        if jumped {
            traits.teleported_at = self.tick;
        }
        if touch.has(Touch::SPAWNED) {
            let Body { pose, quantised, class, .. } = &mut self.bodies[row.index()];
            self.motion.start(row, quantised, &self.classes[class.index()].format, pose);
        } else {
            self.quantise(row, jumped);
        }
        if jumped || touch.has(Touch::CHANGED) {
            self.motion.announce(row);
        }
        self.anchors[row.index()] = self.bodies[row.index()].pose.position;
        self.file(row, jumped || touch.has(Touch::SPAWNED));
    }

    #[inline]
    fn quantise(&mut self, row: Row, jumped: bool) {
        if self.config.payloads {
            let Body { pose, quantised, class, .. } = &mut self.bodies[row.index()];
            self.motion.advance(row, quantised, &self.classes[class.index()].format, pose, jumped);
        }
    }

    /// Puts the entity in its layer and region of the grid. One that has `arrived`, or has crossed into
    /// a region, is offered to the viewers nearby.
    fn file(&mut self, row: Row, mut arrived: bool) {
        let (traits, position) = (&self.traits[row.index()], self.anchors[row.index()]);
        let class_range = self.classes[traits.class.index()].range;
        let plain = traits.audience == Audience::Everyone && traits.range == class_range;
        let layer = LayerKey::new(traits.scope, traits.class, plain, traits.range, class_range);
        let in_region = self.grid.shift(row, position);
        if !in_region || self.grid.layer_of(row) != Some(layer) {
            self.grid.remove(row);
            self.grid.insert(row, layer, position);
            arrived |= !in_region;
        }
        if arrived {
            self.arrivals.push(layer, row, position);
        }
    }
}
