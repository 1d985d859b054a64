//! One client of a fleet, through all its tries and reconnections.

use std::time::Instant;

use super::backoff::Backoff;
use super::ports::{Link, Ports, SocketNumber};
use super::race::Race;
use crate::closed::{CloseReason, Closed};
use crate::error::Result;
use crate::handshake::{Acceptance, Credential, Hello, Ticket};
use crate::status::Status;
use crate::transport::PeerId;
use crate::transport_kind::TransportKind;

#[derive(Clone)]
pub(super) struct Member {
    index: usize,
    status: Status,
    credential: Credential,
    ticket: Option<Ticket>,
    /// While it looks for a way to the server, or waits to.
    race: Option<Box<Race>>,
    /// The connection that has said hello.
    link: Option<Link>,
    first_fresh_socket: SocketNumber,
    backoff: Backoff,
    last_failure: Option<Closed>,
    /// Why a try failed after its hello, which may have spent the token.
    failure_after_hello: Option<Closed>,
    /// Whether it was joined when it closed.
    was_dropped: bool,
}

impl Member {
    /// It has yet to [`start`](Self::start).
    pub(super) fn new(index: usize, credential: Credential, ports: &Ports) -> Self {
        Self {
            index,
            status: Status::Connecting,
            credential,
            ticket: None,
            race: None,
            link: None,
            first_fresh_socket: 0,
            backoff: Backoff::new(Instant::now(), ports.target.retry_time),
            last_failure: None,
            failure_after_hello: None,
            was_dropped: false,
        }
    }

    pub(super) fn status(&self) -> &Status {
        &self.status
    }

    pub(super) fn last_failure(&self) -> Option<&Closed> {
        self.last_failure.as_ref()
    }

    pub(super) fn can_resume(&self) -> bool {
        self.was_dropped && self.status.closed().is_some_and(|closed| closed.reason.is_resumable())
    }

    /// Its connection, while it is joined.
    pub(super) fn joined(&self) -> Option<Link> {
        self.link.filter(|_| self.status.is_joined())
    }

    pub(super) fn is_on(&self, peer: PeerId) -> bool {
        self.link.is_some_and(|link| link.peer == peer)
    }

    /// Begins to connect. After an error, which is why it has no socket, it still tries again.
    pub(super) fn start(&mut self, ports: &mut Ports) -> Result<()> {
        let now = Instant::now();
        self.last_failure = self.status.closed().cloned();
        (self.status, self.failure_after_hello) = (Status::Connecting, None);
        self.backoff = Backoff::new(now, ports.target.retry_time);
        let race = self.race.insert(Race::new(now).into());
        race.advance(self.index, ports, &mut self.first_fresh_socket, now)
    }

    pub(super) fn advance(&mut self, ports: &mut Ports, now: Instant) {
        let Some(race) = &mut self.race else { return };
        // The race keeps the error as its cause.
        let _ = race.advance(self.index, ports, &mut self.first_fresh_socket, now);
        if let Some(cause) = race.failure(ports) {
            self.fail(cause, ports);
        }
    }

    pub(super) fn handle_connected(&mut self, peer: PeerId, ports: &mut Ports) {
        let Some(link) = self.race.as_mut().and_then(|race| race.take(peer)) else { return };
        self.stop_racing(ports);
        let hello = self.ticket.clone().map_or_else(|| Hello::Join(self.credential.clone()), Hello::Resume);
        ports.serve(link, &mut |join, _| join.say_hello(&hello));
        self.link = Some(link);
    }

    pub(super) fn handle_accepted(&mut self, Acceptance { player, ticket }: Acceptance) {
        (self.status, self.ticket, self.last_failure) = (Status::Joined(player), Some(ticket), None);
    }

    pub(super) fn handle_closed(&mut self, peer: PeerId, closed: Closed, ports: &mut Ports) {
        if let Some(race) = &mut self.race {
            match (race.take(peer).map(Link::kind), closed.reason) {
                (None, _) => {}
                // The server has answered, and would say the same on another route. Over TCP, a proxy may fail TLS instead.
                (_, CloseReason::Full) | (Some(TransportKind::Quic), CloseReason::Tls) => {
                    self.fail(closed, ports)
                }
                _ => race.note(closed),
            }
        } else if self.is_on(peer) {
            match self.failure_after_hello.take() {
                _ if self.status.is_joined() => self.end(closed),
                // The player needs to hear what went wrong, and not that the retry came with a spent token.
                Some(first) if closed.reason == CloseReason::ReusedToken => self.end(first),
                _ => {
                    self.failure_after_hello = Some(closed.clone());
                    self.fail(closed, ports);
                }
            }
        }
    }

    /// Closes it from this end, unless it is closed.
    pub(super) fn close(&mut self, closed: Closed, ports: &mut Ports) {
        if self.status.closed().is_none() {
            self.stop_racing(ports);
            self.link.inspect(|&link| ports.close(link, &closed));
            self.end(closed);
        }
    }

    /// Counts it as closed, and leaves its connections alone.
    pub(super) fn end(&mut self, closed: Closed) {
        use CloseReason::{ExpiredTicket, Goodbye, Shutdown};
        self.ticket.take_if(|_| matches!(closed.reason, ExpiredTicket | Goodbye | Shutdown));
        (self.race, self.link, self.last_failure) = (None, None, None);
        self.was_dropped = self.status.is_joined();
        self.status = Status::Closed(closed);
    }

    /// Ends a try, and plans the next if that can help.
    fn fail(&mut self, cause: Closed, ports: &mut Ports) {
        use CloseReason::{Full, HandshakeTimeout, Lost};
        self.stop_racing(ports);
        match self.backoff.next(Instant::now()) {
            Some(at) if matches!(cause.reason, Full | HandshakeTimeout | Lost) => {
                (self.race, self.link, self.last_failure) = (Some(Race::new(at).into()), None, Some(cause));
            }
            _ => self.end(cause),
        }
    }

    fn stop_racing(&mut self, ports: &mut Ports) {
        if let Some(race) = self.race.take() {
            race.abandon(ports);
        }
    }
}
