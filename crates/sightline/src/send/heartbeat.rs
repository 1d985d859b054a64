//! When a viewer is sent a datagram although there is nothing to put in it.
//!
//! While things move, each datagram promises the next, and the client's clock waits for that. So it can tell a
//! server that hitches from a world that rests. While nothing moves, datagrams only keep the clocks together.

use std::time::Duration;

use super::acks::AckTracker;
use crate::publish::Frame;
use crate::time::Tick;

/// The longest silence, in seconds. It is short of what lets markers expire, for a viewer that has any.
const LONGEST_SILENCE: u64 = 5;
const LONGEST_SILENCE_WITH_MARKERS: u64 = 2;
/// While something is unacked, the ack of a later datagram is what reveals its loss.
const PROBES_PER_SECOND: u64 = 10;
/// A server that is this many ticks off its schedule says so at once.
const SLIP: f64 = 1.5;

#[derive(Debug, Default)]
pub(super) struct Heartbeat {
    /// The last datagram's tick and time.
    tick: Tick,
    time: Duration,
    /// The tick by which the next is promised.
    promised: Option<Tick>,
    /// The sequence number of a datagram that ended the client's wait, and that no other will follow soon.
    awaited: Option<u32>,
}

impl Heartbeat {
    pub(super) fn start(&mut self, frame: &Frame<'_>) {
        (self.tick, self.time) = (frame.tick, frame.now);
    }

    /// Whether a datagram has to go in this tick, given whether the viewer has `markers` and something else `is_open`: an input
    /// that is owed a receipt, or pages that are owed an ack.
    pub(super) fn is_due(&self, frame: &Frame<'_>, acks: &AckTracker, markers: bool, is_open: bool) -> bool {
        let (tick, second) = (frame.tick, frame.second());
        let silence = tick - self.tick;
        let is_unacked = self.awaited.is_some_and(|sequence| !acks.has_ack_since(sequence));
        let slip = (frame.now - self.time).as_secs_f64() * second as f64 - silence as f64;
        self.promised.is_some_and(|promised| tick >= promised)
            || silence >= second * if markers { LONGEST_SILENCE_WITH_MARKERS } else { LONGEST_SILENCE }
            || silence >= second / PROBES_PER_SECOND
                && (is_open || is_unacked || slip.abs() > SLIP || acks.is_waiting(tick, second / 2))
    }

    pub(super) fn has_promised(&self) -> bool {
        self.promised.is_some()
    }

    /// Notes that this tick's datagrams begin with `sequence`, and promise another within `next_in` ticks.
    #[inline]
    pub(super) fn note(&mut self, frame: &Frame<'_>, acks: &AckTracker, sequence: u32, next_in: u8) {
        let tick = frame.tick;
        let ends_wait = self.promised.is_some_and(|promised| tick >= promised || next_in == 0);
        let unacked = self.awaited.filter(|&sequence| !acks.has_ack_since(sequence));
        self.awaited = if next_in == 1 { None } else { ends_wait.then_some(sequence).or(unacked) };
        self.promised = (next_in != 0).then(|| tick + u64::from(next_in));
        self.start(frame);
    }
}
