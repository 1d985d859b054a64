//! Many clients' connections, driven by their caller's thread.

mod backoff;
mod destination;
mod lookup;
mod member;
mod ports;
mod race;

use std::fmt;
use std::time::{Duration, Instant};

use sightline::Channel;

use self::member::Member;
use self::ports::Ports;
use crate::cadence::Cadence;
use crate::closed::{CloseReason, Closed};
use crate::endpoint::target::Target;
use crate::error::Result;
use crate::handshake::Credential;
use crate::join::client::ClientEvent;
use crate::status::Status;
use crate::transport_kind::TransportKind;

/// How often a fleet that is being dropped looks for the answers to its goodbyes.
const DRAIN_PERIOD: Duration = Duration::from_millis(2);

/// Connections to one server that share a thread and a few sockets, for bots and load tests.
/// A single player wants a [`Connection`](crate::Connection).
///
/// They are numbered from 0 in the order of [`connect`](Self::connect); any other index panics.
/// On each tick, [`receive`](Self::receive) once and then [`send`](Self::send) for each.
/// Dropping the fleet says goodbye on all of them, and waits up to 2 s for that to arrive.
///
/// One that is unanswered or turned away as full [tries again](Target::retry_time). One that has joined and is lost,
/// or is [asked to reconnect](CloseReason::Reconnect), stays closed, so that the caller can count it, reset its client
/// and [`reconnect`](Self::reconnect).
pub struct Fleet {
    ports: Ports,
    members: Vec<Member>,
    cadence: Cadence,
}

impl Fleet {
    /// A fleet with no connections yet.
    pub fn new(target: &Target) -> Self {
        Self { ports: Ports::new(target), members: Vec::new(), cadence: Cadence::new() }
    }

    /// Starts one more connection, and returns its index.
    pub fn connect(&mut self, credential: Credential) -> Result<usize> {
        let index = self.members.len();
        let mut member = Member::new(index, credential, &self.ports);
        member.start(&mut self.ports)?;
        self.members.push(member);
        Ok(index)
    }

    /// Starts a connection over on another socket, to resume its player within the server's grace time, there or at
    /// one of its [alternates](crate::Alternate). If it has no place to resume, it tries its credential again.
    pub fn reconnect(&mut self, index: usize) -> Result<()> {
        let member = &mut self.members[index];
        member.close(Closed::new(CloseReason::Lost, "the client is reconnecting"), &mut self.ports);
        member.start(&mut self.ports)
    }

    /// Reconnects one that was joined until it closed for a resumable reason, if its target says to.
    pub(crate) fn resume_if_lost(&mut self, index: usize) {
        if self.ports.target().reconnects && self.members[index].can_resume() {
            // Without a socket it tries again later, and its status tells the outcome.
            let _ = self.reconnect(index);
        }
    }

    /// Says goodbye on a connection, after the messages that it has been given. Later calls to
    /// [`receive`](Self::receive), or dropping the fleet, see that through.
    pub fn close(&mut self, index: usize) {
        self.members[index].close(Closed::goodbye(), &mut self.ports);
    }

    /// Moves the connections to another fleet, and counts them here as having said goodbye.
    pub(crate) fn detach(&mut self) -> Self {
        let mut other = Self::new(self.ports.target());
        std::mem::swap(&mut other.ports, &mut self.ports);
        other.members = self.members.clone();
        self.members.iter_mut().for_each(|member| member.end(Closed::goodbye()));
        other
    }

    /// How many connections have been started.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether none has.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// How far a connection had come at the last [`receive`](Self::receive).
    pub fn status(&self, index: usize) -> &Status {
        self.members[index].status()
    }

    /// While a connection is connecting again, how its last try or its last stay ended.
    pub fn last_failure(&self, index: usize) -> Option<&Closed> {
        self.members[index].last_failure()
    }

    /// What a connection is joined over.
    pub fn transport(&self, index: usize) -> Option<TransportKind> {
        Some(self.members[index].joined()?.kind())
    }

    /// A connection's smoothed round-trip time, while it is joined.
    pub fn round_trip(&self, index: usize) -> Option<Duration> {
        self.ports.round_trip(self.members[index].joined()?)
    }

    /// Passes each payload that has arrived to `deliver`, with its connection's index, and moves
    /// handshakes and timers along. If `deliver` refuses a reliable message, that connection closes.
    pub fn receive(&mut self, mut deliver: impl FnMut(usize, Channel, &[u8]) -> sightline::Result<()>) {
        let (now, ports) = (Instant::now(), &mut self.ports);
        self.cadence.tick(now);
        ports.receive(now, self.cadence.max_wait());
        for (index, peer, event) in std::mem::take(&mut ports.events) {
            let member = &mut self.members[index];
            match event {
                ClientEvent::Connected => member.handle_connected(peer, ports),
                ClientEvent::Closed(closed) => member.handle_closed(peer, closed, ports),
                _ if !member.is_on(peer) => {}
                ClientEvent::Accepted(acceptance) => member.handle_accepted(acceptance, ports),
                ClientEvent::Alternates(alternates) => member.set_alternates(alternates, ports),
                ClientEvent::Received(channel, bytes) => match (deliver(index, channel, &bytes), channel) {
                    (Ok(()), _) => {}
                    (Err(error), Channel::Reliable) => member.close(Closed::malformed(error), ports),
                    (Err(error), Channel::Unreliable) => tracing::debug!(%error, "datagram ignored"),
                },
            }
        }
        self.members.iter_mut().for_each(|member| member.advance(ports, now));
    }

    /// Sends what [`Client::flush`](sightline::Client::flush) returned, in one packet if it fits.
    /// A connection that isn't joined drops it. A report without inputs may wait for a later call, or for
    /// [`receive`](Self::receive), so that one leaves every 120 ms or so.
    pub fn send<'a>(&mut self, index: usize, payloads: impl IntoIterator<Item = (Channel, &'a [u8])>) {
        let Some(link) = self.members[index].joined() else { return };
        self.ports.send(link, payloads.into_iter());
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        (0..self.len()).for_each(|index| self.close(index));
        while self.ports.is_draining() {
            std::thread::sleep(DRAIN_PERIOD);
            self.receive(|_, _, _| Ok(()));
        }
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet")
            .field("server", &self.ports.target().address())
            .field("len", &self.len())
            .finish()
    }
}
