//! The keep: a walled yard with one gate. Its walls stop walkers, bolts and sight.

use glam::DVec2;
use sightline::{Barrier, Result, WallMesh, Walls};

/// The middle of the gateway, and of the yard.
pub(in crate::demo) const GATEWAY: DVec2 = DVec2::new(14.5, -26.0);
pub(in crate::demo) const YARD: DVec2 = DVec2::new(25.0, -26.0);
pub(super) const GATE_WIDTH: f64 = 5.0;
/// How near a wall a walker's middle gets.
pub(super) const CLEARANCE: f64 = 0.5;
const HEIGHT: f64 = 6.0;

/// Anybody can push through it, so that walking needs no knowledge of where it is.
pub(super) const GATE: Barrier =
    Barrier::smoke([-0.2, -1.0, -GATE_WIDTH / 2.0], [0.2, HEIGHT, GATE_WIDTH / 2.0]);

/// A wall's lowest and highest x and z.
pub(super) type Block = [DVec2; 2];

const fn block(x: [f64; 2], z: [f64; 2]) -> Block {
    [DVec2::new(x[0], z[0]), DVec2::new(x[1], z[1])]
}

pub(super) const WALLS: [(&str, Block); 5] = [
    ("the keep's north wall", block([14.0, 36.0], [-37.0, -36.0])),
    ("the keep's east wall", block([35.0, 36.0], [-36.0, -16.0])),
    ("the keep's south wall", block([14.0, 36.0], [-16.0, -15.0])),
    ("the keep's west wall", block([14.0, 15.0], [-36.0, GATEWAY.y - GATE_WIDTH / 2.0])),
    ("the keep's west wall", block([14.0, 15.0], [GATEWAY.y + GATE_WIDTH / 2.0, -16.0])),
];

/// The four sides of each wall.
pub(super) fn level() -> Result<Walls> {
    let corners = WALLS.map(|(_, [min, max])| {
        [min, min.with_x(max.x), max, max.with_x(min.x)].map(|at| [[at.x, -1.0, at.y], [at.x, HEIGHT, at.y]])
    });
    let triangles = [0, 2, 4, 6].map(|at| [[at, at + 1, (at + 2) % 8], [at + 1, (at + 3) % 8, (at + 2) % 8]]);
    let meshes = WALLS.iter().zip(&corners).map(|((name, _), corners)| WallMesh {
        name,
        vertices: corners.as_flattened(),
        triangles: triangles.as_flattened(),
    });
    Walls::new(&Vec::from_iter(meshes))
}

pub(super) fn is_in_wall(at: DVec2) -> bool {
    WALLS.iter().any(|&(_, [min, max])| at.cmpgt(min - CLEARANCE).all() && at.cmplt(max + CLEARANCE).all())
}

/// How far a line gets before it meets a wall.
pub(super) fn free_run(from: DVec2, heading: DVec2) -> f64 {
    let distances = WALLS.iter().filter_map(|(_, corners)| {
        let [one, other] = corners.map(|corner| (corner - from) / heading);
        let (enters, leaves) = (one.min(other).max_element(), one.max(other).min_element());
        (enters <= leaves && leaves >= 0.0).then_some(enters.max(0.0))
    });
    distances.fold(f64::INFINITY, f64::min)
}
