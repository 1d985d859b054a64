//! One try to reach a server: a connection on each route, one after another, until the first is secure. Only that one
//! says hello, so a token is spent once. If its server turns the client away, the race goes on among the others.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backoff::is_worth_retrying;
use super::destination::Destination;
use super::ports::{Link, Ports, SocketNumber};
use crate::closed::{CloseReason, Closed};
use crate::error::Result;
use crate::transport::PeerId;
use crate::transport_kind::TransportKind;

/// The head start of each address over the next, as in RFC 8305.
const STAGGER: Duration = Duration::from_millis(250);
/// QUIC's head start. It is time for three first packets, and leaves a WebSocket time to join within 3 s.
const FALLBACK_TIME: Duration = Duration::from_millis(1500);
/// How long the others get once a server has turned the client away. They may be dead, and it may have room by then.
const PATIENCE: Duration = Duration::from_millis(2500);

/// One way to try to reach a server.
#[derive(Clone, Copy, PartialEq)]
struct Route {
    entrant: usize,
    kind: TransportKind,
    to: SocketAddr,
}

/// A server in the race.
#[derive(Clone)]
struct Entrant {
    destination: Arc<Destination>,
    /// Why its last route to fail did.
    cause: Option<Closed>,
    /// Whether it has answered, and would say the same on another route.
    is_out: bool,
}

impl Entrant {
    /// Notes why a route was no good. A certificate that was refused says more than any silence.
    fn note(&mut self, cause: Closed) {
        self.cause = self.cause.take().filter(|before| before.reason == CloseReason::Tls).or(Some(cause));
    }

    fn cause(&self) -> Closed {
        self.cause.clone().unwrap_or_else(|| {
            let (name, lookup) = (&self.destination.target.name, self.destination.lookup());
            let message = format!("can't find the server \"{name}\": {}", lookup.fault().unwrap_or_default());
            Closed::new(CloseReason::HandshakeTimeout, message)
        })
    }
}

#[derive(Clone)]
pub(super) struct Race {
    entrants: Vec<Entrant>,
    /// Once it has opened a connection, when it opened the first.
    starts_at: Instant,
    /// When the newest connection was opened, or the race began.
    opened_at: Option<Instant>,
    /// When a server last turned the client away.
    refused_at: Option<Instant>,
    tried: Vec<Route>,
    running: Vec<(Route, Link)>,
    /// The entrant that is being told hello. The race stands still meanwhile.
    leader: Option<usize>,
}

impl Race {
    /// `destinations` are in the order in which to try them.
    pub(super) fn new(destinations: impl Iterator<Item = Arc<Destination>>, starts_at: Instant) -> Self {
        Self {
            entrants: destinations
                .map(|it| Entrant { destination: it, cause: None, is_out: false })
                .collect(),
            starts_at,
            opened_at: None,
            refused_at: None,
            tried: Vec::new(),
            running: Vec::new(),
            leader: None,
        }
    }

    /// Opens the connections that are due. An error is why no route at all could be opened.
    pub(super) fn advance(
        &mut self,
        index: usize,
        ports: &mut Ports,
        first_fresh: &mut SocketNumber,
        now: Instant,
    ) -> Result<()> {
        if now < self.starts_at || self.leader.is_some() {
            return Ok(());
        }
        if self.opened_at.is_none() {
            self.opened_at = Some(now);
            self.entrants.iter().for_each(|entrant| entrant.destination.lookup().refresh(now));
        }
        let mut outcome = Ok(());
        while let Some(route) = self.next_route(ports, now) {
            if self.tried.is_empty() {
                self.starts_at = now;
            }
            self.tried.push(route);
            self.opened_at = Some(now);
            let entrant = &mut self.entrants[route.entrant];
            let opened = ports.open(index, &entrant.destination.target, route.kind, route.to, first_fresh);
            outcome = opened.map(|link| self.running.push((route, link)));
            if let Err(error) = &outcome {
                entrant.note(Closed::new(CloseReason::HandshakeTimeout, error));
            }
        }
        outcome.or_else(|error| if self.running.is_empty() { Err(error) } else { Ok(()) })
    }

    /// Why it is lost, if it is. Call it after [`advance`](Self::advance).
    pub(super) fn failure(&self, now: Instant) -> Option<Closed> {
        let is_looked_up = |it: &Entrant| it.cause.is_none() && it.destination.lookup().is_pending();
        let is_waiting = !self.running.is_empty() || self.entrants.iter().any(is_looked_up);
        let is_patient = self.refused_at.is_none_or(|at| now < at + PATIENCE);
        if self.opened_at.is_none() || self.leader.is_some() || (is_waiting && is_patient) {
            return None;
        }
        // One server's bad certificate doesn't end the tries at the others, and an answer says more than silence.
        let causes = self.entrants.iter().map(|entrant| (entrant.cause(), entrant.is_out));
        causes.min_by_key(|(cause, is_out)| (!is_worth_retrying(cause), !is_out)).map(|(cause, _)| cause)
    }

    /// Makes a connection that is secure the one to say hello, if it is in the race. The others are closed for now.
    pub(super) fn lead(&mut self, peer: PeerId, ports: &mut Ports) -> Option<Link> {
        let (route, link) = self.take(peer)?;
        self.leader = Some(route.entrant);
        self.abandon(ports, |_| true);
        Some(link)
    }

    /// The server that has been told hello.
    pub(super) fn leader(&self) -> Option<&Arc<Destination>> {
        Some(&self.entrants[self.leader?].destination)
    }

    /// Goes on without the server that has been told hello.
    pub(super) fn drop_leader(&mut self, cause: Closed, ports: &mut Ports) {
        if let Some(leader) = self.leader.take() {
            self.put_out(leader, cause, ports);
        }
    }

    /// Notes the end of a connection, if it is in the race.
    pub(super) fn handle_closed(&mut self, peer: PeerId, closed: Closed, ports: &mut Ports) {
        let Some((Route { entrant, kind, .. }, _)) = self.take(peer) else { return };
        match (kind, closed.reason) {
            // Over TCP, it may be a proxy that fails TLS.
            (_, CloseReason::Full) | (TransportKind::Quic, CloseReason::Tls) => {
                self.put_out(entrant, closed, ports)
            }
            _ => self.entrants[entrant].note(closed),
        }
    }

    pub(super) fn stop(mut self, ports: &mut Ports) {
        self.abandon(ports, |_| true);
    }

    fn take(&mut self, peer: PeerId) -> Option<(Route, Link)> {
        let position = self.running.iter().position(|(_, link)| link.peer == peer)?;
        Some(self.running.swap_remove(position))
    }

    fn put_out(&mut self, entrant: usize, cause: Closed, ports: &mut Ports) {
        if is_worth_retrying(&cause) {
            self.refused_at = Some(Instant::now());
        }
        (self.entrants[entrant].cause, self.entrants[entrant].is_out) = (Some(cause), true);
        self.abandon(ports, |route| route.entrant == entrant);
    }

    /// Closes some of the running connections. Their routes have not failed, so they count as untried.
    fn abandon(&mut self, ports: &mut Ports, is_chosen: impl Fn(&Route) -> bool) {
        for (route, link) in self.running.extract_if(.., |(route, _)| is_chosen(route)) {
            self.tried.retain(|tried| *tried != route);
            ports.abandon(link);
        }
    }

    fn next_route(&self, ports: &Ports, now: Instant) -> Option<Route> {
        let is_idle = self.running.is_empty();
        if !is_idle && now < self.opened_at? + STAGGER {
            return None;
        }
        if let Some(only) = ports.target().transport {
            return self.untried(only);
        }
        // While others of the fleet are heard from, UDP works and the server is only busy.
        let quiet_since = self.starts_at.max(ports.quic_heard_at.unwrap_or(self.starts_at));
        let (quic, fallback) = (self.untried(TransportKind::Quic), self.untried(TransportKind::WebSocket));
        // The two take turns, so that neither waits for all of the other's routes.
        let is_fallbacks_turn = self.tried.last().is_some_and(|last| last.kind == TransportKind::Quic);
        match now >= quiet_since + FALLBACK_TIME {
            true if is_fallbacks_turn => fallback.or(quic),
            true => quic.or(fallback),
            false => quic.or(fallback.filter(|_| is_idle)),
        }
    }

    /// Every server's first address comes before any second one, so that a dead server costs one stagger.
    fn untried(&self, kind: TransportKind) -> Option<Route> {
        let entrants = self.entrants.iter().enumerate().filter(|(_, entrant)| !entrant.is_out);
        let firsts = entrants.filter_map(|(entrant, Entrant { destination, .. })| {
            let route = |&address| Route { entrant, kind, to: destination.socket_address(kind, address) };
            let lookup = destination.lookup();
            lookup.addresses().iter().map(route).enumerate().find(|(_, route)| !self.tried.contains(route))
        });
        firsts.min_by_key(|&(rank, _)| rank).map(|(_, route)| route)
    }
}
