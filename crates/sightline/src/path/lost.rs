//! The ticks for which silence about an entity doesn't prove that it rested.

use std::ops::RangeInclusive;

use crate::time::Tick;

/// Bit `n` is set if a pose of the tick `n` before the newest may have been lost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LostTicks {
    bits: u128,
    newest: Tick,
}

impl LostTicks {
    pub(crate) fn advance(&mut self, tick: Tick) {
        self.bits = self.bits.unbounded_shl((tick - self.newest).min(128) as u32);
        self.newest = tick;
    }

    pub(crate) fn mark(&mut self, ticks: RangeInclusive<Tick>) {
        self.bits |= self.mask(ticks);
    }

    pub(crate) fn clear(&mut self, tick: Tick) {
        self.bits &= !self.mask(tick..=tick);
    }

    /// Without the losses from `tick` on.
    pub(crate) fn before(self, tick: Tick) -> Self {
        Self { bits: self.bits & !self.mask(tick..=Tick::MAX), ..self }
    }

    pub(crate) fn any_between(&self, ticks: RangeInclusive<Tick>) -> bool {
        self.bits != 0 && self.bits & self.mask(ticks) != 0
    }

    fn mask(&self, ticks: RangeInclusive<Tick>) -> u128 {
        let before =
            |tick: u64| u128::MAX.unbounded_shl((self.newest.0 + 1).saturating_sub(tick).min(128) as u32);
        before(ticks.end().0.saturating_add(1)) & !before(ticks.start().0)
    }
}
