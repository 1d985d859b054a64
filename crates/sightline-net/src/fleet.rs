//! Many clients' connections, driven by their caller's thread.

use std::fmt;
use std::time::{Duration, Instant};

use sightline::{Channel, PlayerId};

use crate::cadence::Cadence;
use crate::closed::{CloseReason, Closed};
use crate::endpoint::Endpoint;
use crate::endpoint::target::Target;
use crate::error::Result;
use crate::handshake::{Acceptance, Credential, Hello, Ticket};
use crate::join::client::{ClientEvent, ClientEvents, ClientJoin};
use crate::socket::Socket;
use crate::transport::{PeerId, Port, Visitor};

/// Few enough that a tick's packets for all of them fit a socket's default buffer.
const CONNECTIONS_PER_SOCKET: usize = 64;
/// How often a fleet that is being dropped looks for the answers to its goodbyes.
const DRAIN_PERIOD: Duration = Duration::from_millis(2);

/// How far a client's connection has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is waiting for the server, or for the game's answer.
    Connecting,
    /// The game has accepted it as this player.
    Joined(PlayerId),
    /// It is over.
    Closed(Closed),
}

impl Status {
    /// Whether payloads flow.
    pub fn is_joined(&self) -> bool {
        matches!(self, Self::Joined(_))
    }

    /// How it ended, if it has.
    pub fn closed(&self) -> Option<&Closed> {
        if let Self::Closed(closed) = self { Some(closed) } else { None }
    }
}

/// What outlasts a reconnection.
#[derive(Clone)]
struct Member {
    peer: PeerId,
    status: Status,
    credential: Credential,
    ticket: Option<Ticket>,
}

/// Connections to one server that share a thread and a few sockets, for bots and load tests.
/// A single player wants a [`Connection`](crate::Connection).
///
/// They are numbered from 0 in the order of [`connect`](Self::connect); any other index panics.
/// On each tick, [`receive`](Self::receive) once and then [`send`](Self::send) for each.
/// Dropping the fleet says goodbye on all of them, and waits up to 2 s for that to arrive.
pub struct Fleet {
    target: Target,
    endpoints: Vec<Endpoint<ClientJoin>>,
    members: Vec<Member>,
    events: ClientEvents,
    cadence: Cadence,
}

impl Fleet {
    /// A fleet with no connections yet.
    pub fn new(target: &Target) -> Self {
        let (endpoints, members, events) = Default::default();
        Self { target: target.clone(), endpoints, members, events, cadence: Cadence::new() }
    }

    /// Starts one more connection, and returns its index.
    pub fn connect(&mut self, credential: Credential) -> Result<usize> {
        let index = self.members.len();
        let peer = self.open(index, Hello::Join(credential.clone()))?;
        self.members.push(Member { peer, status: Status::Connecting, credential, ticket: None });
        Ok(index)
    }

    /// Starts a connection over, to resume its player within the server's grace time.
    /// If it has no place to resume, it tries its credential again.
    pub fn reconnect(&mut self, index: usize) -> Result<()> {
        self.close_with(index, Closed::new(CloseReason::Lost, "the client is reconnecting"));
        self.events.retain(|(about, _)| *about != index);
        let Member { ticket, credential, .. } = &self.members[index];
        let hello = ticket.clone().map_or_else(|| Hello::Join(credential.clone()), Hello::Resume);
        self.members[index].peer = self.open(index, hello)?;
        self.members[index].status = Status::Connecting;
        Ok(())
    }

    /// Says goodbye on a connection, after the messages that it has been given. Later calls to
    /// [`receive`](Self::receive), or dropping the fleet, see that through.
    pub fn close(&mut self, index: usize) {
        self.close_with(index, Closed::goodbye());
    }

    /// Moves the connections to another fleet, and counts them here as having said goodbye.
    pub(crate) fn detach(&mut self) -> Self {
        let mut other = Self::new(&self.target);
        (other.endpoints, other.members) = (std::mem::take(&mut self.endpoints), self.members.clone());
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
        &self.members[index].status
    }

    /// A connection's smoothed round-trip time, while it is joined.
    pub fn round_trip(&self, index: usize) -> Option<Duration> {
        let member = Some(&self.members[index]).filter(|member| member.status.is_joined())?;
        self.endpoints[index / CONNECTIONS_PER_SOCKET].round_trip(member.peer)
    }

    /// Passes each payload that has arrived to `deliver`, with its connection's index, and moves
    /// handshakes and timers along. If `deliver` refuses a reliable message, that connection closes.
    pub fn receive(&mut self, mut deliver: impl FnMut(usize, Channel, &[u8]) -> sightline::Result<()>) {
        let now = Instant::now();
        self.cadence.tick(now);
        for position in 0..self.endpoints.len() {
            let (endpoint, mut events) = (&mut self.endpoints[position], std::mem::take(&mut self.events));
            endpoint.receive(&mut events);
            endpoint.handle_timeouts(&mut events);
            endpoint.sweep(now, self.cadence.max_wait(), &mut events);
            for (index, event) in events.drain(..) {
                let member = &mut self.members[index];
                match event {
                    _ if member.status.closed().is_some() => {}
                    ClientEvent::Accepted(Acceptance { player, ticket }) => {
                        (member.status, member.ticket) = (Status::Joined(player), Some(ticket));
                    }
                    ClientEvent::Received(channel, bytes) => match (deliver(index, channel, &bytes), channel)
                    {
                        (Ok(()), _) => {}
                        (Err(error), Channel::Reliable) => self.close_with(index, Closed::malformed(error)),
                        (Err(error), Channel::Unreliable) => tracing::debug!(%error, "datagram ignored"),
                    },
                    ClientEvent::Closed(closed) => member.end(closed),
                }
            }
            self.events = events;
        }
    }

    /// Sends what [`Client::flush`](sightline::Client::flush) returned, in one packet if it fits.
    /// A connection that isn't joined drops it.
    pub fn send<'a>(&mut self, index: usize, payloads: impl IntoIterator<Item = (Channel, &'a [u8])>) {
        let mut payloads = payloads.into_iter();
        self.serve(index, &mut |join, env| {
            payloads.by_ref().for_each(|(channel, bytes)| join.send(channel, bytes, env));
        });
    }

    /// Acts on a connection, and then lets it send.
    fn serve(&mut self, index: usize, action: Visitor<'_, ClientJoin>) {
        let endpoint = &mut self.endpoints[index / CONNECTIONS_PER_SOCKET];
        let (peer, now) = (self.members[index].peer, Instant::now());
        endpoint.visit(peer, now, &mut self.events, action);
        endpoint.serve(peer, now, &mut self.events);
    }

    fn open(&mut self, index: usize, hello: Hello) -> Result<PeerId> {
        if self.endpoints.len() <= index / CONNECTIONS_PER_SOCKET {
            self.endpoints.push(Endpoint::new(Socket::bind(self.target.local_address())?, None));
        }
        let endpoint = &mut self.endpoints[index / CONNECTIONS_PER_SOCKET];
        let now = Instant::now();
        let peer = endpoint.connect(&self.target, ClientJoin::new(index, &hello, now))?;
        endpoint.serve(peer, now, &mut self.events);
        Ok(peer)
    }

    fn close_with(&mut self, index: usize, closed: Closed) {
        if self.members[index].status.closed().is_none() {
            self.serve(index, &mut |join, env| join.close(&closed, env));
            self.members[index].end(closed);
        }
    }
}

impl Member {
    fn end(&mut self, closed: Closed) {
        use CloseReason::{ExpiredTicket, Goodbye, Shutdown};
        self.ticket.take_if(|_| matches!(closed.reason, ExpiredTicket | Goodbye | Shutdown));
        self.status = Status::Closed(closed);
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        (0..self.len()).for_each(|index| self.close(index));
        while self.endpoints.iter().flat_map(Endpoint::protocols).any(ClientJoin::is_draining) {
            std::thread::sleep(DRAIN_PERIOD);
            self.receive(|_, _, _| Ok(()));
        }
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").field("server", &self.target.address()).field("len", &self.len()).finish()
    }
}
