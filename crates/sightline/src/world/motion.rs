//! Each pose, encoded once per tick for all viewers, and the flags that tell them what to do with it.
//!
//! A short pose is right only if the client has a pose within half a window of it. Tracking that per
//! viewer and entity would cost more than sending it. So time is cut into *generations* of a few ticks.
//! An entity has a *calm* bit for each of the last few, set if it has stayed within half a window since
//! that one began. A viewer has a bitmap for each, of the slots whose pose the client has confirmed
//! since then. Where the two overlap, the short form is safe.

use crate::ids::Row;
use crate::simd::{Gathered, Kernels};
use crate::slots::BLOCK;
use crate::wire::{PoseFormat, WirePose};
use crate::{Pose, RotationForm};

pub(crate) const GENERATIONS: usize = 4;
/// With four generations, the short form survives a round trip of half a second.
const GENERATIONS_PER_SECOND: u32 = 6;

// The bits of a flag byte, above the calm bits.
const MOVED: u8 = 4;
const NEWS: u8 = 5;
const PITCHED: u8 = 6;
const FULL: u8 = 7;

/// Where the flag byte starts in a table entry.
const FLAGS: u8 = 32;
/// Where the number of the entity's bulletin starts. It counts from 1, and 0 is none.
const BULLETIN: u8 = 40;

/// What the entities in a block of slots have published. Each flag is a bitmap of slots.
#[derive(Clone, Debug, Default)]
pub(crate) struct Survey(pub(crate) Gathered);

impl Survey {
    /// Calm since the generation `age` before the present one began.
    pub(crate) fn calm(&self, age: usize) -> u64 {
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

/// Where the present tick lies among the generations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Generations {
    ticks_each: u64,
    pub(crate) present: u64,
    /// Whether the present one begins with this tick.
    pub(crate) turning: bool,
}

impl Generations {
    /// The last tick before the generation `age` before the present one.
    pub(crate) fn eve(&self, age: usize) -> u64 {
        (self.present.saturating_sub(age as u64) * self.ticks_each).saturating_sub(1)
    }
}

/// An entity's pose as clients get it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quantised {
    pub(crate) pose: WirePose,
    /// The strain since each generation began, newest first, as of `generation`.
    strain: [u8; GENERATIONS],
    generation: u32,
}

/// What the per-slot loops read.
#[derive(Debug)]
pub(crate) struct Motion {
    /// By row: the first four bytes of the short pose, the flags and the bulletin. The length is a power of two.
    table: Vec<u64>,
    /// The rows whose flags say something about this tick alone.
    flagged: Vec<Row>,
    pub(crate) generations: Generations,
}

impl Motion {
    pub(super) fn new(tick_rate: u32) -> Self {
        let ticks_each = tick_rate.div_ceil(GENERATIONS_PER_SECOND).max(2).into();
        let generations = Generations { ticks_each, present: 0, turning: false };
        Self { table: Vec::new(), flagged: Vec::new(), generations }
    }

    #[inline]
    pub(crate) fn survey(&self, kernels: Kernels, rows: &[Row; BLOCK], occupied: u64, into: &mut Survey) {
        kernels.gather(rows, occupied, &self.table, &mut into.0);
    }

    #[inline]
    pub(crate) fn has_news(&self, row: Row) -> bool {
        self.table[row.index()] & 1 << (FLAGS + NEWS) != 0
    }

    #[inline]
    pub(super) fn bulletin(&self, row: Row) -> Option<usize> {
        ((self.table[row.index()] >> BULLETIN) as usize).checked_sub(1)
    }

    /// The entity has been announced. One whose number doesn't fit does without.
    pub(super) fn set_bulletin(&mut self, row: Row, index: usize) {
        self.table[row.index()] |= (index as u64 + 1).checked_mul(1 << BULLETIN).unwrap_or(0);
    }

    pub(super) fn make_room(&mut self, row: Row) {
        self.table.resize((row.index() + 1).next_power_of_two(), 0);
    }

    /// A resting entity's calm bits are left to age. That errs on the safe side, since each bit comes
    /// to stand for a shorter time than it was computed for.
    pub(super) fn begin(&mut self, tick: u64) {
        for row in self.flagged.drain(..) {
            self.table[row.index()] &= !((1 << MOVED | 1 << NEWS) << FLAGS | u64::MAX << BULLETIN);
        }
        let present = tick / self.generations.ticks_each;
        self.generations.turning = present != self.generations.present;
        self.generations.present = present;
    }

    /// Flags news, and withdraws any bulletin, which may no longer be all of it.
    pub(super) fn announce(&mut self, row: Row) {
        let entry = &mut self.table[row.index()];
        *entry = *entry & !(u64::MAX << BULLETIN) | 1 << (FLAGS + NEWS);
        self.flagged.push(row);
    }

    pub(super) fn start(&mut self, row: Row, state: &mut Quantised, format: &PoseFormat, pose: &Pose) {
        *state = Quantised { pose: format.encode(pose), ..Quantised::default() };
        self.publish(row, state, format.form, 0);
    }

    /// Says whether the entity moved, as far as clients can tell. After a jump no short form is safe.
    #[inline]
    pub(super) fn advance(
        &mut self,
        row: Row,
        state: &mut Quantised,
        format: &PoseFormat,
        pose: &Pose,
        jumped: bool,
    ) -> bool {
        let next = format.encode(pose);
        if next == state.pose && !jumped {
            return false;
        }
        let step = if jumped { u8::MAX } else { state.pose.strain(&next) };
        let present = self.generations.present as u32;
        let elapsed = present.wrapping_sub(state.generation).min(GENERATIONS as u32);
        let aged = (u64::from(u32::from_le_bytes(state.strain)) << (8 * elapsed)) as u32;
        let strain = aged.to_le_bytes().map(|strain| strain.saturating_add(step));
        *state = Quantised { pose: next, strain, generation: present };
        self.publish(row, state, format.form, 1 << MOVED);
        self.flagged.push(row);
        true
    }

    #[inline]
    fn publish(&mut self, row: Row, state: &Quantised, form: RotationForm, mut flags: u8) {
        for (age, strain) in state.strain.into_iter().enumerate() {
            flags |= u8::from(strain < u8::MAX) << age;
        }
        flags |= u8::from(form == RotationForm::YawPitch) << PITCHED
            | u8::from(form == RotationForm::Full) << FULL;
        let entry = &mut self.table[row.index()];
        // Words are copied to the wire as they lie in memory.
        let word = (state.pose.short() as u32).to_le();
        *entry = *entry & 1 << (FLAGS + NEWS) | u64::from(flags) << FLAGS | u64::from(word);
    }
}
