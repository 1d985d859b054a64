//! Keeps a loop to a rate in real time.

use std::thread;
use std::time::{Duration, Instant};

pub(crate) struct Ticker {
    start: Instant,
    deadline: Instant,
}

impl Ticker {
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), deadline: Instant::now() }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Sleeps until the next tick. A loop that has fallen behind goes on from now, and doesn't rush to catch up.
    pub(crate) fn wait(&mut self, ticks_per_second: u32) {
        let now = Instant::now();
        self.deadline = (self.deadline + Duration::from_secs(1) / ticks_per_second).max(now);
        thread::sleep(self.deadline - now);
    }
}
