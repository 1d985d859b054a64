//! A replay's result, for scripts and for people.

use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;

use crate::terminal::{Headline, headline};

/// The keys of `--json`, which `docs/replay.md` defines.
#[derive(Serialize)]
pub(super) struct Results {
    pub(super) entities: usize,
    pub(super) viewers: usize,
    pub(super) ticks: u64,
    pub(super) updates: u64,
    pub(super) bytes: u64,
    pub(super) bytes_per_update: f64,
    pub(super) bytes_per_client_second: f64,
    pub(super) peak_bytes_per_client_second: u64,
    pub(super) enters_per_client_second: f64,
    pub(super) mean_held: f64,
    pub(super) error_p50_m: f64,
    pub(super) error_p99_m: f64,
    pub(super) yaw_error_p50_deg: f64,
    pub(super) yaw_error_p99_deg: f64,
    pub(super) server_ms_per_tick: f64,
}

impl Results {
    /// What was played, as in "247 entities, 1 viewer, 1,801 ticks".
    pub(super) fn extent(&self) -> String {
        let count =
            |count: u64, one, many| format!("{} {}", HumanCount(count), if count == 1 { one } else { many });
        [
            count(self.entities as u64, "entity", "entities"),
            count(self.viewers as u64, "viewer", "viewers"),
            count(self.ticks, "tick", "ticks"),
        ]
        .join(", ")
    }

    pub(super) fn in_words(&self) -> Vec<Headline> {
        vec![
            headline(
                "Bytes per client",
                format!("{}/s", DecimalBytes(self.bytes_per_client_second.round() as u64)),
                format!("{}/s at the peak", DecimalBytes(self.peak_bytes_per_client_second)),
            ),
            headline(
                "Bytes per update",
                format!("{:.2}", self.bytes_per_update),
                format!("{} updates", HumanCount(self.updates)),
            ),
            headline(
                "Held per client",
                format!("{:.1}", self.mean_held),
                format!("{:.2} enters a second", self.enters_per_client_second),
            ),
            headline(
                "Median error",
                distance(self.error_p50_m),
                format!("{} at the 99th percentile", distance(self.error_p99_m)),
            ),
            headline(
                "Median yaw error",
                format!("{:.1}°", self.yaw_error_p50_deg),
                format!("{:.1}° at the 99th percentile", self.yaw_error_p99_deg),
            ),
            headline("Server tick", format!("{:.3} ms", self.server_ms_per_tick), "the median"),
        ]
    }
}

fn distance(metres: f64) -> String {
    if metres < 1.0 { format!("{:.1} cm", metres * 100.0) } else { format!("{metres:.2} m") }
}
