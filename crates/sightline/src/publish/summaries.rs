//! Eight bytes for each entity, which are all that a viewer usually reads of it: its short pose, and flags that
//! say what to do with that.
//!
//! A short pose is right only if the client has a pose within half a window of it. Tracking that per
//! viewer and entity would cost more than sending it. So time is cut into *epochs* of a few ticks.
//! An entity has an *in-window* bit for each of the last few, set if it has stayed within half a window since
//! that one began. A viewer has a bitmap for each, of the slots whose pose the client has confirmed
//! since then. Where the two overlap, the short form is safe.

use super::pose::PublishedPose;
use crate::ids::Row;
use crate::pose::RotationForm;
use crate::simd::{Gathered, Kernels};
use crate::slots::BLOCK;
use crate::time::Tick;

pub(crate) const EPOCHS: usize = 4;
/// With four epochs, the short form survives a round trip of half a second.
const EPOCHS_PER_SECOND: u32 = 6;

// The bits of a flag byte, above the in-window bits.
const MOVED: u8 = 4;
const NEWS: u8 = 5;
const PITCHED: u8 = 6;
const FULL: u8 = 7;

/// Where the flag byte starts in a table entry.
const FLAGS: u8 = 32;
/// Where the number of the entity's attribute delta starts. It counts from 1, and 0 is none.
const DELTA: u8 = 40;

/// What the entities in a block of slots have published. Each flag is a bitmap of slots.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSummary(pub(crate) Gathered);

impl BlockSummary {
    /// Within the window since the epoch `age` before the present one began.
    pub(crate) fn in_window(&self, age: usize) -> u64 {
        self.0.planes[age]
    }

    pub(crate) fn moved(&self) -> u64 {
        self.0.planes[usize::from(MOVED)]
    }

    /// Something other than a move happened in this tick.
    pub(crate) fn news(&self) -> u64 {
        self.0.planes[usize::from(NEWS)]
    }

    /// Whose short pose is as wide as `form`'s.
    pub(crate) fn sized_like(&self, form: RotationForm) -> u64 {
        let (pitched, full) = (self.0.planes[usize::from(PITCHED)], self.0.planes[usize::from(FULL)]);
        match form {
            RotationForm::None | RotationForm::Yaw => !(pitched | full),
            RotationForm::YawPitch => pitched,
            RotationForm::Full => full,
        }
    }
}

/// Where the present tick lies among the epochs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Epochs {
    ticks_each: u64,
    pub(crate) present: u64,
    /// Whether the present one begins with this tick.
    pub(crate) is_new: bool,
}

impl Epochs {
    /// The last tick before the epoch `age` before the present one.
    pub(crate) fn tick_before(&self, age: usize) -> Tick {
        Tick(self.present.saturating_sub(age as u64) * self.ticks_each).back(1)
    }
}

#[derive(Debug)]
pub(crate) struct Summaries {
    /// By row: the first four bytes of the short pose, the flags and the delta. The length is a power of two.
    table: Vec<u64>,
    /// The rows whose flags say something about this tick alone.
    flagged: Vec<Row>,
    epochs: Epochs,
}

impl Summaries {
    pub(super) fn new(tick_rate: u32) -> Self {
        let ticks_each = tick_rate.div_ceil(EPOCHS_PER_SECOND).max(2).into();
        let epochs = Epochs { ticks_each, present: 0, is_new: false };
        Self { table: Vec::new(), flagged: Vec::new(), epochs }
    }

    pub(crate) fn epochs(&self) -> &Epochs {
        &self.epochs
    }

    pub(crate) fn gather(&self, kernels: Kernels, rows: &[Row; BLOCK], occupied: u64, into: &mut Gathered) {
        kernels.gather(rows, occupied, &self.table, into);
    }

    pub(super) fn has_news(&self, row: Row) -> bool {
        self.table[row.index()] & 1 << (FLAGS + NEWS) != 0
    }

    pub(super) fn delta(&self, row: Row) -> Option<usize> {
        ((self.table[row.index()] >> DELTA) as usize).checked_sub(1)
    }

    /// A resting entity's in-window bits are left to age. That errs on the safe side, since each bit comes
    /// to stand for a shorter time than it was computed for.
    pub(super) fn begin(&mut self, tick: Tick, rows: usize) {
        self.table.resize(rows.next_power_of_two(), 0);
        for row in self.flagged.drain(..) {
            self.table[row.index()] &= !((1 << MOVED | 1 << NEWS) << FLAGS | u64::MAX << DELTA);
        }
        let present = tick.0 / self.epochs.ticks_each;
        self.epochs.is_new = std::mem::replace(&mut self.epochs.present, present) != present;
    }

    #[inline]
    pub(super) fn set_pose(&mut self, row: Row, pose: &PublishedPose, form: RotationForm, moved: bool) {
        let sized = u8::from(form == RotationForm::YawPitch) << PITCHED
            | u8::from(form == RotationForm::Full) << FULL;
        let flags = pose.in_window() | u8::from(moved) << MOVED | sized;
        // Words are copied to the wire as they lie in memory.
        self.table[row.index()] =
            u64::from(flags) << FLAGS | u64::from((pose.rounded().short() as u32).to_le());
        self.flagged.push(row);
    }

    /// Follows [`set_pose`](Self::set_pose). An entity whose delta's number doesn't fit does without.
    pub(super) fn set_news(&mut self, row: Row, delta: Option<usize>) {
        let delta = delta.and_then(|index| (index as u64 + 1).checked_mul(1 << DELTA));
        self.table[row.index()] |= 1 << (FLAGS + NEWS) | delta.unwrap_or(0);
        self.flagged.push(row);
    }
}
