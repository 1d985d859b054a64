//! Joining triangles into large convex polygons. One of those often hides a whole body, where no one triangle would.

use std::cmp::Reverse;

use glam::DVec3;
use hashbrown::{HashMap, HashSet};

use super::face::area_of;

/// In radians: faces are coplanar, and edges collinear, within this.
const FLAT: f64 = 2e-4;
/// Twice the least area that blocks anything, in square metres.
const LEAST_AREA: f64 = 1e-8;
/// A later pass joins what only fits together after an earlier one.
const PASSES: usize = 3;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct HalfEdge {
    from: u32,
    next: u32,
    previous: u32,
    /// The one that runs the other way in a coplanar face.
    twin: u32,
}

/// Half-edge `i` starts out in triangle `i / 3`. A removed one has no `next`.
struct Mesh {
    vertices: Vec<DVec3>,
    edges: Vec<HalfEdge>,
    /// By triangle: its normal, and a triangle of the same polygon that is nearer to standing for it.
    normals: Vec<DVec3>,
    parents: Vec<u32>,
}

/// Visits the corners of convex polygons that cover the triangles. Those without area are left out, as are repeats.
pub(super) fn merge(triangles: impl Iterator<Item = [DVec3; 3]>, visit: impl FnMut(&[DVec3])) {
    let mut mesh = Mesh::weld(triangles);
    mesh.pair_twins();
    let mut seams = Vec::from_iter(
        (0..mesh.edges.len() as u32).filter(|&it| (it + 1..NONE).contains(&mesh.edge(it).twin)),
    );
    // Diagonals go first, and then a direction at a time, so that a grid becomes strips and those one rectangle.
    seams.sort_by_cached_key(|&seam| {
        let along = mesh.along(seam);
        (
            Reverse((along.length() * 1e3).round() as i64),
            (along.normalize().abs() * 64.0).round().to_array().map(|it| it as u8),
        )
    });
    for _ in 0..PASSES {
        let mut tried = vec![false; mesh.edges.len()];
        seams.retain(|&seam| {
            mesh.edge(seam).next != NONE && (tried[seam as usize] || !mesh.join(seam, &mut tried))
        });
    }
    mesh.polygons(visit);
}

impl Mesh {
    fn weld(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let (vertices, edges, normals, parents) = Default::default();
        let (mut mesh, mut numbers, mut known) =
            (Self { vertices, edges, normals, parents }, HashMap::new(), HashSet::new());
        for corners in triangles.filter(|corners| area_of(corners).length() > LEAST_AREA) {
            let indices = corners.map(|corner| {
                *numbers.entry((corner + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
                    mesh.vertices.push(corner);
                    mesh.vertices.len() as u32 - 1
                })
            });
            let (mut sorted, first) = (indices, mesh.edges.len() as u32);
            sorted.sort_unstable();
            if known.insert(sorted) {
                let edge = |(from, at): (u32, u32)| HalfEdge {
                    from,
                    next: first + (at + 1) % 3,
                    previous: first + (at + 2) % 3,
                    twin: NONE,
                };
                mesh.edges.extend(indices.into_iter().zip(0..).map(edge));
                mesh.normals.push(area_of(&corners).normalize());
                mesh.parents.push(first / 3);
            }
        }
        mesh
    }

    fn pair_twins(&mut self) {
        /// Of a great many faces at one edge, only these are paired.
        const MOST: usize = 8;
        let ends = |(it, at): (&HalfEdge, u32)| {
            let to = self.edge(it.next).from;
            (it.from.min(to), it.from.max(to), at)
        };
        let mut all = Vec::from_iter(self.edges.iter().zip(0..).map(ends));
        all.sort_unstable();
        for shared in all.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let shared = shared.iter().take(MOST).map(|&(.., at)| at);
            for (one, other) in shared.clone().flat_map(|one| shared.clone().map(move |other| (one, other))) {
                let [a, b] = [one, other].map(|it| self.edge(it));
                if a.from != b.from && [a.twin, b.twin] == [NONE; 2] && self.are_coplanar(one / 3, other / 3)
                {
                    (self.edges[one as usize].twin, self.edges[other as usize].twin) = (other, one);
                }
            }
        }
    }

    /// Joins the polygons on either side of a seam if that leaves one that is convex, and says whether it has.
    fn join(&mut self, seam: u32, tried: &mut [bool]) -> bool {
        let [one, other] = [seam, self.edge(seam).twin].map(|it| self.polygon_of(it / 3));
        if one == other || !self.are_coplanar(one, other) {
            return false;
        }
        // They may share a run of edges.
        let twin = |it: u32| self.edge(it).twin;
        let (mut first, mut last) = (seam, seam);
        while twin(self.edge(first).previous) == self.edge(twin(first)).next
            && self.edge(first).previous != last
        {
            first = self.edge(first).previous;
        }
        while twin(self.edge(last).next) == self.edge(twin(last)).previous && self.edge(last).next != first {
            last = self.edge(last).next;
        }
        let run = Vec::from_iter(
            std::iter::successors(Some(first), |&it| (it != last).then(|| self.edge(it).next))
                .flat_map(|it| [it, twin(it)]),
        );
        run.iter().for_each(|&it| tried[it as usize] = true);
        let corners = [
            [self.edge(first).previous, self.edge(twin(first)).next],
            [self.edge(twin(last)).previous, self.edge(last).next],
        ];
        let is_convex = |&[into, out]: &[u32; 2]| {
            let [into, out] = [into, out].map(|it| self.along(it).normalize());
            let turn = into.cross(out).dot(self.normals[one as usize]);
            turn > FLAT || (turn > -FLAT && into.dot(out) > 0.0)
        };
        if !corners.iter().all(is_convex) || corners.as_flattened().iter().any(|it| run.contains(it)) {
            return false;
        }
        run.into_iter().for_each(|it| self.edges[it as usize].next = NONE);
        for [into, out] in corners {
            (self.edges[into as usize].next, self.edges[out as usize].previous) = (out, into);
        }
        self.parents[one.max(other) as usize] = one.min(other);
        true
    }

    fn polygons(mut self, mut visit: impl FnMut(&[DVec3])) {
        let (mut ring, mut corners) = (Vec::new(), Vec::new());
        for start in 0..self.edges.len() as u32 {
            let mut at = start;
            ring.clear();
            while self.edge(at).next != NONE {
                ring.push(self.vertices[self.edge(at).from as usize]);
                at = std::mem::replace(&mut self.edges[at as usize].next, NONE);
            }
            let is_corner = |&at: &usize| {
                let [before, after] = [at + ring.len() - 1, at + 1].map(|it| ring[it % ring.len()]);
                (ring[at] - before).normalize().distance((after - ring[at]).normalize()) > FLAT
            };
            corners.clear();
            corners.extend((0..ring.len()).filter(is_corner).map(|at| ring[at]));
            // A sliver, or a disc of very many sides, has too few.
            if ring.len() >= 3 {
                visit(if corners.len() >= 3 { &corners } else { &ring });
            }
        }
    }

    fn polygon_of(&mut self, mut triangle: u32) -> u32 {
        while self.parents[triangle as usize] != triangle {
            let above = self.parents[self.parents[triangle as usize] as usize];
            (self.parents[triangle as usize], triangle) = (above, above);
        }
        triangle
    }

    fn are_coplanar(&self, one: u32, other: u32) -> bool {
        self.normals[one as usize].distance(self.normals[other as usize]) < FLAT
    }

    fn along(&self, edge: u32) -> DVec3 {
        let HalfEdge { from, next, .. } = self.edge(edge);
        self.vertices[self.edge(next).from as usize] - self.vertices[from as usize]
    }

    fn edge(&self, at: u32) -> HalfEdge {
        self.edges[at as usize]
    }
}
