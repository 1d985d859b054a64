//! Which entities the walls cover, for each viewer.
//!
//! A *pair* is an eye and an entity that it would see if there were no walls. Passes find the pairs. Each is then
//! followed on every tick, which mostly takes one comparison: a blocked pair knows how far its ends may move.

mod lookout;
mod stances;
mod team_vision;
mod watch;

pub(crate) use self::lookout::{Lookout, Sightings};
use self::stances::Stances;
use self::team_vision::TeamVision;
pub(crate) use self::watch::{Eyes, Watch};
use crate::simd::Kernels;
use crate::world::World;

/// What is worked out once a tick for all viewers.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    stances: Stances,
    team_vision: TeamVision,
}

impl Survey {
    /// It follows the world's commit.
    pub(crate) fn update(&mut self, world: &World, kernels: Kernels) {
        self.stances.update(world);
        if world.config.sight.team_vision {
            self.team_vision.update(world, &self.stances, kernels);
        }
    }

    /// How many pairs and rays team vision took in this tick.
    pub(crate) fn cost(&self) -> [u64; 2] {
        self.team_vision.cost()
    }
}
