//! Transforms become poses, and parents become carriers.

use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;
use sightline::{Pose, Rotation};

use super::components::on_removal;
use super::lifecycle::Handle;
use super::orders::Orders;
use super::{Replicated, Server, Stage};
use crate::Fault;
use crate::fault::report;

/// Bevy allows a cycle of parents, so a climb needs an end.
const MAX_ANCESTORS: usize = 1024;

/// Trigger this on the server, and clients snap to the `Transform` that the entity has at the next tick.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct Teleport(pub Entity);

pub(super) fn plugin(app: &mut App) {
    on_removal::<ChildOf>(app, sightline::World::alight);
    app.add_observer(touch_new_root)
        .add_observer(teleport)
        .add_systems(FixedLast, (write_roots, write_children).chain().in_set(Stage::Poses));
}

pub(super) fn pose(transform: &Transform) -> Pose {
    Pose::at(transform.translation.as_dvec3().into())
        .with_rotation(Rotation::from_quat(transform.rotation.into()))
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

#[derive(QueryData)]
struct Node {
    transform: Option<Ref<'static, Transform>>,
    parent: Option<Ref<'static, ChildOf>>,
    handle: Option<&'static Handle>,
    is_marked: Has<Replicated>,
    is_disabled: Has<Disabled>,
}

type Hierarchy<'w, 's> = Query<'w, 's, Node, Allow<Disabled>>;

/// Where Bevy's hierarchy puts an entity, in the engine's terms.
struct Place {
    carrier: Option<sightline::Entity>,
    pose: Pose,
}

/// Any ancestor's move, scale, parent or marker bears on a child, so each is placed anew and compared.
/// It is reported only when one of those has changed.
fn write_children(
    children: Query<(Entity, &Handle), (With<ChildOf>, With<Replicated>)>,
    hierarchy: Hierarchy,
    mut server: ResMut<Server>,
    mut faults: MessageWriter<Fault>,
    mut boarding: Local<Vec<(Entity, sightline::Entity, sightline::Entity, Pose)>>,
) {
    let world = server.world_mut();
    for (entity, &Handle(handle)) in &children {
        let mut changed = false;
        let result = locate(entity, &hierarchy, &mut changed).and_then(|Place { carrier, pose }| {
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
        let mut board = || {
            world.set_scope(handle, world.scope(carrier)?)?;
            world.board(handle, carrier)
        };
        report(&mut faults, board().map_err(Fault::of(entity)));
        // A bad pose has been reported above.
        let _ = world.set_pose(handle, pose);
    }
}

/// Ancestors that are not replicated are folded into the pose. The engine knows no scale, so that of the
/// carrier and of all above it stretches the offset.
fn locate(entity: Entity, hierarchy: &Hierarchy, changed: &mut bool) -> Result<Place, Fault> {
    let (mut local, mut carrier, mut next) = (Transform::IDENTITY, None, Some(entity));
    for height in 0..=MAX_ANCESTORS + 1 {
        let Some(node) = next.and_then(|next| hierarchy.get(next).ok()) else {
            return Ok(Place { carrier, pose: pose(&local) });
        };
        *changed |= node.transform.as_ref().is_some_and(Ref::is_changed);
        *changed |= node.parent.as_ref().is_some_and(Ref::is_changed);
        if height > 0 && node.is_marked && !node.is_disabled {
            carrier = carrier.or(node.handle.map(|handle| handle.0));
        }
        match node.transform {
            Some(transform) if height == 0 => local = *transform,
            Some(transform) if carrier.is_some() => local.translation *= transform.scale,
            Some(transform) => local = *transform * local,
            None => {}
        }
        next = node.parent.map(|parent| parent.parent());
    }
    Err(Fault::Ancestry(entity))
}
