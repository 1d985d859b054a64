//! Messages to entities that wait on this worker: the game's own, and those that pass through.

use sightline::NetId;

use crate::error::{Error, Result};
use crate::id::NodeId;
use crate::message::EntityMessage;

const MAX_SIZE: usize = 64 << 10;
const MAX_HOPS: u8 = 32;
pub(crate) const MAX_WAITING: usize = 16_384;

#[derive(Debug, Default)]
pub(crate) struct Outbox(Vec<EntityMessage>);

impl Outbox {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn send(&mut self, from: NodeId, to: NetId, bytes: &[u8]) -> Result<()> {
        Error::check_limit("bytes in a message to an entity", bytes.len(), MAX_SIZE)?;
        Error::check_limit("waiting messages to entities", self.len() + 1, MAX_WAITING)?;
        self.0.push(EntityMessage { from, to, hops: 0, bytes: bytes.to_vec() });
        Ok(())
    }

    /// Queues another worker's message, or gives it back if it is over a limit.
    pub(crate) fn relay(&mut self, message: EntityMessage) -> Result<(), EntityMessage> {
        if message.hops >= MAX_HOPS || self.len() >= MAX_WAITING {
            return Err(message);
        }
        self.0.push(EntityMessage { hops: message.hops + 1, ..message });
        Ok(())
    }

    pub(crate) fn take(&mut self) -> Vec<EntityMessage> {
        std::mem::take(&mut self.0)
    }

    /// They go ahead of any that were sent since [`take`](Self::take).
    pub(crate) fn put_back(&mut self, messages: Vec<EntityMessage>) {
        self.0.splice(..0, messages);
    }
}
