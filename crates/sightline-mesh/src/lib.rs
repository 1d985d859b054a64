//! Runs one Sightline world on many machines.
//!
//! [`Worker`]s run a [`Game`] for their zones, and hand entities over as they cross borders. [`Gateway`]s hold
//! the clients, who can't tell one from a lone server. A [`ControlPlane`] says who is alive and who owns which
//! zone. [`WorkerHost`] and [`GatewayHost`] put them on the network. They do no I/O themselves, so [`sim`] runs
//! a whole mesh in a test:
//!
//! ```
//! use std::time::Duration;
//!
//! use sightline::{Config, Entity, PlayerId, Spawn, World};
//! use sightline_mesh::sim::Cluster;
//! use sightline_mesh::{Game, MeshConfig, Result, Shard, Reception, Zone};
//!
//! struct Stroll;
//!
//! impl Game for Stroll {
//!     fn populate(&mut self, _: &mut World, _: Zone) -> Result<()> {
//!         Ok(())
//!     }
//!
//!     fn join(&mut self, world: &mut World, _: PlayerId, _: &str) -> Result<Reception> {
//!         Ok(Reception::Pawn(world.spawn(Spawn::at([500.0, 0.0, 50.0]))?))
//!     }
//!
//!     fn leave(&mut self, world: &mut World, _: PlayerId, pawn: Option<Entity>) -> Result<()> {
//!         Ok(pawn.map_or(Ok(()), |pawn| world.despawn(pawn))?)
//!     }
//!
//!     fn step(&mut self, shard: &mut Shard) -> Result<()> {
//!         for player in shard.players() {
//!             while let (Some(pawn), Some(input)) = (shard.pawn(player), shard.viewer_mut(player)?.next_input()) {
//!                 // A client can send anything, and an error from here would stop the worker.
//!                 let Ok(stride @ -1.0..=1.0) = input.decode::<f64>() else { continue };
//!                 let mut pose = shard.world().pose(pawn)?;
//!                 pose.position[0] += stride;
//!                 shard.world_mut().set_pose(pawn, pose)?;
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut cluster = Cluster::new(MeshConfig::new(Config::default()), Duration::from_secs(3), 1)?;
//! cluster.add_worker(Stroll)?;
//! cluster.add_worker(Stroll)?;
//! let (gateway, ada) = (cluster.add_gateway()?, PlayerId(1));
//! cluster.connect(ada, gateway)?;
//! cluster.run_for(1.0)?;
//! cluster.client(ada).unwrap().send_input(&f64::NAN)?;
//! for _ in 0..40 {
//!     cluster.client(ada).unwrap().send_input(&1.0_f64)?;
//!     cluster.step()?;
//! }
//! cluster.run_for(1.0)?;
//! assert_eq!(cluster.client(ada).unwrap().pawn().unwrap().pose().position[0], 540.0);
//! # Ok::<(), sightline_mesh::Error>(())
//! ```

mod assignment;
mod config;
mod control;
mod division;
mod error;
mod game;
mod gateway;
mod host;
mod id;
mod message;
mod mirror;
mod node;
mod peers;
mod reactor;
mod shard;
pub mod sim;
mod subscriptions;
mod topic;
mod window;
mod worker;

pub use self::assignment::{Assignment, Member, Tenure};
pub use self::config::MeshConfig;
pub use self::control::{ControlPlane, LocalControl};
#[cfg(feature = "etcd")]
pub use self::control::{Etcd, EtcdOptions};
pub use self::error::{Error, Result};
pub use self::game::{Game, Reception};
pub use self::gateway::Gateway;
pub use self::host::{ClusterKey, GatewayHost, LinkOptions, WorkerHost};
pub use self::id::{NodeId, Role, Zone};
pub use self::message::{Dismissal, Undelivered};
pub use self::shard::{Shard, ViewerMut};
pub use self::worker::{Worker, WorkerStats};

/// What tests need to drive nodes by hand. Like everything hidden, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::assignment::Deed;
    pub use crate::control::Request;
    pub use crate::division::{Axis, Division};
    pub use crate::gateway::Notice;
    pub use crate::node::Node;
}
