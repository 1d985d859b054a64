//! Transforms become poses, and parents become carriers.

use bevy_app::prelude::*;
use bevy_ecs::archetype::Archetype;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::Pose;

use super::components::on_removal;
use super::departures::Departures;
use super::disabling::{Marks, Unfiltered};
use super::hierarchy::{Hierarchy, Place, pose};
use super::lifecycle::Handle;
use super::orders::Orders;
use super::{Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Trigger this on the server, and clients snap to the `Transform` that the entity has at the next tick.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct Teleport(pub Entity);

pub(super) fn plugin(app: &mut App) {
    on_removal::<ChildOf>(app, |server, handle| server.world_mut().alight(handle), |_| {});
    app.observe_all(touch_new_root)
        .add_observer(teleport)
        .add_to_stage(Stage::Poses, write_roots.pipe(write_children));
}

fn teleport(teleport: On<Teleport>, mut orders: ResMut<Orders>) {
    let Teleport(entity) = *teleport;
    orders.push(move |server| {
        let (handle, world) = (server.handle(entity)?, server.world_mut());
        world.pose(handle).and_then(|pose| world.teleport(handle, pose)).map_err(Fault::of(entity))
    });
}

/// Without a parent, the same transform is another pose.
fn touch_new_root(removal: On<Remove, ChildOf>, mut transforms: Query<&mut Transform, With<Handle>>) {
    if let Ok(mut transform) = transforms.get_mut(removal.entity) {
        transform.set_changed();
    }
}

fn write_roots(
    moved: Query<(Entity, &Handle, &Transform), (Changed<Transform>, Without<ChildOf>)>,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
) {
    let world = server.world_mut();
    moved.iter().for_each(|(entity, handle, transform)| {
        report(&mut faults, world.set_pose(handle.0, pose(transform)).map_err(Fault::of(entity)));
    });
}

/// Any ancestor's move, scale, parent or marker bears on a child, so each is placed anew and compared.
/// It is reported only when one of those has changed.
fn write_children(
    children: Query<(Entity, &Handle, &Archetype), With<ChildOf>>,
    (hierarchy, marks): (Hierarchy, Marks),
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut departures: ResMut<Departures>,
    mut boarding: Local<Vec<(Entity, sightline::Entity, sightline::Entity, Pose)>>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle), archetype) in &children {
        if !marks.should_replicate(archetype) {
            // It boards again as it departs. Till then, its former carrier must not take it to another scope.
            let _ = world.alight(handle);
            continue;
        }
        let mut changed = false;
        let result = hierarchy.locate(entity, &mut changed).and_then(|Place { carrier, pose, awaited }| {
            if !awaited.is_empty() {
                // It departs in this write, and is a newcomer until they are there.
                departures.add(entity, handle);
                return world.alight(handle).map_err(Fault::of(entity));
            }
            let mut write = || {
                if world.carrier(handle)? != carrier {
                    world.alight(handle)?;
                    boarding.extend(carrier.map(|carrier| (entity, handle, carrier, pose)));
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
    for (entity, handle, carrier, pose) in boarding.drain(..) {
        report(&mut faults, board(world, handle, carrier).map_err(Fault::of(entity)));
        // A bad pose has been reported above.
        let _ = world.set_pose(handle, pose);
    }
}

pub(super) fn board(
    world: &mut sightline::World,
    passenger: sightline::Entity,
    carrier: sightline::Entity,
) -> sightline::Result<()> {
    world.set_scope(passenger, world.scope(carrier)?)?;
    world.board(passenger, carrier)
}
