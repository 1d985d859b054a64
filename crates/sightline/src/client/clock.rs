//! Estimating the server's clock, and choosing how far behind it to render. Everything is in ticks.

use std::time::Duration;

use crate::ServerTime;
use crate::time::BASE_DELAY;

/// How many mean deviations of the arrival time the delay covers.
const JITTER_COVER: f64 = 3.0;
/// From 5% loss on, the delay also covers one lost update.
const LOSS_COVER: f64 = 2.0;
const SMOOTHING: f64 = 0.05;
/// The render time runs at most this much fast or slow to catch up with its target.
const MAX_SLEW: f64 = 0.1;
/// An error of more than this many seconds is a new situation, and is jumped over.
const STEP_SECONDS: f64 = 0.75;

#[derive(Debug)]
pub(super) struct Clock {
    rate: f64,
    /// The server's tick on arrival, less the local time.
    offset: f64,
    jitter: f64,
    observations: f64,
    render: f64,
    updated_at: f64,
}

impl Clock {
    pub(super) fn new(tick_rate: u32, tick: u64, now: Duration) -> Self {
        let rate = f64::from(tick_rate);
        let (tick, local) = (tick as f64, now.as_secs_f64() * rate);
        Self {
            rate,
            offset: tick - local,
            jitter: 0.0,
            observations: 1.0,
            render: tick - BASE_DELAY,
            updated_at: local,
        }
    }

    /// Notes that a payload of `tick` arrived. A straggler can widen the delay a little, but no more.
    pub(super) fn observe(&mut self, now: Duration, tick: u64, is_newest: bool) {
        let mut error = tick as f64 - self.arriving(now);
        if !is_newest {
            error = error.max(-3.0 - JITTER_COVER * self.jitter).min(0.0).max(-STEP_SECONDS * self.rate);
        } else if error.abs() > STEP_SECONDS * self.rate {
            (self.offset, self.observations) = (self.offset + error, 1.0);
            return;
        }
        self.observations += 1.0;
        self.offset += error * SMOOTHING.max(self.observations.recip());
        self.jitter += (error.abs() - self.jitter) * SMOOTHING;
    }

    pub(super) fn update(&mut self, now: Duration, loss: f64) {
        let local = now.as_secs_f64() * self.rate;
        let elapsed = (local - self.updated_at).max(0.0);
        self.updated_at += elapsed;
        let delay = BASE_DELAY + JITTER_COVER * self.jitter + LOSS_COVER * (loss * 20.0).min(1.0);
        let error = self.updated_at + self.offset - delay - (self.render + elapsed);
        let slew = if error.abs() > STEP_SECONDS * self.rate { f64::INFINITY } else { MAX_SLEW * elapsed };
        self.render += elapsed + error.clamp(-slew, slew);
    }

    pub(super) fn arriving(&self, now: Duration) -> f64 {
        now.as_secs_f64() * self.rate + self.offset
    }

    pub(super) fn render_time(&self) -> ServerTime {
        ServerTime::from_ticks(self.render)
    }
}
