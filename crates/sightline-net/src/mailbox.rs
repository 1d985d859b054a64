//! What the game's thread and the network's threads say to each other. Neither ever waits for the other's work.

use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};

use sightline::{Channel, ViewerId};

use crate::closed::Closed;
use crate::handshake::{Acceptance, Ticket};
use crate::identity::Identity;
use crate::proof::Proof;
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

impl Command {
    pub(crate) fn peer(&self) -> Option<PeerId> {
        if let Self::Peer(peer, _) = self { Some(*peer) } else { None }
    }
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
    /// With a proof if it has spent a join token.
    New(Identity, Option<Proof>),
    Resume(Ticket),
    /// With another gateway's ticket, which the mesh has ruled good.
    Moved(Identity, Ticket),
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

/// What the game has for the network, sorted by thread.
#[derive(Default)]
pub(crate) struct Commands(Vec<ThreadCommands>);

#[derive(Default)]
struct ThreadCommands {
    batch: Batch<Command>,
    /// Whether the thread is so far behind that datagrams are not worth handing over.
    sheds_datagrams: bool,
}

impl Commands {
    pub(crate) fn new(threads: usize) -> Self {
        Self((0..threads).map(|_| ThreadCommands::default()).collect())
    }

    pub(crate) fn push(&mut self, peer: PeerId, command: PeerCommand) {
        self.0[peer.thread].batch.push(Command::Peer(peer, command));
    }

    /// Returns false if the payload was shed.
    pub(crate) fn send(&mut self, peer: PeerId, channel: Channel, bytes: &[u8]) -> bool {
        let thread = &mut self.0[peer.thread];
        let is_kept = !thread.sheds_datagrams || channel == Channel::Reliable;
        if is_kept {
            thread.batch.push_with(Command::Peer(peer, PeerCommand::Send(channel)), bytes);
        }
        is_kept
    }

    pub(crate) fn broadcast(&mut self, command: impl Fn() -> Command) {
        self.0.iter_mut().for_each(|thread| thread.batch.push(command()));
    }

    /// `post` empties a thread's batch, and returns whether the thread is too far behind to be given datagrams.
    pub(crate) fn post(&mut self, mut post: impl FnMut(usize, &mut Batch<Command>) -> bool) {
        for (number, thread) in self.0.iter_mut().enumerate() {
            thread.sheds_datagrams = post(number, &mut thread.batch);
        }
    }
}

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

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    pub(crate) fn drain(&mut self, mut visit: impl FnMut(T, &[u8])) {
        let mut rest = self.bytes.as_slice();
        for (item, size) in self.items.drain(..) {
            let bytes;
            (bytes, rest) = rest.split_at(size);
            // Another core wrote them.
            sightline::prefetch(&rest[..rest.len().min(size)]);
            visit(item, bytes);
        }
        self.bytes.clear();
    }

    /// Empties it into a mailbox. Returns whether that is overflowing.
    pub(crate) fn post(&mut self, mailbox: &Mailbox<T>) -> bool {
        let mut held = mailbox.lock().unwrap_or_else(PoisonError::into_inner);
        held.append(self);
        held.is_overflowing()
    }

    /// Empties it into a mailbox, or into nothing if that is overflowing.
    pub(crate) fn post_or_discard(&mut self, mailbox: &Mailbox<T>) {
        let mut held = mailbox.lock().unwrap_or_else(PoisonError::into_inner);
        if held.is_overflowing() { self.drain(|_, _| {}) } else { held.append(self) }
    }

    pub(crate) fn collect(&mut self, mailbox: &Mailbox<T>) {
        self.append(&mut mailbox.lock().unwrap_or_else(PoisonError::into_inner));
    }

    fn is_overflowing(&self) -> bool {
        self.bytes.len() + size_of_val(self.items.as_slice()) > OVERFLOW_SIZE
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
