//! The UDP port, which QUIC and WebTransport connections share: it routes their packets and runs their timers.

pub(crate) mod config;
mod exchange;
mod peer;
pub(crate) mod target;

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::{Registry, Token, Waker};
use quinn_proto::{
    Connection, ConnectionEvent, ConnectionHandle, DatagramEvent, EcnCodepoint, Incoming, ServerConfig, Side,
};
use quinn_udp::RecvMeta;
use sightline::prefetch;

use self::exchange::Exchange;
use self::peer::Peer;
use self::target::Target;
use crate::cadence::Served;
use crate::closed::Closed;
use crate::error::{Error, Result};
use crate::mailbox::Batch;
use crate::quic;
use crate::socket::Socket;
use crate::transport::{Attempt, PeerId, Port, Protocol, Verdict, Visitor};

/// Reading stops after this many system calls, so that a flood can't keep the thread from sending.
const MAX_READS: usize = 64;
/// A thread that has not read for this long has been frozen, as by a debugger or a long load.
const FREEZE_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Endpoint<P> {
    socket: Socket,
    router: quinn_proto::Endpoint,
    exchange: Exchange,
    /// The packets that are being routed.
    arrived: Batch<RecvMeta>,
    /// Those that have been, with the indexes of their peers.
    routed: VecDeque<(usize, ConnectionEvent)>,
    /// By connection handle.
    peers: Vec<Option<Box<Peer<P>>>>,
    /// Likewise, and apart from the peers, so that a sweep reads only those that it serves.
    last_served: Vec<Served>,
    /// Connection attempts that await a verdict. The server's configuration bounds them.
    attempts: VecDeque<Incoming>,
    /// The peers' timeouts that fall before the next sweep, with their indexes.
    timeouts: BTreeSet<(Instant, usize)>,

    read_at: Instant,
}

impl<P: Protocol> Endpoint<P> {
    pub(crate) fn new(socket: Socket, server: Option<Arc<ServerConfig>>) -> Self {
        Self::group(vec![socket], server).remove(0)
    }

    /// An endpoint for each thread, from its socket on their common port.
    pub(crate) fn group(sockets: Vec<Socket>, server: Option<Arc<ServerConfig>>) -> Vec<Self> {
        let seats = Exchange::between(sockets.len()).zip(sockets);
        seats.map(|(exchange, socket)| Self::member(socket, exchange, server.clone())).collect()
    }

    fn member(socket: Socket, exchange: Exchange, server: Option<Arc<ServerConfig>>) -> Self {
        let config = config::endpoint(exchange.thread(), exchange.threads());
        Self {
            router: quinn_proto::Endpoint::new(config, server, !socket.may_fragment(), None),
            socket,
            exchange,
            arrived: Batch::default(),
            routed: VecDeque::new(),
            peers: Vec::new(),
            last_served: Vec::new(),
            attempts: VecDeque::new(),
            timeouts: BTreeSet::new(),

            read_at: Instant::now(),
        }
    }

    pub(crate) fn connect(&mut self, target: &Target, address: SocketAddr, protocol: P) -> Result<PeerId> {
        let opened = self.router.connect(Instant::now(), target.config.clone(), address, &target.name);
        opened.map(|opened| self.insert(opened, protocol)).map_err(Error::invalid)
    }

    pub(crate) fn round_trip(&self, id: PeerId) -> Option<Duration> {
        self.peer(id).map(|peer| peer.quic.connection.rtt())
    }

    pub(crate) fn protocols(&self) -> impl Iterator<Item = &P> {
        self.peers.iter().flatten().map(|peer| &peer.protocol)
    }

    fn peer(&self, id: PeerId) -> Option<&Peer<P>> {
        self.peers.get(id.index)?.as_deref().filter(|peer| peer.id == id)
    }

    fn insert(&mut self, (handle, connection): (ConnectionHandle, Connection), protocol: P) -> PeerId {
        let id = PeerId::new(self.exchange.thread(), handle.0);
        self.peers.resize_with(self.peers.len().max(id.index + 1), || None);
        let peer = self.peers[id.index].insert(Peer::new(id, connection, protocol).into());
        let served = peer.served();
        self.last_served.resize(self.peers.len(), served);
        self.last_served[id.index] = served;
        id
    }

    /// Gathers this thread's packets from one read, and passes on the others. Returns whether to call again.
    fn read(&mut self) -> bool {
        self.exchange.collect(&mut self.arrived);
        let has_more = self.socket.receive();
        for (meta, packet) in self.socket.packets() {
            if !self.exchange.pass_on(meta, packet) {
                self.arrived.push_with(*meta, packet);
            }
        }
        self.exchange.post();
        has_more
    }

    /// Finds the connection of each packet that has arrived, and answers those that have none.
    fn route(&mut self, arrival: Instant) {
        self.arrived.drain(|meta, packet| {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            let mut reply = Vec::new();
            match self.router.handle(arrival, meta.addr, meta.dst_ip, ecn, packet.into(), &mut reply) {
                Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), packet)) => {
                    self.routed.push_back((index, packet));
                }
                Some(DatagramEvent::NewConnection(attempt)) => self.attempts.push_back(attempt),
                Some(DatagramEvent::Response(response)) => self.socket.send(&response, &reply),
                None => {}
            }
        });
    }

    /// A connection acts on a run of its packets when that ends, while it is still in the cache.
    fn deliver(&mut self, now: Instant, shared: &mut P::Shared) {
        let peers = self.routed.iter().take(2).filter_map(|&(index, _)| self.peers.get(index)?.as_deref());
        peers.for_each(prefetch);
        while let Some((index, packet)) = self.routed.pop_front() {
            self.prefetch_at(self.routed.iter().map(|&(index, _)| index));
            let Some(Some(peer)) = self.peers.get_mut(index) else { continue };
            peer.handle_packet(packet, now, shared);
            if self.routed.front().is_none_or(|&(next, _)| next != index) {
                peer.handle_events(now, shared);
                self.last_served[index] = peer.served();
                if peer.is_urgent() {
                    self.serve_at(index, shared);
                }
            }
        }
    }

    /// A peer is asked for two turns ahead, so that one turn ahead it can say where the rest of it is.
    fn prefetch_at(&self, next: impl Iterator<Item = usize>) {
        let mut peers = next.map(|index| self.peers.get(index)?.as_deref());
        peers.next().flatten().inspect(|peer| peer.prefetch_parts());
        peers.next().flatten().inspect(|&peer| prefetch(peer));
    }

    fn serve_at(&mut self, index: usize, shared: &mut P::Shared) {
        let Some(peer) = &mut self.peers[index] else { return };
        peer.timeout.inspect(|&at| _ = self.timeouts.remove(&(at, index)));
        if peer.serve(&mut self.router, &mut self.socket, shared) {
            self.timeouts.extend(peer.timeout.map(|at| (at, index)));
            self.last_served[index] = peer.served();
        } else {
            self.peers[index] = None;
        }
    }
}

impl<P: Protocol> Port<P> for Endpoint<P> {
    fn register(&mut self, registry: &Registry, token: Token, waker: &Arc<Waker>) -> io::Result<()> {
        self.exchange.set_waker(waker);
        self.socket.register(registry, token)
    }

    fn connections(&self) -> usize {
        self.router.open_connections()
    }

    /// Packets that have waited out a freeze count as of its start. As fresh ones, they would keep alive a peer that
    /// has long given up, and stretch the round trip, and every timeout with it, by the freeze.
    fn receive(&mut self, shared: &mut P::Shared) -> bool {
        let mut frozen_at = None;
        for _ in 0..MAX_READS {
            let has_more = self.read();
            let now = Instant::now();
            let before = std::mem::replace(&mut self.read_at, now);
            frozen_at = frozen_at.or((now - before > FREEZE_TIME).then_some(before));
            self.route(frozen_at.unwrap_or(now));
            self.deliver(now, shared);
            if !has_more {
                return true;
            }
        }
        false
    }

    fn next_attempt(&self) -> Option<Attempt> {
        self.attempts.front().map(|attempt| Attempt {
            address: attempt.remote_address(),
            is_validated: attempt.remote_address_validated(),
            may_retry: attempt.may_retry(),
        })
    }

    fn answer(&mut self, verdict: Verdict<P>, shared: &mut P::Shared) -> Result<(), Closed> {
        let Some(attempt) = self.attempts.pop_front() else { return Ok(()) };
        let mut packet = Vec::new();
        let response = match verdict {
            Verdict::Refuse => self.router.refuse(attempt, &mut packet),
            Verdict::Retry => match self.router.retry(attempt, &mut packet) {
                Ok(response) => response,
                Err(error) => self.router.refuse(error.into_incoming(), &mut packet),
            },
            Verdict::Accept(protocol) => {
                let opened =
                    self.router.accept(attempt, Instant::now(), &mut packet, None).map_err(|error| {
                        error.response.inspect(|response| self.socket.send(response, &packet));
                        quic::explain(&error.cause, Side::Server)
                    })?;
                let id = self.insert(opened, protocol);
                self.serve(id, Instant::now(), shared);
                return Ok(());
            }
        };
        self.socket.send(&response, &packet);
        Ok(())
    }

    fn prefetch(&self, next: &[PeerId]) {
        self.prefetch_at(next.iter().map(|id| id.index));
    }

    fn visit(&mut self, id: PeerId, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        if let Some(Some(peer)) = self.peers.get_mut(id.index)
            && peer.id == id
        {
            peer.visit(now, shared, visitor);
            self.last_served[id.index] = peer.served();
        }
    }

    fn serve(&mut self, id: PeerId, now: Instant, shared: &mut P::Shared) {
        // Packets that have waited out a freeze are read first, so that they aren't mixed with the answers to this.
        if now - self.read_at > FREEZE_TIME {
            self.receive(shared);
        }
        if self.peer(id).is_some() {
            self.serve_at(id.index, shared);
        }
    }

    fn sweep(&mut self, time: Instant, max_wait: Duration, shared: &mut P::Shared) {
        for index in 0..self.peers.len() {
            if self.last_served[index].is_overdue(time, max_wait) {
                self.serve_at(index, shared);
            }
        }
    }

    fn handle_timeouts(&mut self, shared: &mut P::Shared) -> Option<Instant> {
        let now = Instant::now();
        while self.timeouts.first()?.0 <= now {
            let (_, index) = self.timeouts.pop_first()?;
            self.serve_at(index, shared);
        }
        self.timeouts.first().map(|&(at, _)| at)
    }

    fn flush(&mut self) {
        self.socket.flush();
    }
}
