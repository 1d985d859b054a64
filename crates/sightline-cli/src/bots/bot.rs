//! One bot: a client that watches and acknowledges.

use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Channel, Client};
use sightline_net::{CloseReason, Fleet};

use crate::peer::Peer;

/// A client takes megabytes for a large crowd, so only this many bots go on decoding once they meet one.
const CROWD_DECODERS: usize = 16;

pub(super) struct Bot {
    peer: Peer,
    /// Hears all that its client does, to take that one's place in a crowd.
    standby: Option<Acknowledger>,
    /// When its first payload arrived.
    joined_at: Option<Duration>,
    /// When it was last known to be connected.
    last_seen: Duration,
    pub(super) bytes: u64,
    pub(super) decode_errors: u64,
    pub(super) reconnects: u64,
    /// The poses that it received on its earlier connections.
    earlier_updates: u64,
}

impl Bot {
    pub(super) fn new(index: usize, decodes: bool) -> Self {
        let standby = (decodes && index >= CROWD_DECODERS).then(Acknowledger::default);
        let peer = Peer::new(decodes);
        Self {
            peer,
            standby,
            joined_at: None,
            last_seen: Duration::ZERO,
            bytes: 0,
            decode_errors: 0,
            reconnects: 0,
            earlier_updates: 0,
        }
    }

    /// Its client, while it decodes.
    pub(super) fn client(&self) -> Option<&Client> {
        self.peer.client()
    }

    pub(super) fn receive(&mut self, now: Duration, channel: Channel, bytes: &[u8]) -> sightline::Result<()> {
        self.joined_at.get_or_insert(now);
        self.last_seen = now;
        self.bytes += bytes.len() as u64;
        self.peer.receive(now, channel, bytes).inspect_err(|_| self.decode_errors += 1)?;
        self.standby.as_mut().map_or(Ok(()), |standby| standby.receive(channel, bytes))
    }

    /// How many poses it has received, if it decodes.
    pub(super) fn updates(&self) -> Option<u64> {
        Some(self.earlier_updates + self.client()?.poses_received())
    }

    /// Connects again if the server has asked for that, as a gateway does that stops.
    pub(super) fn follow(&mut self, fleet: &mut Fleet, index: usize) -> sightline_net::Result<()> {
        if fleet.status(index).closed().is_none_or(|closed| closed.reason != CloseReason::Reconnect) {
            return Ok(());
        }
        self.earlier_updates = self.updates().unwrap_or(0);
        self.reconnects += 1;
        self.peer.reset();
        self.standby.iter_mut().for_each(|standby| *standby = Acknowledger::default());
        fleet.reconnect(index)
    }

    pub(super) fn play(&mut self, now: Duration, fleet: &mut Fleet, index: usize) {
        if fleet.status(index).is_joined() {
            self.last_seen = now;
        }
        self.peer.update(now);
        let has_figures = |client: &Client| client.figures().next().is_some();
        if let Some(standby) = self.standby.take_if(|_| self.peer.client().is_some_and(has_figures)) {
            self.peer = Peer::AckOnly(standby);
        }
        fleet.send(index, self.peer.flush());
    }

    pub(super) fn time_connected(&self) -> Option<Duration> {
        Some(self.last_seen - self.joined_at?)
    }
}
