//! The network's thread: it reads the socket, carries out the game's orders and lets new connections in.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token, Waker};
use quinn_proto::{Incoming, ServerConfig};
use sightline::Channel;

use super::link::{Link, Switchboard};
use super::mail::{Batch, Mail, Order, Report};
use super::origins::Origins;
use crate::closed::CLOSING_TIME;
use crate::metrics::Stage;
use crate::quic::{Endpoint, Peer, PeerId, Rhythm, SWEEP_PERIOD, Socket};
use crate::{CloseReason, Closed};

/// A handshake costs as much as serving dozens of players. Starting them gets this long in each round, so
/// that players never wait much, or a quarter of a long round, so that a busy server still lets people in.
const ADMISSION_TIME: Duration = Duration::from_millis(1);
/// A thread that has fallen behind sends the datagrams of only this many ticks, the newest.
const FRESH_TICKS: usize = 2;
/// With this many connections joining, a newcomer must first prove that its address is its own.
const CROWDED_HANDSHAKES: usize = 256;
/// The socket is read after this many connections have been served, before their answers overflow it.
const SERVED_PER_READ: usize = 128;
/// Waking for every packet would cost more than the packets, so a busy server lets them gather.
const GATHERING_PER_CONNECTION: Duration = Duration::from_micros(8);
const MAX_GATHERING: Duration = Duration::from_millis(2);
/// How long a shutdown waits for the last messages, and then for its news to arrive.
const SHUTDOWN_TIME: Duration = CLOSING_TIME.saturating_add(Duration::from_secs(1));

/// The game's hold on the network's thread.
pub(super) struct DriverHandle {
    mail: Arc<Mail>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
}

impl DriverHandle {
    pub(super) fn spawn(
        mut socket: Socket,
        config: Arc<ServerConfig>,
        board: Switchboard,
    ) -> io::Result<Self> {
        let (poll, mail) = (Poll::new()?, Arc::<Mail>::default());
        socket.register(poll.registry(), Token(0))?;
        let waker = Waker::new(poll.registry(), Token(1))?;
        let driver = Driver {
            endpoint: Endpoint::new(socket, Some(config)),
            board,
            mail: mail.clone(),
            origins: Origins::default(),
            rhythm: Rhythm::new(),
            swept_at: Instant::now(),
            shutdown_at: None,
        };
        let thread = thread::Builder::new().name("sightline-net".into()).spawn(|| driver.run(poll))?;
        Ok(Self { mail, waker, thread: Some(thread) })
    }

    /// Returns whether the thread is too far behind to be given what can be left out.
    pub(super) fn post(&self, orders: &mut Batch<Order>) -> bool {
        let Some(thread) = self.thread.as_ref().filter(|thread| !thread.is_finished()) else {
            orders.drain(|_, _| {});
            return true;
        };
        let overflowing = self.mail.orders.post(orders);
        thread.thread().unpark();
        // Failing that, the thread finds its mail at the next sweep.
        let _ = self.waker.wake();
        overflowing
    }

    pub(super) fn collect(&self, reports: &mut Batch<Report>) {
        self.mail.reports.collect(reports);
    }

    pub(super) fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Waits for a thread that has been ordered to shut down.
    pub(super) fn join(&mut self) {
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the network's thread panicked");
        }
    }
}

struct Driver {
    endpoint: Endpoint<Link>,
    board: Switchboard,
    mail: Arc<Mail>,
    origins: Origins,
    rhythm: Rhythm,
    swept_at: Instant,
    shutdown_at: Option<Instant>,
}

impl Driver {
    fn run(mut self, mut poll: Poll) {
        let (mut orders, mut events) = (Batch::default(), Events::with_capacity(2));
        while !self.has_shut_down() {
            let started = Instant::now();
            self.mail.orders.collect(&mut orders);
            let emptied = self.receive();
            if !orders.is_empty() {
                self.carry_out(&mut orders);
            }
            self.endpoint.ring_alarms(&mut self.board);
            if self.swept_at.elapsed() >= SWEEP_PERIOD {
                self.sweep(Instant::now(), self.rhythm.patience());
            }
            self.admit((started.elapsed() / 4).max(ADMISSION_TIME));
            self.board.overflowing = self.mail.reports.post(&mut self.board.reports);

            if emptied && !self.endpoint.has_attempts() {
                thread::park_timeout(
                    (GATHERING_PER_CONNECTION * self.board.joined as u32).min(MAX_GATHERING),
                );
                let sweep = self.swept_at + SWEEP_PERIOD;
                let wake = self.endpoint.next_alarm().map_or(sweep, |alarm| alarm.min(sweep));
                // An interrupted wait is only a short one.
                let _ = poll.poll(&mut events, Some(wake.saturating_duration_since(Instant::now())));
            }
        }
        while let Some(attempt) = self.endpoint.next_attempt() {
            self.endpoint.refuse(attempt);
        }
    }

    fn receive(&mut self) -> bool {
        let emptied = self.endpoint.receive(&mut self.board);
        self.board.overflowing = self.mail.reports.post(&mut self.board.reports);
        emptied
    }

    /// A client's orders come together, and it is served when they end, while it is still in the cache.
    /// If several ticks have piled up it is served for the last alone, which is how the thread catches up.
    fn carry_out(&mut self, orders: &mut Batch<Order>) {
        let started = Instant::now();
        let ticks = orders.items().filter(|order| matches!(order, Order::EndTick)).count();
        let (mut ticks_left, mut current, mut congested, mut served) = (ticks, None, false, 0);
        orders.drain(|order, bytes| {
            let addressee = order.addressee();
            if addressee != current {
                if let Some(finished) = std::mem::replace(&mut current, addressee).filter(|_| ticks_left <= 1)
                {
                    self.endpoint.serve(finished, &mut self.board);
                    served += 1;
                    if served % SERVED_PER_READ == 0 {
                        self.receive();
                    }
                }
                congested =
                    addressee.and_then(|id| self.endpoint.peer_mut(id)).is_some_and(Peer::is_congested);
            }
            ticks_left -= usize::from(matches!(order, Order::EndTick));
            if ticks_left > FRESH_TICKS && matches!(order, Order::Send(_, Channel::Unreliable)) {
                self.board.metrics.count_shed_datagram();
            } else {
                self.obey(order, bytes, congested);
            }
        });
        if let Some(finished) = current {
            self.endpoint.serve(finished, &mut self.board);
        }
        if ticks > 0 {
            self.rhythm.tick(started);
            self.sweep(started, Duration::ZERO);
            self.board.metrics.time(Stage::Transmit, started.elapsed());
        }
    }

    fn obey(&mut self, order: Order, bytes: &[u8], congested: bool) {
        let (peer, board) = (order.addressee().and_then(|id| self.endpoint.peer_mut(id)), &mut self.board);
        match (order, peer) {
            (Order::Accept(_, viewer, acceptance), Some(peer)) => {
                peer.protocol.accept(viewer, &acceptance, board)
            }
            (Order::Send(_, Channel::Reliable), Some(peer)) => peer.protocol.send_message(bytes),
            (Order::Send(_, Channel::Unreliable), Some(peer)) => {
                peer.protocol.send_datagram(&mut peer.quic, bytes, congested, board);
            }
            (Order::Close(_, closed), Some(peer)) => peer.protocol.close(&mut peer.quic, closed, board),
            (Order::Shutdown(closed), _) => {
                for peer in self.endpoint.peers_mut() {
                    peer.protocol.close(&mut peer.quic, closed.clone(), board);
                }
                self.shutdown_at = Some(Instant::now());
                self.sweep(Instant::now(), Duration::ZERO);
            }
            _ => {}
        }
    }

    fn sweep(&mut self, time: Instant, patience: Duration) {
        self.endpoint.sweep(time, patience, &mut self.board);
        self.origins.sweep();
        self.swept_at = Instant::now();
    }

    fn admit(&mut self, time: Duration) {
        let started = Instant::now();
        while started.elapsed() < time {
            let Some(attempt) = self.endpoint.next_attempt() else { return };
            self.decide(attempt);
        }
    }

    fn decide(&mut self, attempt: Incoming) {
        let (joining, limits) = (self.endpoint.len() - self.board.joined, &self.board.limits);
        if joining >= limits.max_handshakes || self.board.overflowing || self.shutdown_at.is_some() {
            return self.turn_away(attempt);
        }
        if joining >= CROWDED_HANDSHAKES.min(limits.max_handshakes / 2) && attempt.may_retry() {
            return self.endpoint.challenge(attempt);
        }
        // An address that is not proved may be forged, to use up its true owner's places.
        let (address, is_proved) = (attempt.remote_address().ip(), attempt.remote_address_validated());
        let place = is_proved.then(|| self.origins.reserve(address, limits.max_handshakes_per_address));
        if place == Some(None) {
            return self.turn_away(attempt);
        }
        match self.endpoint.accept(attempt, |id| Link::new(id, place.flatten(), Instant::now())) {
            Ok(id) => self.endpoint.serve(id, &mut self.board),
            Err(error) => self.board.metrics.count_close(Closed::from_quic(&error).reason),
        }
    }

    fn turn_away(&mut self, attempt: Incoming) {
        self.board.metrics.count_close(CloseReason::Full);
        self.endpoint.refuse(attempt);
    }

    fn has_shut_down(&self) -> bool {
        self.shutdown_at.is_some_and(|at| self.endpoint.len() == 0 || at.elapsed() > SHUTDOWN_TIME)
    }
}

impl Order {
    fn addressee(&self) -> Option<PeerId> {
        match *self {
            Self::Accept(id, ..) | Self::Send(id, _) | Self::Close(id, _) => Some(id),
            Self::EndTick | Self::Shutdown(_) => None,
        }
    }
}
