//! How long a connection's acks can wait for the next tick.

use std::time::{Duration, Instant};

/// How often connections that no tick has served are looked at, whatever the tick rate.
pub(crate) const SWEEP_PERIOD: Duration = Duration::from_millis(60);
/// Acks that wait longer than this slow the other end's recovery from a loss by more than a packet is worth.
pub(crate) const MAX_WAIT: Duration = Duration::from_millis(250);

/// What a sweep needs to know of a connection.
#[derive(Clone, Copy)]
pub(crate) struct Served {
    pub(crate) at: Instant,
    pub(crate) is_urgent: bool,
    /// Its next timer, unless it has since been given something to do.
    pub(crate) idle_until: Option<Instant>,
}

impl Served {
    pub(crate) fn is_overdue(self, time: Instant, max_wait: Duration) -> bool {
        let due = match self.idle_until {
            _ if self.is_urgent => self.at + max_wait.min(SWEEP_PERIOD),
            Some(timer) => timer.min(self.at + MAX_WAIT).max(self.at + max_wait),
            None => self.at + max_wait,
        };
        due <= time
    }
}

/// The pace of a game's ticks, as measured.
///
/// Serving connections between ticks that are merely slow would send every ack in a packet of its own, and so double
/// the work of a server just when it is overloaded.
pub(crate) struct Cadence {
    ticked_at: Instant,
    period: Duration,
}

impl Cadence {
    pub(crate) fn new() -> Self {
        Self { ticked_at: Instant::now(), period: Duration::ZERO }
    }

    pub(crate) fn tick(&mut self, now: Instant) {
        self.period = now - std::mem::replace(&mut self.ticked_at, now);
    }

    /// A connection that goes unserved for this long has missed its tick.
    pub(crate) fn max_wait(&self) -> Duration {
        (2 * self.period).clamp(SWEEP_PERIOD, MAX_WAIT)
    }
}
