//! The pose as a Bevy component, for the two peers that replicate a Bevy world.

use bevy::prelude::*;
use harness::Pose;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
pub struct NetPose(pub Pose);

/// Writes `moved` to the first of `entities`.
pub fn write(world: &mut World, entities: &[Entity], moved: &[Pose]) {
    for (&entity, &pose) in entities.iter().zip(moved) {
        world.get_mut::<NetPose>(entity).unwrap().0 = pose;
    }
}

/// Every pose in a client's world.
pub fn view(world: &mut World) -> Vec<Pose> {
    world.query::<&NetPose>().iter(world).map(|pose| pose.0).collect()
}

/// How many poses a client inserted or changed in its latest update.
#[derive(Resource, Default)]
pub struct Applied(pub u64);

/// A client's plugin, which keeps [`Applied`].
pub fn count_applied(app: &mut App) {
    let count = |changed: Query<(), Changed<NetPose>>, mut applied: ResMut<Applied>| {
        applied.0 = changed.iter().count() as u64;
    };
    app.init_resource::<Applied>().add_systems(Update, count);
}
