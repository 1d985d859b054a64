//! How a run of the demo went, for scripts and for people.

use hdrhistogram::Histogram;
use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;

use super::bots::BotStats;
use crate::failure::Failure;

/// The keys of `--json`.
#[derive(Serialize)]
pub(super) struct Figures {
    #[serde(flatten)]
    stats: BotStats,
    bytes_per_client_second: f64,
    ticks: u64,
    tick_ms_p50: f64,
    tick_ms_p99: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    handovers: Option<u64>,
}

impl Figures {
    /// `tick_micros` has how long the game's thread took over each tick, by the wall clock.
    pub(super) fn new(stats: BotStats, tick_micros: &Histogram<u64>, handovers: Option<u64>) -> Self {
        let seconds = stats.time_connected.as_secs_f64();
        Self {
            bytes_per_client_second: if seconds > 0.0 { stats.bytes as f64 / seconds } else { 0.0 },
            stats,
            ticks: tick_micros.len(),
            tick_ms_p50: tick_micros.value_at_quantile(0.5) as f64 / 1e3,
            tick_ms_p99: tick_micros.value_at_quantile(0.99) as f64 / 1e3,
            handovers,
        }
    }

    pub(super) fn table(&self) -> String {
        let stats = &self.stats;
        let rows = [
            ("Connected", format!("{} of {} bots", stats.connected, stats.bots)),
            ("Dropped", stats.dropped.to_string()),
            ("Updates", HumanCount(stats.updates_received).to_string()),
            ("Hits taken", HumanCount(stats.hits_taken).to_string()),
            ("Decode errors", stats.decode_errors.to_string()),
            ("Per client", format!("{}/s", DecimalBytes(self.bytes_per_client_second as u64))),
            ("Tick", format!("{:.1} ms, and {:.1} ms at p99", self.tick_ms_p50, self.tick_ms_p99)),
        ];
        let handovers = self.handovers.map(|count| ("Handovers", HumanCount(count).to_string()));
        rows.into_iter().chain(handovers).map(|(label, value)| format!("{label:<15}{value}\n")).collect()
    }

    /// A run has failed unless every bot joined, stayed and understood all that it was sent.
    pub(super) fn check(&self) -> Result<(), Failure> {
        let BotStats { bots, connected, dropped, decode_errors, ref first_close, .. } = self.stats;
        let problem = if connected < bots {
            format!("only {connected} of {bots} bots joined before the run ended")
        } else if dropped > 0 {
            format!("{dropped} of {bots} bots were dropped")
        } else if decode_errors > 0 {
            format!("{decode_errors} payloads could not be decoded")
        } else {
            return Ok(());
        };
        let cause = first_close.as_ref().map(|closed| format!(": {closed}")).unwrap_or_default();
        Err(Failure::Run(problem + &cause))
    }
}
