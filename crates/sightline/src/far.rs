//! The far tier: what is seen from too far away to be held.

mod markers;
mod publisher;
mod subscribers;

pub(crate) use self::markers::{Marked, MarkerDiff, Markers, Scratch};
pub use self::publisher::FarPublisher;
pub use self::subscribers::{FarFocus, MAX_SUBSCRIBERS};

/// How far away a marker that is already shown may be.
pub(crate) fn exit_radius(far_radius: f64, exit_margin: f64) -> f64 {
    far_radius + exit_margin.max(0.05 * far_radius)
}
