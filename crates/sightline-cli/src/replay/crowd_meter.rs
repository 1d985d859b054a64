//! Adds up what the crowd costs, how much of it clients draw, and how near to the truth.

use std::collections::VecDeque;

use sightline::TickStats;

use super::census::{Count, Join, Joins};
use super::distribution::{Counts, Distribution, ratio};
use super::results::CrowdResults;
use crate::report::CrowdPeriod;

/// Sums over a stretch of ticks.
struct Totals {
    figures: Counts,
    error_degrees: Distribution,
}

impl Totals {
    fn new() -> Self {
        Self { figures: Counts::default(), error_degrees: Distribution::new(1e4) }
    }
}

pub(super) struct CrowdMeter {
    tick_rate: u32,
    whole: Totals,
    period: Totals,
    error_metres: Distribution,
    joins: Joins,
    bytes: u64,
    client_ticks: u64,
    /// Pages go out in rounds, so the bytes of a single tick say little.
    last_second: VecDeque<TickStats>,
}

impl CrowdMeter {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            tick_rate,
            whole: Totals::new(),
            period: Totals::new(),
            error_metres: Distribution::new(1e6),
            joins: Joins::default(),
            bytes: 0,
            client_ticks: 0,
            last_second: VecDeque::new(),
        }
    }

    pub(super) fn server(&mut self, stats: &TickStats) {
        self.bytes += stats.crowd_bytes;
        self.client_ticks += stats.viewers;
        if self.last_second.len() == self.tick_rate as usize {
            self.last_second.pop_front();
        }
        self.last_second.push_back(*stats);
    }

    pub(super) fn view(&mut self, count: &Count) {
        self.whole.figures.add(count.figures);
        self.period.figures.add(count.figures);
    }

    /// Notes how a client fared, on its last tick.
    pub(super) fn join(&mut self, join: &Join) {
        self.joins.add(join, self.tick_rate);
    }

    pub(super) fn error(&mut self, metres: f64, radians: f64) {
        self.error_metres.add(metres);
        self.whole.error_degrees.add(radians.to_degrees());
        self.period.error_degrees.add(radians.to_degrees());
    }

    pub(super) fn end_period(&mut self) -> CrowdPeriod {
        let totals = std::mem::replace(&mut self.period, Totals::new());
        let sum = |of: fn(&TickStats) -> u64| self.last_second.iter().map(of).sum::<u64>();
        let client_ticks = sum(|it| it.viewers);
        let bytes = [sum(|it| it.crowd_bytes), sum(|it| it.reliable_bytes + it.unreliable_bytes)];
        CrowdPeriod {
            crowd_bytes: (client_ticks > 0).then(|| bytes.map(|bytes| self.rate(bytes, client_ticks) as f32)),
            figures: totals.figures.mean_and_least(),
            crowd_error: totals.error_degrees.median_and(0.95),
        }
    }

    pub(super) fn results(&self) -> CrowdResults {
        CrowdResults {
            mean_figures: self.whole.figures.mean(),
            crowd_drawn_share: self.joins.least_share.unwrap_or(0.0),
            crowd_bytes_per_client_second: self.rate(self.bytes, self.client_ticks),
            crowd_join_seconds: ratio(self.joins.longest_ticks, self.tick_rate.into()),
            crowd_unfinished_joins: self.joins.unfinished,
            crowd_error_p50_deg: self.whole.error_degrees.quantile(0.5),
            crowd_error_p95_deg: self.whole.error_degrees.quantile(0.95),
            crowd_error_p50_m: self.error_metres.quantile(0.5),
            crowd_error_p95_m: self.error_metres.quantile(0.95),
        }
    }

    fn rate(&self, bytes: u64, client_ticks: u64) -> f64 {
        ratio(bytes, client_ticks) * f64::from(self.tick_rate)
    }
}
