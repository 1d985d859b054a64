//! Adds up what a replay costs and how accurate its clients are, in memory that doesn't grow with its length.

use std::time::Duration;

use sightline::TickStats;

use super::crowd_meter::CrowdMeter;
use super::distribution::{Counts, Distribution, ratio};
use super::panel::Panel;
use super::results::Results;
use super::traffic::{Rates, Window};
use crate::report::Period;

/// Points on each of the report's charts, at most.
const PERIODS: u64 = 300;

/// Sums over a stretch of ticks.
struct Totals {
    ticks: u64,
    held: Counts,
    error_metres: Distribution,
    yaw_error_degrees: Distribution,
    server_ms: Distribution,
}

impl Totals {
    fn new() -> Self {
        Self {
            ticks: 0,
            held: Counts::default(),
            error_metres: Distribution::new(1e6),
            yaw_error_degrees: Distribution::new(1e3),
            server_ms: Distribution::new(1e6),
        }
    }
}

pub(super) struct Meter {
    tick_rate: f64,
    ticks_per_period: u64,
    whole: Totals,
    period: Totals,
    periods: Vec<Period>,
    /// By period. A client's first second is known only once it is over, when its periods may have ended.
    rates: Vec<Rates>,
    client_ticks: u64,
    bytes: u64,
    most_bytes_in_a_second: u64,
    updates: u64,
    enters: u64,
    /// Absent if the crowd is off.
    crowd: Option<CrowdMeter>,
}

impl Meter {
    pub(super) fn new(ticks: u64, tick_rate: u32, has_crowd: bool) -> Self {
        Self {
            tick_rate: tick_rate.into(),
            ticks_per_period: ticks.div_ceil(PERIODS),
            whole: Totals::new(),
            period: Totals::new(),
            periods: Vec::new(),
            rates: vec![Rates::default(); PERIODS as usize],
            client_ticks: 0,
            bytes: 0,
            most_bytes_in_a_second: 0,
            updates: 0,
            enters: 0,
            crowd: has_crowd.then(|| CrowdMeter::new(tick_rate)),
        }
    }

    pub(super) fn crowd(&mut self) -> Option<&mut CrowdMeter> {
        self.crowd.as_mut()
    }

    /// Notes what one client was sent on this tick, and its last second if it has been there that long.
    pub(super) fn client(&mut self, bytes: u64, window: Option<Window>) {
        self.client_ticks += 1;
        self.bytes += bytes;
        let Some(Window { bytes, ticks, new_ticks }) = window else { return };
        self.most_bytes_in_a_second = self.most_bytes_in_a_second.max(bytes);
        for past in self.whole.ticks + 1 - new_ticks..=self.whole.ticks {
            self.rates[(past / self.ticks_per_period) as usize].add(ratio(bytes, ticks) * self.tick_rate);
        }
    }

    /// Notes how many replicas one client has on this tick.
    pub(super) fn held(&mut self, replicas: usize) {
        self.whole.held.add(replicas);
        self.period.held.add(replicas);
    }

    pub(super) fn error(&mut self, metres: f64, radians: f64) {
        for totals in [&mut self.whole, &mut self.period] {
            totals.error_metres.add(metres);
            totals.yaw_error_degrees.add(radians.to_degrees());
        }
    }

    /// Notes a tick of the server, for which it took `time`.
    pub(super) fn server(&mut self, time: Duration, stats: &TickStats) {
        self.updates += stats.updates;
        self.enters += stats.enters - stats.returns;
        if stats.viewers > 0 {
            for totals in [&mut self.whole, &mut self.period] {
                totals.server_ms.add(time.as_secs_f64() * 1e3);
            }
        }
        if let Some(crowd) = &mut self.crowd {
            crowd.server(stats);
        }
    }

    pub(super) fn end_tick(&mut self) {
        self.whole.ticks += 1;
        self.period.ticks += 1;
        if self.period.ticks == self.ticks_per_period {
            self.end_period();
        }
    }

    fn end_period(&mut self) {
        let totals = std::mem::replace(&mut self.period, Totals::new());
        let middle = self.whole.ticks as f64 - (totals.ticks + 1) as f64 / 2.0;
        self.periods.push(Period {
            time: (middle / self.tick_rate) as f32,
            bytes: None,
            held: totals.held.mean_and_most(),
            error: totals.error_metres.median_and(0.99),
            yaw_error: totals.yaw_error_degrees.median_and(0.99),
            tick: totals.server_ms.median_and(0.99),
            crowd: self.crowd.as_mut().map(CrowdMeter::end_period),
        });
    }

    pub(super) fn finish(mut self, entities: usize, panel: &Panel) -> (Results, Vec<Period>) {
        if self.period.ticks > 0 {
            self.end_period();
        }
        for (period, rates) in self.periods.iter_mut().zip(&self.rates) {
            period.bytes = rates.mean_and_peak();
        }
        let whole = &self.whole;
        let mean_rate = ratio(self.bytes, self.client_ticks) * self.tick_rate;
        let results = Results {
            entities,
            viewers: panel.viewers(),
            measured_viewers: panel.measured_viewers(),
            ticks: whole.ticks,
            updates: self.updates,
            bytes: self.bytes,
            bytes_per_update: ratio(self.bytes, self.updates),
            bytes_per_client_second: mean_rate,
            // Clients that stay for only part of a second fill no window, however fast they are sent bytes.
            peak_bytes_per_client_second: self.most_bytes_in_a_second.max(mean_rate.ceil() as u64),
            enters_per_client_second: ratio(self.enters, self.client_ticks) * self.tick_rate,
            mean_held: whole.held.mean(),
            error_p50_m: whole.error_metres.quantile(0.5),
            error_p99_m: whole.error_metres.quantile(0.99),
            yaw_error_p50_deg: whole.yaw_error_degrees.quantile(0.5),
            yaw_error_p99_deg: whole.yaw_error_degrees.quantile(0.99),
            server_ms_per_tick: whole.server_ms.quantile(0.5),
            crowd: self.crowd.as_ref().map(CrowdMeter::results),
        };
        (results, self.periods)
    }
}
