//! An entity that is disabled or unmarked leaves the engine. What the engine knew of it waits here, so that
//! it comes back as if it had stayed.

use bevy_app::prelude::*;
use bevy_ecs::component::ComponentIdFor;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemChangeTick;
use bevy_transform::components::Transform;
use sightline::{Attribute, AttributeId, Audience, ClassId, ComponentSpec, Pose, Spawn, ViewerId};

use super::ancestry::Step;
use super::berths::Berth;
use super::disabling::Unfiltered;
use super::lifecycle::Handle;
use super::profile::{Profile, Stated};
use super::{ForAudience, Guild, InScope, Owner, Party, PawnOf, Server, Stage};

/// A cloned entity has only what its components say.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore)]
pub(super) struct Dormant {
    former: sightline::Entity,
    /// Follows the entity's components as they change.
    pub(super) profile: Profile,
    pub(super) attributes: Vec<(AttributeId, Attribute, Audience)>,
    /// Whether its attributes have been stripped, so that only their audiences count.
    pub(super) is_blank: bool,
    /// Each with the spec of its last write, and the audience that it has.
    components: Vec<(ComponentSpec, Audience, Vec<u8>)>,
    class: ClassId,
    range: f64,
    far_radius: f64,
    far_rate: f64,
    /// If it had no parent.
    root: Option<Root>,
    /// Those that were given it as their pawn in the engine.
    viewers: Vec<ViewerId>,
}

#[derive(Clone)]
struct Root {
    /// While this is unchanged, the engine's pose stands, which may be more precise.
    transform: Option<Transform>,
    pose: Pose,
    carrier: Option<sightline::Entity>,
    berth: Option<Berth>,
}

impl Dormant {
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
            Ok((spec.audience(world.spec_audience(handle, spec.key)?), spec.audience, bytes.to_vec()))
        });
        let viewers = server.viewers().filter(|it| it.pawn() == Some(handle) && Some(it.id()) != pawn_of);
        Ok(Self {
            former: handle,
            is_blank: false,
            profile: server.profile(handle)?,
            attributes: world.attributes(handle)?.collect(),
            components: components.collect::<sightline::Result<_>>()?,
            class: world.class_of(handle)?,
            range: world.base_range(handle)?,
            far_radius: world.far_radius(handle)?,
            // Rounding to whole ticks may have taken it past what can be set.
            far_rate: world.far_rate(handle)?.clamp(0.1, 30.0),
            root: (!is_child).then(|| Root { transform, pose, carrier, berth: server.berth(handle) }),
            viewers: viewers.map(|it| it.id()).collect(),
        })
    }

    /// Where it comes back without a parent, if its transform stands for `pose`.
    pub(super) fn spawn_as_root(&self, world: &sightline::World, transform: &Transform, pose: Pose) -> Spawn {
        let Some(root) = &self.root else { return Spawn::at(pose) };
        let at = |kept| Spawn::at(if root.transform == Some(*transform) { kept } else { pose });
        match root.carrier {
            None => at(root.pose),
            Some(carrier) if world.contains(carrier) => at(root.pose).aboard(carrier),
            Some(_) => at(root.berth.as_ref().map_or(pose, |berth| berth.landing)),
        }
    }

    /// Gives its new counterpart what a spawn doesn't.
    pub(super) fn restore(&self, server: &mut Server, handle: sightline::Entity) -> sightline::Result<()> {
        server.berths.extend(self.root.as_ref().and_then(|root| Some((handle, root.berth.clone()?))));
        let world = server.world_mut();
        for (spec, audience, bytes) in &self.components {
            world.set_component_bytes(handle, *spec, bytes)?;
            world.set_component_audience(handle, spec.key, *audience)?;
        }
        // A new class brings its own.
        if world.class_of(handle)? == self.class {
            world.set_range(handle, Some(self.range))?;
            world.set_far_radius(handle, Some(self.far_radius))?;
            world.set_far_rate(handle, Some(self.far_rate))?;
        }
        for &viewer in &self.viewers {
            if server.viewer(viewer).is_ok_and(|viewer| viewer.pawn().is_none_or(|it| it == self.former)) {
                server.viewer_mut(viewer)?.set_pawn(Some(handle))?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_component(&mut self, key: u8) {
        self.components.retain(|(spec, ..)| spec.key != key);
    }
}

pub(super) fn plugin(app: &mut App) {
    on_removal::<ChildOf>(app, |dormant| dormant.root = None);
    on_removal::<PawnOf>(app, |dormant| dormant.viewers.clear());
    app.add_to_stage(Stage::Prepare, follow_changes);
}

fn follow_changes(
    mut changed: Query<
        (Stated, &mut Dormant),
        Or<(Changed<ForAudience>, Changed<Owner>, Changed<Party>, Changed<Guild>, Changed<InScope>)>,
    >,
    ticks: SystemChangeTick,
) {
    for (stated, mut dormant) in &mut changed {
        dormant.profile = dormant.profile.with(stated.between(ticks.last_run(), ticks.this_run()));
    }
}

/// Calls `erase` at once when a dormant entity loses its `C`. One that is put back is a change.
pub(super) fn on_removal<C: Component>(app: &mut App, erase: fn(&mut Dormant)) {
    app.observe_all(
        move |removal: On<Remove, C>,
              mut dormant: Query<&mut Dormant>,
              ids: (ComponentIdFor<Dormant>, ComponentIdFor<Handle>),
              mut step: ResMut<Step>| {
            // Like one that is in the engine, it hides its children to the last when it is despawned.
            let Some(kept) = removal.trigger().new_archetype else { return };
            match dormant.get_mut(removal.entity) {
                Ok(mut dormant) if kept.contains(ids.0.get()) => erase(&mut dormant),
                _ if kept.contains(ids.1.get()) => {
                    step.erasures.entry(removal.entity).or_default().push(erase)
                }
                _ => {}
            }
        },
    );
}
