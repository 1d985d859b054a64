//! The visible sets and the measuring loop that every peer shares.

mod case;
mod driver;
mod interest;
mod pose;

pub use sightline_workloads::TICK_RATE;

pub use self::case::{Case, Figures};
pub use self::driver::{Peer, Traffic, run};
pub use self::interest::Change;
pub use self::pose::Pose;
