//! The native transport: messages on one QUIC stream, and QUIC's own datagrams.

pub(crate) mod close;
pub(crate) mod congestion;
pub(crate) mod stream;

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use quinn_proto::{Connection, Dir, Event as QuicEvent, StreamEvent};

use self::close::CloseRepeater;
use self::stream::MessageStream;
use crate::closed::Closed;
use crate::socket::Socket;
use crate::transport::{Datagram, Event, LinkStats, Transport};

pub(crate) const ALPN: &[u8] = b"sightline";
/// After a pause this long, a client pings to learn whether the server still knows it.
const PING_AFTER_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct QuicTransport {
    connection: Connection,
    stream: Option<MessageStream>,
    /// What the datagram queue has room for while it is empty.
    datagram_room: usize,
    is_congested: bool,
    /// A client's last turn to send. By the wall clock, since the other stands still while the machine sleeps.
    served_at: Option<SystemTime>,
    close: CloseRepeater,
}

impl QuicTransport {
    pub(crate) fn new(mut connection: Connection) -> Self {
        Self {
            datagram_room: connection.datagrams().send_buffer_space(),
            served_at: connection.side().is_client().then(SystemTime::now),
            connection,
            stream: None,
            is_congested: false,
            close: CloseRepeater::default(),
        }
    }

    pub(crate) fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.connection.rtt()
    }

    pub(crate) fn poll(&mut self) -> Option<Event> {
        let (side, is_handshaking) = (self.connection.side(), self.connection.is_handshaking());
        std::iter::from_fn(|| self.connection.poll()).find_map(|event| match event {
            QuicEvent::Connected => Some(Event::Connected),
            QuicEvent::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. }) => {
                (!is_handshaking).then_some(Event::Messages)
            }
            QuicEvent::DatagramReceived => Some(Event::Datagrams),
            QuicEvent::ConnectionLost { reason } => Some(Event::Closed(close::explain(&reason, side))),
            _ => None,
        })
    }

    /// Opens a client's message stream.
    pub(crate) fn open_stream(&mut self) -> Result<(), Closed> {
        let id = self.connection.streams().open(Dir::Bi);
        let id = id.ok_or_else(|| Closed::malformed("the server allows no stream"))?;
        self.stream = Some(MessageStream::new(id, Vec::new()));
        Ok(())
    }

    /// Reads the message stream, which is `opened` if the client has only just opened it.
    pub(crate) fn read_stream(&mut self, opened: Option<MessageStream>) -> Result<(), Closed> {
        let is_second = opened.is_some_and(|opened| self.stream.replace(opened).is_some());
        if is_second || self.connection.streams().accept(Dir::Bi).is_some() {
            return Err(Closed::malformed("a client may open only one stream"));
        }
        self.stream.iter_mut().for_each(|stream| stream.fill(&mut self.connection));
        Ok(())
    }

    pub(crate) fn end_stream(&mut self) {
        self.stream.iter().for_each(|stream| stream.finish(&mut self.connection));
    }

    /// Sends all that congestion control allows, and returns how many bytes that was.
    pub(crate) fn transmit(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) -> usize {
        if let Some(served_at) = &mut self.served_at
            && std::mem::replace(served_at, SystemTime::now()) + PING_AFTER_PAUSE < *served_at
        {
            self.connection.ping();
        }
        if self.connection.is_closed() {
            congestion::lift_window(&self.connection);
        }
        let mut sent = 0;
        while let Some(transmit) = self.connection.poll_transmit(now, socket.max_segments(), buffer) {
            socket.send(&transmit, buffer);
            sent += transmit.size;
            if self.connection.is_closed() {
                self.close.keep(transmit, buffer);
            }
            buffer.clear();
        }
        self.is_congested = self.connection.datagrams().send_buffer_space() < self.datagram_room;
        sent
    }

    /// Sends a closed connection's close, for the first time or again.
    pub(crate) fn transmit_close(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) {
        if self.connection.is_closed() && self.transmit(now, socket, buffer) == 0 {
            self.close.repeat(&self.connection, socket);
        }
    }
}

impl Transport for QuicTransport {
    fn address(&self) -> SocketAddr {
        self.connection.remote_address()
    }

    fn stats(&mut self) -> LinkStats {
        let path = self.connection.stats().path;
        LinkStats {
            round_trip: path.rtt,
            congestion_window: path.cwnd,
            max_datagram_size: self.connection.datagrams().max_size().unwrap_or_default(),
            packets_sent: path.sent_packets,
            packets_lost: path.lost_packets,
            bytes_lost: path.lost_bytes,
        }
    }

    fn fill(&mut self) -> Result<(), Closed> {
        let opened = self.connection.streams().accept(Dir::Bi);
        self.read_stream(opened.map(|id| MessageStream::new(id, Vec::new())))
    }

    fn next_message(&mut self, limit: usize) -> Result<Option<&[u8]>, Closed> {
        self.stream.as_mut().map_or(Ok(None), |stream| stream.next(limit))
    }

    fn next_datagram(&mut self) -> Option<Datagram> {
        self.connection.datagrams().recv().map(|bytes| Datagram { size: bytes.len(), payload: Some(bytes) })
    }

    fn send_message(&mut self, bytes: &[u8]) {
        self.stream.iter_mut().for_each(|stream| stream.push(bytes));
    }

    /// A client's datagram repeats the inputs of those before it, so it may push them out of a full queue.
    fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        let drops_oldest = self.connection.side().is_client();
        self.connection.datagrams().send(Bytes::copy_from_slice(bytes), drops_oldest).is_ok()
    }

    fn is_congested(&self) -> bool {
        self.is_congested
    }

    fn flush(&mut self) -> usize {
        self.stream.as_mut().map_or(0, |stream| stream.flush(&mut self.connection))
    }

    fn finish(&mut self) -> bool {
        self.connection.is_closed()
            || self.stream.as_ref().is_none_or(|it| it.is_delivered(&mut self.connection))
    }

    fn close(&mut self, closed: &Closed, now: Instant) {
        self.connection.close(now, closed.reason.code().into(), closed.message.clone().into());
        self.stream = None;
    }
}
