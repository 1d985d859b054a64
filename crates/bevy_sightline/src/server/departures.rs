//! An entity's last write. Change detection misses what is gone, yet the changes of its last step decide
//! who hears its last events.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;

use bevy_app::prelude::*;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::{SystemChangeTick, SystemParam};
use sightline::{Audience, Scope};

use super::hierarchy::MAX_ANCESTORS;
use super::lifecycle::Handle;
use super::poses::board;
use super::scopes::Moves;
use super::{ForAudience, Guild, InScope, Owner, Party, Replicated, Server, Stage};

const NOBODY: Audience = Audience::Cleared(0);

#[derive(Resource, Default)]
pub(super) struct Departures {
    /// Those that may have stopped replicating, as they were when that was last noted.
    noted: BTreeMap<sightline::Entity, (Entity, Changes)>,
    /// The parents that have been despawned since the last write.
    lost_links: EntityHashMap<Link>,
    last_write: Tick,
    /// Those whose last changes are written.
    ready: Vec<(Entity, sightline::Entity)>,
}

impl Departures {
    /// It departs in the next [`Stage::Despawn`], unless it is marked and has this handle by then.
    pub(super) fn note(&mut self, entity: Entity, handle: sightline::Entity) {
        self.noted.insert(handle, (entity, Changes::default()));
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = sightline::Entity> {
        self.noted.keys().copied()
    }
}

/// What is unchanged is left out, since the game may have overruled it in the engine.
#[derive(Default)]
struct Changes {
    audience: Option<ForAudience>,
    owner: Option<Owner>,
    party: Option<Party>,
    guild: Option<Guild>,
    scope: Option<InScope>,
    /// If it has a parent: its carrier, if any.
    carrier: Option<Option<Entity>>,
}

impl Changes {
    /// All but the boarding, which has to wait until every leaver has alighted.
    fn write(
        &self,
        world: &mut sightline::World,
        handle: sightline::Entity,
        moves: &mut Moves,
    ) -> sightline::Result<()> {
        self.audience.map_or(Ok(()), |ForAudience(audience)| world.set_audience(handle, audience))?;
        self.owner.map_or(Ok(()), |Owner(player)| world.set_owner(handle, Some(player)))?;
        self.party.map_or(Ok(()), |Party(party)| world.set_party(handle, party))?;
        self.guild.map_or(Ok(()), |Guild(guild)| world.set_guild(handle, guild))?;
        moves.0.extend(self.scope.map(|InScope(scope)| (handle, scope)));
        self.carrier.map_or(Ok(()), |_| world.alight(handle))
    }
}

#[derive(Clone, Copy)]
struct Link {
    parent: Option<Entity>,
    is_carrier: bool,
}

#[derive(QueryData)]
struct Standing {
    handle: Option<&'static Handle>,
    parent: Option<&'static ChildOf>,
    is_marked: Has<Replicated>,
    is_disabled: Has<Disabled>,
    audience: Option<Ref<'static, ForAudience>>,
    owner: Option<Ref<'static, Owner>>,
    party: Option<Ref<'static, Party>>,
    guild: Option<Ref<'static, Guild>>,
    scope: Option<Ref<'static, InScope>>,
}

/// Reads what decides who sees an entity.
#[derive(SystemParam)]
struct Standings<'w, 's> {
    all: Query<'w, 's, Standing, Allow<Disabled>>,
    ticks: SystemChangeTick,
}

impl Standings<'_, '_> {
    fn link(&self, entity: Entity) -> Option<Link> {
        let it = self.all.get(entity).ok()?;
        let is_carrier = it.handle.is_some() || (it.is_marked && !it.is_disabled);
        Some(Link { parent: it.parent.map(ChildOf::parent), is_carrier })
    }

    fn changes(&self, entity: Entity, departures: &Departures) -> Option<(sightline::Entity, Changes)> {
        fn changed<C: Copy>(component: Option<Ref<C>>, [since, now]: [Tick; 2]) -> Option<C> {
            component.filter(|it| it.last_changed().is_newer_than(since, now)).map(|it| *it)
        }
        let (it, step) = (self.all.get(entity).ok()?, [departures.last_write, self.ticks.this_run()]);
        let &Handle(handle) = it.handle?;
        let link = |entity| self.link(entity).or_else(|| departures.lost_links.get(&entity).copied());
        let carrier_from = |parent: &ChildOf| {
            let mut ancestors = successors(Some(parent.parent()), |&it| link(it)?.parent).take(MAX_ANCESTORS);
            ancestors.find(|&it| link(it).is_some_and(|link| link.is_carrier))
        };
        let changes = Changes {
            audience: changed(it.audience, step),
            owner: changed(it.owner, step),
            party: changed(it.party, step),
            guild: changed(it.guild, step),
            scope: changed(it.scope, step),
            carrier: it.parent.map(carrier_from),
        };
        Some((handle, changes))
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Departures>()
        .add_observer(note::<Remove, (Replicated, Handle)>)
        .add_observer(note::<Add, Disabled>)
        .add_observer(keep_link)
        .add_systems(FixedLast, (write.in_set(Stage::Departures), despawn.in_set(Stage::Despawn)));
}

fn note<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    standings: Standings,
    mut departures: ResMut<Departures>,
) {
    let entity = event.event_target();
    if let Some((handle, changes)) = standings.changes(entity, &departures) {
        departures.noted.insert(handle, (entity, changes));
    }
}

/// Bevy despawns a parent before its children.
fn keep_link(despawn: On<Despawn, Children>, standings: Standings, mut departures: ResMut<Departures>) {
    departures.lost_links.extend(standings.link(despawn.entity).map(|link| (despawn.entity, link)));
}

/// The engine refuses a leaver's changes only if the game has despawned it there, which is no fault.
fn write(
    staying: Query<&Handle, With<Replicated>>,
    standings: Standings,
    mut departures: ResMut<Departures>,
    mut moves: ResMut<Moves>,
    mut server: ResMut<Server>,
) {
    let mut boarding = Vec::new();
    for (handle, (entity, noted)) in std::mem::take(&mut departures.noted) {
        if staying.get(entity).is_ok_and(|current| current.0 == handle) {
            continue;
        }
        // One that is only disabled or unmarked may have changed since it was noted.
        let latest = standings.changes(entity, &departures).filter(|&(current, _)| current == handle);
        let changes = latest.map_or(noted, |(_, changes)| changes);
        let _ = changes.write(server.world_mut(), handle, &mut moves);
        boarding.extend(changes.carrier.flatten().map(|carrier| (handle, server.handle(carrier).ok())));
        departures.ready.push((entity, handle));
    }
    let world = server.world_mut();
    for (handle, carrier) in boarding {
        // Who may see a carrier that is not in the engine is unknown.
        if carrier.is_none_or(|carrier| board(world, handle, carrier).is_err()) {
            let _ = world.set_audience(handle, NOBODY);
        }
    }
    departures.lost_links.clear();
    departures.last_write = standings.ticks.this_run();
}

fn despawn(
    scopes: Query<Option<&InScope>, (With<Handle>, Allow<Disabled>)>,
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    // Passengers go first, since a carrier's despawn would set them down outside its audience.
    let carriers = |handle| successors(Some(handle), |&it| server.world().carrier(it).ok()?).count();
    departures.ready.sort_by_cached_key(|&(_, handle)| Reverse(carriers(handle)));
    for (entity, handle) in departures.ready.drain(..) {
        // One that comes back must not lose a scope that it has from a carrier, or through the engine.
        if let (Ok(stated), Ok(scope)) = (scopes.get(entity), server.world().scope(handle))
            && server.handle(entity) == Ok(handle)
            && stated.map_or(Scope::PUBLIC, |stated| stated.0) != scope
        {
            commands.entity(entity).try_insert(InScope(scope));
        }
        // It is stale if the game has despawned it in the engine, or if this is its `Handle` following it.
        let _ = server.world_mut().despawn(handle);
        server.entities.remove(&handle);
        if server.handle(entity) == Ok(handle) {
            server.handles.remove(&entity);
            commands.entity(entity).try_remove::<Handle>();
        }
    }
}
