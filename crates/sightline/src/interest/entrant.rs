//! Those that should enter, and their order.

use super::{Assessment, Claim};
use crate::ids::{ClassId, NetId, Row};
use crate::slots::Slot;
use crate::world::World;

/// The lowest enters first. Nothing about it depends on what the viewer may not see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64, NetId);

/// An entity that a viewer should hold and doesn't yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrant {
    pub(crate) row: Row,
    pub(crate) net_id: NetId,
    pub(crate) class: ClassId,
    pub(crate) claim: Claim,
    pub(crate) key: f32,
    pub(crate) distance_squared: f32,
    /// It is a newcomer with an event, which is lost unless it enters in this tick.
    pub(crate) is_urgent: bool,
    /// It comes from the queue, and so is not in it.
    pub(super) was_queued: bool,
    /// Set when it is admitted.
    pub(crate) slot: Slot,
}

impl Entrant {
    /// One that has yet to be scored.
    #[inline]
    pub(super) fn new(world: &World, row: Row, class: ClassId, claim: Claim) -> Self {
        let (key, distance_squared, is_urgent, was_queued) = Default::default();
        let net_id = world.net_id_at(row);
        Self { row, net_id, class, claim, key, distance_squared, is_urgent, was_queued, slot: Slot(0) }
    }

    pub(super) fn assessed(world: &World, row: Row, it: &Assessment) -> Self {
        let unscored = Self::new(world, row, world.properties[row].class, it.claim);
        Self { key: it.key(1.0), distance_squared: it.distance_squared, ..unscored }
    }

    /// The always set, urgent enters, pins and the rest, each by relevance.
    #[inline]
    pub(super) fn rank(&self) -> Rank {
        let tier = self.claim as u64 * if self.is_urgent { 1 } else { 3 };
        let bits = self.key.to_bits();
        let key = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
        Rank(tier << 32 | u64::from(key), self.net_id)
    }

    /// The class in whose budget it takes a place.
    pub(super) fn bucket(&self) -> Option<ClassId> {
        (self.claim != Claim::Always).then_some(self.class)
    }
}

/// Entrants that are put in order only as far as they are read, since most may have to wait.
pub(super) struct Ranked<'a> {
    entrants: &'a mut [Entrant],
    ordered: usize,
}

impl<'a> Ranked<'a> {
    pub(super) fn new(entrants: &'a mut [Entrant]) -> Self {
        Self { entrants, ordered: 0 }
    }

    /// The best `count`, or all if there are fewer.
    pub(super) fn best(&mut self, count: usize) -> &mut [Entrant] {
        let count = count.min(self.entrants.len());
        if count > self.ordered {
            let (rest, more) = (&mut self.entrants[self.ordered..], count - self.ordered);
            if more < rest.len() {
                rest.select_nth_unstable_by_key(more, Entrant::rank);
            }
            rest[..more].sort_unstable_by_key(Entrant::rank);
            self.ordered = count;
        }
        &mut self.entrants[..count]
    }
}
