//! Giving each marked entity its counterpart in the engine.

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;
use sightline::Pose;

use super::departures::Departures;
use super::hierarchy::{Hierarchy, locate};
use super::{Server, Stage};
use crate::{Attributes, Class, Fault, NetId};

/// Replicates an entity's `Transform`, less its scale, and its registered components.
///
/// Its nearest replicated ancestor is its carrier, and while the engine refuses a carrier, nobody sees its
/// passengers. Its [`Class`], its [`NetId`] and the entries of its [`Attributes`] are read once, at the
/// first [`Write`](super::ServerSystems::Write). To clients, removing this or disabling the entity is a
/// despawn, unless that is undone before the next write.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Replicated;

/// The entity's counterpart in the engine. It isn't `Clone`, so that a cloned entity gets its own.
#[derive(Component)]
pub(super) struct Handle(pub(super) sightline::Entity);

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedLast, spawn.in_set(Stage::Spawn));
}

#[derive(QueryData)]
struct Newcomer {
    entity: Entity,
    marker: Ref<'static, Replicated>,
    net_id: Option<&'static NetId>,
    class: Option<&'static Class>,
    attributes: Option<&'static Attributes>,
}

impl NewcomerItem<'_, '_> {
    /// Later stages of the same write give it its carrier and its other properties.
    fn spawn(
        &self,
        world: &mut sightline::World,
        pose: Pose,
    ) -> sightline::Result<(sightline::Entity, NetId)> {
        let mut spawn = sightline::Spawn::at(pose);
        if let Some(net_id) = self.net_id {
            spawn = spawn.net_id(net_id.0);
        }
        if let Some(class) = self.class {
            spawn = spawn.class(world.class(class.name())?);
        }
        for (id, attribute, audience) in self.attributes.into_iter().flat_map(Attributes::entries) {
            spawn = spawn.attribute_for(audience, id, attribute);
        }
        let handle = world.spawn(spawn)?;
        Ok((handle, NetId(world.net_id(handle)?)))
    }
}

/// One that is refused is tried again on every step, and reported again only when it has moved.
fn spawn(
    newcomers: Query<Newcomer, (With<Transform>, Without<Handle>)>,
    hierarchy: Hierarchy,
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut commands: Commands,
) {
    let mut spawned = Vec::new();
    // Those with the game's own net ids go first, so that none of those is assigned to another.
    let with_id = |given| newcomers.iter().filter(move |newcomer| newcomer.net_id.is_some() == given);
    for newcomer in with_id(true).chain(with_id(false)) {
        let (entity, mut changed) = (newcomer.entity, newcomer.marker.is_changed());
        let result = locate(entity, &hierarchy, &mut changed).and_then(|place| {
            let (handle, net_id) =
                newcomer.spawn(server.world_mut(), place.pose).map_err(Fault::of(entity))?;
            Ok((entity, handle, net_id, place.awaited))
        });
        match result {
            Ok(newborn) => spawned.push(newborn),
            Err(Fault::Entity { error: sightline::Error::NetIdInUse(net_id), .. })
                if departures.handles().any(|handle| server.world().net_id(handle) == Ok(net_id)) => {}
            Err(fault) if changed => drop(faults.write(fault)),
            Err(_) => {}
        }
    }

    let accepted: EntityHashSet = spawned.iter().map(|&(entity, ..)| entity).collect();
    for (entity, handle, net_id, awaited) in spawned {
        // Without its handle it departs in this very write. That also covers one that another command
        // despawns ahead of the insert.
        departures.note(entity, handle);
        if awaited.iter().all(|carrier| accepted.contains(carrier)) {
            server.handles.insert(entity, handle);
            server.entities.insert(handle, entity);
            commands.entity(entity).try_insert((Handle(handle), net_id));
        }
    }
}
