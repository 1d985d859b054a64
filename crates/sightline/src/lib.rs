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

mod attribute;
mod audience;
mod client;
mod config;
mod crowd;
mod error;
mod explain;
mod far;
mod far_entry;
mod first_view;
mod focus;
mod ids;
mod input_key;
mod input_pacer;
mod interest;
mod log;
#[cfg(doctest)]
mod manual;
mod on;
mod path;
mod pool;
mod pose;
mod prediction;
mod publish;
mod rewind;
mod send;
mod server;
mod sight;
pub mod sim;
mod simd;
mod slots;
mod streaming;
mod time;
mod typed;
mod viewer_settings;
mod walls;
mod wire;
mod world;

pub use self::attribute::{Attribute, AttributeId};
pub use self::audience::Audience;
pub use self::client::{
    Change, Client, Figure, FigureArrays, Flight, Marker, PredictedSpawn, ReceivedEvent, Replica, SpawnId,
};
pub use self::config::{
    Band, ClassConfig, Config, CrowdConfig, DensityConfig, FarConfig, InterestConfig, RelevanceConfig,
    SightConfig, StreamingConfig,
};
pub use self::error::{DecodeError, Error, Result};
pub use self::explain::{Explanation, FigureStatus, MarkerStatus, Reason, Relevance, Tier};
pub use self::far::{FarFocus, FarPublisher, MAX_SUBSCRIBERS};
pub use self::far_entry::{FarEntry, FarState};
pub use self::focus::{Focus, MAX_FOCI, Vantage};
pub use self::ids::{ClassId, Entity, NetId, PlayerId, Scope, Subscriber, ViewerId};
pub use self::input_key::InputKey;
pub use self::interest::{Authorizer, Sight};
pub use self::on::On;
pub use self::pose::{Pose, Rotation, RotationForm, WORLD_EXTENT};
pub use self::prediction::{Body, Prediction};
pub use self::send::{Leave, Payload, TickStats};
pub use self::server::{ClientMessage, Input, Server, ViewerMut, ViewerRef};
pub use self::simd::Simd;
#[doc(hidden)]
pub use self::simd::prefetch;
pub use self::streaming::{IntervalCap, Origin, Pace, effective_interval};
pub use self::time::ServerTime;
pub use self::typed::{Component, ComponentSpec, Event, Reference};
pub use self::viewer_settings::ViewerSettings;
#[cfg(feature = "walls")]
pub use self::walls::WallMesh;
pub use self::walls::{Barrier, Wall, WallLine, Walls};
pub use self::wire::{
    AbilityEvent, AbilityHead, AbilityKind, Channel, ClassInfo, Clip, Direction, Hit, HitShape, LeaveReason,
    PROTOCOL_VERSION, Victim,
};
pub use self::world::{NearestPlayer, ScannedRegions, Spawn, To, World, copy};
