//! What a measurement is given, and what it gives back.

use serde::{Deserialize, Serialize};
use sightline_workloads::Workload;

/// One measurement's world and length.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub workload: Workload,
    pub scale: f64,
    pub ticks: u32,
}

impl Case {
    const MAX_TICKS: u32 = 100_000;

    /// Refuses what the peers can't play.
    pub fn new(workload: Workload, scale: f64, ticks: u32) -> Result<Self, String> {
        let least = *workload.scales().start();
        if workload.is_limited() {
            Err(format!("{workload} needs a visibility budget, which the peers don't have"))
        } else if !(least..=1.0).contains(&scale) {
            Err(format!("the scale must be from {least} to 1, past which the peers' poses don't reach"))
        } else if !(1..=Self::MAX_TICKS).contains(&ticks) {
            Err(format!("the ticks must be from 1 to {}", Self::MAX_TICKS))
        } else {
            Ok(Self { workload, scale, ticks })
        }
    }

    pub(crate) fn from_arguments(arguments: &[String]) -> Result<Self, String> {
        let [workload, scale, ticks] = arguments else {
            return Err("expected WORKLOAD SCALE TICKS".to_owned());
        };
        Self::new(
            workload.parse()?,
            scale.parse().map_err(|_| format!("the scale {scale:?} is not a number"))?,
            ticks.parse().map_err(|_| format!("the ticks {ticks:?} are not a whole number"))?,
        )
    }
}

/// The keys of `sightline bench --json` that a peer prints too, with the same meanings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figures {
    pub clients: usize,
    pub entities: usize,
    pub server_ms_per_tick: f64,
    pub updates_per_tick: f64,
    pub ns_per_update: f64,
    pub bytes_per_update: f64,
    pub peak_rss_mb: Option<f64>,
    pub verified_clients: usize,
}
