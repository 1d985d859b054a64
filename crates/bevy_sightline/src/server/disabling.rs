//! Bevy's queries skip disabled entities, and a game may add disabling components of its own. The server has
//! to see them all: a disabled parent still hides its children, and a disabled entity still changes.

use bevy_app::prelude::*;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::observer::IntoObserver;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::{Replicated, Server, Stage};

/// Adds systems whose queries match disabled entities too.
pub(super) trait Unfiltered {
    /// The systems of one stage run in any order.
    fn add_to_stage<M>(&mut self, stage: Stage, system: impl IntoSystem<(), (), M>) -> &mut Self;

    fn observe_all<M>(&mut self, observer: impl IntoObserver<M>) -> &mut Self;
}

impl Unfiltered for App {
    fn add_to_stage<M>(&mut self, stage: Stage, system: impl IntoSystem<(), (), M>) -> &mut Self {
        let mut system = IntoSystem::into_system(system);
        without_filters(self.world_mut(), |world| _ = system.initialize(world));
        self.add_systems(
            FixedLast,
            system.run_if(resource_exists::<Server>).in_set(stage).ambiguous_with(stage),
        )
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

#[derive(SystemParam)]
pub(super) struct Marks<'w, 's> {
    filters: Res<'w, DefaultQueryFilters>,
    marker: ComponentIdFor<'s, Replicated>,
}

impl Marks<'_, '_> {
    /// Whether its entities are marked, and not disabled.
    pub(super) fn should_replicate(&self, archetype: &Archetype) -> bool {
        archetype.contains(self.marker.get())
            && !self.filters.disabling_ids().any(|id| archetype.contains(id))
    }
}
