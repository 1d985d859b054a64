//! Writes one type of component into the engine when it is added, changed or removed.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;

use super::ancestry::StepLog;
use super::replicated::{Handle, KeptHandles};
use super::resource::Server;
use super::stages::{IncludeDisabled, Stage};
use super::suspended::Suspended;
use crate::fault::{Fault, report};

/// A `C` is added or changed, or its entity begins to replicate.
pub(super) type Unwritten<C> = Or<(Changed<C>, Added<Handle>)>;

pub(crate) fn add_component<C: Component + sightline::Component>(app: &mut App) {
    on_change::<C, Unwritten<C>>(app, |server, handle, it| server.world_mut().set_component(handle, it));
    on_removal::<C>(
        app,
        |server, handle| server.world_mut().remove_component(handle, C::SPEC.key).map(drop),
        |suspended| suspended.remove_component(C::SPEC.key),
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

/// Those that have lost a `C` since the last write, with their handles unless they are suspended. Bevy's own
/// record of removals is gone after two frames without a step.
#[derive(Resource)]
struct Removed<C: Component>(Vec<(Entity, Option<sightline::Entity>)>, PhantomData<C>);

/// Calls `erase` when a `C` is removed, or `forget` if its entity is suspended. One that is put back before the
/// next write has only changed, and so keeps its audience.
pub(super) fn on_removal<C: Component>(
    app: &mut App,
    erase: fn(&mut Server, sightline::Entity) -> sightline::Result<()>,
    forget: fn(&mut Suspended),
) {
    let note = |removal: On<Remove, C>,
                kept: KeptHandles,
                known: Query<(), Or<(With<Suspended>, With<Handle>)>>,
                mut removed: ResMut<Removed<C>>| {
        if removal.trigger().new_archetype.is_some() && known.contains(removal.entity) {
            removed.0.push((removal.entity, kept.handle(&removal)));
        }
    };
    let write = move |mut removed: ResMut<Removed<C>>,
                      holders: Query<(), With<C>>,
                      mut suspended: Query<&mut Suspended>,
                      mut server: ResMut<Server>,
                      mut faults: MessageWriter<Fault>| {
        for (entity, handle) in removed.0.drain(..).filter(|&(entity, _)| !holders.contains(entity)) {
            if let Ok(mut suspended) = suspended.get_mut(entity) {
                forget(&mut suspended);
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

/// Calls `erase` at once when a suspended entity loses its `C`. One that is put back is a change.
pub(super) fn on_suspended_removal<C: Component>(app: &mut App, erase: fn(&mut Suspended)) {
    let observer = move |removal: On<Remove, C>,
                         mut suspended: Query<&mut Suspended>,
                         (suspended_id, handle_id): (ComponentIdFor<Suspended>, ComponentIdFor<Handle>),
                         mut log: ResMut<StepLog>| {
        // A despawn erases nothing, since the entity's last properties still hide its children.
        let Some(kept) = removal.trigger().new_archetype else { return };
        match suspended.get_mut(removal.entity) {
            Ok(mut suspended) if kept.contains(suspended_id.get()) => erase(&mut suspended),
            _ if kept.contains(handle_id.get()) => log.note_removal(removal.entity, erase),
            _ => {}
        }
    };
    app.observe_all(observer);
}
