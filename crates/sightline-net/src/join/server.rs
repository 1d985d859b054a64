//! The server's end of a connection.
//!
//! ```text
//! AwaitingHello ─hello→ AwaitingGame ─accept→ Playing ─orderly close→ Draining ─delivered→ Closed
//! ```
//!
//! Any other close, a broken limit or a timeout leads from any state straight to `Closed`.

use std::time::{Duration, Instant};

use sightline::{Channel, ViewerId};

use super::link_monitor::LinkMonitor;
use super::permits::{Permit, Permits};
use super::rate_limiter::RateLimiter;
use crate::admission::Admission;
use crate::closed::{CLOSING_TIME, CloseReason, Closed};
use crate::handshake::{Acceptance, GOODBYE, Hello, MAX_HELLO_SIZE, MIN_DATAGRAM_SIZE};
use crate::limits::Limits;
use crate::mailbox::{Batch, JoinRequest, Login, Mailbox, PeerEvent};
use crate::metrics::Metrics;
use crate::transport::{Attempt, Datagram, Event, PeerId, Protocol, Transport, Verdict};

/// How often the game's thread is told how a link is doing.
const SAMPLE_PERIOD: Duration = Duration::from_millis(250);
/// With this many connections joining, a new one must first validate its address.
const RETRY_THRESHOLD: usize = 256;

/// What all of a network thread's connections share.
pub(crate) struct Context {
    limits: Limits,
    admission: Admission,
    metrics: Metrics,
    permits: Permits,
    events: Batch<PeerEvent>,
    playing: usize,
    /// Whether the game has stopped taking its events.
    is_overflowing: bool,
    shutdown: Option<Closed>,
}

impl Context {
    pub(crate) fn new(limits: Limits, admission: Admission, metrics: Metrics) -> Self {
        let (permits, events) = Default::default();
        Self {
            limits,
            admission,
            metrics,
            permits,
            events,
            playing: 0,
            is_overflowing: false,
            shutdown: None,
        }
    }

    /// How many connections are in play.
    pub(crate) fn playing(&self) -> usize {
        self.playing
    }

    /// Decides on one more connection, where `connections` are open already.
    pub(crate) fn screen(
        &mut self,
        attempt: Attempt,
        connections: usize,
        now: Instant,
    ) -> Verdict<ServerJoin> {
        let (joining, limits) = (connections - self.playing, &self.limits);
        if joining < limits.max_handshakes && !self.is_overflowing && self.shutdown.is_none() {
            if joining >= RETRY_THRESHOLD.min(limits.max_handshakes / 2) && attempt.may_retry {
                return Verdict::Retry;
            }
            // An address that is not validated may be forged, to use up its true owner's permits.
            let acquire = || self.permits.acquire(attempt.address.ip(), limits.max_handshakes_per_address);
            let permit = attempt.is_validated.then(acquire).flatten();
            if permit.is_some() || !attempt.is_validated {
                return Verdict::Accept(Box::new(move |peer| ServerJoin::new(peer, permit, now)));
            }
        }
        self.metrics.count_close(CloseReason::Full);
        Verdict::Refuse
    }

    /// Hands the game what has happened since the last call.
    pub(crate) fn post(&mut self, mailbox: &Mailbox<PeerEvent>) {
        self.is_overflowing = mailbox.post(&mut self.events);
    }

    /// Refuses new connections, and closes each open one when it is next served.
    pub(crate) fn shut_down(&mut self, closed: Closed) {
        self.shutdown = Some(closed);
    }

    pub(crate) fn sweep(&mut self) {
        self.permits.sweep();
    }
}

enum State {
    AwaitingHello,
    AwaitingGame,
    Playing(ViewerId),
    /// This close waits for the messages that were sent before it.
    Draining(Closed),
    Closed,
}

pub(crate) struct ServerJoin {
    peer: PeerId,
    state: State,
    /// When it opened, was last sampled or began to drain, by state.
    since: Instant,
    /// Held until it joins or is gone.
    permit: Option<Permit>,
    rate: RateLimiter,
    link: LinkMonitor,
}

impl ServerJoin {
    fn new(peer: PeerId, permit: Option<Permit>, now: Instant) -> Self {
        let (rate, link) = (RateLimiter::new(now), LinkMonitor::default());
        Self { peer, state: State::AwaitingHello, since: now, permit, rate, link }
    }

    pub(crate) fn accept(
        &mut self,
        viewer: ViewerId,
        acceptance: &Acceptance,
        transport: &mut dyn Transport,
        cx: &mut Context,
    ) {
        if let State::AwaitingGame = self.state {
            transport.send_message(&acceptance.encode());
            (self.state, self.permit) = (State::Playing(viewer), None);
            cx.playing += 1;
        }
    }

    /// A congested link sheds a datagram, which would be stale when its turn came. The engine takes that as a
    /// loss, and sends fresher poses.
    pub(crate) fn send(
        &mut self,
        channel: Channel,
        bytes: &[u8],
        transport: &mut dyn Transport,
        cx: &Context,
    ) {
        let State::Playing(_) = self.state else { return };
        let is_shed = channel == Channel::Unreliable && transport.is_congested();
        self.link.count(bytes.len(), is_shed);
        if channel == Channel::Reliable {
            transport.send_message(bytes);
        } else if is_shed || !transport.send_datagram(bytes) {
            cx.metrics.count_shed_datagram();
        }
    }

    /// The first reason that it is given stands.
    pub(crate) fn close(
        &mut self,
        closed: Closed,
        transport: &mut dyn Transport,
        now: Instant,
        cx: &mut Context,
    ) {
        if matches!(self.state, State::Draining(_) | State::Closed) {
            return;
        }
        tracing::debug!(address = %transport.address(), %closed, "connection closed");
        cx.playing -= usize::from(self.is_playing());
        cx.metrics.count_close(closed.reason);
        if !matches!(self.state, State::AwaitingHello) {
            cx.events.push(PeerEvent::Closed(self.peer, closed.clone()));
        }
        let drains = self.is_playing() && closed.reason.is_orderly();
        (self.state, self.since) = (State::Draining(closed), now);
        if !drains {
            self.stop_draining(transport, now);
        }
    }

    fn abort(&mut self, closed: Closed, transport: &mut dyn Transport, now: Instant, cx: &mut Context) {
        self.close(closed, transport, now, cx);
        self.stop_draining(transport, now);
    }

    fn stop_draining(&mut self, transport: &mut dyn Transport, now: Instant) {
        if let State::Draining(closed) = std::mem::replace(&mut self.state, State::Closed) {
            transport.close(&closed, now);
        }
    }

    fn read_messages(&mut self, transport: &mut dyn Transport, now: Instant, cx: &mut Context) -> Outcome {
        transport.fill()?;
        if let State::AwaitingHello = self.state {
            let Some(hello) = transport.next_message(MAX_HELLO_SIZE)? else { return Ok(()) };
            self.handle_hello(Hello::decode(hello)?, transport, cx)?;
        }
        while let Some(message) = transport.next_message(cx.limits.max_message_size)? {
            if message == GOODBYE {
                return Err(Closed::goodbye());
            }
            self.rate.spend(message.len(), now, &cx.limits)?;
            let viewer = match self.state {
                State::Playing(viewer) => viewer,
                State::Draining(_) => continue,
                _ => return Err(Closed::malformed("a message came before the acceptance")),
            };
            if cx.is_overflowing {
                return Err(Closed::new(CloseReason::Full, "the game has stopped reading from its clients"));
            }
            cx.events.push_with(PeerEvent::Received(self.peer, viewer, Channel::Reliable), message);
        }
        Ok(())
    }

    fn handle_hello(&mut self, hello: Hello, transport: &mut dyn Transport, cx: &mut Context) -> Outcome {
        if transport.stats().max_datagram_size <= MIN_DATAGRAM_SIZE as usize {
            let message = format!("the client must take datagrams of over {MIN_DATAGRAM_SIZE} bytes");
            return Err(Closed::malformed(message));
        }
        let login = match hello {
            Hello::Join(credential) => Login::New(cx.admission.identify(credential)?),
            Hello::Resume(ticket) => Login::Resume(ticket),
        };
        let request = JoinRequest { peer: self.peer, address: transport.address(), login };
        cx.events.push(PeerEvent::Hello(request.into()));
        self.state = State::AwaitingGame;
        Ok(())
    }

    fn read_datagrams(&mut self, transport: &mut dyn Transport, now: Instant, cx: &mut Context) -> Outcome {
        while let Some(Datagram { size, payload }) = transport.next_datagram() {
            self.rate.spend(size, now, &cx.limits)?;
            if let (&State::Playing(viewer), Some(payload), false) = (&self.state, payload, cx.is_overflowing)
            {
                cx.events.push_with(PeerEvent::Received(self.peer, viewer, Channel::Unreliable), &payload);
            }
        }
        Ok(())
    }

    fn advance(&mut self, transport: &mut dyn Transport, now: Instant, cx: &mut Context) -> Outcome {
        let Limits { handshake_time, max_backlog, .. } = cx.limits;
        if transport.flush() > max_backlog {
            let message = format!("the client's backlog is over the limit of {max_backlog} bytes");
            return Err(Closed::new(CloseReason::TooSlow, message));
        }
        let elapsed = now.saturating_duration_since(self.since);
        match self.state {
            State::AwaitingHello | State::AwaitingGame if elapsed > handshake_time => {
                let message = format!("joining took longer than the limit of {handshake_time:?}");
                return Err(Closed::new(CloseReason::HandshakeTimeout, message));
            }
            State::Playing(viewer) if elapsed >= SAMPLE_PERIOD && !cx.is_overflowing => {
                let sample = self.link.sample(transport, elapsed, &cx.metrics);
                cx.events.push(PeerEvent::Sampled(self.peer, viewer, sample));
                self.since = now;
            }
            State::Draining(_) if elapsed > CLOSING_TIME || transport.finish() => {
                self.stop_draining(transport, now)
            }
            _ => {}
        }
        Ok(())
    }
}

/// An error closes the connection.
type Outcome = Result<(), Closed>;

impl Protocol for ServerJoin {
    type Context = Context;

    fn handle(&mut self, event: Event, transport: &mut dyn Transport, now: Instant, cx: &mut Context) {
        let outcome = match event {
            _ if matches!(self.state, State::Closed) => Ok(()),
            Event::Connected | Event::Messages => self.read_messages(transport, now, cx),
            Event::Datagrams => self.read_datagrams(transport, now, cx),
            Event::Closed(closed) => Err(closed),
        };
        outcome.unwrap_or_else(|closed| self.abort(closed, transport, now, cx));
    }

    fn prepare(&mut self, transport: &mut dyn Transport, now: Instant, cx: &mut Context) {
        if let Some(closed) = cx.shutdown.clone() {
            self.close(closed, transport, now, cx);
        }
        if !matches!(self.state, State::Closed) {
            self.advance(transport, now, cx).unwrap_or_else(|closed| self.abort(closed, transport, now, cx));
        }
    }

    fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing(_))
    }
}
