//! The client's end: the engine's client as a resource, and the stages of a frame.

mod changes;
mod events;
mod state;
mod transforms;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use bevy_transform::components::Transform;

pub(crate) use self::events::add_event;
pub use self::events::{Leave, Received};
pub(crate) use self::state::add_component;
use crate::{fault, net};

/// A client repeats its inputs in every datagram, so a game at a thousand frames a second would be put
/// out for flooding.
const MIN_SEND_GAP: Duration = Duration::from_millis(8);

/// Keeps an entity for each [`Replica`] and [`Marker`] of a [`Client`]. It needs Bevy's `TimePlugin`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ClientPlugin {}

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Client {
            engine: sightline::Client::new(),
            entities: BTreeMap::new(),
            marked_pawn: None,
        })
        .init_resource::<state::Decoders>()
        .init_resource::<events::Triggers>()
        .configure_sets(PreUpdate, (ClientSystems::Receive, ClientSystems::Apply).chain())
        .configure_sets(PostUpdate, ClientSystems::Send.run_if(may_send))
        .add_systems(PreUpdate, changes::apply.in_set(ClientSystems::Apply))
        .add_plugins(net::connection::plugin);
        fault::install(app);
    }
}

/// What the client does in a frame, in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClientSystems {
    /// In `PreUpdate`. A transport passes what has arrived to [`receive`](sightline::Client::receive),
    /// with the elapsed time of `Time<Real>`.
    Receive,
    /// In `PreUpdate`. Entities enter, change and move, then events are triggered, and then entities
    /// leave. No system runs in between, so none sees a tick half applied.
    Apply,
    /// In `PostUpdate`. A transport sends what [`flush`](sightline::Client::flush) returns. For a game's own,
    /// this runs at most 125 times a second, and once more as the app exits.
    Send,
}

/// The engine's [`Client`](sightline::Client), to which it dereferences, and which entity is which.
///
/// Use it to send inputs and messages, and to predict. The plugin updates it and drains its changes.
#[derive(Resource, Debug)]
pub struct Client {
    engine: sightline::Client,
    entities: BTreeMap<sightline::NetId, Entity>,
    marked_pawn: Option<Entity>,
}

impl Client {
    /// The replica or marker with this net id.
    pub fn find(&self, net_id: sightline::NetId) -> Option<Entity> {
        self.entities.get(&net_id).copied()
    }
}

impl Deref for Client {
    type Target = sightline::Client;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.engine
    }
}

/// A client's copy of an entity. It has a [`NetId`](crate::NetId), a smooth `Transform`,
/// [`Attributes`](crate::Attributes) and the registered components, and may have a
/// [`Class`](crate::Class) and its carrier as its parent. This is added once all those are in place.
#[derive(Component, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct Replica;

/// An entity that is too far away to hold. It has a [`NetId`](crate::NetId) and a smooth `Transform`,
/// and may have a [`Class`](crate::Class). Marker and [`Replica`] take turns on one `Entity`.
#[derive(Component, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct Marker;

/// The replica that this client plays.
#[derive(Component, Debug)]
#[non_exhaustive]
pub struct Pawn;

/// A connection paces itself. Messages that wait in the last frame of either it or the app would be lost.
fn may_send(
    time: Res<Time<Real>>,
    connection: Option<Res<net::Connection>>,
    exits: Res<Messages<AppExit>>,
    mut next: Local<Duration>,
) -> bool {
    let may = time.elapsed() >= *next || connection.is_some() || !exits.is_empty();
    if may {
        *next = time.elapsed() + MIN_SEND_GAP;
    }
    may
}
