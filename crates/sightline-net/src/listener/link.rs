//! The server's end of one connection, on the network's thread.

use std::time::{Duration, Instant};

use quinn_proto::{Connection, ConnectionError, Dir, Event, StreamEvent};
use sightline::{Channel, ViewerId};

use super::allowance::Allowance;
use super::mail::{Applicant, Batch, Caller, Report};
use super::origins::Place;
use super::session::MIN_DATAGRAM_SIZE;
use super::survey::Survey;
use crate::closed::CLOSING_TIME;
use crate::handshake::{Acceptance, GOODBYE, Hello, MAX_HELLO_SIZE};
use crate::quic::{MessageStream, PeerId, Protocol};
use crate::webtransport::{self, WebTransport};
use crate::{Admission, CloseReason, Closed, Limits, Metrics};

/// How often the game's thread hears of a path.
const REVIEW_PERIOD: Duration = Duration::from_millis(250);
/// How long a browser gets to read why its session ended, before the connection goes too.
const PARTING_TIME: Duration = Duration::from_millis(500);

/// What all links share.
pub(super) struct Switchboard {
    pub(super) limits: Limits,
    pub(super) admission: Admission,
    pub(super) metrics: Metrics,
    pub(super) reports: Batch<Report>,
    /// Links that are playing.
    pub(super) joined: usize,
    /// Whether the game has stopped taking its reports.
    pub(super) overflowing: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    AwaitingHello,
    AwaitingGame,
    Playing(ViewerId),
    /// Its close waits for the messages that were sent before it.
    Delivering,
    Closing,
}

pub(super) struct Link {
    id: PeerId,
    stage: Stage,
    /// When it opened, was last reviewed or began to close, by stage.
    since: Instant,
    /// Held until it joins or is gone.
    place: Option<Place>,
    browser: Option<Box<WebTransport>>,
    stream: Option<MessageStream>,
    /// What the client is to be told when it has those messages.
    pending_close: Option<Closed>,
    allowance: Allowance,
    survey: Survey,
}

impl Link {
    pub(super) fn new(id: PeerId, place: Option<Place>, now: Instant) -> Self {
        let allowance = Allowance::new(now);
        Self {
            id,
            stage: Stage::AwaitingHello,
            since: now,
            place,
            browser: None,
            stream: None,
            pending_close: None,
            allowance,
            survey: Survey::default(),
        }
    }

    pub(super) fn accept(&mut self, viewer: ViewerId, acceptance: &Acceptance, board: &mut Switchboard) {
        if let (Stage::AwaitingGame, Some(stream)) = (self.stage, &mut self.stream) {
            stream.push(&acceptance.encode());
            (self.stage, self.place) = (Stage::Playing(viewer), None);
            board.joined += 1;
        }
    }

    pub(super) fn send_message(&mut self, bytes: &[u8]) {
        self.survey.offer(bytes.len(), false);
        if let (Stage::Playing(_), Some(stream)) = (self.stage, &mut self.stream) {
            stream.push(bytes);
        }
    }

    /// A congested link sheds it, since it would be stale when its turn came. The engine takes that as a
    /// loss, and sends fresher poses.
    pub(super) fn send_datagram(
        &mut self,
        quic: &mut Connection,
        bytes: &[u8],
        congested: bool,
        board: &Switchboard,
    ) {
        if !self.is_steady() {
            return;
        }
        self.survey.offer(bytes.len(), congested);
        if congested || quic.datagrams().send([self.datagram_prefix(), bytes].concat().into(), false).is_err()
        {
            board.metrics.count_shed_datagram();
        }
    }

    /// The first reason that it is given stands.
    pub(super) fn close(&mut self, quic: &mut Connection, closed: Closed, board: &mut Switchboard) {
        let (now, was_playing) = (Instant::now(), self.is_steady());
        if matches!(self.stage, Stage::Delivering | Stage::Closing) {
            return;
        }
        tracing::debug!(address = %quic.remote_address(), %closed, "connection closed");
        board.joined -= usize::from(was_playing);
        board.metrics.count_close(closed.reason);
        if self.stage != Stage::AwaitingHello {
            board.reports.push(Report::Closed(self.id, closed.clone()));
        }
        let delivers = was_playing && closed.reason.is_orderly();
        (self.stage, self.since, self.pending_close) = (Stage::Delivering, now, Some(closed));
        if !delivers {
            self.hang_up(quic, now);
        }
    }

    fn fail(&mut self, quic: &mut Connection, closed: Closed, board: &mut Switchboard) {
        self.close(quic, closed, board);
        self.hang_up(quic, Instant::now());
    }

    fn hang_up(&mut self, quic: &mut Connection, now: Instant) {
        let Some(closed) = self.pending_close.take() else { return };
        if !quic.is_closed() && !self.browser.as_ref().is_some_and(|browser| browser.close(quic, &closed)) {
            closed.send(quic, now);
        }
        (self.stage, self.since, self.stream) = (Stage::Closing, now, None);
    }

    fn react(
        &mut self,
        event: Event,
        quic: &mut Connection,
        now: Instant,
        board: &mut Switchboard,
    ) -> Outcome {
        match event {
            Event::Connected => {
                self.browser = WebTransport::start(quic)?.map(Box::new);
                self.read_streams(quic, now, board)
            }
            Event::Stream(StreamEvent::Opened { .. } | StreamEvent::Readable { .. })
                if !quic.is_handshaking() =>
            {
                self.read_streams(quic, now, board)
            }
            Event::DatagramReceived => self.read_datagrams(quic, now, board),
            Event::ConnectionLost { reason: error @ ConnectionError::ApplicationClosed(_) } => {
                Err(Closed::from_quic(&error).by_client())
            }
            Event::ConnectionLost { reason } => Err(Closed::from_quic(&reason)),
            _ => Ok(()),
        }
    }

    fn read_streams(&mut self, quic: &mut Connection, now: Instant, board: &mut Switchboard) -> Outcome {
        let opened = match &mut self.browser {
            Some(browser) => browser.advance(quic)?,
            None => quic.streams().accept(Dir::Bi).map(|id| MessageStream::new(id, Vec::new())),
        };
        let replaces = opened.is_some_and(|opened| self.stream.replace(opened).is_some());
        if replaces || quic.streams().accept(Dir::Bi).is_some() {
            return Err(Closed::malformed("a client may open only one stream"));
        }
        let Some(stream) = &mut self.stream else { return Ok(()) };
        // The stream's end says nothing. A browser resets it just before it says why it is leaving.
        stream.fill(quic);

        if self.stage == Stage::AwaitingHello {
            let Some(hello) = stream.next(MAX_HELLO_SIZE)? else { return Ok(()) };
            let hello = Hello::decode(hello)?;
            // One byte more is for a browser's prefix.
            if quic.datagrams().max_size().is_none_or(|size| size <= MIN_DATAGRAM_SIZE as usize) {
                let message = format!("the client must take datagrams of over {MIN_DATAGRAM_SIZE} bytes");
                return Err(Closed::malformed(message));
            }
            let applicant = match hello {
                Hello::Join(credential) => Applicant::Identified(board.admission.identify(credential)?),
                Hello::Resume(ticket) => Applicant::Returning(ticket),
            };
            let caller = Caller { peer: self.id, address: quic.remote_address(), applicant };
            board.reports.push(Report::Hello(caller.into()));
            self.stage = Stage::AwaitingGame;
        }
        while let Some(message) = stream.next(board.limits.max_message_size)? {
            if message == GOODBYE {
                return Err(Closed::new(CloseReason::Goodbye, ""));
            }
            self.allowance.spend(message.len(), now, &board.limits)?;
            let viewer = match self.stage {
                Stage::Playing(viewer) => viewer,
                Stage::Delivering => continue,
                _ => return Err(Closed::malformed("a message came before the acceptance")),
            };
            if board.overflowing {
                return Err(Closed::new(CloseReason::Full, "the game has stopped reading from its clients"));
            }
            board.reports.push_with(Report::Received(self.id, viewer, Channel::Reliable), message);
        }
        Ok(())
    }

    fn read_datagrams(&mut self, quic: &mut Connection, now: Instant, board: &mut Switchboard) -> Outcome {
        while let Some(datagram) = quic.datagrams().recv() {
            self.allowance.spend(datagram.len(), now, &board.limits)?;
            let payload =
                if self.browser.is_some() { webtransport::unwrap_datagram(datagram) } else { Some(datagram) };
            if let (Stage::Playing(viewer), Some(payload), false) = (self.stage, payload, board.overflowing) {
                board.reports.push_with(Report::Received(self.id, viewer, Channel::Unreliable), &payload);
            }
        }
        Ok(())
    }

    fn keep_time(&mut self, quic: &mut Connection, now: Instant, board: &mut Switchboard) -> Outcome {
        let (elapsed, limit) = (now.saturating_duration_since(self.since), board.limits.handshake_time);
        match self.stage {
            Stage::AwaitingHello | Stage::AwaitingGame if elapsed > limit => {
                let message = format!("joining took longer than the limit of {limit:?}");
                return Err(Closed::new(CloseReason::HandshakeTimeout, message));
            }
            Stage::Playing(viewer) if elapsed >= REVIEW_PERIOD && !board.overflowing => {
                let path = self.survey.conclude(quic, elapsed, self.datagram_prefix().len());
                board.reports.push(Report::Path(self.id, viewer, path));
                self.since = now;
            }
            Stage::Delivering if elapsed > CLOSING_TIME => self.hang_up(quic, now),
            Stage::Closing if elapsed > PARTING_TIME && !quic.is_closed() => {
                quic.close(now, webtransport::NO_ERROR.into(), Default::default());
            }
            _ => {}
        }
        Ok(())
    }

    fn flush(&mut self, quic: &mut Connection, limits: &Limits) -> Outcome {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        stream.flush(quic);
        if stream.backlog() > limits.max_backlog {
            let message = format!("the client's backlog is over the limit of {} bytes", limits.max_backlog);
            return Err(Closed::new(CloseReason::TooSlow, message));
        }
        match (self.stage, &self.browser) {
            // A browser drops what its page has not read, so the page has to answer the stream's end.
            (Stage::Delivering, Some(_)) => stream.finish(quic),
            (Stage::Delivering, None) if stream.is_delivered(quic) => self.hang_up(quic, Instant::now()),
            _ => {}
        }
        Ok(())
    }

    fn datagram_prefix(&self) -> &'static [u8] {
        if self.browser.is_some() { webtransport::DATAGRAM_PREFIX } else { &[] }
    }
}

/// An error closes the link.
type Outcome = Result<(), Closed>;

impl Protocol for Link {
    type Context = Switchboard;

    fn handle(&mut self, event: Event, quic: &mut Connection, now: Instant, board: &mut Switchboard) {
        if self.stage != Stage::Closing
            && let Err(closed) = self.react(event, quic, now, board)
        {
            self.fail(quic, closed, board);
        }
    }

    fn prepare(&mut self, quic: &mut Connection, now: Instant, board: &mut Switchboard) {
        if let Err(closed) = self.keep_time(quic, now, board).and_then(|()| self.flush(quic, &board.limits)) {
            self.fail(quic, closed, board);
        }
    }

    fn is_steady(&self) -> bool {
        matches!(self.stage, Stage::Playing(_))
    }
}
