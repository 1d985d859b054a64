//! The places that a viewer looks from.

use crate::error::{Error, Result};
use crate::pose::{check_position, distance_squared};

/// The most foci that the game can give one viewer.
pub const MAX_FOCI: usize = 8;

/// A place that a viewer looks from.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Focus {
    /// Opposite corners, or `None` to follow the pawn.
    corners: Option<([f64; 3], [f64; 3])>,
    scale: f64,
}

impl Focus {
    /// Follows the viewer's pawn. A new viewer has this one focus.
    pub const PAWN: Self = Self { corners: None, scale: 1.0 };

    /// A fixed point.
    pub const fn point(position: [f64; 3]) -> Self {
        Self::cuboid(position, position)
    }

    /// An axis-aligned box, given by two opposite corners. Distances are to its nearest point.
    pub const fn cuboid(corner: [f64; 3], opposite: [f64; 3]) -> Self {
        Self { corners: Some((corner, opposite)), scale: 1.0 }
    }

    /// Multiplies every range seen from this focus, as for a scope or a watchtower.
    #[must_use]
    pub const fn scaled(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let sensible = (0.001..=1000.0).contains(&self.scale);
        Error::check_value("a focus's range scale", self.scale, sensible, "from 0.001 to 1000")?;
        self.corners.map_or(Ok(()), |(corner, opposite)| check_position(corner).and(check_position(opposite)))
    }

    /// Whether changing to `next` is more like a step than like a teleport.
    pub(crate) fn is_near(&self, next: &Self, metres: f64) -> bool {
        let near = |a, b| distance_squared(a, b) <= metres * metres;
        self.scale == next.scale
            && match (self.corners, next.corners) {
                (Some(from), Some(to)) => near(from.0, to.0) && near(from.1, to.1),
                (from, to) => from == to,
            }
    }

    pub(crate) fn vantage(&self, pawn: Option<[f64; 3]>) -> Option<Vantage> {
        let Some((a, b)) = self.corners else {
            return pawn.map(|at| Vantage { min: at, max: at, scale: self.scale });
        };
        let corner = |pick: fn(f64, f64) -> f64| [0, 1, 2].map(|axis| pick(a[axis], b[axis]));
        Some(Vantage { min: corner(f64::min), max: corner(f64::max), scale: self.scale })
    }
}

/// A focus or camera hint as it stood in the last tick, in its scope's coordinates. A point's corners are
/// equal. From [`ViewerRef::vantages`](crate::ViewerRef::vantages).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vantage {
    /// Its lowest corner.
    pub min: [f64; 3],
    /// Its highest corner.
    pub max: [f64; 3],
    /// What it multiplies ranges by.
    pub scale: f64,
}

impl Vantage {
    pub(crate) fn at(position: [f64; 3]) -> Self {
        Self { min: position, max: position, scale: 1.0 }
    }

    /// The squared distance from the nearest of `vantages`, or infinity if there are none.
    pub(crate) fn least_distance_squared(vantages: &[Self], position: [f64; 3]) -> f32 {
        vantages.iter().map(|vantage| vantage.distance_squared(position)).fold(f32::INFINITY, f32::min)
    }

    pub(crate) fn distance_squared(&self, position: [f64; 3]) -> f32 {
        distance_squared(position, self.nearest_to(position)) as f32
    }

    #[inline]
    pub(crate) fn nearest_to(&self, position: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| {
            let at_least = if position[axis] < self.min[axis] { self.min[axis] } else { position[axis] };
            if at_least > self.max[axis] { self.max[axis] } else { at_least }
        })
    }
}
