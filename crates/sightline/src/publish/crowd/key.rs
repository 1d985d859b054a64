//! What entities have in common when they share a roster.

use crate::audience::{Audience, Credentials};
use crate::focus::Vantage;
use crate::ids::{ClassId, Scope};
use crate::world::Properties;

/// In smaller regions, walkers who cross borders would cost as much as their poses.
const SMALLEST_REGION: f64 = 128.0;
/// A figure stays in its region until it is this share of a side outside, so pacing along a border is free.
const SLACK: f64 = 0.125;

/// Who may see an entity and all its carriers, in terms that many viewers can meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Readers {
    /// The party that they are in, or 0 for any.
    pub(super) party: u64,
    /// Their clearance shares a bit with each of these that isn't 0. Descending.
    masks: [u64; 2],
}

impl Readers {
    pub(crate) fn admit(&self, viewer: &Credentials) -> bool {
        [0, viewer.party].contains(&self.party) && self.masks().all(|mask| mask & viewer.clearance != 0)
    }

    /// Those of them whom an entity's audience admits, unless that has to be decided for each viewer.
    pub(super) fn and(self, entity: &Properties) -> Option<Self> {
        match (entity.audience, entity.ties.party) {
            (Audience::Everyone, _) => Some(self),
            (Audience::Cleared(0) | Audience::Owner, _) | (Audience::Party, 0) => None,
            (Audience::Party, party) => [0, party].contains(&self.party).then_some(Self { party, ..self }),
            (Audience::Cleared(mask), _) if self.implies(mask) => Some(self),
            (Audience::Cleared(mask), _) => {
                let mut others = self.masks().filter(|other| mask & !other != 0);
                let other = others.next().unwrap_or(0);
                others.next().is_none().then_some(Self { masks: [mask.max(other), mask.min(other)], ..self })
            }
        }
    }

    fn implies(&self, mask: u64) -> bool {
        self.masks().any(|narrower| narrower & !mask == 0)
    }

    fn masks(&self) -> impl Iterator<Item = u64> {
        self.masks.into_iter().filter(|&mask| mask != 0)
    }
}

/// A cube, by the multiple of its side that it is centred on: x, z and then y, the order in which they are searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Region(pub(super) [i32; 3]);

/// One class's crowd radius, and the regions that follow from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub(crate) radius: f64,
    side: f64,
}

impl Reach {
    pub(super) fn new(radius: f64) -> Self {
        Self { radius, side: ((radius / 2.0).max(SMALLEST_REGION).ceil() as u64).next_power_of_two() as f64 }
    }

    /// How far away a region that a viewer reads already may be.
    pub(crate) fn exit_radius(&self) -> f64 {
        self.radius + SLACK * self.side
    }

    /// Whether a figure of the region can be within `metres` of one of `vantages`.
    pub(crate) fn is_within(&self, region: Region, vantages: &[Vantage], metres: f64) -> bool {
        let (centre, half) = (self.centre(region), self.half());
        let squared = |vantage: &Vantage| {
            let nearest = vantage.nearest_to(centre);
            (0..3).map(|axis| ((nearest[axis] - centre[axis]).abs() - half).max(0.0).powi(2)).sum::<f64>()
        };
        vantages.iter().any(|vantage| squared(vantage) <= metres * metres)
    }

    pub(super) fn region_at(&self, [x, y, z]: [f64; 3]) -> Region {
        Region([x, z, y].map(|metres| (metres / self.side).round() as i32))
    }

    #[inline]
    pub(super) fn keeps(&self, region: Region, position: [f64; 3]) -> bool {
        let centre = self.centre(region);
        (0..3).all(|axis| (position[axis] - centre[axis]).abs() <= self.half())
    }

    /// The first and the last of the regions that may be within the radius of a vantage.
    pub(super) fn around(&self, vantage: &Vantage) -> [Region; 2] {
        let metres = self.radius + SLACK * self.side;
        [vantage.min.map(|it| it - metres), vantage.max.map(|it| it + metres)].map(|it| self.region_at(it))
    }

    fn centre(&self, Region([x, z, y]): Region) -> [f64; 3] {
        [x, y, z].map(|multiple| f64::from(multiple) * self.side)
    }

    fn half(&self) -> f64 {
        (0.5 + SLACK) * self.side
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RosterKey {
    pub(crate) scope: Scope,
    pub(crate) class: ClassId,
    pub(crate) readers: Readers,
    pub(crate) region: Region,
}

/// A key's fields, in the order that keeps what one viewer looks for together.
pub(super) type Order = (Scope, u64, ClassId, Region, Readers);

impl RosterKey {
    pub(super) fn order(&self) -> Order {
        (self.scope, self.readers.party, self.class, self.region, self.readers)
    }

    /// Whether all who may read it may read `other` too.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.scope == other.scope
            && [0, self.readers.party].contains(&other.readers.party)
            && other.readers.masks().all(|mask| self.readers.implies(mask))
    }
}
