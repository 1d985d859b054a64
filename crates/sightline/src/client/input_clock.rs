//! When the player's next input is due: once a tick, and a little faster or slower as the server asks.

use std::time::Duration;

use crate::time::Tick;

/// After a longer frame, in seconds, the player goes on without making up for it.
const LONGEST_FRAME: f64 = 0.25;

#[derive(Debug, Default)]
pub(super) struct InputClock {
    /// Ticks since the last input was due.
    phase: f64,
    /// In 256ths, and the tick of the datagram that said so.
    pace: i8,
    paced_at: Tick,
    updated_at: Option<Duration>,
}

impl InputClock {
    /// Returns the seconds since the last call.
    pub(super) fn update(&mut self, now: Duration, tick_rate: u32) -> f64 {
        let elapsed = self.updated_at.map_or(Duration::ZERO, |before| now.saturating_sub(before));
        // With half an input in hand, frames that last whole ticks don't round to none and then two.
        let phase = if self.updated_at.is_some() { self.phase } else { 0.5 };
        self.updated_at = self.updated_at.max(Some(now));
        let rate = f64::from(tick_rate) * (1.0 + f64::from(self.pace) / 256.0);
        let most = (LONGEST_FRAME * rate).max(2.0);
        // What the game left unsent is not owed.
        self.phase = phase.min(1.0) + (elapsed.as_secs_f64() * rate).min(most);
        elapsed.as_secs_f64()
    }

    pub(super) fn note_pace(&mut self, pace: i8, tick: Tick) {
        if tick >= self.paced_at {
            (self.pace, self.paced_at) = (pace, tick);
        }
    }

    pub(super) fn note_input(&mut self) {
        self.phase = (self.phase - 1.0).max(0.0);
    }

    pub(super) fn due(&self) -> u32 {
        self.phase as u32
    }

    /// How much of the newest input's tick has passed.
    pub(super) fn share(&self) -> f64 {
        self.phase.min(1.0)
    }
}
