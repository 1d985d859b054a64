//! Estimating the server's clock, and choosing how far behind it to render. Everything is in ticks.

use std::time::Duration;

use crate::ServerTime;
use crate::time::BASE_DELAY;

/// How many mean deviations of the arrival time the delay covers.
const JITTER_COVER: f64 = 3.0;
/// From 5% loss on, the delay also covers one lost update.
const LOSS_COVER: f64 = 2.0;
const SMOOTHING: f64 = 0.05;
/// The render time runs this much fast or slow to catch up with its target, and more to make up an error
/// within a second.
const MIN_SLEW: f64 = 0.1;
/// An error of more than this many seconds is a new situation, and is jumped over.
const STEP_SECONDS: f64 = 0.75;
/// A payload that is this much further off than the jitter explains is an outlier.
const TOLERANCE: f64 = 3.0;
/// This many outliers in a row, all late or all early, mean that the server or the path has changed.
const PERSISTENCE: i32 = 3;
/// What arrives within this long is read together, like the backlog after a long frame.
const BATCH: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
struct Batch {
    at: f64,
    /// Its newest tick, unless all were overtaken.
    newest: Option<f64>,
    oldest: f64,
}

#[derive(Debug)]
pub(super) struct Clock {
    rate: f64,
    /// The server's tick on arrival, less the local time.
    offset: f64,
    jitter: f64,
    observations: f64,
    batch: Option<Batch>,
    /// How many in a row. Late ones count down.
    outliers: i32,
    render: f64,
    /// How far the render time has been set back since the last update.
    setback: f64,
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
            batch: None,
            outliers: 0,
            render: tick - BASE_DELAY,
            setback: 0.0,
            updated_at: local,
        }
    }

    /// Notes that a payload of `tick` arrived.
    pub(super) fn observe(&mut self, now: Duration, tick: u64, is_newest: bool) {
        let (at, tick) = (now.as_secs_f64() * self.rate, tick as f64);
        if self.batch.is_some_and(|batch| at > batch.at + BATCH) {
            self.read_batch();
        }
        let batch = self.batch.get_or_insert(Batch { at, newest: None, oldest: tick });
        batch.newest = is_newest.then_some(tick).or(batch.newest);
        batch.oldest = batch.oldest.min(tick);
    }

    /// Returns how far the render time has been set back, because the server has lost time.
    pub(super) fn update(&mut self, now: Duration, loss: f64) -> f64 {
        let local = now.as_secs_f64() * self.rate;
        let elapsed = (local - self.updated_at).max(0.0);
        self.updated_at += elapsed;
        self.render += elapsed;
        self.read_batch();
        let delay = BASE_DELAY + JITTER_COVER * self.jitter + LOSS_COVER * (loss * 20.0).min(1.0);
        let error = self.updated_at + self.offset - delay - self.render;
        let urgency = error.abs() / self.rate;
        let slew = if urgency > STEP_SECONDS { f64::INFINITY } else { urgency.max(MIN_SLEW) * elapsed };
        self.render += error.clamp(-slew, slew);
        std::mem::take(&mut self.setback)
    }

    /// The newest payload tells the time. A straggler can widen the delay a little, but no more.
    fn read_batch(&mut self) {
        let Some(Batch { at, newest, oldest }) = self.batch.take() else { return };
        if let Some(tick) = newest {
            let error = tick - at - self.offset;
            let side = if error.abs() > self.tolerance() { error.signum() as i32 } else { 0 };
            self.outliers = if side == self.outliers.signum() { self.outliers + side } else { side };
            if self.outliers.abs() >= PERSISTENCE || error > STEP_SECONDS * self.rate {
                (self.offset, self.observations, self.outliers) = (self.offset + error, 1.0, 0);
                self.setback += (self.render - tick).max(0.0);
                self.render = self.render.min(tick);
                return;
            }
            self.absorb(error);
        }
        if newest != Some(oldest) {
            self.absorb((oldest - at - self.offset).min(0.0));
        }
    }

    fn absorb(&mut self, error: f64) {
        let error = error.clamp(-self.tolerance(), self.tolerance());
        self.observations += 1.0;
        self.offset += error * SMOOTHING.max(self.observations.recip());
        self.jitter += (error.abs() - self.jitter) * SMOOTHING;
    }

    fn tolerance(&self) -> f64 {
        (TOLERANCE + JITTER_COVER * self.jitter).min(STEP_SECONDS * self.rate)
    }

    pub(super) fn arriving(&self, now: Duration) -> f64 {
        now.as_secs_f64() * self.rate + self.offset
    }

    pub(super) fn render_time(&self) -> ServerTime {
        ServerTime::from_ticks(self.render)
    }
}
