//! The two ends of a join, on a transport in memory and in virtual time.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use sightline::{Channel, PlayerId, ViewerId};

use crate::admission::Admission;
use crate::closed::{CloseReason, Closed};
use crate::handshake::{Acceptance, Credential, Hello, Ticket};
use crate::join::client::{ClientEvent, ClientEvents, ClientJoin};
use crate::join::server::{ServerJoin, Shared};
use crate::limits::Limits;
use crate::mailbox::{Batch, Mailbox, PeerCommand, PeerEvent};
use crate::metrics::Metrics;
use crate::transport::{Attempt, Datagram, Env, Event, LinkStats, PeerId, Protocol, Transport, Verdict};

const ADDRESS: ([u8; 4], u16) = ([127, 0, 0, 1], 4433);

#[derive(Default)]
pub(crate) struct Pipe {
    written: Vec<u8>,
    unread: Vec<u8>,
    sent: VecDeque<Bytes>,
    received: VecDeque<Bytes>,
    pub(crate) closed: Option<Closed>,
    pub(crate) is_congested: bool,
    /// Its stream takes nothing.
    pub(crate) is_blocked: bool,
}

impl Transport for Pipe {
    fn address(&self) -> SocketAddr {
        ADDRESS.into()
    }

    fn stats(&mut self) -> LinkStats {
        LinkStats { max_datagram_size: 1200, ..LinkStats::default() }
    }

    fn read(&mut self, into: &mut Vec<u8>) -> Result<(), Closed> {
        into.append(&mut self.unread);
        Ok(())
    }

    /// One byte at a time, so that every message is written in pieces.
    fn write(&mut self, bytes: &[u8]) -> usize {
        let taken = &bytes[..usize::from(!self.is_blocked)];
        self.written.extend(taken);
        taken.len()
    }

    fn next_datagram(&mut self) -> Option<Datagram> {
        self.received.pop_front().map(|bytes| Datagram { size: bytes.len(), payload: Some(bytes) })
    }

    fn send_datagram(&mut self, bytes: &[u8]) -> bool {
        self.sent.push_back(Bytes::copy_from_slice(bytes));
        true
    }

    fn is_congested(&self) -> bool {
        self.is_congested
    }

    fn finish(&mut self) -> bool {
        self.written.is_empty()
    }

    fn close(&mut self, closed: &Closed, _: Instant) {
        self.closed.get_or_insert(closed.clone());
    }
}

pub(crate) struct End<P: Protocol> {
    peer: PeerId,
    join: P,
    pub(crate) pipe: Pipe,
    pub(crate) shared: P::Shared,
}

impl<P: Protocol> End<P> {
    fn visit(&mut self, now: Instant, visitor: impl FnOnce(&mut P, &mut Env<'_, P::Shared>)) {
        let Self { peer, join, pipe, shared } = self;
        visitor(join, &mut Env { peer: *peer, transport: pipe, shared, now });
    }

    /// As on a real transport, a close overtakes the stream.
    fn receive(&mut self, from: &mut Pipe, now: Instant) {
        if let Some(closed) = from.closed.clone() {
            return self.visit(now, |join, env| join.handle(&Event::Closed(closed), env));
        }
        self.pipe.unread.append(&mut from.written);
        self.pipe.received.append(&mut from.sent);
        self.visit(now, |join, env| join.handle(&Event::StreamReadable, env));
        self.visit(now, |join, env| join.handle(&Event::DatagramReceived, env));
    }
}

pub(crate) struct Rig {
    pub(crate) server: End<ServerJoin>,
    pub(crate) client: End<ClientJoin>,
    pub(crate) now: Instant,
}

pub(crate) fn shared(change: impl FnOnce(&mut Limits)) -> Shared {
    let mut limits = Limits::default();
    change(&mut limits);
    Shared::new(limits, Admission::open(), Metrics::new())
}

pub(crate) fn attempt(is_validated: bool) -> Attempt {
    Attempt { address: ADDRESS.into(), is_validated, may_retry: !is_validated }
}

impl Rig {
    /// The transport has yet to connect.
    pub(crate) fn connecting(change: impl FnOnce(&mut Limits)) -> Self {
        Self::connecting_to(shared(change))
    }

    pub(crate) fn connecting_to(mut shared: Shared) -> Self {
        let now = Instant::now();
        let Verdict::Accept(server) = shared.screen(attempt(false), 0, now) else { panic!("turned away") };
        let client = ClientJoin::new(0, now);
        Self {
            server: End { peer: PeerId::new(0, 0), join: server, pipe: Pipe::default(), shared },
            client: End {
                peer: PeerId::new(0, 0),
                join: client,
                pipe: Pipe::default(),
                shared: ClientEvents::new(),
            },
            now,
        }
    }

    /// The game has heard the hello.
    pub(crate) fn joining(change: impl FnOnce(&mut Limits)) -> Self {
        let mut rig = Self::connecting(change);
        rig.client_says(&Hello::Join(Credential::Name("Ada".into())));
        assert_eq!(rig.game_hears(), ["hello"]);
        rig
    }

    /// The transport connects, and carries a hello.
    pub(crate) fn client_says(&mut self, hello: &Hello) {
        self.client.visit(self.now, |join, env| join.handle(&Event::Connected, env));
        assert_eq!(self.client_hears(), ["connected"]);
        self.client.join.say_hello(hello);
        self.server.visit(self.now, |join, env| join.handle(&Event::Connected, env));
        self.settle();
    }

    pub(crate) fn playing(change: impl FnOnce(&mut Limits)) -> Self {
        let mut rig = Self::joining(change);
        rig.accept();
        rig.settle();
        assert_eq!(rig.client_hears(), ["accepted"]);
        rig
    }

    pub(crate) fn accept(&mut self) {
        let player = PlayerId(7);
        let acceptance = Acceptance { player, alternates: Vec::new(), ticket: Ticket::generate(player) };
        self.command(PeerCommand::Accept(ViewerId::from_bits(1), acceptance.into()), "");
    }

    pub(crate) fn server_sends(&mut self, channel: Channel, text: &str) {
        self.command(PeerCommand::Send(channel), text);
    }

    pub(crate) fn server_closes(&mut self, reason: CloseReason) {
        self.command(PeerCommand::Close(Closed::new(reason, "")), "");
    }

    pub(crate) fn client_sends(&mut self, channel: Channel, text: &str) {
        self.client.visit(self.now, |join, env| _ = join.send(channel, text.as_bytes(), env));
    }

    pub(crate) fn client_says_goodbye(&mut self) {
        self.client.visit(self.now, |join, env| join.close(&Closed::goodbye(), env));
    }

    /// Lets time pass in which nothing crosses the link.
    pub(crate) fn wait(&mut self, time: Duration) {
        self.now += time;
        self.client.visit(self.now, ClientJoin::prepare);
        self.server.visit(self.now, ServerJoin::prepare);
    }

    /// Runs a few round trips that take no time.
    pub(crate) fn settle(&mut self) {
        for _ in 0..3 {
            self.wait(Duration::ZERO);
            self.server.receive(&mut self.client.pipe, self.now);
            self.client.receive(&mut self.server.pipe, self.now);
        }
    }

    /// A word for each event since the last call, other than samples of the link.
    pub(crate) fn game_hears(&mut self) -> Vec<String> {
        let (mailbox, mut events, mut words) = (Mailbox::default(), Batch::default(), Vec::new());
        self.server.shared.post(&mailbox);
        events.collect(&mailbox);
        events.drain(|event, bytes| match event {
            PeerEvent::Hello(_) => words.push("hello".into()),
            PeerEvent::Received(..) => words.push(String::from_utf8_lossy(bytes).into()),
            PeerEvent::Closed(_, closed) => words.push(closed.reason.label().into()),
            PeerEvent::Sampled(..) => {}
        });
        words
    }

    pub(crate) fn client_hears(&mut self) -> Vec<String> {
        let word = |(_, _, event)| match event {
            ClientEvent::Connected => "connected".into(),
            ClientEvent::Accepted(_) => "accepted".into(),
            ClientEvent::Alternates(all) => format!("{} alternates", all.len()),
            ClientEvent::Received(_, bytes) => String::from_utf8_lossy(&bytes).into(),
            ClientEvent::Closed(closed) => closed.reason.label().into(),
        };
        self.client.shared.drain(..).map(word).collect()
    }

    fn command(&mut self, command: PeerCommand, text: &str) {
        self.server.visit(self.now, |join, env| join.execute(&command, text.as_bytes(), env));
    }
}
