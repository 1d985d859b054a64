//! What has been sent and has no receipt yet, and what the receipts say of the link.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::closed::Closed;

/// A receipt is late when it takes this much more than a round trip. It bounds the stale datagrams that a client finds
/// after a stall.
const PATIENCE: Duration = Duration::from_millis(250);
/// A receipt may wait for the other end's next tick, however slow that is. So this many batches are never late.
const FREE_BATCHES: usize = 2;
/// A batch that has waited this much more than a round trip is in a queue.
const QUEUE_TIME: Duration = Duration::from_millis(80);
/// A shorter stretch of queueing gives no trustworthy rate.
const MIN_STRETCH: Duration = Duration::from_millis(100);
/// TCP's queue is deep and drops nothing, so it drains only if the link is given less than it carries.
const DRAINING: f64 = 0.7;
/// The shortest round trip is forgotten after this long, since the path may have changed.
const PATH_TIME: Duration = Duration::from_secs(10);
const ASSUMED_ROUND_TRIP: Duration = Duration::from_millis(150);

pub(super) struct Flight {
    /// Bytes since the start.
    sent: u64,
    confirmed: u64,
    /// What went out together: `sent` at its end, and when.
    batches: VecDeque<(u64, Instant)>,
    newest_batch: (u64, Instant),
    batches_sent: u64,
    smoothed: Option<Duration>,
    shortest: Option<(Duration, Instant)>,
    /// The last receipt, if it left a queue behind it.
    queued_at: Option<(u64, Instant)>,
    /// The bytes and the time between such receipts, when the link was never idle.
    stretch: (u64, Duration),
}

impl Flight {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            sent: 0,
            confirmed: 0,
            batches: VecDeque::new(),
            newest_batch: (0, now),
            batches_sent: 0,
            smoothed: None,
            shortest: None,
            queued_at: None,
            stretch: (0, Duration::ZERO),
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.sent - self.confirmed
    }

    pub(super) fn batches_sent(&self) -> u64 {
        self.batches_sent
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.smoothed.unwrap_or(ASSUMED_ROUND_TRIP)
    }

    pub(super) fn count(&mut self, size: usize) {
        self.sent += size as u64;
    }

    pub(super) fn end_batch(&mut self, now: Instant) {
        if self.sent > self.newest_batch.0 {
            self.newest_batch = (self.sent, now);
            self.batches.push_back(self.newest_batch);
            self.batches_sent += 1;
        }
    }

    pub(super) fn has_rested(&self, period: Duration, now: Instant) -> bool {
        self.sent == self.newest_batch.0 && now - self.newest_batch.1 >= period
    }

    pub(super) fn is_late(&self, now: Instant) -> bool {
        self.batches.len() > FREE_BATCHES && self.is_overdue(PATIENCE, now)
    }

    /// Takes a receipt that its sender has `held` for a while. Returns whether it completes a batch.
    pub(super) fn confirm(&mut self, taken: u32, held: Duration, now: Instant) -> Result<bool, Closed> {
        let newly = u64::from(taken.wrapping_sub(self.confirmed as u32));
        if newly > self.size() {
            return Err(Closed::malformed("a receipt is for more than was sent"));
        }
        self.confirmed += newly;
        let completed = self.batches.partition_point(|&(end, _)| end <= self.confirmed);
        let Some((_, sent_at)) = self.batches.drain(..completed).next() else { return Ok(false) };
        self.measure((now - sent_at).saturating_sub(held), now);

        // A client that wakes from a stall takes everything at once, and leaves no queue.
        let queued_at = self.is_overdue(QUEUE_TIME + held, now).then_some((self.confirmed, now));
        if let (Some((confirmed, at)), Some(_)) =
            (std::mem::replace(&mut self.queued_at, queued_at), queued_at)
        {
            self.stretch = (self.stretch.0 + self.confirmed - confirmed, self.stretch.1 + (now - at));
        }
        Ok(true)
    }

    /// The bytes per second to give the link, if it has had a queue since the last call.
    pub(super) fn take_goodput(&mut self) -> Option<f64> {
        let (bytes, time) = std::mem::take(&mut self.stretch);
        (time >= MIN_STRETCH).then(|| DRAINING * bytes as f64 / time.as_secs_f64())
    }

    fn is_overdue(&self, allowance: Duration, now: Instant) -> bool {
        let round_trip = self.shortest.map_or(ASSUMED_ROUND_TRIP, |(shortest, _)| shortest);
        self.batches.front().is_some_and(|&(_, sent_at)| now - sent_at > round_trip + allowance)
    }

    fn measure(&mut self, sample: Duration, now: Instant) {
        if self.shortest.is_none_or(|(shortest, at)| sample <= shortest || now - at > PATH_TIME) {
            self.shortest = Some((sample, now));
        }
        // One stall must not pass for a long path.
        let smooth = |before: Duration| (7 * before + sample.min(before + PATIENCE)) / 8;
        self.smoothed = Some(self.smoothed.map_or(sample, smooth));
    }
}
