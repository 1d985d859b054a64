//! The intervals of one viewer and one entity, and how they combine.

use crate::error::{Error, Result};

/// Why an entity has a cap interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// It has none.
    #[default]
    None,
    /// It is not among the viewer's most relevant. Being engaged escapes this.
    RelevanceCap,
    /// It is engaged, but so are too many more relevant ones.
    EngagedOverflow,
}

/// A cap interval that the game has set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct IntervalCap {
    /// In ticks.
    pub interval: u8,
    /// Whether being engaged escapes it.
    pub origin: Origin,
}

impl IntervalCap {
    /// `None` for what caps nothing: an interval of 1, or [`Origin::None`].
    pub fn new(interval: u8, origin: Origin) -> Result<Option<Self>> {
        Error::check_value("the interval", interval.into(), interval > 0, "1 or more")?;
        Ok((interval > 1 && origin != Origin::None).then_some(Self { interval, origin }))
    }
}

/// An entity is sent once in this many ticks.
///
/// Intervals combine by taking the larger. Two gates in a row, each open on its own ticks, might never
/// be open together.
pub const fn effective_interval(
    engaged: bool,
    origin: Origin,
    cap_interval: u8,
    distance_interval: u8,
) -> u8 {
    let interval = match (engaged, origin) {
        (true, Origin::None | Origin::RelevanceCap) => 1,
        (true, Origin::EngagedOverflow) => cap_interval,
        (false, _) if cap_interval > distance_interval => cap_interval,
        (false, _) => distance_interval,
    };
    if interval == 0 { 1 } else { interval }
}

/// How often one viewer is sent one entity's pose, and why. Intervals are in ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Pace {
    /// Whether the entity is inside the viewer's engagement radius.
    pub engaged: bool,
    /// Why it has a cap interval.
    pub origin: Origin,
    /// The interval that its rank, or the game, gives it.
    pub cap_interval: u8,
    /// The interval of its distance band.
    pub distance_interval: u8,
}

impl Pace {
    pub(crate) const FULL: Self =
        Self { engaged: false, origin: Origin::None, cap_interval: 1, distance_interval: 1 };

    /// See [`effective_interval`].
    #[inline]
    pub const fn effective_interval(self) -> u8 {
        effective_interval(self.engaged, self.origin, self.cap_interval, self.distance_interval)
    }
}
