//! The enters that a client shows at once, because it has just joined. A rewind has to agree on which those are.

use crate::time::Tick;

/// Enters are paced, so the first view is those of the first ticks up to one that has none, and for a second at most.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FirstView {
    until: Tick,
    deadline: Tick,
}

impl FirstView {
    /// For a welcome whose first message can be of the tick after `tick`.
    pub(crate) fn new(tick: Tick, tick_rate: u32) -> Self {
        Self { until: tick, deadline: tick + u64::from(tick_rate) }
    }

    pub(crate) fn note_enter(&mut self, tick: Tick) {
        if tick == self.until + 1 && tick <= self.deadline {
            self.until = tick;
        }
    }

    /// Whether an enter that has been noted is part of it.
    pub(crate) fn includes(&self, tick: Tick) -> bool {
        tick <= self.until
    }
}
