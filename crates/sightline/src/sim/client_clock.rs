//! A simulated client's own time, and when its frames fall.

use std::time::Duration;

use crate::error::{Error, Result};

/// How a client of a [`Rig`](super::Rig) keeps time. The default is lock-step: the server's clock, and one frame
/// at the end of each step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct ClientClock {
    start: Option<Duration>,
    drift: f64,
    frame_rate: Option<f64>,
    phase: Option<f64>,
}

impl ClientClock {
    /// What it reads when the client joins.
    pub fn starting_at(self, start: Duration) -> Self {
        Self { start: Some(start), ..self }
    }

    /// The share by which it runs fast, from -0.1 to 0.1. At -0.001 it loses a millisecond every second.
    pub fn drift(self, drift: f64) -> Self {
        Self { drift, ..self }
    }

    /// Frames per second of this clock, from 1 to 1,000.
    pub fn frame_rate(self, per_second: f64) -> Self {
        Self { frame_rate: Some(per_second), ..self }
    }

    /// With a frame rate, the share of a frame from joining to the first frame. The default is a half.
    pub fn phase(self, phase: f64) -> Self {
        Self { phase: Some(phase), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let (rate, phase) = (self.frame_rate.unwrap_or(1.0), self.phase.unwrap_or_default());
        Error::check_value("the drift", self.drift, self.drift.abs() <= 0.1, "from -0.1 to 0.1")?;
        Error::check_value("the frame rate", rate, (1.0..=1000.0).contains(&rate), "from 1 to 1000")?;
        Error::check_value("the phase", phase, (0.0..=1.0).contains(&phase), "from 0 to 1")
    }

    pub(super) fn has_frame_rate(&self) -> bool {
        self.frame_rate.is_some()
    }

    /// What it reads when the server's clock reads `now`, which is `age` after the client joined.
    pub(super) fn read(&self, now: Duration, age: Duration) -> Duration {
        let even = self.start.map_or(now, |start| start.saturating_add(age));
        let drifted = age.mul_f64(self.drift.abs());
        if self.drift < 0.0 { even - drifted } else { even.saturating_add(drifted) }
    }

    /// How long after joining a frame falls, by the server's clock. `None` in lock-step.
    pub(super) fn age_at_frame(&self, frame: u64) -> Option<Duration> {
        let frames = frame as f64 + self.phase.unwrap_or(0.5);
        self.frame_rate.map(|rate| Duration::from_secs_f64(frames / (rate * (1.0 + self.drift))))
    }
}
