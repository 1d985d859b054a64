//! Where Bevy's hierarchy puts an entity, in the engine's terms.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use sightline::{Pose, Rotation};

use super::replicated::{Handle, ReplicationFilter};
use crate::fault::Fault;
use crate::scale::stretch;

/// Bevy allows a cycle of parents, so a climb needs an end.
pub(super) const MAX_ANCESTORS: usize = 1024;

#[derive(QueryData)]
struct Node {
    entity: Entity,
    archetype: &'static Archetype,
    transform: Option<Ref<'static, Transform>>,
    parent: Option<Ref<'static, ChildOf>>,
    handle: Option<&'static Handle>,
}

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    nodes: Query<'w, 's, Node>,
    filter: ReplicationFilter<'w, 's>,
}

pub(super) struct Placement {
    pub(super) carrier: Option<sightline::Entity>,
    pub(super) pose: Pose,
    /// Carriers, at any height, that are not in the engine. Without them the entity would be shown outside
    /// their scope and their audience.
    pub(super) missing_carriers: Vec<Entity>,
}

pub(super) fn pose(transform: &Transform) -> Pose {
    Pose::at(transform.translation.as_dvec3().into())
        .with_rotation(Rotation::from_quat(transform.rotation.into()))
}

impl Hierarchy<'_, '_> {
    /// Ancestors that are not replicated are folded into the pose. The engine knows no scale, so that of the
    /// carrier and of all above it stretches the offset.
    pub(super) fn locate(&self, entity: Entity, changed: &mut bool) -> Result<Placement, Fault> {
        let (mut local, mut carrier, mut next) = (Transform::IDENTITY, None, Some(entity));
        let (mut missing_carriers, mut frame) = (Vec::new(), Transform::IDENTITY);
        for height in 0..=MAX_ANCESTORS + 1 {
            let Some(node) = next.and_then(|next| self.nodes.get(next).ok()) else {
                return Ok(Placement { carrier, pose: pose(&local), missing_carriers });
            };
            *changed |= node.transform.as_ref().is_some_and(Ref::is_changed);
            *changed |= node.parent.as_ref().is_some_and(Ref::is_changed);
            if height > 0 && self.filter.should_replicate(node.archetype) {
                match node.handle {
                    Some(handle) => carrier = carrier.or(Some(handle.0)),
                    None => missing_carriers.push(node.entity),
                }
            }
            let is_aboard = carrier.is_some() || !missing_carriers.is_empty();
            match node.transform {
                Some(transform) if height == 0 => local = *transform,
                Some(transform) if is_aboard => {
                    stretch(&mut local, &frame.with_scale(transform.scale));
                    frame.rotate(transform.rotation);
                }
                Some(transform) => local = *transform * local,
                None => {}
            }
            next = node.parent.map(|parent| parent.parent());
        }
        Err(Fault::Ancestry(entity))
    }
}
