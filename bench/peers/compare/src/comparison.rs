//! The results, as `--json` prints them.

use harness::Figures;
use serde::{Deserialize, Serialize};
use sightline_workloads::Workload;

use crate::engine::Engine;

#[derive(Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub(crate) scale: f64,
    pub(crate) ticks: u32,
    pub(crate) workloads: Vec<Contest>,
}

/// Every engine on one workload, with Sightline first.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contest {
    pub(crate) workload: String,
    pub(crate) results: Vec<Entry>,
}

/// Each ratio is this engine's figure over Sightline's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) engine: String,
    #[serde(flatten)]
    pub(crate) figures: Figures,
    pub(crate) time_ratio: f64,
    pub(crate) bytes_ratio: f64,
}

impl Comparison {
    pub(crate) fn new(scale: f64, ticks: u32) -> Self {
        Self { scale, ticks, workloads: Vec::new() }
    }

    /// The first of `results` is Sightline's.
    pub(crate) fn add(&mut self, workload: Workload, results: &[(Engine, Figures)]) {
        let (_, sightline) = &results[0];
        let entry = |(engine, figures): &(Engine, Figures)| Entry {
            engine: engine.name().to_owned(),
            figures: figures.clone(),
            time_ratio: figures.ns_per_update / sightline.ns_per_update,
            bytes_ratio: figures.bytes_per_update / sightline.bytes_per_update,
        };
        let results = results.iter().map(entry).collect();
        self.workloads.push(Contest { workload: workload.to_string(), results });
    }
}

impl Contest {
    /// As in "town: 500 clients, 600 entities".
    pub(crate) fn title(&self) -> String {
        let Some(Entry { figures, .. }) = self.results.first() else { return self.workload.clone() };
        let [clients, entities] = [figures.clients, figures.entities].map(|count| whole(count as f64));
        format!("{}: {clients} clients, {entities} entities", self.workload)
    }
}

/// With three significant digits, or as a whole number if that has more.
pub(crate) fn rounded(value: f64) -> String {
    match value {
        ..1.0 => format!("{value:.3}"),
        1.0..10.0 => format!("{value:.2}"),
        10.0..100.0 => format!("{value:.1}"),
        _ => whole(value),
    }
}

/// With commas between the thousands.
pub(crate) fn whole(value: f64) -> String {
    let mut text = format!("{value:.0}");
    for comma in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(comma, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_and_group_their_thousands() {
        let printed = [0.6712, 4.456, 83.04, 525.4, 1818.2, 1_234_567.0].map(rounded);
        assert_eq!(printed, ["0.671", "4.46", "83.0", "525", "1,818", "1,234,567"]);
    }
}
