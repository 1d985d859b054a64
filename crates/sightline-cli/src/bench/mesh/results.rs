//! What a run measured, for scripts and for people.

use indicatif::DecimalBytes;
use serde::Serialize;

/// The keys of `--json`.
#[derive(Serialize)]
pub(super) struct Results {
    pub(super) workers: u32,
    pub(super) seconds: f64,
    pub(super) seed: u64,
    pub(super) busiest_over_mean: f64,
    pub(super) handovers_per_second: f64,
    pub(super) restored_entities: u64,
    pub(super) lost_entities: usize,
    pub(super) doubled_entities: usize,
    pub(super) client_leaves: usize,
    pub(super) frozen_seconds: f64,
    pub(super) rolled_back_seconds: f64,
    pub(super) checkpoint_bytes_per_second: f64,
}

impl Results {
    pub(super) fn table(&self) -> String {
        let rows = [
            ("Played", format!("{:.0} s on {} workers, with seed {}", self.seconds, self.workers, self.seed)),
            ("Busiest", format!("{:.2} times the mean", self.busiest_over_mean)),
            ("Handovers", format!("{:.1}/s", self.handovers_per_second)),
            ("Checkpoints", format!("{}/s", DecimalBytes(self.checkpoint_bytes_per_second as u64))),
            ("Restored", self.restored_entities.to_string()),
            ("Lost", self.lost_entities.to_string()),
            ("Doubled", self.doubled_entities.to_string()),
            ("Leaves", self.client_leaves.to_string()),
            ("Frozen", format!("{:.2} s", self.frozen_seconds)),
            ("Set back", format!("{:.2} s", self.rolled_back_seconds)),
        ];
        rows.into_iter().map(|(label, value)| format!("{label:<15}{value}\n")).collect()
    }
}
