//! The lines that stand for a shaft where no one face blocks it: from 12 places of the eye to 16 of the body.
//!
//! A face that blocks one line mostly blocks many, and is tried on all at once. So few lines need a ray.
//!
//! Walls may keep an eye or a body from a place, and finding that out takes rays too. So each place starts out as a
//! *stand-in*, moved along the shaft to the front of its reach. What blocks the lines between those is out of reach of
//! both ends, and blocks them wherever they get to. Only the ends of a line that is still clear are *settled*.

use glam::{Mat4, Vec2, Vec3A, Vec3Swizzles, Vec4};

use super::face::Face;
use super::scene::{Among, STOP};
use super::{FaceId, Reach, Scene};

const EYES: usize = 12;
const POINTS: usize = 16;
/// Within this many times their reaches, the ends start out settled. Stand-ins would leave little between them.
const NEAR: f32 = 3.0;
/// In metres: how far from a wall those who run into it stop.
const SKIN: f32 = 0.05;

/// An eye's place and a body's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line(u8, u8);

impl Line {
    /// Whether nothing blocks it, between where its ends can get to.
    pub(super) fn is_clear(self, scene: &Scene<'_>, ends: &[Reach; 2]) -> bool {
        let (eyes, points) = steps(ends);
        let from = walk(scene, &ends[0], eyes[usize::from(self.0)]);
        blocker(scene, from, walk(scene, &ends[1], points[usize::from(self.1)])).is_none()
    }
}

/// From the centres to the places, the likeliest to be in sight first.
#[inline]
fn steps([eye, body]: &[Reach; 2]) -> ([Vec3A; EYES], [Vec3A; POINTS]) {
    let ahead = (body.centre - eye.centre).xz().normalize_or(Vec2::X);
    let (across, ahead) = (Vec3A::new(-ahead.y, 0.0, ahead.x), Vec3A::new(ahead.x, 0.0, ahead.y));
    let (far, (up, down)) = (eye.radius + eye.run, eye.heights());
    let (side, forth) = (across * far, ahead * far);
    #[rustfmt::skip]
    let eyes = [
        Vec3A::ZERO, eye.lead, side + up, up - side,
        side + down, down - side, forth + up, up,
        side * 0.5, side * -0.5, down, down - forth,
    ];
    let (far, (up, down)) = (body.radius + body.run, body.heights());
    let (side, forth, flank, head) =
        (across * far, ahead * -far, across * body.radius, Vec3A::Y * body.half_height);
    let half = (side + flank) * 0.5;
    #[rustfmt::skip]
    let points = [
        Vec3A::ZERO, body.lead + head, side + up, up - side,
        side + down, down - side, forth + up, forth + down,
        flank + head, head - flank, flank - head, -flank - head,
        half, -half, up, body.lead - head,
    ];
    (eyes, points)
}

/// Where a step ends that goes straight until it meets a solid face, and then slides along that.
fn walk(scene: &Scene<'_>, walker: &Reach, mut step: Vec3A) -> Vec3A {
    let mut at = walker.centre;
    for _ in 0..2 {
        let length = step.length();
        if length <= SKIN {
            break;
        }
        let Some((face, share)) = scene.nearest(at, at + step, |face| face.is_solid && !walker.is_phasing)
        else {
            return at + step;
        };
        let share = (share - SKIN / length).max(0.0);
        at += step * share;
        step = (step * (1.0 - share)).reject_from_normalized(scene.face(face).normal());
    }
    at
}

fn blocker(scene: &Scene<'_>, from: Vec3A, to: Vec3A) -> Option<FaceId> {
    let mut blocker = None;
    scene.cast(from, to, Among::All, |face, _, _| {
        blocker = Some(face);
        STOP
    });
    blocker
}

/// The places of one end, `N` vectors of four.
struct Places<const N: usize> {
    /// The x, y and z of each.
    axes: [[Vec4; N]; 3],
    reach: Reach,
    /// A bit for each that is still a stand-in.
    unsettled: u16,
}

impl<const N: usize> Places<N> {
    #[inline]
    fn new(reach: &Reach, steps: &[Vec3A], towards: Vec3A) -> Self {
        let mut it = Self { axes: [[Vec4::ZERO; N]; 3], reach: *reach, unsettled: u16::MAX };
        let ([x, y, z], front) = (&mut it.axes, reach.radius + reach.run);
        for (at, [a, b, c, d]) in steps.as_chunks().0.iter().enumerate() {
            let steps =
                Mat4::from_cols(a.extend(0.0), b.extend(0.0), c.extend(0.0), d.extend(0.0)).transpose();
            let shift = front - steps.x_axis * towards.x - steps.z_axis * towards.z;
            x[at] = reach.centre.x + steps.x_axis + shift * towards.x;
            y[at] = reach.centre.y + steps.y_axis + shift * towards.y;
            z[at] = reach.centre.z + steps.z_axis + shift * towards.z;
        }
        it
    }

    #[inline]
    fn get(&self, at: usize) -> Vec3A {
        let [x, y, z] = &self.axes;
        Vec3A::new(x[at / 4][at % 4], y[at / 4][at % 4], z[at / 4][at % 4])
    }

    #[inline]
    fn set(&mut self, at: usize, place: Vec3A) {
        let [x, y, z] = &mut self.axes;
        (x[at / 4][at % 4], y[at / 4][at % 4], z[at / 4][at % 4]) = place.into();
    }

    /// Says whether it was a stand-in.
    fn settle(&mut self, scene: &Scene<'_>, at: usize, step: Vec3A) -> bool {
        let was_unsettled = self.unsettled >> at & 1 == 1;
        if was_unsettled {
            self.unsettled &= !(1 << at);
            self.set(at, walk(scene, &self.reach, step));
        }
        was_unsettled
    }

    /// How far each is inside an edge for each metre from its face's plane, and the least of that.
    #[inline(always)]
    fn slopes(&self, edge: Vec4, nearness: &[Vec4; N]) -> ([Vec4; N], f32) {
        let (mut slopes, mut least) = (self.above(edge), Vec4::MAX);
        for (slope, nearness) in slopes.iter_mut().zip(nearness) {
            *slope *= nearness;
            least = least.min(*slope);
        }
        (slopes, least.min_element())
    }

    /// How far each is above a plane.
    #[inline(always)]
    fn above(&self, plane: Vec4) -> [Vec4; N] {
        let ([x, y, z], mut heights) = (&self.axes, [Vec4::ZERO; N]);
        for at in 0..N {
            heights[at] = x[at] * plane.x + y[at] * plane.y + z[at] * plane.z + plane.w;
        }
        heights
    }
}

#[inline(always)]
fn nearness<const N: usize>(mut heights: [Vec4; N]) -> [Vec4; N] {
    heights.iter_mut().for_each(|height| *height = (height.abs() + 1e-6).recip());
    heights
}

/// A bit for each number that is below zero.
#[inline(always)]
fn negatives<const N: usize>(numbers: [Vec4; N]) -> u16 {
    (0..N).fold(0, |bits, at| bits | (numbers[at].is_negative_bitmask() as u16) << (4 * at))
}

pub(super) struct Bundle<'a> {
    scene: &'a Scene<'a>,
    steps: ([Vec3A; EYES], [Vec3A; POINTS]),
    eyes: Places<{ EYES / 4 }>,
    points: Places<{ POINTS / 4 }>,
    /// For each eye, the points to which no face is known to block the way.
    open: [u16; EYES],
    /// The last few faces that have blocked lines, the latest first.
    pub(super) faces: [Option<FaceId>; 4],
}

impl<'a> Bundle<'a> {
    pub(super) fn new(scene: &'a Scene<'a>, ends @ [eye, body]: &[Reach; 2]) -> Self {
        let (steps, between) = (steps(ends), body.centre - eye.centre);
        let distance = between.xz().length();
        let towards = between / distance.max(SKIN);
        let (eyes, points) = (Places::new(eye, &steps.0, towards), Places::new(body, &steps.1, -towards));
        let mut it = Self { scene, steps, eyes, points, open: [u16::MAX; EYES], faces: [None; 4] };

        if distance < NEAR * (eye.radius + eye.run + body.radius + body.run) {
            (0..EYES).for_each(|at| _ = it.eyes.settle(scene, at, steps.0[at]));
            (0..POINTS).for_each(|at| _ = it.points.settle(scene, at, steps.1[at]));
        }
        it
    }

    pub(super) fn is_blocked(&self) -> bool {
        self.open == [0; EYES]
    }

    /// Casts rays until it finds a clear line, or that there is none.
    pub(super) fn clear_line(&mut self) -> Option<Line> {
        loop {
            let eye = self.open.iter().position(|&open| open != 0)?;
            let point = self.open[eye].trailing_zeros() as usize;
            if let Some(face) = blocker(self.scene, self.eyes.get(eye), self.points.get(point)) {
                self.block(face);
                // In case rounding has left it open.
                self.open[eye] &= !(1 << point);
            } else if !(self.eyes.settle(self.scene, eye, self.steps.0[eye])
                | self.points.settle(self.scene, point, self.steps.1[point]))
            {
                return Some(Line(eye as u8, point as u8));
            }
        }
    }

    /// Closes the lines that pass through a face.
    pub(super) fn block(&mut self, id: FaceId) {
        let Face { plane, edges, .. } = self.scene.face(id);
        let (heights, eye_heights) = (self.points.above(plane), self.eyes.above(plane));
        let (below, eyes_below, mut blocked) = (negatives(heights), negatives(eye_heights), self.open);
        for (eye, blocked) in blocked.iter_mut().enumerate() {
            *blocked &= if eyes_below >> eye & 1 == 1 { !below } else { below };
        }
        // A line meets the plane where its ends weigh by each other's distance from that. So it passes inside an edge if
        // the slopes at which its ends see that edge add up to zero or more.
        let (nearness, eye_nearness) = (nearness(heights), nearness(eye_heights));
        for &edge in edges {
            let ((slopes, least), (eye_slopes, eye_least)) =
                (self.points.slopes(edge, &nearness), self.eyes.slopes(edge, &eye_nearness));
            if least + eye_least >= 0.0 {
                continue;
            }
            for (eye, blocked) in blocked.iter_mut().enumerate() {
                let ([a, b, c, d], slope) = (slopes, eye_slopes[eye / 4][eye % 4]);
                *blocked &= !negatives([a + slope, b + slope, c + slope, d + slope]);
            }
        }
        if blocked != [0; EYES] {
            self.open.iter_mut().zip(blocked).for_each(|(open, blocked)| *open &= !blocked);
            self.faces = [Some(id), self.faces[0], self.faces[1], self.faces[2]];
        }
    }
}
