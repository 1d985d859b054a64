//! When to try again.

use std::time::{Duration, Instant};

use crate::closed::{CloseReason, Closed};

const FIRST_WAIT: Duration = Duration::from_millis(250);
/// Short enough for several tries within a server's grace time.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// Whether another try may end otherwise than one that failed for this cause.
pub(super) fn is_worth_retrying(cause: &Closed) -> bool {
    use CloseReason::{Full, HandshakeTimeout, Lost, Reconnect};
    matches!(cause.reason, Full | HandshakeTimeout | Lost | Reconnect)
}

#[derive(Clone)]
pub(super) struct Backoff {
    since: Instant,
    retry_time: Duration,
    wait: Duration,
}

impl Backoff {
    pub(super) fn new(now: Instant, retry_time: Duration) -> Self {
        Self { since: now, retry_time, wait: FIRST_WAIT }
    }

    /// `None` once the time is up. The jitter spreads out clients that were turned away together.
    pub(super) fn next(&mut self, now: Instant) -> Option<Instant> {
        let at =
            now + self.wait.mul_f64(0.5 + f64::from(u16::from_le_bytes(crate::crypto::random())) / 65536.0);
        self.wait = (2 * self.wait).min(LONGEST_WAIT);
        (at - self.since < self.retry_time).then_some(at)
    }
}
