//! What happens between ticks: clients run frames, and some are sampled to measure their error.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;

/// Clients run at least this many frames a second, evenly spaced, and one on every tick.
const FRAME_RATE: u32 = 60;
/// About how many views, each of one client at one moment, the error is measured in.
const ERROR_SAMPLES: u64 = 100_000;
/// About how many figures the crowd's error is measured in, at most.
const FIGURE_SAMPLES: u64 = 1_000_000;

pub(super) enum Moment {
    Frame,
    ErrorSample,
}

/// Samples are random in time and in viewer, since a regular stride would alias with the ticks and the send
/// intervals.
pub(super) struct Frames {
    tick_rate: u32,
    per_tick: u32,
    /// What is left of this tick, in order.
    schedule: VecDeque<(Duration, Moment)>,
    rng: Rng,
    views_per_sample: u64,
    /// Its own, so that the crowd changes no sample of the replicas.
    figure_rng: Rng,
    figures_per_sample: usize,
}

impl Frames {
    /// For a replay of up to `entities` at once, whose measured clients stay for `client_ticks` in all.
    pub(super) fn new(tick_rate: u32, client_ticks: u64, entities: u64) -> Self {
        let per_tick = FRAME_RATE.div_ceil(tick_rate);
        let views = client_ticks * u64::from(per_tick);
        Self {
            tick_rate,
            per_tick,
            schedule: VecDeque::new(),
            rng: Rng::with_seed(0),
            views_per_sample: views.div_ceil(ERROR_SAMPLES).max(1),
            figure_rng: Rng::with_seed(1),
            figures_per_sample: (views.min(ERROR_SAMPLES) * entities).div_ceil(FIGURE_SAMPLES).max(1)
                as usize,
        }
    }

    /// Plans what follows the frame on `tick`: the other frames, and a sample at some moment after each.
    pub(super) fn plan(&mut self, tick: u64) {
        let rate = self.tick_rate * self.per_tick;
        for frame in 0..u64::from(self.per_tick) {
            let start = Duration::from_secs(tick * u64::from(self.per_tick) + frame) / rate;
            if frame > 0 {
                self.schedule.push_back((start, Moment::Frame));
            }
            let wait = Duration::from_nanos(self.rng.u64(..1_000_000_000 / u64::from(rate)));
            self.schedule.push_back((start + wait, Moment::ErrorSample));
        }
    }

    pub(super) fn next_due(&mut self, now: Duration) -> Option<(Duration, Moment)> {
        self.schedule.pop_front_if(|(time, _)| *time <= now)
    }

    /// Whether a sample includes the next client.
    pub(super) fn picks_client(&mut self) -> bool {
        self.rng.u64(..self.views_per_sample) == 0
    }

    /// Those of a client's figures that a sample includes.
    pub(super) fn pick_figures<T>(&mut self, figures: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        figures.skip(self.figure_rng.usize(..self.figures_per_sample)).step_by(self.figures_per_sample)
    }
}
