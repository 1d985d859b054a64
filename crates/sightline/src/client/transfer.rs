//! Drawing an entity across a change of carrier. Times are in ticks.
//!
//! Its poses from before are in another frame, and can't be converted: a carrier's poses of those ticks
//! may be thinned, lost or yet to come. So it is eased from where it was being drawn, which is known.

use crate::Pose;
use crate::time::BASE_DELAY;

#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    /// Where it was being drawn when the news came, in the world and in the new frame.
    pub(super) in_world: Pose,
    pub(super) local: Pose,
    /// Its render time then, and its new carrier's.
    pub(super) since: f64,
    pub(super) carrier_since: f64,
    pub(super) until: f64,
    /// Whether it teleported on the way.
    pub(super) teleported: bool,
}

impl Transfer {
    /// When to finish easing into a change of carrier at `tick`. News that is late, and a carrier that is
    /// drawn `skew` ticks apart from its passenger, leave more ground to make up.
    pub(super) fn end(since: f64, tick: u64, skew: f64, tick_rate: u32) -> f64 {
        let (tick, longest) = (tick as f64, f64::from(tick_rate) / 2.0);
        let lateness = (since + BASE_DELAY - tick).max(0.0);
        tick.max(since + BASE_DELAY) + (lateness + skew).min(longest)
    }

    /// Keeps its progress when the entity's render time goes back.
    pub(super) fn set_back(&mut self, ticks: f64) {
        for time in [&mut self.since, &mut self.carrier_since, &mut self.until] {
            *time -= ticks;
        }
    }

    /// The pose to draw at `time`, on the way to `own`.
    pub(super) fn ease(&self, own: &Pose, time: f64) -> Pose {
        self.local.blend(own, ((time - self.since) / (self.until - self.since)).max(0.0))
    }
}
