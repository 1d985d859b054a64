//! Turning a tick's writes into what viewers read. Entities that nobody wrote to cost nothing here.

use super::grid::LayerKey;
use super::history::Stance;
use super::{Body, World};
use crate::ids::Row;
use crate::{Audience, ClassId};

/// Far radii up to this share one layer of the far grid.
const SHORTEST_FAR_REACH: f64 = 256.0;

/// What the game has done to an entity since the last commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Touch(u8);

impl Touch {
    pub(super) const MOVED: Self = Self(1);
    pub(super) const TELEPORTED: Self = Self(1 << 1);
    pub(super) const SPAWNED: Self = Self(1 << 2);
    /// It is the subject of an event, or its attributes or components were written.
    pub(super) const MENTIONED: Self = Self(1 << 3);
    /// Anything else, which each viewer that holds it must look into.
    pub(super) const CHANGED: Self = Self(1 << 4);
    /// Its audience, owner or party was written.
    pub(super) const REGUARDED: Self = Self(1 << 5);

    pub(super) fn has(self, other: Self) -> bool {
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
        self.history.forget_before(tick);
        self.arrivals.clear();
        self.bulletins.clear();
        self.has_far_news = false;
        self.last_frame = None;

        let mut touched = std::mem::take(&mut self.touched);
        for row in touched.drain(..) {
            let body = &mut self.bodies[row.index()];
            match std::mem::take(&mut body.touch) {
                Touch::MOVED if body.ordinary => self.commit_move(row),
                touch if body.alive => self.commit_change(row, touch),
                _ => self.commit_despawn(row),
            }
        }
        self.touched = touched;
        self.refresh_families();
        self.reveal();

        self.sort_grids();
        self.arrivals.sort();
        self.events.sort();
        self.find_debuts();
        self.prune_provisos();
        self.changed_owners.sort_unstable();
        self.players.invalidate();
    }

    pub(super) fn sort_grids(&mut self) {
        let range_and_net_id = |row: Row| (self.traits[row.index()].range, self.net_ids[row.index()]);
        self.grid.sort(range_and_net_id);
        self.far_grid.sort(range_and_net_id);
    }

    /// Ends a tick, once every viewer has read it.
    pub(crate) fn finish(&mut self) {
        self.changed_owners.clear();
        std::mem::swap(&mut self.events, &mut self.former_events);
        self.events.clear();
        self.settle_states();
        self.reclaim_rows();
    }

    #[inline]
    fn commit_move(&mut self, row: Row) {
        self.quantise(row, Stance::afoot(self.bodies[row.index()].quantised.pose), (false, false), false);
        let position = self.bodies[row.index()].pose.position;
        self.anchors[row.index()] = position;
        if !self.grid.shift(row, position) {
            self.file(row, true);
        }
    }

    fn commit_despawn(&mut self, row: Row) {
        self.keep_history(row);
        self.motion.announce(row);
        self.grid.remove(row);
        self.file_far(row);
    }

    fn commit_change(&mut self, row: Row, touch: Touch) {
        let (before, former_carrier) = (self.stance(row), self.berths[row.index()].carrier);
        let carrier = self.traits[row.index()].carrier.map(|carrier| self.handle(carrier));
        let (traits, spawned) = (&mut self.traits[row.index()], touch.has(Touch::SPAWNED));
        let rescoped = self.grid.layer_of(row).is_some_and(|layer| layer.scope != traits.scope);
        let (teleported, boarded) = (rescoped || touch.has(Touch::TELEPORTED), carrier != former_carrier);
        let displaced = spawned || teleported || boarded;
        for (happened, at) in [
            (teleported, &mut traits.teleported_at),
            (boarded, &mut traits.boarded_at),
            (displaced, &mut traits.displaced_at),
        ] {
            *at = if happened { self.tick } else { *at };
        }
        self.berths[row.index()].carrier = carrier;

        let turned = self.turn(row);
        if spawned {
            let Body { pose, quantised, class, .. } = &mut self.bodies[row.index()];
            self.motion.start(row, quantised, &self.classes[class.index()].format, pose);
        } else {
            self.quantise(row, before, (teleported, boarded), turned);
        }

        let has_news = teleported || touch.has(Touch::CHANGED) || touch.has(Touch::MENTIONED);
        if has_news {
            self.motion.announce(row);
            self.commit_state(row);
            if !displaced && !touch.has(Touch::CHANGED) {
                self.post_bulletin(row);
            }
        }
        if carrier.is_none() {
            self.anchors[row.index()] = self.bodies[row.index()].pose.position;
            self.file(row, displaced);
        }
        let in_family = carrier.is_some() || !self.passengers.members(row).is_empty();
        if boarded || (in_family && (carrier.is_none() || has_news)) {
            self.shake(row);
        }
        let is_far = self.file_far(row);
        self.bodies[row.index()].ordinary =
            !in_family && !is_far && self.berths[row.index()].full_rotation == 0;
    }

    #[inline(always)]
    fn quantise(&mut self, row: Row, before: Stance, (teleported, boarded): (bool, bool), turned: bool) {
        if !self.config.payloads {
            return;
        }
        let Body { pose, quantised, class, last_past, .. } = &mut self.bodies[row.index()];
        let moved = self.motion.advance(
            row,
            quantised,
            &self.classes[class.index()].format,
            pose,
            teleported || boarded,
        );
        if (moved || turned) && self.history.rewindable > 0 {
            *last_past = self.history.record(before, self.tick, teleported, *last_past);
        }
    }

    /// Puts the entity in its layer and region of the grid. One that has `arrived`, or has crossed into
    /// a region, is offered to the viewers nearby.
    pub(super) fn file(&mut self, row: Row, arrived: bool) {
        let (traits, position) = (&self.traits[row.index()], self.anchors[row.index()]);
        if traits.marker_only {
            return self.grid.remove(row);
        }
        let class_range = self.classes[traits.class.index()].range;
        let plain =
            traits.audience == Audience::Everyone && traits.range == class_range && traits.carrier.is_none();
        let layer = LayerKey::new(traits.scope, traits.class, plain, traits.range, class_range);
        if self.grid.place(row, layer, position) || arrived {
            self.arrivals.push(layer, row, position);
        }
    }

    /// Puts the entity in the far grid or takes it out, and says whether it is in.
    fn file_far(&mut self, row: Row) -> bool {
        let (traits, is_far) = (&self.traits[row.index()], self.is_far(row));
        self.has_far_news |= self.motion.has_news(row) && self.far_grid.layer_of(row).is_some();
        if is_far {
            let layer =
                LayerKey::new(traits.scope, ClassId::NONE, false, traits.far_radius, SHORTEST_FAR_REACH);
            self.far_grid.place(row, layer, self.anchors[row.index()]);
        } else {
            self.far_grid.remove(row);
        }
        is_far
    }
}
