//! Convex polygons, and what one of them hides.

use glam::{BVec4A, DVec3, Vec3A, Vec4, Vec4Swizzles};

use super::reach::{Reach, Slack};

/// In metres. No reach is given more slack.
const MOST_SLACK: f32 = 32.0;

/// Convex polygons, each as its plane and then a plane through each edge that looks inward.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Faces {
    planes: Vec<Vec4>,
    /// Where each one's planes end.
    ends: Vec<u32>,
}

impl Faces {
    /// Each edge is moved out by `overlap`, so that no line slips between two faces.
    pub(super) fn push(&mut self, corners: &[DVec3], overlap: f64) {
        let (normal, next) = (area_of(corners).normalize_or_zero(), corners.iter().cycle().skip(1));
        let plane =
            |normal: DVec3, through: DVec3, beyond| normal.extend(beyond - normal.dot(through)).as_vec4();
        self.planes.push(plane(normal, corners[0], 0.0));
        let edges = corners.iter().zip(next);
        self.planes.extend(
            edges.map(|(&from, &to)| plane(normal.cross(to - from).normalize_or_zero(), from, overlap)),
        );
        self.ends.push(self.planes.len() as u32);
    }

    #[inline]
    pub(super) fn get(&self, index: usize, is_solid: bool) -> Face<'_> {
        let first = index.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        Face {
            plane: self.planes[first],
            edges: &self.planes[first + 1..self.ends[index] as usize],
            is_solid,
        }
    }
}

/// Along a polygon's normal, and twice as long as it is large.
pub(super) fn area_of(corners: &[DVec3]) -> DVec3 {
    corners.windows(2).map(|pair| (pair[0] - corners[0]).cross(pair[1] - corners[0])).sum()
}

#[derive(Clone, Copy)]
pub(super) struct Face<'a> {
    pub(super) plane: Vec4,
    pub(super) edges: &'a [Vec4],
    /// Whether it stops movement too.
    pub(super) is_solid: bool,
}

impl Face<'_> {
    pub(super) fn normal(self) -> Vec3A {
        Vec3A::from_vec4(self.plane)
    }

    /// At what share of its length a line passes through it.
    #[inline]
    pub(super) fn crossing(self, from: Vec3A, to: Vec3A) -> Option<f32> {
        let (start, end) = (self.plane.dot(from.extend(1.0)), self.plane.dot(to.extend(1.0)));
        let share = (start * end < 0.0).then(|| start / (start - end))?;
        let point = (from + (to - from) * share).extend(1.0);
        self.edges.iter().all(|edge| edge.dot(point) >= 0.0).then_some(share)
    }

    /// If every line between two reaches passes through it: by how much each could grow before one doesn't.
    ///
    /// That holds if each edge has a plane with both reaches on its inner side. What of a reach lies beyond a solid face
    /// doesn't count, since the only way there is through that face.
    pub(super) fn parts(self, [eye, body]: &[Reach; 2]) -> Option<[Slack; 2]> {
        // The lanes are the eye and the body for one plane, and then for another.
        let both = |eye: f32, body: f32| Vec4::new(eye, body, eye, body);
        let above = |plane: Vec4| both(plane.dot(eye.centre.extend(1.0)), plane.dot(body.centre.extend(1.0)));
        let (normal, heights) = (self.plane, above(self.plane));
        if heights.x * heights.y >= 0.0 {
            return None;
        }
        let (radii, halves) =
            (both(eye.radius + eye.run, body.radius + body.run), both(eye.half_height, body.half_height));
        let (rises, falls) = (halves + both(eye.rise, body.rise), halves + both(eye.fall, body.fall));
        // How much of a distance from a plane is left, sideways and vertically, if the reach counts or only its height.
        let spare = |distances: Vec4, [x, y, z]: [Vec4; 3], is_stopped: BVec4A| {
            let (level, steep) = ((x * x + z * z).sqrt(), y.abs());
            let depths = radii * level + Vec4::select(y.cmpgt(Vec4::ZERO), falls, rises) * steep;
            let margins = distances - Vec4::select(is_stopped, halves * steep, depths);
            let sideways = margins * Vec4::select(level.cmpgt(steep), Vec4::splat(0.9), Vec4::splat(0.2));
            (sideways / (level + 1e-9), (margins - sideways) / (steep + 1e-9))
        };
        let own = heights.signum();
        let (stops_eye, stops_body) = (self.is_solid & !eye.is_phasing, self.is_solid & !body.is_phasing);
        let is_stopped = BVec4A::new(stops_eye, stops_body, stops_eye, stops_body);
        let (mut sideways, mut vertical) =
            spare(heights.abs(), [own * normal.x, own * normal.y, own * normal.z], is_stopped);
        let per_height = (heights.y - heights.x).recip();
        for &edge in self.edges {
            // Two planes are tried: the one square to the face, and the one along the line between the centres.
            let sides = above(edge);
            let tilts = Vec4::new(0.0, 0.0, 1.0, 1.0) * ((sides.y - sides.x) * per_height);
            let inward = [edge.x - tilts * normal.x, edge.y - tilts * normal.y, edge.z - tilts * normal.z];
            let (across, up) = spare(sides - heights * tilts, inward, BVec4A::FALSE);
            let worst = across.min(across.yxwz());
            if worst.max_element() < 0.0 {
                return None;
            }
            let is_better = worst.cmpge(worst.zwxy()).bitmask() & 1 == 1;
            let (across, up) = if is_better { (across, up) } else { (across.zwxy(), up.zwxy()) };
            (sideways, vertical) = (sideways.min(across), vertical.min(up));
        }
        let (sideways, vertical) =
            (sideways.min(Vec4::splat(MOST_SLACK)), vertical.min(Vec4::splat(MOST_SLACK)));
        let slack = |at: usize| Slack { sideways: sideways[at], vertical: vertical[at] };
        (sideways.x >= 0.0 && sideways.y >= 0.0).then(|| [slack(0), slack(1)])
    }
}

#[inline]
pub(super) fn least([eye, body]: &[Slack; 2]) -> f32 {
    eye.sideways.min(body.sideways)
}
