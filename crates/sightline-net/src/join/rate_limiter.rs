//! How much a client may send.

use std::time::Instant;

use crate::closed::{CloseReason, Closed};
use crate::limits::Limits;

/// A client may save up for this many seconds, which covers a link that stalls and then delivers.
const BURST_SECONDS: f64 = 2.0;

/// Two leaky buckets, which sending fills and time empties.
#[derive(Default)]
pub(super) struct RateLimiter {
    messages: f64,
    bytes: f64,
    at: Option<Instant>,
}

impl RateLimiter {
    pub(super) fn spend(&mut self, size: usize, now: Instant, limits: &Limits) -> Result<(), Closed> {
        let elapsed = (now - self.at.unwrap_or(now)).as_secs_f64();
        let (messages, bytes) = (f64::from(limits.messages_per_second), f64::from(limits.bytes_per_second));
        self.at = self.at.max(Some(now));
        self.messages = (self.messages - elapsed * messages).max(0.0) + 1.0;
        self.bytes = (self.bytes - elapsed * bytes).max(0.0) + size as f64;

        let (limit, unit) = if self.messages > BURST_SECONDS * messages {
            (messages, "messages")
        } else if self.bytes > BURST_SECONDS * bytes + limits.max_message_size as f64 {
            (bytes, "bytes")
        } else {
            return Ok(());
        };
        let message = format!("the client sent over the limit of {limit} {unit} a second");
        Err(Closed::new(CloseReason::Flood, message))
    }
}
