//! Keeps a loop to a rate in real time.

use std::thread;
use std::time::{Duration, Instant};

pub(crate) struct Metronome {
    beat: Instant,
}

impl Metronome {
    pub(crate) fn start() -> Self {
        Self { beat: Instant::now() }
    }

    /// Sleeps until the next beat. A loop that has fallen behind goes on from now, and doesn't rush to catch up.
    pub(crate) fn wait(&mut self, beats_per_second: u32) {
        let now = Instant::now();
        self.beat = (self.beat + Duration::from_secs(1) / beats_per_second).max(now);
        thread::sleep(self.beat - now);
    }
}
