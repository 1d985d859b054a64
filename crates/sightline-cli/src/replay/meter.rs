//! Adds up what a replay costs and how accurate its clients are, in memory that doesn't grow with its length.

use std::time::Duration;

use hdrhistogram::Histogram;
use sightline::TickStats;

use super::results::Results;
use super::traffic::{Rates, Window};
use crate::report::Period;

/// Points on each of the report's charts, at most.
const PERIODS: u64 = 300;

/// Sums over a stretch of ticks.
struct Totals {
    ticks: u64,
    client_ticks: u64,
    held: u64,
    most_held: u64,
    error_micrometres: Histogram<u64>,
    yaw_error_millidegrees: Histogram<u64>,
    server_nanoseconds: Histogram<u64>,
}

impl Totals {
    fn new() -> Self {
        let histogram = || Histogram::new(3).expect("three digits are within the histogram's range");
        Self {
            ticks: 0,
            client_ticks: 0,
            held: 0,
            most_held: 0,
            error_micrometres: histogram(),
            yaw_error_millidegrees: histogram(),
            server_nanoseconds: histogram(),
        }
    }

    fn per_client_tick(&self, sum: u64) -> f64 {
        ratio(sum, self.client_ticks)
    }

    fn error_metres(&self, quantile: f64) -> f64 {
        self.error_micrometres.value_at_quantile(quantile) as f64 / 1e6
    }

    fn yaw_error_degrees(&self, quantile: f64) -> f64 {
        self.yaw_error_millidegrees.value_at_quantile(quantile) as f64 / 1e3
    }

    fn server_ms(&self, quantile: f64) -> f64 {
        self.server_nanoseconds.value_at_quantile(quantile) as f64 / 1e6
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
    bytes: u64,
    most_bytes_in_a_second: u64,
    updates: u64,
    enters: u64,
}

impl Meter {
    pub(super) fn new(ticks: u64, tick_rate: u32) -> Self {
        Self {
            tick_rate: tick_rate.into(),
            ticks_per_period: ticks.div_ceil(PERIODS),
            whole: Totals::new(),
            period: Totals::new(),
            periods: Vec::new(),
            rates: vec![Rates::default(); PERIODS as usize],
            bytes: 0,
            most_bytes_in_a_second: 0,
            updates: 0,
            enters: 0,
        }
    }

    /// Notes what one client was sent and held on this tick, and its last second if it has been there that long.
    pub(super) fn client(&mut self, bytes: u64, window: Option<Window>, held: u64) {
        for totals in [&mut self.whole, &mut self.period] {
            totals.client_ticks += 1;
            totals.held += held;
            totals.most_held = totals.most_held.max(held);
        }
        self.bytes += bytes;
        let Some(Window { bytes, ticks, new_ticks }) = window else { return };
        self.most_bytes_in_a_second = self.most_bytes_in_a_second.max(bytes);
        for past in self.whole.ticks + 1 - new_ticks..=self.whole.ticks {
            self.rates[(past / self.ticks_per_period) as usize].add(ratio(bytes, ticks) * self.tick_rate);
        }
    }

    pub(super) fn error(&mut self, metres: f64, radians: f64) {
        for totals in [&mut self.whole, &mut self.period] {
            record(&mut totals.error_micrometres, (metres * 1e6).round() as u64);
            record(&mut totals.yaw_error_millidegrees, (radians.to_degrees() * 1e3).round() as u64);
        }
    }

    /// Notes a tick of the server, for which it took `time`.
    pub(super) fn server(&mut self, time: Duration, stats: &TickStats) {
        self.updates += stats.updates;
        self.enters += stats.enters;
        if stats.viewers > 0 {
            for totals in [&mut self.whole, &mut self.period] {
                record(&mut totals.server_nanoseconds, time.as_nanos() as u64);
            }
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
        let pair = |measured: bool, usual: f64, bad: f64| measured.then_some([usual as f32, bad as f32]);
        let (has_clients, has_errors) = (totals.client_ticks > 0, !totals.error_micrometres.is_empty());
        let middle = self.whole.ticks as f64 - (totals.ticks + 1) as f64 / 2.0;
        self.periods.push(Period {
            time: (middle / self.tick_rate) as f32,
            bytes: None,
            held: pair(has_clients, totals.per_client_tick(totals.held), totals.most_held as f64),
            error: pair(has_errors, totals.error_metres(0.5), totals.error_metres(0.99)),
            yaw_error: pair(has_errors, totals.yaw_error_degrees(0.5), totals.yaw_error_degrees(0.99)),
            tick: pair(has_clients, totals.server_ms(0.5), totals.server_ms(0.99)),
        });
    }

    pub(super) fn finish(mut self, entities: usize, viewers: usize) -> (Results, Vec<Period>) {
        if self.period.ticks > 0 {
            self.end_period();
        }
        for (period, rates) in self.periods.iter_mut().zip(&self.rates) {
            period.bytes = rates.mean_and_peak();
        }
        let whole = &self.whole;
        let mean_rate = whole.per_client_tick(self.bytes) * self.tick_rate;
        let results = Results {
            entities,
            viewers,
            ticks: whole.ticks,
            updates: self.updates,
            bytes: self.bytes,
            bytes_per_update: ratio(self.bytes, self.updates),
            bytes_per_client_second: mean_rate,
            // Clients that stay for only part of a second fill no window, however fast they are sent bytes.
            peak_bytes_per_client_second: self.most_bytes_in_a_second.max(mean_rate.ceil() as u64),
            enters_per_client_second: whole.per_client_tick(self.enters) * self.tick_rate,
            mean_held: whole.per_client_tick(whole.held),
            error_p50_m: whole.error_metres(0.5),
            error_p99_m: whole.error_metres(0.99),
            yaw_error_p50_deg: whole.yaw_error_degrees(0.5),
            yaw_error_p99_deg: whole.yaw_error_degrees(0.99),
            server_ms_per_tick: whole.server_ms(0.5),
        };
        (results, self.periods)
    }
}

fn record(histogram: &mut Histogram<u64>, value: u64) {
    histogram.record(value).expect("the histogram grows to fit");
}

/// 0 where there is nothing to divide by, so that every result is a number.
fn ratio(sum: u64, count: u64) -> f64 {
    if count == 0 { 0.0 } else { sum as f64 / count as f64 }
}
