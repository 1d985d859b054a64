//! One viewer's reading of one roster.

use std::cmp::Reverse;
use std::ops::Range;

use super::PageSink;
use crate::publish::{Frame, RosterId, Rosters};
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::crowd::PageId;

/// Room is passed from roster to roster, so it starts with enough for most.
const LEAST_PAGES: usize = 16;

#[derive(Debug)]
pub(super) struct Subscription {
    number: u64,
    roster: RosterId,
    /// The tick before it began, from which `known` counts.
    epoch: Tick,
    /// For each page that has been sent: the tick of the newest copy that the client has acked, or 0.
    known: Vec<u32>,
    /// The pages whose first copy was lost, highest first.
    lost: Vec<u32>,
    /// Whether its roster is out of reach. It stays for one more pass, in which markers take over.
    is_ending: bool,
}

impl Subscription {
    /// It takes over the room of one that has `ended`.
    pub(super) fn new(number: u64, roster: RosterId, tick: Tick, ended: Option<Self>) -> Self {
        let (mut known, mut lost) = ended.map(|it| (it.known, it.lost)).unwrap_or_default();
        for pages in [&mut known, &mut lost] {
            pages.clear();
            pages.reserve(LEAST_PAGES);
        }
        Self { number, roster, epoch: tick.back(1), known, lost, is_ending: false }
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
        (is_in_reach || !was_ending) && tick - self.epoch < u64::from(u32::MAX - (1 << 16))
    }

    pub(super) fn known(&self, page: usize) -> Option<Tick> {
        self.known.get(page).filter(|&&known| known != 0).map(|&it| self.epoch + it.into())
    }

    /// How many pages the client neither has nor is being sent.
    pub(super) fn backlog(&self, rosters: &Rosters) -> usize {
        rosters[self.roster].pages().len() - self.known.len() + self.lost.len()
    }

    pub(super) fn prefetch(&self, pages: Range<usize>) {
        self.known.get(pages.start..pages.end.min(self.known.len())).into_iter().for_each(prefetch);
    }

    /// Notes that pages of `tick` have arrived, or with `None` that they are lost.
    #[inline]
    pub(super) fn note_outcome(&mut self, pages: Range<u32>, tick: Option<Tick>) {
        match tick {
            Some(tick) => {
                self.known[pages.start as usize..pages.end as usize].fill((tick - self.epoch) as u32)
            }
            None => {
                self.lost.extend(pages.filter(|&page| self.known[page as usize] == 0));
                self.lost.sort_unstable_by_key(|&page| Reverse(page));
            }
        }
    }

    /// Sends the [`backlog`](Self::backlog), and says whether there was room for all.
    pub(super) fn introduce(&mut self, rosters: &Rosters, sink: &mut impl PageSink) -> bool {
        let (roster, subscription) = (&rosters[self.roster], self.number);
        self.known.reserve(roster.pages().len() - self.known.len());
        while self.backlog(rosters) > 0 {
            let (index, count) = match self.lost.last() {
                Some(&first) => {
                    (first, self.lost.iter().rev().zip(first..).take_while(|(a, b)| *a == b).count())
                }
                None => (self.known.len() as u32, usize::MAX),
            };
            let pages =
                roster.pages()[index as usize..].iter().take(count).map(|page| rosters.encoded(page, None));
            let taken = sink.take(PageId { subscription, index }, roster.key().class, pages);
            match self.lost.len() {
                0 => self.known.resize(self.known.len() + usize::from(taken.count), 0),
                lost => self.lost.truncate(lost - usize::from(taken.count)),
            }
            if taken.is_full {
                return false;
            }
        }
        true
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
        let mut index = first;
        while index < end {
            let mut passed = 0;
            let changed = (index..end).zip(&roster.pages()[index..]).map_while(|(index, page)| {
                let known = self.known(index).filter(|&known| known < page.version())?;
                *oldest = known.min(*oldest);
                Some(rosters.encoded(page, Some(known)))
            });
            let taken = sink.take(
                PageId { subscription: self.number, index: index as u32 },
                roster.key().class,
                changed,
            );
            index += usize::from(taken.count);
            if taken.is_full {
                return Some(index);
            }
            // The client's copy of a page that hasn't changed is as good as one of this tick.
            for (known, page) in self.known[index..end].iter_mut().zip(&roster.pages()[index..]) {
                match *known {
                    0 => *oldest = Tick::ZERO,
                    _ if self.epoch + (*known).into() >= page.version() => {
                        *known = (frame.tick - self.epoch) as u32
                    }
                    _ => break,
                }
                passed += 1;
            }
            index += passed;
        }
        *effort -= end - first;
        if self.backlog(rosters) > 0 {
            *oldest = Tick::ZERO;
        }
        (end < self.known.len()).then_some(end)
    }
}
