//! One bot: a client that watches and acknowledges.

use std::time::Duration;

use sightline::Channel;
use sightline_net::Fleet;

use crate::peer::Peer;

pub(super) struct Bot {
    pub(super) peer: Peer,
    /// When its first payload arrived.
    joined_at: Option<Duration>,
    /// When it was last known to be connected.
    last_seen: Duration,
    pub(super) bytes: u64,
    pub(super) decode_errors: u64,
}

impl Bot {
    pub(super) fn new(peer: Peer) -> Self {
        Self { peer, joined_at: None, last_seen: Duration::ZERO, bytes: 0, decode_errors: 0 }
    }

    pub(super) fn receive(&mut self, now: Duration, channel: Channel, bytes: &[u8]) -> sightline::Result<()> {
        self.joined_at.get_or_insert(now);
        self.last_seen = now;
        self.bytes += bytes.len() as u64;
        self.peer.receive(now, channel, bytes).inspect_err(|_| self.decode_errors += 1)
    }

    pub(super) fn play(&mut self, now: Duration, fleet: &mut Fleet, index: usize) {
        if fleet.status(index).is_joined() {
            self.last_seen = now;
        }
        self.peer.update(now);
        fleet.send(index, self.peer.flush());
    }

    pub(super) fn time_connected(&self) -> Option<Duration> {
        Some(self.last_seen - self.joined_at?)
    }
}
