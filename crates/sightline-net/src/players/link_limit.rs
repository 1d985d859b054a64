//! How much a viewer may be sent, as far as its link goes. The game's own limits stand where they are lower.

use sightline::{Result, Server, ViewerId};

use crate::handshake::MIN_DATAGRAM_SIZE;
use crate::mailbox::LinkSample;

/// What fits a datagram on every path that QUIC runs on, with either kind of client.
const SAFE_DATAGRAM_SIZE: u32 = 1150;
/// Bytes per second for a client that isn't reading, and the least that congestion leaves any other.
const THIN_BUDGET: u32 = 1000;
/// A congestion window grows only while it is filled, so the budget is a little more than it carries.
const PROBING: f64 = 1.25;
/// Enforcing a budget takes time, so none is set while demand is below this share of the capacity.
const UNCONSTRAINED: f64 = 1.0 / 3.0;
/// How much the capacity may grow with each sample in which the link was not saturated.
const RECOVERY: f64 = 2.0;

#[derive(Debug, Default)]
pub(super) struct LinkLimit {
    /// Bytes per second that the link carries, if that is anywhere near what is asked of it.
    capacity: Option<f64>,
    /// The largest datagram that it carries, once that is measured.
    datagram_size: Option<u32>,
}

impl LinkLimit {
    pub(super) fn update(&mut self, LinkSample { stats, demand, goodput, .. }: LinkSample, tick_rate: u32) {
        let cycle = stats.round_trip.as_secs_f64().max(f64::from(tick_rate).recip());
        // Even the smallest window overstates a link that is short and narrow, so what got through counts too.
        let proven = goodput.or(self.capacity.map(|capacity| RECOVERY * capacity));
        let capacity = (stats.congestion_window as f64 / cycle).min(proven.unwrap_or(f64::INFINITY));
        self.capacity = (demand > UNCONSTRAINED * capacity).then_some(capacity.max(THIN_BUDGET.into()));
        self.datagram_size = Some(MIN_DATAGRAM_SIZE.max(stats.max_datagram_size as u32));
    }

    /// It fails only if the game has removed the viewer.
    pub(super) fn apply(&self, server: &mut Server, viewer: ViewerId, is_thinned: bool) -> Result<()> {
        let budget = self.capacity.map_or(0, |capacity| (PROBING * capacity) as u32);
        let mut viewer = server.viewer_mut(viewer)?;
        viewer.set_link_budget(if is_thinned { THIN_BUDGET } else { budget })?;
        viewer.set_link_datagram_size(self.datagram_size.unwrap_or(SAFE_DATAGRAM_SIZE))
    }
}
