//! The rate at which clients are sent bytes, measured over a second so that no single tick decides it.

use std::collections::VecDeque;

/// The bytes that one client was sent on each tick of the last second, or of its lifetime if that is shorter.
pub(super) struct LastSecond {
    ticks: VecDeque<u64>,
    length: usize,
    sum: u64,
}

/// A full [`LastSecond`].
pub(super) struct Window {
    pub(super) bytes: u64,
    pub(super) ticks: u64,
    /// How many of its ticks no earlier window had: all of a client's first, and then one.
    pub(super) new_ticks: u64,
}

impl LastSecond {
    pub(super) fn new(tick_rate: u32, lifetime: u64) -> Self {
        Self { ticks: VecDeque::new(), length: lifetime.min(tick_rate.into()) as usize, sum: 0 }
    }

    /// Slides on by a tick in which `bytes` were sent.
    pub(super) fn slide(&mut self, bytes: u64) -> Option<Window> {
        let expired = if self.ticks.len() == self.length { self.ticks.pop_front() } else { None };
        self.ticks.push_back(bytes);
        self.sum = self.sum + bytes - expired.unwrap_or(0);
        let ticks = self.length as u64;
        let new_ticks = if expired.is_some() { 1 } else { ticks };
        (self.ticks.len() == self.length).then_some(Window { bytes: self.sum, ticks, new_ticks })
    }
}

/// The rates of all clients on a stretch of ticks, in bytes a second.
#[derive(Clone, Default)]
pub(super) struct Rates {
    count: u64,
    sum: f64,
    peak: f64,
}

impl Rates {
    pub(super) fn add(&mut self, rate: f64) {
        *self = Self { count: self.count + 1, sum: self.sum + rate, peak: self.peak.max(rate) };
    }

    pub(super) fn mean_and_peak(&self) -> Option<[f32; 2]> {
        (self.count > 0).then(|| [(self.sum / self.count as f64) as f32, self.peak as f32])
    }
}
