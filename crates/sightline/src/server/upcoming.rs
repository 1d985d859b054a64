//! Fetching the next viewers' memory while one is served.
//!
//! A processor can wait for only so many cache lines at once, and stalls when it is asked for more. So they
//! are asked for in three parts, between the stages of the present viewer's tick.

use super::viewer::Viewer;
use crate::World;
use crate::simd::prefetch;

/// The seats after the one that is being served.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a>(pub(super) &'a [Option<Viewer>]);

impl<'a> Upcoming<'a> {
    #[inline]
    pub(super) fn fetch_sending(self, world: &World) {
        let Some(next) = self.viewer(0) else { return };
        let pass = next.interest.expects_pass(world);
        next.courier.iter().for_each(|courier| courier.prefetch(pass || next.interest.backlog));
        next.schedule.prefetch(pass);
        next.interest.prefetch_queue(pass);
    }

    #[inline]
    pub(super) fn fetch_interest(self, world: &World) {
        let Some(next) = self.viewer(0) else { return };
        next.interest.prefetch(next.interest.expects_pass(world));
    }

    /// A pointer can be followed only a turn after what holds it was fetched.
    #[inline]
    pub(super) fn fetch_records(self, world: &World) {
        if let Some(next) = self.viewer(0) {
            let pass = next.interest.expects_pass(world);
            next.markers.prefetch(world, pass);
            next.interest.prefetch_waiters(world, pass);
        }
        let budget = self.viewer(1).and_then(|viewer| viewer.courier.as_ref()?.budget.as_deref());
        budget.into_iter().for_each(prefetch);
        self.0.get(2).into_iter().for_each(prefetch);
    }

    #[inline]
    fn viewer(self, turns: usize) -> Option<&'a Viewer> {
        self.0.get(turns)?.as_ref()
    }
}
