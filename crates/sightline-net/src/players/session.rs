//! One connected player, on the game's thread.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use sightline::{Channel, DecodeError, Error, PlayerId, Server, ViewerId};

use super::link_limit::LinkLimit;
use crate::closed::{CloseReason, Closed};
use crate::limits::Limits;
use crate::mailbox::LinkSample;
use crate::transport::{LinkStats, PeerId};

/// A connected player. From [`Listener::session`](crate::Listener::session).
#[derive(Debug)]
pub struct Session {
    peer: PeerId,
    player: PlayerId,
    viewer: ViewerId,
    name: String,
    address: SocketAddr,
    stats: LinkStats,
    limit: LinkLimit,
    /// When it was first sent something that it hasn't answered.
    unanswered_since: Option<Instant>,
}

impl Session {
    pub(super) fn start(
        server: &mut Server,
        peer: PeerId,
        player: PlayerId,
        viewer: ViewerId,
        name: String,
        address: SocketAddr,
    ) -> Self {
        let (stats, mut limit) = (LinkStats::default(), LinkLimit::default());
        let _ = limit.apply(server, viewer, false);
        Self { peer, player, viewer, name, address, stats, limit, unanswered_since: None }
    }

    /// Its player.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// Its viewer.
    pub fn viewer(&self) -> ViewerId {
        self.viewer
    }

    /// The player's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it is, which changes when it moves to another network or its NAT gives it another port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The smoothed round-trip time, which is zero for the first quarter of a second.
    pub fn round_trip(&self) -> Duration {
        self.stats.round_trip
    }

    /// The share of the packets sent to it that were lost, from 0 to 1.
    pub fn loss(&self) -> f64 {
        self.stats.packets_lost as f64 / self.stats.packets_sent.max(1) as f64
    }

    pub(super) fn peer(&self) -> PeerId {
        self.peer
    }

    /// Notes that it is sent a payload, which it has to answer. Returns where that goes.
    pub(super) fn send(&mut self, now: Instant) -> PeerId {
        self.unanswered_since.get_or_insert(now);
        self.peer
    }

    /// Gives the engine one of the client's payloads. An error ends the session.
    pub(super) fn receive(
        &mut self,
        server: &mut Server,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), Closed> {
        self.unanswered_since = None;
        server.receive(self.viewer, channel, bytes).map_err(|error| match error {
            Error::StaleViewer(_) => Closed::new(CloseReason::Kicked, error),
            Error::OverLimit { .. } => Closed::new(CloseReason::Flood, error),
            Error::Decode(DecodeError::Oversized { .. }) => Closed::new(CloseReason::Oversized, error),
            _ => Closed::malformed(error),
        })
    }

    pub(super) fn update(&mut self, server: &Server, sample: LinkSample) {
        (self.address, self.stats) = (sample.address, sample.stats);
        self.limit.update(sample, server.config().tick_rate);
    }

    /// Limits the viewer to what its link carries and its client reads. An error ends the session.
    pub(super) fn regulate(
        &mut self,
        server: &mut Server,
        now: Instant,
        limits: &Limits,
    ) -> Result<(), Closed> {
        let viewer = server.viewer(self.viewer);
        let viewer = viewer.map_err(|_| Closed::new(CloseReason::Kicked, "the game removed the viewer"))?;
        let stall = viewer.stalled_for().max(now - self.unanswered_since.unwrap_or(now));
        if stall > limits.max_stall {
            let message = format!("the client has been behind for over the limit of {:?}", limits.max_stall);
            return Err(Closed::new(CloseReason::TooSlow, message));
        }
        let _ = self.limit.apply(server, self.viewer, stall > limits.max_stall / 5);
        Ok(())
    }
}
