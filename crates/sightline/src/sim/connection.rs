//! One of a rig's clients, with its clock and its two links.

use std::time::Duration;

use super::{ClientClock, Link};
use crate::client::Client;
use crate::error::Result;
use crate::ids::ViewerId;
use crate::server::Server;

/// `now` is the server's clock, and `elapsed` is the time since the rig's start.
#[derive(Debug)]
pub(super) struct Connection {
    pub(super) client: Client,
    pub(super) down: Link,
    pub(super) up: Link,
    clock: ClientClock,
    joined_at: Duration,
    frames: u64,
    frozen_until: Duration,
}

impl Connection {
    pub(super) fn new(down: Link, up: Link, clock: ClientClock, elapsed: Duration) -> Self {
        Self { client: Client::new(), down, up, clock, joined_at: elapsed, frames: 0, frozen_until: elapsed }
    }

    pub(super) fn is_in_lock_step(&self) -> bool {
        !self.clock.has_frame_rate()
    }

    pub(super) fn local_time(&self, now: Duration, elapsed: Duration) -> Duration {
        self.clock.read(now, elapsed - self.joined_at)
    }

    /// When its next frame falls, since the rig's start. `None` in lock-step.
    pub(super) fn schedule_frame(&mut self) -> Option<Duration> {
        self.frames += 1;
        self.clock.age_at_frame(self.frames - 1).map(|age| self.joined_at + age)
    }

    pub(super) fn freeze_until(&mut self, elapsed: Duration) {
        self.frozen_until = self.frozen_until.max(elapsed);
    }

    pub(super) fn is_frozen(&self, elapsed: Duration) -> bool {
        elapsed < self.frozen_until
    }

    pub(super) fn begin_frame(&mut self, now: Duration, elapsed: Duration) -> Result<()> {
        let local = self.local_time(now, elapsed);
        while let Some((channel, bytes)) = self.down.receive(now) {
            self.client.receive(local, channel, bytes)?;
        }
        self.client.update(local);
        Ok(())
    }

    pub(super) fn end_frame(&mut self, now: Duration) {
        self.client.flush().for_each(|(channel, bytes)| self.up.send(now, channel, bytes));
    }

    /// Gives the server what has reached it.
    pub(super) fn deliver(&mut self, now: Duration, server: &mut Server, viewer: ViewerId) -> Result<()> {
        while let Some((channel, bytes)) = self.up.receive(now) {
            server.receive(viewer, channel, bytes)?;
        }
        Ok(())
    }
}
