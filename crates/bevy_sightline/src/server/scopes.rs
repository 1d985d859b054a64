//! Scopes are written after carriers, so that a carrier takes along only those who are still aboard.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::Scope;

use super::lifecycle::Handle;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Moves an entity to a scope, with its passengers. A passenger is in its carrier's scope whatever this
/// says, and stays there when it alights. On a parent that is not replicated, it has no effect.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InScope(pub Scope);

/// Those that have lost their [`InScope`] since the last write.
#[derive(Resource, Default)]
struct Removals(Vec<Entity>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Removals>()
        .add_observer(|removal: On<Remove, InScope>, mut removals: ResMut<Removals>| {
            removals.0.push(removal.entity);
        })
        .add_systems(FixedLast, write.in_set(Stage::Scopes));
}

fn write(
    changed: Query<(Entity, &Handle, &InScope), Or<(Changed<InScope>, Added<Handle>)>>,
    unscoped: Query<&Handle, Without<InScope>>,
    mut removals: ResMut<Removals>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    let removed =
        removals.0.drain(..).filter_map(|entity| Some((entity, unscoped.get(entity).ok()?, Scope::PUBLIC)));
    let changed = changed.iter().map(|(entity, handle, scope)| (entity, handle, scope.0));
    for (entity, &Handle(handle), scope) in removed.chain(changed) {
        if !matches!(world.carrier(handle), Ok(Some(_))) {
            report(&mut faults, world.set_scope(handle, scope).map_err(Fault::of(entity)));
        }
    }
}
