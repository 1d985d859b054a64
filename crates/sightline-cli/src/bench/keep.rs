//! The walls of the `keep` workload.

use glam::DVec3;
use sightline::{Result, WallMesh, Walls};
use sightline_workloads::castle::{self, Building};

pub(super) struct Town {
    pub(super) walls: Walls,
    buildings: Vec<Building>,
}

impl Town {
    pub(super) fn new(scale: f64) -> Result<Self> {
        let buildings = castle::buildings(scale);
        let meshes = buildings.iter().map(|Building { name, vertices, triangles }| WallMesh {
            name,
            vertices,
            triangles,
        });
        Ok(Self { walls: Walls::new(&Vec::from_iter(meshes))?, buildings })
    }

    /// Whether a line passes through any triangle, by trying those of every building that is near.
    pub(super) fn blocks(&self, from: DVec3, to: DVec3) -> bool {
        // The ground is the only one that is wider than this.
        let is_near = |it: &&Building| DVec3::from(it.vertices[0]).distance(from) < from.distance(to) + 50.0;
        self.buildings.iter().filter(is_near).any(|Building { vertices, triangles, .. }| {
            triangles.iter().any(|triangle| {
                let [a, b, c] = triangle.map(|index| DVec3::from(vertices[index as usize]) - from);
                let (line, normal) = (to - from, (b - a).cross(c - a));
                // Within a millimetre or so, the engine may call it either way.
                let is_inside = |(p, q): (DVec3, DVec3)| {
                    p.cross(q).dot(line) / normal.dot(line) * normal.length() >= -2e-3 * p.distance(q)
                };
                (0.0..=1.0).contains(&(normal.dot(a) / normal.dot(line)))
                    && [(a, b), (b, c), (c, a)].into_iter().all(is_inside)
            })
        })
    }
}
