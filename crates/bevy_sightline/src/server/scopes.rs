//! Scopes are written after carriers, so that a carrier takes along only those who are still aboard.

use bevy_ecs::prelude::*;
use sightline::Scope;

use super::ancestry::{Ancestor, Ancestry, inherited_scope};
use super::despawns::Despawns;
use super::properties::InScope;
use super::replicated::{Handle, KeptHandles};
use super::resource::Server;
use super::suspended::Suspended;
use crate::fault::{Fault, report};

/// The entities whose [`InScope`] has been removed since the last write.
#[derive(Resource, Default)]
pub(super) struct LostScopes(Vec<sightline::Entity>);

pub(super) fn note_removal(removal: On<Remove, InScope>, kept: KeptHandles, mut lost: ResMut<LostScopes>) {
    lost.0.extend(kept.handle(&removal));
}

pub(super) fn write_own(
    changed: Query<(Entity, &Handle, &InScope), Changed<InScope>>,
    (mut lost, despawns): (ResMut<LostScopes>, Res<Despawns>),
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    let mut set_scope = |handle, scope| match world.carrier(handle)? {
        Some(_) => Ok(()),
        None => world.set_scope(handle, scope),
    };
    // These fail only for an entity that is gone from the engine.
    lost.0.drain(..).for_each(|handle| _ = set_scope(handle, Scope::PUBLIC));
    despawns.scope_changes().for_each(|(handle, scope)| _ = set_scope(handle, scope.0));
    for (entity, handle, scope) in &changed {
        report(&mut faults, set_scope(handle.0, scope.0).map_err(Fault::of(entity)));
    }
}

pub(super) fn write_inherited(
    children: Query<(Entity, &Handle), With<ChildOf>>,
    (ancestry, despawns): (Ancestry, Res<Despawns>),
    mut server: ResMut<Server>,
    mut chain: Local<Vec<Ancestor>>,
) {
    let mut inherit = |handle, ancestors: &mut dyn Iterator<Item = Ancestor>| {
        if server.world().carrier(handle) == Ok(None) {
            chain.clear();
            chain.extend(ancestors);
            if let Some(scope) = inherited_scope(&chain, &server) {
                server.world_mut().set_scope(handle, scope).expect("the handle has just been used");
            }
        }
    };
    children.iter().for_each(|(entity, handle)| inherit(handle.0, &mut ancestry.chain(entity)));
    despawns.chains().for_each(|(handle, chain)| inherit(handle, &mut chain.iter().copied()));
}

/// A suspended child follows its parents, so that it comes back in their scope even if it has left them by then.
pub(super) fn update_suspended(
    children: Query<Entity, (With<Suspended>, With<ChildOf>)>,
    mut queries: ParamSet<(Ancestry, Query<&mut Suspended>)>,
    server: Res<Server>,
    mut chain: Local<Vec<Ancestor>>,
) {
    for entity in &children {
        chain.clear();
        chain.extend(queries.p0().chain(entity));
        if let (Some(scope), Ok(mut it)) = (inherited_scope(&chain, &server), queries.p1().get_mut(entity)) {
            it.properties.scope = scope;
        }
    }
}
