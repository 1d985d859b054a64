//! One player's connection.

use std::time::Duration;

use sightline::Client;

use crate::{Credential, Fleet, Result, Status, Target};

/// Connects one [`Client`] to a server. It has no thread, so call it on every frame:
/// [`receive`](Self::receive), use the client, and [`send`](Self::send). Dropping it says goodbye.
#[derive(Debug)]
pub struct Connection {
    fleet: Fleet,
    /// Whether the client holds what a connection has given it, and has to forget that when it ends.
    in_use: bool,
}

impl Connection {
    /// Starts to connect, and returns at once. Watch the [`status`](Self::status) for the outcome.
    pub fn open(target: &Target, credential: Credential) -> Result<Self> {
        let mut fleet = Fleet::new(target);
        fleet.connect(credential)?;
        Ok(Self { fleet, in_use: false })
    }

    /// How far it had come at the last [`receive`](Self::receive).
    pub fn status(&self) -> &Status {
        self.fleet.status(0)
    }

    /// The smoothed round-trip time, while it is joined.
    pub fn round_trip(&self) -> Option<Duration> {
        self.fleet.round_trip(0)
    }

    /// Gives the client what has arrived, with `now` on the client's clock. It [resets](Client::reset)
    /// a client that has known another server, and the client of a connection that has ended.
    pub fn receive(&mut self, now: Duration, client: &mut Client) {
        if !self.in_use && client.tick_rate().is_some() {
            client.reset();
        }
        self.reset_if_ended(client);
        self.fleet.receive(|_, channel, bytes| {
            self.in_use = true;
            client.receive(now, channel, bytes)
        });
        self.reset_if_ended(client);
    }

    /// Sends what the client has for the server, once it is joined.
    pub fn send(&mut self, client: &mut Client) {
        if self.status().is_joined() {
            self.fleet.send(0, client.flush());
        }
    }

    /// Starts over, to get the player's pawn back within the server's grace time. Call it when the
    /// connection has closed for a [resumable](crate::CloseReason::is_resumable) reason, or seems dead.
    pub fn reconnect(&mut self) -> Result<()> {
        self.fleet.reconnect(0)
    }

    /// Says goodbye, so that the player leaves at once. Messages that have not arrived yet are lost.
    pub fn close(&mut self) {
        self.fleet.close(0);
    }

    fn reset_if_ended(&mut self, client: &mut Client) {
        if !self.status().is_joined() && std::mem::take(&mut self.in_use) {
            client.reset();
        }
    }
}
