//! Moments on the server's clock.

/// A moment on the server's clock, in ticks, to 1/256 of one. It is exact on the wire, so the server can
/// rewind to the very moment that a client drew.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct ServerTime(pub(crate) i64);

impl ServerTime {
    const PER_TICK: f64 = 256.0;

    /// The nearest moment to a number of ticks, counted like [`World::tick`](crate::World::tick).
    pub fn from_ticks(ticks: f64) -> Self {
        Self((ticks * Self::PER_TICK).round() as i64)
    }

    /// As a number of ticks.
    pub fn ticks(self) -> f64 {
        self.0 as f64 / Self::PER_TICK
    }
}

/// How many ticks a client renders behind the newest news, at least. That is enough to interpolate what is
/// sent on every second tick, so with the default intervals all entities share one render time.
pub(crate) const BASE_DELAY: f64 = 2.0;

/// How many ticks further behind an entity is drawn whose poses are this many ticks apart.
pub(crate) fn lag_for(interval: u32) -> f64 {
    (f64::from(interval) - BASE_DELAY).max(0.0)
}
