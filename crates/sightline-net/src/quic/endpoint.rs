//! The connections that share one socket, and when each of them gets to send.
//!
//! A packet costs far more than its bytes. So a connection in steady play is read whenever packets
//! arrive, but sends only when its owner serves it, once a tick: acks and retransmissions ride with that
//! tick's payloads. One that is joining, closing or has more to send answers at once and keeps its timers.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::{
    ClientConfig, ConnectError, Connection, ConnectionError, ConnectionHandle, DatagramEvent, EcnCodepoint,
    Event, Incoming, ServerConfig, Transmit,
};

use super::congestion::lift_window;
use super::endpoint_config;
use super::farewell::Farewell;
use super::socket::{Inbound, Socket};

/// How often an owner should sweep, whatever its tick rate.
pub(crate) const SWEEP_PERIOD: Duration = Duration::from_millis(60);
/// Reading stops after this many system calls, so that a flood can't keep the owner from sending.
const MAX_READS: usize = 64;
/// A connection that sends this much at once probably has more, which must not wait for a tick.
const BULK_SIZE: usize = 4096;
/// An owner that has not read for this long has been frozen.
const FREEZE_TIME: Duration = Duration::from_secs(1);

/// What runs on one connection.
pub(crate) trait Protocol {
    /// What all of an endpoint's connections share.
    type Context;

    fn handle(&mut self, event: Event, quic: &mut Connection, now: Instant, context: &mut Self::Context);

    /// Called before the connection sends, and at least once in every sweep.
    fn prepare(&mut self, quic: &mut Connection, now: Instant, context: &mut Self::Context);

    /// Whether whatever it has to say can wait until it is next served.
    fn is_steady(&self) -> bool;
}

/// Names a connection, and never a later one in the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PeerId {
    index: usize,
    serial: u64,
}

pub(crate) struct Peer<P> {
    pub(crate) quic: Connection,
    pub(crate) protocol: P,
    serial: u64,
    served_at: Instant,
    alarm: Option<Instant>,
    has_more: bool,
    /// What the datagram queue has room for while it is empty.
    datagram_room: usize,
    farewell: Farewell,
}

pub(crate) struct Endpoint<P> {
    socket: Socket,
    router: quinn_proto::Endpoint,
    /// By connection handle.
    peers: Vec<Option<Box<Peer<P>>>>,
    serial: u64,
    /// Connection attempts that await a decision. The server's configuration bounds them.
    attempts: VecDeque<Incoming>,
    /// Only those that ring before the next sweep.
    alarms: BinaryHeap<Reverse<(Instant, usize)>>,
    /// Connections that have received packets since their events were last handled.
    touched: Vec<usize>,
    inbound: Inbound,
    read_at: Instant,
    outbound: Vec<u8>,
}

impl<P: Protocol> Endpoint<P> {
    pub(crate) fn new(socket: Socket, server: Option<Arc<ServerConfig>>) -> Self {
        Self {
            router: quinn_proto::Endpoint::new(endpoint_config(), server, !socket.may_fragment(), None),
            socket,
            peers: Vec::new(),
            serial: 0,
            attempts: VecDeque::new(),
            alarms: BinaryHeap::new(),
            touched: Vec::new(),
            inbound: Inbound::new(),
            read_at: Instant::now(),
            outbound: Vec::new(),
        }
    }

    /// How many connections there are, those that are closing included.
    pub(crate) fn len(&self) -> usize {
        self.router.open_connections()
    }

    pub(crate) fn peer(&self, id: PeerId) -> Option<&Peer<P>> {
        self.peers.get(id.index)?.as_deref().filter(|peer| peer.serial == id.serial)
    }

    pub(crate) fn peer_mut(&mut self, id: PeerId) -> Option<&mut Peer<P>> {
        self.peers.get_mut(id.index)?.as_deref_mut().filter(|peer| peer.serial == id.serial)
    }

    pub(crate) fn peers_mut(&mut self) -> impl Iterator<Item = &mut Peer<P>> {
        self.peers.iter_mut().filter_map(Option::as_deref_mut)
    }

    pub(crate) fn connect(
        &mut self,
        config: ClientConfig,
        (address, name): (SocketAddr, &str),
        protocol: P,
    ) -> Result<PeerId, ConnectError> {
        let now = Instant::now();
        let (handle, quic) = self.router.connect(now, config, address, name)?;
        Ok(self.insert(handle, quic, now, |_| protocol))
    }

    pub(crate) fn has_attempts(&self) -> bool {
        !self.attempts.is_empty()
    }

    /// The oldest connection attempt, to [`accept`](Self::accept), [`refuse`](Self::refuse) or
    /// [`challenge`](Self::challenge).
    pub(crate) fn next_attempt(&mut self) -> Option<Incoming> {
        self.attempts.pop_front()
    }

    pub(crate) fn accept(
        &mut self,
        attempt: Incoming,
        protocol: impl FnOnce(PeerId) -> P,
    ) -> Result<PeerId, ConnectionError> {
        let now = Instant::now();
        match self.router.accept(attempt, now, &mut self.outbound, None) {
            Ok((handle, quic)) => Ok(self.insert(handle, quic, now, protocol)),
            Err(error) => {
                self.respond(error.response);
                Err(error.cause)
            }
        }
    }

    pub(crate) fn refuse(&mut self, attempt: Incoming) {
        let response = self.router.refuse(attempt, &mut self.outbound);
        self.respond(Some(response));
    }

    /// Has the sender prove its address by trying again, and keeps nothing meanwhile.
    pub(crate) fn challenge(&mut self, attempt: Incoming) {
        match self.router.retry(attempt, &mut self.outbound) {
            Ok(response) => self.respond(Some(response)),
            Err(error) => self.refuse(error.into_incoming()),
        }
    }

    pub(crate) fn next_alarm(&self) -> Option<Instant> {
        self.alarms.peek().map(|Reverse((at, _))| *at)
    }

    /// Takes in the packets that wait. Returns false if it had to leave some.
    ///
    /// Those that have waited out a freeze count as of its start. As fresh ones, they would vouch for a peer that
    /// has long given up, and stretch the round trip, and every time-out with it, by the freeze.
    pub(crate) fn receive(&mut self, context: &mut P::Context) -> bool {
        let mut frozen_at = None;
        for _ in 0..MAX_READS {
            let has_more = self.socket.receive(&mut self.inbound);
            let now = Instant::now();
            let before = std::mem::replace(&mut self.read_at, now);
            if !has_more {
                return true;
            }
            frozen_at = frozen_at.or((now - before > FREEZE_TIME).then_some(before));
            self.route(frozen_at.unwrap_or(now), now, context);
            self.touched.dedup();
            for position in 0..self.touched.len() {
                let index = self.touched[position];
                let Some(peer) = &mut self.peers[index] else { continue };
                peer.handle_events(now, context);
                if peer.is_eager() {
                    self.serve_at(index, context);
                }
            }
            self.touched.clear();
        }
        false
    }

    /// Lets one connection send.
    pub(crate) fn serve(&mut self, id: PeerId, context: &mut P::Context) {
        // What has waited out a freeze comes first, so that it isn't mixed with the answers to this.
        if self.read_at.elapsed() > FREEZE_TIME {
            self.receive(context);
        }
        if self.peer(id).is_some() {
            self.serve_at(id.index, context);
        }
    }

    /// Serves the connections that had gone unserved at `time`: for `patience` if they can wait, and otherwise
    /// for a sweep's period at most.
    pub(crate) fn sweep(&mut self, time: Instant, patience: Duration, context: &mut P::Context) {
        let is_due = |peer: &Peer<P>| {
            peer.served_at + if peer.is_eager() { patience.min(SWEEP_PERIOD) } else { patience } <= time
        };
        for index in 0..self.peers.len() {
            if self.peers[index].as_deref().is_some_and(is_due) {
                self.serve_at(index, context);
            }
        }
    }

    /// Serves the connections whose timers are due.
    pub(crate) fn ring_alarms(&mut self, context: &mut P::Context) {
        let now = Instant::now();
        while let Some(&Reverse((at, index))) = self.alarms.peek().filter(|Reverse((at, _))| *at <= now) {
            self.alarms.pop();
            if self.peers[index].as_mut().and_then(|peer| peer.alarm.take_if(|alarm| *alarm == at)).is_some()
            {
                self.serve_at(index, context);
            }
        }
    }

    fn route(&mut self, arrival: Instant, now: Instant, context: &mut P::Context) {
        for (meta, packet) in self.inbound.packets() {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            match self.router.handle(arrival, meta.addr, meta.dst_ip, ecn, packet.into(), &mut self.outbound)
            {
                Some(DatagramEvent::ConnectionEvent(ConnectionHandle(index), event)) => {
                    if let Some(Some(peer)) = self.peers.get_mut(index) {
                        peer.quic.handle_event(event);
                        // A reset that follows a close would replace its reason.
                        if peer.quic.is_closed() {
                            peer.handle_events(now, context);
                        }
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

    fn serve_at(&mut self, index: usize, context: &mut P::Context) {
        let Some(peer) = &mut self.peers[index] else { return };
        let now = Instant::now();
        peer.served_at = now;
        // A close has to go out before its timer ends the connection, however late this comes.
        if peer.quic.is_closed() && peer.transmit(now, &self.socket, &mut self.outbound) == 0 {
            peer.farewell.repeat(&peer.quic, &self.socket);
        }
        peer.quic.handle_timeout(now);
        peer.handle_events(now, context);
        peer.protocol.prepare(&mut peer.quic, now, context);
        while let Some(event) = peer.quic.poll_endpoint_events() {
            if let Some(answer) = self.router.handle_event(ConnectionHandle(index), event) {
                peer.quic.handle_event(answer);
            }
        }
        if peer.quic.is_drained() {
            self.peers[index] = None;
            return;
        }

        let sent = peer.transmit(now, &self.socket, &mut self.outbound);
        peer.has_more = sent >= BULK_SIZE || peer.has_queued_datagrams();

        let soon = |at: &Instant| *at < now + SWEEP_PERIOD;
        let alarm = if peer.is_eager() { peer.quic.poll_timeout().filter(soon) } else { None };
        if std::mem::replace(&mut peer.alarm, alarm) != alarm {
            self.alarms.extend(alarm.map(|at| Reverse((at, index))));
        }
    }

    fn insert(
        &mut self,
        ConnectionHandle(index): ConnectionHandle,
        mut quic: Connection,
        now: Instant,
        protocol: impl FnOnce(PeerId) -> P,
    ) -> PeerId {
        self.serial += 1;
        let id = PeerId { index, serial: self.serial };
        if self.peers.len() <= index {
            self.peers.resize_with(index + 1, || None);
        }
        self.peers[index] = Some(Box::new(Peer {
            datagram_room: quic.datagrams().send_buffer_space(),
            quic,
            protocol: protocol(id),
            serial: id.serial,
            served_at: now,
            alarm: None,
            has_more: false,
            farewell: Farewell::default(),
        }));
        id
    }

    fn respond(&mut self, response: Option<Transmit>) {
        if let Some(response) = response {
            self.socket.send(&response, &self.outbound);
        }
        self.outbound.clear();
    }
}

impl<P: Protocol> Peer<P> {
    /// Whether the datagrams of an earlier tick still wait for the congestion window.
    pub(crate) fn is_congested(&mut self) -> bool {
        self.has_more && self.has_queued_datagrams()
    }

    fn handle_events(&mut self, now: Instant, context: &mut P::Context) {
        while let Some(event) = self.quic.poll() {
            self.protocol.handle(event, &mut self.quic, now, context);
        }
    }

    /// Returns how many bytes it sent.
    fn transmit(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) -> usize {
        if self.quic.is_closed() {
            lift_window(&self.quic);
        }
        let mut sent = 0;
        while let Some(transmit) = self.quic.poll_transmit(now, socket.max_segments(), buffer) {
            socket.send(&transmit, buffer);
            sent += transmit.size;
            if self.quic.is_closed() {
                self.farewell.keep(transmit, buffer);
            }
            buffer.clear();
        }
        sent
    }

    fn is_eager(&self) -> bool {
        self.has_more || !self.protocol.is_steady()
    }

    fn has_queued_datagrams(&mut self) -> bool {
        self.quic.datagrams().send_buffer_space() < self.datagram_room
    }
}
