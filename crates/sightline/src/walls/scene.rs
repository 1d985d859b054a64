//! Casting rays through the level and the barriers of one scope.

use std::cell::Cell;
use std::num::NonZero;

use glam::{DVec3, Vec3A};
use serde::Serialize;

use super::face::Face;
use super::level::Level;
use super::{Barriers, WallLine, Walls};
use crate::ids::NetId;

/// What a visitor of faces returns to see no more.
pub(super) const STOP: f32 = f32::NEG_INFINITY;

/// It holds for as long as the level, or the barriers, stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FaceId(NonZero<u32>);

impl FaceId {
    const OF_BARRIER: usize = 1 << 30;

    #[inline]
    fn new(index: usize) -> Self {
        Self(NonZero::<u32>::MIN.saturating_add(index as u32))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    #[inline]
    fn of_barrier(self) -> Option<usize> {
        self.index().checked_sub(Self::OF_BARRIER)
    }
}

/// Which of a level's faces a ray is tried on. Barriers always count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    Large,
    All,
}

/// The first wall on the line from an eye to the middle of a body.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wall {
    /// The name of its mesh. It is empty for a barrier.
    pub name: String,
    /// The entity whose barrier it is.
    pub barrier: Option<NetId>,
    /// Where the line meets it.
    pub point: [f64; 3],
}

pub(crate) struct Scene<'a> {
    level: Option<&'a Level>,
    barriers: Option<&'a Barriers>,
    origin: DVec3,
    rays: Cell<u64>,
    /// Set when a barrier is looked at.
    pub(super) met_barrier: Cell<bool>,
}

impl<'a> Scene<'a> {
    /// `None` without either. The barriers have the level's origin.
    pub(crate) fn new(walls: Option<&'a Walls>, barriers: Option<&'a Barriers>) -> Option<Self> {
        let level = walls.map(|walls| &*walls.0);
        let origin = level.map(|level| level.origin).or(barriers.map(Barriers::origin))?;
        Some(Self { level, barriers, origin, rays: Cell::new(0), met_barrier: Cell::new(false) })
    }

    pub(crate) fn origin(&self) -> DVec3 {
        self.origin
    }

    /// A position in the scope, as the scene has it.
    pub(crate) fn place(&self, position: [f64; 3]) -> Vec3A {
        (DVec3::from(position) - self.origin).as_vec3a()
    }

    /// How many have been cast.
    pub(crate) fn rays(&self) -> u64 {
        self.rays.get()
    }

    pub(crate) fn barrier_plan(&self) -> impl Iterator<Item = WallLine> + use<'a> {
        self.barriers.into_iter().flat_map(Barriers::plan)
    }

    pub(crate) fn is_solid_between(&self, from: Vec3A, to: Vec3A) -> bool {
        self.nearest(from, to, |face| face.is_solid).is_some()
    }

    pub(crate) fn first_wall(&self, from: Vec3A, to: Vec3A) -> Option<Wall> {
        let (id, share) = self.nearest(from, to, |_| true)?;
        let barrier = self.barriers.zip(id.of_barrier()).map(|(barriers, face)| barriers.entity(face));
        let name = self
            .level
            .filter(|_| barrier.is_none())
            .map(|it| it.names[it.meshes[id.index()] as usize].clone());
        Some(Wall {
            name: name.unwrap_or_default(),
            barrier,
            point: (from.lerp(to, share).as_dvec3() + self.origin).into(),
        })
    }

    #[inline]
    pub(super) fn face(&self, id: FaceId) -> Face<'a> {
        match (id.of_barrier(), self.barriers, self.level) {
            (Some(index), Some(barriers), _) => {
                self.met_barrier.set(true);
                barriers.face(index)
            }
            (None, _, Some(level)) => level.faces.get(id.index(), true),
            _ => unreachable!("a face is forgotten when its walls change"),
        }
    }

    /// The first face on a line that `counts`, and at what share of the line.
    pub(super) fn nearest(
        &self,
        from: Vec3A,
        to: Vec3A,
        counts: impl Fn(Face<'_>) -> bool,
    ) -> Option<(FaceId, f32)> {
        let mut nearest: Option<(FaceId, f32)> = None;
        self.cast(from, to, Among::All, |id, face, share| {
            if counts(face) && nearest.is_none_or(|(_, least)| share < least) {
                nearest = Some((id, share));
            }
            nearest.map_or(1.0, |(_, least)| least)
        });
        nearest
    }

    /// Visits the faces that a line passes through, each with the share of the line at which it does. `visit` returns
    /// the share that still matters, or [`STOP`].
    #[inline]
    pub(super) fn cast(
        &self,
        from: Vec3A,
        to: Vec3A,
        among: Among,
        mut visit: impl FnMut(FaceId, Face<'a>, f32) -> f32,
    ) {
        let mut limit = 1.0;
        self.rays.set(self.rays.get() + 1);
        if let Some(level) = self.level {
            let mut first = 0;
            for tree in &level.trees[..if among == Among::All { 2 } else { 1 }] {
                tree.cast(from, to, limit, |index| {
                    let face = level.faces.get(first + index, true);
                    limit = face
                        .crossing(from, to)
                        .map_or(limit, |share| visit(FaceId::new(first + index), face, share));
                    limit
                });
                if limit == STOP {
                    return;
                }
                first += tree.order().len();
            }
        }
        let Some(barriers) = self.barriers else { return };
        for index in barriers.near(from, to) {
            let id = FaceId::new(FaceId::OF_BARRIER + index);
            if barriers
                .face(index)
                .crossing(from, to)
                .is_some_and(|share| visit(id, self.face(id), share) == STOP)
            {
                return;
            }
        }
    }
}
