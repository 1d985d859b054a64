//! Fetching the next viewers' memory while one is served.
//!
//! A processor can wait for only so many cache lines at once, and stalls when it is asked for more. So they
//! are asked for in three parts, between the stages of the present viewer's tick.

use super::viewer::Viewer;
use crate::publish::Frame;
use crate::send::Sender;
use crate::simd::prefetch;

/// The viewers after the one that is being served.
#[derive(Clone, Copy)]
pub(super) struct Prefetcher<'a>(pub(super) &'a [Option<Viewer>]);

impl<'a> Prefetcher<'a> {
    /// Before the first viewer of a chunk, for which none has come before to fetch anything.
    pub(super) fn fetch_first(self, frame: &Frame<'_>) {
        self.0.iter().take(2).for_each(prefetch);
        self.fetch_sending(frame);
        self.fetch_interest(frame);
    }

    pub(super) fn fetch_sending(self, frame: &Frame<'_>) {
        let Some(next) = self.viewer(0) else { return };
        let (pass, dequeues) = (has_pass(next, frame), dequeues(next, frame));
        next.sender.iter().for_each(|sender| sender.prefetch(pass || dequeues));
        next.schedule.prefetch(pass);
        next.crowd.iter().for_each(|crowd| crowd.prefetch());
        if dequeues {
            next.interest.prefetch_queue();
        }
    }

    pub(super) fn fetch_interest(self, frame: &Frame<'_>) {
        let Some(next) = self.viewer(0) else { return };
        next.interest.prefetch(has_pass(next, frame));
        next.identity.sight.pawn.into_iter().for_each(|pawn| prefetch(frame.world.space.anchor(pawn)));
    }

    /// A pointer is followed one viewer after what holds it was fetched, so this looks up to three viewers ahead.
    pub(super) fn fetch_records(self, frame: &Frame<'_>) {
        if let Some(next) = self.viewer(0) {
            next.markers.prefetch(frame.world, has_pass(next, frame));
            next.crowd.iter().for_each(|crowd| crowd.prefetch_pages());
            if dequeues(next, frame) {
                next.interest.prefetch_waiters(frame);
            }
            next.sender.iter().for_each(|sender| sender.prefetch_long_poses(frame, &next.interest.held));
        }
        if let Some(second) = self.viewer(1) {
            second.sender.iter().for_each(Sender::prefetch_budget);
            second.crowd.as_deref().into_iter().for_each(prefetch);
        }
        self.0.get(2).into_iter().for_each(prefetch);
    }

    fn viewer(self, turns: usize) -> Option<&'a Viewer> {
        self.0.get(turns)?.as_ref()
    }
}

fn has_pass(viewer: &Viewer, frame: &Frame<'_>) -> bool {
    frame.tick >= viewer.interest.next_pass
}

/// Whether some that wait to enter are likely to get their turn.
fn dequeues(viewer: &Viewer, frame: &Frame<'_>) -> bool {
    viewer.interest.has_backlog
        && !has_pass(viewer, frame)
        && viewer.sender.as_ref().is_none_or(Sender::expects_enters)
}
