//! One player's connection.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use sightline::{Channel, Client};

use crate::closed::Closed;
use crate::endpoint::target::Target;
use crate::error::Result;
use crate::fleet::Fleet;
use crate::handshake::Credential;
use crate::status::Status;
use crate::thread::OwnedThread;
use crate::transport_kind::TransportKind;

/// A client repeats its inputs on every frame until the server has them. At this pace even the largest reports
/// are within a listener's default limits.
const REPORT_PERIOD: Duration = Duration::from_millis(8);
/// How long a goodbye waits for the rest of the frame to hand over the messages that the client still holds.
const FRAME_TIME: Duration = Duration::from_millis(250);

/// Connects one [`Client`] to a server. It has no thread, so call it on every frame:
/// [`receive`](Self::receive), use the client, and [`send`](Self::send).
///
/// If it is lost or asked to reconnect, it resumes by itself [unless told not to](Target::reconnects), and is
/// [`Status::Connecting`] meanwhile. In a mesh it may resume at [another gateway](crate::Alternate).
///
/// Dropping it says goodbye after what has been sent, and waits for that to arrive: for a round trip, and
/// at most 2 s. [`close`](Self::close) doesn't wait.
#[derive(Debug)]
pub struct Connection {
    fleet: Fleet,
    /// Whether the client holds what a connection has given it, and has to be reset when that ends.
    in_use: bool,
    /// The newest datagram, while it waits for its turn. It repeats an earlier one's inputs, as far as they fit.
    report: Option<Vec<u8>>,
    next_report_at: Instant,
    /// Dropping it releases the goodbye, so it comes before that thread.
    last_messages: Option<Sender<Vec<Vec<u8>>>>,
    /// The game may never call a closed connection again, so a thread delivers its goodbye.
    goodbye: Option<OwnedThread>,
}

impl Connection {
    /// Starts to connect, and returns at once. Watch the [`status`](Self::status) for the outcome.
    pub fn open(target: &Target, credential: Credential) -> Result<Self> {
        let mut fleet = Fleet::new(target);
        fleet.connect(credential)?;
        let next_report_at = Instant::now();
        Ok(Self { fleet, in_use: false, report: None, next_report_at, last_messages: None, goodbye: None })
    }

    /// How far it had come at the last [`receive`](Self::receive).
    pub fn status(&self) -> &Status {
        self.fleet.status(0)
    }

    /// While it is connecting again, how its last try or its last stay ended.
    pub fn last_failure(&self) -> Option<&Closed> {
        self.fleet.last_failure(0)
    }

    /// What it is joined over.
    pub fn transport(&self) -> Option<TransportKind> {
        self.fleet.transport(0)
    }

    /// The smoothed round-trip time, while it is joined.
    pub fn round_trip(&self) -> Option<Duration> {
        self.fleet.round_trip(0)
    }

    /// Gives the client what has arrived, with `now` on the client's clock. It [resets](Client::reset)
    /// a client that has known another server, and the client of a connection that has ended.
    pub fn receive(&mut self, now: Duration, client: &mut Client) {
        self.release_goodbye(client);
        if !self.in_use && client.tick_rate().is_some() {
            client.reset();
        }
        self.reset_if_ended(client);
        self.fleet.receive(|_, channel, bytes| {
            self.in_use = true;
            client.receive(now, channel, bytes)
        });
        self.reset_if_ended(client);
        self.fleet.resume_if_lost(0);
    }

    /// Sends what the client has for the server, once it is joined. However short the frames, acks and
    /// inputs leave at most once in 8 ms, and otherwise wait for a later call.
    pub fn send(&mut self, client: &mut Client) {
        self.release_goodbye(client);
        if !self.status().is_joined() {
            return;
        }
        let (reports, messages): (Vec<_>, Vec<_>) =
            client.flush().partition(|(channel, _)| *channel == Channel::Unreliable);
        if let Some((_, newest)) = reports.last() {
            self.report = Some(newest.to_vec());
        }
        let now = Instant::now();
        let report = self.report.take_if(|_| now >= self.next_report_at);
        if report.is_some() {
            self.next_report_at = now + REPORT_PERIOD;
        }
        let report = report.as_deref().map(|report| (Channel::Unreliable, report));
        self.fleet.send(0, messages.into_iter().chain(report));
    }

    /// Starts over on a fresh socket, to get the player's pawn back within the server's grace time. Call it when the
    /// device has changed its network, or the connection has closed for a
    /// [resumable](crate::CloseReason::is_resumable) reason.
    pub fn reconnect(&mut self) -> Result<()> {
        self.report = None;
        self.last_messages = None;
        self.fleet.reconnect(0)
    }

    /// Says goodbye, so that the player leaves at once. The server's game first gets every message, with
    /// those that the client holds for this frame's [`send`](Self::send). It needs no further calls.
    pub fn close(&mut self) {
        if self.status().closed().is_none() {
            let (mut fleet, (sender, receiver)) = (self.fleet.detach(), mpsc::channel());
            self.last_messages = Some(sender);
            // The thread says goodbye by dropping the fleet. If it can't be started, this call drops it, and waits.
            let say_goodbye = move || {
                let messages = receiver.recv_timeout(FRAME_TIME).unwrap_or_default();
                fleet.send(0, messages.iter().map(|message| (Channel::Reliable, message.as_slice())));
            };
            self.goodbye = OwnedThread::spawn("sightline-goodbye", say_goodbye).ok();
        }
    }

    /// Lets a goodbye that waits go, after the client's messages.
    fn release_goodbye(&mut self, client: &mut Client) {
        if let Some(sender) = self.last_messages.take().filter(|_| self.in_use) {
            let messages = client.flush().filter(|(channel, _)| *channel == Channel::Reliable);
            // It fails only if the goodbye has gone already.
            let _ = sender.send(messages.map(|(_, bytes)| bytes.to_vec()).collect());
        }
    }

    fn reset_if_ended(&mut self, client: &mut Client) {
        if !self.status().is_joined() && std::mem::take(&mut self.in_use) {
            self.report = None;
            client.reset();
        }
    }
}
