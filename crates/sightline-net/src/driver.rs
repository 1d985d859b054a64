//! A network thread: it reads its ports, carries out the game's commands and lets new connections in.

mod load;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token, Waker};
use sightline::Channel;

use self::load::Load;
use crate::cadence::{Cadence, MAX_WAIT, SWEEP_PERIOD};
use crate::closed::CLOSING_TIME;
use crate::join::server::{ServerJoin, Shared};
use crate::mailbox::{Batch, Command, Mailbox, PeerCommand, PeerEvent};
use crate::metrics::Stage;
use crate::thread::OwnedThread;
use crate::transport::{PeerId, Port, Visitor};

/// A handshake costs as much as serving dozens of players. Starting them gets this long in each round, so
/// that players never wait much, or a quarter of a long round, so that a busy server still lets people in.
const ACCEPT_TIME: Duration = Duration::from_millis(1);
/// A thread that has fallen behind sends the datagrams of only this many ticks, the newest.
const FRESH_TICKS: usize = 2;
/// The ports are read after this many connections have been served, before their answers overflow a socket.
const SERVED_PER_READ: usize = 128;
/// Waking for every packet would cost more than the packets, so a busy server sleeps while they gather.
const SLEEP_PER_CONNECTION: Duration = Duration::from_micros(4);
const MAX_SLEEP: Duration = Duration::from_millis(4);
/// How long a shutdown waits for the last messages, and then for the closes to arrive.
const SHUTDOWN_TIME: Duration = CLOSING_TIME.saturating_add(Duration::from_secs(1));
/// Every round reads every port, so it doesn't matter what has woken the thread.
const ANY: Token = Token(0);

pub(crate) type Ports = Vec<Box<dyn Port<ServerJoin> + Send>>;

#[derive(Default)]
struct Mailboxes {
    commands: Mailbox<Command>,
    events: Mailbox<PeerEvent>,
}

/// The game's end of a network thread. Dropping it waits for a [`Command::Shutdown`] to be carried out.
pub(crate) struct DriverHandle {
    thread: OwnedThread,
    mailboxes: Arc<Mailboxes>,
    waker: Arc<Waker>,
    events: Batch<PeerEvent>,
}

impl DriverHandle {
    pub(crate) fn spawn(mut ports: Ports, shared: Shared) -> io::Result<Self> {
        let (poll, mailboxes) = (Poll::new()?, Arc::<Mailboxes>::default());
        let waker = Arc::new(Waker::new(poll.registry(), ANY)?);
        ports.iter_mut().try_for_each(|port| port.register(poll.registry(), ANY, &waker))?;
        let driver = Driver {
            ports,
            load: Load::new(shared.metrics.add_thread(), Instant::now()),
            shared,
            mailboxes: mailboxes.clone(),
            order: Vec::new(),
            cadence: Cadence::new(),
            swept_at: Instant::now(),
            shutdown_at: None,
        };
        let thread = OwnedThread::spawn("sightline-net", || driver.run(poll))?;
        Ok(Self { thread, mailboxes, waker, events: Batch::default() })
    }

    /// Empties `commands`. Returns whether the thread is too far behind to be given datagrams.
    pub(crate) fn post(&self, commands: &mut Batch<Command>) -> bool {
        if !self.is_running() {
            commands.drain(|_, _| {});
            return true;
        }
        let is_overflowing = commands.post(&self.mailboxes.commands);
        self.thread.unpark();
        // Failing that, the thread finds the commands at its next sweep.
        let _ = self.waker.wake();
        is_overflowing
    }

    pub(crate) fn collect(&mut self) -> &mut Batch<PeerEvent> {
        self.events.collect(&self.mailboxes.events);
        &mut self.events
    }

    pub(crate) fn is_running(&self) -> bool {
        self.thread.is_running()
    }
}

struct Driver {
    ports: Ports,
    shared: Shared,
    mailboxes: Arc<Mailboxes>,
    /// The peers of the commands that are being carried out.
    order: Vec<PeerId>,
    cadence: Cadence,
    load: Load,
    swept_at: Instant,
    shutdown_at: Option<Instant>,
}

impl Driver {
    fn run(mut self, mut poll: Poll) {
        let (mut commands, mut ready) = (Batch::default(), Events::with_capacity(self.ports.len() + 1));
        while !self.shutdown_at.is_some_and(|at| self.connections() == 0 || at.elapsed() > SHUTDOWN_TIME) {
            let started = Instant::now();
            commands.collect(&self.mailboxes.commands);
            let has_read_all = self.receive();
            self.execute_all(&mut commands);
            if self.swept_at.elapsed() >= SWEEP_PERIOD {
                self.sweep(Instant::now(), self.cadence.max_wait());
            }
            let work = started.elapsed();
            let has_answered_all = self.answer_attempts((work / 4).max(ACCEPT_TIME));
            let timeouts = self.ports.iter_mut().filter_map(|port| port.handle_timeouts(&mut self.shared));
            let wake = timeouts.fold(self.swept_at + SWEEP_PERIOD, Instant::min);
            self.ports.iter_mut().for_each(|port| port.flush());
            self.shared.post(&self.mailboxes.events);
            self.shared.is_overloaded = self.load.end_round(work, !has_answered_all, Instant::now());

            if has_read_all && has_answered_all {
                let sleep = SLEEP_PER_CONNECTION * self.shared.playing as u32;
                std::thread::park_timeout(sleep.min(MAX_SLEEP));
                // An interrupted wait is only a short one.
                let _ = poll.poll(&mut ready, Some(wake.saturating_duration_since(Instant::now())));
            }
        }
        self.answer_attempts(Duration::MAX);
    }

    fn connections(&self) -> usize {
        self.ports.iter().map(|port| port.connections()).sum()
    }

    /// Returns false if it had to leave some packets.
    fn receive(&mut self) -> bool {
        let has_read_all = self.ports.iter_mut().fold(true, |all, port| port.receive(&mut self.shared) & all);
        self.shared.post(&self.mailboxes.events);
        has_read_all
    }

    /// A client's commands come together, and it is served when they end, while it is still in the cache.
    /// If several ticks have piled up it is served for the last alone, which is how the thread catches up.
    fn execute_all(&mut self, commands: &mut Batch<Command>) {
        let started = Instant::now();
        let ticks = commands.items().filter(|command| matches!(command, Command::EndTick)).count();
        let (mut ticks_left, mut current, mut served) = (ticks, None, 0);
        let mut order = std::mem::take(&mut self.order);
        order.extend(commands.items().filter_map(Command::peer));
        order.dedup();
        let mut upcoming = order.as_slice();
        // The clock is read for each client that is served, and not for each payload.
        let mut now = started;
        commands.drain(|command, bytes| {
            let previous = std::mem::replace(&mut current, command.peer());
            if let Some(finished) = previous.filter(|_| previous != current && ticks_left <= 1) {
                now = self.serve(finished);
                served += 1;
                if served % SERVED_PER_READ == 0 {
                    self.receive();
                }
            }
            if upcoming.first().is_some_and(|&next| current == Some(next)) {
                upcoming = &upcoming[1..];
                self.ports.iter().for_each(|port| port.prefetch(upcoming));
            }
            match command {
                Command::EndTick => ticks_left -= 1,
                Command::Peer(_, PeerCommand::Send(Channel::Unreliable)) if ticks_left > FRESH_TICKS => {
                    self.shared.metrics.shed_datagrams.inc();
                }
                Command::Peer(peer, command) => {
                    let execute: Visitor<'_, ServerJoin> =
                        &mut |join, env| join.execute(&command, bytes, env);
                    for port in &mut self.ports {
                        port.visit(peer, now, &mut self.shared, execute);
                    }
                }
                Command::Shutdown(closed) => {
                    self.shared.shutdown = Some(closed);
                    self.shutdown_at = Some(Instant::now());
                    self.sweep(Instant::now() + MAX_WAIT, Duration::ZERO);
                }
            }
        });
        current.inspect(|&last| _ = self.serve(last));
        order.clear();
        self.order = order;
        if ticks > 0 {
            self.cadence.tick(started);
            self.sweep(started, Duration::ZERO);
            self.shared.metrics.time(Stage::Transmit, started.elapsed());
        }
    }

    /// Returns when it began.
    fn serve(&mut self, peer: PeerId) -> Instant {
        let now = Instant::now();
        self.ports.iter_mut().for_each(|port| port.serve(peer, now, &mut self.shared));
        now
    }

    fn sweep(&mut self, time: Instant, max_wait: Duration) {
        self.ports.iter_mut().for_each(|port| port.sweep(time, max_wait, &mut self.shared));
        self.ports.iter_mut().for_each(|port| port.flush());
        self.shared.sweep(self.connections());
        self.load.count_cpu();
        self.swept_at = Instant::now();
    }

    /// Gives each port this long, so that a flood on one can't starve the others. Returns false if attempts are left.
    fn answer_attempts(&mut self, time: Duration) -> bool {
        for index in 0..self.ports.len() {
            let started = Instant::now();
            while let Some(attempt) = self.ports[index].next_attempt().filter(|_| started.elapsed() < time) {
                let verdict = self.shared.screen(attempt, self.connections(), Instant::now());
                if let Err(closed) = self.ports[index].answer(verdict, &mut self.shared) {
                    self.shared.metrics.close_counter(closed.reason).inc();
                }
            }
        }
        self.ports.iter().all(|port| port.next_attempt().is_none())
    }
}
