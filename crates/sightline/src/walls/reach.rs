//! Where an eye or a body could be soon.

use glam::{Vec3A, Vec3Swizzles};

/// An upright cylinder, and how far it could move: sideways, up and down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(crate) centre: Vec3A,
    pub(crate) radius: f32,
    pub(crate) half_height: f32,
    pub(crate) run: f32,
    pub(crate) rise: f32,
    pub(crate) fall: f32,
    /// Where within that its present course takes it, from the centre.
    pub(crate) lead: Vec3A,
    /// Whether solid faces don't stop it.
    pub(crate) is_phasing: bool,
}

impl Reach {
    /// From its centre to its top and to its bottom.
    #[inline]
    pub(super) fn heights(&self) -> (Vec3A, Vec3A) {
        (Vec3A::Y * (self.half_height + self.rise), Vec3A::NEG_Y * (self.half_height + self.fall))
    }

    #[inline]
    pub(super) fn grown(self, slack: Slack) -> Self {
        Self {
            run: self.run + slack.sideways,
            rise: self.rise + slack.vertical,
            fall: self.fall + slack.vertical,
            ..self
        }
    }

    #[inline]
    pub(crate) fn room(&self) -> Room {
        let Self { centre, half_height, .. } = *self;
        Room {
            middle: centre.xz().into(),
            radius: self.radius + self.run,
            low: centre.y - half_height - self.fall,
            high: centre.y + half_height + self.rise,
        }
    }
}

/// The cylinder around a [`Reach`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    middle: [f32; 2],
    radius: f32,
    low: f32,
    high: f32,
}

impl Room {
    #[inline]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        let (x, z) = (self.middle[0] - other.middle[0], self.middle[1] - other.middle[1]);
        let spare = self.radius - other.radius;
        (x * x + z * z <= spare * spare.abs()) & (self.low <= other.low) & (other.high <= self.high)
    }
}

/// How much further a reach may move before it has to be tested again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slack {
    pub(super) sideways: f32,
    pub(super) vertical: f32,
}
