//! A network in virtual time, for testing games and the engine alike. A seed makes every run the same.
//!
//! ```
//! use sightline::sim::{Conditions, Rig};
//! use sightline::{Config, Spawn};
//!
//! let mut rig = Rig::new(Config::default(), Conditions::default().loss(0.2).latency_ms(100), 7)?;
//! let hero = rig.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
//! let orc = rig.world_mut().spawn(Spawn::at([10.0, 0.0, 4.0]))?;
//! let viewer = rig.join(hero)?;
//!
//! rig.run_for(2.0)?;
//! assert_eq!(rig.replica(viewer, orc).unwrap().pose().position, [10.0, 0.0, 4.0]);
//! # Ok::<(), sightline::Error>(())
//! ```

mod acknowledger;
mod client_clock;
mod connection;
mod link;
mod rig;
mod ticker;

pub use self::acknowledger::Acknowledger;
pub use self::client_clock::ClientClock;
pub use self::link::{Conditions, Link};
pub use self::rig::{Rig, Turn};
pub use self::ticker::MissedTicks;
