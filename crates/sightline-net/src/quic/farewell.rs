//! Repeating a close that has not been answered.
//!
//! QUIC repeats one only in reply to a packet, so a peer that had nothing to say would wait out its idle time.

use quinn_proto::{Connection, Transmit};

use super::Socket;

const REPEATS: u8 = 4;
/// Set in the first byte of a handshake's packets, whose address may be forged.
const LONG_HEADER: u8 = 0x80;

#[derive(Default)]
pub(super) struct Farewell {
    packet: Option<(Transmit, Vec<u8>)>,
    repeats: u8,
}

impl Farewell {
    /// Takes note of what a closed connection has sent.
    pub(super) fn keep(&mut self, transmit: Transmit, bytes: &[u8]) {
        if bytes.first().is_some_and(|first| first & LONG_HEADER == 0) {
            self.packet = Some((transmit, bytes.to_vec()));
        }
    }

    pub(super) fn repeat(&mut self, quic: &Connection, socket: &Socket) {
        if let Some((transmit, bytes)) = &self.packet
            && self.repeats < REPEATS
            && !quic.is_drained()
            && quic.stats().frame_rx.connection_close == 0
        {
            socket.send(transmit, bytes);
            self.repeats += 1;
        }
    }
}
