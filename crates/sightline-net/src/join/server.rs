//! The server's end of a connection.
//!
//! ```text
//! AwaitingHello ─hello→ Identifying ─identity→ AwaitingGame ─accept→ Playing ─orderly close→ Draining ─delivered→ Closed
//! ```
//!
//! Any other close, a broken limit or a timeout leads from any state straight to `Closed`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sightline::{Channel, ViewerId};

use super::comebacks::{Allowance, LostAddresses};
use super::handshakes::Handshakes;
use super::link_monitor::LinkMonitor;
use super::permits::Permit;
use super::rate_limiter::RateLimiter;
use crate::admission::{Admission, Check};
use crate::closed::{CLOSING_TIME, CloseReason, Closed};
use crate::framing::MessageStream;
use crate::handshake::{GOODBYE, Hello, MAX_HELLO_SIZE, MIN_DATAGRAM_SIZE};
use crate::limits::Limits;
use crate::mailbox::{Batch, JoinRequest, Login, Mailbox, PeerCommand, PeerEvent};
use crate::metrics::Metrics;
use crate::transport::{self, Attempt, Datagram, Event, PeerId, Protocol, Verdict};

/// How often the game's thread is told how a link is doing.
const SAMPLE_PERIOD: Duration = Duration::from_millis(250);

type Env<'a> = transport::Env<'a, Shared>;

/// What all of a listener's threads share.
struct Common {
    admission: Admission,
    handshakes: Mutex<Handshakes>,
    lost: Mutex<LostAddresses>,
}

impl Common {
    fn handshakes(&self) -> MutexGuard<'_, Handshakes> {
        self.handshakes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lost(&self) -> MutexGuard<'_, LostAddresses> {
        self.lost.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What all of a network thread's connections share.
pub(crate) struct Shared {
    limits: Limits,
    common: Arc<Common>,
    thread: usize,
    pub(crate) metrics: Metrics,
    events: Batch<PeerEvent>,
    /// The reliable and the unreliable bytes among them. Threads would contend to count each payload in the metrics.
    received: [u64; 2],
    /// How many connections are in play.
    pub(crate) playing: usize,
    /// Whether the game has stopped taking its events.
    is_overflowing: bool,
    /// Whether the thread has all the work that it can do.
    pub(crate) is_overloaded: bool,
    /// For handshakes under overload: from any address, and from those that have lost a player. A storm of newcomers
    /// uses up only the first.
    allowances: [Allowance; 2],
    /// Once it is set, new connections are refused, and each open one is closed when it is next served.
    pub(crate) shutdown: Option<Closed>,
}

impl Shared {
    pub(crate) fn new(limits: Limits, admission: Admission, metrics: Metrics) -> Self {
        Self::of(
            Common { admission, handshakes: Mutex::default(), lost: Mutex::default() }.into(),
            limits,
            metrics,
        )
    }

    /// The same for one more of the listener's threads.
    pub(crate) fn sibling(&self) -> Self {
        Self::of(self.common.clone(), self.limits.clone(), self.metrics.clone())
    }

    fn of(common: Arc<Common>, limits: Limits, metrics: Metrics) -> Self {
        let thread = common.handshakes().add_thread();
        Self {
            limits,
            common,
            thread,
            metrics,
            events: Batch::default(),
            received: [0; 2],
            playing: 0,
            is_overflowing: false,
            is_overloaded: false,
            allowances: Default::default(),
            shutdown: None,
        }
    }

    /// Decides on one more connection, where the thread has `open` already.
    pub(crate) fn screen(&mut self, attempt: Attempt, open: usize, now: Instant) -> Verdict<ServerJoin> {
        let allowance = self.is_overloaded.then(|| self.allowance_for(&attempt, now)).flatten();
        if (!self.is_overloaded || allowance.is_some()) && !self.is_overflowing && self.shutdown.is_none() {
            match self.common.handshakes().screen(&attempt, self.thread, open - self.playing, &self.limits) {
                Verdict::Accept(permit) => {
                    allowance.inspect(|&index| self.allowances[index].spend(now));
                    return Verdict::Accept(ServerJoin::new(permit, self.is_overloaded, now));
                }
                Verdict::Retry => return Verdict::Retry,
                Verdict::Refuse => {}
            }
        }
        self.metrics.close_counter(CloseReason::Full).inc();
        Verdict::Refuse
    }

    /// Which allowance has room for an attempt, if it may be a player's who is away.
    fn allowance_for(&self, attempt: &Attempt, now: Instant) -> Option<usize> {
        if !self.metrics.is_anyone_away() {
            return None;
        }
        let is_known = self.common.lost().contains(attempt.address.ip(), self.limits.grace_time, now);
        (0..=usize::from(is_known)).rfind(|&index| self.allowances[index].has_room(now))
    }

    /// Hands the game what has happened since the last call.
    pub(crate) fn post(&mut self, mailbox: &Mailbox<PeerEvent>) {
        self.metrics.count_received(std::mem::take(&mut self.received));
        self.is_overflowing = self.events.post(mailbox);
    }

    pub(crate) fn sweep(&mut self, open: usize) {
        self.common.handshakes().sweep(self.thread, open - self.playing);
    }

    /// Returns false if the game has no room for the payload.
    fn deliver(&mut self, peer: PeerId, viewer: ViewerId, channel: Channel, payload: &[u8]) -> bool {
        if !self.is_overflowing {
            self.received[usize::from(channel == Channel::Unreliable)] += payload.len() as u64;
            self.events.push_with(PeerEvent::Received(peer, viewer, channel), payload);
        }
        !self.is_overflowing
    }
}

enum State {
    AwaitingHello,
    Identifying,
    AwaitingGame,
    Playing(ViewerId),
    /// This close waits for the messages that were sent before it.
    Draining(Closed),
    Closed,
}

pub(crate) struct ServerJoin {
    state: State,
    /// When it opened, was last sampled or began to drain, by state.
    since: Instant,
    /// Held until it joins or is gone.
    permit: Option<Permit>,
    /// Of its credential, likewise.
    check: Option<Box<Check>>,
    /// Whether it came under overload.
    may_only_resume: bool,
    stream: MessageStream,
    rate: RateLimiter,
    link: LinkMonitor,
}

impl ServerJoin {
    fn new(permit: Option<Permit>, may_only_resume: bool, now: Instant) -> Self {
        let (stream, rate, link) = Default::default();
        Self {
            state: State::AwaitingHello,
            since: now,
            permit,
            check: None,
            may_only_resume,
            stream,
            rate,
            link,
        }
    }

    /// A command that comes too late for the connection's state is ignored.
    pub(crate) fn execute(&mut self, command: &PeerCommand, bytes: &[u8], env: &mut Env<'_>) {
        match (command, &self.state) {
            (PeerCommand::Accept(viewer, acceptance), State::AwaitingGame) => {
                self.stream.push(&acceptance.encode());
                (self.state, self.permit, self.check) = (State::Playing(*viewer), None, None);
                env.shared.playing += 1;
            }
            (PeerCommand::Send(Channel::Reliable), State::Playing(_)) => {
                self.link.count(bytes.len(), false);
                self.stream.push(bytes);
            }
            (PeerCommand::Send(Channel::Unreliable), State::Playing(_)) => {
                // It would be stale when its turn came. The engine takes it as lost, and sends fresher poses.
                let is_shed = env.transport.is_congested();
                self.link.count(bytes.len(), is_shed);
                if is_shed || !env.transport.send_datagram(bytes) {
                    env.shared.metrics.shed_datagrams.inc();
                }
            }
            (PeerCommand::Close(closed), _) => self.close(closed.clone(), env),
            _ => {}
        }
    }

    /// The first reason that it is given stands.
    fn close(&mut self, closed: Closed, env: &mut Env<'_>) {
        if matches!(self.state, State::Draining(_) | State::Closed) {
            return;
        }
        tracing::debug!(address = %env.transport.address(), %closed, "connection closed");
        if self.is_playing() && closed.reason.is_resumable() {
            env.shared.common.lost().insert(
                env.transport.address().ip(),
                env.shared.limits.grace_time,
                env.now,
            );
        }
        env.shared.playing -= usize::from(self.is_playing());
        env.shared.metrics.close_counter(closed.reason).inc();
        if let (Some(check), State::AwaitingGame) = (self.check.take(), &self.state)
            && closed.reason == CloseReason::Full
        {
            env.shared.common.admission.give_back(&check);
        }
        if !matches!(self.state, State::AwaitingHello | State::Identifying) {
            env.shared.events.push(PeerEvent::Closed(env.peer, closed.clone()));
        }
        let drains = self.is_playing() && closed.reason.is_orderly();
        (self.state, self.since) = (State::Draining(closed), env.now);
        if !drains {
            self.stop_draining(env);
        }
    }

    fn stop_draining(&mut self, env: &mut Env<'_>) {
        if let State::Draining(closed) = std::mem::replace(&mut self.state, State::Closed) {
            env.transport.close(&closed, env.now);
            self.stream = MessageStream::default();
        }
    }

    /// Runs a step, unless the connection is closed. An error closes it at once.
    fn run(&mut self, env: &mut Env<'_>, step: impl FnOnce(&mut Self, &mut Env<'_>) -> Result<(), Closed>) {
        if !matches!(self.state, State::Closed)
            && let Err(closed) = step(self, env)
        {
            self.close(closed, env);
            self.stop_draining(env);
        }
    }

    fn read_messages(&mut self, env: &mut Env<'_>) -> Result<(), Closed> {
        env.transport.read(self.stream.inbound())?;
        if let State::AwaitingHello = self.state {
            let Some(hello) = self.stream.next(MAX_HELLO_SIZE)?.map(Hello::decode) else { return Ok(()) };
            self.handle_hello(hello?, env)?;
        }
        while let Some(message) = self.stream.next(env.shared.limits.max_message_size)? {
            if message == GOODBYE {
                return Err(Closed::goodbye());
            }
            self.rate.spend(message.len(), env.now, &env.shared.limits)?;
            let viewer = match self.state {
                State::Playing(viewer) => viewer,
                State::Draining(_) => continue,
                _ => return Err(Closed::malformed("a message came before the acceptance")),
            };
            if !env.shared.deliver(env.peer, viewer, Channel::Reliable, message) {
                return Err(Closed::new(CloseReason::Full, "the game has stopped reading from its clients"));
            }
        }
        Ok(())
    }

    fn handle_hello(&mut self, hello: Hello, env: &mut Env<'_>) -> Result<(), Closed> {
        if env.transport.stats().max_datagram_size <= MIN_DATAGRAM_SIZE as usize {
            let message = format!("the client must take datagrams of over {MIN_DATAGRAM_SIZE} bytes");
            return Err(Closed::malformed(message));
        }
        match hello {
            Hello::Join(_) if self.may_only_resume => {
                return Err(Closed::new(CloseReason::Full, "the server is too busy for new players"));
            }
            Hello::Join(credential) => {
                let check = env.shared.common.admission.check(credential, env.transport.address())?;
                (self.state, self.check) = (State::Identifying, Some(check.into()));
                self.identify(env)?;
            }
            Hello::Resume(ticket) => self.ask_game(Login::Resume(ticket), env),
        }
        Ok(())
    }

    fn identify(&mut self, env: &mut Env<'_>) -> Result<(), Closed> {
        if let Some(check) = &mut self.check
            && let Some(identity) = env.shared.common.admission.poll(check)?
        {
            let login = Login::New(identity, check.proof());
            self.ask_game(login, env);
        }
        Ok(())
    }

    fn ask_game(&mut self, login: Login, env: &mut Env<'_>) {
        let request = JoinRequest { peer: env.peer, address: env.transport.address(), login };
        env.shared.events.push(PeerEvent::Hello(request.into()));
        self.state = State::AwaitingGame;
    }

    fn read_datagrams(&mut self, env: &mut Env<'_>) -> Result<(), Closed> {
        while let Some(Datagram { size, payload }) = env.transport.next_datagram() {
            self.rate.spend(size, env.now, &env.shared.limits)?;
            if let (&State::Playing(viewer), Some(payload)) = (&self.state, payload) {
                env.shared.deliver(env.peer, viewer, Channel::Unreliable, &payload);
            }
        }
        Ok(())
    }

    /// Writes what waits, and does what the time calls for.
    fn advance(&mut self, env: &mut Env<'_>) -> Result<(), Closed> {
        let Limits { handshake_time, max_backlog, .. } = env.shared.limits;
        let backlog = self.stream.flush(|bytes| env.transport.write(bytes));
        if backlog > max_backlog {
            let message = format!("the client's backlog is over the limit of {max_backlog} bytes");
            return Err(Closed::new(CloseReason::TooSlow, message));
        }
        let elapsed = env.now - self.since;
        match self.state {
            State::AwaitingHello | State::Identifying | State::AwaitingGame if elapsed > handshake_time => {
                let message = format!("joining took longer than the limit of {handshake_time:?}");
                return Err(Closed::new(CloseReason::HandshakeTimeout, message));
            }
            State::Identifying => self.identify(env)?,
            State::Playing(viewer) if elapsed >= SAMPLE_PERIOD && !env.shared.is_overflowing => {
                let sample = self.link.sample(env.transport, elapsed, &env.shared.metrics);
                env.shared.events.push(PeerEvent::Sampled(env.peer, viewer, sample));
                self.since = env.now;
            }
            State::Draining(_) if elapsed > CLOSING_TIME || (backlog == 0 && env.transport.finish()) => {
                self.stop_draining(env);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Protocol for ServerJoin {
    type Shared = Shared;

    fn handle(&mut self, event: &Event, env: &mut Env<'_>) {
        self.run(env, |join, env| match event {
            Event::Connected | Event::StreamReadable => join.read_messages(env),
            Event::DatagramReceived => join.read_datagrams(env),
            Event::Closed(closed) => Err(closed.clone()),
        });
    }

    fn prepare(&mut self, env: &mut Env<'_>) {
        if let Some(closed) = env.shared.shutdown.clone() {
            self.close(closed, env);
        }
        self.run(env, Self::advance);
    }

    fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing(_))
    }
}
