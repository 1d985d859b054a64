//! The bounding volume hierarchy over a level's faces.

use glam::Vec3A;

#[cfg(feature = "walls")]
pub(super) struct Tree(obvhs::cwbvh::CwBvh);

/// Without the feature there are no levels.
#[cfg(not(feature = "walls"))]
pub(super) enum Tree {}

#[cfg(feature = "walls")]
impl Tree {
    /// Over boxes, each given by its lowest and its highest corner.
    pub(super) fn new(bounds: impl Iterator<Item = [Vec3A; 2]>) -> Self {
        let boxes = Vec::from_iter(bounds.map(|[min, max]| obvhs::aabb::Aabb::new(min, max)));
        if boxes.is_empty() {
            return Self(Default::default());
        }
        Self(obvhs::cwbvh::builder::build_cwbvh(
            &boxes,
            obvhs::BvhBuildParams::medium_build(),
            &mut Default::default(),
        ))
    }

    /// Which box has each of the numbers that [`cast`](Self::cast) gives. Neighbours have near numbers.
    pub(super) fn order(&self) -> &[u32] {
        &self.0.primitive_indices
    }

    /// Visits the boxes along a share of a line, about from near to far. `visit` returns the share that still matters.
    #[inline]
    pub(super) fn cast(&self, from: Vec3A, to: Vec3A, share: f32, mut visit: impl FnMut(usize) -> f32) {
        // The macro names this type.
        use glam::UVec2;
        let (mut ray, mut state) =
            (obvhs::ray::Ray::new(from, to - from, 0.0, share), self.0.new_traversal(to - from));
        let mut node;
        obvhs::traverse!(self.0, node, state, node.intersect_ray(&ray, state.oct_inv4), {
            ray.tmax = visit(state.primitive_id as usize);
            if ray.tmax < 0.0 {
                return;
            }
        });
    }
}

#[cfg(not(feature = "walls"))]
impl Tree {
    pub(super) fn order(&self) -> &[u32] {
        match *self {}
    }

    pub(super) fn cast(&self, _: Vec3A, _: Vec3A, _: f32, _: impl FnMut(usize) -> f32) {
        match *self {}
    }
}
