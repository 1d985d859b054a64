//! The server's end, as the game sees it.

mod allowance;
mod driver;
mod event;
mod link;
mod mail;
mod options;
mod origins;
mod partings;
mod pawns;
mod presenter;
mod roster;
mod session;
mod setting;
mod survey;

use std::collections::HashSet;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sightline::{Channel, Entity, PlayerId, Server, ViewerId};

use self::driver::DriverHandle;
pub use self::event::PlayerEvent;
use self::link::Switchboard;
use self::mail::{Batch, Order, Report};
pub use self::options::ListenerOptions;
use self::presenter::{Presenter, Watcher};
use self::roster::Roster;
pub use self::session::Session;
use crate::metrics::Stage;
use crate::quic::{self, Socket};
use crate::{Certificate, CertificateHash, CloseReason, Closed, Error, Limits, Metrics, Result};

/// Connects one [`Server`] to its clients, through a thread of its own.
///
/// On each tick: [`receive`](Self::receive) and answer the events, run the game, and [`tick`](Self::tick).
/// The listener adds and removes its players' viewers. Pawns are the game's to spawn and despawn.
///
/// Given another server, it closes the first one's players as [shut down](CloseReason::Shutdown), and they can join anew.
pub struct Listener {
    address: SocketAddr,
    presenter: Arc<Presenter>,
    _watcher: Watcher,
    limits: Limits,
    metrics: Metrics,
    driver: DriverHandle,
    roster: Roster,
    reports: Batch<Report>,
    /// When the game got its turn.
    received_at: Option<Instant>,
    /// Whether the network's thread is so far behind that datagrams are not worth handing over.
    shedding: bool,
}

impl Listener {
    /// Opens the port.
    pub fn bind(options: ListenerOptions) -> Result<Self> {
        let ListenerOptions { address, certificate, admission, limits } = options;
        limits.validate()?;
        let (socket, metrics) = (Socket::bind(address)?, Metrics::new());
        let presenter = Presenter::new(certificate, metrics.clone());
        let watcher = Watcher::start(presenter.clone()).map_err(|error| Error::socket(address, error))?;
        let config = quic::server_config(presenter.clone(), &limits)?;
        let address = socket.address();
        let board = Switchboard {
            limits: limits.clone(),
            admission,
            metrics: metrics.clone(),
            reports: Batch::default(),
            joined: 0,
            overflowing: false,
        };
        let driver =
            DriverHandle::spawn(socket, config, board).map_err(|error| Error::socket(address, error))?;
        tracing::info!(%address, certificate = %presenter.hash(), "listening");
        Ok(Self {
            address,
            presenter,
            _watcher: watcher,
            limits,
            metrics,
            driver,
            roster: Roster::default(),
            reports: Batch::default(),
            received_at: None,
            shedding: false,
        })
    }

    /// The UDP address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The hash of the certificate that it presents.
    pub fn certificate_hash(&self) -> CertificateHash {
        self.presenter.hash()
    }

    /// Presents another certificate to new connections. Those that are open go on undisturbed.
    /// One that has expired is refused, and the former stays.
    pub fn set_certificate(&mut self, certificate: &Certificate) -> Result<()> {
        self.presenter.replace(certificate.clone())
    }

    /// Its metrics, for any thread to read.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// A player's connection, while it has one.
    pub fn session(&self, player: PlayerId) -> Option<&Session> {
        self.roster.session(player)
    }

    /// Every connected player, in no particular order.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.roster.sessions.values()
    }

    /// Feeds the server what its clients have sent, and returns what has happened to players, in order.
    #[must_use = "a player who is not answered can't join"]
    pub fn receive(&mut self, server: &mut Server) -> Vec<PlayerEvent> {
        let now = Instant::now();
        self.roster.follow(server);
        self.roster.settle(server, now, &self.limits);
        let mut reports = std::mem::take(&mut self.reports);
        self.driver.collect(&mut reports);
        reports.drain(|report, bytes| self.apply(server, report, bytes));
        self.reports = reports;

        let sessions = self.roster.sessions.values_mut();
        let failures: Vec<_> = sessions
            .filter_map(|session| {
                Some((session.player(), session.regulate(server, now, &self.limits).err()?))
            })
            .collect();
        for (player, closed) in failures {
            self.roster.part(server, player, closed);
        }
        self.roster.expire(server, now, &self.limits);
        if self.metrics.is_read() {
            server.count_class_bytes(true);
        }

        self.metrics.time(Stage::Receive, now.elapsed());
        self.received_at = Some(Instant::now());
        self.roster.take_events(server.world())
    }

    /// Like [`receive`](Self::receive), for a game that runs elsewhere and keeps its viewers' settings there.
    /// `unread` are the players whose messages have been taken from their viewers, and have yet to reach it.
    #[doc(hidden)]
    #[must_use = "a player who is not answered can't join"]
    pub fn receive_relayed(&mut self, server: &mut Server, unread: HashSet<PlayerId>) -> Vec<PlayerEvent> {
        self.roster.partings.relayed = Some(unread);
        self.receive(server)
    }

    /// Lets in a player who is [joining](PlayerEvent::Joining), with a pawn or as a spectator, and adds its viewer.
    ///
    /// After a later [`receive`](Self::receive) the client may have gone, which is [`Error::NotJoining`].
    pub fn accept(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        pawn: impl Into<Option<Entity>>,
    ) -> Result<ViewerId> {
        self.roster.admit(server, player, pawn.into(), None)
    }

    /// Turns away a player who is [joining](PlayerEvent::Joining), and tells it why. Returns whether it was.
    pub fn refuse(&mut self, player: PlayerId, message: &str) -> bool {
        self.roster.refuse(player, Closed::new(CloseReason::Refused, message))
    }

    /// Puts a player out with no grace time, and tells it why. Returns whether it was here.
    ///
    /// It first gets the events that have been emitted, so if any wait for the next tick, its viewer stays for
    /// that. The next [`receive`](Self::receive) from then on has its [`PlayerEvent::Left`].
    pub fn kick(&mut self, server: &mut Server, player: PlayerId, message: &str) -> bool {
        let events_wait = server.has_unsent_events();
        self.roster.dismiss(server, player, Closed::new(CloseReason::Kicked, message), events_wait)
    }

    /// Like [`kick`](Self::kick), for a game that keeps its events from the server until just before the tick.
    #[doc(hidden)]
    pub fn kick_after_tick(&mut self, server: &mut Server, player: PlayerId, message: &str) -> bool {
        self.roster.dismiss(server, player, Closed::new(CloseReason::Kicked, message), true)
    }

    /// Like [`kick`](Self::kick), for a player who has logged in on another server. Its client is told that it
    /// was [replaced](CloseReason::Replaced).
    #[doc(hidden)]
    pub fn close_as_replaced(&mut self, server: &mut Server, player: PlayerId) -> bool {
        let closed = Closed::new(CloseReason::Replaced, "the player has connected to another server");
        let events_wait = server.has_unsent_events();
        self.roster.dismiss(server, player, closed, events_wait)
    }

    /// Calls [`Server::tick`] and then [`send`](Self::send), and keeps the engine's time apart from the
    /// game's in the metrics.
    pub fn tick(&mut self, server: &mut Server, now: Duration) {
        self.end_game_stage();
        let started = Instant::now();
        server.tick(now);
        self.metrics.time(Stage::Engine, started.elapsed());
        self.send(server);
    }

    /// Hands the last tick's payloads to the network's thread in one batch. Call it once after each
    /// [`Server::tick`]. Payloads for viewers that the game added itself are left alone.
    pub fn send(&mut self, server: &Server) {
        self.end_game_stage();
        let now = Instant::now();
        self.roster.follow(server);
        for payload in server.payloads() {
            let peer = if let Some(session) = self.roster.sessions.get_mut(&payload.viewer) {
                session.unanswered_since.get_or_insert(now);
                session.peer
            } else if let Some(peer) = self.roster.partings.peer(payload.viewer) {
                peer
            } else {
                continue;
            };
            if self.shedding && payload.channel == Channel::Unreliable {
                self.metrics.count_shed_datagram();
            } else {
                self.roster.orders.push_with(Order::Send(peer, payload.channel), payload.bytes);
            }
        }
        self.roster.partings.sent_tick = server.world().tick();
        self.roster.close_dismissed(server.world().tick());
        self.roster.orders.push(Order::EndTick);
        self.post();
        self.metrics.count_tick(server, self.roster.sessions.len(), self.roster.away());
        self.metrics.set_serving(self.driver.is_running());
        self.metrics.time(Stage::Send, now.elapsed());
    }

    /// Delivers what the last [`tick`](Self::tick) has sent, and then tells every client why the server is
    /// stopping. It waits up to 3 s for both to arrive.
    ///
    /// Dropping the listener does the same with a stock message. The viewers stay in the server.
    pub fn shutdown(mut self, message: &str) {
        self.stop(message);
    }

    fn apply(&mut self, server: &mut Server, report: Report, bytes: &[u8]) {
        match report {
            Report::Hello(caller) => self.roster.greet(server, *caller, Instant::now(), &self.limits),
            Report::Closed(peer, closed) => self.roster.lose(server, peer, closed),
            Report::Received(peer, viewer, channel) => {
                let Some(session) = self.roster.session_on(peer, viewer) else { return };
                session.unanswered_since = None;
                self.metrics.count_received(channel, bytes.len());
                let reason = |error: &_| match error {
                    sightline::Error::StaleViewer(_) => CloseReason::Kicked,
                    sightline::Error::OverLimit { .. } => CloseReason::Flood,
                    sightline::Error::Decode(sightline::DecodeError::Oversized { .. }) => {
                        CloseReason::Oversized
                    }
                    _ => CloseReason::Malformed,
                };
                if let Err(error) = server.receive(viewer, channel, bytes) {
                    let player = session.player();
                    self.roster.end(server, player, Closed::new(reason(&error), error));
                }
            }
            Report::Path(peer, viewer, path) => {
                let Some(session) = self.roster.session_on(peer, viewer) else { return };
                let sent = path.packets_sent.saturating_sub(session.path.packets_sent);
                let lost = path.packets_lost.saturating_sub(session.path.packets_lost);
                self.metrics.count_path(path.round_trip, sent, lost);
                session.follow(server, path);
            }
        }
    }

    fn end_game_stage(&mut self) {
        if let Some(received_at) = self.received_at.take() {
            self.metrics.time(Stage::Game, received_at.elapsed());
        }
    }

    fn post(&mut self) {
        self.shedding = self.driver.post(&mut self.roster.orders);
    }

    fn stop(&mut self, message: &str) {
        self.metrics.set_serving(false);
        self.roster.close_dismissed(u64::MAX);
        self.roster.orders.push(Order::Shutdown(Closed::new(CloseReason::Shutdown, message)));
        self.post();
        self.driver.join();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop("the server is shutting down");
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("address", &self.address).finish_non_exhaustive()
    }
}
