//! Transforms become poses, and parents become carriers.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::Pose;

use super::deferred::CallQueue;
use super::despawns::Despawns;
use super::hierarchy::{Hierarchy, pose};
use super::replicated::{Handle, ReplicationFilter};
use super::resource::Server;
use super::rides::board;
use crate::fault::{Fault, report};

/// Trigger this on the server, and clients snap to the `Transform` that the entity has at the next tick.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct Teleport(pub Entity);

pub(super) fn teleport(teleport: On<Teleport>, mut calls: ResMut<CallQueue>) {
    let Teleport(entity) = *teleport;
    calls.push(move |server| {
        let (handle, world) = (server.handle(entity)?, server.world_mut());
        world.pose(handle).and_then(|pose| world.teleport(handle, pose)).map_err(Fault::of(entity))
    });
}

/// Without a parent, the same transform is another pose.
pub(super) fn touch_new_root(removal: On<Remove, ChildOf>, mut roots: Query<&mut Transform, With<Handle>>) {
    if let Ok(mut transform) = roots.get_mut(removal.entity) {
        transform.set_changed();
    }
}

pub(super) fn write_roots(
    moved: Query<(Entity, &Handle, &Transform), (Changed<Transform>, Without<ChildOf>)>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    moved.iter().for_each(|(entity, handle, transform)| {
        report(&mut faults, world.set_pose(handle.0, pose(transform)).map_err(Fault::of(entity)));
    });
}

pub(super) struct Boarding {
    entity: Entity,
    handle: sightline::Entity,
    carrier: sightline::Entity,
    pose: Pose,
}

/// Any ancestor's move, scale, parent or marker bears on a child, so each is placed anew and compared.
/// It is reported only when one of those has changed.
pub(super) fn write_children(
    children: Query<(Entity, &Handle, &Archetype), With<ChildOf>>,
    (hierarchy, filter): (Hierarchy, ReplicationFilter),
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut despawns: ResMut<Despawns>,
    mut boarding: Local<Vec<Boarding>>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle), archetype) in &children {
        if !filter.should_replicate(archetype) {
            // It boards again just before its despawn. Until then, its former carrier must not take it to another scope.
            let _ = world.alight(handle);
            continue;
        }
        let mut changed = false;
        let result = hierarchy.locate(entity, &mut changed).and_then(|placement| {
            let (carrier, pose) = (placement.carrier, placement.pose);
            if !placement.missing_carriers.is_empty() {
                // It is despawned in this write, and spawned again once its carriers are in the engine.
                despawns.add(entity, handle);
                return world.alight(handle).map_err(Fault::of(entity));
            }
            let mut write = || {
                if world.carrier(handle)? != carrier {
                    world.alight(handle)?;
                    boarding.extend(carrier.map(|carrier| Boarding { entity, handle, carrier, pose }));
                }
                if world.pose(handle)? == pose { Ok(()) } else { world.set_pose(handle, pose) }
            };
            write().map_err(Fault::of(entity))
        });
        if changed {
            report(&mut faults, result);
        }
    }
    // All have alighted by now, so a carrier and its passenger can swap without passing through a cycle.
    for Boarding { entity, handle, carrier, pose } in boarding.drain(..) {
        report(&mut faults, board(world, handle, carrier).map_err(Fault::of(entity)));
        // A bad pose has been reported above.
        let _ = world.set_pose(handle, pose);
    }
}
