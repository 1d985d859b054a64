//! The pages that are on their way to one client.

use std::collections::VecDeque;
use std::ops::Range;

use super::{PageSink, Taken};
use crate::ids::ClassId;
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::crowd::PageId;

/// Consecutive pages in one datagram.
#[derive(Clone, Debug)]
struct Flight {
    tick: Tick,
    subscription: u64,
    pages: Range<u32>,
    sequence: u32,
}

/// Oldest first. A round waits for the acks of the one before, so there are at most those of two.
#[derive(Debug, Default)]
pub(super) struct Flights(VecDeque<Flight>);

impl Flights {
    pub(super) fn oldest(&self) -> Option<Tick> {
        self.0.front().map(|flight| flight.tick)
    }

    /// The subscription and the pages of the oldest.
    pub(super) fn next_to_land(&self) -> Option<(u64, Range<usize>)> {
        self.0.front().map(|it| (it.subscription, it.pages.start as usize..it.pages.end as usize))
    }

    pub(super) fn prefetch(&self) {
        [self.0.front(), self.0.back()].into_iter().flatten().for_each(prefetch);
    }

    /// Gives `note` the subscription and pages of each flight whose fate is known, with its tick if it has arrived.
    #[inline]
    pub(super) fn land(
        &mut self,
        has_arrived: impl Fn(u32) -> Option<bool>,
        mut note: impl FnMut(u64, Range<u32>, Option<Tick>),
    ) {
        while let Some(has_arrived) = self.0.front().and_then(|flight| has_arrived(flight.sequence))
            && let Some(Flight { tick, subscription, pages, .. }) = self.0.pop_front()
        {
            note(subscription, pages, has_arrived.then_some(tick));
        }
    }

    /// A sink that notes here what `sink` takes, and sets `sent_at` when it does.
    #[inline]
    pub(super) fn recording(
        &mut self,
        tick: Tick,
        sent_at: &mut Tick,
        sink: &mut impl PageSink,
    ) -> impl PageSink {
        Recorder { flights: &mut self.0, tick, sent_at, sink }
    }
}

struct Recorder<'a, 'b, 'c, S> {
    flights: &'a mut VecDeque<Flight>,
    tick: Tick,
    sent_at: &'b mut Tick,
    sink: &'c mut S,
}

impl<S: PageSink> PageSink for Recorder<'_, '_, '_, S> {
    #[inline]
    fn take<'a>(&mut self, first: PageId, class: ClassId, pages: impl Iterator<Item = &'a [u8]>) -> Taken {
        let (taken, PageId { subscription, index }) = (self.sink.take(first, class, pages), first);
        if taken.count > 0 {
            let pages = index..index + u32::from(taken.count);
            self.flights.push_back(Flight { tick: self.tick, subscription, pages, sequence: taken.sequence });
            *self.sent_at = self.tick;
        }
        taken
    }
}
