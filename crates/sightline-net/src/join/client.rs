//! The client's end of a connection.
//!
//! ```text
//! Connecting ─hello→ AwaitingAcceptance ─acceptance→ Playing ─goodbye→ Draining ─delivered→ Closed
//! ```

use std::time::{Duration, Instant};

use bytes::Bytes;
use sightline::Channel;

use super::report_pacer::ReportPacer;
use crate::alternate::{self, Alternate};
use crate::closed::{CLOSING_TIME, CloseReason, Closed};
use crate::framing::MessageStream;
use crate::handshake::{ALTERNATES_FOLLOW, Acceptance, GOODBYE, Hello, MAX_HELLO_SIZE};
use crate::transport::{self, Event, PeerId, Protocol};

/// How long a client waits for a server to answer at all. From then on the server's handshake time applies.
const CONNECT_TIME: Duration = Duration::from_secs(5);
/// The largest message that the engine sends.
const MAX_MESSAGE_SIZE: usize = 64 << 20;
const MAX_BACKLOG: usize = 16 << 20;

pub(crate) enum ClientEvent {
    /// The server has proved itself, so it can be given a hello.
    Connected,
    Accepted(Acceptance),
    /// They replace those that it was told before.
    Alternates(Vec<Alternate>),
    Received(Channel, Bytes),
    Closed(Closed),
}

/// In order, each with its client's index and its connection.
pub(crate) type ClientEvents = Vec<(usize, PeerId, ClientEvent)>;

type Env<'a> = transport::Env<'a, ClientEvents>;

#[derive(PartialEq)]
enum State {
    Connecting,
    AwaitingAcceptance,
    Playing,
    /// Its goodbye is on its way, behind its last messages.
    Draining,
    Closed,
}

pub(crate) struct ClientJoin {
    index: usize,
    state: State,
    /// When it gives up connecting or draining.
    deadline: Instant,
    stream: MessageStream,
    /// Whether the next message is a list of alternates.
    expects_alternates: bool,
    reports: ReportPacer,
}

impl ClientJoin {
    pub(crate) fn new(index: usize, now: Instant) -> Self {
        Self {
            index,
            state: State::Connecting,
            deadline: now + CONNECT_TIME,
            stream: MessageStream::default(),
            expects_alternates: false,
            reports: ReportPacer::default(),
        }
    }

    pub(crate) fn say_hello(&mut self, hello: &Hello) {
        if self.state == State::Connecting {
            self.stream.push(&hello.encode());
            self.state = State::AwaitingAcceptance;
        }
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.state == State::Draining
    }

    /// Returns whether the payload has to leave now. Otherwise it leaves when the connection is next served.
    pub(crate) fn send(&mut self, channel: Channel, bytes: &[u8], env: &mut Env<'_>) -> bool {
        match channel {
            _ if !self.is_playing() => {}
            Channel::Reliable => self.stream.push(bytes),
            Channel::Unreliable if self.reports.hold(bytes, env.now) => return false,
            Channel::Unreliable => _ = env.transport.send_datagram(bytes),
        }
        true
    }

    pub(crate) fn close(&mut self, closed: &Closed, env: &mut Env<'_>) {
        let has_stream = matches!(self.state, State::AwaitingAcceptance | State::Playing);
        if has_stream && closed.reason == CloseReason::Goodbye {
            self.stream.push(GOODBYE);
            (self.state, self.deadline) = (State::Draining, env.now + CLOSING_TIME);
        } else {
            env.transport.close(closed, env.now);
            (self.state, self.stream) = (State::Closed, MessageStream::default());
        }
    }

    fn abort(&mut self, closed: Closed, env: &mut Env<'_>) {
        self.state = State::Closed;
        self.close(&closed, env);
        env.shared.push((self.index, env.peer, ClientEvent::Closed(closed)));
    }

    /// Messages come first. The engine writes a tick's message before its datagrams, and QUIC packs them the other way.
    fn read(&mut self, env: &mut Env<'_>) -> Result<(), Closed> {
        let mut emit = |event| env.shared.push((self.index, env.peer, event));
        env.transport.read(self.stream.inbound())?;
        if self.state == State::AwaitingAcceptance
            && let Some(acceptance) = self.stream.next(MAX_HELLO_SIZE)?
        {
            emit(ClientEvent::Accepted(Acceptance::decode(acceptance)?));
            self.state = State::Playing;
        }
        while self.state == State::Playing
            && let Some(mut message) = self.stream.next(MAX_MESSAGE_SIZE)?
        {
            self.reports.count_received(message.len());
            if std::mem::take(&mut self.expects_alternates) {
                emit(ClientEvent::Alternates(alternate::decode_list(&mut message)?));
            } else if message == ALTERNATES_FOLLOW {
                self.expects_alternates = true;
            } else {
                emit(ClientEvent::Received(Channel::Reliable, Bytes::copy_from_slice(message)));
            }
        }
        for payload in std::iter::from_fn(|| env.transport.next_datagram()).filter_map(|it| it.payload) {
            self.reports.count_received(payload.len());
            emit(ClientEvent::Received(Channel::Unreliable, payload));
        }
        Ok(())
    }
}

impl Protocol for ClientJoin {
    type Shared = ClientEvents;

    fn handle(&mut self, event: &Event, env: &mut Env<'_>) {
        match event {
            Event::Closed(_) if self.is_draining() => self.state = State::Closed,
            _ if matches!(self.state, State::Draining | State::Closed) => {}
            Event::Connected => {
                self.deadline = env.now + CONNECT_TIME;
                env.shared.push((self.index, env.peer, ClientEvent::Connected));
            }
            Event::Closed(closed) => self.abort(closed.clone(), env),
            Event::StreamReadable | Event::DatagramReceived => {
                self.read(env).unwrap_or_else(|closed| self.abort(closed, env));
            }
        }
    }

    fn prepare(&mut self, env: &mut Env<'_>) {
        if self.is_playing() {
            self.reports.release(env.now, |report| _ = env.transport.send_datagram(report));
        }
        let backlog = self.stream.flush(|bytes| env.transport.write(bytes));
        let is_late = env.now > self.deadline;
        match self.state {
            State::Connecting if is_late => {
                let message =
                    format!("no server answered at {} within {CONNECT_TIME:?}", env.transport.address());
                self.abort(Closed::new(CloseReason::HandshakeTimeout, message), env);
            }
            State::Playing if backlog > MAX_BACKLOG => {
                let message = "over 16 MiB of messages wait for the server";
                self.abort(Closed::new(CloseReason::Lost, message), env);
            }
            State::Draining if is_late || (backlog == 0 && env.transport.finish()) => {
                self.close(&Closed::goodbye(), env)
            }
            _ => {}
        }
    }

    fn is_playing(&self) -> bool {
        self.state == State::Playing
    }
}
