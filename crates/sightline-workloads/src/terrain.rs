//! Heights, for a crowd that isn't on a plane.

use std::f64::consts::{GOLDEN_RATIO, TAU};

const HILL_SPACING: f64 = 100.0;
const STEEPEST_DEGREES: f64 = 20.0;
const JUMP_HEIGHT: f64 = 1.0;
const JUMP_PERIOD: f64 = 10.0;
const GRAVITY: f64 = 9.81;

/// The height of the rolling hills.
pub(crate) fn ground(x: f64, z: f64) -> f64 {
    let frequency = TAU / HILL_SPACING;
    let amplitude = STEEPEST_DEGREES.to_radians().tan() / frequency;
    amplitude * (x * frequency).sin() * (z * frequency).sin()
}

/// How far a player is above the ground. The players' jumps are spread evenly over the period.
pub(crate) fn jump(player: usize, seconds: f64) -> f64 {
    let phase = (seconds / JUMP_PERIOD + player as f64 * GOLDEN_RATIO).fract();
    let since_apex = (phase - 0.5) * JUMP_PERIOD;
    (JUMP_HEIGHT - GRAVITY / 2.0 * since_apex * since_apex).max(0.0)
}
