//! The walls that move or switch.

use glam::{DVec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::WallLine;
use super::face::{Face, Faces};
use crate::error::{Error, Result};
use crate::ids::NetId;
use crate::pose::Pose;

const SIDES: usize = 6;
const OVERLAP: f64 = 1e-3;

/// A box around an entity that blocks sight, for [`World::set_barrier`](crate::World::set_barrier). It moves and turns
/// with the entity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Barrier {
    corners: [[f64; 3]; 2],
    is_solid: bool,
}

impl Barrier {
    /// One that nobody can walk through. The box is given by two opposite corners, relative to its entity.
    pub const fn door(corner: [f64; 3], opposite: [f64; 3]) -> Self {
        Self { corners: [corner, opposite], is_solid: true }
    }

    /// One that anybody can walk through, so that whoever is about to step out of it is shown.
    pub const fn smoke(corner: [f64; 3], opposite: [f64; 3]) -> Self {
        Self { corners: [corner, opposite], is_solid: false }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.corners.as_flattened().iter().try_for_each(|&axis| {
            Error::check_value("a barrier's corner", axis, axis.abs() <= 1e4, "within 10,000 of its entity")
        })
    }

    /// The corners of each side, where its entity has this pose.
    fn sides(&self, pose: &Pose) -> [[DVec3; 4]; SIDES] {
        let [one, other] = self.corners.map(DVec3::from);
        // A flat box would have sides without a normal.
        let ends = [one.min(other) - OVERLAP, one.max(other) + OVERLAP];
        std::array::from_fn(|side| {
            [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[u, v]| {
                let corner = [0, 1, 2].map(|axis| ends[[side % 2, u, v][(axis + 3 - side / 2) % 3]][axis]);
                pose.then(&Pose::at(corner)).position.into()
            })
        })
    }
}

/// A barrier, its entity, and where that stands in its scope.
pub(crate) type Placed = (Barrier, NetId, Pose);

/// The barriers of one scope. They are few, so a ray tries each.
#[derive(Debug, Default)]
pub(crate) struct Barriers {
    origin: DVec3,
    placed: Vec<Placed>,
    /// The lowest and the highest corner around each.
    bounds: Vec<[Vec3A; 2]>,
    faces: Faces,
}

impl Barriers {
    pub(crate) fn new(origin: DVec3, placed: Vec<Placed>) -> Self {
        let (mut bounds, mut faces) = (Vec::new(), Faces::default());
        for (barrier, _, pose) in &placed {
            let sides = barrier.sides(pose).map(|side| side.map(|corner| corner - origin));
            sides.iter().for_each(|side| faces.push(side, OVERLAP));
            let corners = sides.as_flattened().iter().map(|corner| corner.as_vec3a());
            bounds.push(corners.fold([Vec3A::MAX, Vec3A::MIN], |[min, max], it| [min.min(it), max.max(it)]));
        }
        Self { origin, placed, bounds, faces }
    }

    pub(crate) fn origin(&self) -> DVec3 {
        self.origin
    }

    pub(crate) fn placed(&self) -> &[Placed] {
        &self.placed
    }

    pub(super) fn plan(&self) -> impl Iterator<Item = WallLine> {
        let sides = self.placed.iter().flat_map(|(barrier, _, pose)| barrier.sides(pose));
        sides.filter_map(|side| WallLine::of(&side, DVec3::ZERO))
    }

    /// The numbers of the faces that a line may pass through.
    pub(super) fn near(&self, from: Vec3A, to: Vec3A) -> impl Iterator<Item = usize> {
        let (low, high) = (from.min(to), from.max(to));
        let met = self
            .bounds
            .iter()
            .enumerate()
            .filter(move |(_, [min, max])| (min.cmple(high) & max.cmpge(low)).all());
        met.flat_map(|(index, _)| index * SIDES..(index + 1) * SIDES)
    }

    pub(super) fn face(&self, index: usize) -> Face<'_> {
        self.faces.get(index, self.placed[index / SIDES].0.is_solid)
    }

    pub(super) fn entity(&self, face: usize) -> NetId {
        self.placed[face / SIDES].1
    }
}
