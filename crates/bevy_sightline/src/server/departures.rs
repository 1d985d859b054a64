//! An entity's last write. Change detection misses what is gone, yet the changes of its last step decide
//! who hears its last events.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;

use bevy_app::prelude::*;
use bevy_ecs::archetype::Archetypes;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::ancestry::{Ancestry, Link, Step};
use super::disabling::{Marks, Unfiltered};
use super::dormancy::Dormant;
use super::lifecycle::Handle;
use super::poses::board;
use super::profile::Changes;
use super::scopes::Moves;
use super::{ForAudience, Guild, InScope, Owner, Party, PawnOf, Server, Stage};

/// Those that leave the engine in the next [`Stage::Despawn`].
#[derive(Resource, Default)]
pub(super) struct Departures(BTreeMap<sightline::Entity, Departure>);

struct Departure {
    entity: Entity,
    /// Those that no query finds, since it has lost its handle.
    changes: Changes,
    /// It and its ancestors, as they were when it lost its handle or else at the write.
    chain: Vec<Link>,
}

impl Departures {
    pub(super) fn add(&mut self, entity: Entity, handle: sightline::Entity) {
        self.0.insert(handle, Departure { entity, changes: Changes::default(), chain: Vec::new() });
    }

    pub(super) fn contains(&self, handle: sightline::Entity) -> bool {
        self.0.contains_key(&handle)
    }

    pub(super) fn chains(&self) -> impl Iterator<Item = (sightline::Entity, &[Link])> {
        self.0.iter().map(|(&handle, departure)| (handle, departure.chain.as_slice()))
    }
}

impl Departure {
    /// All but the boarding, which has to wait until every leaver has alighted.
    fn write(
        &self,
        server: &mut Server,
        handle: sightline::Entity,
        moves: &mut Moves,
    ) -> sightline::Result<()> {
        let Changes { audience, owner, party, guild, scope } = self.changes;
        audience.map_or(Ok(()), |ForAudience(audience)| server.set_own_audience(handle, audience))?;
        let world = server.world_mut();
        owner.map_or(Ok(()), |Owner(player)| world.set_owner(handle, Some(player)))?;
        party.map_or(Ok(()), |Party(party)| world.set_party(handle, party))?;
        guild.map_or(Ok(()), |Guild(guild)| world.set_guild(handle, guild))?;
        moves.0.extend(scope.map(|InScope(scope)| (handle, scope)));
        if self.chain.len() > 1 { world.alight(handle) } else { Ok(()) }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Departures>()
        .observe_all(note_loss)
        .add_to_stage(Stage::Prepare, find_unmarked)
        .add_to_stage(Stage::Components, write)
        .add_to_stage(Stage::Departures, board_carriers)
        .add_to_stage(Stage::Despawn, despawn);
}

/// It is despawned or cleared.
fn note_loss(
    removal: On<Remove, Handle>,
    handles: Query<&Handle>,
    (ancestry, step, server): (Ancestry, Res<Step>, Res<Server>),
    mut departures: ResMut<Departures>,
) {
    let entity = removal.entity;
    if let Some(&Handle(handle)) = handles.get(entity).ok().filter(|it| server.entity(it.0).is_some()) {
        let (changes, chain) = (ancestry.changes(entity, &step), ancestry.chain(entity, &step).collect());
        departures.0.insert(handle, Departure { entity, changes, chain });
    }
}

/// Finds those that are unmarked or disabled, without a look at the rest.
fn find_unmarked(
    archetypes: &Archetypes,
    (marks, handle_id): (Marks, ComponentIdFor<Handle>),
    handles: Query<(Entity, &Handle)>,
    mut departures: ResMut<Departures>,
) {
    let unmarked = archetypes.iter().filter(|it| it.contains(handle_id.get()) && !marks.should_replicate(it));
    for (entity, handle) in handles.iter_many(unmarked.flat_map(|it| it.entities()).map(|it| it.id())) {
        departures.add(entity, handle.0);
    }
}

/// The engine refuses a leaver's changes only if the game has despawned it there, which is no fault.
fn write(departures: Res<Departures>, mut moves: ResMut<Moves>, mut server: ResMut<Server>) {
    departures.0.iter().for_each(|(&handle, departure)| _ = departure.write(&mut server, handle, &mut moves));
}

/// Unlike those that stay, a leaver boards a carrier that leaves too.
fn board_carriers(
    handles: Query<&Handle>,
    (ancestry, step): (Ancestry, Res<Step>),
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
) {
    for (&handle, Departure { entity, chain, .. }) in &mut departures.0 {
        if handles.get(*entity).is_ok_and(|current| current.0 == handle) {
            *chain = ancestry.chain(*entity, &step).collect();
        }
        let mut parents = chain.iter().skip(1).take_while(|link| !link.is_awaited(&server));
        if let Some(carrier) = parents.find_map(|link| link.handle(&server)) {
            // If it can't, the carrier narrows its audience as any other parent does.
            let _ = board(server.world_mut(), handle, carrier);
        }
    }
}

fn despawn(
    survivors: Query<(&Handle, Option<&Transform>, Has<ChildOf>, Option<&PawnOf>)>,
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    let mut leavers: Vec<_> = std::mem::take(&mut departures.0).into_iter().collect();
    // Passengers go first, since a carrier's despawn would set them down outside its audience.
    let carriers = |handle| successors(Some(handle), |&it| server.world().carrier(it).ok()?).count();
    leavers.sort_by_cached_key(|&(handle, _)| Reverse(carriers(handle)));
    for (handle, Departure { entity, .. }) in leavers {
        if let Some((_, transform, is_child, pawn_of)) =
            survivors.get(entity).ok().filter(|it| it.0.0 == handle)
        {
            if let Ok(dormant) =
                Dormant::of(&server, handle, is_child, transform.copied(), pawn_of.map(|it| it.0))
            {
                commands.entity(entity).try_insert(dormant);
            }
            commands.entity(entity).try_remove::<Handle>();
        }
        // It is stale if the game has despawned it in the engine.
        let _ = server.world_mut().despawn(handle);
        server.entities.remove(&handle);
        if server.handle(entity) == Ok(handle) {
            server.handles.remove(&entity);
        }
    }
}
