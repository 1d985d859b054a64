//! Fetching the next viewers' memory while one is served.
//!
//! A processor can wait for only so many cache lines at once, and stalls when it is asked for more. So they
//! are asked for in three parts, between the stages of the present viewer's tick.

use super::courier::Courier;
use super::rationing::Rationing;
use super::viewer::Viewer;
use crate::World;
use crate::simd::prefetch;
use crate::streaming::ByteBudget;

/// The seats after the one that is being served.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a>(pub(super) &'a [Option<Viewer>]);

impl<'a> Upcoming<'a> {
    #[inline]
    pub(super) fn fetch_sending(self, world: &World) {
        let Some(next) = self.viewer(0) else { return };
        let (pass, calls_waiters) = (next.interest.expects_pass(world), calls_waiters(next, world));
        next.courier.iter().for_each(|courier| courier.prefetch(pass || calls_waiters));
        next.schedule.prefetch(pass);
        if calls_waiters {
            next.interest.prefetch_queue();
        }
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
            next.markers.prefetch(world, next.interest.expects_pass(world));
            if calls_waiters(next, world) {
                next.interest.prefetch_waiters(world);
            }
            if let Some((_, rationing)) = budget_of(next) {
                let held = &next.interest.held;
                rationing.next_long_poses(held).for_each(|slot| world.prefetch_long_pose(held.row(slot)));
            }
        }
        self.viewer(1).and_then(budget_of).into_iter().for_each(prefetch);
        self.0.get(2).into_iter().for_each(prefetch);
    }

    #[inline]
    fn viewer(self, turns: usize) -> Option<&'a Viewer> {
        self.0.get(turns)?.as_ref()
    }
}

#[inline]
fn budget_of(viewer: &Viewer) -> Option<&(ByteBudget, Rationing)> {
    viewer.courier.as_ref()?.budget.as_deref()
}

/// Whether some that wait to enter are likely to get their turn.
#[inline]
fn calls_waiters(Viewer { interest, courier, .. }: &Viewer, world: &World) -> bool {
    interest.backlog && !interest.expects_pass(world) && courier.as_ref().is_none_or(Courier::expects_enters)
}
