//! What the viewers of one shard have lately been sent. With the world's history, that is all that their
//! clients' tracks were built from.
//!
//! Only a rewind reads it. So it is one log for the whole shard, which a tick writes from end to end.

use std::collections::VecDeque;
use std::ops::Range;

use super::viewers::SHARD;
use crate::log::Log;
use crate::path::{Rate, Step};
use crate::slots::Slot;
use crate::{Entity, ViewerId};

/// Something that a reliable message said.
#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Enter(Slot),
    /// The slot's enter went on from a marker.
    Promotion(Slot),
    /// The step that the slot was at until now. Its leave follows one too.
    Step(Slot, Brief),
    /// The slot began or ceased to be sent as a carrier.
    Carrying(Slot),
    Pose(Slot),
    Leave(Slot, Entity),
    /// A marker's pose, and directly after it the marker's step.
    Mark(Entity, Follows),
    MarkStep(Brief),
}

/// A step that is dated from the tick of its entry, which keeps entries to 16 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Brief {
    /// No lag takes as long to settle as this can count.
    age: u16,
    rate: Rate,
    lag: f32,
}

impl Brief {
    #[inline]
    pub(super) fn new(Step { since, rate, lag }: Step, tick: u64) -> Self {
        Self { age: (tick - since).min(u16::MAX.into()) as u16, rate, lag }
    }

    pub(super) fn step(self, tick: u64) -> Step {
        Step { since: tick - u64::from(self.age), rate: self.rate, lag: self.lag }
    }
}

/// What the client had of a marker's entity until then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Follows {
    Nothing,
    Replica,
    Marker,
}

/// Where a viewer's part of a tick begins in each log, counted from where the tick does.
#[derive(Clone, Copy, Debug, Default)]
struct Bookmark {
    entries: u32,
    bitmaps: u32,
}

/// One tick.
#[derive(Debug)]
struct Page {
    first_entry: u64,
    first_bitmap: u64,
    /// One for each seat, and one for the end.
    bookmarks: [Bookmark; SHARD + 1],
}

#[derive(Debug, Default)]
pub(super) struct Journal {
    entries: Log<Entry>,
    /// For each viewer and tick, block by block, the slots whose poses went in datagrams.
    bitmaps: Log<u64>,
    pages: VecDeque<Page>,
    newest: u64,
}

impl Journal {
    /// Begins a tick, and forgets those more than `depth` before it.
    pub(super) fn begin(&mut self, tick: u64, depth: u64) {
        let (first_entry, first_bitmap) = (self.entries.numbers().end, self.bitmaps.numbers().end);
        self.pages.push_back(Page { first_entry, first_bitmap, bookmarks: [Bookmark::default(); SHARD + 1] });
        self.pages.drain(..self.pages.len().saturating_sub(depth as usize + 1));
        self.entries.forget_before(self.pages[0].first_entry);
        self.bitmaps.forget_before(self.pages[0].first_bitmap);
        self.newest = tick;
    }

    #[inline]
    pub(super) fn note(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    #[inline]
    pub(super) fn note_poses(&mut self, bitmaps: impl ExactSizeIterator<Item = u64>) {
        self.bitmaps.extend(bitmaps);
    }

    /// Ends the part of a seat, whether or not it is taken.
    #[inline]
    pub(super) fn end_seat(&mut self, seat: usize) {
        let page = self.pages.back_mut().expect("a tick has begun");
        page.bookmarks[seat + 1] = Bookmark {
            entries: (self.entries.numbers().end - page.first_entry) as u32,
            bitmaps: (self.bitmaps.numbers().end - page.first_bitmap) as u32,
        };
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.entries.prefetch();
        self.bitmaps.prefetch();
    }

    /// The part of a viewer whose first tick was `joined_at`.
    pub(super) fn of(&self, viewer: ViewerId, joined_at: u64) -> Excerpt<'_> {
        let oldest = (self.newest + 1 - self.pages.len() as u64).max(joined_at);
        Excerpt { journal: self, seat: viewer.index as usize % SHARD, oldest }
    }
}

/// One viewer's part of a journal.
#[derive(Clone, Copy)]
pub(super) struct Excerpt<'a> {
    journal: &'a Journal,
    seat: usize,
    /// The first tick that it has.
    pub(super) oldest: u64,
}

impl<'a> Excerpt<'a> {
    /// The entries from the tick `first` to the tick `last`, in order, each with its tick.
    pub(super) fn entries(self, first: u64, last: u64) -> impl DoubleEndedIterator<Item = (u64, Entry)> + 'a {
        self.parts(first, last).flat_map(move |(tick, entries, _)| {
            self.journal.entries.range(entries).map(move |&entry| (tick, entry))
        })
    }

    /// Those of these ticks on which a slot's pose was sent, other than in its enter or board.
    pub(super) fn poses(self, slot: Slot, first: u64, last: u64) -> impl Iterator<Item = u64> + 'a {
        let Journal { entries, bitmaps, .. } = self.journal;
        let has_pose = move |(_, said, sent): &(u64, Range<u64>, Range<u64>)| {
            bitmaps.range(sent.clone()).nth(slot.block()).is_some_and(|bits| bits & slot.bit() != 0)
                || entries.range(said.clone()).any(|it| matches!(it, Entry::Pose(of) if *of == slot))
        };
        self.parts(first, last).filter(has_pose).map(|(tick, ..)| tick)
    }

    /// Each tick, with the numbers of its entries and of its bitmaps.
    fn parts(
        self,
        first: u64,
        last: u64,
    ) -> impl DoubleEndedIterator<Item = (u64, Range<u64>, Range<u64>)> + 'a {
        let Journal { pages, newest, .. } = self.journal;
        (first.max(self.oldest)..=last.min(*newest)).map(move |tick| {
            let page = &pages[pages.len() - 1 - (newest - tick) as usize];
            let (start, end) = (page.bookmarks[self.seat], page.bookmarks[self.seat + 1]);
            let numbers = |first: u64, start: u32, end: u32| first + u64::from(start)..first + u64::from(end);
            (
                tick,
                numbers(page.first_entry, start.entries, end.entries),
                numbers(page.first_bitmap, start.bitmaps, end.bitmaps),
            )
        })
    }
}
