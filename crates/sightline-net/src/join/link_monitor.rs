//! Measuring what a client's link is asked to carry, and what it does carry.

use std::time::Duration;

use crate::mailbox::LinkSample;
use crate::metrics::Metrics;
use crate::transport::{LinkStats, Transport};

/// Fewer lost packets than this in one sample may be chance.
const SIGNIFICANT_LOSSES: u64 = 4;

#[derive(Default)]
pub(super) struct LinkMonitor {
    /// Payload bytes since the last sample.
    offered: u64,
    shed: u64,
    /// The transport's counts at that sample.
    before: LinkStats,
}

impl LinkMonitor {
    pub(super) fn count(&mut self, size: usize, is_shed: bool) {
        self.offered += size as u64;
        self.shed += if is_shed { size as u64 } else { 0 };
    }

    /// Sums up the `time` since the last sample.
    pub(super) fn sample(
        &mut self,
        link: &mut dyn Transport,
        time: Duration,
        metrics: &Metrics,
    ) -> LinkSample {
        let stats = link.stats();
        let Self { offered, shed, before } =
            std::mem::replace(self, Self { before: stats, ..Self::default() });
        let sent = stats.packets_sent.saturating_sub(before.packets_sent);
        let lost = stats.packets_lost.saturating_sub(before.packets_lost);
        metrics.round_trip.observe(stats.round_trip.as_secs_f64());
        metrics.packets_sent.inc_by(sent);
        metrics.packets_received.inc_by(stats.packets_received.saturating_sub(before.packets_received));
        metrics.packets_lost.inc_by(lost);

        // Over a short round trip the window may never fill, and then only the losses show a narrow link.
        let is_saturated = shed > 0 || (lost >= SIGNIFICANT_LOSSES && 2 * lost > sent);
        let delivered = offered.saturating_sub(shed + stats.bytes_lost.saturating_sub(before.bytes_lost));
        let rate = |bytes: u64| bytes as f64 / time.as_secs_f64();
        let goodput = link.goodput(is_saturated.then(|| rate(delivered)));
        LinkSample { address: link.address(), stats, demand: rate(offered), goodput }
    }
}
