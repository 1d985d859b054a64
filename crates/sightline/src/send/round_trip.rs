//! How long a datagram and its ack take.

use super::acks::AckTracker;
use crate::time::Tick;

/// The shares by which the estimate follows a sample that is higher, and one that is lower.
const RISE: f32 = 0.5;
const FALL: f32 = 0.125;

#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    /// The datagram that is being timed, and when it was sent.
    probe: Option<(u32, Tick)>,
    next_sequence: Option<u32>,
    ticks: Option<f32>,
}

impl RoundTrip {
    /// In whole ticks. `None` until one has been timed.
    pub(super) fn ticks(&self) -> Option<f64> {
        self.ticks.map(|ticks| ticks.round().into())
    }

    /// Ends a tick.
    #[inline(never)]
    pub(super) fn update(&mut self, acks: &AckTracker, tick: Tick) {
        if let Some((sequence, sent_at)) = self.probe
            && let Some(has_arrived) = acks.has_arrived(sequence)
        {
            let (sample, former) = ((tick - sent_at) as f32, self.ticks);
            let follow = |ticks: f32| ticks + (sample - ticks) * if sample > ticks { RISE } else { FALL };
            (self.probe, self.ticks) = (None, has_arrived.then(|| former.map_or(sample, follow)).or(former));
        }
        let next = acks.next_sequence();
        if self.next_sequence.replace(next).is_some_and(|former| former != next) {
            self.probe = self.probe.or(Some((next.wrapping_sub(1), tick)));
        }
    }
}
