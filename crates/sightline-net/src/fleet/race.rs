//! One try to reach a server: a connection on each route, one after another, until the first is secure. Only that one
//! says hello, so a token is spent once.

use std::time::{Duration, Instant};

use super::ports::{Link, Ports, Route, SocketNumber};
use crate::closed::{CloseReason, Closed};
use crate::error::Result;
use crate::transport::PeerId;
use crate::transport_kind::TransportKind;

/// The head start of each address over the next, as in RFC 8305.
const STAGGER: Duration = Duration::from_millis(250);
/// QUIC's head start. It is time for three first packets, and leaves a WebSocket time to join within 3 s.
const FALLBACK_TIME: Duration = Duration::from_millis(1500);

#[derive(Clone)]
pub(super) struct Race {
    /// Once it has opened a connection, when it opened the first.
    starts_at: Instant,
    /// When the newest connection was opened, or the race began.
    opened_at: Option<Instant>,
    tried: Vec<Route>,
    running: Vec<Link>,
    /// Why the last one to fail did.
    cause: Option<Closed>,
}

impl Race {
    pub(super) fn new(starts_at: Instant) -> Self {
        Self { starts_at, opened_at: None, tried: Vec::new(), running: Vec::new(), cause: None }
    }

    /// Opens the connections that are due. An error is why no route at all could be opened.
    pub(super) fn advance(
        &mut self,
        index: usize,
        ports: &mut Ports,
        first_fresh: &mut SocketNumber,
        now: Instant,
    ) -> Result<()> {
        if now < self.starts_at {
            return Ok(());
        }
        if self.opened_at.is_none() {
            self.opened_at = Some(now);
            ports.lookup.refresh(now);
        }
        let mut outcome = Ok(());
        while let Some(route) = self.next_route(ports, now) {
            if self.tried.is_empty() {
                self.starts_at = now;
            }
            self.tried.push(route);
            self.opened_at = Some(now);
            outcome = ports.open(index, route, first_fresh).map(|link| self.running.push(link));
            if let Err(error) = &outcome {
                self.note(Closed::new(CloseReason::HandshakeTimeout, error));
            }
        }
        outcome.or_else(|error| if self.running.is_empty() { Err(error) } else { Ok(()) })
    }

    /// Why it is lost, if it is. Call it after [`advance`](Self::advance).
    pub(super) fn failure(&self, ports: &Ports) -> Option<Closed> {
        let not_found = || {
            let (name, fault) = (&ports.target.name, ports.lookup.fault().unwrap_or_default());
            Closed::new(CloseReason::HandshakeTimeout, format!("can't find the server \"{name}\": {fault}"))
        };
        let is_waiting = !self.running.is_empty() || (self.tried.is_empty() && ports.lookup.is_pending());
        (self.opened_at.is_some() && !is_waiting).then(|| self.cause.clone().unwrap_or_else(not_found))
    }

    /// Takes a connection out of the race, if it is in it.
    pub(super) fn take(&mut self, peer: PeerId) -> Option<Link> {
        let position = self.running.iter().position(|link| link.peer == peer)?;
        Some(self.running.swap_remove(position))
    }

    /// Notes why a route was no good. A certificate that was refused says more than any silence.
    pub(super) fn note(&mut self, cause: Closed) {
        self.cause = self.cause.take().filter(|before| before.reason == CloseReason::Tls).or(Some(cause));
    }

    pub(super) fn abandon(self, ports: &mut Ports) {
        self.running.into_iter().for_each(|link| ports.abandon(link));
    }

    fn next_route(&self, ports: &Ports, now: Instant) -> Option<Route> {
        let route = ports.routes().find(|route| !self.tried.contains(route))?;
        let mut due = self.opened_at? + STAGGER;
        if route.kind == TransportKind::WebSocket && ports.target.transport.is_none() {
            // While others of the fleet are heard from, UDP works and the server is only busy.
            due = due.max(self.starts_at.max(ports.quic_heard_at.unwrap_or(self.starts_at)) + FALLBACK_TIME);
        }
        (self.running.is_empty() || now >= due).then_some(route)
    }
}
