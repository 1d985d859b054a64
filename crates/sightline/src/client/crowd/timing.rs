//! What turns the server's ticks and steps into the client's seconds and metres.

use std::time::Duration;

use crate::time::Tick;

#[derive(Debug)]
pub(super) struct Timing {
    pub(super) precision: f64,
    tick_rate: f64,
    /// The time of the last frame, and how many there have been.
    pub(super) now: f64,
    pub(super) frames: u64,
    /// When the last payload was read, and the tick that was arriving then.
    read_at: f64,
    arriving: f64,
}

impl Timing {
    pub(super) fn new(precision: f64, tick_rate: u32, now: Duration) -> Self {
        let now = now.as_secs_f64();
        Self { precision, tick_rate: tick_rate.into(), now, frames: 0, read_at: now, arriving: 0.0 }
    }

    pub(super) fn begin_frame(&mut self, now: Duration) {
        (self.now, self.frames) = (now.as_secs_f64().max(self.now), self.frames + 1);
    }

    pub(super) fn begin_payload(&mut self, now: Duration, arriving: f64) {
        (self.read_at, self.arriving) = (now.as_secs_f64(), arriving);
    }

    /// When a tick's payloads arrived, or would have.
    pub(super) fn time_of(&self, tick: Tick) -> f64 {
        self.read_at - (self.arriving - tick.time()).max(0.0) / self.tick_rate
    }

    /// The tick that the last frame stands for.
    pub(super) fn drawn_tick(&self) -> f64 {
        self.arriving + (self.now - self.read_at) * self.tick_rate
    }

    pub(super) fn seconds(&self, ticks: u64) -> f32 {
        (ticks as f64 / self.tick_rate) as f32
    }

    pub(super) fn tick_rate(&self) -> f64 {
        self.tick_rate
    }
}
