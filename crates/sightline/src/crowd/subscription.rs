//! One viewer's reading of one roster.

use std::ops::Range;

use super::PageSink;
use crate::publish::{Frame, RosterId, Rosters};
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::crowd::PageId;

/// In place of a page's tick: its first copy was lost, or is still on its way.
const LOST: u32 = 0;
const IN_FLIGHT: u32 = u32::MAX;
/// About as many pages as a datagram takes, to either side of the round's cursor.
const PREFETCHED_PAGES: [usize; 2] = [80, 32];

#[derive(Debug)]
pub(super) struct Subscription {
    number: u64,
    roster: RosterId,
    /// The tick before it began, from which `known` counts.
    epoch: Tick,
    /// For each page that has been sent: the tick of the newest copy that the client has acked.
    known: Vec<u32>,
    /// Whether its roster is out of reach. It stays for one more pass, in which markers take over.
    is_ending: bool,
}

impl Subscription {
    pub(super) fn new(number: u64, roster: RosterId, tick: Tick) -> Self {
        Self { number, roster, epoch: tick.back(1), known: Vec::new(), is_ending: false }
    }

    pub(super) fn number(&self) -> u64 {
        self.number
    }

    pub(super) fn roster(&self) -> RosterId {
        self.roster
    }

    pub(super) fn is_ending(&self) -> bool {
        self.is_ending
    }

    /// Follows a pass, and says whether it goes on. After years it begins anew, before its ticks run out.
    pub(super) fn renew(&mut self, is_in_reach: bool, tick: Tick) -> bool {
        let was_ending = std::mem::replace(&mut self.is_ending, !is_in_reach);
        (is_in_reach || !was_ending) && tick - self.epoch < u64::from(IN_FLIGHT - (1 << 16))
    }

    pub(super) fn known(&self, page: usize) -> Option<Tick> {
        self.known
            .get(page)
            .filter(|&&known| known != LOST && known != IN_FLIGHT)
            .map(|&it| self.epoch + it.into())
    }

    /// How many pages have never been sent.
    pub(super) fn backlog(&self, rosters: &Rosters) -> usize {
        rosters[self.roster].pages().len() - self.known.len()
    }

    pub(super) fn prefetch(&self, page: usize) {
        let [behind, ahead] = PREFETCHED_PAGES;
        self.known
            .get(page.saturating_sub(behind)..self.known.len().min(page + ahead))
            .into_iter()
            .for_each(prefetch);
    }

    /// Notes that pages of `tick` have arrived, or with `None` that they are lost.
    #[inline]
    pub(super) fn note_outcome(&mut self, pages: Range<u32>, tick: Option<Tick>) {
        let copy = tick.map_or(LOST, |tick| (tick - self.epoch) as u32);
        for known in &mut self.known[pages.start as usize..pages.end as usize] {
            *known = if *known == IN_FLIGHT { copy } else { copy.max(*known) };
        }
    }

    /// Sends the pages that have never been sent, and says whether there was room for all.
    pub(super) fn introduce(&mut self, rosters: &Rosters, sink: &mut impl PageSink) -> bool {
        let roster = &rosters[self.roster];
        self.known.reserve(self.backlog(rosters));
        roster.pages()[self.known.len()..].iter().all(|page| {
            let id = PageId { subscription: self.number, index: self.known.len() as u32 };
            let is_sent = sink.take(id, roster.key().class, rosters.encoded(page, None)).is_some();
            self.known.extend(is_sent.then_some(IN_FLIGHT));
            is_sent
        })
    }

    /// Sends the pages from `first` on that have changed since the client's copies, and lowers `oldest` to the ticks
    /// of those copies. Returns the page at which the room or the `effort` ran out.
    #[inline]
    pub(super) fn refresh(
        &mut self,
        frame: &Frame<'_>,
        first: usize,
        effort: &mut usize,
        oldest: &mut Tick,
        sink: &mut impl PageSink,
    ) -> Option<usize> {
        let rosters = frame.crowd().rosters();
        let (roster, end) = (&rosters[self.roster], self.known.len().min(first + *effort));
        for (index, page) in (first..end).zip(&roster.pages()[first..]) {
            let known = self.known(index);
            if known.is_some_and(|known| known >= page.version()) {
                self.known[index] = (frame.tick - self.epoch) as u32;
                continue;
            }
            let id = PageId { subscription: self.number, index: index as u32 };
            if self.known[index] != IN_FLIGHT
                && sink.take(id, roster.key().class, rosters.encoded(page, known)).is_none()
            {
                return Some(index);
            }
            *oldest = known.unwrap_or(Tick::ZERO).min(*oldest);
        }
        *effort -= end - first;
        if self.backlog(rosters) > 0 {
            *oldest = Tick::ZERO;
        }
        (end < self.known.len()).then_some(end)
    }
}
