//! What the viewers of one outbox have lately been sent. With the world's history, that is all that their
//! clients' tracks were built from.
//!
//! Only a rewind reads it. So it is one log for all of them, which a tick writes from end to end.

use std::collections::VecDeque;
use std::ops::Range;

use super::CHUNK;
use crate::ids::{Entity, ViewerId};
use crate::log::Log;
use crate::path::{Rate, Step};
use crate::slots::Slot;
use crate::time::Tick;

/// Something that a reliable message said.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    Enter(Slot),
    /// The slot's enter went on from a marker.
    Promotion(Slot),
    /// The step that the slot was at until now. One also comes before each leave.
    Step(Slot, PackedStep),
    /// The slot began or ceased to be sent as a carrier.
    Carrying(Slot),
    Pose(Slot),
    /// Its pose of the tick before, which comes with a despawn.
    LastPose(Slot),
    Leave(Slot, Entity),
    /// A marker's pose, and directly after it the marker's step.
    Mark(Entity, Follows),
    MarkStep(PackedStep),
}

/// A step that is dated from the tick of its entry, which keeps entries to 16 bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackedStep {
    /// In ticks. It saturates, but only long after any lag has settled.
    age: u16,
    rate: Rate,
    lag: f32,
}

impl PackedStep {
    pub(super) fn new(Step { since, rate, lag }: Step, tick: Tick) -> Self {
        Self { age: (tick - since).min(u16::MAX.into()) as u16, rate, lag }
    }

    pub(crate) fn step(self, tick: Tick) -> Step {
        Step { since: tick.back(self.age.into()), rate: self.rate, lag: self.lag }
    }
}

/// What the client had of a marker's entity until then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Follows {
    Nothing,
    Replica,
    Marker,
}

/// Where a viewer's part of a tick begins in each log, counted from where the tick does.
#[derive(Clone, Copy, Debug, Default)]
struct Offsets {
    entries: u32,
    bitmaps: u32,
}

/// One tick.
#[derive(Debug)]
struct Page {
    first_entry: u64,
    first_bitmap: u64,
    /// One for each viewer, and one for the end.
    offsets: [Offsets; CHUNK + 1],
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    entries: Log<Entry>,
    /// For each viewer and tick, block by block, the slots whose poses went in datagrams.
    bitmaps: Log<u64>,
    pages: VecDeque<Page>,
    newest: Tick,
}

impl Journal {
    /// Begins a tick, and forgets those more than `depth` before it.
    pub(super) fn begin(&mut self, tick: Tick, depth: u64) {
        let (first_entry, first_bitmap) = (self.entries.numbers().end, self.bitmaps.numbers().end);
        self.pages.push_back(Page { first_entry, first_bitmap, offsets: [Offsets::default(); CHUNK + 1] });
        self.pages.drain(..self.pages.len().saturating_sub(depth as usize + 1));
        self.entries.forget_before(self.pages[0].first_entry);
        self.bitmaps.forget_before(self.pages[0].first_bitmap);
        self.newest = tick;
    }

    pub(super) fn note(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// For each block in turn.
    #[inline(always)]
    pub(super) fn note_poses(&mut self, bitmap: u64) {
        self.bitmaps.push(bitmap);
    }

    /// Ends the part of the viewer at `index`, whether or not there is one.
    pub(crate) fn end_part(&mut self, index: usize) {
        let page = self.pages.back_mut().expect("a tick has begun");
        page.offsets[index + 1] = Offsets {
            entries: (self.entries.numbers().end - page.first_entry) as u32,
            bitmaps: (self.bitmaps.numbers().end - page.first_bitmap) as u32,
        };
    }

    pub(super) fn prefetch(&self) {
        self.entries.prefetch();
        self.bitmaps.prefetch();
    }

    /// The part of a viewer whose first tick was `joined_at`.
    pub(super) fn of(&self, viewer: ViewerId, joined_at: Tick) -> Excerpt<'_> {
        let oldest = (self.newest + 1).back(self.pages.len() as u64).max(joined_at);
        Excerpt { journal: self, index: viewer.index as usize % CHUNK, oldest, joined_at }
    }
}

/// The numbers of one viewer's entries and bitmaps in one tick.
struct Part {
    tick: Tick,
    entries: Range<u64>,
    bitmaps: Range<u64>,
}

/// One viewer's part of a journal.
#[derive(Clone, Copy)]
pub(crate) struct Excerpt<'a> {
    journal: &'a Journal,
    index: usize,
    /// The first tick that it has.
    pub(crate) oldest: Tick,
    pub(crate) joined_at: Tick,
}

impl<'a> Excerpt<'a> {
    /// The entries from the tick `first` to the tick `last`, in order, each with its tick.
    pub(crate) fn entries(self, first: Tick, last: Tick) -> impl DoubleEndedIterator<Item = (Tick, Entry)> {
        self.parts(first, last).flat_map(move |Part { tick, entries, .. }| {
            self.journal.entries.range(entries).map(move |&entry| (tick, entry))
        })
    }

    /// Those of these ticks on which a slot's pose was sent, other than in its enter or board.
    pub(crate) fn poses(self, slot: Slot, first: Tick, last: Tick) -> impl Iterator<Item = Tick> + 'a {
        let Journal { entries, bitmaps, .. } = self.journal;
        let has_pose = move |part: &Part| {
            bitmaps.range(part.bitmaps.clone()).nth(slot.block()).is_some_and(|bits| bits & slot.bit() != 0)
                || entries.range(part.entries.clone()).any(|it| matches!(it, Entry::Pose(of) if *of == slot))
        };
        self.parts(first, last).filter(has_pose).map(|part| part.tick)
    }

    fn parts(self, first: Tick, last: Tick) -> impl DoubleEndedIterator<Item = Part> + 'a {
        let Journal { pages, newest, .. } = self.journal;
        (first.max(self.oldest).0..=last.min(*newest).0).map(Tick).map(move |tick| {
            let page = &pages[pages.len() - 1 - (*newest - tick) as usize];
            let (start, end) = (page.offsets[self.index], page.offsets[self.index + 1]);
            let numbers = |first: u64, start: u32, end: u32| first + u64::from(start)..first + u64::from(end);
            let entries = numbers(page.first_entry, start.entries, end.entries);
            Part { tick, entries, bitmaps: numbers(page.first_bitmap, start.bitmaps, end.bitmaps) }
        })
    }
}
