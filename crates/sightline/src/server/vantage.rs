//! Where a viewer's foci stand, for a host that fetches the world around them.

use crate::interest::Eye;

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
    pub(super) fn of(Eye { min, max, scale }: Eye) -> Self {
        Self { min, max, scale }
    }
}
