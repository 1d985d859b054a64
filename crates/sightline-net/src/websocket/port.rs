//! The TCP port: one thread's WebSockets, on a server or a client.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Registry, Token, Waker};
use rustls::ClientConnection;
use rustls::pki_types::ServerName;

use super::acceptor::{ALPN, Acceptor, allow_files};
use super::door::{Door, LISTENER};
use super::frame::Framed;
use super::peer::{Liveness, Peer};
use super::tunnel::Tunnel;
use super::upgrade::Upgrade;
use crate::closed::{CloseReason, Closed};
use crate::crypto;
use crate::error::{Error, Result};
use crate::transport::{Attempt, PeerId, Port, Protocol, Verdict, Visitor};
use crate::trust::Trust;

const EVENTS_PER_POLL: usize = 256;
/// Reading stops after this many turns, so that a flood can't keep the thread from sending.
const MAX_TURNS: usize = 8;
/// Where one poll can't wait for another, the thread looks this often while it has WebSockets.
const LOOK_PERIOD: Duration = Duration::from_millis(2);
/// A client doesn't know its server's idle time, but is pinged at least four times within this.
const CLIENT_LIVENESS: Liveness = Liveness { idle_time: Duration::from_secs(10), keep_alive: None };
/// A fleet asks for more files whenever it has this many more connections.
const FILES_STEP: usize = 256;

pub(crate) struct TcpPort<P> {
    thread: usize,
    /// Its own, so that it learns which of its sockets are ready.
    poll: Poll,
    events: Events,
    /// Only a server has one.
    door: Option<Door>,
    peers: BTreeMap<Token, Box<Peer<P>>>,
    /// Those that have something to read.
    ready: BTreeSet<Token>,
    connects: usize,
}

impl<P: Protocol> TcpPort<P> {
    pub(crate) fn client() -> io::Result<Self> {
        let (poll, events) = (Poll::new()?, Events::with_capacity(EVENTS_PER_POLL));
        Ok(Self {
            thread: 0,
            poll,
            events,
            door: None,
            peers: BTreeMap::new(),
            ready: BTreeSet::new(),
            connects: 0,
        })
    }

    pub(crate) fn server(thread: usize, acceptor: Arc<Acceptor>) -> io::Result<Self> {
        let port = Self::client()?;
        Ok(Self { thread, door: Some(Door::new(acceptor, port.poll.registry())?), ..port })
    }

    /// Starts a connection to the server that has this name.
    pub(crate) fn connect(
        &mut self,
        name: &str,
        to: SocketAddr,
        trust: &Trust,
        protocol: P,
    ) -> Result<PeerId> {
        self.connects += 1;
        if self.connects.is_multiple_of(FILES_STEP) {
            allow_files(self.peers.len() + FILES_STEP);
        }
        let mut config = crypto::client_tls(trust.0.clone())?;
        config.alpn_protocols = vec![ALPN.to_vec()];
        let server_name = ServerName::try_from(name.to_owned()).map_err(Error::invalid)?;
        let tls = ClientConnection::new(config.into(), server_name).map_err(Error::invalid)?;

        let (token, failed) = (Token(self.connects), |error| Error::socket(to, error));
        let mut stream = TcpStream::connect(to).map_err(failed)?;
        self.poll
            .registry()
            .register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)
            .map_err(failed)?;
        let mut tunnel = Tunnel::new(stream, Some(tls.into()));
        let host = if name.contains(':') { to.to_string() } else { format!("{name}:{}", to.port()) };
        let upgrade = Upgrade::client(&host, &mut tunnel);
        let id = PeerId::new(self.thread, token.0);
        let peer = Peer::new(id, Framed::new(tunnel, upgrade), to, CLIENT_LIVENESS, protocol);
        self.peers.insert(token, peer.into());
        Ok(id)
    }

    pub(crate) fn round_trip(&self, id: PeerId) -> Option<Duration> {
        self.peers.get(&Token(id.index)).map(|peer| peer.round_trip())
    }

    pub(crate) fn protocols(&self) -> impl Iterator<Item = &P> {
        self.peers.values().map(|peer| &peer.protocol)
    }

    fn peer(&mut self, id: PeerId) -> Option<&mut Peer<P>> {
        self.peers.get_mut(&Token(id.index)).map(Box::as_mut).filter(|peer| peer.id == id)
    }

    /// Learns which sockets are ready. Each is told of once, however long it then stays so.
    fn poll(&mut self) {
        for _ in 0..=self.peers.len() / EVENTS_PER_POLL {
            // An interrupted poll has no events, and they stay for the next.
            let _ = self.poll.poll(&mut self.events, Some(Duration::ZERO));
            for token in self.events.iter().map(|event| event.token()) {
                match &mut self.door {
                    _ if self.peers.contains_key(&token) => _ = self.ready.insert(token),
                    Some(door) if token == LISTENER => door.is_knocked = true,
                    Some(door) => door.inspect(token, self.poll.registry()),
                    None => {}
                }
            }
            if !self.has_more_events() {
                break;
            }
        }
    }

    fn has_more_events(&self) -> bool {
        self.events.iter().count() == EVENTS_PER_POLL
    }
}

impl<P: Protocol> Port<P> for TcpPort<P> {
    #[cfg(unix)]
    fn register(&mut self, registry: &Registry, token: Token, _: &Arc<Waker>) -> io::Result<()> {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.poll);
        registry.register(&mut mio::unix::SourceFd(&descriptor), token, Interest::READABLE)
    }

    #[cfg(not(unix))]
    fn register(&mut self, _: &Registry, _: Token, _: &Arc<Waker>) -> io::Result<()> {
        Ok(())
    }

    fn connections(&self) -> usize {
        self.peers.len()
    }

    fn receive(&mut self, shared: &mut P::Shared) -> bool {
        self.poll();
        for _ in 0..MAX_TURNS {
            self.ready.retain(|token| {
                let Some(peer) = self.peers.get_mut(token) else { return false };
                let now = Instant::now();
                let has_more = peer.receive(now, shared);
                if peer.is_urgent() && !peer.serve(now, shared) {
                    self.peers.remove(token);
                }
                has_more
            });
        }
        let has_accepted_all = self.door.as_mut().is_none_or(|door| {
            door.accept(self.poll.registry(), Instant::now());
            !door.is_knocked
        });
        has_accepted_all && self.ready.is_empty() && !self.has_more_events()
    }

    fn next_attempt(&self) -> Option<Attempt> {
        self.door.as_ref()?.next_attempt()
    }

    fn answer(&mut self, verdict: Verdict<P>, shared: &mut P::Shared) -> Result<(), Closed> {
        let Some(door) = &mut self.door else { return Ok(()) };
        let Some(guest) = door.take_attempt() else { return Ok(()) };
        let Verdict::Accept(protocol) = verdict else {
            guest.refuse();
            return Ok(());
        };
        let (token, address, Some(seat)) = (guest.token, guest.address, guest.seat.clone()) else {
            return Err(Closed::turned_away());
        };
        let framed = guest.admit(&door.acceptor).map_err(|error| Closed::new(CloseReason::Tls, error))?;
        let id = PeerId::new(self.thread, token.0);
        let mut peer = Peer::new(id, framed, address, door.acceptor.liveness(), protocol);
        peer.seat = Some(seat);
        // Its first bytes may have been told of while it waited.
        let now = Instant::now();
        self.ready.extend(peer.receive(now, shared).then_some(token));
        if peer.serve(now, shared) {
            self.peers.insert(token, peer.into());
        }
        Ok(())
    }

    fn visit(&mut self, id: PeerId, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        if let Some(peer) = self.peer(id) {
            peer.visit(now, shared, visitor);
        }
    }

    fn serve(&mut self, id: PeerId, now: Instant, shared: &mut P::Shared) {
        if self.peer(id).is_some_and(|peer| !peer.serve(now, shared)) {
            self.peers.remove(&Token(id.index));
        }
    }

    fn sweep(&mut self, time: Instant, max_wait: Duration, shared: &mut P::Shared) {
        self.peers.retain(|_, peer| !peer.is_overdue(time, max_wait) || peer.serve(Instant::now(), shared));
        self.door.iter_mut().for_each(|door| door.sweep(time));
    }

    /// The kernel has TCP's timers, and sweeps are often enough for the others.
    fn handle_timeouts(&mut self, _: &mut P::Shared) -> Option<Instant> {
        (cfg!(not(unix)) && !self.peers.is_empty()).then(|| Instant::now() + LOOK_PERIOD)
    }
}
