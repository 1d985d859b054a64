//! A replay's result, for scripts and for people.

use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;

use crate::terminal::{Headline, headline};

/// The keys of `--json`, which `docs/replay.md` defines.
#[derive(Serialize)]
pub(super) struct Results {
    pub(super) entities: usize,
    pub(super) viewers: usize,
    pub(super) measured_viewers: usize,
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
    #[serde(flatten)]
    pub(super) crowd: Option<CrowdResults>,
}

/// The keys that there are when the crowd is on.
#[derive(Serialize)]
pub(super) struct CrowdResults {
    pub(super) mean_figures: f64,
    pub(super) crowd_drawn_share: f64,
    pub(super) crowd_bytes_per_client_second: f64,
    pub(super) crowd_join_seconds: f64,
    pub(super) crowd_unfinished_joins: u64,
    pub(super) crowd_error_p50_deg: f64,
    pub(super) crowd_error_p95_deg: f64,
    pub(super) crowd_error_p50_m: f64,
    pub(super) crowd_error_p95_m: f64,
}

impl Results {
    /// What was played, as in "247 entities, 1 viewer, 1,801 ticks".
    pub(super) fn extent(&self) -> String {
        let mut viewers = count(self.viewers as u64, "viewer", "viewers");
        if self.measured_viewers < self.viewers {
            viewers += &format!(" ({} measured)", HumanCount(self.measured_viewers as u64));
        }
        [count(self.entities as u64, "entity", "entities"), viewers, count(self.ticks, "tick", "ticks")]
            .join(", ")
    }

    pub(super) fn in_words(&self) -> Vec<Headline> {
        let mut headlines = vec![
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
        ];
        headlines.extend(self.crowd.iter().flat_map(|crowd| crowd.in_words(self.bytes_per_client_second)));
        headlines
    }
}

impl CrowdResults {
    fn in_words(&self, all_bytes: f64) -> [Headline; 6] {
        let (bytes, seconds) = (self.crowd_bytes_per_client_second, self.crowd_join_seconds);
        let (join, whose) = match self.crowd_unfinished_joins {
            0 => (format!("{seconds:.1} s"), "for the slowest client".to_owned()),
            unfinished => (
                format!("≥ {seconds:.1} s"),
                format!("{} never had it whole", count(unfinished, "client", "clients")),
            ),
        };
        [
            headline(
                "Crowd bytes",
                format!("{}/s", DecimalBytes(bytes.round() as u64)),
                format!("{:.0}% of a client's", 100.0 * bytes / all_bytes.max(1.0)),
            ),
            headline("Figures", HumanCount(self.mean_figures.round() as u64), "per client, on average"),
            headline(
                "Crowd drawn",
                // Rounded down, so that only the whole crowd is 100%.
                format!("{:.2}%", (self.crowd_drawn_share * 1e4).floor() / 100.0),
                "the least, once joined",
            ),
            headline("Crowd whole after", join, whose),
            headline(
                "Figure error",
                distance(self.crowd_error_p50_m),
                format!("{} at the 95th percentile", distance(self.crowd_error_p95_m)),
            ),
            headline(
                "Figure angle",
                format!("{:.2}°", self.crowd_error_p50_deg),
                format!("{:.2}° at the 95th percentile", self.crowd_error_p95_deg),
            ),
        ]
    }
}

fn count(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { one } else { many })
}

fn distance(metres: f64) -> String {
    if metres < 1.0 { format!("{:.1} cm", metres * 100.0) } else { format!("{metres:.2} m") }
}
