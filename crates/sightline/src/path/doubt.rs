//! The ticks for which silence about an entity doesn't prove that it rested.

use std::ops::RangeInclusive;

/// Bit `n` is set if a pose of the tick `n` before the newest may have been lost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Doubt {
    bits: u128,
    newest: u64,
}

impl Doubt {
    pub(crate) fn advance(&mut self, tick: u64) {
        self.bits = self.bits.unbounded_shl((tick - self.newest).min(128) as u32);
        self.newest = tick;
    }

    pub(crate) fn cast(&mut self, ticks: RangeInclusive<u64>) {
        self.bits |= self.mask(ticks);
    }

    pub(crate) fn lift(&mut self, tick: u64) {
        self.bits &= !self.mask(tick..=tick);
    }

    #[inline]
    pub(super) fn covers_any(&self, ticks: RangeInclusive<u64>) -> bool {
        self.bits != 0 && self.bits & self.mask(ticks) != 0
    }

    fn mask(&self, ticks: RangeInclusive<u64>) -> u128 {
        let before =
            |tick: u64| u128::MAX.unbounded_shl((self.newest + 1).saturating_sub(tick).min(128) as u32);
        before(ticks.end().saturating_add(1)) & !before(*ticks.start())
    }
}
