//! The browser's transport: as much HTTP/3 as it takes to give it one WebTransport session with one stream.
//!
//! The browser's unidirectional streams are left unread. They carry its settings, which change nothing
//! here, and QPACK instructions, of which there are none without a dynamic table.

mod connect;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, Dir, StreamId};
use web_transport_proto::{Capsule, ConnectResponse, Frame, Settings, VarInt};

use self::connect::ConnectStream;
use crate::closed::{CloseReason, Closed};
use crate::quic::{QuicTransport, read_available};
use crate::transport::{Datagram, LinkStats, Transport};

pub(crate) const ALPN: &[u8] = b"h3";
/// The CONNECT stream, and the one for messages.
pub(crate) const BIDIRECTIONAL_STREAMS: u8 = 2;
/// Control, two for QPACK, and one that a browser may open as grease.
pub(crate) const UNIDIRECTIONAL_STREAMS: u8 = 4;
const H3_NO_ERROR: u32 = 0x100;
/// Starts every datagram: the CONNECT stream's id, divided by four. That stream is the first.
const DATAGRAM_PREFIX: &[u8] = &[0];
/// How long a browser gets to read why its session ended, before the connection ends too.
const LINGER_TIME: Duration = Duration::from_millis(500);

/// What HTTP/3 adds to a QUIC connection.
#[derive(Default)]
pub(crate) struct Http3 {
    connect_id: Option<StreamId>,
    connect: ConnectStream,
    /// The message stream, and what has arrived of it, until its header is whole.
    opening: Option<(StreamId, Vec<u8>)>,
    closed_at: Option<Instant>,
}

impl Http3 {
    /// Starts HTTP/3 on a connection that has negotiated it.
    pub(crate) fn start(quic: &mut Connection) -> Result<Option<Self>, Closed> {
        let handshake = quic.crypto_session().handshake_data().and_then(|data| data.downcast().ok());
        if handshake.is_none_or(|data: Box<HandshakeData>| data.protocol.as_deref() != Some(ALPN)) {
            return Ok(None);
        }
        let control = quic.streams().open(Dir::Uni).ok_or_else(|| Closed::malformed("no control stream"))?;
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.encode(&mut bytes);
        write(quic, control, &bytes)?;
        Ok(Some(Self::default()))
    }

    pub(crate) fn handle_timeout(&self, quic: &mut Connection, now: Instant) {
        if self.closed_at.is_some_and(|at| now > at + LINGER_TIME) {
            quic.close(now, H3_NO_ERROR.into(), Bytes::new());
        }
    }

    /// Accepts the browser's streams, and reads the CONNECT stream.
    fn read(&mut self, quic: &mut Connection) -> Result<(), Closed> {
        while let Some(id) = quic.streams().accept(Dir::Bi) {
            match id.index() {
                0 => self.connect_id = Some(id),
                1 => self.opening = Some((id, Vec::new())),
                _ => return Err(Closed::malformed("a client may open only one stream")),
            }
        }
        let Some(id) = self.connect_id else { return Ok(()) };
        let (mut bytes, was_requested) = (Vec::new(), self.connect.is_requested());
        let is_open = read_available(quic, id, &mut bytes);
        let outcome = self.connect.read(&bytes);
        // Even a session that has ended already is answered, since its close follows the answer.
        if self.connect.is_requested() && !was_requested {
            let mut response = Vec::new();
            ConnectResponse::OK.encode(&mut response).map_err(Closed::malformed)?;
            write(quic, id, &response)?;
        }
        outcome?;
        if is_open { Ok(()) } else { Err(Closed::new(CloseReason::Lost, "the browser ended the session")) }
    }

    /// Reads the message stream's header. Once that is whole, the stream is QUIC's to read and write.
    fn open_stream(&mut self, quic: &mut QuicTransport, into: &mut Vec<u8>) -> Result<(), Closed> {
        let Some((id, bytes)) = self.opening.as_mut().filter(|_| self.connect.is_requested()) else {
            return Ok(());
        };
        read_available(&mut quic.connection, *id, bytes);
        let mut rest = bytes.as_slice();
        let (Ok(kind), Ok(session)) = (Frame::decode(&mut rest), VarInt::decode(&mut rest)) else {
            return Ok(());
        };
        if kind != Frame::WEBTRANSPORT || session.into_inner() != 0 {
            return Err(Closed::malformed("the second stream is not of the WebTransport session"));
        }
        into.extend_from_slice(rest);
        self.opening.take().map_or(Ok(()), |(id, _)| quic.set_stream(id))
    }
}

pub(crate) struct WebTransport<'a> {
    pub(crate) http3: &'a mut Http3,
    pub(crate) quic: &'a mut QuicTransport,
}

impl Transport for WebTransport<'_> {
    fn address(&self) -> SocketAddr {
        self.quic.address()
    }

    fn stats(&mut self) -> LinkStats {
        let mut stats = self.quic.stats();
        stats.max_datagram_size = stats.max_datagram_size.saturating_sub(DATAGRAM_PREFIX.len());
        stats
    }

    fn read(&mut self, into: &mut Vec<u8>) -> Result<(), Closed> {
        self.http3.read(&mut self.quic.connection)?;
        self.http3.open_stream(self.quic, into)?;
        self.quic.read(into)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.quic.write(bytes)
    }

    fn next_datagram(&mut self) -> Option<Datagram> {
        let Datagram { size, mut payload } = self.quic.next_datagram()?;
        let session = VarInt::decode(payload.as_mut()?).map(VarInt::into_inner);
        Some(Datagram { size, payload: payload.filter(|_| matches!(session, Ok(0))) })
    }

    fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        self.quic.connection.datagrams().send([DATAGRAM_PREFIX, bytes].concat().into(), false).is_ok()
    }

    fn is_congested(&self) -> bool {
        self.quic.is_congested()
    }

    /// A browser drops what its page has not read, so acks prove nothing. The page answers the stream's end with a goodbye.
    fn finish(&mut self) -> bool {
        self.quic.end_stream();
        false
    }

    /// Ends the session in the way that lets a page read the reason, or else the connection.
    fn close(&mut self, closed: &Closed, now: Instant) {
        let Some(id) = self.http3.connect_id.filter(|_| self.http3.connect.is_requested()) else {
            return self.quic.close(closed, now);
        };
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code: closed.reason.code(), reason: closed.message.clone() }
            .encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        frame.append(&mut capsule);
        self.http3.closed_at = Some(now);
        let quic = &mut self.quic.connection;
        // A stalled message stream has used up the send window.
        quic.set_send_window(u64::MAX);
        if write(quic, id, &frame).is_err() || quic.send_stream(id).finish().is_err() {
            self.quic.close(closed, now);
        }
    }
}

/// No browser's flow control window is too small for these few bytes.
fn write(quic: &mut Connection, id: StreamId, bytes: &[u8]) -> Result<(), Closed> {
    match quic.send_stream(id).write(bytes) {
        Ok(written) if written == bytes.len() => Ok(()),
        _ => Err(Closed::malformed("the client leaves no room for an HTTP/3 frame")),
    }
}
