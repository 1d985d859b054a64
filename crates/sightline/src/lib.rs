//! Replicates a crowded game world to its players. On every tick it decides who sees what, how often,
//! and in how few bytes.
//!
//! The game writes to a [`Server`]'s [`World`] and calls [`Server::tick`]. Any transport with reliable
//! messages and datagrams carries the [`Payload`]s to each player's [`Client`], and its answers back.
//! The [`sim`] module joins the two ends over a lossy link in virtual time, for tests.
//!
//! ```
//! use std::time::Duration;
//!
//! use sightline::{Client, Config, Server, Spawn};
//!
//! let mut server = Server::new(Config::default())?;
//! let orc = server.world_mut().spawn(Spawn::at([10.0, 0.0, 4.0]))?;
//! let hero = server.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
//! let viewer = server.add_viewer(hero)?;
//! let mut client = Client::new();
//!
//! let now = Duration::ZERO;
//! server.tick(now);
//! for payload in server.payloads() {
//!     client.receive(now, payload.channel, payload.bytes)?;
//! }
//! for (channel, bytes) in client.flush() {
//!     server.receive(viewer, channel, bytes)?;
//! }
//!
//! let replica = client.replica(server.world().net_id(orc)?).unwrap();
//! assert_eq!(replica.pose().position, [10.0, 0.0, 4.0]);
//! # Ok::<(), sightline::Error>(())
//! ```

mod audience;
mod client;
mod config;
mod error;
mod far;
mod ids;
mod interest;
mod log;
#[cfg(doctest)]
mod manual;
mod path;
mod pose;
mod server;
pub mod sim;
mod simd;
mod slots;
mod streaming;
mod time;
mod typed;
mod wire;
mod world;

pub use self::audience::Audience;
pub use self::client::{Change, Client, Marker, ReceivedEvent, Replica};
pub use self::config::{
    Band, ClassConfig, Config, DensityConfig, FarConfig, InterestConfig, RelevanceConfig, StreamingConfig,
};
pub use self::error::{Error, Result};
pub use self::far::{FarEntry, FarFocus, FarPublisher, FarState, MAX_SUBSCRIBERS, Subscriber};
pub use self::ids::{ClassId, Entity, NetId, PlayerId, Scope, ViewerId};
pub use self::interest::{Authorizer, Focus, MAX_FOCI, Sight};
pub use self::pose::{Pose, Rotation, RotationForm, WORLD_EXTENT};
pub use self::server::{
    ClientMessage, Explanation, Input, Leave, MarkerStatus, Payload, Reason, Relevance, Server, TickStats,
    Tier, ViewerMut, ViewerRef,
};
pub use self::simd::Simd;
pub use self::streaming::{Origin, Pace, effective_interval};
pub use self::time::ServerTime;
pub use self::typed::{Attribute, AttributeId, Component, ComponentSpec, Event};
pub use self::wire::{
    AbilityEvent, AbilityHead, AbilityKind, Channel, ClassInfo, DecodeError, Direction, Hit, HitShape,
    LeaveReason, PROTOCOL_VERSION, Victim,
};
pub use self::world::{NearestPlayer, ScannedRegions, Spawn, To, World};

/// What `sightline-mesh` needs to copy one world into another. Like everything hidden, it may change in
/// any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::server::Vantage;
    pub use crate::world::{Ending, Guard, Recipients, RecordedEvent, Snapshot, Source, Veil, Written};
}
