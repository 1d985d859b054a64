//! The client side of every connection. A few are real clients, and the rest only acknowledge.

use std::collections::HashMap;
use std::time::Duration;

use crc32fast::Hasher;
use sightline::{Channel, Client, Result, Server, ViewerId};

use super::screen::{FrameTotals, Screen};
use crate::peer::Peer;

const REAL_CLIENTS: usize = 16;
/// The server gets the acks of a tick's payloads this many ticks later.
const ACK_DELAY: usize = 3;

struct Player {
    viewer: ViewerId,
    peer: Peer,
    /// Of all that it has received.
    checksum: Hasher,
    bytes_this_tick: usize,
    /// Only a real client has one.
    screen: Option<Box<Screen>>,
}

/// What reached the players, summed over ticks.
#[derive(Clone, Copy, Default)]
pub(super) struct Deliveries {
    pub(super) datagrams: u64,
    /// Client ticks whose payloads, on both channels together, are larger than a datagram may be.
    pub(super) oversized: u64,
    pub(super) drawn: FrameTotals,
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
    deliveries: Deliveries,
}

impl Players {
    /// The real clients are spread evenly over `viewers`.
    pub(super) fn new(viewers: &[ViewerId]) -> Self {
        let ack_only = |&viewer| Player {
            viewer,
            peer: Peer::new(false),
            checksum: Hasher::new(),
            bytes_this_tick: 0,
            screen: None,
        };
        let mut players: Vec<_> = viewers.iter().map(ack_only).collect();
        for nth in 0..REAL_CLIENTS {
            let player = &mut players[nth * viewers.len() / REAL_CLIENTS];
            (player.peer, player.screen) = (Peer::new(true), Some(Box::default()));
        }
        let indices = viewers.iter().copied().zip(0..).collect();
        Self { players, indices, in_flight: Default::default(), deliveries: Deliveries::default() }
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

    /// Delivers the last tick's payloads at `now`, has real clients draw until `next_tick`, and queues the replies.
    pub(super) fn receive(&mut self, server: &Server, now: Duration, next_tick: Duration) -> Result<()> {
        let Deliveries { datagrams, oversized, drawn } = &mut self.deliveries;
        for payload in server.payloads() {
            let player = &mut self.players[self.indices[&payload.viewer] as usize];
            player.checksum.update(payload.bytes);
            player.bytes_this_tick += payload.bytes.len();
            *datagrams += u64::from(payload.channel == Channel::Unreliable);
            match player.screen {
                Some(_) => Screen::receive(&mut player.peer, now, payload, drawn)?,
                None => player.peer.receive(now, payload.channel, payload.bytes)?,
            }
        }

        self.in_flight.rotate_left(1);
        let [.., uplink] = &mut self.in_flight;
        uplink.headers.clear();
        uplink.bytes.clear();
        let datagram_size = server.config().streaming.max_datagram_size as usize;
        for Player { viewer, peer, bytes_this_tick, screen, .. } in &mut self.players {
            *oversized += u64::from(std::mem::take(bytes_this_tick) > datagram_size);
            if let Some(screen) = screen {
                screen.draw_until(peer, next_tick, drawn);
            }
            for (channel, bytes) in peer.flush() {
                uplink.headers.push(Header { viewer: *viewer, channel, length: bytes.len() as u32 });
                uplink.bytes.extend_from_slice(bytes);
            }
        }
        Ok(())
    }

    /// What has been delivered since the last call.
    pub(super) fn take_deliveries(&mut self) -> Deliveries {
        std::mem::take(&mut self.deliveries)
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
