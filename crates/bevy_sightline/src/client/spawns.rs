//! The entities that stand for predicted spawns.

use bevy_ecs::prelude::*;

use super::resource::Client;
use super::transforms;

/// Moves those that the server has yet to confirm.
pub(super) fn update(world: &mut World) {
    let client = world.resource::<Client>();
    let flying =
        client.predicted_spawns().filter_map(|spawn| Some((client.predicted(spawn.id)?, spawn.pose)));
    for (entity, pose) in flying.collect::<Vec<_>>() {
        transforms::put(world, entity, crate::scale::from_pose(pose));
    }
}
