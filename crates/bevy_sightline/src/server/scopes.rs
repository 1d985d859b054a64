//! Scopes are written after carriers, so that a carrier takes along only those who are still aboard.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::Scope;

use super::ancestry::{Ancestry, Link, Step};
use super::components::Survivors;
use super::departures::Departures;
use super::disabling::Unfiltered;
use super::dormancy::{self, Dormant};
use super::lifecycle::Handle;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Moves an entity to a scope, with its children, whether or not it is replicated.
///
/// A child is in its parent's scope whatever this says, and stays there when it leaves that parent. Only a
/// parent that is public and has never replicated leaves its children their own.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct InScope(pub Scope);

/// The changes of scope that no query finds: an [`InScope`] that was removed, and that of an entity which
/// has departed. Of an entity's, the last stands.
#[derive(Resource, Default)]
pub(super) struct Moves(pub(super) Vec<(sightline::Entity, Scope)>);

pub(super) fn plugin(app: &mut App) {
    dormancy::on_removal::<InScope>(app, |dormant| dormant.profile.scope = Scope::PUBLIC);
    app.init_resource::<Moves>()
        .observe_all(|removal: On<Remove, InScope>, survivors: Survivors, mut moves: ResMut<Moves>| {
            moves.0.extend(survivors.handle(&removal).map(|handle| (handle, Scope::PUBLIC)));
        })
        .add_to_stage(Stage::Scopes, write_own.pipe(write_inherited).pipe(take_dormant_along));
}

fn write_own(
    changed: Query<(Entity, &Handle, &InScope), Changed<InScope>>,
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

fn write_inherited(
    children: Query<(Entity, &Handle), With<ChildOf>>,
    (ancestry, step, departures): (Ancestry, Res<Step>, Res<Departures>),
    mut server: ResMut<Server>,
    mut links: Local<Vec<Link>>,
) {
    let mut inherit = |handle, chain: &mut dyn Iterator<Item = Link>| {
        if server.world().carrier(handle) == Ok(None) {
            links.clear();
            links.extend(chain);
            if let Some(scope) = inherited(&links, &server) {
                server.world_mut().set_scope(handle, scope).expect("the handle has just been used");
            }
        }
    };
    children.iter().for_each(|(entity, handle)| inherit(handle.0, &mut ancestry.chain(entity, &step)));
    departures.chains().for_each(|(handle, chain)| inherit(handle, &mut chain.iter().copied()));
}

/// A sword that is carried into a dungeon while it is disabled is there when it is dropped.
fn take_dormant_along(
    children: Query<Entity, (With<Dormant>, With<ChildOf>)>,
    mut queries: ParamSet<(Ancestry, Query<&mut Dormant>)>,
    (step, server): (Res<Step>, Res<Server>),
    mut links: Local<Vec<Link>>,
) {
    for entity in &children {
        links.clear();
        links.extend(queries.p0().chain(entity, &step));
        if let (Some(scope), Ok(mut dormant)) = (inherited(&links, &server), queries.p1().get_mut(entity)) {
            dormant.profile.scope = scope;
        }
    }
}

/// The scope that its ancestors put the first of the chain in, if they have a say.
///
/// The outermost that has ever replicated takes all below it along, as a carrier does. It is itself in the
/// outermost scope that those above it name, where the public one comes last.
fn inherited(chain: &[Link], server: &Server) -> Option<Scope> {
    let head = chain.iter().rposition(|link| link.has_replicated(server))?;
    if chain[head + 1..].iter().all(|link| link.stated_scope.is_none()) {
        return (head > 0).then(|| chain[head].profile(server).scope);
    }
    let mut stated = chain[head..].iter().rev().filter_map(|link| link.stated_scope);
    Some(stated.find(|&scope| scope != Scope::PUBLIC).unwrap_or(Scope::PUBLIC))
}
