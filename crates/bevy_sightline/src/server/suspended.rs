//! An entity that is disabled or unmarked is suspended: it leaves the engine, and what the engine knew of it is
//! saved here, so that it comes back as if it had stayed.

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use sightline::{Audience, ClassId, ComponentSpec, Pose, Spawn, ViewerId};

use super::properties::Properties;
use super::resource::Server;
use super::rides::Ride;
use crate::attributes::Attributes;

/// A cloned entity has only what its components say.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore)]
pub(super) struct Suspended {
    former_handle: sightline::Entity,
    /// Follows the entity's components as they change.
    pub(super) properties: Properties,
    attributes: Attributes,
    /// If so, only the audiences in `attributes` count.
    pub(super) are_attributes_stripped: bool,
    components: Vec<SavedComponent>,
    class: ClassId,
    range: f64,
    far_radius: f64,
    far_rate: f64,
    /// If it had no parent.
    pub(super) root: Option<Root>,
    /// Those that were given it as their pawn in the engine.
    pub(super) viewers: Vec<ViewerId>,
}

#[derive(Clone)]
struct SavedComponent {
    /// That of its last write.
    spec: ComponentSpec,
    audience: Audience,
    bytes: Vec<u8>,
    references: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Root {
    /// While this is unchanged, the engine's pose stands, which may be more precise.
    transform: Option<Transform>,
    pose: Pose,
    carrier: Option<sightline::Entity>,
    ride: Option<Ride>,
}

impl Suspended {
    /// `transform` is the one last written, and `pawn_of` the viewer that a component names.
    pub(super) fn of(
        server: &Server,
        handle: sightline::Entity,
        is_child: bool,
        transform: Option<Transform>,
        pawn_of: Option<ViewerId>,
    ) -> sightline::Result<Self> {
        let world = server.world();
        let (pose, carrier) = (world.pose(handle)?, world.carrier(handle)?);
        let components = world.components(handle)?.map(|(spec, bytes)| {
            let (audience, spec) = (spec.audience, spec.audience(world.spec_audience(handle, spec.key)?));
            let references = world.references(handle, spec.key)?.collect();
            Ok(SavedComponent { spec, audience, bytes: bytes.to_vec(), references })
        });
        let viewers = server.viewers().filter(|it| it.pawn() == Some(handle) && Some(it.id()) != pawn_of);
        Ok(Self {
            former_handle: handle,
            are_attributes_stripped: false,
            properties: server.properties(handle)?,
            attributes: Attributes::from_entries(world.attributes(handle)?),
            components: components.collect::<sightline::Result<_>>()?,
            class: world.class_of(handle)?,
            range: world.base_range(handle)?,
            far_radius: world.far_radius(handle)?,
            // Rounding to whole ticks may have taken it past what can be set.
            far_rate: world.far_rate(handle)?.clamp(0.1, 30.0),
            root: (!is_child).then(|| Root { transform, pose, carrier, ride: server.ride(handle) }),
            viewers: viewers.map(|it| it.id()).collect(),
        })
    }

    /// The sheet that it comes back with. An entry that it had before keeps its audience, and a later stage
    /// writes the `component`'s if that has changed.
    pub(super) fn attributes(&self, component: Option<&Attributes>) -> Option<Attributes> {
        let mut sheet = component.or((!self.are_attributes_stripped).then_some(&self.attributes))?.clone();
        self.attributes.entries().for_each(|(id, _, audience)| _ = sheet.set_audience(id, audience));
        Some(sheet)
    }

    /// Where it comes back without a parent, if its transform stands for `pose`.
    pub(super) fn spawn_as_root(&self, world: &sightline::World, transform: &Transform, pose: Pose) -> Spawn {
        let Some(root) = &self.root else { return Spawn::at(pose) };
        let at = |kept| Spawn::at(if root.transform == Some(*transform) { kept } else { pose });
        match root.carrier {
            None => at(root.pose),
            Some(carrier) if world.contains(carrier) => at(root.pose).aboard(carrier),
            Some(_) => at(root.ride.as_ref().map_or(pose, |ride| ride.world_pose)),
        }
    }

    /// Gives its new counterpart what a spawn doesn't.
    pub(super) fn restore(&self, server: &mut Server, handle: sightline::Entity) -> sightline::Result<()> {
        if let Some(Root { ride: Some(ride), .. }) = &self.root {
            server.stranded.insert(handle, ride.clone());
        }
        let world = server.world_mut();
        for SavedComponent { spec, audience, bytes, references } in &self.components {
            world.set_component_with_references(handle, *spec, bytes, references)?;
            world.set_component_audience(handle, spec.key, *audience)?;
        }
        // With another class, that class's range and far settings apply.
        if world.class_of(handle)? == self.class {
            world.set_range(handle, Some(self.range))?;
            world.set_far_radius(handle, Some(self.far_radius))?;
            world.set_far_rate(handle, Some(self.far_rate))?;
        }
        for &viewer in &self.viewers {
            if server.viewer(viewer).is_ok_and(|it| it.pawn().is_none_or(|pawn| pawn == self.former_handle)) {
                server.viewer_mut(viewer)?.set_pawn(Some(handle))?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_component(&mut self, key: u8) {
        self.components.retain(|component| component.spec.key != key);
    }
}
