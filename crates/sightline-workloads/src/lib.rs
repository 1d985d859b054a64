//! The seeded crowds on which Sightline and its peers are measured. This crate knows no engine, so every
//! engine gets the same movement.
//!
//! ```
//! use sightline_workloads::{Crowd, TICK_RATE, Workload};
//!
//! let mut crowd = Crowd::new(Workload::Town, 0.1, TICK_RATE);
//! crowd.step();
//! assert_eq!((crowd.players(), crowd.poses().len()), (50, 60));
//! ```

mod area;
pub mod castle;
mod crowd;
mod terrain;
pub mod war;
mod workload;

pub use self::crowd::{Crowd, Pose};
pub use self::workload::Workload;

/// Ticks per second.
pub const TICK_RATE: u32 = 30;
/// An entity enters a view within this many metres.
pub const RANGE: f64 = 100.0;
/// It leaves this many metres beyond the range, without lingering.
pub const EXIT_MARGIN: f64 = 16.0;
/// Ticks that are played before any is counted.
pub const WARM_UP_TICKS: u32 = 60;
