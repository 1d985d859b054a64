//! The UDP port, which QUIC and WebTransport connections share: it routes their packets and runs their timers.

pub(crate) mod config;
mod peer;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::{Registry, Token};
use quinn_proto::{
    ClientConfig, ConnectError, Connection, ConnectionHandle, DatagramEvent, EcnCodepoint, Incoming,
    ServerConfig, Side, Transmit,
};

use self::peer::Peer;
use crate::closed::Closed;
use crate::quic;
use crate::socket::{Inbound, Socket};
use crate::transport::{Attempt, PeerId, Port, Protocol, Verdict, Visitor};

/// Reading stops after this many system calls, so that a flood can't keep the thread from sending.
const MAX_READS: usize = 64;
/// A thread that has not read for this long has been frozen, as by a debugger or a long load.
const FREEZE_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Endpoint<P> {
    socket: Socket,
    router: quinn_proto::Endpoint,
    /// By connection handle.
    peers: Vec<Option<Box<Peer<P>>>>,
    /// Connection attempts that await a verdict. The server's configuration bounds them.
    attempts: VecDeque<Incoming>,
    /// The peers' timeouts that fall before the next sweep, with their indexes. Some are out of date.
    timeouts: BinaryHeap<Reverse<(Instant, usize)>>,
    /// The peers that have received packets since their events were last handled.
    touched: Vec<usize>,
    inbound: Inbound,
    read_at: Instant,
    outbound: Vec<u8>,
}

impl<P: Protocol> Endpoint<P> {
    pub(crate) fn new(socket: Socket, server: Option<Arc<ServerConfig>>) -> Self {
        Self {
            router: quinn_proto::Endpoint::new(config::endpoint(), server, !socket.may_fragment(), None),
            socket,
            peers: Vec::new(),
            attempts: VecDeque::new(),
            timeouts: BinaryHeap::new(),
            touched: Vec::new(),
            inbound: Inbound::new(),
            read_at: Instant::now(),
            outbound: Vec::new(),
        }
    }

    pub(crate) fn connect(
        &mut self,
        config: ClientConfig,
        address: SocketAddr,
        name: &str,
        protocol: P,
    ) -> Result<PeerId, ConnectError> {
        let (handle, connection) = self.router.connect(Instant::now(), config, address, name)?;
        Ok(self.insert(handle, connection, |_| protocol))
    }

    pub(crate) fn round_trip(&self, id: PeerId) -> Option<Duration> {
        self.peer(id).map(Peer::round_trip)
    }

    pub(crate) fn protocols(&self) -> impl Iterator<Item = &P> {
        self.peers.iter().flatten().map(|peer| peer.protocol())
    }

    fn peer(&self, id: PeerId) -> Option<&Peer<P>> {
        self.peers.get(id.index())?.as_deref().filter(|peer| peer.id() == id)
    }

    fn insert(
        &mut self,
        handle: ConnectionHandle,
        quic: Connection,
        protocol: impl FnOnce(PeerId) -> P,
    ) -> PeerId {
        let id = PeerId::new(handle.0);
        self.peers.resize_with(self.peers.len().max(id.index() + 1), || None);
        self.peers[id.index()] = Some(Box::new(Peer::new(id, quic, protocol(id))));
        id
    }

    fn route(&mut self, arrival: Instant, now: Instant, shared: &mut P::Shared) {
        for (meta, packet) in self.inbound.packets() {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            match self.router.handle(arrival, meta.addr, meta.dst_ip, ecn, packet.into(), &mut self.outbound)
            {
                Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), packet)) => {
                    if let Some(Some(peer)) = self.peers.get_mut(index) {
                        peer.handle_packet(packet, now, shared);
                        self.touched.push(index);
                    }
                }
                Some(DatagramEvent::NewConnection(attempt)) => self.attempts.push_back(attempt),
                Some(DatagramEvent::Response(response)) => self.socket.send(&response, &self.outbound),
                None => {}
            }
            self.outbound.clear();
        }
    }

    fn serve_at(&mut self, index: usize, shared: &mut P::Shared) {
        let Some(peer) = &mut self.peers[index] else { return };
        let former_timeout = peer.timeout();
        if !peer.serve(&mut self.router, &self.socket, &mut self.outbound, shared) {
            self.peers[index] = None;
        } else if peer.timeout() != former_timeout {
            self.timeouts.extend(peer.timeout().map(|at| Reverse((at, index))));
        }
    }

    fn respond(&mut self, response: Option<Transmit>) {
        response.inspect(|response| self.socket.send(response, &self.outbound));
        self.outbound.clear();
    }
}

impl<P: Protocol> Port<P> for Endpoint<P> {
    fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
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
            let has_more = self.socket.receive(&mut self.inbound);
            let now = Instant::now();
            let before = std::mem::replace(&mut self.read_at, now);
            if !has_more {
                return true;
            }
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
        let response = match verdict {
            Verdict::Refuse => self.router.refuse(attempt, &mut self.outbound),
            Verdict::Retry => match self.router.retry(attempt, &mut self.outbound) {
                Ok(response) => response,
                Err(error) => self.router.refuse(error.into_incoming(), &mut self.outbound),
            },
            Verdict::Accept(protocol) => {
                let accepted = self.router.accept(attempt, Instant::now(), &mut self.outbound, None);
                let (handle, connection) = accepted.map_err(|error| {
                    self.respond(error.response);
                    quic::close::explain(&error.cause, Side::Server)
                })?;
                let id = self.insert(handle, connection, protocol);
                self.serve(id, shared);
                return Ok(());
            }
        };
        self.respond(Some(response));
        Ok(())
    }

    fn visit(&mut self, id: PeerId, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        let peer = self.peers.get_mut(id.index()).and_then(Option::as_mut).filter(|peer| peer.id() == id);
        if let Some(peer) = peer {
            peer.visit(Instant::now(), shared, visitor);
        }
    }

    fn serve(&mut self, id: PeerId, shared: &mut P::Shared) {
        // Packets that have waited out a freeze are read first, so that they aren't mixed with the answers to this.
        if self.read_at.elapsed() > FREEZE_TIME {
            self.receive(shared);
        }
        if self.peer(id).is_some() {
            self.serve_at(id.index(), shared);
        }
    }

    fn sweep(&mut self, time: Instant, max_wait: Duration, shared: &mut P::Shared) {
        for index in 0..self.peers.len() {
            if self.peers[index].as_ref().is_some_and(|peer| peer.is_overdue(time, max_wait)) {
                self.serve_at(index, shared);
            }
        }
    }

    fn next_timeout(&self) -> Option<Instant> {
        self.timeouts.peek().map(|Reverse((at, _))| *at)
    }

    fn handle_timeouts(&mut self, shared: &mut P::Shared) {
        let now = Instant::now();
        while let Some(&Reverse((at, index))) = self.timeouts.peek().filter(|Reverse((at, _))| *at <= now) {
            self.timeouts.pop();
            if self.peers[index].as_mut().is_some_and(|peer| peer.take_timeout(at)) {
                self.serve_at(index, shared);
            }
        }
    }
}
