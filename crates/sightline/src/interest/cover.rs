//! Letting go of what the walls cover.

use super::buckets::Buckets;
use super::{Held, InterestDiff, Viewpoint};
use crate::ids::Row;
use crate::wire::LeaveReason;

pub(super) struct Cover<'a> {
    pub(super) viewer: &'a Viewpoint<'a>,
    pub(super) held: &'a Held,
    pub(super) buckets: &'a mut Buckets,
    pub(super) diff: &'a mut InterestDiff,
}

impl Cover<'_> {
    /// Looks at those that have gone behind walls in this tick, or may have become subject to them.
    #[inline(never)]
    pub(super) fn follow_news(mut self, has_backlog: bool) {
        for at in 0..self.diff.sightings.covered.len() {
            self.check(self.diff.sightings.covered[at]);
        }
        for at in 0..self.diff.with_news.len() {
            let slot = self.diff.with_news[at];
            // One without a place may be the carrier of one that waits its turn, so it is left to the pass.
            if !has_backlog || self.held.counted_as(slot).is_some() {
                self.check(self.held.row(slot));
            }
        }
    }

    /// Begins a pass.
    #[inline(never)]
    pub(super) fn check_all(mut self) {
        self.held.iter().for_each(|(_, row)| self.check(row));
    }

    /// A carrier stays for as long as a passenger does.
    #[inline]
    fn check(&mut self, row: Row) {
        let (Self { viewer, held, buckets, diff }, mut next) = (self, Some(row));
        while let Some(row) = next.filter(|&row| viewer.is_covered(row))
            && let Some(slot) = held.slot_of(row).filter(|&slot| !diff.leaving.contains(slot))
            && held.passengers(viewer.world, slot).all(|passenger| diff.leaving.contains(passenger))
        {
            diff.evict(viewer.world, held, buckets, slot, LeaveReason::Covered);
            next = viewer.world.transforms.carrier(row);
        }
    }
}
