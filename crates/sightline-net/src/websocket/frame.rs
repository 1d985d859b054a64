//! What each binary message of a WebSocket holds, as laid out in `docs/network.md`, and the WebSocket's life.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, Message};

use super::tunnel::Tunnel;
use super::upgrade::Upgrade;
use crate::closed::{CloseReason, Closed};

pub(super) const MAX_BODY_SIZE: usize = 16 << 10;
/// How long the other end gets to read a close. Whatever it sends after that is answered with a reset.
const LINGER_TIME: Duration = Duration::from_millis(500);

const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
const RECEIPT: u8 = 2;
const CLOSE: u8 = 3;

pub(super) enum Frame {
    Stream(Bytes),
    Datagram(Bytes),
    Receipt {
        taken: u32,
        held: Duration,
    },
    /// WebSocket's own close has too little room for a message.
    Close(Closed),
    /// WebSocket's own ping or pong.
    Control,
}

impl Frame {
    fn encode(&self) -> Vec<u8> {
        match self {
            Self::Stream(bytes) => [&[STREAM], &bytes[..]].concat(),
            Self::Datagram(bytes) => [&[DATAGRAM], &bytes[..]].concat(),
            Self::Receipt { taken, held } => {
                let held = u16::try_from(held.as_millis()).unwrap_or(u16::MAX);
                [&[RECEIPT][..], &taken.to_le_bytes(), &held.to_le_bytes()].concat()
            }
            Self::Close(closed) => [&[CLOSE, closed.reason.code() as u8], closed.message.as_bytes()].concat(),
            Self::Control => unreachable!("tungstenite writes those"),
        }
    }

    fn decode(bytes: &Bytes) -> Result<Self, Closed> {
        Ok(match bytes[..] {
            [STREAM, ..] => Self::Stream(bytes.slice(1..)),
            [DATAGRAM, ..] => Self::Datagram(bytes.slice(1..)),
            [RECEIPT, a, b, c, d, low, high] => Self::Receipt {
                taken: u32::from_le_bytes([a, b, c, d]),
                held: Duration::from_millis(u16::from_le_bytes([low, high]).into()),
            },
            [CLOSE, code, ref message @ ..] => Self::Close(Closed::received(code.into(), message)),
            _ => return Err(Closed::malformed("a WebSocket message is truncated, or of an unknown kind")),
        })
    }
}

enum Stage {
    Upgrading(Upgrade),
    Open(Box<WebSocketContext>),
    /// The socket stays until the other end has closed it too, or until this time.
    Closing(Instant),
}

/// A WebSocket that carries [`Frame`]s.
pub(super) struct Framed {
    tunnel: Tunnel,
    role: Role,
    stage: Stage,
}

impl Framed {
    pub(super) fn new(tunnel: Tunnel, upgrade: Upgrade) -> Self {
        Self { tunnel, role: upgrade.role(), stage: Stage::Upgrading(upgrade) }
    }

    pub(super) fn is_server(&self) -> bool {
        self.role == Role::Server
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_))
    }

    pub(super) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing(_))
    }

    pub(super) fn is_gone(&self, now: Instant) -> bool {
        matches!(self.stage, Stage::Closing(until) if now >= until || self.tunnel.has_ended())
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.tunnel.is_blocked()
    }

    /// Whether the last turn to read has left something.
    pub(super) fn has_more(&self) -> bool {
        self.tunnel.has_more()
    }

    /// Begins a turn to read, and moves the opening or the closing along. Returns whether it has just opened.
    pub(super) fn begin_turn(&mut self) -> Result<bool, Closed> {
        self.tunnel.begin_turn();
        let rest = match &mut self.stage {
            Stage::Upgrading(upgrade) => upgrade.advance(&mut self.tunnel)?,
            Stage::Open(_) => None,
            Stage::Closing(_) => {
                self.tunnel.discard();
                None
            }
        };
        let Some(rest) = rest else { return Ok(false) };
        let config = WebSocketConfig::default()
            .read_buffer_size(4096)
            .write_buffer_size(0)
            .max_frame_size(Some(1 + MAX_BODY_SIZE))
            .max_message_size(Some(1 + MAX_BODY_SIZE));
        self.stage = Stage::Open(WebSocketContext::from_partially_read(rest, self.role, Some(config)).into());
        Ok(true)
    }

    /// The next frame that has arrived, with its size.
    pub(super) fn next(&mut self) -> Result<Option<(Frame, usize)>, Closed> {
        let Stage::Open(context) = &mut self.stage else { return Ok(None) };
        match context.read(&mut self.tunnel) {
            Ok(Message::Binary(bytes)) => Ok(Some((Frame::decode(&bytes)?, bytes.len()))),
            Ok(Message::Ping(bytes) | Message::Pong(bytes)) => Ok(Some((Frame::Control, bytes.len()))),
            Ok(Message::Close(_)) | Err(Error::Protocol(ResetWithoutClosingHandshake)) => {
                Err(Closed::new(CloseReason::Lost, "the other end closed the connection"))
            }
            Ok(_) => Err(Closed::malformed("a WebSocket message is not binary")),
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(Error::Io(error)) => Err(Closed::new(CloseReason::Lost, error)),
            Err(Error::Capacity(_)) => {
                let message = format!("a WebSocket message is over the limit of {} bytes", 1 + MAX_BODY_SIZE);
                Err(Closed::new(CloseReason::Oversized, message))
            }
            Err(error) => Err(Closed::malformed(error)),
        }
    }

    /// Queues a frame for the next [`flush`](Self::flush), and returns its size.
    pub(super) fn send(&mut self, frame: &Frame) -> usize {
        let Stage::Open(context) = &mut self.stage else { return 0 };
        let bytes = frame.encode();
        let size = bytes.len();
        // The tunnel takes everything, so this fails only after the other end's close.
        let _ = context.write(&mut self.tunnel, Message::Binary(bytes.into()));
        size
    }

    pub(super) fn flush(&mut self) {
        self.tunnel.transmit();
    }

    pub(super) fn close(&mut self, closed: &Closed, now: Instant) {
        self.send(&Frame::Close(closed.clone()));
        match &mut self.stage {
            Stage::Open(context) => {
                _ = context
                    .close(&mut self.tunnel, Some(CloseFrame { code: CloseCode::Normal, reason: "".into() }))
            }
            Stage::Upgrading(_) => {}
            Stage::Closing(_) => return,
        }
        self.tunnel.end();
        self.stage = Stage::Closing(now + LINGER_TIME);
    }
}
