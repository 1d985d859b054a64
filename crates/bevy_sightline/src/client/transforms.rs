//! Smooth poses become transforms.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::resource::Client;
use crate::identity::NetId;
use crate::scale::{from_pose, stretch};

pub(super) fn update(world: &mut World) {
    let entities: Vec<_> = world.resource::<Client>().entities().map(|(_, entity)| entity).collect();
    for entity in entities {
        // One that has no transform yet gets it when it becomes a marker.
        if world.get::<Transform>(entity).is_some() {
            place(world, entity);
        }
    }
}

pub(super) fn place(world: &mut World, entity: Entity) {
    transform(world, entity).into_iter().for_each(|placed| put(world, entity, placed));
}

/// Leaves the scale to the game, and a transform at rest unchanged.
pub(super) fn put(world: &mut World, entity: Entity, placed: Transform) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    match entity.get_mut::<Transform>() {
        Some(mut transform) => drop(transform.set_if_neq(placed.with_scale(transform.scale))),
        None => drop(entity.insert(placed)),
    }
}

fn transform(world: &World, entity: Entity) -> Option<Transform> {
    let (client, &NetId(net_id)) = (world.resource::<Client>(), world.get(entity)?);
    let Some(replica) = client.replica(net_id) else {
        return client.marker(net_id).map(|marker| from_pose(marker.pose()));
    };
    let parent = world.get::<ChildOf>(entity).map(ChildOf::parent);
    if parent.is_none() || parent != replica.carrier().and_then(|carrier| client.find(carrier.net_id())) {
        return Some(from_pose(replica.pose()));
    }
    // The offset is in metres, and Bevy will multiply it by whatever scale the game gives the carriers.
    let mut local = from_pose(replica.local_pose());
    let mut frame = Transform::IDENTITY;
    let carriers = std::iter::successors(replica.carrier(), |carrier| carrier.carrier());
    let inverse_scales = carriers.filter_map(|carrier| {
        let inverse = frame.with_scale(world.get::<Transform>(client.find(carrier.net_id())?)?.scale.recip());
        frame.rotate(from_pose(carrier.local_pose()).rotation);
        Some(inverse).filter(|it| it.scale.is_finite() && it.scale.to_array() != [1.0; 3])
    });
    inverse_scales.collect::<Vec<_>>().iter().rev().for_each(|inverse| stretch(&mut local, inverse));
    Some(local)
}
