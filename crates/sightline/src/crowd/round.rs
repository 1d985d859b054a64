//! Going round the pages that a client has been sent.

use super::PageSink;
use super::subscriptions::Subscriptions;
use crate::publish::Frame;
use crate::time::Tick;

/// The most pages that are looked at in a tick, so that a vast crowd at rest costs a viewer no more than a small one.
const MAX_PAGES_PER_TICK: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Round {
    /// The number of the subscription, and the page, that come next. `None` between rounds.
    cursor: Option<(u64, usize)>,
    began_at: Tick,
    period: u64,
    /// The oldest copy that the client has of any page that this round has passed.
    oldest: Tick,
    /// The same for the last round that has ended.
    horizon: Tick,
}

impl Round {
    pub(super) fn is_under_way(&self) -> bool {
        self.cursor.is_some()
    }

    pub(super) fn cursor(&self) -> (u64, usize) {
        self.cursor.unwrap_or_default()
    }

    pub(super) fn period(&self) -> Option<u64> {
        (self.period > 0).then_some(self.period)
    }

    /// The client has every page as of this tick or later.
    pub(super) fn horizon(&self) -> Tick {
        self.horizon
    }

    /// Follows a new subscription, which this round will come to.
    pub(super) fn forget_horizon(&mut self) {
        self.horizon = Tick::ZERO;
    }

    /// Begins a round, and says so, unless it is too soon or pages from the start of the last are still `in_flight`.
    pub(super) fn begin(&mut self, tick: Tick, period: u64, in_flight: Option<Tick>) -> bool {
        let is_first = self.began_at == Tick::ZERO;
        if is_first || (tick - self.began_at >= period && in_flight.is_none_or(|it| it > self.began_at)) {
            self.period = if is_first { 0 } else { tick - self.began_at };
            (self.cursor, self.began_at, self.oldest) = (Some((0, 0)), tick, tick);
        }
        self.is_under_way()
    }

    #[inline]
    pub(super) fn advance(
        &mut self,
        frame: &Frame<'_>,
        subscriptions: &mut Subscriptions,
        sink: &mut impl PageSink,
    ) {
        let ((number, page), mut effort) = (self.cursor(), MAX_PAGES_PER_TICK);
        for subscription in subscriptions.starting_at(number) {
            let first = if subscription.number() == number { page } else { 0 };
            if let Some(next) = subscription.refresh(frame, first, &mut effort, &mut self.oldest, sink) {
                return self.cursor = Some((subscription.number(), next));
            }
        }
        (self.cursor, self.horizon) = (None, self.oldest);
    }
}
