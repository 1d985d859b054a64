//! Scopes are written after carriers, so that a carrier takes along only those who are still aboard.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::Scope;

use super::components::Survivors;
use super::lifecycle::Handle;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Moves an entity to a scope, with its passengers. A passenger is in its carrier's scope whatever this
/// says, and stays there when it alights. On a parent that is not replicated, it has no effect. An entity
/// that stops replicating is given one with the scope that it was in.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InScope(pub Scope);

/// The changes of scope that no query finds: an [`InScope`] that was removed, and that of an entity which
/// has departed. Of an entity's, the last stands.
#[derive(Resource, Default)]
pub(super) struct Moves(pub(super) Vec<(sightline::Entity, Scope)>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Moves>()
        .add_observer(|removal: On<Remove, InScope>, survivors: Survivors, mut moves: ResMut<Moves>| {
            moves.0.extend(survivors.handle(&removal).map(|handle| (handle, Scope::PUBLIC)));
        })
        .add_systems(FixedLast, write.in_set(Stage::Scopes));
}

fn write(
    changed: Query<(Entity, &Handle, &InScope), Or<(Changed<InScope>, Added<Handle>)>>,
    mut moves: ResMut<Moves>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    let mut set_scope = |handle, scope| match world.carrier(handle)? {
        Some(_) => Ok(()),
        None => world.set_scope(handle, scope),
    };
    // One that is gone from the engine has nowhere to move from.
    moves.0.drain(..).for_each(|(handle, scope)| drop(set_scope(handle, scope)));
    for (entity, handle, scope) in &changed {
        report(&mut faults, set_scope(handle.0, scope.0).map_err(Fault::of(entity)));
    }
}
