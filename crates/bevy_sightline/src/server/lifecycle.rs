//! Giving each marked entity its counterpart in the engine, and taking that away again.

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;

use super::{Server, Stage, poses};
use crate::{Attributes, Class, Fault, NetId};

/// Replicates an entity's `Transform`, less its scale, and its registered components.
///
/// Its nearest replicated ancestor is its carrier. Its [`Class`], its [`NetId`] and the entries of its
/// [`Attributes`] are read once, at the first [`Write`](super::ServerSystems::Write). To clients,
/// removing this or disabling the entity is a despawn, unless that is undone before the next write.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct Replicated;

/// The entity's counterpart in the engine. It isn't `Clone`, so that a cloned entity gets its own.
#[derive(Component)]
pub(super) struct Handle(pub(super) sightline::Entity);

/// Those that may have stopped replicating since the last write.
#[derive(Resource, Default)]
struct Departures(Vec<(Entity, sightline::Entity)>);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Departures>()
        .add_observer(note_departure::<Remove, (Replicated, Handle)>)
        .add_observer(note_departure::<Add, Disabled>)
        .add_systems(FixedLast, (spawn.in_set(Stage::Spawn), despawn.in_set(Stage::Despawn)));
}

#[derive(QueryData)]
struct Newcomer {
    entity: Entity,
    marker: Ref<'static, Replicated>,
    transform: Ref<'static, Transform>,
    net_id: Option<&'static NetId>,
    class: Option<&'static Class>,
    attributes: Option<&'static Attributes>,
}

impl NewcomerItem<'_, '_> {
    /// Later stages of the same write give it its carrier and its other properties.
    fn spawn(&self, world: &mut sightline::World) -> sightline::Result<(sightline::Entity, NetId)> {
        let mut spawn = sightline::Spawn::at(poses::pose(&self.transform));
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
    newcomers: Query<Newcomer, Without<Handle>>,
    departures: Res<Departures>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut commands: Commands,
) {
    // Those with the game's own net ids go first, so that none of those is assigned to another.
    let with_id = |given| newcomers.iter().filter(move |newcomer| newcomer.net_id.is_some() == given);
    for newcomer in with_id(true).chain(with_id(false)) {
        let entity = newcomer.entity;
        match newcomer.spawn(server.world_mut()) {
            Ok((handle, net_id)) => {
                server.handles.insert(entity, handle);
                server.entities.insert(handle, entity);
                commands.entity(entity).try_insert((Handle(handle), net_id));
            }
            Err(sightline::Error::NetIdInUse(net_id))
                if departures.0.iter().any(|&(_, handle)| server.world().net_id(handle) == Ok(net_id)) => {}
            Err(error) if newcomer.marker.is_changed() || newcomer.transform.is_changed() => {
                faults.write(Fault::Entity { entity, error });
            }
            Err(_) => {}
        }
    }
}

fn note_departure<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    handles: Query<&Handle, Allow<Disabled>>,
    mut departures: ResMut<Departures>,
) {
    let entity = event.event_target();
    departures.0.extend(handles.get(entity).map(|handle| (entity, handle.0)));
}

fn despawn(
    staying: Query<&Handle, With<Replicated>>,
    mut departures: ResMut<Departures>,
    mut server: ResMut<Server>,
    mut commands: Commands,
) {
    for (entity, handle) in departures.0.drain(..) {
        if staying.get(entity).is_ok_and(|current| current.0 == handle) {
            continue;
        }
        // It is stale if it was noted twice, or if the game has despawned it in the engine.
        let _ = server.world_mut().despawn(handle);
        server.entities.remove(&handle);
        if server.handle(entity) == Ok(handle) {
            server.handles.remove(&entity);
            commands.entity(entity).try_remove::<Handle>();
        }
    }
}
