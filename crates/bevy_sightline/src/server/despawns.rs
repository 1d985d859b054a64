//! Takes entities out of the engine. Change detection misses an entity that is gone, yet the changes of its last
//! step decide who hears its last events, so they are written here.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::SystemChangeTick;
use bevy_transform::components::Transform;

use super::ancestry::{Ancestor, Ancestry, StepLog};
use super::builtins::WrittenAudiences;
use super::properties::{
    ForAudience, Guild, InScope, Owner, Party, PawnOf, PropertyChanges, PropertyComponents,
};
use super::replicated::{Handle, ReplicationFilter};
use super::resource::Server;
use super::rides::board;
use super::suspended::Suspended;
use crate::attributes::Attributes;

/// Those that leave the engine in the next [`Stage::Despawn`].
#[derive(Resource, Default)]
pub(super) struct Despawns(BTreeMap<sightline::Entity, PendingDespawn>);

struct PendingDespawn {
    entity: Entity,
    /// Its last changes, which no query finds once it has lost its handle.
    changes: PropertyChanges,
    /// It and its ancestors, as they were when it lost its handle or else at the write.
    chain: Vec<Ancestor>,
}

impl Despawns {
    pub(super) fn add(&mut self, entity: Entity, handle: sightline::Entity) {
        self.0.insert(handle, PendingDespawn { entity, changes: Default::default(), chain: Vec::new() });
    }

    pub(super) fn contains(&self, handle: sightline::Entity) -> bool {
        self.0.contains_key(&handle)
    }

    pub(super) fn chains(&self) -> impl Iterator<Item = (sightline::Entity, &[Ancestor])> {
        self.0.iter().map(|(&handle, pending)| (handle, pending.chain.as_slice()))
    }

    pub(super) fn scope_changes(&self) -> impl Iterator<Item = (sightline::Entity, InScope)> {
        self.0.iter().filter_map(|(&handle, pending)| Some((handle, pending.changes.scope?)))
    }
}

impl PendingDespawn {
    /// Writes all but its carrier and its scope, which have to wait until every entity has alighted.
    fn write(&self, server: &mut Server, handle: sightline::Entity) -> sightline::Result<()> {
        let PropertyChanges { audience, owner, party, guild, .. } = self.changes;
        audience.map_or(Ok(()), |ForAudience(audience)| server.set_own_audience(handle, audience))?;
        let world = server.world_mut();
        owner.map_or(Ok(()), |Owner(player)| world.set_owner(handle, Some(player)))?;
        party.map_or(Ok(()), |Party(party)| world.set_party(handle, party))?;
        guild.map_or(Ok(()), |Guild(guild)| world.set_guild(handle, guild))?;
        if self.chain.len() > 1 { world.alight(handle) } else { Ok(()) }
    }
}

/// An entity loses its handle when it is despawned or stripped.
pub(super) fn note_lost_handle(
    removal: On<Remove, Handle>,
    handles: Query<&Handle>,
    (ancestry, server): (Ancestry, Res<Server>),
    mut despawns: ResMut<Despawns>,
) {
    let entity = removal.entity;
    if let Some(&Handle(handle)) = handles.get(entity).ok().filter(|it| server.entity(it.0).is_some()) {
        let (changes, chain) = (ancestry.changes(entity), ancestry.chain(entity).collect());
        despawns.0.insert(handle, PendingDespawn { entity, changes, chain });
    }
}

/// Finds those that are unmarked or disabled, without a look at the rest.
pub(super) fn find_unmarked(
    archetypes: &Archetypes,
    (filter, id): (ReplicationFilter, ComponentIdFor<Handle>),
    handles: Query<(Entity, &Handle)>,
    mut despawns: ResMut<Despawns>,
) {
    let unmarked = archetypes.iter().filter(|it| it.contains(id.get()) && !filter.should_replicate(it));
    for (entity, handle) in handles.iter_many(unmarked.flat_map(|it| it.entities()).map(|it| it.id())) {
        despawns.add(entity, handle.0);
    }
}

/// The engine refuses these changes only if the game has despawned the entity there, which is no fault.
pub(super) fn write(despawns: Res<Despawns>, mut server: ResMut<Server>) {
    despawns.0.iter().for_each(|(&handle, pending)| _ = pending.write(&mut server, handle));
}

/// Unlike an entity that stays, one that is despawned boards a carrier that is despawned too.
pub(super) fn board_carriers(
    handles: Query<&Handle>,
    ancestry: Ancestry,
    mut despawns: ResMut<Despawns>,
    mut server: ResMut<Server>,
) {
    for (&handle, PendingDespawn { entity, chain, .. }) in &mut despawns.0 {
        if handles.get(*entity).is_ok_and(|current| current.0 == handle) {
            *chain = ancestry.chain(*entity).collect();
        }
        let mut parents = chain.iter().skip(1).take_while(|ancestor| !ancestor.is_missing(&server));
        if let Some(carrier) = parents.find_map(|ancestor| ancestor.handle(&server)) {
            // If it can't, the carrier narrows its audience as any other parent does.
            let _ = board(server.world_mut(), handle, carrier);
        }
    }
}

pub(super) fn despawn(
    survivors: Query<(&Handle, Option<&Transform>, Has<ChildOf>, Option<&PawnOf>)>,
    mut despawns: ResMut<Despawns>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    let mut pending: Vec<_> = std::mem::take(&mut despawns.0).into_iter().collect();
    // Passengers go first, since a carrier's despawn would set them down outside its audience.
    let carriers = |handle| successors(Some(handle), |&it| server.world().carrier(it).ok()?).count();
    pending.sort_by_cached_key(|&(handle, _)| Reverse(carriers(handle)));
    for (handle, PendingDespawn { entity, .. }) in pending {
        let survivor = survivors.get(entity).ok().filter(|(current, ..)| current.0 == handle);
        if let Some((_, transform, is_child, pawn_of)) = survivor {
            let viewer = pawn_of.map(|it| it.0);
            if let Ok(suspended) = Suspended::of(&server, handle, is_child, transform.copied(), viewer) {
                commands.entity(entity).try_insert(suspended);
            }
            commands.entity(entity).try_remove::<Handle>();
        }
        server.despawn(entity, handle);
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Stripped {
    handle: Option<&'static Handle>,
    suspended: Option<&'static Suspended>,
    written: &'static mut WrittenAudiences,
    stated: PropertyComponents,
    is_child: Has<ChildOf>,
    transform: Option<Ref<'static, Transform>>,
    pawn_of: Option<&'static PawnOf>,
}

/// `clear` and `retain` strip the plugin's private components along with the game's. What the game has set in the
/// engine must outlast that, so the entity is suspended.
///
/// Every entity that has replicated has `WrittenAudiences`, which only stripping or a despawn removes.
pub(super) fn suspend_stripped(
    removal: On<Remove, WrittenAudiences>,
    mut entities: Query<Stripped>,
    (server, log, ticks): (Res<Server>, Res<StepLog>, SystemChangeTick),
    mut commands: Commands,
) {
    let (Some(_), Ok(mut it)) = (removal.trigger().new_archetype, entities.get_mut(removal.entity)) else {
        return;
    };
    let (began, now) = (log.began, ticks.this_run());
    let suspended = it.suspended.cloned().or_else(|| {
        let written = it.transform.filter(|it| !it.last_changed().is_newer_than(began, now));
        let (transform, pawn_of) = (written.map(|it| *it), it.pawn_of.map(|it| it.0));
        let mut suspended = Suspended::of(&server, it.handle?.0, it.is_child, transform, pawn_of).ok()?;
        log.replay_removals(removal.entity, &mut suspended);
        Some(suspended)
    });
    let Some(mut suspended) = suspended else { return };
    let (before, written) = (it.stated.all(), std::mem::take(&mut *it.written));
    let properties = suspended.properties.with(it.stated.between(began, now));
    commands.entity(removal.entity).queue_silenced(move |mut entity: EntityWorldMut| {
        let after = entity.get_components::<PropertyComponents>().map(|it| it.all()).unwrap_or_default();
        suspended.properties = properties.without(before, after);
        suspended.are_attributes_stripped = !entity.contains::<Attributes>();
        entity.insert((suspended, written));
    });
}
