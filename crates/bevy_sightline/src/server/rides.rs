//! A passenger that boarded in the engine has no Bevy parent to hide it while its carrier is suspended. It is
//! stranded: it stays hidden as if it were aboard, and boards again when the carrier is back.

use sightline::{Entity, Pose, Result, World};

use super::properties::Properties;

/// A passenger's place on its carrier, saved while either is out of the engine.
#[derive(Clone, Debug)]
pub(super) struct Ride {
    pub(super) carrier: bevy_ecs::entity::Entity,
    /// Its carriers as they were, from the nearest up.
    pub(super) carriers: Vec<Properties>,
    pub(super) local_pose: Pose,
    /// Where it stands meanwhile.
    pub(super) world_pose: Pose,
}

impl Ride {
    /// Boards the `carrier` if that is back, and returns whether the passenger is still stranded.
    pub(super) fn resume(&self, world: &mut World, handle: Entity, carrier: Option<Entity>) -> Result<bool> {
        // Another carrier or another scope would have taken it off this one.
        if world.carrier(handle)?.is_some() || world.scope(handle)? != self.carriers[0].scope {
            return Ok(false);
        }
        let Some(carrier) = carrier else { return Ok(true) };
        let pose = world.pose(handle)?;
        board(world, handle, carrier)?;
        world.set_pose(handle, if pose == self.world_pose { self.local_pose } else { pose }).map(|()| false)
    }
}

pub(super) fn board(world: &mut World, passenger: Entity, carrier: Entity) -> Result<()> {
    world.set_scope(passenger, world.scope(carrier)?)?;
    world.board(passenger, carrier)
}
