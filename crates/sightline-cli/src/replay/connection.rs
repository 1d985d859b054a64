//! One viewer's client, and the simulated links to and from it.

use std::time::Duration;

use sightline::sim::{Conditions, Link};
use sightline::{Client, Payload, Result, Server, ViewerId};

use super::census::Join;
use super::meter::Meter;
use super::population::Lifetime;
use super::traffic::LastSecond;
use crate::peer::Peer;

pub(super) struct Connection {
    pub(super) viewer: ViewerId,
    /// The track of the viewer's pawn.
    pub(super) track: usize,
    /// The first tick on which the pawn is gone.
    pub(super) ends: u64,
    pub(super) join: Join,
    peer: Peer,
    down: Link,
    up: Link,
    bytes_this_tick: u64,
    last_second: LastSecond,
}

impl Connection {
    pub(super) fn new(
        viewer: ViewerId,
        pawn: &Lifetime,
        peer: Peer,
        tick_rate: u32,
        conditions: Conditions,
        seeds: &mut fastrand::Rng,
    ) -> Result<Self> {
        Ok(Self {
            viewer,
            track: pawn.track,
            ends: pawn.ticks.end,
            join: Join::new(pawn.ticks.start),
            peer,
            down: Link::new(conditions, seeds.u64(..))?,
            up: Link::new(conditions, seeds.u64(..))?,
            bytes_this_tick: 0,
            last_second: LastSecond::new(tick_rate, pawn.ticks.end - pawn.ticks.start),
        })
    }

    /// Its client, unless it only acknowledges.
    pub(super) fn client(&self) -> Option<&Client> {
        self.peer.client()
    }

    pub(super) fn send(&mut self, now: Duration, payload: Payload) {
        self.bytes_this_tick += payload.bytes.len() as u64;
        self.down.send(now, payload.channel, payload.bytes);
    }

    /// Runs one frame of the client: it reads what has arrived, and draws.
    pub(super) fn run_frame(&mut self, now: Duration) -> Result<()> {
        while let Some((channel, bytes)) = self.down.receive(now) {
            self.peer.receive(now, channel, bytes)?;
        }
        self.draw(now);
        Ok(())
    }

    /// Brings the client's poses to `now`. It reads nothing, so to look at a client doesn't change when its
    /// payloads seem to arrive.
    pub(super) fn draw(&mut self, now: Duration) {
        self.peer.update(now);
    }

    /// Sends the client's payloads, gives the server those that have reached it, and meters the tick.
    pub(super) fn reply(&mut self, now: Duration, server: &mut Server, meter: &mut Meter) -> Result<()> {
        for (channel, bytes) in self.peer.flush() {
            self.up.send(now, channel, bytes);
        }
        while let Some((channel, bytes)) = self.up.receive(now) {
            server.receive(self.viewer, channel, bytes)?;
        }
        let bytes = std::mem::take(&mut self.bytes_this_tick);
        meter.client(bytes, self.last_second.slide(bytes));
        Ok(())
    }
}
