//! The server's end: the engine as a resource, and the stages of a fixed step.

mod ancestry;
mod audiences;
mod berths;
mod components;
mod departures;
mod disabling;
mod dormancy;
mod events;
mod hierarchy;
mod inbox;
mod lifecycle;
mod orders;
mod pace;
mod poses;
mod profile;
mod properties;
mod scopes;
mod stripping;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin};
use sightline::Config;

use self::audiences::Narrowings;
pub(crate) use self::components::add_component;
pub(crate) use self::events::add_event;
pub use self::events::{Emit, EmitAbility};
pub use self::inbox::{ClientMessage, Input};
pub(crate) use self::inbox::{add_input, add_message};
pub use self::lifecycle::Replicated;
pub use self::poses::Teleport;
pub use self::properties::{ForAudience, Guild, Owner, Party, PawnOf};
pub use self::scopes::InScope;
use crate::{Fault, fault, net};

/// Runs a [`Server`] in Bevy's fixed steps. It needs Bevy's `TimePlugin`.
///
/// It sets `Time<Fixed>` to the config's tick rate, so that `FixedUpdate` runs once before each tick.
/// The game may shorten the step afterwards, and the server then ticks on the steps when it is due.
/// Ticks keep to real time: for those of a game that is paused or slowed, it runs only `FixedFirst` and `FixedLast`.
#[derive(Debug, Default)]
pub struct ServerPlugin {
    /// Valid.
    config: Config,
}

impl ServerPlugin {
    /// A plugin with these settings, unless one is senseless.
    pub fn new(config: Config) -> sightline::Result<Self> {
        config.validate().map(|()| Self { config })
    }
}

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        let engine = sightline::Server::new(self.config.clone()).expect("the config has been validated");
        let (handles, entities, narrowings, berths) = Default::default();
        app.insert_resource(Server { engine, handles, entities, narrowings, berths })
            .insert_resource(Time::<Fixed>::from_duration(pace::period(&self.config)))
            .configure_sets(FixedFirst, (ServerSystems::Receive, ServerSystems::Read).chain())
            .configure_sets(
                FixedLast,
                (
                    (
                        Stage::Prepare,
                        Stage::Spawn,
                        Stage::Orders,
                        Stage::Components,
                        Stage::Poses,
                        Stage::Departures,
                        Stage::Scopes,
                        Stage::Audiences,
                        Stage::Despawn,
                    )
                        .chain()
                        .in_set(ServerSystems::Write),
                    (ServerSystems::Tick, ServerSystems::Send)
                        .chain()
                        .after(ServerSystems::Write)
                        .run_if(pace::is_due),
                ),
            )
            .init_resource::<pace::Idle>()
            .add_systems(PreUpdate, pace::limit_step)
            .add_systems(RunFixedMainLoop, pace::idle.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop))
            .add_systems(FixedLast, pace::now.pipe(tick).in_set(ServerSystems::Tick))
            .add_plugins((orders::plugin, lifecycle::plugin, properties::plugin, poses::plugin))
            .add_plugins((ancestry::plugin, audiences::plugin, dormancy::plugin, stripping::plugin))
            .add_plugins((departures::plugin, scopes::plugin, events::plugin, net::listener::plugin));
        fault::install(app);
    }

    fn finish(&self, app: &mut App) {
        assert!(app.is_plugin_added::<TimePlugin>(), "ServerPlugin needs TimePlugin, as in MinimalPlugins");
    }
}

/// What the server does in a fixed step, in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ServerSystems {
    /// In `FixedFirst`. A transport passes what has arrived to [`receive`](sightline::Server::receive).
    Receive,
    /// In `FixedFirst`. [`Input`]s and [`ClientMessage`]s are written.
    Read,
    /// In `FixedLast`. What has changed in Bevy's world is written into the engine's.
    Write,
    /// In `FixedLast`, when a tick is due. The engine ticks.
    Tick,
    /// In `FixedLast`, after each tick. A transport sends the [`payloads`](sightline::Server::payloads).
    Send,
}

/// The parts of [`ServerSystems::Write`]. Despawns come last, so that an entity's last events reach its
/// observers.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Removals, and all else that bears on a spawn.
    Prepare,
    Spawn,
    Orders,
    Components,
    Poses,
    Departures,
    Scopes,
    Audiences,
    Despawn,
}

/// The engine's [`Server`](sightline::Server), to which it dereferences, and which entity is which.
///
/// Use it for viewers, and for whatever has no component here, such as ranges, rewind and explain.
#[derive(Resource, Debug)]
pub struct Server {
    engine: sightline::Server,
    handles: EntityHashMap<sightline::Entity>,
    entities: HashMap<sightline::Entity, Entity>,
    narrowings: Narrowings,
    /// Of those whose carriers are away.
    berths: BTreeMap<sightline::Entity, berths::Berth>,
}

impl Server {
    /// The engine's handle to a [`Replicated`] entity. It has one from the first
    /// [`ServerSystems::Write`] after it is marked.
    pub fn handle(&self, entity: Entity) -> Result<sightline::Entity, Fault> {
        self.handles.get(&entity).copied().ok_or(Fault::NotReplicated(entity))
    }

    /// The reverse of [`handle`](Self::handle).
    pub fn entity(&self, handle: sightline::Entity) -> Option<Entity> {
        self.entities.get(&handle).copied()
    }

    /// The entity with this net id.
    pub fn find(&self, net_id: sightline::NetId) -> Option<Entity> {
        self.entity(self.world().find(net_id)?)
    }
}

impl Deref for Server {
    type Target = sightline::Server;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.engine
    }
}

fn tick(In(now): In<Duration>, mut server: ResMut<Server>, listener: Option<ResMut<net::Listener>>) {
    match listener {
        Some(mut listener) => listener.tick(&mut server, now),
        None => server.tick(now),
    }
}
