//! Where Bevy's hierarchy puts an entity, in the engine's terms.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_transform::components::Transform;
use sightline::{Pose, Rotation};

use super::Replicated;
use super::lifecycle::Handle;
use crate::Fault;

/// Bevy allows a cycle of parents, so a climb needs an end.
pub(super) const MAX_ANCESTORS: usize = 1024;

#[derive(QueryData)]
pub(super) struct Node {
    entity: Entity,
    transform: Option<Ref<'static, Transform>>,
    parent: Option<Ref<'static, ChildOf>>,
    handle: Option<&'static Handle>,
    is_marked: Has<Replicated>,
    is_disabled: Has<Disabled>,
}

pub(super) type Hierarchy<'w, 's> = Query<'w, 's, Node, Allow<Disabled>>;

pub(super) struct Place {
    pub(super) carrier: Option<sightline::Entity>,
    pub(super) pose: Pose,
    /// Carriers, at any height, that are not in the engine. Without them the entity would be shown outside
    /// their scope and their audience.
    pub(super) awaited: Vec<Entity>,
}

pub(super) fn pose(transform: &Transform) -> Pose {
    Pose::at(transform.translation.as_dvec3().into())
        .with_rotation(Rotation::from_quat(transform.rotation.into()))
}

/// Ancestors that are not replicated are folded into the pose. The engine knows no scale, so that of the
/// carrier and of all above it stretches the offset.
pub(super) fn locate(entity: Entity, hierarchy: &Hierarchy, changed: &mut bool) -> Result<Place, Fault> {
    let (mut local, mut carrier, mut next) = (Transform::IDENTITY, None, Some(entity));
    let mut awaited = Vec::new();
    for height in 0..=MAX_ANCESTORS + 1 {
        let Some(node) = next.and_then(|next| hierarchy.get(next).ok()) else {
            return Ok(Place { carrier, pose: pose(&local), awaited });
        };
        *changed |= node.transform.as_ref().is_some_and(Ref::is_changed);
        *changed |= node.parent.as_ref().is_some_and(Ref::is_changed);
        if height > 0 && node.is_marked && !node.is_disabled {
            match node.handle {
                Some(handle) => carrier = carrier.or(Some(handle.0)),
                None => awaited.push(node.entity),
            }
        }
        let is_aboard = carrier.is_some() || !awaited.is_empty();
        match node.transform {
            Some(transform) if height == 0 => local = *transform,
            Some(transform) if is_aboard => local.translation *= transform.scale,
            Some(transform) => local = *transform * local,
            None => {}
        }
        next = node.parent.map(|parent| parent.parent());
    }
    Err(Fault::Ancestry(entity))
}
