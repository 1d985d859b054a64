//! Carries a client's inputs, or its messages, to the game once each and in order, whichever worker has it.
//!
//! The gateway keeps each item until the game has taken it, and sends the rest again to the player's next
//! worker. So a handover carries only a count.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The most items that are on their way or unread. The rest wait in the gateway's server.
const WINDOW: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Batch<T> {
    /// Items before this one will never be sent again.
    oldest: u64,
    first: u64,
    items: Vec<T>,
}

impl<T> Batch<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

/// The gateway's end.
#[derive(Debug)]
pub(crate) struct SendWindow<T> {
    oldest: u64,
    untaken: VecDeque<T>,
    /// How many of those the present worker has been sent.
    sent: usize,
}

impl<T> Default for SendWindow<T> {
    fn default() -> Self {
        Self { oldest: 0, untaken: VecDeque::new(), sent: 0 }
    }
}

impl<T: Clone> SendWindow<T> {
    /// Takes as many from `source` as there is room for, and returns all that are unsent.
    pub(crate) fn send(&mut self, source: impl FnMut() -> Option<T>) -> Batch<T> {
        self.untaken.extend(std::iter::from_fn(source).take(WINDOW - self.untaken.len()));
        let sent = std::mem::replace(&mut self.sent, self.untaken.len());
        let items = self.untaken.range(sent..).cloned().collect();
        Batch { oldest: self.oldest, first: self.oldest + sent as u64, items }
    }

    pub(crate) fn confirm(&mut self, taken: u64) {
        let count = taken.saturating_sub(self.oldest).min(self.untaken.len() as u64);
        self.untaken.drain(..count as usize);
        (self.oldest, self.sent) = (self.oldest + count, self.sent.saturating_sub(count as usize));
    }

    /// Whether the game has taken every item.
    pub(crate) fn is_empty(&self) -> bool {
        self.untaken.is_empty()
    }

    pub(crate) fn resend_all(&mut self) {
        self.sent = 0;
    }
}

/// The worker's end.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct ReceiveWindow<T> {
    taken: u64,
    #[serde(skip, default = "VecDeque::new")]
    unread: VecDeque<T>,
}

impl<T> Default for ReceiveWindow<T> {
    fn default() -> Self {
        Self { taken: 0, unread: VecDeque::new() }
    }
}

impl<T> ReceiveWindow<T> {
    pub(crate) fn receive(&mut self, batch: Batch<T>) {
        // The game took those on a worker that has died since.
        if batch.oldest > self.taken {
            *self = Self { taken: batch.oldest, unread: VecDeque::new() };
        }
        let expected = self.taken.saturating_add(self.unread.len() as u64);
        if let Some(known) = expected.checked_sub(batch.first) {
            self.unread.extend(batch.items.into_iter().skip(known as usize).take(WINDOW - self.unread.len()));
        }
    }

    pub(crate) fn take(&mut self) -> Option<T> {
        self.unread.pop_front().inspect(|_| self.taken = self.taken.saturating_add(1))
    }

    pub(crate) fn waiting(&self) -> usize {
        self.unread.len()
    }

    pub(crate) fn taken(&self) -> u64 {
        self.taken
    }
}
