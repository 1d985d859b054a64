//! As much HTTP/3 as it takes to give a browser one WebTransport session with one stream.
//!
//! The browser's unidirectional streams are left unread. They carry its settings, which change nothing
//! here, and QPACK instructions, of which there are none without a dynamic table.

mod session;

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, Dir, StreamId};
use web_transport_proto::{Capsule, ConnectResponse, Frame, Settings, VarInt};

use self::session::SessionStream;
use crate::quic::{MessageStream, read_available};
use crate::{CloseReason, Closed};

pub(crate) const ALPN: &[u8] = b"h3";
/// The session's own, and the one for messages.
pub(crate) const BIDIRECTIONAL_STREAMS: u8 = 2;
/// Control, two for QPACK, and one that a browser may open to keep servers tolerant.
pub(crate) const UNIDIRECTIONAL_STREAMS: u8 = 4;
pub(crate) const NO_ERROR: u32 = 0x100;
/// Starts every datagram: the session's stream id, divided by four. The session is the first request.
pub(crate) const DATAGRAM_PREFIX: &[u8] = &[0];

#[derive(Default)]
pub(crate) struct WebTransport {
    session: Option<StreamId>,
    said: SessionStream,
    /// The message stream, and what has arrived of it, until its header is whole.
    opening: Option<(StreamId, Vec<u8>)>,
}

impl WebTransport {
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

    /// Follows the session's stream. Returns the message stream, once, when the browser has opened it.
    pub(crate) fn advance(&mut self, quic: &mut Connection) -> Result<Option<MessageStream>, Closed> {
        while let Some(id) = quic.streams().accept(Dir::Bi) {
            match id.index() {
                0 => self.session = Some(id),
                1 => self.opening = Some((id, Vec::new())),
                _ => return Err(Closed::malformed("a client may open only one stream")),
            }
        }
        let Some(session) = self.session else { return Ok(None) };
        let (mut bytes, was_requested) = (Vec::new(), self.said.is_requested());
        let open = read_available(quic, session, &mut bytes);
        let outcome = self.said.read(&bytes);
        // Even a session that has ended already is answered, since its close follows the answer.
        if self.said.is_requested() && !was_requested {
            let mut response = Vec::new();
            ConnectResponse::OK.encode(&mut response).map_err(Closed::malformed)?;
            write(quic, session, &response)?;
        }
        outcome?;
        if !open {
            return Err(Closed::new(CloseReason::Lost, "the browser ended the session"));
        }
        if self.said.is_requested() { self.open_messages(quic) } else { Ok(None) }
    }

    /// Ends the session in the way that lets a page read the reason. Returns false if that can't be done.
    pub(crate) fn close(&self, quic: &mut Connection, closed: &Closed) -> bool {
        let Some(session) = self.session.filter(|_| self.said.is_requested()) else { return false };
        let (mut capsule, mut frame) = (Vec::new(), Vec::new());
        Capsule::CloseWebTransportSession { code: closed.reason.code(), reason: closed.message.clone() }
            .encode(&mut capsule);
        Frame::DATA.encode(&mut frame);
        VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
        frame.append(&mut capsule);
        // A stalled message stream has used up the send window.
        quic.set_send_window(u64::MAX);
        write(quic, session, &frame).is_ok() && quic.send_stream(session).finish().is_ok()
    }

    fn open_messages(&mut self, quic: &mut Connection) -> Result<Option<MessageStream>, Closed> {
        let Some((id, bytes)) = &mut self.opening else { return Ok(None) };
        read_available(quic, *id, bytes);
        let mut rest = bytes.as_slice();
        let (Ok(kind), Ok(session)) = (Frame::decode(&mut rest), VarInt::decode(&mut rest)) else {
            return Ok(None);
        };
        if kind != Frame::WEBTRANSPORT || session.into_inner() != 0 {
            return Err(Closed::malformed("the second stream is not of the WebTransport session"));
        }
        let stream = MessageStream::new(*id, rest.to_vec());
        self.opening = None;
        Ok(Some(stream))
    }
}

/// A datagram's payload, if it belongs to the session.
pub(crate) fn unwrap_datagram(mut datagram: Bytes) -> Option<Bytes> {
    (VarInt::decode(&mut datagram).ok()?.into_inner() == 0).then_some(datagram)
}

/// No browser's flow control window is too small for these few bytes.
fn write(quic: &mut Connection, id: StreamId, bytes: &[u8]) -> Result<(), Closed> {
    match quic.send_stream(id).write(bytes) {
        Ok(written) if written == bytes.len() => Ok(()),
        _ => Err(Closed::malformed("the client leaves no room for an HTTP/3 frame")),
    }
}
