//! Time in *epochs* of a few ticks.
//!
//! Tracking for each viewer and entity which pose the client has confirmed would cost more than sending one. So a viewer has
//! a bitmap for each of the last few epochs, of the slots whose pose its client has confirmed since that began.

use crate::time::Tick;

pub(crate) const EPOCHS: usize = 4;
/// With four epochs, a confirmation outlasts a round trip of half a second.
const EPOCHS_PER_SECOND: u32 = 6;

/// Where the present tick lies among them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Epochs {
    ticks_each: u64,
    pub(crate) present: u64,
    /// Whether the present one begins with this tick.
    pub(crate) is_new: bool,
}

impl Epochs {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self { ticks_each: tick_rate.div_ceil(EPOCHS_PER_SECOND).max(2).into(), present: 0, is_new: false }
    }

    pub(super) fn begin(&mut self, tick: Tick) {
        let present = tick.0 / self.ticks_each;
        self.is_new = std::mem::replace(&mut self.present, present) != present;
    }

    /// How many ticks they cover at most.
    pub(super) fn span(&self) -> u64 {
        EPOCHS as u64 * self.ticks_each
    }

    /// The last tick before the epoch `age` before the present one.
    pub(crate) fn tick_before(&self, age: usize) -> Tick {
        Tick(self.present.saturating_sub(age as u64) * self.ticks_each).back(1)
    }
}
