//! The client's end of one connection.

use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use quinn_proto::{Connection, Dir, Event, StreamEvent};
use sightline::Channel;

use crate::closed::CLOSING_TIME;
use crate::handshake::{Acceptance, GOODBYE, Hello, MAX_HELLO_SIZE};
use crate::quic::{MessageStream, Protocol};
use crate::{CloseReason, Closed};

/// How long a client waits for a server to answer at all. From then on the server keeps the time.
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// The largest message that the engine sends.
const MAX_MESSAGE_SIZE: usize = 64 << 20;
const MAX_BACKLOG: usize = 16 << 20;
/// After a pause this long, a client asks whether the server still knows it.
const DOUBTFUL_PAUSE: Duration = Duration::from_secs(1);

pub(super) enum News {
    Accepted(Acceptance),
    Received(Channel, Bytes),
    Closed(Closed),
}

enum Stage {
    Connecting(Hello, Instant),
    Greeting(MessageStream),
    Playing(MessageStream),
    /// Since then, its goodbye has been on its way behind its last messages.
    Leaving(MessageStream, Instant),
    Closed,
}

pub(super) struct Line {
    /// Its place in the fleet.
    index: usize,
    stage: Stage,
    /// By the wall clock, since the other stands still while the machine sleeps.
    served_at: SystemTime,
}

impl Line {
    pub(super) fn new(index: usize, hello: Hello) -> Self {
        Self { index, stage: Stage::Connecting(hello, Instant::now()), served_at: SystemTime::now() }
    }

    pub(super) fn send(&mut self, quic: &mut Connection, channel: Channel, bytes: &[u8]) {
        let Stage::Playing(stream) = &mut self.stage else { return };
        match channel {
            Channel::Reliable => stream.push(bytes),
            Channel::Unreliable => drop(quic.datagrams().send(Bytes::copy_from_slice(bytes), true)),
        }
    }

    pub(super) fn close(&mut self, quic: &mut Connection, closed: &Closed) {
        match (std::mem::replace(&mut self.stage, Stage::Closed), closed.reason) {
            (Stage::Greeting(mut stream) | Stage::Playing(mut stream), CloseReason::Goodbye)
                if !quic.is_closed() =>
            {
                stream.push(GOODBYE);
                self.stage = Stage::Leaving(stream, Instant::now());
            }
            _ => closed.send(quic, Instant::now()),
        }
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self.stage, Stage::Leaving(..))
    }

    fn react(
        &mut self,
        event: Event,
        quic: &mut Connection,
        news: &mut Vec<(usize, News)>,
    ) -> Result<(), Closed> {
        match (event, &self.stage) {
            (_, Stage::Leaving(..) | Stage::Closed) => {}
            (Event::Connected, Stage::Connecting(hello, _)) => {
                let id = quic
                    .streams()
                    .open(Dir::Bi)
                    .ok_or_else(|| Closed::malformed("the server allows no stream"))?;
                let mut stream = MessageStream::new(id, Vec::new());
                stream.push(&hello.encode());
                self.stage = Stage::Greeting(stream);
            }
            (Event::Stream(StreamEvent::Readable { .. }), _) => self.read_messages(quic, news)?,
            (Event::DatagramReceived, _) => {
                // The engine writes a tick's message before its datagrams, and QUIC packs them the other way.
                self.read_messages(quic, news)?;
                while let Some(datagram) = quic.datagrams().recv() {
                    news.push((self.index, News::Received(Channel::Unreliable, datagram)));
                }
            }
            (Event::ConnectionLost { reason }, _) => return Err(Closed::from_quic(&reason)),
            _ => {}
        }
        Ok(())
    }

    fn read_messages(&mut self, quic: &mut Connection, news: &mut Vec<(usize, News)>) -> Result<(), Closed> {
        if let Stage::Greeting(stream) = &mut self.stage {
            stream.fill(quic);
            let Some(acceptance) = stream.next(MAX_HELLO_SIZE)? else { return Ok(()) };
            news.push((self.index, News::Accepted(Acceptance::decode(acceptance)?)));
            if let Stage::Greeting(stream) = std::mem::replace(&mut self.stage, Stage::Closed) {
                self.stage = Stage::Playing(stream);
            }
        }
        if let Stage::Playing(stream) = &mut self.stage {
            stream.fill(quic);
            while let Some(message) = stream.next(MAX_MESSAGE_SIZE)? {
                news.push((self.index, News::Received(Channel::Reliable, Bytes::copy_from_slice(message))));
            }
        }
        Ok(())
    }

    fn fail(&mut self, quic: &mut Connection, closed: Closed, news: &mut Vec<(usize, News)>) {
        self.close(quic, &closed);
        news.push((self.index, News::Closed(closed)));
    }
}

impl Protocol for Line {
    type Context = Vec<(usize, News)>;

    fn handle(&mut self, event: Event, quic: &mut Connection, _: Instant, news: &mut Self::Context) {
        if let Err(closed) = self.react(event, quic, news) {
            self.fail(quic, closed, news);
        }
    }

    fn prepare(&mut self, quic: &mut Connection, now: Instant, news: &mut Self::Context) {
        let wall = SystemTime::now();
        if wall
            .duration_since(std::mem::replace(&mut self.served_at, wall))
            .is_ok_and(|it| it > DOUBTFUL_PAUSE)
        {
            quic.ping();
        }
        match &mut self.stage {
            Stage::Connecting(_, since) if now.saturating_duration_since(*since) > CONNECT_TIME => {
                let message =
                    format!("no server answered at {} within {CONNECT_TIME:?}", quic.remote_address());
                self.fail(quic, Closed::new(CloseReason::HandshakeTimeout, message), news);
            }
            Stage::Greeting(stream) | Stage::Playing(stream) => {
                stream.flush(quic);
                if stream.backlog() > MAX_BACKLOG {
                    let closed =
                        Closed::new(CloseReason::Lost, "over 16 MiB of messages wait for the server");
                    self.fail(quic, closed, news);
                }
            }
            Stage::Leaving(stream, since) => {
                stream.flush(quic);
                if quic.is_closed() || now > *since + CLOSING_TIME || stream.is_delivered(quic) {
                    self.close(quic, &Closed::new(CloseReason::Goodbye, ""));
                }
            }
            Stage::Connecting(..) | Stage::Closed => {}
        }
    }

    fn is_steady(&self) -> bool {
        matches!(self.stage, Stage::Playing(_))
    }
}
