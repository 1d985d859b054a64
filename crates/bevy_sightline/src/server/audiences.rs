//! A parent hides its children, whether or not it is replicated. The engine sees to that for carriers. The
//! audiences of the other parents narrow the one that the child has in the engine.

use bevy_ecs::prelude::*;
use sightline::Audience;

use super::ancestry::{Ancestor, Ancestry};
use super::despawns::Despawns;
use super::narrowing::NOBODY;
use super::properties::Properties;
use super::replicated::Handle;
use super::resource::Server;
use crate::fault::Fault;

pub(super) fn write(
    children: Query<(Entity, &Handle), With<ChildOf>>,
    living: Query<()>,
    (ancestry, despawns): (Ancestry, Res<Despawns>),
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    for (entity, handle) in &children {
        if narrow(&mut server, handle.0, ancestry.chain(entity).skip(1), &[]) == Ok(true) {
            faults.write(Fault::Audiences(entity));
        }
    }
    for (handle, chain) in despawns.chains() {
        // It is stale if the game has despawned it in the engine.
        let _ = narrow(&mut server, handle, chain.iter().copied().skip(1), &[]);
    }
    // A carrier whose Bevy entity lives on is only suspended.
    for (handle, _) in despawns.chains() {
        if server.entity(handle).is_some_and(|entity| living.contains(entity)) {
            let passengers = server.world().passengers(handle).into_iter().flatten();
            let staying: Vec<_> = passengers.filter(|&it| !despawns.contains(it)).collect();
            staying.into_iter().for_each(|passenger| _ = server.strand(passenger));
        }
    }
    for (handle, ride) in std::mem::take(&mut server.stranded) {
        let entity = server.entity(handle);
        let carrier = server.handle(ride.carrier).ok().filter(|&it| !despawns.contains(it));
        let is_over = !living.contains(ride.carrier) || entity.is_some_and(|it| children.contains(it));
        if !is_over && ride.resume(server.world_mut(), handle, carrier) == Ok(true) {
            if narrow(&mut server, handle, ancestry.chain(ride.carrier), &ride.carriers) == Ok(true) {
                faults.write_batch(entity.map(Fault::Audiences));
            }
            server.stranded.insert(handle, ride);
        }
    }
    server.expire_narrowings();
}

/// Returns whether it has just become hidden from some whom it and its parents all admit.
fn narrow(
    server: &mut Server,
    handle: sightline::Entity,
    parents: impl Iterator<Item = Ancestor>,
    former_carriers: &[Properties],
) -> sightline::Result<bool> {
    let carrier = server.world().carrier(handle)?;
    let parents = parents.take_while(|parent| carrier.is_none() || parent.handle(server) != carrier);
    let parents = parents.map(|parent| match parent.is_missing(server) {
        // What the game's authorizer would say of it is unknown.
        true => Properties { audience: NOBODY, ..Properties::PUBLIC },
        false => parent.properties(server),
    });
    let parents = parents.chain(former_carriers.iter().copied());
    let parents: Vec<_> = parents.filter(|parent| parent.audience != Audience::Everyone).collect();
    if parents.is_empty() { Ok(false) } else { server.narrow(handle, &parents) }
}
