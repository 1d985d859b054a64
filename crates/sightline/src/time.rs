//! Moments on the server's clock.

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
