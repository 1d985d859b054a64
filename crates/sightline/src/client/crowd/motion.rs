//! Where a figure is drawn. Times are in seconds on the client's own clock, so no change to its estimate of the
//! server's makes a figure jump.
//!
//! Samples can be a second apart, and interpolating between them would be a second late. So a figure follows a
//! straight *course* onward from its last samples, and when that changes it eases over from where it is drawn.

use glam::{DVec3, Vec3};

use crate::pose::shortest_turn;

/// How long it takes to ease onto a new course, unless that would take it past this speed, at which a frame's step begins
/// to look like a jump. One that is nearly as fast by itself may still go this much faster, and a quarter.
const EASING: f32 = 0.4;
const TOP_SPEED: f32 = 24.0;
const LEAST_CATCH_UP: f32 = 4.0;
/// Over this many seconds, the velocity of a figure that keeps turning says nothing of where it goes next.
const FICKLE: f32 = 3.0;
/// It keeps to a course for this many gaps between samples, which outlasts a lost one, and for at least this long.
const GAPS_AHEAD: f32 = 2.5;
const LEAST_AHEAD: f32 = 1.5;
/// While samples lie within this many steps of the course, they are averaged over up to this long, since over less
/// a velocity is mostly rounding.
const ROUNDING: f32 = 1.5;
const MEMORY: f32 = 1.5;

/// A pose, with its velocity.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::client) struct Movement {
    pub(in crate::client) position: DVec3,
    pub(in crate::client) velocity: Vec3,
    pub(in crate::client) yaw: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    /// As of `since`, and for `ahead` seconds.
    course: Movement,
    since: f64,
    ahead: f32,
    /// What it differed from the course by at `eased_at`, which fades over `easing` seconds.
    eased_at: f64,
    easing: f32,
    offset: Vec3,
    swerve: Vec3,
    turn: f32,
    /// The velocity that its samples gave, and for how long they have kept to it.
    trend: Vec3,
    steady_for: f32,
}

impl Motion {
    /// Standing still.
    pub(super) fn new(position: DVec3, yaw: f32, time: f64) -> Self {
        let (course, (offset, swerve, turn, trend, steady_for)) =
            (Movement { position, velocity: Vec3::ZERO, yaw }, Default::default());
        let (since, ahead, eased_at, easing) = (time, LEAST_AHEAD, time, EASING);
        Self { course, since, ahead, eased_at, easing, offset, swerve, turn, trend, steady_for }
    }

    /// Its position and yaw.
    #[inline]
    pub(super) fn pose_at(&self, time: f64) -> (DVec3, f32) {
        let share = self.eased_share(time);
        // A cubic, so that its velocity doesn't jump either.
        let rest = (1.0 - share) * (1.0 - share);
        let (left, carried) = (rest * (1.0 + 2.0 * share), rest * share * self.easing);
        let onward = self.course.velocity * ((time - self.since) as f32).min(self.ahead);
        let position =
            self.course.position + (onward + self.offset * left + self.swerve * carried).as_dvec3();
        (position, self.course.yaw + self.turn * left)
    }

    pub(super) fn at(&self, time: f64) -> Movement {
        let ((position, yaw), share) = (self.pose_at(time), self.eased_share(time));
        let easing =
            (self.offset * (-6.0 * share / self.easing) + self.swerve * (1.0 - 3.0 * share)) * (1.0 - share);
        Movement { position, velocity: self.course_at(time).velocity + easing, yaw }
    }

    /// Sets its course by a sample of `time`, which is `gap` seconds after the last and rounded to `precision`.
    pub(super) fn follow(&mut self, position: DVec3, yaw: f32, time: f64, gap: f32, precision: f64) {
        let before = self.trend;
        let surprise = (position - self.course.position).as_vec3() - before * gap;
        let is_steady = surprise.length() <= ROUNDING * precision as f32;
        // The gains of a least-squares line through so many samples. With two, it goes through both.
        let samples = 2.0 + if is_steady { self.steady_for / gap } else { 0.0 };
        let [nearer, faster] = [4.0 * samples - 2.0, 6.0].map(|gain| gain / (samples * (samples + 1.0)));
        self.trend = before + surprise * (faster / gap);
        let change = before.distance(self.trend);
        let doubt = change / self.trend.length().max(change).max(f32::EPSILON) * (gap / FICKLE).min(1.0);
        // A slope goes on and a jump doesn't, so it climbs no faster than on both of its last two legs.
        let velocity =
            self.trend.with_y(self.trend.y.clamp(before.y.min(0.0), before.y.max(0.0))) * (1.0 - doubt);
        self.steady_for = if is_steady { (self.steady_for + gap).min(MEMORY) } else { 0.0 };

        let position = position - (surprise * (1.0 - nearer)).as_dvec3();
        self.set_course(Movement { position, velocity, yaw }, time);
        self.ahead = (GAPS_AHEAD * gap).max(LEAST_AHEAD);
    }

    /// Takes a velocity from elsewhere, and with `newer` a position of that time too.
    pub(super) fn steer(&mut self, velocity: Vec3, newer: Option<(DVec3, f64)>) {
        let (position, time) = newer.unwrap_or((self.course.position, self.since));
        self.set_course(Movement { position, velocity, ..self.course }, time);
        (self.trend, self.steady_for) = (velocity, self.steady_for.max(EASING));
    }

    /// Makes it go on at `time` from how it is `drawn`. It follows every change of course.
    pub(super) fn ease_from(&mut self, drawn: Movement, time: f64) {
        let course = self.course_at(time);
        (self.offset, self.swerve) =
            ((drawn.position - course.position).as_vec3(), drawn.velocity - course.velocity);
        self.turn = shortest_turn(course.yaw, drawn.yaw);
        self.eased_at = time;
        self.easing = self.time_to_cover(self.offset.length()).max(EASING);
    }

    /// How long it takes to make up ground without seeming to jump.
    pub(super) fn time_to_cover(&self, metres: f32) -> f32 {
        // At its fastest the cubic goes at one and a half times its mean, and overshoots by a third of the swerve.
        let speed = self.course.velocity.length();
        let spare = (TOP_SPEED - speed - self.swerve.length() / 3.0).max(LEAST_CATCH_UP + speed / 4.0);
        (1.5 * metres / spare).min(2.0 * self.ahead)
    }

    /// If it is still on its course `now`, keeps it there for so many seconds more.
    pub(super) fn prolong(&mut self, now: f64, seconds: f64) {
        let elapsed = (now - self.since) as f32;
        if elapsed < self.ahead {
            self.ahead = self.ahead.max(elapsed + seconds as f32);
        }
    }

    fn set_course(&mut self, course: Movement, time: f64) {
        (self.course, self.since) = (course, time);
    }

    fn course_at(&self, time: f64) -> Movement {
        let (elapsed, Movement { position, velocity, yaw }) = ((time - self.since) as f32, self.course);
        let position = position + (velocity * elapsed.min(self.ahead)).as_dvec3();
        Movement { position, velocity: if elapsed < self.ahead { velocity } else { Vec3::ZERO }, yaw }
    }

    #[inline]
    fn eased_share(&self, time: f64) -> f32 {
        ((time - self.eased_at) as f32 / self.easing).clamp(0.0, 1.0)
    }
}
