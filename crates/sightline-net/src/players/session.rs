//! One connected player, on the game's thread: how its link is doing, and how much its viewer may be sent.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use sightline::{Channel, DecodeError, Error, PlayerId, Server, ViewerId};

use crate::closed::{CloseReason, Closed};
use crate::handshake::MIN_DATAGRAM_SIZE;
use crate::identity::{Account, Identity};
use crate::limits::Limits;
use crate::mailbox::LinkSample;
use crate::transport::{LinkStats, PeerId};

/// What fits a datagram on every path that QUIC runs on, with either kind of client.
const SAFE_DATAGRAM_SIZE: usize = 1150;
/// The crowd fills a tick's payloads up to the datagram size, and the packet also takes an ack and the message's framing.
const PACKET_RESERVE: usize = 40;
/// Bytes per second for a client that isn't reading, and the least that congestion leaves any other.
const THIN_BUDGET: u32 = 1000;
/// A congestion window grows only while it is filled, so the budget is a little more than it carries.
const PROBING: f64 = 1.25;
/// Enforcing a budget takes time, so none is set while demand is below this share of the capacity.
const UNCONSTRAINED: f64 = 1.0 / 3.0;
/// How much the capacity may grow with each sample in which the link was not saturated.
const RECOVERY: f64 = 2.0;

/// A connected player. From [`Listener::session`](crate::Listener::session).
#[derive(Debug)]
pub struct Session {
    pub(super) peer: PeerId,
    player: PlayerId,
    viewer: ViewerId,
    name: String,
    account: Option<Account>,
    address: SocketAddr,
    stats: LinkStats,
    /// Bytes per second that the link carries, if that is anywhere near what is asked of it.
    capacity: Option<f64>,
    /// When it was first sent something that it hasn't answered.
    unanswered_since: Option<Instant>,
    /// The budget and the datagram size that its viewer was last given.
    link_limits: Option<(u32, u32)>,
}

impl Session {
    pub(super) fn new(identity: Identity, viewer: ViewerId, peer: PeerId, address: SocketAddr) -> Self {
        let Identity { player, name, account } = identity;
        let stats = LinkStats { max_datagram_size: SAFE_DATAGRAM_SIZE, ..LinkStats::default() };
        Self {
            peer,
            player,
            viewer,
            name,
            account,
            address,
            stats,
            capacity: None,
            unanswered_since: None,
            link_limits: None,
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

    /// Its subject and claims, if it joined through [`OpenId`](crate::OpenId) or a [`Verifier`](crate::Verifier) gave any.
    pub fn account(&self) -> Option<&Account> {
        self.account.as_ref()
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
        let LinkSample { address, stats, demand, goodput } = sample;
        (self.address, self.stats) = (address, stats);
        let cycle = stats.round_trip.as_secs_f64().max(f64::from(server.config().tick_rate).recip());
        // Even the smallest window overstates a link that is short and narrow, so what got through counts too.
        let proven = goodput.or(self.capacity.map(|capacity| RECOVERY * capacity));
        let capacity = (stats.congestion_window as f64 / cycle).min(proven.unwrap_or(f64::INFINITY));
        self.capacity = (demand > UNCONSTRAINED * capacity).then_some(capacity.max(THIN_BUDGET.into()));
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
        let _ = self.limit_viewer(server, stall > limits.max_stall / 5);
        Ok(())
    }

    /// The game's own limits stand where they are lower. It fails only if the game has removed the viewer.
    pub(super) fn limit_viewer(&mut self, server: &mut Server, is_thinned: bool) -> sightline::Result<()> {
        let budget = self.capacity.map_or(0, |capacity| (PROBING * capacity) as u32);
        let budget = if is_thinned { THIN_BUDGET } else { budget };
        let size = MIN_DATAGRAM_SIZE.max(self.stats.max_datagram_size.saturating_sub(PACKET_RESERVE) as u32);
        if self.link_limits.replace((budget, size)) == Some((budget, size)) {
            return Ok(());
        }
        let mut viewer = server.viewer_mut(self.viewer)?;
        viewer.set_link_budget(budget)?;
        viewer.set_link_datagram_size(size)
    }
}
