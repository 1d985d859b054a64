//! What the game's thread and the network's say to each other. Neither ever waits for the other's work.

use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};

use sightline::{Channel, ViewerId};

use crate::closed::Closed;
use crate::handshake::{Acceptance, Identity, Ticket};
use crate::transport::{LinkStats, PeerId};

/// A reader that leaves this much untaken has stopped, and its writer sheds what it can.
const OVERFLOW_SIZE: usize = 32 << 20;

/// From the game to the network.
pub(crate) enum Command {
    Peer(PeerId, PeerCommand),
    /// The tick's payloads are all there.
    EndTick,
    Shutdown(Closed),
}

pub(crate) enum PeerCommand {
    Accept(ViewerId, Box<Acceptance>),
    /// Has a payload attached.
    Send(Channel),
    Close(Closed),
}

/// From the network to the game, about a connection that has said hello.
pub(crate) enum PeerEvent {
    Hello(Box<JoinRequest>),
    /// Has a payload attached.
    Received(PeerId, ViewerId, Channel),
    Sampled(PeerId, ViewerId, LinkSample),
    Closed(PeerId, Closed),
}

pub(crate) struct JoinRequest {
    pub(crate) peer: PeerId,
    pub(crate) address: SocketAddr,
    pub(crate) login: Login,
}

pub(crate) enum Login {
    New(Identity),
    Resume(Ticket),
}

/// How a client's link has done since the last sample.
#[derive(Clone, Copy)]
pub(crate) struct LinkSample {
    pub(crate) address: SocketAddr,
    pub(crate) stats: LinkStats,
    /// Payload bytes per second that the game had for it.
    pub(crate) demand: f64,
    /// Those that got through, if it shed datagrams or lost most of its packets.
    pub(crate) goodput: Option<f64>,
}

pub(crate) type Mailbox<T> = Mutex<Batch<T>>;

/// Items in order, each with bytes attached, in two buffers that are reused.
pub(crate) struct Batch<T> {
    items: Vec<(T, usize)>,
    bytes: Vec<u8>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: Vec::new() }
    }
}

impl<T> Batch<T> {
    pub(crate) fn push(&mut self, item: T) {
        self.push_with(item, &[]);
    }

    pub(crate) fn push_with(&mut self, item: T, bytes: &[u8]) {
        self.items.push((item, bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    pub(crate) fn drain(&mut self, mut visit: impl FnMut(T, &[u8])) {
        let mut rest = self.bytes.as_slice();
        for (item, size) in self.items.drain(..) {
            visit(item, &rest[..size]);
            rest = &rest[size..];
        }
        self.bytes.clear();
    }

    /// Empties it into a mailbox. Returns whether that is overflowing.
    pub(crate) fn post(&mut self, mailbox: &Mailbox<T>) -> bool {
        let mut held = mailbox.lock().unwrap_or_else(PoisonError::into_inner);
        held.append(self);
        held.bytes.len() + size_of_val(held.items.as_slice()) > OVERFLOW_SIZE
    }

    pub(crate) fn collect(&mut self, mailbox: &Mailbox<T>) {
        self.append(&mut mailbox.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Moves everything out of `other`, without copying if this one is empty.
    fn append(&mut self, other: &mut Self) {
        if self.items.is_empty() {
            return std::mem::swap(self, other);
        }
        self.items.append(&mut other.items);
        self.bytes.append(&mut other.bytes);
    }
}
