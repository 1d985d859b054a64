//! Whole messages on a QUIC stream: each is a 32-bit length and then its bytes.

use std::collections::VecDeque;

use quinn_proto::{Connection, ReadError, StreamId, WriteError};

use crate::closed::{CloseReason, Closed};

/// The most that QUIC holds of a stream until it is acknowledged. The rest waits in the backlog.
pub(crate) const SEND_WINDOW: u64 = 512 << 10;
const LENGTH_SIZE: usize = size_of::<u32>();
/// What a buffer keeps after a burst.
const RESTING_CAPACITY: usize = 4096;

pub(crate) struct MessageStream {
    id: StreamId,
    inbound: Vec<u8>,
    /// How much of `inbound` has been handed out.
    consumed: usize,
    /// What flow control has not let QUIC take yet.
    backlog: VecDeque<u8>,
}

impl MessageStream {
    /// `inbound` is what has already been read from the stream.
    pub(crate) fn new(id: StreamId, inbound: Vec<u8>) -> Self {
        Self { id, inbound, consumed: 0, backlog: VecDeque::new() }
    }

    pub(crate) fn push(&mut self, message: &[u8]) {
        self.backlog.extend(u32::try_from(message.len()).unwrap_or(u32::MAX).to_le_bytes());
        self.backlog.extend(message);
    }

    /// Hands QUIC as much of the backlog as it takes, and returns the size of the rest.
    pub(crate) fn flush(&mut self, quic: &mut Connection) -> usize {
        while !self.backlog.is_empty() {
            match quic.send_stream(self.id).write(self.backlog.as_slices().0) {
                Ok(written @ 1..) => drop(self.backlog.drain(..written)),
                _ => return self.backlog.len(),
            }
        }
        self.backlog.shrink_to(RESTING_CAPACITY);
        0
    }

    /// Whether the other end has acknowledged every message, or will take no more.
    pub(crate) fn is_delivered(&self, quic: &mut Connection) -> bool {
        if !self.backlog.is_empty() {
            return false;
        }
        // quinn doesn't tell how much is unacknowledged, but a window of one byte has room only if nothing is.
        quic.set_send_window(1);
        let is_blocked = quic.send_stream(self.id).write(&[]) == Err(WriteError::Blocked);
        quic.set_send_window(SEND_WINDOW);
        !is_blocked
    }

    /// Ends the stream, once QUIC has all of it.
    pub(crate) fn finish(&self, quic: &mut Connection) {
        if self.backlog.is_empty() {
            // It fails only if the stream has ended already.
            let _ = quic.send_stream(self.id).finish();
        }
    }

    /// Takes what has arrived from QUIC. The stream's end means nothing: a browser resets it just before it says why.
    pub(crate) fn fill(&mut self, quic: &mut Connection) {
        self.inbound.drain(..std::mem::take(&mut self.consumed));
        if self.inbound.is_empty() {
            self.inbound.shrink_to(RESTING_CAPACITY);
        }
        read_available(quic, self.id, &mut self.inbound);
    }

    /// The next whole message. One over the limit is refused as soon as its length is known.
    pub(crate) fn next(&mut self, limit: usize) -> Result<Option<&[u8]>, Closed> {
        let Some((length, rest)) = self.inbound[self.consumed..].split_first_chunk() else { return Ok(None) };
        let length = u32::from_le_bytes(*length) as usize;
        if length > limit {
            let message = format!("a message has {length} bytes, which is over the limit of {limit}");
            return Err(Closed::new(CloseReason::Oversized, message));
        }
        Ok(rest.get(..length).inspect(|_| self.consumed += LENGTH_SIZE + length))
    }
}

/// Appends what has arrived, which flow control bounds. Returns whether the stream is still open.
pub(crate) fn read_available(quic: &mut Connection, id: StreamId, into: &mut Vec<u8>) -> bool {
    let mut stream = quic.recv_stream(id);
    let Ok(mut chunks) = stream.read(true) else { return false };
    let open = loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => into.extend_from_slice(&chunk.bytes),
            Err(ReadError::Blocked) => break true,
            Ok(None) | Err(ReadError::Reset(_)) => break false,
        }
    };
    // The new flow control credit leaves with the next packet.
    let _ = chunks.finalize();
    open
}
