//! One WebSocket of a port: its events, and when it has to be served.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::WebSocketTransport;
use super::acceptor::Seat;
use super::frame::Framed;
use crate::cadence::Served;
use crate::closed::{CloseReason, Closed};
use crate::transport::{Env, Event, PeerId, Protocol, Transport, Visitor};

/// How an end knows that the other is there.
#[derive(Clone, Copy)]
pub(super) struct Liveness {
    pub(super) idle_time: Duration,
    /// Only a server pings. A client's receipts answer that.
    pub(super) keep_alive: Option<Duration>,
}

pub(super) struct Peer<P> {
    pub(super) id: PeerId,
    pub(super) protocol: P,
    /// Only a server's have one.
    pub(super) seat: Option<Seat>,
    transport: WebSocketTransport,
    liveness: Liveness,
    heard_at: Instant,
    served_at: Instant,
}

impl<P: Protocol> Peer<P> {
    pub(super) fn new(
        id: PeerId,
        framed: Framed,
        address: SocketAddr,
        liveness: Liveness,
        protocol: P,
    ) -> Self {
        let now = Instant::now();
        let transport = WebSocketTransport::new(framed, address, now);
        Self { id, protocol, seat: None, transport, liveness, heard_at: now, served_at: now }
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.transport.flight.round_trip()
    }

    pub(super) fn is_urgent(&self) -> bool {
        !self.protocol.is_playing() || self.transport.framed.is_blocked()
    }

    pub(super) fn is_overdue(&self, time: Instant, max_wait: Duration) -> bool {
        Served { at: self.served_at, is_urgent: self.is_urgent(), idle_until: None }
            .is_overdue(time, max_wait)
    }

    pub(super) fn visit(&mut self, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        visitor(&mut self.protocol, &mut Env { peer: self.id, transport: &mut self.transport, shared, now });
    }

    /// Gives it a turn to read. Returns whether it has more.
    pub(super) fn receive(&mut self, now: Instant, shared: &mut P::Shared) -> bool {
        let outcome = self.transport.framed.begin_turn().and_then(|has_opened| {
            if has_opened {
                self.heard_at = now;
                self.handle(&Event::Connected, now, shared);
            }
            self.transport.receive(now)
        });
        if outcome != Ok(false) && self.transport.framed.is_open() {
            self.heard_at = now;
            self.handle(&Event::DatagramReceived, now, shared);
            self.handle(&Event::StreamReadable, now, shared);
        }
        if let Err(closed) = outcome {
            self.end(closed, now, shared);
        }
        self.transport.framed.has_more()
    }

    /// Runs its timers and lets it send. Returns false once the connection is gone.
    pub(super) fn serve(&mut self, now: Instant, shared: &mut P::Shared) -> bool {
        self.served_at = now;
        let is_silent =
            |peer: &Self| peer.transport.framed.is_open() && now - peer.heard_at > peer.liveness.idle_time;
        // It may be this end that has been frozen.
        if is_silent(self) {
            self.receive(now, shared);
        }
        if is_silent(self) {
            self.end(Closed::new(CloseReason::Lost, "the other end stopped answering"), now, shared);
        }
        self.visit(now, shared, &mut P::prepare);
        self.transport.transmit(now, self.liveness.keep_alive);
        !self.transport.framed.is_gone(now)
    }

    fn handle(&mut self, event: &Event, now: Instant, shared: &mut P::Shared) {
        self.visit(now, shared, &mut |protocol, env| protocol.handle(event, env));
    }

    fn end(&mut self, closed: Closed, now: Instant, shared: &mut P::Shared) {
        if !self.transport.framed.is_closing() {
            self.transport.close(&closed, now);
            self.handle(&Event::Closed(closed), now, shared);
        }
    }
}
