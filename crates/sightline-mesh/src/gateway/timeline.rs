//! Which of the workers' ticks a gateway showed in each of its own.

use std::collections::VecDeque;

use sightline::ServerTime;

const MAX_SHIFTS: usize = 64;

/// The two have the same numbers, until the gateway falls so far behind that it has to skip some of the workers'. From then
/// on, the time that a client says it drew has to be put into the workers' terms.
#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// Oldest first.
    shifts: VecDeque<Shift>,
}

/// From one of the gateway's ticks on, the workers' tick on show was so many ahead.
#[derive(Debug)]
struct Shift {
    from: u64,
    ahead: u64,
}

impl Timeline {
    /// The gateway is about to run its tick number `own`, and to show the workers' tick number `shown` in it.
    pub(super) fn advance(&mut self, own: u64, shown: u64) {
        let ahead = shown.saturating_sub(own);
        if self.shifts.back().is_none_or(|last| last.ahead != ahead) {
            if self.shifts.len() == MAX_SHIFTS {
                self.shifts.pop_front();
            }
            self.shifts.push_back(Shift { from: own, ahead });
        }
    }

    pub(super) fn ahead_at(&self, own: u64) -> u64 {
        let begun = self.shifts.partition_point(|shift| shift.from <= own);
        self.shifts.get(begun.saturating_sub(1)).map_or(0, |shift| shift.ahead)
    }

    pub(super) fn on_worker(&self, time: ServerTime) -> ServerTime {
        ServerTime::from_ticks(time.ticks() + self.ahead_at(time.ticks() as u64) as f64)
    }
}
