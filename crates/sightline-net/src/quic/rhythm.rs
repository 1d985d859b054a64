//! How long a connection can be left to its owner's next tick.

use std::time::{Duration, Instant};

use super::SWEEP_PERIOD;

/// Acks that wait longer than this slow the other end's recovery from a loss by more than a packet is worth.
const MAX_WAIT: Duration = Duration::from_millis(250);

/// The pace at which an endpoint's owner serves its connections.
///
/// Sweeping them between ticks that are merely slow would send every ack in a packet of its own, and so double
/// the work of a server just when it is overloaded.
pub(crate) struct Rhythm {
    ticked_at: Instant,
    period: Duration,
}

impl Rhythm {
    pub(crate) fn new() -> Self {
        Self { ticked_at: Instant::now(), period: Duration::ZERO }
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        self.period = now - std::mem::replace(&mut self.ticked_at, now);
    }

    /// A connection that goes unserved for this long has missed its tick.
    pub(crate) fn patience(&self) -> Duration {
        (2 * self.period).clamp(SWEEP_PERIOD, MAX_WAIT)
    }
}
