//! How much of its time a worker spends.

use std::collections::VecDeque;
use std::time::Duration;

const WINDOW: Duration = Duration::from_secs(1);
/// After its share of the world has changed, this long passes before its load is believed.
const SETTLING_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct LoadMeter {
    /// When each recent tick began, and what it cost.
    costs: VecDeque<(Duration, Duration)>,
    mean: Duration,
    steady_from: Duration,
}

impl LoadMeter {
    pub(super) fn note(&mut self, now: Duration, cost: Duration) {
        self.costs.push_back((now, cost));
        while self.costs.len() > 2 && self.costs.pop_front_if(|(at, _)| *at + WINDOW <= now).is_some() {}
        // One slow tick is a hitch, which no other worker could have spared it.
        let costs = || self.costs.iter().map(|&(_, cost)| cost);
        self.mean = (costs().sum::<Duration>() - costs().max().unwrap_or_default())
            / (self.costs.len() as u32 - 1).max(1);
    }

    pub(super) fn per_tick(&self) -> Duration {
        self.mean
    }

    pub(super) fn unsettle(&mut self, now: Duration) {
        self.steady_from = now + SETTLING_TIME;
    }

    pub(super) fn is_steady(&self, now: Duration) -> bool {
        now >= self.steady_from
    }
}
