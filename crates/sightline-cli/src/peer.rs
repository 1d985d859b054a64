//! The client side of a connection, for loads and benchmarks.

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

    /// Runs a frame, and returns the payloads for the server.
    pub(crate) fn reply(&mut self, now: Duration) -> impl Iterator<Item = (Channel, &[u8])> {
        let (payloads, acks) = match self {
            Self::Decoding(client) => {
                client.update(now);
                client.drain_changes().for_each(drop);
                (Some(client.flush()), None)
            }
            Self::AckOnly(acknowledger) => (None, acknowledger.flush()),
        };
        payloads.into_iter().flatten().chain(acks.map(|acks| (Channel::Unreliable, acks)))
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        if let Self::Decoding(client) = self { Some(client) } else { None }
    }
}
