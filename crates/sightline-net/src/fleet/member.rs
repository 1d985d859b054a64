//! One client of a fleet, through all its tries and reconnections.

use std::sync::Arc;
use std::time::Instant;

use super::backoff::{Backoff, is_worth_retrying};
use super::destination::Destination;
use super::ports::{Link, Ports, SocketNumber};
use super::race::Race;
use crate::alternate::Alternate;
use crate::closed::{CloseReason, Closed};
use crate::error::Result;
use crate::handshake::{Acceptance, Credential, Hello, Ticket};
use crate::status::Status;
use crate::transport::PeerId;

#[derive(Clone)]
pub(super) struct Member {
    index: usize,
    status: Status,
    credential: Credential,
    ticket: Option<Ticket>,
    /// The server that has last accepted it. No server names itself as an alternate, and the target may be gone.
    host: Option<Arc<Destination>>,
    alternates: Vec<Arc<Destination>>,
    /// Until it is accepted or gives up.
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
            host: None,
            alternates: Vec::new(),
            race: None,
            link: None,
            first_fresh_socket: 0,
            backoff: Backoff::new(Instant::now(), ports.target().retry_time),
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
        self.backoff = Backoff::new(now, ports.target().retry_time);
        let race = self.race.insert(self.new_race(now, ports));
        race.advance(self.index, ports, &mut self.first_fresh_socket, now)
    }

    pub(super) fn advance(&mut self, ports: &mut Ports, now: Instant) {
        let Some(race) = &mut self.race else { return };
        // The race keeps the error as its cause.
        let _ = race.advance(self.index, ports, &mut self.first_fresh_socket, now);
        if let Some(cause) = race.failure(now) {
            self.fail(cause, ports);
        }
    }

    pub(super) fn handle_connected(&mut self, peer: PeerId, ports: &mut Ports) {
        let Some(link) = self.race.as_mut().and_then(|race| race.lead(peer, ports)) else { return };
        let hello = self.ticket.clone().map_or_else(|| Hello::Join(self.credential.clone()), Hello::Resume);
        ports.serve(link, &mut |join, _| join.say_hello(&hello));
        self.link = Some(link);
    }

    pub(super) fn handle_accepted(&mut self, acceptance: Acceptance, ports: &mut Ports) {
        let Acceptance { player, alternates, ticket } = acceptance;
        (self.status, self.ticket, self.last_failure) = (Status::Joined(player), Some(ticket), None);
        self.host = self.race.take().and_then(|race| race.leader().cloned());
        self.set_alternates(alternates, ports);
    }

    pub(super) fn set_alternates(&mut self, alternates: Vec<Alternate>, ports: &mut Ports) {
        self.alternates = alternates.into_iter().filter_map(|it| ports.destinations.get(it)).collect();
    }

    pub(super) fn handle_closed(&mut self, peer: PeerId, closed: Closed, ports: &mut Ports) {
        let has_said_hello = self.is_on(peer);
        match &mut self.race {
            None if has_said_hello => self.end(closed),
            None => {}
            Some(race) if !has_said_hello => race.handle_closed(peer, closed, ports),
            Some(race) if is_worth_retrying(&closed) => {
                (self.link, self.failure_after_hello) = (None, Some(closed.clone()));
                race.drop_leader(closed, ports);
            }
            Some(_) => {
                // The player needs to hear what went wrong, and not that the retry came with a spent token.
                let first =
                    self.failure_after_hello.take().filter(|_| closed.reason == CloseReason::ReusedToken);
                self.end(first.unwrap_or(closed));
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
        use CloseReason::{ExpiredTicket, Goodbye, Kicked, Replaced, Shutdown};
        self.ticket.take_if(|_| matches!(closed.reason, ExpiredTicket | Goodbye | Shutdown));
        // Another gateway may not have heard yet that the player is out.
        if self.ticket.is_none() || matches!(closed.reason, Kicked | Replaced) {
            (self.host, self.alternates) = (None, Vec::new());
        }
        (self.race, self.link, self.last_failure) = (None, None, None);
        self.was_dropped = self.status.is_joined();
        self.status = Status::Closed(closed);
    }

    /// Ends a try, and plans the next if that can help.
    fn fail(&mut self, cause: Closed, ports: &mut Ports) {
        self.stop_racing(ports);
        match self.backoff.next(Instant::now()) {
            Some(at) if is_worth_retrying(&cause) => {
                (self.race, self.last_failure) = (Some(self.new_race(at, ports)), Some(cause));
            }
            _ => self.end(cause),
        }
    }

    fn new_race(&self, starts_at: Instant, ports: &Ports) -> Box<Race> {
        let mut destinations = vec![ports.destinations.own.clone()];
        for other in self.host.iter().chain(&self.alternates) {
            if !destinations.iter().any(|listed| Arc::ptr_eq(listed, other)) {
                destinations.push(other.clone());
            }
        }
        Race::new(destinations.into_iter(), starts_at).into()
    }

    fn stop_racing(&mut self, ports: &mut Ports) {
        if let Some(race) = self.race.take() {
            race.stop(ports);
        }
    }
}
