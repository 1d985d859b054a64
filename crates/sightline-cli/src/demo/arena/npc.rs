//! The island's NPCs. Each shows one feature of the engine, and its pose is a function of time.

use std::f64::consts::FRAC_PI_2;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{Audience, Entity, Pose, Result, Spawn, World};

use super::ground::{Island, LANTERN, LANTERN_RADIUS, TRUE_SIGHT, heading_of, seconds, standing};
use super::keep;
use super::protocol::Name;
use super::settings::{BANKER, GATE, ROGUE, SAILOR, SHIP, TITAN};

const SHIP_ALTITUDE: f64 = 12.0;
/// Where the crew stand on the deck, across and along it.
const CREW: [[f64; 2]; 5] = [[0.0, 5.2], [-1.3, 2.2], [1.3, 0.6], [-1.3, -2.4], [0.0, -5.2]];
/// The rogue shows itself to everyone for the last part of each round.
const ROUND_SECONDS: f64 = 15.0;
const STEALTH_SECONDS: f64 = 12.0;
/// From one opening of the gate to the next.
const GATE_SECONDS: f64 = 12.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Npc {
    /// Stays in view however thick the crowd.
    Banker,
    /// Is hidden from those outside the lantern's light.
    Rogue,
    /// Carries a crew that costs no updates.
    Ship,
    /// Wades offshore, and is a marker from most of the island.
    Titan,
    /// Slides open and shut, and while it is shut hides the keep's yard.
    Gate,
}

impl Npc {
    pub(super) fn on(island: Island) -> impl Iterator<Item = Self> {
        [Self::Banker, Self::Rogue, Self::Ship, Self::Titan]
            .into_iter()
            .chain(island.has_keep().then_some(Self::Gate))
    }

    pub(super) fn spawn(self, world: &mut World, island: Island) -> Result<Entity> {
        let (class, name) = match self {
            Self::Banker => (BANKER, "Banker"),
            Self::Rogue => (ROGUE, "Rogue"),
            Self::Ship => (SHIP, "Sky ferry"),
            Self::Titan => (TITAN, "Titan"),
            Self::Gate => (GATE, "Gate"),
        };
        let entity = world.spawn(Spawn::at(self.pose(island, seconds(world))).class(world.class(class)?))?;
        world.set_component(entity, &Name(name.into()))?;
        world.set_barrier(entity, matches!(self, Self::Gate).then_some(keep::GATE))?;
        if let Self::Ship = self {
            for [across, along] in CREW {
                world.spawn(Spawn::at([across, 0.0, along]).class(world.class(SAILOR)?).aboard(entity))?;
            }
        }
        Ok(entity)
    }

    pub(super) fn step(self, world: &mut World, entity: Entity, island: Island) -> Result<()> {
        let seconds = seconds(world);
        if let Self::Rogue = self {
            let is_stealthed = seconds % ROUND_SECONDS < STEALTH_SECONDS;
            let audience = if is_stealthed { Audience::Cleared(TRUE_SIGHT) } else { Audience::Everyone };
            if world.audience(entity)? != audience {
                world.set_audience(entity, audience)?;
            }
        }
        world.set_pose(entity, self.pose(island, seconds))
    }

    fn pose(self, island: Island, seconds: f64) -> Pose {
        let circling = |centre: DVec2, radius: f64, speed: f64| {
            let angle = (seconds * speed / radius + 1.0) % std::f64::consts::TAU;
            standing(centre + heading_of(angle) * radius, angle + FRAC_PI_2)
        };
        match self {
            Self::Banker => standing(DVec2::ZERO, 0.0),
            Self::Rogue => circling(LANTERN, LANTERN_RADIUS + 2.0, 2.5),
            Self::Ship => {
                let mut pose = circling(DVec2::ZERO, 28.0, 3.5);
                pose.position[1] = SHIP_ALTITUDE;
                pose
            }
            Self::Gate => {
                let opening =
                    (0.5 + 4.0 * (seconds * std::f64::consts::TAU / GATE_SECONDS).sin()).clamp(0.0, 1.0);
                standing(keep::GATEWAY + DVec2::Y * keep::GATE_WIDTH * opening, 0.0)
            }
            Self::Titan => circling(DVec2::ZERO, island.radius() + 14.0, 2.5),
        }
    }
}
