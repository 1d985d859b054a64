//! Keeping the engine up with one type of component, by change detection.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bevy_ecs::system::SystemParam;

use super::disabling::Unfiltered;
use super::dormancy::Dormant;
use super::lifecycle::Handle;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

/// A `C` is added or changed, or its entity begins to replicate.
pub(super) type News<C> = Or<(Changed<C>, Added<Handle>)>;

pub(crate) fn add_component<C: Component + sightline::Component>(app: &mut App) {
    on_change::<C, News<C>>(app, |server, handle, component| {
        server.world_mut().set_component(handle, component)
    });
    on_removal::<C>(
        app,
        |server, handle| server.world_mut().remove_component(handle, C::SPEC.key).map(drop),
        |dormant| dormant.remove_component(C::SPEC.key),
    );
}

/// Calls `write` for each `C` that passes the filter.
pub(super) fn on_change<C: Component, F: QueryFilter + 'static>(
    app: &mut App,
    write: fn(&mut Server, sightline::Entity, &C) -> sightline::Result<()>,
) {
    let system = move |changed: Query<(Entity, &Handle, &C), F>,
                       mut server: ResMut<Server>,
                       mut faults: MessageWriter<Fault>| {
        for (entity, handle, component) in &changed {
            report(&mut faults, write(&mut server, handle.0, component).map_err(Fault::of(entity)));
        }
    };
    app.add_to_stage(Stage::Components, system);
}

/// Those that have lost a `C` since the last write, with their handles unless they are dormant. Bevy's own
/// record of removals is gone after two frames without a step.
#[derive(Resource)]
struct Removed<C: Component>(Vec<(Entity, Option<sightline::Entity>)>, PhantomData<C>);

/// Calls `erase` when a `C` is removed, or `forget` if its entity is dormant. One that is put back before the
/// next write has only changed, and so keeps its audience.
pub(super) fn on_removal<C: Component>(
    app: &mut App,
    erase: fn(&mut Server, sightline::Entity) -> sightline::Result<()>,
    forget: fn(&mut Dormant),
) {
    let note = |removal: On<Remove, C>,
                survivors: Survivors,
                known: Query<(), Or<(With<Dormant>, With<Handle>)>>,
                mut removed: ResMut<Removed<C>>| {
        if removal.trigger().new_archetype.is_some() && known.contains(removal.entity) {
            removed.0.push((removal.entity, survivors.handle(&removal)));
        }
    };
    let write = move |mut removed: ResMut<Removed<C>>,
                      holders: Query<(), With<C>>,
                      mut dormant: Query<&mut Dormant>,
                      mut server: ResMut<Server>,
                      mut faults: MessageWriter<Fault>| {
        for (entity, handle) in removed.0.drain(..).filter(|&(entity, _)| !holders.contains(entity)) {
            if let Ok(mut dormant) = dormant.get_mut(entity) {
                forget(&mut dormant);
            }
            if let Some(handle) = handle.filter(|&it| server.entity(it).is_some()) {
                report(&mut faults, erase(&mut server, handle).map_err(Fault::of(entity)));
            }
        }
    };
    app.insert_resource(Removed::<C>(Vec::new(), PhantomData))
        .observe_all(note)
        .add_to_stage(Stage::Prepare, write);
}

/// Tells a removal from a despawn or a `clear`, after which an entity's audience and its scope must still
/// decide who hears of its end.
#[derive(SystemParam)]
pub(super) struct Survivors<'w, 's> {
    handles: Query<'w, 's, &'static Handle>,
    handle_id: ComponentIdFor<'s, Handle>,
}

impl Survivors<'_, '_> {
    /// The entity's handle, if it has one and keeps it.
    pub(super) fn handle<C: Component>(&self, removal: &On<Remove, C>) -> Option<sightline::Entity> {
        let handle = self.handles.get(removal.entity).ok()?;
        removal.trigger().new_archetype?.contains(self.handle_id.get()).then_some(handle.0)
    }
}
