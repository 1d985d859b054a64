//! The walls that never move.

#[cfg(feature = "walls")]
mod build;

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};

#[cfg(feature = "walls")]
pub use self::build::WallMesh;
use super::face::{Faces, area_of};
use super::tree::Tree;

/// A level's triangles, made ready to block sight. Clones share them, so any number of scopes can have one level.
///
/// Making one takes the cargo feature `walls`.
#[derive(Clone)]
pub struct Walls(pub(super) Arc<Level>);

pub(super) struct Level {
    pub(super) origin: DVec3,
    /// Of the large faces, and of the small. Most rays end at a large one, and so never meet the clutter.
    pub(super) trees: [Tree; 2],
    /// In the trees' order, each with the number of its mesh.
    pub(super) faces: Faces,
    pub(super) meshes: Vec<u32>,
    pub(super) names: Vec<String>,
    plan: Vec<WallLine>,
    triangles: usize,
    digest: u64,
}

impl Walls {
    /// How many triangles it was made of.
    pub fn triangles(&self) -> usize {
        self.0.triangles
    }

    /// The same for walls of the same triangles, in any order and any process.
    pub fn digest(&self) -> u64 {
        self.0.digest
    }

    /// Its steep faces as a map shows them, longest first.
    pub fn plan(&self) -> &[WallLine] {
        &self.0.plan
    }
}

impl PartialEq for Walls {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl fmt::Debug for Walls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Walls").field("triangles", &self.triangles()).finish_non_exhaustive()
    }
}

/// A steep face, seen from above.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallLine {
    /// The x and z of its two ends.
    pub ends: [[f64; 2]; 2],
    /// Its lowest and its highest y.
    pub heights: [f64; 2],
}

impl WallLine {
    /// `None` for a floor or a roof. The corners are relative to `origin`.
    pub(super) fn of(corners: &[DVec3], origin: DVec3) -> Option<Self> {
        let normal = area_of(corners).try_normalize().filter(|normal| normal.y.abs() < 0.5)?;
        let extremes = |along: DVec3| {
            let by = |a: &&DVec3, b: &&DVec3| a.dot(along).total_cmp(&b.dot(along));
            Some([corners.iter().min_by(by)?, corners.iter().max_by(by)?].map(|&corner| corner + origin))
        };
        let ends = extremes(normal.cross(DVec3::Y))?.map(|end| end.xz().into());
        Some(Self { ends, heights: extremes(DVec3::Y)?.map(|end| end.y) })
    }
}
