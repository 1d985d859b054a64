//! Limits the rate of a player's inputs. Each is a tick's walk, so more than one a tick would be a speed hack.

use sightline::Input;

use super::TICK_RATE;

/// The excess is for a client whose clock is a little fast.
const INPUTS_PER_SECOND: f64 = TICK_RATE as f64 * 1.05;

/// How many inputs may be applied now.
#[derive(Clone, Copy)]
pub(in crate::demo) struct InputCredit(f64);

impl InputCredit {
    /// The most that can be made up for at once, after a stall.
    pub(in crate::demo) const FULL: Self = Self(TICK_RATE as f64);
    /// Makes up for the inputs that waited during a handover.
    pub(in crate::demo) const AFTER_HANDOVER: Self = Self(4.0);

    /// With what is earned in this time.
    pub(in crate::demo) fn after(self, seconds: f64) -> Self {
        Self((self.0 + seconds * INPUTS_PER_SECOND).min(Self::FULL.0))
    }

    /// Takes an input from `next`, if there is credit for one.
    pub(in crate::demo) fn spend(&mut self, next: impl FnOnce() -> Option<Input>) -> Option<Input> {
        (self.0 >= 1.0).then(next)?.inspect(|_| self.0 -= 1.0)
    }
}
