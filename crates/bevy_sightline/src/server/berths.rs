//! One that boarded in the engine has no parent to hide it while its carrier is dormant. It keeps its berth.

use std::iter::successors;

use bevy_ecs::prelude::*;
use sightline::{Audience, Pose};

use super::Server;
use super::poses::board;
use super::profile::Profile;

#[derive(Clone, Debug)]
pub(super) struct Berth {
    pub(super) carrier: Entity,
    /// Its carriers as they were, from the nearest up.
    pub(super) above: Vec<Profile>,
    seat: Pose,
    /// Where it stands meanwhile.
    pub(super) landing: Pose,
}

impl Server {
    /// The one that it has, or else the one that it waits for.
    pub(super) fn berth(&self, handle: sightline::Entity) -> Option<Berth> {
        let world = self.world();
        let Some(carrier) = world.carrier(handle).ok()? else { return self.berths.get(&handle).cloned() };
        let mut above = Vec::new();
        for it in successors(Some(carrier), |&it| world.carrier(it).ok()?) {
            above.push(Profile { audience: world.audience(it).ok()?, ..self.profile(it).ok()? });
            above.extend(self.berths.get(&it).into_iter().flat_map(|berth| &berth.above));
        }
        let (seat, landing) = (world.pose(handle).ok()?, world.world_pose(handle).ok()?);
        Some(Berth { carrier: self.entity(carrier)?, above, seat, landing })
    }

    /// Sets down a passenger that its carriers hide. The others are set down for good by the despawn.
    pub(super) fn strand(&mut self, handle: sightline::Entity) -> Option<()> {
        let berth =
            self.berth(handle).filter(|it| it.above.iter().any(|it| it.audience != Audience::Everyone))?;
        self.world_mut().alight(handle).ok()?;
        let landing = self.world().pose(handle).ok()?;
        self.berths.insert(handle, Berth { landing, ..berth });
        Some(())
    }
}

impl Berth {
    /// Boards the `carrier` if that is back, and returns whether the passenger has to wait on.
    pub(super) fn wait(
        &self,
        world: &mut sightline::World,
        handle: sightline::Entity,
        carrier: Option<sightline::Entity>,
    ) -> sightline::Result<bool> {
        // Either would have taken it off its carrier.
        if world.carrier(handle)?.is_some() || world.scope(handle)? != self.above[0].scope {
            return Ok(false);
        }
        let Some(carrier) = carrier else { return Ok(true) };
        let pose = world.pose(handle)?;
        board(world, handle, carrier)?;
        world.set_pose(handle, if pose == self.landing { self.seat } else { pose }).map(|()| false)
    }
}
