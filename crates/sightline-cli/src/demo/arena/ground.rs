//! The island, and walking on it. A position on it is x and z.

use std::f64::consts::TAU;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use sightline::{Pose, Result, Walls, World};

use super::formation::Formation;
use super::{BOLT_RANGE, Intent, TICK_RATE, keep};

const LEAST_RADIUS: f64 = 110.0;
/// Between the armies and the sea.
const SHORE: f64 = 30.0;
pub(super) const WALK_SPEED: f64 = 7.0;
pub(super) const SHIELDED_SPEED: f64 = 3.5;
pub(super) const DASH_SPEED: f64 = 21.0;
/// Players heal within this distance of the banker, who stands at the origin.
pub(super) const BANK_RADIUS: f64 = 6.0;
pub(super) const LANTERN: DVec2 = DVec2::new(-24.0, 9.0);
pub(super) const LANTERN_RADIUS: f64 = 7.0;
/// The clearance that shows what is stealthed.
pub(super) const TRUE_SIGHT: u64 = 1;

/// The island, which is as large as its armies need.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::demo) struct Island {
    crowd: u32,
    radius: f64,
}

impl Island {
    /// For a crowd of this many soldiers, which may be none.
    pub(in crate::demo) fn new(crowd: u32) -> Self {
        Self { crowd, radius: (Formation::of(crowd.div_ceil(2)).reach() + SHORE).round().max(LEAST_RADIUS) }
    }

    pub(in crate::demo) fn crowd(self) -> u32 {
        self.crowd
    }

    pub(in crate::demo) fn radius(self) -> f64 {
        self.radius
    }

    /// A battlefield has none, since those whom walls can cover are no figures.
    pub(in crate::demo) fn has_keep(self) -> bool {
        self.crowd == 0
    }

    pub(in crate::demo) fn walls(self) -> Result<Option<Walls>> {
        self.has_keep().then(keep::level).transpose()
    }

    pub(super) fn bolt_range(self, from: DVec2, heading: DVec2) -> f64 {
        if self.has_keep() { keep::free_run(from, heading).min(BOLT_RANGE) } else { BOLT_RANGE }
    }

    fn is_in_wall(self, position: DVec2) -> bool {
        self.has_keep() && keep::is_in_wall(position)
    }

    /// A random position within a share of its radius, likelier near the middle.
    pub(in crate::demo) fn random_position(self, random: &mut fastrand::Rng, share: f64) -> DVec2 {
        let distance = BANK_RADIUS + random.f64() * share * (self.radius - BANK_RADIUS);
        let position = heading_of(random.f64() * TAU) * distance;
        if self.is_in_wall(position) { keep::YARD } else { position }
    }

    /// One tick of walking. The server moves a pawn with it, and clients predict with it.
    pub(in crate::demo) fn walk(self, pose: Pose, intent: Intent, is_dashing: bool) -> Pose {
        let speed = match (is_dashing, intent.shield) {
            (true, _) => DASH_SPEED,
            (_, true) => SHIELDED_SPEED,
            _ => WALK_SPEED,
        };
        // An axis at a time, so that it slides along a wall.
        let (mut at, step) = (position(pose), intent.walk() * speed / f64::from(TICK_RATE));
        for next in [step.with_y(0.0), step.with_x(0.0)] {
            at = if self.is_in_wall(at + next) { at } else { at + next };
        }
        standing(self.ashore(at), intent.yaw())
    }

    pub(super) fn ashore(self, position: DVec2) -> DVec2 {
        position.clamp_length_max(self.radius)
    }
}

pub(in crate::demo) fn position(pose: Pose) -> DVec2 {
    DVec2::new(pose.position[0], pose.position[2])
}

pub(super) fn standing(position: DVec2, yaw: f64) -> Pose {
    Pose::at([position.x, 0.0, position.y]).with_yaw(yaw as f32)
}

pub(super) fn heading_of(yaw: f64) -> DVec2 {
    DVec2::new(yaw.sin(), yaw.cos())
}

pub(in crate::demo) fn yaw_of(heading: DVec2) -> f64 {
    heading.x.atan2(heading.y)
}

/// The game's time.
pub(super) fn seconds(world: &World) -> f64 {
    world.tick() as f64 / f64::from(TICK_RATE)
}

/// The clearance of a viewer whose pawn stands here.
pub(in crate::demo) fn clearance_at(pose: Pose) -> u64 {
    if position(pose).distance(LANTERN) <= LANTERN_RADIUS { TRUE_SIGHT } else { 0 }
}
