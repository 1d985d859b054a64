//! Giving each marked entity its counterpart in the engine.

use bevy_app::prelude::*;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;
use sightline::{Pose, Spawn};

use super::departures::Departures;
use super::disabling::{Marks, Unfiltered};
use super::dormancy::Dormant;
use super::hierarchy::Hierarchy;
use super::profile::{Profile, Stated};
use super::{Server, Stage};
use crate::fault::report;
use crate::{Attributes, Class, Fault, NetId};

/// Replicates an entity's `Transform`, less its scale, and its registered components.
///
/// Its nearest replicated ancestor is its carrier, and while the engine refuses a carrier, nobody sees its
/// passengers. Its [`Class`], its [`NetId`] and the entries of its [`Attributes`] are read once, at the
/// first [`Write`](super::ServerSystems::Write). To clients, removing this or disabling the entity is a
/// despawn, unless that is undone before the next write. It comes back with all that was set on it.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Replicated;

/// The entity's counterpart in the engine. It isn't `Clone`, so that a cloned entity gets its own.
#[derive(Component)]
pub(super) struct Handle(pub(super) sightline::Entity);

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(Stage::Spawn, spawn);
}

#[derive(QueryData)]
struct Newcomer {
    entity: Entity,
    archetype: &'static Archetype,
    marker: Ref<'static, Replicated>,
    transform: &'static Transform,
    is_child: Has<ChildOf>,
    net_id: Option<&'static NetId>,
    class: Option<&'static Class>,
    attributes: Option<&'static Attributes>,
    stated: Stated,
    dormant: Option<&'static Dormant>,
}

impl NewcomerItem<'_, '_> {
    /// Later stages of the same write give it its carrier and its components.
    fn spawn(
        &self,
        world: &mut sightline::World,
        pose: Pose,
    ) -> sightline::Result<(sightline::Entity, NetId)> {
        let spawn = match self.dormant {
            Some(dormant) if !self.is_child => dormant.spawn_as_root(world, self.transform, pose),
            _ => Spawn::at(pose),
        };
        let Profile { audience, owner, party, guild, scope } =
            self.dormant.map_or_else(|| Profile::PUBLIC.with(self.stated.all()), |dormant| dormant.profile);
        let mut spawn = self.add_attributes(spawn).audience(audience).party(party).guild(guild).scope(scope);
        if let Some(owner) = owner {
            spawn = spawn.owner(owner);
        }
        if let Some(net_id) = self.net_id {
            spawn = spawn.net_id(net_id.0);
        }
        if let Some(class) = self.class {
            spawn = spawn.class(world.class(class.name())?);
        }
        let handle = world.spawn(spawn)?;
        Ok((handle, NetId(world.net_id(handle)?)))
    }

    /// An entry that it had before keeps its audience. If the component's has changed since, a later stage sees that.
    fn add_attributes(&self, spawn: Spawn) -> Spawn {
        let former = self.dormant.map_or(&[][..], |dormant| &dormant.attributes);
        let add = |spawn: Spawn, (id, value, audience)| {
            let kept = former.binary_search_by_key(&id, |entry| entry.0).map(|at| former[at].2);
            spawn.attribute_for(kept.unwrap_or(audience), id, value)
        };
        match self.attributes {
            Some(attributes) => attributes.entries().fold(spawn, add),
            None if self.dormant.is_some_and(|dormant| dormant.is_blank) => spawn,
            None => former.iter().copied().fold(spawn, add),
        }
    }
}

/// One that is refused is tried again on every step, and reported again only when it has moved.
fn spawn(
    newcomers: Query<Newcomer, (Without<Handle>, Without<Disabled>)>,
    (hierarchy, marks): (Hierarchy, Marks),
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut commands: Commands,
) {
    let mut spawned = Vec::new();
    // Those with the game's own net ids go first, so that none of those is assigned to another.
    let with_id = |given| newcomers.iter().filter(move |newcomer| newcomer.net_id.is_some() == given);
    for newcomer in with_id(true).chain(with_id(false)).filter(|it| marks.should_replicate(it.archetype)) {
        let (entity, mut changed) = (newcomer.entity, newcomer.marker.is_changed());
        let result = hierarchy.locate(entity, &mut changed).and_then(|place| {
            let (handle, net_id) =
                newcomer.spawn(server.world_mut(), place.pose).map_err(Fault::of(entity))?;
            Ok((entity, handle, net_id, place.awaited, newcomer.dormant))
        });
        match result {
            Ok(newborn) => spawned.push(newborn),
            Err(Fault::Entity { error: sightline::Error::NetIdInUse(net_id), .. })
                if server.world().find(net_id).is_some_and(|holder| departures.contains(holder)) => {}
            Err(fault) if changed => drop(faults.write(fault)),
            Err(_) => {}
        }
    }

    let accepted: EntityHashSet = spawned.iter().map(|&(entity, ..)| entity).collect();
    for (entity, handle, net_id, awaited, dormant) in spawned {
        if !awaited.iter().all(|carrier| accepted.contains(carrier)) {
            departures.add(entity, handle);
            continue;
        }
        server.handles.insert(entity, handle);
        server.entities.insert(handle, entity);
        let restored = dormant.map_or(Ok(()), |dormant| dormant.restore(&mut server, handle));
        report(&mut faults, restored.map_err(Fault::of(entity)));
        // Another newcomer's observers may despawn it first.
        commands.queue(move |world: &mut World| match world.get_entity_mut(entity) {
            Ok(mut newborn) => _ = newborn.remove::<Dormant>().insert((Handle(handle), net_id)),
            Err(_) => world.resource_mut::<Departures>().add(entity, handle),
        });
    }
}
