//! Keeping the engine up with one type of component, by change detection.

use bevy_app::prelude::*;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::lifecycle::Handle;
use super::orders::Orders;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

pub(crate) fn add_component<C: Component + sightline::Component>(app: &mut App) {
    on_change(app, |server, handle, component: &C| server.world_mut().set_component(handle, component));
    on_removal::<C>(app, |world, handle| world.remove_component(handle, C::SPEC.key).map(drop));
}

/// Calls `write` when a `C` is added or changed, or its entity begins to replicate.
pub(super) fn on_change<C: Component>(
    app: &mut App,
    write: fn(&mut sightline::Server, sightline::Entity, &C) -> sightline::Result<()>,
) {
    let system = move |changed: Query<(Entity, &Handle, &C), Or<(Changed<C>, Added<Handle>)>>,
                       mut server: ResMut<Server>,
                       mut faults: MessageWriter<Fault>| {
        for (entity, handle, component) in &changed {
            report(&mut faults, write(&mut server, handle.0, component).map_err(Fault::of(entity)));
        }
    };
    let system = system.run_if(resource_exists::<Server>);
    app.add_systems(FixedLast, system.in_set(Stage::Components).ambiguous_with(Stage::Components));
}

/// Calls `erase` when a `C` is removed, ahead of the changes, so that one which is put back stays.
pub(super) fn on_removal<C: Component>(
    app: &mut App,
    erase: fn(&mut sightline::World, sightline::Entity) -> sightline::Result<()>,
) {
    app.add_observer(move |removal: On<Remove, C>, survivors: Survivors, mut orders: If<ResMut<Orders>>| {
        let entity = removal.entity;
        if let Some(handle) = survivors.handle(&removal) {
            orders.push(move |server| erase(server.world_mut(), handle).map_err(Fault::of(entity)));
        }
    });
}

/// Tells a removal from a despawn or a `clear`, after which an entity's audience and its scope must still
/// decide who hears of its end.
#[derive(SystemParam)]
pub(super) struct Survivors<'w, 's> {
    handles: Query<'w, 's, &'static Handle, Allow<Disabled>>,
    handle_id: ComponentIdFor<'s, Handle>,
}

impl Survivors<'_, '_> {
    /// The entity's handle, if it has one and keeps it.
    pub(super) fn handle<C: Component>(&self, removal: &On<Remove, C>) -> Option<sightline::Entity> {
        let handle = self.handles.get(removal.entity).ok()?;
        removal.trigger().new_archetype?.contains(self.handle_id.get()).then_some(handle.0)
    }
}
