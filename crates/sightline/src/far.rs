//! The far tier: what is seen from too far away to be held.

mod markers;

pub(crate) use self::markers::{Markers, Scratch};

/// How far away a marker that is already shown may be.
pub(crate) fn exit_radius(far_radius: f64, exit_margin: f64) -> f64 {
    far_radius + exit_margin.max(0.05 * far_radius)
}
