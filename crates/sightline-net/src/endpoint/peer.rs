//! One connection of an endpoint: which transport it speaks, and when it has to be served.

use std::time::{Duration, Instant};

use quinn_proto::{Connection, ConnectionEvent, ConnectionHandle, Dir, Endpoint as Router};

use crate::cadence::{SWEEP_PERIOD, Served};
use crate::closed::Closed;
use crate::quic::QuicTransport;
use crate::socket::Socket;
use crate::transport::{Env, Event, PeerId, Protocol, Transport, Visitor};
use crate::webtransport::{Http3, WebTransport};

/// A connection that sends this much at once probably has more, which must not wait for a tick.
const BULK_SIZE: usize = 4096;
/// After a longer pause the timers come first, since sending would put off the one that finds the link dead.
const STEADY_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Peer<P> {
    pub(super) id: PeerId,
    pub(super) quic: QuicTransport,
    /// Only a browser's connection has it.
    http3: Option<Box<Http3>>,
    pub(super) protocol: P,
    served_at: Instant,
    /// When it has to be served, if that is before the next sweep.
    pub(super) timeout: Option<Instant>,
    idle_until: Option<Instant>,
    /// Bytes, when it was last served.
    sent: usize,
}

impl<P: Protocol> Peer<P> {
    pub(super) fn new(id: PeerId, connection: Connection, protocol: P) -> Self {
        let quic = QuicTransport::new(connection);
        Self {
            id,
            quic,
            http3: None,
            protocol,
            served_at: Instant::now(),
            timeout: None,
            idle_until: None,
            sent: 0,
        }
    }

    /// Asks for what it keeps on the heap, as far as quinn shows that. A processor drops some of a long run of requests,
    /// so it also asks for itself again.
    pub(super) fn prefetch_parts(&self) {
        sightline::prefetch(self);
        sightline::prefetch(self.quic.connection.congestion_state());
    }

    pub(super) fn is_urgent(&self) -> bool {
        self.sent >= BULK_SIZE || self.quic.is_congested() || !self.protocol.is_playing()
    }

    pub(super) fn served(&self) -> Served {
        Served { at: self.served_at, is_urgent: self.is_urgent(), idle_until: self.idle_until }
    }

    pub(super) fn visit(&mut self, now: Instant, shared: &mut P::Shared, visitor: Visitor<'_, P>) {
        self.idle_until = None;
        let transport: &mut dyn Transport = match &mut self.http3 {
            Some(http3) => &mut WebTransport { http3, quic: &mut self.quic },
            None => &mut self.quic,
        };
        visitor(&mut self.protocol, &mut Env { peer: self.id, transport, shared, now });
    }

    pub(super) fn handle_packet(&mut self, packet: ConnectionEvent, now: Instant, shared: &mut P::Shared) {
        self.idle_until = None;
        self.quic.connection.handle_event(packet);
        // A reset that follows a close would replace its reason.
        if self.quic.connection.is_closed() {
            self.handle_events(now, shared);
        }
    }

    pub(super) fn handle_events(&mut self, now: Instant, shared: &mut P::Shared) {
        while let Some(mut event) = self.quic.poll() {
            if let Event::Connected = event {
                event = self.start_transport().map_or_else(Event::Closed, |()| event);
            }
            self.visit(now, shared, &mut |protocol, env| protocol.handle(&event, env));
        }
    }

    /// Runs its timers and lets it send. Returns false once the connection is gone.
    pub(super) fn serve(&mut self, router: &mut Router, socket: &mut Socket, shared: &mut P::Shared) -> bool {
        let now = Instant::now();
        let pause = now - std::mem::replace(&mut self.served_at, now);
        let is_steady = !self.is_urgent() && pause < STEADY_PAUSE;
        self.sent = 0;
        // In steady play the tick's packet goes first. It does the work of a probe, an ack and a ping, and so puts off
        // the timers that would each have asked for a packet more.
        if is_steady {
            let is_alive = self.send(now, router, socket, shared);
            if !is_alive || self.idle_until.is_none_or(|at| at > now) {
                return is_alive;
            }
        }
        // A close has to go out before its timer ends the connection, however late this comes.
        self.quic.transmit_close(now, socket);
        self.quic.connection.handle_timeout(now);
        self.handle_events(now, shared);
        self.send(now, router, socket, shared)
    }

    /// Returns false once the connection is gone.
    fn send(
        &mut self,
        now: Instant,
        router: &mut Router,
        socket: &mut Socket,
        shared: &mut P::Shared,
    ) -> bool {
        self.visit(now, shared, &mut P::prepare);

        let connection = &mut self.quic.connection;
        self.http3.iter().for_each(|http3| http3.handle_timeout(connection, now));
        while let Some(event) = connection.poll_endpoint_events() {
            if let Some(answer) = router.handle_event(ConnectionHandle(self.id.index), event) {
                connection.handle_event(answer);
            }
        }
        if connection.is_drained() {
            return false;
        }
        self.sent += self.quic.transmit(now, socket);
        self.idle_until = self.quic.connection.poll_timeout();
        self.timeout = self.idle_until.filter(|&at| self.is_urgent() && at < now + SWEEP_PERIOD);
        true
    }

    /// Once TLS is done, its ALPN says which transport the client speaks.
    fn start_transport(&mut self) -> Result<(), Closed> {
        if self.quic.connection.side().is_client() {
            let stream = self.quic.connection.streams().open(Dir::Bi);
            let stream = stream.ok_or_else(|| Closed::malformed("the server allows no stream"))?;
            return self.quic.set_stream(stream);
        }
        self.http3 = Http3::start(&mut self.quic.connection)?.map(Box::new);
        Ok(())
    }
}
