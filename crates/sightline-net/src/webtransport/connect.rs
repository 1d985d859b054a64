//! What a browser sends on its CONNECT stream: the request for a session, and then capsules.

use web_transport_proto::{ConnectRequest, Frame, VarInt};

use crate::closed::{CloseReason, Closed};

/// The most that a browser may send on it, in all.
const MAX_SESSION_BYTES: usize = 32 << 10;
const CLOSE_SESSION: u64 = 0x2843;

#[derive(Default)]
pub(crate) struct ConnectStream {
    is_requested: bool,
    /// Bytes that are not yet a whole frame.
    frames: Vec<u8>,
    /// The contents of data frames that are not yet a whole capsule.
    capsules: Vec<u8>,
    received: usize,
}

impl ConnectStream {
    /// Whether the browser has asked for a session.
    pub(crate) fn is_requested(&self) -> bool {
        self.is_requested
    }

    /// Takes the next bytes. An error is how the session ends, with the browser's close or with a fault.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Result<(), Closed> {
        self.received += bytes.len();
        if self.received > MAX_SESSION_BYTES {
            let message = "the HTTP/3 request is over the limit of 32 KiB";
            return Err(Closed::new(CloseReason::Oversized, message));
        }
        self.frames.extend_from_slice(bytes);
        let mut frames = self.frames.as_slice();
        while let Some((kind, contents, rest)) = split(frames) {
            // HTTP/3 has a server skip the frames that it doesn't know, wherever they stand.
            match (Frame(kind), self.is_requested) {
                (Frame::HEADERS | Frame::DATA, false) => {
                    ConnectRequest::decode(&mut frames)
                        .map_err(|error| Closed::malformed(format!("not a WebTransport request: {error}")))?;
                    self.is_requested = true;
                }
                (Frame::DATA, true) => self.capsules.extend_from_slice(contents),
                _ => {}
            }
            frames = rest;
        }
        self.frames.drain(..self.frames.len() - frames.len());
        self.read_capsules()
    }

    fn read_capsules(&mut self) -> Result<(), Closed> {
        let mut capsules = self.capsules.as_slice();
        while let Some((kind, contents, rest)) = split(capsules) {
            if kind.into_inner() == CLOSE_SESSION {
                let (code, message) =
                    contents.split_first_chunk().ok_or_else(|| Closed::malformed("a close has no code"))?;
                return Err(Closed::received(u32::from_be_bytes(*code).into(), message).by_client());
            }
            capsules = rest;
        }
        self.capsules.drain(..self.capsules.len() - capsules.len());
        Ok(())
    }
}

/// The type and contents of the first frame or capsule, and what follows it, if it is whole.
fn split(mut bytes: &[u8]) -> Option<(VarInt, &[u8], &[u8])> {
    let kind = VarInt::decode(&mut bytes).ok()?;
    let size = VarInt::decode(&mut bytes).ok()?.into_inner().try_into().ok()?;
    bytes.split_at_checked(size).map(|(contents, rest)| (kind, contents, rest))
}
