//! From triangles to [`Walls`].

use std::hash::Hasher;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use siphasher::sip::SipHasher13;

use super::{Faces, Level, Tree, WallLine, Walls};
use crate::error::{Error, Result};
use crate::pose::check_position;
use crate::walls::face::area_of;
use crate::walls::merge::merge;

/// In metres. Across more, `f32` is too coarse for a doorway.
const MAX_WIDTH: f64 = 100_000.0;
/// Faces overlap by a millimetre, or by this share of the level's width if that is more.
const ROUNDING: f64 = 2.5e-7;

/// In square metres: the least area of a large face.
const LARGE: f64 = 4.0;

/// One named part of a level, in its scope's coordinates. Triangles block sight from either side.
#[derive(Clone, Copy, Debug)]
pub struct WallMesh<'a> {
    /// What [`explain`](crate::Server::explain) calls it.
    pub name: &'a str,
    /// Positions.
    pub vertices: &'a [[f64; 3]],
    /// Three indices into those for each triangle.
    pub triangles: &'a [[u32; 3]],
}

impl WallMesh<'_> {
    fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize].into()))
    }

    fn check(&self) -> Result<()> {
        for (triangle, indices) in self.triangles.iter().enumerate() {
            let refuse = |cause| Error::BadTriangle { mesh: self.name.to_owned(), triangle, cause };
            for &index in indices {
                let missing =
                    || refuse(format!("it names vertex {index}, but there are {}", self.vertices.len()));
                let vertex = self.vertices.get(index as usize).ok_or_else(missing)?;
                check_position(*vertex).map_err(|error| refuse(error.to_string()))?;
            }
        }
        Ok(())
    }
}

impl Walls {
    /// The most triangles in a level.
    pub const MAX_TRIANGLES: usize = 1 << 23;

    /// A level of up to 100 km across. Triangles without area are ignored. A million take seconds, so make it before
    /// the game starts or on another thread.
    pub fn new(meshes: &[WallMesh<'_>]) -> Result<Self> {
        let triangles = meshes.iter().map(|mesh| mesh.triangles.len()).sum();
        Error::check_limit("triangles in a level", triangles, Self::MAX_TRIANGLES)?;
        meshes.iter().try_for_each(WallMesh::check)?;
        let corners = || meshes.iter().flat_map(WallMesh::corners).flatten();
        let [min, max] = bounds(corners());
        let (origin, width) = (min.midpoint(max), (max - min).max_element());
        Error::check_value("the level's width in metres", width, width <= MAX_WIDTH, "at most 100,000")?;
        let digest = meshes.iter().flat_map(WallMesh::corners).map(hash).fold(0, u64::wrapping_add);

        // Each polygon is the number of its mesh, and a run of the points.
        let (mut points, mut polygons) = (Vec::new(), Vec::new());
        for (mesh, number) in meshes.iter().zip(0..) {
            merge(mesh.corners().map(|corners| corners.map(|corner| corner - origin)), |corners| {
                polygons.push((number, points.len()..points.len() + corners.len()));
                points.extend(corners);
            });
        }
        let polygon = |index: usize| &points[polygons[index].1.clone()];
        let (all, overlap) = (0..polygons.len(), (width * ROUNDING).max(1e-3));
        let padded = |[min, max]: [DVec3; 2]| [min - overlap, max + overlap].map(|corner| corner.as_vec3a());
        let (large, small): (Vec<_>, Vec<_>) =
            all.clone().partition(|&index| area_of(polygon(index)).length() >= 2.0 * LARGE);
        let (mut faces, mut numbers) = (Faces::default(), Vec::new());
        let trees = [large, small].map(|part| {
            let tree = Tree::new(part.iter().map(|&index| padded(bounds(polygon(index).iter().copied()))));
            for index in tree.order().iter().map(|&at| part[at as usize]) {
                faces.push(polygon(index), overlap);
                numbers.push(polygons[index].0);
            }
            tree
        });
        let mut plan = Vec::from_iter(all.filter_map(|index| WallLine::of(polygon(index), origin)));
        let length = |line: &WallLine| DVec2::from(line.ends[0]).distance_squared(line.ends[1].into());
        plan.sort_by(|a, b| length(b).total_cmp(&length(a)));

        let names = meshes.iter().map(|mesh| mesh.name.to_owned()).collect();
        Ok(Self(Arc::new(Level { origin, trees, faces, meshes: numbers, names, plan, triangles, digest })))
    }
}

/// To the millimetre, and whichever corner comes first.
fn hash(triangle: [DVec3; 3]) -> u64 {
    let (mut corners, mut hasher) =
        (triangle.map(|it| (it * 1e3).round().to_array().map(|axis| axis as i64)), SipHasher13::new());
    corners.sort_unstable();
    corners.as_flattened().iter().for_each(|axis| hasher.write(&axis.to_le_bytes()));
    hasher.finish()
}

fn bounds(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points
        .map(|point| [point; 2])
        .reduce(|[min, max], [point, _]| [min.min(point), max.max(point)])
        .unwrap_or_default()
}
