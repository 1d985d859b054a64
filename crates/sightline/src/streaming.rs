//! How often each held entity is sent.

mod pace;
mod schedule;

pub use self::pace::{IntervalCap, Origin, Pace, effective_interval};
pub(crate) use self::schedule::{Schedule, Scratch};
