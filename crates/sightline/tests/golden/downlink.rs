//! A link that delays some messages, and loses, delays and doubles some datagrams, by the number of their tick.

use std::time::Duration;

use serde_json::Value;
use sightline::{Channel, Client, Result, Server};

use super::payload;

pub(super) struct Downlink {
    /// The ticks at which a payload of some tick arrives: none if it is lost, and two if it is duplicated.
    arrivals: fn(u64, Channel) -> Vec<u64>,
    in_flight: Vec<(u64, Channel, Vec<u8>)>,
    last_message_due: u64,
}

impl Default for Downlink {
    fn default() -> Self {
        Self::new(of_a_bad_link)
    }
}

impl Downlink {
    pub(super) fn new(arrivals: fn(u64, Channel) -> Vec<u64>) -> Self {
        Self { arrivals, in_flight: Vec::new(), last_message_due: 0 }
    }

    /// Takes the server's payloads, gives the client those that arrive on this tick, and lists them.
    pub(super) fn carry(
        &mut self,
        tick: u64,
        now: Duration,
        server: &Server,
        client: &mut Client,
    ) -> Result<Vec<Value>> {
        for sent in server.payloads() {
            for mut due in (self.arrivals)(tick, sent.channel) {
                if sent.channel == Channel::Reliable {
                    due = due.max(self.last_message_due);
                    self.last_message_due = due;
                }
                self.in_flight.push((due, sent.channel, sent.bytes.to_vec()));
            }
        }
        let arrived = self.in_flight.extract_if(.., |(due, ..)| *due == tick);
        arrived
            .map(|(_, channel, bytes)| {
                client.receive(now, channel, &bytes).map(|()| payload(channel, &bytes))
            })
            .collect()
    }
}

fn of_a_bad_link(tick: u64, channel: Channel) -> Vec<u64> {
    match (channel, tick % 11) {
        (Channel::Reliable, _) => vec![tick + if tick % 10 == 5 { 3 } else { 0 }],
        (_, 2) => vec![],
        (_, 6) => vec![tick + 4],
        (_, 9) => vec![tick, tick + 1],
        _ => vec![tick],
    }
}
