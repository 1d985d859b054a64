//! How a predicted spawn moves, alone and then together with its replica.

use glam::DVec3;

use crate::error::{Error, Result};
use crate::ids::ClassId;
use crate::pose::{Pose, WORLD_EXTENT};

/// By this share a confirmed spawn flies slower, until its replica has caught up with it.
const SLOWING: f64 = 0.4;

/// How a client expects an entity to move from its spawn on, for [`Client::predict_spawn`](crate::Client::predict_spawn).
/// It is in the world, and in metres and seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Flight {
    start: Pose,
    pub(super) class: ClassId,
    velocity: DVec3,
    acceleration: DVec3,
    seconds: f64,
}

impl Flight {
    /// An entity without a class that stays where it is spawned.
    pub fn at(start: impl Into<Pose>) -> Self {
        let (velocity, acceleration) = (DVec3::ZERO, DVec3::ZERO);
        Self { start: start.into(), class: ClassId::NONE, velocity, acceleration, seconds: f64::INFINITY }
    }

    /// Gives it the class that the server will.
    pub fn class(self, class: ClassId) -> Self {
        Self { class, ..self }
    }

    /// Sets it moving.
    pub fn velocity(self, velocity: [f64; 3]) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    /// Bends its path, as gravity does.
    pub fn acceleration(self, acceleration: [f64; 3]) -> Self {
        Self { acceleration: acceleration.into(), ..self }
    }

    /// Stops it after this long, at what the client expects it to hit. Without that it flies on until the server
    /// has said where it ends, which a near target leaves no time for.
    pub fn lasting(self, seconds: f64) -> Self {
        Self { seconds, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (name, vector) in
            [("a flight's speed", self.velocity), ("a flight's acceleration", self.acceleration)]
        {
            Error::check_value(name, vector.length(), vector.length() <= WORLD_EXTENT, "at most 10,000,000")?;
        }
        Error::check_value("a flight's length in seconds", self.seconds, self.seconds >= 0.0, "at least 0")?;
        self.start.check()
    }

    pub(super) fn pose_at(&self, age: f64) -> Pose {
        let age = age.clamp(0.0, self.seconds);
        let travelled = (self.velocity + self.acceleration * age / 2.0) * age;
        Pose { position: (DVec3::from(self.start.position) + travelled).into(), ..self.start }
    }
}

/// A point of a merge. Ages are in seconds since the spawn.
#[derive(Clone, Copy, Debug)]
struct Stage {
    /// The age at which the replica's own path is drawn, which is negative before it starts.
    real_age: f64,
    /// How far along its flight it is shown.
    age: f64,
    /// How much it shows of the difference between that path and the flight.
    share: f64,
}

/// A flight that gives way to its replica's path. The replica is a round trip and the render delay behind, so moving
/// straight towards it would turn an arrow round. The flight slows down instead, and takes on the difference in course.
#[derive(Debug)]
pub(super) struct Merge {
    flight: Flight,
    from: Stage,
    to: Stage,
    /// The ages of the replica's first and last pose.
    first: f64,
    last: f64,
}

impl Merge {
    /// For a flight that is at `age`, and a replica that is at `real_age` of a path that begins at `first`.
    pub(super) fn new(flight: Flight, age: f64, real_age: f64, first: f64) -> Self {
        let end = real_age + (age - real_age).abs() / SLOWING;
        let (from, to) = (Stage { real_age, age, share: 0.0 }, Stage { real_age: end, age: end, share: 1.0 });
        Self { flight, from, to, first, last: f64::INFINITY }
    }

    pub(super) fn is_over(&self, real_age: f64) -> bool {
        real_age >= self.to.real_age
    }

    /// Learns that the path ends at the age `last`, and makes for there, unless the flight is more than a `tick` past it.
    pub(super) fn end(&mut self, real_age: f64, last: f64, tick: f64) {
        let now = self.stage(real_age);
        let age = now.age.min(self.flight.seconds);
        self.last = last;
        if real_age < last && last < self.to.real_age && age <= last + tick {
            (self.from, self.to) = (Stage { age, ..now }, Stage { real_age: last, age: last, share: 1.0 });
        }
    }

    /// Where to draw a replica whose own path has it at `real`.
    pub(super) fn pose(&self, real_age: f64, real: Pose) -> Pose {
        if self.is_over(real_age) {
            return real;
        }
        let Stage { age, share, .. } = self.stage(real_age);
        let (flown, expected) =
            (self.flight.pose_at(age), self.flight.pose_at(real_age.max(self.first).min(self.last)));
        let ahead = DVec3::from(flown.position) - DVec3::from(expected.position);
        flown.blend(&Pose { position: (DVec3::from(real.position) + ahead).into(), ..real }, share)
    }

    fn stage(&self, real_age: f64) -> Stage {
        let Self { from, to, .. } = self;
        let done = ((real_age - from.real_age) / (to.real_age - from.real_age)).clamp(0.0, 1.0);
        let between = |from: f64, to: f64| from + (to - from) * done;
        Stage { real_age, age: between(from.age, to.age), share: between(from.share, to.share) }
    }
}
