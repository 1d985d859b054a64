//! The client's end of a connection.
//!
//! ```text
//! Connecting ─connected→ AwaitingAcceptance ─acceptance→ Playing ─goodbye→ Draining ─delivered→ Closed
//! ```

use std::time::{Duration, Instant};

use bytes::Bytes;
use sightline::Channel;

use crate::closed::{CLOSING_TIME, CloseReason, Closed};
use crate::handshake::{Acceptance, GOODBYE, Hello, MAX_HELLO_SIZE};
use crate::transport::{Event, Protocol, Transport};

/// How long a client waits for a server to answer at all. From then on the server's handshake time applies.
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// The largest message that the engine sends.
const MAX_MESSAGE_SIZE: usize = 64 << 20;
const MAX_BACKLOG: usize = 16 << 20;

pub(crate) enum ClientEvent {
    Accepted(Acceptance),
    Received(Channel, Bytes),
    Closed(Closed),
}

/// In order, each with its connection's index.
pub(crate) type ClientEvents = Vec<(usize, ClientEvent)>;

enum State {
    Connecting {
        hello: Hello,
        deadline: Instant,
    },
    AwaitingAcceptance,
    Playing,
    /// Its goodbye is on its way, behind its last messages.
    Draining {
        deadline: Instant,
    },
    Closed,
}

pub(crate) struct ClientJoin {
    index: usize,
    state: State,
}

impl ClientJoin {
    pub(crate) fn new(index: usize, hello: Hello, now: Instant) -> Self {
        Self { index, state: State::Connecting { hello, deadline: now + CONNECT_TIME } }
    }

    pub(crate) fn is_draining(&self) -> bool {
        matches!(self.state, State::Draining { .. })
    }

    pub(crate) fn send(&self, channel: Channel, bytes: &[u8], transport: &mut dyn Transport) {
        match channel {
            _ if !self.is_playing() => {}
            Channel::Reliable => transport.send_message(bytes),
            Channel::Unreliable => _ = transport.send_datagram(bytes),
        }
    }

    pub(crate) fn close(&mut self, closed: &Closed, transport: &mut dyn Transport, now: Instant) {
        if let (State::AwaitingAcceptance | State::Playing, CloseReason::Goodbye) =
            (&self.state, closed.reason)
        {
            transport.send_message(GOODBYE);
            self.state = State::Draining { deadline: now + CLOSING_TIME };
        } else {
            transport.close(closed, now);
            self.state = State::Closed;
        }
    }

    fn abort(
        &mut self,
        closed: Closed,
        transport: &mut dyn Transport,
        now: Instant,
        events: &mut ClientEvents,
    ) {
        self.state = State::Closed;
        transport.close(&closed, now);
        events.push((self.index, ClientEvent::Closed(closed)));
    }

    /// Messages come first. The engine writes a tick's message before its datagrams, and QUIC packs them the other way.
    fn read(&mut self, transport: &mut dyn Transport, events: &mut ClientEvents) -> Result<(), Closed> {
        let mut emit = |event| events.push((self.index, event));
        transport.fill()?;
        if let State::AwaitingAcceptance = self.state
            && let Some(acceptance) = transport.next_message(MAX_HELLO_SIZE)?
        {
            emit(ClientEvent::Accepted(Acceptance::decode(acceptance)?));
            self.state = State::Playing;
        }
        while let State::Playing = self.state
            && let Some(message) = transport.next_message(MAX_MESSAGE_SIZE)?
        {
            emit(ClientEvent::Received(Channel::Reliable, Bytes::copy_from_slice(message)));
        }
        let payloads =
            std::iter::from_fn(|| transport.next_datagram()).filter_map(|datagram| datagram.payload);
        payloads.for_each(|payload| emit(ClientEvent::Received(Channel::Unreliable, payload)));
        Ok(())
    }
}

impl Protocol for ClientJoin {
    type Context = ClientEvents;

    fn handle(
        &mut self,
        event: Event,
        transport: &mut dyn Transport,
        now: Instant,
        events: &mut ClientEvents,
    ) {
        match (event, &self.state) {
            (_, State::Draining { .. } | State::Closed) => {}
            (Event::Connected, State::Connecting { hello, .. }) => {
                transport.send_message(&hello.encode());
                self.state = State::AwaitingAcceptance;
            }
            (Event::Closed(closed), _) => self.abort(closed, transport, now, events),
            _ => self
                .read(transport, events)
                .unwrap_or_else(|closed| self.abort(closed, transport, now, events)),
        }
    }

    fn prepare(&mut self, transport: &mut dyn Transport, now: Instant, events: &mut ClientEvents) {
        let backlog = transport.flush();
        match self.state {
            State::Connecting { deadline, .. } if now > deadline => {
                let message =
                    format!("no server answered at {} within {CONNECT_TIME:?}", transport.address());
                self.abort(Closed::new(CloseReason::HandshakeTimeout, message), transport, now, events);
            }
            State::AwaitingAcceptance | State::Playing if backlog > MAX_BACKLOG => {
                let closed = Closed::new(CloseReason::Lost, "over 16 MiB of messages wait for the server");
                self.abort(closed, transport, now, events);
            }
            State::Draining { deadline } if now > deadline || transport.finish() => {
                self.close(&Closed::goodbye(), transport, now);
            }
            _ => {}
        }
    }

    fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing)
    }
}
