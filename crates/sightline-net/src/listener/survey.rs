//! Measuring the way to a client.

use std::net::SocketAddr;
use std::time::Duration;

use quinn_proto::{Connection, PathStats};

/// Fewer losses than this in one review may be chance.
const TELLING_LOSSES: u64 = 4;

/// What a connection has learnt of the way to its client.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Path {
    /// Where the client is now, which QUIC lets it change.
    pub(super) address: Option<SocketAddr>,
    pub(super) round_trip: Duration,
    pub(super) congestion_window: u64,
    pub(super) max_datagram_size: usize,
    /// Payload bytes per second that the game has lately had for it.
    pub(super) demand: f64,
    /// What it really carried in a second, if it lately had to shed datagrams or lost most of its packets.
    pub(super) carried: Option<f64>,
    pub(super) packets_sent: u64,
    pub(super) packets_lost: u64,
}

/// Payload bytes since the last review.
#[derive(Default)]
pub(super) struct Survey {
    offered: u64,
    shed: u64,
    /// QUIC's counts at that review.
    before: PathStats,
}

impl Survey {
    pub(super) fn offer(&mut self, size: usize, shed: bool) {
        self.offered += size as u64;
        self.shed += if shed { size as u64 } else { 0 };
    }

    /// Sums up the time since the last review, for a link that adds `prefix` bytes to each datagram.
    pub(super) fn conclude(&mut self, quic: &mut Connection, elapsed: Duration, prefix: usize) -> Path {
        let stats = quic.stats().path;
        let Self { offered, shed, before } =
            std::mem::replace(self, Self { before: stats, ..Self::default() });
        let rate = |bytes: u64| bytes as f64 / elapsed.as_secs_f64();
        let lost = stats.lost_bytes.saturating_sub(before.lost_bytes);
        // Over a short round trip the window may never fill, and then only the losses show a narrow link.
        let packets_lost = stats.lost_packets.saturating_sub(before.lost_packets);
        let choked = packets_lost >= TELLING_LOSSES
            && 2 * packets_lost > stats.sent_packets.saturating_sub(before.sent_packets);
        Path {
            address: Some(quic.remote_address()),
            round_trip: stats.rtt,
            congestion_window: stats.cwnd,
            max_datagram_size: quic.datagrams().max_size().unwrap_or_default().saturating_sub(prefix),
            demand: rate(offered),
            carried: (shed > 0 || choked).then(|| rate(offered.saturating_sub(shed + lost))),
            packets_sent: stats.sent_packets,
            packets_lost: stats.lost_packets,
        }
    }
}
