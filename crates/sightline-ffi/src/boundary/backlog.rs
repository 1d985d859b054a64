//! Keeps what the engine hands over only once, until the caller has had room for all of it.

use super::Result;
use super::list::{Bytes, List};
use crate::values::Extent;

pub(crate) struct Backlog<T> {
    items: Vec<T>,
    bytes: Vec<u8>,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: Vec::new() }
    }
}

impl<T: Copy> Backlog<T> {
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Extent {
        let offset = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        Extent { offset, length: bytes.len() }
    }

    pub(crate) fn append_text(&mut self, text: &str) -> Extent {
        let extent = self.append(text.as_bytes());
        self.bytes.push(0);
        extent
    }

    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.bytes.clear();
    }

    /// Calls `refill` only when empty. So a second try needs exactly the room that the first asked for, and a
    /// caller that never has room runs into the engine's own limits.
    pub(crate) fn deliver(&mut self, list: List<T>, bytes: Bytes, refill: impl FnOnce(&mut Self)) -> Result {
        if self.items.is_empty() {
            refill(self);
        }
        list.fill(self.items.iter().copied()).and(bytes.fill(&self.bytes))?;
        self.clear();
        Ok(())
    }
}
