//! How a predicted entity is drawn: on the way through its newest input, and off by what is left of its corrections.

use glam::DVec3;

use crate::pose::{Pose, Rotation};

/// A correction shrinks by a factor of e in this many seconds at best, and in this many at worst.
const QUICKEST: f64 = 0.1;
const SLOWEST: f64 = 0.5;
/// Between those it is made up at this many times the entity's usual speed, so that it looks like movement.
const HASTE: f64 = 1.25;
/// In metres a second, for one that has not moved.
const DEFAULT_SPEED: f64 = 1.0;
/// The usual speed forgets over about this many inputs that moved it.
const MEMORY: f64 = 32.0;
/// In metres and in radians.
const NEGLIGIBLE: f64 = 1e-4;

/// All of it is relative to one frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glide {
    /// Before the newest input, and after it.
    from: Pose,
    to: Pose,
    offset: DVec3,
    turn: Rotation,
    speed: Option<f64>,
}

impl Glide {
    pub(super) fn at_rest(pose: Pose) -> Self {
        Self { from: pose, to: pose, offset: DVec3::ZERO, turn: Rotation::IDENTITY, speed: None }
    }

    /// Where it is drawn, `share` of the way through its newest input.
    pub(super) fn at(&self, share: f64) -> Pose {
        let Pose { position, rotation } = self.from.blend(&self.to, share);
        Pose { position: (DVec3::from(position) + self.offset).into(), rotation: self.turn.then(rotation) }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.offset == DVec3::ZERO && self.turn == Rotation::IDENTITY
    }

    /// Takes a new opinion of the same input, and stays where it is drawn. Without `from`, the input's stride stays.
    pub(super) fn correct(&mut self, from: Option<Pose>, to: Pose, share: f64) {
        let (drawn, stride) =
            (self.at(share), DVec3::from(self.to.position) - DVec3::from(self.from.position));
        let kept = Pose { position: (DVec3::from(to.position) - stride).into(), ..self.from };
        (self.from, self.to) = (from.unwrap_or(kept), to);
        self.start_from(drawn, share);
    }

    /// Goes on to a newer input, of which `tick_rate` make a second.
    pub(super) fn advance(&mut self, from: Option<Pose>, to: Pose, tick_rate: u32) {
        (self.from, self.to) = (from.unwrap_or(self.to), to);
        let stride = DVec3::from(self.from.position).distance(to.position.into());
        if stride > NEGLIGIBLE {
            let speed = stride * f64::from(tick_rate);
            // A dash or a blink is not usual.
            self.speed = Some(self.speed.map_or(speed, |usual| usual + (speed - usual).min(usual) / MEMORY));
        }
    }

    /// Keeps its correction, and goes along with a pose that is not predicted.
    pub(super) fn follow(&mut self, pose: Pose) {
        (self.from, self.to, self.speed) = (pose, pose, None);
    }

    /// Makes the correction whatever has it drawn at `drawn`.
    pub(super) fn start_from(&mut self, drawn: Pose, share: f64) {
        let pose = self.from.blend(&self.to, share);
        self.offset = DVec3::from(drawn.position) - DVec3::from(pose.position);
        self.turn = drawn.rotation.then(pose.rotation.inverse());
        self.ease(0.0);
    }

    /// Makes it relative to another frame, and leaves it where it is in the world.
    pub(super) fn reframe(&mut self, former: &Pose, new: &Pose) {
        let moved = |pose: Pose| new.relative(&former.then(&pose));
        let drawn = moved(self.at(1.0));
        (self.from, self.to) = (moved(self.from), moved(self.to));
        self.start_from(drawn, 1.0);
    }

    pub(super) fn snap(&mut self, from: Option<Pose>, to: Pose) {
        *self = Self { from: from.unwrap_or(to), speed: self.speed, ..Self::at_rest(to) };
    }

    pub(super) fn ease(&mut self, seconds: f64) {
        let (length, [quickest, slowest]) =
            (self.offset.length(), [QUICKEST, SLOWEST].map(|it| 1.0 - (-seconds / it).exp()));
        let wanted = HASTE * self.speed.unwrap_or(DEFAULT_SPEED) * seconds;
        let left = length - wanted.max(length * slowest).min(length * quickest);
        self.offset *= if left > NEGLIGIBLE { left / length } else { 0.0 };
        self.turn = self.turn.blend(Rotation::IDENTITY, quickest as f32);
        if f64::from(self.turn.quat().xyz().length()) < NEGLIGIBLE / 2.0 {
            self.turn = Rotation::IDENTITY;
        }
    }
}
