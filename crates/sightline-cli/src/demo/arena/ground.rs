//! The island, and walking on it. A position on it is x and z.

use std::f64::consts::TAU;

use glam::DVec2;
use sightline::Pose;

use super::{Intent, TICK_RATE};

pub(super) const ISLAND_RADIUS: f64 = 110.0;
pub(super) const WALK_SPEED: f64 = 7.0;
pub(super) const SHIELDED_SPEED: f64 = 3.5;
/// Players heal within this distance of the banker, who stands at the origin.
pub(super) const BANK_RADIUS: f64 = 6.0;
pub(super) const LANTERN: DVec2 = DVec2::new(-24.0, 9.0);
pub(super) const LANTERN_RADIUS: f64 = 7.0;
/// The clearance that shows what is stealthed.
pub(super) const TRUE_SIGHT: u64 = 1;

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

/// A random position within a share of the island's radius, likelier near the middle.
pub(in crate::demo) fn random_position(random: &mut fastrand::Rng, share: f64) -> DVec2 {
    let distance = BANK_RADIUS + random.f64() * share * (ISLAND_RADIUS - BANK_RADIUS);
    heading_of(random.f64() * TAU) * distance
}

/// One tick of walking. The server moves a pawn with it, and clients predict with it.
pub(in crate::demo) fn walk(pose: Pose, intent: Intent) -> Pose {
    let speed = if intent.shield { SHIELDED_SPEED } else { WALK_SPEED };
    let next = position(pose) + intent.walk() * speed / f64::from(TICK_RATE);
    standing(next.clamp_length_max(ISLAND_RADIUS), intent.yaw())
}

/// The clearance of a viewer whose pawn stands here.
pub(in crate::demo) fn clearance_at(pose: Pose) -> u64 {
    if position(pose).distance(LANTERN) <= LANTERN_RADIUS { TRUE_SIGHT } else { 0 }
}
