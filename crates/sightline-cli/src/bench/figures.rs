//! A benchmark's result, for scripts and for people.

use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;
use sightline::Simd;

use crate::terminal::{figure, table};

/// The keys of `--json`. Times are of the server alone, and bytes are all that it sends, on both channels.
#[derive(Serialize)]
pub(super) struct Figures {
    pub(super) workload: &'static str,
    pub(super) scale: f64,
    pub(super) threads: usize,
    pub(super) simd: Simd,
    pub(super) clients: usize,
    pub(super) entities: usize,
    pub(super) ticks: u32,
    pub(super) server_ms_per_tick: f64,
    pub(super) server_ms_p99: f64,
    pub(super) updates_per_tick: f64,
    pub(super) ns_per_update: f64,
    pub(super) bytes_per_update: f64,
    pub(super) bytes_per_client_second: f64,
    pub(super) enters_per_client_second: f64,
    pub(super) mean_held: f64,
    pub(super) peak_rss_mb: Option<f64>,
    pub(super) verified_clients: usize,
    pub(super) checksum: String,
}

impl Figures {
    pub(super) fn table(&self) -> String {
        let Self { workload, scale, threads, simd, ticks, .. } = self;
        let [clients, entities] = [self.clients, self.entities].map(|count| HumanCount(count as u64));
        let rows = table(&[
            figure(
                "Server tick",
                format!("{:.3} ms", self.server_ms_per_tick),
                format!("the median; {:.3} ms at the 99th percentile", self.server_ms_p99),
            ),
            figure(
                "Time per update",
                format!("{:.2} ns", self.ns_per_update),
                format!("{} updates a tick", HumanCount(self.updates_per_tick.round() as u64)),
            ),
            figure(
                "Bytes per update",
                format!("{:.2}", self.bytes_per_update),
                format!("{}/s per client", DecimalBytes(self.bytes_per_client_second.round() as u64)),
            ),
            figure(
                "Held per client",
                format!("{:.1}", self.mean_held),
                format!("{:.1} enters a second", self.enters_per_client_second),
            ),
            figure(
                "Peak memory",
                self.peak_rss_mb.map_or("unknown".to_owned(), |megabytes| format!("{megabytes:.0} MB")),
                "the whole process",
            ),
            figure("Verified clients", self.verified_clients, format!("checksum {}", self.checksum)),
        ]);
        format!(
            "{workload} at scale {scale} (clients {clients}, entities {entities}, ticks {ticks}, \
             threads {threads}, simd {simd})\n{rows}"
        )
    }
}
