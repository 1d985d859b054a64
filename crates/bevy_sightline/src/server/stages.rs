//! The order of the server's systems.

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::observer::IntoObserver;
use bevy_ecs::prelude::*;

use super::resource::Server;

/// What the server does in a fixed step, in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ServerSystems {
    /// In `FixedFirst`. A transport passes what has arrived to [`receive`](sightline::Server::receive).
    Receive,
    /// In `FixedFirst`. Each [`Input`](super::Input) and [`ClientMessage`](super::ClientMessage) is written.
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
pub(super) enum Stage {
    /// Removals, and all else that bears on a spawn.
    Prepare,
    Spawn,
    Deferred,
    Components,
    Poses,
    /// Those about to be despawned board their carriers.
    LastBoarding,
    Scopes,
    Audiences,
    Despawn,
}

/// Adds systems whose queries match disabled entities too. Bevy's skip those by default, but a disabled parent
/// still hides its children, and a disabled entity still changes.
pub(super) trait IncludeDisabled {
    /// The systems of one stage run in any order.
    fn add_to_stage<M>(&mut self, stage: Stage, system: impl IntoSystem<(), (), M>) -> &mut Self;

    fn observe_all<M>(&mut self, observer: impl IntoObserver<M>) -> &mut Self;
}

impl IncludeDisabled for App {
    fn add_to_stage<M>(&mut self, stage: Stage, system: impl IntoSystem<(), (), M>) -> &mut Self {
        let mut system = IntoSystem::into_system(system);
        without_filters(self.world_mut(), |world| _ = system.initialize(world));
        let system = system.run_if(resource_exists::<Server>);
        self.add_systems(FixedLast, system.in_set(stage).ambiguous_with(stage))
    }

    fn observe_all<M>(&mut self, observer: impl IntoObserver<M>) -> &mut Self {
        without_filters(self.world_mut(), |world| _ = world.add_observer(observer));
        self
    }
}

/// A query keeps the filters that the world had when it was made.
fn without_filters(world: &mut World, make_queries: impl FnOnce(&mut World)) {
    let filters = std::mem::replace(&mut *world.resource_mut(), DefaultQueryFilters::empty());
    make_queries(world);
    world.flush();
    *world.resource_mut() = filters;
}
