//! What the game's thread and the network's say to each other. Neither ever waits for the other's work.

use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sightline::{Channel, ViewerId};

use super::survey::Path;
use crate::Closed;
use crate::admission::Identity;
use crate::handshake::{Acceptance, Ticket};
use crate::quic::PeerId;

/// A reader that leaves this much untaken has stopped, and its writer sheds what it can.
const OVERFLOW_SIZE: usize = 32 << 20;

/// From the game to the network.
pub(super) enum Order {
    Accept(PeerId, ViewerId, Box<Acceptance>),
    /// Has a payload attached.
    Send(PeerId, Channel),
    Close(PeerId, Closed),
    /// The tick's payloads are all there.
    EndTick,
    Shutdown(Closed),
}

/// From the network to the game.
pub(super) enum Report {
    Hello(Box<Caller>),
    /// Has a payload attached.
    Received(PeerId, ViewerId, Channel),
    Path(PeerId, ViewerId, Path),
    /// A connection that has said hello is over.
    Closed(PeerId, Closed),
}

/// A connection that has said hello.
pub(super) struct Caller {
    pub(super) peer: PeerId,
    pub(super) address: SocketAddr,
    pub(super) applicant: Applicant,
}

pub(super) enum Applicant {
    Identified(Identity),
    Returning(Ticket),
}

/// Items in order, each with bytes attached, in two buffers that are reused.
pub(super) struct Batch<T> {
    items: Vec<(T, usize)>,
    bytes: Vec<u8>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: Vec::new() }
    }
}

impl<T> Batch<T> {
    pub(super) fn push(&mut self, item: T) {
        self.push_with(item, &[]);
    }

    pub(super) fn push_with(&mut self, item: T, bytes: &[u8]) {
        self.items.push((item, bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    pub(super) fn drain(&mut self, mut visit: impl FnMut(T, &[u8])) {
        let mut rest = self.bytes.as_slice();
        for (item, size) in self.items.drain(..) {
            visit(item, &rest[..size]);
            rest = &rest[size..];
        }
        self.bytes.clear();
    }

    /// Moves everything out of `other`, without copying if this one is empty.
    fn append(&mut self, other: &mut Self) {
        if self.is_empty() {
            return std::mem::swap(self, other);
        }
        self.items.append(&mut other.items);
        self.bytes.append(&mut other.bytes);
    }
}

pub(super) struct Mailbox<T>(Mutex<Batch<T>>);

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Mailbox<T> {
    /// Empties `batch` into the mailbox. Returns whether that is overflowing.
    pub(super) fn post(&self, batch: &mut Batch<T>) -> bool {
        let mut held = self.lock();
        held.append(batch);
        held.bytes.len() + size_of_val(held.items.as_slice()) > OVERFLOW_SIZE
    }

    pub(super) fn collect(&self, into: &mut Batch<T>) {
        into.append(&mut self.lock());
    }

    fn lock(&self) -> MutexGuard<'_, Batch<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(super) struct Mail {
    pub(super) orders: Mailbox<Order>,
    pub(super) reports: Mailbox<Report>,
}
