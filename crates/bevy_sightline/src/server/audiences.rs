//! A parent hides its children, whether or not it is replicated. The engine sees to that for carriers. The
//! audiences of the other parents narrow the one that the child has in the engine.

use std::collections::HashMap;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sightline::Audience;

use super::ancestry::{Ancestry, Link, Step};
use super::departures::Departures;
use super::disabling::Unfiltered;
use super::lifecycle::Handle;
use super::profile::Profile;
use super::{Server, Stage};
use crate::Fault;

const NOBODY: Audience = Audience::Cleared(0);

/// The entities that have a parent with an audience between them and their carriers.
#[derive(Debug, Default)]
pub(super) struct Narrowings(HashMap<sightline::Entity, Narrowing>);

#[derive(Clone, Copy, Debug)]
struct Narrowing {
    own: Audience,
    /// If the engine has another, the game has set that there, and it is the entity's own.
    written: Audience,
    is_exact: bool,
    /// Whether this write has found the parent again.
    is_current: bool,
}

impl Server {
    pub(super) fn profile(&self, handle: sightline::Entity) -> sightline::Result<Profile> {
        let (world, audience) = (self.world(), self.world().audience(handle)?);
        let narrowing = self.narrowings.0.get(&handle).filter(|it| it.written == audience);
        Ok(Profile {
            audience: narrowing.map_or(audience, |it| it.own),
            owner: world.owner(handle)?,
            party: world.party(handle)?,
            guild: world.guild(handle)?,
            scope: world.scope(handle)?,
        })
    }

    /// Its parents narrow it later in the same write.
    pub(super) fn set_own_audience(
        &mut self,
        handle: sightline::Entity,
        own: Audience,
    ) -> sightline::Result<()> {
        self.narrowings.0.remove(&handle);
        self.world_mut().set_audience(handle, own)
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(Stage::Audiences, write);
}

fn write(
    children: Query<(Entity, &Handle), With<ChildOf>>,
    living: Query<()>,
    (ancestry, step, departures): (Ancestry, Res<Step>, Res<Departures>),
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    for (entity, handle) in &children {
        if narrow(&mut server, handle.0, ancestry.chain(entity, &step).skip(1), &[]) == Ok(true) {
            faults.write(Fault::Audiences(entity));
        }
    }
    for (handle, chain) in departures.chains() {
        // It is stale if the game has despawned it in the engine.
        let _ = narrow(&mut server, handle, chain.iter().copied().skip(1), &[]);
    }
    for (handle, _) in departures.chains() {
        if server.entity(handle).is_some_and(|entity| living.contains(entity)) {
            let passengers = server.world().passengers(handle).into_iter().flatten();
            let staying: Vec<_> = passengers.filter(|&it| !departures.contains(it)).collect();
            staying.into_iter().for_each(|passenger| _ = server.strand(passenger));
        }
    }
    for (handle, berth) in std::mem::take(&mut server.berths) {
        let entity = server.entity(handle);
        let carrier = server.handle(berth.carrier).ok().filter(|&it| !departures.contains(it));
        let is_free = !living.contains(berth.carrier) || entity.is_some_and(|it| children.contains(it));
        if !is_free && berth.wait(server.world_mut(), handle, carrier) == Ok(true) {
            if narrow(&mut server, handle, ancestry.chain(berth.carrier, &step), &berth.above) == Ok(true) {
                faults.write_batch(entity.map(Fault::Audiences));
            }
            server.berths.insert(handle, berth);
        }
    }
    let Server { engine, narrowings, .. } = &mut *server;
    narrowings.0.retain(|&handle, narrowing| {
        if !narrowing.is_current && engine.world().audience(handle) == Ok(narrowing.written) {
            let _ = engine.world_mut().set_audience(handle, narrowing.own);
        }
        std::mem::take(&mut narrowing.is_current)
    });
}

/// Returns whether it has just become hidden from some whom it and its parents all admit.
fn narrow(
    server: &mut Server,
    handle: sightline::Entity,
    parents: impl Iterator<Item = Link>,
    former_carriers: &[Profile],
) -> sightline::Result<bool> {
    let carrier = server.world().carrier(handle)?;
    let parents = parents.take_while(|link| carrier.is_none() || link.handle(server) != carrier);
    let parents = parents.map(|link| match link.is_awaited(server) {
        // What the game's authorizer would say of it is unknown.
        true => Profile { audience: NOBODY, ..Profile::PUBLIC },
        false => link.profile(server),
    });
    let parents = parents.chain(former_carriers.iter().copied());
    let parents: Vec<_> = parents.filter(|parent| parent.audience != Audience::Everyone).collect();
    if parents.is_empty() {
        return Ok(false);
    }
    let child = server.profile(handle)?;
    let limits = parents.iter().map(|parent| restate(parent, &child));
    let written = limits.clone().fold(child.audience, |audience, (limit, _)| common(audience, limit));
    let is_exact = written == child.audience || limits.clone().any(|limit| limit == (written, true));
    let narrowing = Narrowing { own: child.audience, written, is_exact, is_current: true };
    let former = server.narrowings.0.insert(handle, narrowing);
    server.world_mut().set_audience(handle, written)?;
    Ok(!is_exact && former.is_none_or(|former| former.is_exact))
}

/// An audience for the child that is within the parent's, and whether it is all of that. The engine judges
/// it by the child's owner and party.
fn restate(parent: &Profile, child: &Profile) -> (Audience, bool) {
    let (same_owner, same_party) = (parent.owner == child.owner, parent.party == child.party);
    match parent.audience {
        Audience::Cleared(_) => (parent.audience, true),
        Audience::Party if (same_owner || child.owner.is_none()) && (same_party || child.party == 0) => {
            (Audience::Party, same_owner && same_party)
        }
        Audience::Party | Audience::Owner if same_owner => {
            (Audience::Owner, parent.audience == Audience::Owner)
        }
        _ => (NOBODY, false),
    }
}

/// The widest audience that is within both.
fn common(one: Audience, other: Audience) -> Audience {
    match (one, other) {
        (Audience::Cleared(one), Audience::Cleared(other)) => Audience::Cleared(one & other),
        _ if one.is_within(other) => one,
        _ if other.is_within(one) => other,
        _ => NOBODY,
    }
}
