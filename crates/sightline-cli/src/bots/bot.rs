//! One bot: a client that watches and acknowledges.

use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Channel, Client};
use sightline_net::Fleet;

enum Reader {
    Decoding(Box<Client>),
    Acknowledging(Acknowledger),
}

pub(super) struct Bot {
    reader: Reader,
    /// When its first payload arrived, and when it was last known to be connected.
    pub(super) stay: Option<(Duration, Duration)>,
    pub(super) bytes: u64,
    pub(super) decode_errors: u64,
}

impl Bot {
    pub(super) fn new(decodes: bool) -> Self {
        let reader = if decodes {
            Reader::Decoding(Box::default())
        } else {
            Reader::Acknowledging(Acknowledger::default())
        };
        Self { reader, stay: None, bytes: 0, decode_errors: 0 }
    }

    pub(super) fn receive(&mut self, now: Duration, channel: Channel, bytes: &[u8]) -> sightline::Result<()> {
        self.stay.get_or_insert((now, now)).1 = now;
        self.bytes += bytes.len() as u64;
        let outcome = match &mut self.reader {
            Reader::Decoding(client) => client.receive(now, channel, bytes),
            Reader::Acknowledging(acknowledger) => acknowledger.receive(channel, bytes),
        };
        outcome.inspect_err(|_| self.decode_errors += 1)
    }

    pub(super) fn play(&mut self, now: Duration, fleet: &mut Fleet, index: usize) {
        if let Some((_, latest)) = self.stay.as_mut().filter(|_| fleet.status(index).is_joined()) {
            *latest = now;
        }
        match &mut self.reader {
            Reader::Decoding(client) => {
                client.update(now);
                client.drain_changes().for_each(drop);
                fleet.send(index, client.flush());
            }
            Reader::Acknowledging(acknowledger) => {
                fleet.send(index, acknowledger.flush().map(|report| (Channel::Unreliable, report)));
            }
        }
    }

    pub(super) fn tick_rate(&self) -> Option<u32> {
        self.client()?.tick_rate()
    }

    pub(super) fn updates(&self) -> Option<u64> {
        self.client().map(Client::poses_received)
    }

    fn client(&self) -> Option<&Client> {
        if let Reader::Decoding(client) = &self.reader { Some(client) } else { None }
    }
}
