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
use quinn_proto::{Connection, ConnectionHandle, DatagramEvent, EcnCodepoint, Incoming, ServerConfig, Side};
use quinn_udp::RecvMeta;

use self::exchange::Exchange;
use self::peer::Peer;
use self::target::Target;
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
    /// By connection handle.
    peers: Vec<Option<Box<Peer<P>>>>,
    /// Connection attempts that await a verdict. The server's configuration bounds them.
    attempts: VecDeque<Incoming>,
    /// The peers' timeouts that fall before the next sweep, with their indexes.
    timeouts: BTreeSet<(Instant, usize)>,
    /// The peers that have received packets since their events were last handled.
    touched: Vec<usize>,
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
            peers: Vec::new(),
            attempts: VecDeque::new(),
            timeouts: BTreeSet::new(),
            touched: Vec::new(),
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
        self.peers[id.index] = Some(Box::new(Peer::new(id, connection, protocol)));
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

    fn route(&mut self, arrival: Instant, now: Instant, shared: &mut P::Shared) {
        self.arrived.drain(|meta, packet| {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            let mut reply = Vec::new();
            match self.router.handle(arrival, meta.addr, meta.dst_ip, ecn, packet.into(), &mut reply) {
                Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), packet)) => {
                    if let Some(Some(peer)) = self.peers.get_mut(index) {
                        peer.handle_packet(packet, now, shared);
                        self.touched.push(index);
                    }
                }
                Some(DatagramEvent::NewConnection(attempt)) => self.attempts.push_back(attempt),
                Some(DatagramEvent::Response(response)) => self.socket.send(&response, &reply),
                None => {}
            }
        });
    }

    fn serve_at(&mut self, index: usize, shared: &mut P::Shared) {
        let Some(peer) = &mut self.peers[index] else { return };
        peer.timeout.inspect(|&at| _ = self.timeouts.remove(&(at, index)));
        if peer.serve(&mut self.router, &mut self.socket, shared) {
            self.timeouts.extend(peer.timeout.map(|at| (at, index)));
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
            self.route(frozen_at.unwrap_or(now), now, shared);
            self.touched.dedup();
            for position in 0..self.touched.len() {
                let index = self.touched[position];
                let Some(peer) = &mut self.peers[index] else { continue };
                peer.handle_events(now, shared);
                if peer.is_urgent() {
                    self.serve_at(index, shared);
                }
            }
            self.touched.clear();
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

    fn visit(&mut self, id: PeerId, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        if let Some(Some(peer)) = self.peers.get_mut(id.index)
            && peer.id == id
        {
            peer.visit(now, shared, visitor);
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
            if self.peers[index].as_ref().is_some_and(|peer| peer.is_overdue(time, max_wait)) {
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
