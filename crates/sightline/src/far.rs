//! The far tier: what is seen from too far away to be held.

mod entry;
mod markers;
mod publisher;
mod subscribers;

pub use self::entry::{FarEntry, FarState};
pub(crate) use self::markers::{Markers, Scratch};
pub use self::publisher::FarPublisher;
pub use self::subscribers::{FarFocus, MAX_SUBSCRIBERS, Subscriber};

/// How far away a marker that is already shown may be.
pub(crate) fn exit_radius(far_radius: f64, exit_margin: f64) -> f64 {
    far_radius + exit_margin.max(0.05 * far_radius)
}
