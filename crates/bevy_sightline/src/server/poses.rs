//! Transforms become poses, and parents become carriers.

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::Pose;

use super::components::on_removal;
use super::hierarchy::{Hierarchy, Place, locate, pose};
use super::lifecycle::Handle;
use super::orders::Orders;
use super::{Replicated, Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Trigger this on the server, and clients snap to the `Transform` that the entity has at the next tick.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct Teleport(pub Entity);

pub(super) fn plugin(app: &mut App) {
    on_removal::<ChildOf>(app, sightline::World::alight);
    app.add_observer(touch_new_root)
        .add_observer(teleport)
        .add_systems(FixedLast, (write_roots, write_children).chain().in_set(Stage::Poses));
}

fn teleport(teleport: On<Teleport>, mut orders: ResMut<Orders>) {
    let Teleport(entity) = *teleport;
    orders.push(move |server| {
        let (handle, world) = (server.handle(entity)?, server.world_mut());
        world.pose(handle).and_then(|pose| world.teleport(handle, pose)).map_err(Fault::of(entity))
    });
}

/// Without a parent, the same transform is another pose.
fn touch_new_root(
    removal: On<Remove, ChildOf>,
    mut transforms: Query<&mut Transform, (With<Handle>, Allow<Disabled>)>,
) {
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
    children: Query<(Entity, &Handle), (With<ChildOf>, With<Replicated>)>,
    hierarchy: Hierarchy,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut commands: Commands,
    mut boarding: Local<Vec<(Entity, sightline::Entity, sightline::Entity, Pose)>>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle)) in &children {
        let mut changed = false;
        let result = locate(entity, &hierarchy, &mut changed).and_then(|Place { carrier, pose, awaited }| {
            if !awaited.is_empty() {
                // It departs in this write, and is a newcomer until they are there.
                commands.entity(entity).try_remove::<Handle>();
                return Ok(());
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
