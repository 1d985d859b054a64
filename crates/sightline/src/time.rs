//! Moments on the server's clock.

use std::ops::{Add, Sub};

/// The number of a tick. Spans of ticks are plain numbers.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Tick(pub(crate) u64);

impl Tick {
    /// Before the first tick, and so the date of what has never happened.
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    /// The tick in which a fractional time falls.
    pub(crate) fn at(time: f64) -> Self {
        Self(time as u64)
    }

    pub(crate) fn time(self) -> f64 {
        self.0 as f64
    }

    /// So many ticks earlier, or [`ZERO`](Self::ZERO).
    pub(crate) fn back(self, ticks: u64) -> Self {
        Self(self.0.saturating_sub(ticks))
    }
}

impl Add<u64> for Tick {
    type Output = Self;

    fn add(self, ticks: u64) -> Self {
        Self(self.0 + ticks)
    }
}

impl Sub for Tick {
    type Output = u64;

    fn sub(self, earlier: Self) -> u64 {
        self.0 - earlier.0
    }
}

/// A moment on the server's clock, in ticks, to 1/256 of one. It is exact on the wire, so the server can
/// rewind to the very moment that a client drew.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct ServerTime(pub(crate) i64);

impl ServerTime {
    const PER_TICK: f64 = 256.0;
    pub(crate) const RESOLUTION: f64 = 1.0 / Self::PER_TICK;

    /// The nearest moment to a number of ticks, counted like [`World::tick`](crate::World::tick).
    pub fn from_ticks(ticks: f64) -> Self {
        Self((ticks * Self::PER_TICK).round() as i64)
    }

    /// As a number of ticks.
    pub fn ticks(self) -> f64 {
        self.0 as f64 / Self::PER_TICK
    }

    pub(crate) fn whole_ticks(self) -> i64 {
        self.0.div_euclid(Self::PER_TICK as i64)
    }
}
