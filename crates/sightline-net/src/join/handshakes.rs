//! The connections that are joining, counted over all of a listener's threads.

use super::permits::{Permit, Permits};
use crate::limits::Limits;
use crate::transport::{Attempt, Verdict};

/// With this many connections joining, a new one must first validate its address.
const RETRY_THRESHOLD: usize = 256;

#[derive(Default)]
pub(super) struct Handshakes {
    /// As each thread last said.
    by_thread: Vec<usize>,
    permits: Permits,
}

impl Handshakes {
    /// Returns the new thread's number.
    pub(super) fn add_thread(&mut self) -> usize {
        self.by_thread.push(0);
        self.by_thread.len() - 1
    }

    /// Decides on one more for a thread that has `own`.
    pub(super) fn screen(
        &mut self,
        attempt: &Attempt,
        thread: usize,
        own: usize,
        limits: &Limits,
    ) -> Verdict<Option<Permit>> {
        self.by_thread[thread] = own;
        let joining: usize = self.by_thread.iter().sum();
        if joining >= limits.max_handshakes {
            return Verdict::Refuse;
        }
        if joining >= RETRY_THRESHOLD.min(limits.max_handshakes / 2) && attempt.may_retry {
            return Verdict::Retry;
        }
        // An address that is not validated may be forged, to use up its true owner's permits.
        let acquire = || self.permits.acquire(attempt.address.ip(), limits.max_handshakes_per_address);
        let permit = attempt.is_validated.then(acquire).flatten();
        if permit.is_none() && attempt.is_validated {
            return Verdict::Refuse;
        }
        self.by_thread[thread] += 1;
        Verdict::Accept(permit)
    }

    pub(super) fn sweep(&mut self, thread: usize, own: usize) {
        self.by_thread[thread] = own;
        self.permits.sweep();
    }
}
