//! Where a crowd walks.

use fastrand::Rng;

/// A part of the ground plane, centred on the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Area {
    Square { side: f64 },
    Disc { radius: f64 },
}

impl Area {
    /// No x or z lies farther than this from 0.
    pub(crate) fn half_width(self) -> f64 {
        match self {
            Self::Square { side } => side / 2.0,
            Self::Disc { radius } => radius,
        }
    }

    /// A uniformly random x and z.
    pub(crate) fn point(self, rng: &mut Rng) -> [f64; 2] {
        loop {
            let [x, z] = [(); 2].map(|()| rng.f64() * 2.0 - 1.0);
            if matches!(self, Self::Square { .. }) || x * x + z * z <= 1.0 {
                return [x * self.half_width(), z * self.half_width()];
            }
        }
    }
}
