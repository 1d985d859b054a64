//! The client side of a connection, for loads, benchmarks and replays.

use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Channel, Client, Result};

pub(crate) enum Peer {
    Decoding(Box<Client>),
    /// Far cheaper, and the server can't tell.
    AckOnly(Acknowledger),
}

impl Peer {
    pub(crate) fn new(decodes: bool) -> Self {
        if decodes { Self::Decoding(Box::default()) } else { Self::AckOnly(Acknowledger::default()) }
    }

    pub(crate) fn receive(&mut self, now: Duration, channel: Channel, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Decoding(client) => client.receive(now, channel, bytes),
            Self::AckOnly(acknowledger) => acknowledger.receive(channel, bytes),
        }
    }

    /// Forgets all that it was sent, for a new connection.
    pub(crate) fn reset(&mut self) {
        *self = Self::new(self.client().is_some());
    }

    /// Brings a decoding client's poses to `now`.
    pub(crate) fn update(&mut self, now: Duration) {
        if let Self::Decoding(client) = self {
            client.update(now);
            client.drain_changes().for_each(drop);
        }
    }

    /// The payloads for the server since the last call.
    pub(crate) fn flush(&mut self) -> impl Iterator<Item = (Channel, &[u8])> {
        let (payloads, acks) = match self {
            Self::Decoding(client) => (Some(client.flush()), None),
            Self::AckOnly(acknowledger) => (None, acknowledger.flush()),
        };
        payloads.into_iter().flatten().chain(acks.map(|acks| (Channel::Unreliable, acks)))
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        if let Self::Decoding(client) = self { Some(client) } else { None }
    }
}
