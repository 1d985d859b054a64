//! The end of a QUIC connection: why it came, and making sure that the other end hears of it.

use quinn_proto::{Connection, ConnectionError, Side, Transmit, TransportErrorCode};

use crate::closed::{CloseReason, Closed};
use crate::socket::Socket;

const REPEATS: u8 = 4;
/// Set in the first byte of a handshake's packets, whose address may be forged.
const LONG_HEADER: u8 = 0x80;

/// What a connection's error means to this `side` of it.
pub(crate) fn explain(error: &ConnectionError, side: Side) -> Closed {
    let is_tls_alert = |code: TransportErrorCode| u64::from(code) >> 8 == 1;
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let closed = Closed::received(close.error_code.into(), &close.reason);
            if side.is_server() { closed.by_client() } else { closed }
        }
        ConnectionError::ConnectionClosed(close)
            if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
        {
            Closed::new(CloseReason::Full, "the server takes no more connections at the moment")
        }
        ConnectionError::ConnectionClosed(close) if is_tls_alert(close.error_code) => {
            Closed::new(CloseReason::Tls, String::from_utf8_lossy(&close.reason))
        }
        ConnectionError::TransportError(own) if is_tls_alert(own.code) => {
            Closed::new(CloseReason::Tls, own.reason.trim_start_matches("unexpected error: "))
        }
        ConnectionError::TransportError(_) => Closed::malformed(error),
        ConnectionError::TimedOut => Closed::new(CloseReason::Lost, "the other end stopped answering"),
        _ => Closed::new(CloseReason::Lost, error),
    }
}

/// QUIC repeats a close only in reply to a packet, so a peer that had nothing to say would wait out its idle time.
#[derive(Default)]
pub(super) struct CloseRepeater {
    packet: Option<(Transmit, Vec<u8>)>,
    repeats: u8,
}

impl CloseRepeater {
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
