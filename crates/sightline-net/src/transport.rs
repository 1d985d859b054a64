//! The seam between the join and the network. Each side knows the other only through these traits.
//!
//! A new transport implements [`Transport`] for one connection, and [`Port`] for the socket that they arrive on.
//! Each network thread has a port of its own.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use mio::{Registry, Token, Waker};

use crate::closed::Closed;

/// One secure connection, with a reliable stream of bytes and unreliable datagrams. Its methods touch only buffers.
pub(crate) trait Transport {
    /// Where the other end is now.
    fn address(&self) -> SocketAddr;
    fn stats(&mut self) -> LinkStats;
    /// The bytes per second that the link has carried since the last call, if it was saturated. The `estimate` goes by
    /// what was shed and lost, and stands unless the transport has measured better.
    fn goodput(&mut self, estimate: Option<f64>) -> Option<f64> {
        estimate
    }
    /// Appends what has arrived on the stream.
    fn read(&mut self, into: &mut Vec<u8>) -> Result<(), Closed>;
    /// Returns how many of the bytes the stream has taken, which flow control limits.
    fn write(&mut self, bytes: &[u8]) -> usize;
    fn next_datagram(&mut self) -> Option<Datagram>;
    /// Returns whether the datagram was queued.
    fn send_datagram(&mut self, bytes: &[u8]) -> bool;
    /// Whether datagrams were left in the queue when it last sent.
    fn is_congested(&self) -> bool;
    /// Says that nothing more will be written. Returns whether a close can no longer overtake the stream.
    fn finish(&mut self) -> bool;
    /// Tells the other end why the connection ends, unless it has ended already.
    fn close(&mut self, closed: &Closed, now: Instant);
}

pub(crate) struct Datagram {
    /// As it arrived, which is what counts against the sender's rate.
    pub(crate) size: usize,
    /// `None` if it is addressed to something other than the game.
    pub(crate) payload: Option<Bytes>,
}

/// What a transport has measured. The counts run from the start of the connection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkStats {
    pub(crate) round_trip: Duration,
    pub(crate) congestion_window: u64,
    pub(crate) max_datagram_size: usize,
    pub(crate) packets_sent: u64,
    pub(crate) packets_received: u64,
    pub(crate) packets_lost: u64,
    pub(crate) bytes_lost: u64,
}

/// What has happened on a [`Transport`].
pub(crate) enum Event {
    Connected,
    StreamReadable,
    DatagramReceived,
    Closed(Closed),
}

/// What a [`Port`] runs on each of its connections: one end of the join.
pub(crate) trait Protocol {
    /// What all of a thread's connections share.
    type Shared;

    fn handle(&mut self, event: &Event, env: &mut Env<'_, Self::Shared>);
    /// Called before the connection sends, and at least once in every sweep.
    fn prepare(&mut self, env: &mut Env<'_, Self::Shared>);
    /// While it is, all that it has to send can wait for its next tick.
    fn is_playing(&self) -> bool;
}

/// All that a [`Protocol`] can reach during a call.
pub(crate) struct Env<'a, S> {
    pub(crate) peer: PeerId,
    pub(crate) transport: &'a mut dyn Transport,
    pub(crate) shared: &'a mut S,
    pub(crate) now: Instant,
}

pub(crate) type Visitor<'a, P> = &'a mut dyn FnMut(&mut P, &mut Env<'_, <P as Protocol>::Shared>);

/// A non-blocking socket and its connections. To *serve* a connection is to run its timers and let it send.
///
/// A packet costs far more than its bytes. So a connection in play is read whenever packets arrive, but served
/// once a tick, and its acks and retransmissions ride with that tick's payloads. One that is joining, closing or has
/// more to send is *urgent*: it answers at once, and keeps its timers.
pub(crate) trait Port<P: Protocol> {
    /// Makes a poll of `registry` return when there is something to receive. So does `waker`, from any thread.
    fn register(&mut self, registry: &Registry, token: Token, waker: &Arc<Waker>) -> io::Result<()>;
    /// How many connections it has, those that are closing included.
    fn connections(&self) -> usize;
    /// Takes in the packets that wait. Returns false if it had to leave some.
    fn receive(&mut self, shared: &mut P::Shared) -> bool;
    /// The oldest connection attempt that has no [`answer`](Self::answer) yet.
    fn next_attempt(&self) -> Option<Attempt>;
    /// Carries out the verdict on that attempt. An error is why an accepted one failed at once.
    fn answer(&mut self, verdict: Verdict<P>, shared: &mut P::Shared) -> Result<(), Closed>;
    /// Asks for the memory of the connections that are served `next`, in that order. Thousands don't fit in any cache.
    fn prefetch(&self, _next: &[PeerId]) {}
    /// Calls `visitor` on a connection, if it is one of this port's.
    fn visit(&mut self, peer: PeerId, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>);
    /// Serves a connection, if it is one of this port's.
    fn serve(&mut self, peer: PeerId, now: Instant, shared: &mut P::Shared);
    /// Serves those that at `time` had gone unserved for `max_wait`, or for a sweep's period if they are urgent.
    /// One with nothing to do may wait longer.
    fn sweep(&mut self, time: Instant, max_wait: Duration, shared: &mut P::Shared);
    /// Serves the urgent connections whose timers are due. Returns the next timer, if that is before the next sweep.
    fn handle_timeouts(&mut self, shared: &mut P::Shared) -> Option<Instant>;
    /// Sends what it has held back for a batch. Its thread calls it before it waits.
    fn flush(&mut self) {}
}

/// A client's first packet, before anything is spent on it.
pub(crate) struct Attempt {
    pub(crate) address: SocketAddr,
    /// Whether the client has shown that it receives at that address.
    pub(crate) is_validated: bool,
    pub(crate) may_retry: bool,
}

pub(crate) enum Verdict<P> {
    Accept(P),
    /// Has the client validate its address by trying again, and keeps nothing meanwhile.
    Retry,
    Refuse,
}

/// Names one connection. No other has the same id, on any port or at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PeerId {
    /// The number of the network thread that has its port. A client's is 0.
    pub(crate) thread: usize,
    /// Where its port keeps it.
    pub(crate) index: usize,
    serial: u64,
}

impl PeerId {
    pub(crate) fn new(thread: usize, index: usize) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        Self { thread, index, serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed) }
    }
}
