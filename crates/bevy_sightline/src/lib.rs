//! Replicates a Bevy world to its players, through [`sightline`].
//!
//! On the server, add the [`ServerPlugin`] and mark entities as [`Replicated`]. Each client adds the
//! [`ClientPlugin`], and gets an interpolated entity for every [`Replica`] and [`Marker`] in its view.
//! The crowd beyond those is in [`Figures`].
//! Both ends [register](SightlineAppExt) the game's components and events, and [`net`] joins them.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use bevy_sightline::{Replicated, ServerPlugin, SightlineAppExt};
//! use bevy_time::TimePlugin;
//! use bevy_transform::prelude::*;
//! use sightline::ComponentSpec;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! struct Title(String);
//!
//! impl sightline::Component for Title {
//!     const SPEC: ComponentSpec = ComponentSpec::new(0);
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, ServerPlugin::default())).add_replicated_component::<Title>();
//! app.world_mut().spawn((Replicated, Transform::from_xyz(10.0, 0.0, 4.0), Title("Grub".into())));
//! app.update();
//! ```

#![expect(clippy::type_complexity, reason = "a query's type is its description")]

mod attributes;
mod client;
mod fault;
mod identity;
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
mod manual {}
pub mod net;
mod plugins;
mod registry;
mod scale;
mod server;

pub use {sightline, sightline_net};

pub use self::attributes::Attributes;
pub use self::client::{
    Client, ClientSystems, ClipPlayer, Covered, Figures, Followed, InClip, Leave, Marker, Pawn, Received,
    Replica,
};
pub use self::fault::Fault;
pub use self::identity::{Class, NetId};
pub use self::plugins::{ClientPlugin, ServerPlugin};
pub use self::registry::SightlineAppExt;
pub use self::server::{
    Barrier, ClientMessage, Emit, EmitAbility, ForAudience, Guild, InScope, Input, Look, Owner, Party,
    PawnOf, PredictedBy, Replicated, Server, ServerSystems, Team, Teleport,
};
