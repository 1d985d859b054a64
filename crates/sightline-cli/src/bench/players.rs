//! The client side of every connection. A few are real clients, and the rest only acknowledge.

use std::collections::HashMap;
use std::time::Duration;

use crc32fast::Hasher;
use sightline::{Channel, Client, Result, Server, ViewerId};

use crate::peer::Peer;

const REAL_CLIENTS: usize = 16;
/// The server gets the acks of a tick's payloads this many ticks later.
const ACK_DELAY: usize = 3;

struct Player {
    viewer: ViewerId,
    peer: Peer,
    /// Of all that it has received.
    checksum: Hasher,
}

/// All that the players sent in one tick.
#[derive(Default)]
struct Uplink {
    headers: Vec<Header>,
    bytes: Vec<u8>,
}

struct Header {
    viewer: ViewerId,
    channel: Channel,
    length: u32,
}

pub(super) struct Players {
    players: Vec<Player>,
    indices: HashMap<ViewerId, u32>,
    /// Oldest first.
    in_flight: [Uplink; ACK_DELAY],
}

impl Players {
    /// The real clients are spread evenly over `viewers`.
    pub(super) fn new(viewers: &[ViewerId]) -> Self {
        let ack_only = |&viewer| Player { viewer, peer: Peer::new(false), checksum: Hasher::new() };
        let mut players: Vec<_> = viewers.iter().map(ack_only).collect();
        for nth in 0..REAL_CLIENTS {
            players[nth * viewers.len() / REAL_CLIENTS].peer = Peer::new(true);
        }
        Self { players, indices: viewers.iter().copied().zip(0..).collect(), in_flight: Default::default() }
    }

    /// Hands the server the clients' payloads that arrive in this tick.
    pub(super) fn send(&self, server: &mut Server) -> Result<()> {
        let Uplink { headers, bytes } = &self.in_flight[0];
        let mut rest = bytes.as_slice();
        for &Header { viewer, channel, length } in headers {
            let payload = rest.split_off(..length as usize).expect("each header has its bytes");
            server.receive(viewer, channel, payload)?;
        }
        Ok(())
    }

    /// Delivers the last tick's payloads, and queues the clients' replies.
    pub(super) fn receive(&mut self, server: &Server, now: Duration) -> Result<()> {
        for payload in server.payloads() {
            let player = &mut self.players[self.indices[&payload.viewer] as usize];
            player.checksum.update(payload.bytes);
            player.peer.receive(now, payload.channel, payload.bytes)?;
        }

        self.in_flight.rotate_left(1);
        let [.., uplink] = &mut self.in_flight;
        uplink.headers.clear();
        uplink.bytes.clear();
        for Player { viewer, peer, .. } in &mut self.players {
            for (channel, bytes) in peer.reply(now) {
                uplink.headers.push(Header { viewer: *viewer, channel, length: bytes.len() as u32 });
                uplink.bytes.extend_from_slice(bytes);
            }
        }
        Ok(())
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = (ViewerId, &Client)> {
        self.players.iter().filter_map(|player| Some((player.viewer, player.peer.client()?)))
    }

    /// The CRC-32 of every payload byte so far, player by player, whatever order they were served in.
    pub(super) fn checksum(&self) -> u32 {
        let mut all = Hasher::new();
        self.players.iter().for_each(|player| all.combine(&player.checksum));
        all.finalize()
    }
}
