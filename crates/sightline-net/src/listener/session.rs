//! One connected player, on the game's thread: how its link is doing, and how much it may be sent.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use sightline::{PlayerId, Server, ViewerId};

use super::setting::Setting;
use super::survey::Path;
use crate::quic::PeerId;
use crate::{CloseReason, Closed, Limits};

/// What fits a datagram on every path that QUIC runs on, with either kind of client.
const SAFE_DATAGRAM_SIZE: u32 = 1150;
/// The least that the engine works with.
pub(super) const MIN_DATAGRAM_SIZE: u32 = 512;
/// Bytes per second for a client that isn't reading, and the least that congestion leaves any other.
const THIN_BUDGET: u32 = 1000;
/// A congestion window grows only while it is filled, so the budget is a little more than it carries.
const PROBING: f64 = 1.25;
/// Enforcing a budget takes time, so none is set while demand is below this share of the capacity.
const UNCONSTRAINED: f64 = 1.0 / 3.0;
/// How much more a path is trusted with after each review in which it shed nothing.
const RECOVERY: f64 = 2.0;

/// A connected player. From [`Listener::session`](crate::Listener::session).
#[derive(Debug)]
pub struct Session {
    pub(super) peer: PeerId,
    player: PlayerId,
    viewer: ViewerId,
    name: String,
    address: SocketAddr,
    pub(super) path: Path,
    /// When it was first sent something that it hasn't answered.
    pub(super) unanswered_since: Option<Instant>,
    /// Bytes per second that the path carries, if that is anywhere near what is asked of it.
    capacity: Option<f64>,
    datagram_size: Setting,
}

impl Session {
    pub(super) fn new(
        peer: PeerId,
        player: PlayerId,
        viewer: ViewerId,
        name: String,
        address: SocketAddr,
    ) -> Self {
        let path = Path::default();
        Self {
            peer,
            player,
            viewer,
            name,
            address,
            path,
            unanswered_since: None,
            capacity: None,
            datagram_size: Setting::default(),
        }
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
        self.path.address.unwrap_or(self.address)
    }

    /// The smoothed round-trip time, which is zero for the first quarter of a second.
    pub fn round_trip(&self) -> Duration {
        self.path.round_trip
    }

    /// The share of the packets sent to it that were lost, from 0 to 1.
    pub fn loss(&self) -> f64 {
        self.path.packets_lost as f64 / self.path.packets_sent.max(1) as f64
    }

    /// Keeps the viewer's datagrams to a size that the path carries, since QUIC never splits one.
    pub(super) fn fit_datagrams(&mut self, server: &mut Server) {
        let room = match self.path.max_datagram_size {
            0 => SAFE_DATAGRAM_SIZE,
            known => MIN_DATAGRAM_SIZE.max(known as u32),
        };
        if let Ok(current) = server.viewer(self.viewer).map(|viewer| viewer.max_datagram_size())
            && let Some(size) = self.datagram_size.cap(current, Some(room))
        {
            let _ = server.viewer_mut(self.viewer).and_then(|mut viewer| viewer.set_max_datagram_size(size));
        }
    }

    /// Fits the viewer's byte budget and datagrams to its path and its client's pace. An error ends it.
    pub(super) fn regulate(
        &mut self,
        server: &mut Server,
        now: Instant,
        limits: &Limits,
    ) -> Result<(), Closed> {
        let viewer = server.viewer(self.viewer);
        let viewer = viewer.map_err(|_| Closed::new(CloseReason::Kicked, "the game removed the viewer"))?;
        let stall =
            viewer.stalled_for().max(self.unanswered_since.map_or(Duration::ZERO, |since| now - since));
        if stall > limits.max_stall {
            let message = format!("the client has been behind for over the limit of {:?}", limits.max_stall);
            return Err(Closed::new(CloseReason::TooSlow, message));
        }

        let budget = if stall > limits.max_stall / 5 {
            THIN_BUDGET
        } else {
            self.capacity.map_or(0, |capacity| (PROBING * capacity) as u32)
        };
        let _ = server.viewer_mut(self.viewer).and_then(|mut viewer| viewer.set_link_budget(budget));
        self.fit_datagrams(server);
        Ok(())
    }

    /// Leaves the viewer with the game's own datagram size, without what this link has made of it.
    pub(super) fn lift_caps(&mut self, server: &mut Server) -> sightline::Result<()> {
        let size = self.datagram_size.cap(server.viewer(self.viewer)?.max_datagram_size(), None);
        size.map_or(Ok(()), |size| server.viewer_mut(self.viewer)?.set_max_datagram_size(size))
    }

    /// Takes in the latest news of the path.
    pub(super) fn follow(&mut self, server: &Server, path: Path) {
        self.path = path;
        let cycle = path.round_trip.as_secs_f64().max(f64::from(server.config().tick_rate).recip());
        // Even the smallest window overstates a link that is short and narrow, so what got through counts too.
        let proven = path.carried.or(self.capacity.map(|capacity| RECOVERY * capacity));
        let capacity = (path.congestion_window as f64 / cycle).min(proven.unwrap_or(f64::INFINITY));
        self.capacity = (path.demand > UNCONSTRAINED * capacity).then_some(capacity.max(THIN_BUDGET.into()));
    }
}
