//! Which entities belong in the engine, and which are there.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;

/// Replicates an entity's `Transform`, less its scale, and its registered components.
///
/// Its nearest replicated ancestor is its carrier, and while the engine refuses a carrier, nobody sees its
/// passengers. Its [`Class`](crate::Class), its [`NetId`](crate::NetId) and the entries of its
/// [`Attributes`](crate::Attributes) are read once, at the first [`Write`](super::ServerSystems::Write). To
/// clients, removing this or disabling the entity is a despawn, unless that is undone before the next write. It
/// comes back with all that was set on it.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Replicated;

/// The entity's counterpart in the engine. It isn't `Clone`, so that a cloned entity gets its own.
#[derive(Component)]
pub(super) struct Handle(pub(super) sightline::Entity);

#[derive(SystemParam)]
pub(super) struct ReplicationFilter<'w, 's> {
    filters: Res<'w, DefaultQueryFilters>,
    marker: ComponentIdFor<'s, Replicated>,
}

impl ReplicationFilter<'_, '_> {
    /// Whether its entities are marked, and not disabled.
    pub(super) fn should_replicate(&self, archetype: &Archetype) -> bool {
        let has = |id| archetype.contains(id);
        has(self.marker.get()) && !self.filters.disabling_ids().any(has)
    }
}

/// Tells a removal from a despawn or a `clear`, after which an entity's audience and its scope must still
/// decide who hears of its end.
#[derive(SystemParam)]
pub(super) struct KeptHandles<'w, 's> {
    handles: Query<'w, 's, &'static Handle>,
    handle_id: ComponentIdFor<'s, Handle>,
}

impl KeptHandles<'_, '_> {
    /// The entity's handle, if it has one and keeps it.
    pub(super) fn handle<C: Component>(&self, removal: &On<Remove, C>) -> Option<sightline::Entity> {
        let handle = self.handles.get(removal.entity).ok()?;
        removal.trigger().new_archetype?.contains(self.handle_id.get()).then_some(handle.0)
    }
}
