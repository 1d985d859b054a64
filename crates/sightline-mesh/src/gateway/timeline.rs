//! Which of a worker's ticks a gateway showed in each of its own.

use std::collections::VecDeque;

use sightline::ServerTime;

const FRAMES: usize = 64;

/// A gateway counts its own ticks, and shows each frame when it has come. So the time that a client says it
/// drew has to be put into the worker's terms.
#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// The gateway's tick and the worker's, oldest first.
    frames: VecDeque<(u64, u64)>,
}

impl Timeline {
    pub(super) fn note(&mut self, shown_at: u64, frame: u64) {
        self.frames.pop_back_if(|last| last.0 == shown_at);
        if self.frames.len() == FRAMES {
            self.frames.pop_front();
        }
        self.frames.push_back((shown_at, frame));
    }

    pub(super) fn on_worker(&self, time: ServerTime) -> ServerTime {
        let nearest = self.frames.iter().min_by_key(|(shown_at, _)| shown_at.abs_diff(time.ticks() as u64));
        let shift = nearest.map_or(0.0, |&(shown_at, frame)| frame as f64 - shown_at as f64);
        ServerTime::from_ticks(time.ticks() + shift)
    }
}
