//! The triangles of one building.

use fastrand::Rng;

use super::{Point, between, ring};

/// One named mesh.
#[derive(Clone, Debug, Default)]
pub struct Building {
    /// What kind it is.
    pub name: &'static str,
    /// In metres, with y up.
    pub vertices: Vec<[f64; 3]>,
    /// Indices into those.
    pub triangles: Vec<[u32; 3]>,
}

/// A stretch of kerb, from which a building is measured: along it, and back from the street.
#[derive(Clone, Copy)]
pub(super) struct Site {
    start: Point,
    direction: Point,
    length: f64,
}

impl Site {
    pub(super) fn along(start: Point, end: Point) -> Self {
        let length = (end[0] - start[0]).hypot(end[1] - start[1]);
        Self { start, direction: [0, 1].map(|axis| (end[axis] - start[axis]) / length), length }
    }

    /// Equal parts, with an alley after each.
    pub(super) fn plots(self, count: u32, alley: f64) -> impl Iterator<Item = Self> {
        let length = self.length / f64::from(count);
        (0..count).map(move |nth| Self {
            start: self.at(f64::from(nth) * length, 0.0),
            length: length - alley,
            ..self
        })
    }

    fn at(&self, along: f64, back: f64) -> Point {
        let [x, z] = self.direction;
        [self.start[0] + x * along - z * back, self.start[1] + z * along + x * back]
    }

    fn rectangle(&self, [left, right]: [f64; 2], [front, back]: [f64; 2]) -> [Point; 4] {
        [self.at(left, front), self.at(right, front), self.at(right, back), self.at(left, back)]
    }
}

impl Building {
    pub(super) fn ground(half_width: f64) -> Self {
        let mut it = Self { name: "ground", ..Self::default() };
        it.prism(
            &Vec::from_iter(
                [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
                    .map(|it: Point| it.map(|axis| axis * half_width)),
            ),
            [-1.0, 0.0],
        );
        it
    }

    /// With a hipped roof, a chimney, beams, shutters and a porch.
    pub(super) fn house(site: Site, rng: &mut Rng) -> Self {
        let mut it = Self { name: "house", ..Self::default() };
        let (width, depth, eaves) = (site.length, 5.0 + 2.0 * rng.f64(), 3.5 + 4.0 * rng.f64());
        it.prism(&site.rectangle([0.0, width], [0.3, depth]), [0.0, eaves]);
        let [roof, ridge] =
            [([-0.3, width + 0.3], [0.0, depth + 0.3]), ([1.0, width - 1.0], [depth / 2.0; 2])]
                .map(|(along, back)| site.rectangle(along, back));
        it.loft(&roof, &ridge, [eaves, eaves + 2.5]);
        it.prism(&site.rectangle([1.0, 1.7], [2.0, 2.7]), [eaves, eaves + 3.5]);
        for along in [0.0, width / 2.0 - 0.1, width - 0.2] {
            it.prism(&site.rectangle([along, along + 0.2], [0.2, 0.3]), [0.0, eaves]);
        }
        for (along, sill) in [(0.8, 1.0), (0.8, eaves - 1.3), (width - 1.8, eaves - 1.3)] {
            it.prism(&site.rectangle([along, along + 1.0], [0.25, 0.3]), [sill, sill + 1.0]);
        }
        it.prism(&site.rectangle([width - 2.2, width - 0.4], [-0.6, 0.3]), [2.1, 2.2]);
        it
    }

    /// A counter under an awning, which hides little.
    pub(super) fn stall(site: Site) -> Self {
        let mut it = Self { name: "stall", ..Self::default() };
        it.prism(&site.rectangle([0.0, site.length], [1.0, 2.0]), [0.0, 0.9]);
        it.prism(&site.rectangle([0.0, site.length], [0.5, 3.0]), [2.3, 2.35]);
        for post in site.rectangle([0.0, site.length], [0.5, 3.0]) {
            it.prism(&Vec::from_iter(ring(post, 0.06, 6)), [0.0, 2.3]);
        }
        it
    }

    /// With battlements, and an open gate in the middle.
    pub(super) fn curtain_wall(site: Site) -> Self {
        let mut it = Self { name: "curtain wall", ..Self::default() };
        let (left, right) = (site.length / 2.0 - 1.5, site.length / 2.0 + 1.5);
        for (along, bottom) in [([0.0, left], 0.0), ([left, right], 4.0), ([right, site.length], 0.0)] {
            it.prism(&site.rectangle(along, [0.5, 2.0]), [bottom, 7.0]);
        }
        for merlon in site.plots(12, 0.8) {
            it.prism(&merlon.rectangle([0.0, merlon.length], [0.5, 1.0]), [7.0, 8.0]);
        }
        it
    }

    pub(super) fn tower(middle: Point, radius: f64, height: f64) -> Self {
        let mut it = Self { name: "tower", ..Self::default() };
        let wall = Vec::from_iter(ring(middle, radius, 24));
        it.prism(&wall, [0.0, height]);
        for pair in wall.chunks(2) {
            let [one, other] = [pair[0], pair[1]];
            it.prism(
                &[one, other, between(other, middle, 0.15), between(one, middle, 0.15)],
                [height, height + 1.0],
            );
        }
        it
    }

    fn prism(&mut self, outline: &[Point], heights: [f64; 2]) {
        self.loft(outline, outline, heights);
    }

    /// The solid between two convex outlines of as many corners.
    fn loft(&mut self, lower: &[Point], upper: &[Point], heights: [f64; 2]) {
        let (first, count) = (self.vertices.len() as u32, lower.len() as u32);
        for (outline, y) in [lower, upper].into_iter().zip(heights) {
            self.vertices.extend(outline.iter().map(|&[x, z]| [x, y, z]));
        }
        for at in 0..count {
            let (one, next) = (first + at, first + (at + 1) % count);
            self.triangles.extend([[one, one + count, next], [next, one + count, next + count]]);
            if (1..count - 1).contains(&at) {
                self.triangles.extend([[first, one, next], [first + count, next + count, one + count]]);
            }
        }
    }
}
