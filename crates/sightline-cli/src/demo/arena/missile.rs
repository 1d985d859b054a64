//! The entity that shows a bolt. It flies by itself on whichever worker has it, while its caster's worker decides what
//! it hits, and turns it.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use sightline::{Component, ComponentSpec, Entity, Input, NetId, Result, Spawn, World};

use super::ground::{heading_of, position, standing, yaw_of};
use super::settings::MISSILE;

/// The stretch that a missile is on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Course {
    pub(super) caster: NetId,
    pub(super) origin: Vec2,
    pub(super) length: f32,
}

impl Component for Course {
    const SPEC: ComponentSpec = ComponentSpec::new(7);
}

/// Puts a missile on another course. On one of no length, it ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Turn {
    pub(super) missile: NetId,
    pub(super) course: Course,
    pub(super) heading: DVec2,
}

impl Turn {
    pub(super) fn apply(self, world: &mut World, missile: Entity) -> Result<()> {
        world.set_pose(missile, standing(self.course.origin.into(), yaw_of(self.heading)))?;
        world.set_component(missile, &self.course)
    }
}

/// Spawns the missile that the caster's client has predicted with this input.
pub(super) fn launch(world: &mut World, course: Course, yaw: f64, input: &Input) -> Result<NetId> {
    let spawn = Spawn::at(standing(course.origin.into(), yaw)).class(world.class(MISSILE)?).key(input.key());
    let missile = world.spawn(spawn)?;
    world.set_component(missile, &course)?;
    world.net_id(missile)
}

/// Moves each missile on by `stride`, or despawns it if the last tick has brought it to its end.
pub(super) fn fly_all(world: &mut World, stride: f64) -> Result<()> {
    let class = world.class(MISSILE)?;
    for missile in Vec::from_iter(world.entities().filter(|&it| world.class_of(it) == Ok(class))) {
        let pose = world.pose(missile)?;
        let (at, yaw) = (position(pose), f64::from(pose.rotation.yaw()));
        let goes_on =
            |course: Course| at.distance(course.origin.into()) + stride / 2.0 < course.length.into();
        if world.component(missile)?.is_some_and(goes_on) {
            world.set_pose(missile, standing(at + heading_of(yaw) * stride, yaw))?;
        } else {
            world.despawn(missile)?;
        }
    }
    Ok(())
}
