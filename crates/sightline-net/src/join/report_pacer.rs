//! Lets a client that has no input send less often. A packet costs a server nearly as much to receive as to send.

use std::time::{Duration, Instant};

/// In a report's first byte.
const HAS_INPUTS: u8 = 1 << 1;
/// Where a report says which datagrams are missing, and the bits there of the last seven.
const MISSING_AT: usize = 7;
const LAST_SEVEN: u8 = 0x7f;
/// For how long a report may be held back. The sweep that ends this time sends it.
pub(crate) const QUIET_PERIOD: Duration = Duration::from_millis(120);
/// A server that has sent this much may be waiting for room in its congestion window.
const MAX_UNACKNOWLEDGED: usize = 2400;

#[derive(Default)]
pub(super) struct ReportPacer {
    /// The newest report without inputs, which says all that earlier ones did. Empty if there is none.
    held: Vec<u8>,
    sent_at: Option<Instant>,
    /// Payload bytes that have arrived since then.
    received: usize,
}

impl ReportPacer {
    pub(super) fn count_received(&mut self, size: usize) {
        self.received += size;
    }

    /// Returns whether it keeps the report for later. If not, the caller sends it.
    pub(super) fn hold(&mut self, report: &[u8], now: Instant) -> bool {
        let can_wait = report.first().is_some_and(|flags| flags & HAS_INPUTS == 0)
            // The server repairs a loss only once it has heard of it.
            && report.get(MISSING_AT).is_none_or(|missing| missing & LAST_SEVEN == 0)
            && self.received < MAX_UNACKNOWLEDGED
            && self.sent_at.is_some_and(|at| now < at + QUIET_PERIOD);
        self.held.clear();
        if can_wait {
            self.held.extend_from_slice(report);
        } else {
            (self.sent_at, self.received) = (Some(now), 0);
        }
        can_wait
    }

    /// Gives up the report that it keeps, for a packet that leaves anyway.
    pub(super) fn release(&mut self, now: Instant, send: impl FnOnce(&[u8])) {
        if !self.held.is_empty() {
            send(&self.held);
            self.held.clear();
            (self.sent_at, self.received) = (Some(now), 0);
        }
    }
}
