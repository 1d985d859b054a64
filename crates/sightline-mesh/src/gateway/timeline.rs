//! Which of a worker's ticks a gateway showed in each of its own.

use std::collections::VecDeque;

use sightline::ServerTime;

const MAX_SHIFTS: usize = 64;

/// Workers number their ticks by the clock. A gateway counts its own, and shows each frame when it has come.
/// So the time that a client says it drew has to be put into the worker's terms.
#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// The tick of the newest frame that has yet to be shown.
    arrived: Option<u64>,
    /// How many ticks late the last frame was. A worker sends none when nothing has changed.
    delay: f64,
    /// Oldest first.
    shifts: VecDeque<Shift>,
}

/// From one of the gateway's ticks on, the worker's tick on show was so many ahead.
#[derive(Debug)]
struct Shift {
    from: u64,
    ahead: f64,
}

impl Timeline {
    pub(super) fn note_frame(&mut self, tick: u64) {
        self.arrived = Some(tick);
    }

    /// The gateway is about to run its tick number `own`, at the time of the workers' tick number `clock`.
    pub(super) fn advance(&mut self, own: u64, clock: u64) {
        if let Some(frame) = self.arrived.take() {
            self.delay = clock as f64 - frame as f64;
        }
        let ahead = clock as f64 - self.delay - own as f64;
        if self.shifts.back().is_none_or(|last| last.ahead != ahead) {
            if self.shifts.len() == MAX_SHIFTS {
                self.shifts.pop_front();
            }
            self.shifts.push_back(Shift { from: own, ahead });
        }
    }

    pub(super) fn on_worker(&self, time: ServerTime) -> ServerTime {
        let begun = self.shifts.partition_point(|shift| shift.from as f64 <= time.ticks());
        let ahead = self.shifts.get(begun.saturating_sub(1)).map_or(0.0, |shift| shift.ahead);
        ServerTime::from_ticks(time.ticks() + ahead)
    }
}
