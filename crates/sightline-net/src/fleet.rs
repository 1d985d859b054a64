//! Many clients' connections, driven by their caller's thread.

mod line;
mod target;

use std::fmt;
use std::time::{Duration, Instant};

use sightline::{Channel, PlayerId};

use self::line::{Line, News};
pub use self::target::Target;
use crate::handshake::{Hello, Ticket};
use crate::quic::{Endpoint, PeerId, Rhythm, Socket};
use crate::{CloseReason, Closed, Credential, Error, Result};

/// Few enough that a tick's packets for all of them fit a socket's default buffer.
const LINES_PER_SOCKET: usize = 64;
/// How often a fleet that is being dropped looks for the answers to its goodbyes.
const LEAVING_PERIOD: Duration = Duration::from_millis(2);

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
    endpoints: Vec<Endpoint<Line>>,
    members: Vec<Member>,
    news: Vec<(usize, News)>,
    rhythm: Rhythm,
}

impl Fleet {
    /// A fleet with no connections yet.
    pub fn new(target: &Target) -> Self {
        Self {
            target: target.clone(),
            endpoints: Vec::new(),
            members: Vec::new(),
            news: Vec::new(),
            rhythm: Rhythm::new(),
        }
    }

    /// Starts one more connection, and returns its index.
    pub fn connect(&mut self, credential: Credential) -> Result<usize> {
        let index = self.members.len();
        let peer = self.dial(index, Hello::Join(credential.clone()))?;
        self.members.push(Member { peer, status: Status::Connecting, credential, ticket: None });
        Ok(index)
    }

    /// Starts a connection over, to resume its player within the server's grace time.
    /// If it has no place to resume, it tries its credential again.
    pub fn reconnect(&mut self, index: usize) -> Result<()> {
        self.hang_up(index, Closed::new(CloseReason::Lost, "the client is reconnecting"));
        self.news.retain(|(about, _)| *about != index);
        let Member { ticket, credential, .. } = &self.members[index];
        let hello = ticket.clone().map_or_else(|| Hello::Join(credential.clone()), Hello::Resume);
        self.members[index].peer = self.dial(index, hello)?;
        self.members[index].status = Status::Connecting;
        Ok(())
    }

    /// Says goodbye on a connection, after the messages that it has been given. Later calls to
    /// [`receive`](Self::receive), or dropping the fleet, see that through.
    pub fn close(&mut self, index: usize) {
        self.hang_up(index, Closed::new(CloseReason::Goodbye, ""));
    }

    /// Moves the connections to another fleet, and counts them here as having said goodbye.
    pub(crate) fn hand_over(&mut self) -> Self {
        let mut heir = Self::new(&self.target);
        (heir.endpoints, heir.members) = (std::mem::take(&mut self.endpoints), self.members.clone());
        self.members.iter_mut().for_each(|member| member.end(Closed::new(CloseReason::Goodbye, "")));
        heir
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
        Some(self.endpoints[index / LINES_PER_SOCKET].peer(member.peer)?.quic.rtt())
    }

    /// Passes each payload that has arrived to `deliver`, with its connection's index, and moves
    /// handshakes and timers along. If `deliver` refuses a reliable message, that connection closes.
    pub fn receive(&mut self, mut deliver: impl FnMut(usize, Channel, &[u8]) -> sightline::Result<()>) {
        let now = Instant::now();
        self.rhythm.tick(now);
        for endpoint in 0..self.endpoints.len() {
            let mut news = std::mem::take(&mut self.news);
            let endpoint = &mut self.endpoints[endpoint];
            endpoint.receive(&mut news);
            endpoint.ring_alarms(&mut news);
            endpoint.sweep(now, self.rhythm.patience(), &mut news);
            news.drain(..).for_each(|(index, news)| self.apply(index, news, &mut deliver));
            self.news = news;
        }
    }

    /// Sends what [`Client::flush`](sightline::Client::flush) returned, in one packet if it fits.
    /// A connection that isn't joined drops it.
    pub fn send<'a>(&mut self, index: usize, payloads: impl IntoIterator<Item = (Channel, &'a [u8])>) {
        let (id, endpoint) = (self.members[index].peer, &mut self.endpoints[index / LINES_PER_SOCKET]);
        if let Some(peer) = endpoint.peer_mut(id) {
            payloads
                .into_iter()
                .for_each(|(channel, bytes)| peer.protocol.send(&mut peer.quic, channel, bytes));
            endpoint.serve(id, &mut self.news);
        }
    }

    fn apply(
        &mut self,
        index: usize,
        news: News,
        deliver: &mut impl FnMut(usize, Channel, &[u8]) -> sightline::Result<()>,
    ) {
        let member = &mut self.members[index];
        match news {
            _ if member.status.closed().is_some() => {}
            News::Accepted(acceptance) => {
                (member.status, member.ticket) = (Status::Joined(acceptance.player), Some(acceptance.ticket));
            }
            News::Received(channel, bytes) => match deliver(index, channel, &bytes) {
                Ok(()) => {}
                Err(error) if channel == Channel::Reliable => self.hang_up(index, Closed::malformed(error)),
                Err(error) => tracing::debug!(%error, "datagram ignored"),
            },
            News::Closed(closed) => member.end(closed),
        }
    }

    fn dial(&mut self, index: usize, hello: Hello) -> Result<PeerId> {
        if self.endpoints.len() <= index / LINES_PER_SOCKET {
            self.endpoints.push(Endpoint::new(Socket::bind(self.target.local_address())?, None));
        }
        let (target, endpoint) = (&self.target, &mut self.endpoints[index / LINES_PER_SOCKET]);
        let peer =
            endpoint.connect(target.config.clone(), (target.address, &target.name), Line::new(index, hello));
        let peer = peer.map_err(Error::invalid)?;
        endpoint.serve(peer, &mut self.news);
        Ok(peer)
    }

    fn hang_up(&mut self, index: usize, closed: Closed) {
        let member = &mut self.members[index];
        if member.status.closed().is_some() {
            return;
        }
        let endpoint = &mut self.endpoints[index / LINES_PER_SOCKET];
        if let Some(peer) = endpoint.peer_mut(member.peer) {
            peer.protocol.close(&mut peer.quic, &closed);
            endpoint.serve(member.peer, &mut self.news);
        }
        member.end(closed);
    }
}

impl Member {
    fn end(&mut self, closed: Closed) {
        if matches!(closed.reason, CloseReason::ExpiredTicket | CloseReason::Goodbye | CloseReason::Shutdown)
        {
            self.ticket = None;
        }
        self.status = Status::Closed(closed);
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        (0..self.len()).for_each(|index| self.close(index));
        while self.endpoints.iter_mut().flat_map(Endpoint::peers_mut).any(|peer| peer.protocol.is_leaving()) {
            std::thread::sleep(LEAVING_PERIOD);
            self.receive(|_, _, _| Ok(()));
        }
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").field("server", &self.target.address).field("len", &self.len()).finish()
    }
}
