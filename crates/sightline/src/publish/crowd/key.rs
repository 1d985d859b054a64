//! What entities have in common when they share a roster.

use crate::audience::{Audience, Credentials};
use crate::config::Region;
use crate::ids::{ClassId, Scope};
use crate::world::Properties;

/// Who may see an entity and all its carriers, in terms that many viewers can meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Readers {
    /// The party that they are in, or 0 for any.
    pub(super) party: u64,
    /// Their clearance shares a bit with each of these that isn't 0. Descending.
    masks: [u64; 2],
}

impl Readers {
    fn admit(&self, viewer: &Credentials) -> bool {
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

    pub(crate) fn admits(&self, scope: Scope, viewer: &Credentials) -> bool {
        self.scope == scope && self.readers.admit(viewer)
    }

    pub(crate) fn is_for_everyone(&self) -> bool {
        self.readers == Readers::default()
    }

    /// Whether all who may read it may read `other` too.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.scope == other.scope
            && [0, self.readers.party].contains(&other.readers.party)
            && other.readers.masks().all(|mask| self.readers.implies(mask))
    }
}
