//! The native transport: one QUIC stream, and QUIC's own datagrams.

pub(crate) mod congestion;

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use quinn_proto::{
    Connection, ConnectionError, ConnectionStats, Dir, Event as QuicEvent, ReadError, Side, StreamEvent,
    StreamId, Transmit, TransportErrorCode as Code, WriteError,
};

use crate::closed::{CloseReason, Closed};
use crate::socket::Socket;
use crate::socket::group::LONG_HEADER;
use crate::transport::{Datagram, Event, LinkStats, Transport};

pub(crate) const ALPN: &[u8] = b"sightline";
/// The most that QUIC holds of a stream until it is acknowledged.
pub(crate) const SEND_WINDOW: u64 = 512 << 10;
/// After a pause this long, a client pings to learn whether the server still knows it.
const PING_AFTER_PAUSE: Duration = Duration::from_secs(1);
/// QUIC repeats a close only in reply to a packet, so a peer that had nothing to say would wait out its idle time.
const CLOSE_REPEATS: u8 = 4;

pub(crate) struct QuicTransport {
    pub(crate) connection: Connection,
    stream: Option<StreamId>,
    /// What the datagram queue has room for while it is empty.
    datagram_room: usize,
    is_congested: bool,
    /// A client's last turn to send. By the wall clock, since an `Instant` stands still while the machine sleeps.
    served_at: Option<SystemTime>,
    close_packet: Option<(Transmit, Vec<u8>)>,
    close_repeats: u8,
}

impl QuicTransport {
    pub(crate) fn new(mut connection: Connection) -> Self {
        Self {
            datagram_room: connection.datagrams().send_buffer_space(),
            served_at: connection.side().is_client().then(SystemTime::now),
            connection,
            stream: None,
            is_congested: false,
            close_packet: None,
            close_repeats: 0,
        }
    }

    pub(crate) fn poll(&mut self) -> Option<Event> {
        let (side, is_handshaking) = (self.connection.side(), self.connection.is_handshaking());
        std::iter::from_fn(|| self.connection.poll()).find_map(|event| match event {
            QuicEvent::Connected => Some(Event::Connected),
            QuicEvent::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => {
                (!is_handshaking).then_some(Event::StreamReadable)
            }
            QuicEvent::DatagramReceived => Some(Event::DatagramReceived),
            QuicEvent::ConnectionLost { reason } => Some(Event::Closed(explain(&reason, side))),
            _ => None,
        })
    }

    /// Names the stream that carries the messages.
    pub(crate) fn set_stream(&mut self, id: StreamId) -> Result<(), Closed> {
        let is_first = self.stream.replace(id).is_none();
        if is_first { Ok(()) } else { Err(Closed::malformed("a client may open only one stream")) }
    }

    pub(crate) fn end_stream(&mut self) {
        // It fails only if the stream has ended already.
        let _ = self.stream.map(|id| self.connection.send_stream(id).finish());
    }

    /// Sends all that congestion control allows, and returns how many bytes that was.
    pub(crate) fn transmit(&mut self, now: Instant, socket: &mut Socket) -> usize {
        if let Some(served_at) = &mut self.served_at
            && std::mem::replace(served_at, SystemTime::now()) + PING_AFTER_PAUSE < *served_at
        {
            self.connection.ping();
        }
        let is_closed = self.connection.is_closed();
        let mut send_all = || {
            let mut sent = 0;
            while let Some((transmit, bytes)) = socket.send_next(&mut self.connection, now) {
                sent += transmit.size;
                // A handshake's packets are never repeated, since their address may be forged.
                if self.connection.is_closed() && bytes.first().is_some_and(|first| first & LONG_HEADER == 0)
                {
                    self.close_packet = Some((transmit, bytes.to_vec()));
                }
            }
            sent
        };
        let sent = if is_closed { congestion::without_window(send_all) } else { send_all() };
        self.is_congested = self.connection.datagrams().send_buffer_space() < self.datagram_room;
        sent
    }

    /// Sends a closed connection's close, for the first time or again.
    pub(crate) fn transmit_close(&mut self, now: Instant, socket: &mut Socket) {
        if self.connection.is_closed()
            && self.transmit(now, socket) == 0
            && let Some((transmit, bytes)) = &self.close_packet
            && self.close_repeats < CLOSE_REPEATS
            && !self.connection.is_drained()
            && self.connection.stats().frame_rx.connection_close == 0
        {
            socket.send(transmit, bytes);
            self.close_repeats += 1;
        }
    }
}

impl Transport for QuicTransport {
    fn address(&self) -> SocketAddr {
        // A dual-stack socket gives an IPv4 address in the form of an IPv6 one.
        let mut address = self.connection.remote_address();
        address.set_ip(address.ip().to_canonical());
        address
    }

    fn stats(&mut self) -> LinkStats {
        let ConnectionStats { path, udp_rx, .. } = self.connection.stats();
        LinkStats {
            round_trip: path.rtt,
            congestion_window: path.cwnd,
            max_datagram_size: self.connection.datagrams().max_size().unwrap_or_default(),
            packets_sent: path.sent_packets,
            packets_received: udp_rx.datagrams,
            packets_lost: path.lost_packets,
            bytes_lost: path.lost_bytes,
        }
    }

    /// The stream's end means nothing. A browser resets it just before it says why it is leaving.
    fn read(&mut self, into: &mut Vec<u8>) -> Result<(), Closed> {
        while let Some(id) = self.connection.streams().accept(Dir::Bi) {
            self.set_stream(id)?;
        }
        self.stream.inspect(|&id| _ = read_available(&mut self.connection, id, into));
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.stream.and_then(|id| self.connection.send_stream(id).write(bytes).ok()).unwrap_or(0)
    }

    fn next_datagram(&mut self) -> Option<Datagram> {
        self.connection.datagrams().recv().map(|bytes| Datagram { size: bytes.len(), payload: Some(bytes) })
    }

    /// A client's datagram repeats the inputs of those before it, so it may push them out of a full queue.
    fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        let drops_oldest = self.connection.side().is_client();
        self.connection.datagrams().send(Bytes::copy_from_slice(bytes), drops_oldest).is_ok()
    }

    fn is_congested(&self) -> bool {
        self.is_congested
    }

    fn finish(&mut self) -> bool {
        let Some(id) = self.stream else { return true };
        // quinn doesn't tell how much is unacknowledged, but a window of one byte has room only if nothing is.
        self.connection.set_send_window(1);
        let is_blocked = self.connection.send_stream(id).write(&[]) == Err(WriteError::Blocked);
        self.connection.set_send_window(SEND_WINDOW);
        !is_blocked
    }

    fn close(&mut self, closed: &Closed, now: Instant) {
        self.connection.close(now, closed.reason.code().into(), closed.message.clone().into());
    }
}

/// Appends what has arrived, which flow control bounds. Returns whether the stream is still open.
pub(crate) fn read_available(quic: &mut Connection, id: StreamId, into: &mut Vec<u8>) -> bool {
    let mut stream = quic.recv_stream(id);
    let Ok(mut chunks) = stream.read(true) else { return false };
    let is_open = loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => into.extend_from_slice(&chunk.bytes),
            Err(ReadError::Blocked) => break true,
            Ok(None) | Err(ReadError::Reset(_)) => break false,
        }
    };
    // The new flow control credit leaves with the next packet.
    let _ = chunks.finalize();
    is_open
}

/// What a connection's error means to this `side` of it.
pub(crate) fn explain(error: &ConnectionError, side: Side) -> Closed {
    let is_tls_alert = |code: Code| u64::from(code) >> 8 == 1;
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let closed = Closed::received(close.error_code.into(), &close.reason);
            if side.is_server() { closed.by_client() } else { closed }
        }
        ConnectionError::ConnectionClosed(close) if close.error_code == Code::CONNECTION_REFUSED => {
            Closed::turned_away()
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
