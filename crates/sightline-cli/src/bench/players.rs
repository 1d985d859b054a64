//! The far end of every connection: a few real clients, and stand-ins that only acknowledge.

use std::collections::HashMap;
use std::time::Duration;

use crc32fast::Hasher;
use sightline::sim::Acknowledger;
use sightline::{Channel, Client, Result, Server, ViewerId};

const REAL_CLIENTS: usize = 16;
/// What answers the payloads of one tick is read this many ticks later.
const ACK_DELAY: usize = 3;

enum End {
    Real(Box<Client>),
    StandIn(Acknowledger),
}

struct Player {
    viewer: ViewerId,
    end: End,
    /// Of all that it has received.
    checksum: Hasher,
}

/// All that the players sent in one tick.
#[derive(Default)]
struct Answers {
    /// Each with its length in `bytes`.
    headers: Vec<(ViewerId, Channel, u32)>,
    bytes: Vec<u8>,
}

pub(super) struct Players {
    players: Vec<Player>,
    indices: HashMap<ViewerId, u32>,
    /// Oldest first.
    in_flight: [Answers; ACK_DELAY],
}

impl Players {
    /// The real clients are spread evenly over `viewers`.
    pub(super) fn new(viewers: &[ViewerId]) -> Self {
        let stand_in =
            |&viewer| Player { viewer, end: End::StandIn(Acknowledger::default()), checksum: Hasher::new() };
        let mut players: Vec<_> = viewers.iter().map(stand_in).collect();
        for nth in 0..REAL_CLIENTS {
            players[nth * viewers.len() / REAL_CLIENTS].end = End::Real(Box::default());
        }
        Self { players, indices: viewers.iter().copied().zip(0..).collect(), in_flight: Default::default() }
    }

    /// Hands the server the answers that arrive in this tick.
    pub(super) fn answer(&self, server: &mut Server) -> Result<()> {
        let Answers { headers, bytes } = &self.in_flight[0];
        let mut rest = bytes.as_slice();
        for &(viewer, channel, length) in headers {
            let answer;
            (answer, rest) = rest.split_at(length as usize);
            server.receive(viewer, channel, answer)?;
        }
        Ok(())
    }

    /// Delivers the last tick's payloads, and sends the answers on their way.
    pub(super) fn receive(&mut self, server: &Server, now: Duration) -> Result<()> {
        for payload in server.payloads() {
            let player = &mut self.players[self.indices[&payload.viewer] as usize];
            player.checksum.update(payload.bytes);
            match &mut player.end {
                End::Real(client) => client.receive(now, payload.channel, payload.bytes)?,
                End::StandIn(stand_in) => stand_in.receive(payload.channel, payload.bytes)?,
            }
        }

        self.in_flight.rotate_left(1);
        let [.., answers] = &mut self.in_flight;
        answers.headers.clear();
        answers.bytes.clear();
        for Player { viewer, end, .. } in &mut self.players {
            let mut send = |channel, bytes: &[u8]| {
                answers.headers.push((*viewer, channel, bytes.len() as u32));
                answers.bytes.extend_from_slice(bytes);
            };
            match end {
                End::Real(client) => {
                    client.update(now);
                    client.drain_changes().for_each(drop);
                    client.flush().for_each(|(channel, bytes)| send(channel, bytes));
                }
                End::StandIn(stand_in) => {
                    stand_in.flush().into_iter().for_each(|bytes| send(Channel::Unreliable, bytes));
                }
            }
        }
        Ok(())
    }

    pub(super) fn count(&self) -> usize {
        self.players.len()
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = (ViewerId, &Client)> {
        self.players.iter().filter_map(|player| match &player.end {
            End::Real(client) => Some((player.viewer, &**client)),
            End::StandIn(_) => None,
        })
    }

    /// The CRC-32 of every payload byte so far, player by player, whatever order they were served in.
    pub(super) fn checksum(&self) -> u32 {
        let mut all = Hasher::new();
        self.players.iter().for_each(|player| all.combine(&player.checksum));
        all.finalize()
    }
}
