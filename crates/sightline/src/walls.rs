//! What blocks sight: a level's triangles, and boxes that move or switch.
//!
//! Geometry is in `f32`, relative to the middle of its level, so it is as exact wherever that lies.

mod barrier;
mod bundle;
mod face;
mod level;
#[cfg(feature = "walls")]
mod merge;
mod reach;
mod scene;
mod shaft;
mod tree;

pub use self::barrier::Barrier;
pub(crate) use self::barrier::Barriers;
#[cfg(feature = "walls")]
pub use self::level::WallMesh;
pub use self::level::{WallLine, Walls};
pub(crate) use self::reach::{Reach, Room};
pub use self::scene::Wall;
pub(crate) use self::scene::{FaceId, Scene};
pub(crate) use self::shaft::{Shaft, Verdict, Witness};
