//! When a simulated server's ticks fall.

use std::time::Duration;

/// What a server does about the ticks that it missed in a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissedTicks {
    /// It runs them all at once, and is back on its old schedule.
    CatchUp,
    /// It carries on from where it stopped, so every later tick is late by the pause.
    Skip,
}

/// Times are since the rig's start.
#[derive(Debug)]
pub(super) struct Ticker {
    rate: u32,
    ticks: u64,
    skipped: Duration,
    paused_until: Duration,
}

impl Ticker {
    pub(super) fn new(rate: u32) -> Self {
        Self { rate, ticks: 0, skipped: Duration::ZERO, paused_until: Duration::ZERO }
    }

    /// How long this many ticks last.
    pub(super) fn span(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.rate
    }

    /// When the next tick falls, if that is by `end`.
    pub(super) fn due_by(&self, end: Duration) -> Option<Duration> {
        // Ticks fall between nanoseconds, so a pause of whole ticks can come out a little over.
        (self.next() <= end + Duration::from_micros(1)).then(|| self.next().min(end))
    }

    pub(super) fn count_tick(&mut self) {
        self.ticks += 1;
    }

    pub(super) fn pause(&mut self, length: Duration, missed: MissedTicks) {
        self.paused_until = self.next() + length;
        if missed == MissedTicks::Skip {
            self.skipped += length;
        }
    }

    fn next(&self) -> Duration {
        (self.span(self.ticks) + self.skipped).max(self.paused_until)
    }
}
