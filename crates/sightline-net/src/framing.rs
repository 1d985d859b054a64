//! Whole messages on a transport's stream: each is a 32-bit length and then its bytes.

use std::collections::VecDeque;

use crate::closed::{CloseReason, Closed};

const LENGTH_SIZE: usize = size_of::<u32>();
/// What a buffer keeps after a burst.
const RESTING_CAPACITY: usize = 4096;

#[derive(Default)]
pub(crate) struct MessageStream {
    inbound: Vec<u8>,
    /// How much of `inbound` has been handed out.
    consumed: usize,
    /// What flow control has not let the transport take yet.
    backlog: VecDeque<u8>,
}

impl MessageStream {
    pub(crate) fn push(&mut self, message: &[u8]) {
        self.backlog.extend(u32::try_from(message.len()).unwrap_or(u32::MAX).to_le_bytes());
        self.backlog.extend(message);
    }

    /// Hands `write` as much of the backlog as it takes, and returns the size of the rest.
    pub(crate) fn flush(&mut self, mut write: impl FnMut(&[u8]) -> usize) -> usize {
        while !self.backlog.is_empty() {
            match write(self.backlog.as_slices().0) {
                0 => return self.backlog.len(),
                written => drop(self.backlog.drain(..written)),
            }
        }
        self.backlog.shrink_to(RESTING_CAPACITY);
        0
    }

    /// Where to append what arrives.
    pub(crate) fn inbound(&mut self) -> &mut Vec<u8> {
        self.inbound.drain(..std::mem::take(&mut self.consumed));
        if self.inbound.is_empty() {
            self.inbound.shrink_to(RESTING_CAPACITY);
        }
        &mut self.inbound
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
