//! The server's end, as the game sees it.

use std::collections::HashSet;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sightline::{Entity, PlayerId, Server, ViewerId};

use crate::admission::Admission;
use crate::alternate::Alternate;
use crate::certificate::{Certificate, CertificateHash};
use crate::closed::{CloseReason, Closed};
use crate::driver::{DriverHandle, Ports};
use crate::endpoint::{Endpoint, config};
use crate::error::{Error, Result};
use crate::handshake::Ticket;
use crate::http::Routes;
use crate::join::server::Shared;
use crate::limits::Limits;
use crate::metrics::{Metrics, Stage};
use crate::players::PlayerTable;
use crate::players::event::PlayerEvent;
use crate::players::session::Session;
use crate::proof::{Proof, ProofId, Ruling};
use crate::renewal::Renewal;
use crate::socket::Socket;
use crate::websocket::acceptor::Acceptor;
use crate::websocket::options::WebSocketOptions;
use crate::websocket::port::TcpPort;

const MAX_NET_THREADS: usize = 256;
/// Enough for tens of thousands of players. Each thread more is one more for the game's to wake on every tick.
const MAX_DEFAULT_NET_THREADS: usize = 16;
/// A port number that the system finds free for UDP may be taken for TCP.
const FREE_PORT_TRIES: usize = 32;

/// Where a [`Listener`] listens, what it proves itself with, and whom it admits.
#[derive(Debug)]
#[must_use]
pub struct ListenerOptions {
    address: SocketAddr,
    certificate: Certificate,
    admission: Admission,
    limits: Limits,
    net_threads: usize,
    may_steer: bool,
    websocket: Option<WebSocketOptions>,
}

impl ListenerOptions {
    /// Options for a free port on loopback, with the default limits.
    pub fn new(certificate: Certificate, admission: Admission) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            certificate,
            admission,
            limits: Limits::default(),
            net_threads: (cores / 2).clamp(1, MAX_DEFAULT_NET_THREADS),
            may_steer: true,
            websocket: Some(WebSocketOptions::new()),
        }
    }

    /// Sets the address, for UDP and for TCP. Port 0 is any free port, and `[::]` is every address of IPv6 and IPv4.
    pub fn address(self, address: impl Into<SocketAddr>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets how many threads share the connections, from 1 to 256. The default is half the cores, and at most 16.
    pub fn net_threads(self, net_threads: usize) -> Self {
        Self { net_threads, ..self }
    }

    /// Sets how it takes WebSockets, or with `None` that it takes none and opens no TCP port.
    pub fn websocket(self, websocket: impl Into<Option<WebSocketOptions>>) -> Self {
        Self { websocket: websocket.into(), ..self }
    }

    /// Has the threads share one socket, as they do on systems other than Linux.
    #[doc(hidden)]
    pub fn one_socket(self) -> Self {
        Self { may_steer: false, ..self }
    }
}

/// Connects one [`Server`] to its clients, through threads of its own.
///
/// On each tick: [`receive`](Self::receive) and answer the events, run the game, and [`tick`](Self::tick).
/// The listener adds and removes its players' viewers. Pawns are the game's to spawn and despawn.
///
/// Given another server, it closes the first one's players as [shut down](CloseReason::Shutdown), and they can join anew.
pub struct Listener {
    address: SocketAddr,
    acceptor: Option<Arc<Acceptor>>,
    /// By thread.
    drivers: Vec<DriverHandle>,
    renewal: Renewal,
    metrics: Metrics,
    players: PlayerTable,
    /// When the game's stage of this tick began.
    received_at: Option<Instant>,
    /// What clients are told when it is dropped.
    shutdown: Closed,
}

impl Listener {
    /// Opens its ports.
    pub fn bind(options: ListenerOptions) -> Result<Self> {
        let ListenerOptions { address, certificate, admission, limits, net_threads, may_steer, websocket } =
            options;
        limits.validate()?;
        if !(1..=MAX_NET_THREADS).contains(&net_threads) {
            let cause = format!("\"net_threads\" is {net_threads}, but must be from 1 to {MAX_NET_THREADS}");
            return Err(Error::Invalid(cause));
        }
        let (metrics, no_thread) = (Metrics::new(), move |error| Error::socket(address, error));
        let renewal = Renewal::start(certificate, metrics.clone()).map_err(no_thread)?;
        let open = || {
            let sockets = Socket::bind_group(address, net_threads, may_steer)?;
            let bind =
                |options| Acceptor::bind(sockets[0].address, options, &limits, renewal.resolver.clone());
            Ok((websocket.clone().map(bind).transpose()?.map(Arc::new), sockets))
        };
        let is_settled =
            |opened: &Result<_>| address.port() != 0 || !matches!(opened, Err(Error::AddressInUse(_)));
        let (acceptor, sockets) =
            (0..FREE_PORT_TRIES).map(|_| open()).find(is_settled).unwrap_or_else(open)?;
        let address = sockets[0].address;
        let udp = Endpoint::group(sockets, Some(config::server(renewal.resolver.clone(), &limits)?));
        let mut ports: Vec<Ports> = udp.into_iter().map(|udp| vec![Box::new(udp) as _]).collect();
        if let Some(acceptor) = &acceptor {
            for (thread, ports) in ports.iter_mut().enumerate() {
                ports.push(Box::new(TcpPort::server(thread, acceptor.clone()).map_err(no_thread)?));
            }
        }
        let first = Shared::new(limits.clone(), admission, metrics.clone());
        let mut shared: Vec<_> = (1..net_threads).map(|_| first.sibling()).collect();
        shared.insert(0, first);
        let mut listener = Self {
            address,
            acceptor,
            drivers: Vec::new(),
            renewal,
            metrics,
            players: PlayerTable::new(limits, net_threads),
            received_at: None,
            shutdown: Closed::new(CloseReason::Shutdown, "the server is shutting down"),
        };
        // If a thread can't be started, dropping the listener stops those that were.
        for (ports, shared) in ports.into_iter().zip(shared) {
            listener.drivers.push(DriverHandle::spawn(ports, shared).map_err(no_thread)?);
        }
        tracing::info!(%address, certificate = %listener.certificate_hash(), net_threads, "listening");
        Ok(listener)
    }

    /// The UDP address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The TCP address at which it takes WebSockets, unless it takes none.
    pub fn websocket_address(&self) -> Option<SocketAddr> {
        self.acceptor.as_ref().map(|acceptor| acceptor.address)
    }

    /// Answers plain HTTP on its TCP port too, so that one port has both a game and its page. It needs
    /// [`WebSocketOptions::development`], and can be called once.
    pub fn serve_pages(&self, routes: Routes) -> Result<()> {
        self.acceptor
            .as_ref()
            .ok_or_else(|| Error::invalid("the listener has no TCP port"))?
            .serve_pages(routes)
    }

    /// How many threads share its connections.
    pub fn net_threads(&self) -> usize {
        self.drivers.len()
    }

    /// The hash of the certificate that it presents.
    pub fn certificate_hash(&self) -> CertificateHash {
        self.renewal.resolver.hash()
    }

    /// Gives any thread [that hash](Self::certificate_hash) as it changes, such as a route that tells it to a page.
    pub fn certificate_hash_reader(&self) -> impl Fn() -> CertificateHash + Send + Sync + use<> {
        let resolver = self.renewal.resolver.clone();
        move || resolver.hash()
    }

    /// Presents another certificate to new connections. Those that are open go on undisturbed.
    /// One that has expired is refused, and the former stays.
    pub fn set_certificate(&mut self, certificate: &Certificate) -> Result<()> {
        self.renewal.resolver.replace(certificate.clone())
    }

    /// Its metrics, for any thread to read.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// A player's connection, while it has one.
    pub fn session(&self, player: PlayerId) -> Option<&Session> {
        self.players.session(player)
    }

    /// Every connected player, in no particular order.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.players.sessions()
    }

    /// Feeds the server what its clients have sent, and returns what has happened to players, in order.
    #[must_use = "a player who is not answered can't join"]
    pub fn receive(&mut self, server: &mut Server) -> Vec<PlayerEvent> {
        let now = Instant::now();
        let events = self.players.receive(server, self.drivers.iter_mut().map(DriverHandle::collect), now);
        if self.metrics.is_read() {
            server.count_class_bytes(true);
        }
        self.metrics.time(Stage::Receive, now.elapsed());
        self.received_at = Some(Instant::now());
        events
    }

    /// [`receive`](Self::receive) for a gateway, which relays its players to a game that runs elsewhere.
    ///
    /// `unread` are the players whose messages have been taken from their viewers and have yet to reach the game, so a
    /// disconnection waits for them. The game keeps viewers' settings: from the first call on, a resumed viewer has none.
    /// From then on too, join tokens and unknown tickets wait for a [ruling](Self::take_proofs).
    #[must_use = "a player who is not answered can't join"]
    pub fn receive_relayed(&mut self, server: &mut Server, unread: HashSet<PlayerId>) -> Vec<PlayerEvent> {
        self.players.set_relayed(unread);
        self.receive(server)
    }

    /// The proofs that have come to a gateway since the last call. Each client waits for a [ruling](Self::rule), for
    /// at most the handshake time, and its player is undisturbed meanwhile.
    #[must_use = "a client whose proof gets no ruling can't join"]
    pub fn take_proofs(&mut self) -> Vec<(ProofId, Proof)> {
        self.players.proofs.take()
    }

    /// Answers a proof, with effect in the next receive. It is ignored if the client has gone, or has had a ruling.
    pub fn rule(&mut self, proof: ProofId, ruling: Ruling) {
        self.players.proofs.rule(proof, ruling);
    }

    /// What another gateway's [`Proof::Ticket`] has for a player who is joining, playing or away here. A new login
    /// changes it, and resuming or moving doesn't.
    pub fn ticket_digest(&self, player: PlayerId) -> Option<[u8; 32]> {
        self.players.ticket(player).map(Ticket::digest)
    }

    /// Sets where else its clients can resume. Each is told up to three, with its acceptance or after the next
    /// tick. One whose address is not `HOST:PORT` is left out, with a warning in the log.
    pub fn set_alternates(&mut self, alternates: Vec<Alternate>) {
        self.players.set_alternates(alternates);
    }

    /// How other gateways should name this listener: by `address`, or else by the one that it is bound to, unless
    /// that is unspecified. Only a generated certificate is pinned, and its pin changes when it is renewed.
    pub fn as_alternate(&self, address: Option<&str>) -> Option<Alternate> {
        let bound = || (!self.address.ip().is_unspecified()).then(|| self.address.to_string());
        Some(Alternate {
            address: address.map(str::to_owned).or_else(bound)?,
            pin: self.renewal.resolver.pin(),
        })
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
        self.players.accept(server, player, pawn.into(), None)
    }

    /// Turns away a player who is [joining](PlayerEvent::Joining), and tells it why. Returns whether it was.
    pub fn refuse(&mut self, player: PlayerId, message: &str) -> bool {
        self.players.refuse(player, Closed::new(CloseReason::Refused, message))
    }

    /// Puts a player out with no grace time, and tells it why. Returns whether it was here.
    ///
    /// It first gets the events that have been emitted, so if any wait for the next tick, its viewer stays for
    /// that. The next [`receive`](Self::receive) from then on has its [`PlayerEvent::Left`].
    pub fn kick(&mut self, server: &mut Server, player: PlayerId, message: &str) -> bool {
        self.players.kick(server, player, Closed::new(CloseReason::Kicked, message), false, Instant::now())
    }

    /// Like [`kick`](Self::kick), but the viewer always stays for the next tick. This is for a game that queues its
    /// events, and emits them just before the tick.
    pub fn kick_after_tick(&mut self, server: &mut Server, player: PlayerId, message: &str) -> bool {
        self.players.kick(server, player, Closed::new(CloseReason::Kicked, message), true, Instant::now())
    }

    /// Like [`kick`](Self::kick), for a player who has logged in on another server. Its client is told that it
    /// was [replaced](CloseReason::Replaced).
    pub fn close_as_replaced(&mut self, server: &mut Server, player: PlayerId) -> bool {
        let closed = Closed::new(CloseReason::Replaced, "the player has connected to another server");
        self.players.kick(server, player, closed, false, Instant::now())
    }

    /// Has a player's client [connect again](CloseReason::Reconnect), after the events that have been emitted, and
    /// keeps its place for the grace time. Returns whether it was connected.
    pub fn ask_to_reconnect(&mut self, server: &mut Server, player: PlayerId, message: &str) -> bool {
        let closed = Closed::new(CloseReason::Reconnect, message);
        self.players.ask_to_reconnect(server, player, closed, Instant::now())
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

    /// Hands the last tick's payloads to the network's threads, in one batch for each. Call it once after each
    /// [`Server::tick`]. Payloads for viewers that the game added itself are left alone.
    pub fn send(&mut self, server: &Server) {
        self.end_game_stage();
        let now = Instant::now();
        self.players.send(server, &self.metrics, now);
        self.post();
        self.metrics.count_tick(server, self.sessions().len(), self.players.away());
        self.metrics.set_serving(self.drivers.iter().all(DriverHandle::is_running));
        self.metrics.time(Stage::Send, now.elapsed());
    }

    /// Delivers what the last [`tick`](Self::tick) has sent, and then tells every client why the server is
    /// stopping. It waits up to 3 s for both to arrive.
    ///
    /// Dropping the listener does the same with a stock message. The viewers stay in the server.
    pub fn shutdown(mut self, message: &str) {
        self.shutdown = Closed::new(CloseReason::Shutdown, message);
    }

    /// Like [`shutdown`](Self::shutdown), but clients are asked to [reconnect](CloseReason::Reconnect), which takes
    /// them to its [alternates](Self::set_alternates).
    pub fn drain(mut self, message: &str) {
        self.shutdown = Closed::new(CloseReason::Reconnect, message);
    }

    fn post(&mut self) {
        let drivers = &self.drivers;
        self.players.commands.post(|thread, batch| drivers.get(thread).is_none_or(|it| it.post(batch)));
    }

    fn end_game_stage(&mut self) {
        if let Some(received_at) = self.received_at.take() {
            self.metrics.time(Stage::Game, received_at.elapsed());
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.metrics.set_serving(false);
        self.players.shut_down(self.shutdown.clone());
        self.post();
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("address", &self.address).finish_non_exhaustive()
    }
}
