//! Letting entities in: the newcomers between passes, and the pacing of all enters.

use std::cmp::Ordering;

use super::focus::Eye;
use super::lens::{Claim, Standing};
use super::{Frame, Interest, Lens, Verdict};
use crate::ids::Row;
use crate::slots::{BLOCK, Slot};
use crate::world::World;
use crate::{ClassId, NetId};

/// An entity that a viewer should hold and doesn't yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrant {
    pub(crate) row: Row,
    pub(crate) net_id: NetId,
    pub(crate) class: ClassId,
    pub(crate) claim: Claim,
    pub(crate) key: f32,
    pub(crate) distance_squared: f32,
    /// Set when it is admitted.
    pub(crate) slot: Slot,
}

impl Entrant {
    pub(super) fn assessed(world: &World, row: Row, standing: &Standing) -> Self {
        Self {
            row,
            net_id: world.net_ids[row.index()],
            class: world.traits[row.index()].class,
            claim: standing.claim,
            key: standing.key(1.0),
            distance_squared: standing.distance_squared,
            slot: Slot(0),
        }
    }

    /// Most relevant first. Nothing about this order depends on what the viewer may not see.
    fn order(&self, other: &Self) -> Ordering {
        self.claim.cmp(&other.claim).then(self.key.total_cmp(&other.key)).then(self.net_id.cmp(&other.net_id))
    }
}

impl Interest {
    /// Tests this tick's arrivals nearby, in the classes that have a place left.
    #[inline]
    pub(super) fn test_newcomers(&self, frame: &Frame<'_>, eyes: &mut Vec<Eye>, verdict: &mut Verdict) {
        let world = frame.world;
        let arrivals = world.arrivals.in_scope(self.identity.scope);
        let mut wanted = arrivals.filter(|arrivals| self.has_room(world, arrivals.layer.class)).peekable();
        if wanted.peek().is_none() {
            return;
        }
        let lens = Lens::new(frame, &self.identity, &self.view, eyes);
        for arrivals in wanted {
            for eye in lens.eyes {
                for row in arrivals.around(eye.min, eye.max, arrivals.layer.reach() * eye.scale) {
                    if self.held.slot_of(row).is_some() {
                        continue;
                    }
                    let standing = lens.assess(row);
                    if standing.is_in_range() && self.identity.may_see(frame, row) {
                        verdict.entrants.push(Entrant::assessed(world, row, &standing));
                    }
                }
            }
        }
    }

    /// Gives slots to the most relevant entrants, for as long as the pace and `afford` allow.
    #[inline]
    pub(crate) fn admit(
        &mut self,
        world: &World,
        verdict: &mut Verdict,
        mut afford: impl FnMut(&Entrant) -> bool,
    ) {
        if verdict.entrants.is_empty() {
            return;
        }
        let mut entrants = std::mem::take(&mut verdict.entrants);
        entrants.sort_unstable_by(Entrant::order);
        entrants.dedup_by_key(|entrant| entrant.row);
        self.defer_reborn(world, verdict, &mut entrants);

        let pace = world.config.streaming.enters_per_tick as usize;
        let mut allowed = if pace == 0 { usize::MAX } else { pace };
        entrants.retain_mut(|entrant| {
            if entrant.claim == Claim::Ranked && !verdict.had_pass && !self.has_room(world, entrant.class) {
                return false;
            }
            let vacancy = if allowed > 0 { self.held.vacancy() } else { None };
            let Some(slot) = vacancy.filter(|_| afford(entrant)) else {
                (allowed, self.backlog) = (0, true);
                return false;
            };
            allowed -= 1;
            entrant.slot = slot;
            self.seat(entrant, verdict);
            true
        });
        verdict.entrants = entrants;
    }

    #[inline]
    fn seat(&mut self, entrant: &Entrant, verdict: &mut Verdict) {
        let (slot, counted) = (entrant.slot, entrant.claim != Claim::Always);
        self.held.insert(slot, entrant.row, entrant.class, counted);
        self.buckets[entrant.class.index()].taken += usize::from(counted);
        if verdict.had_pass {
            let Verdict { keys, distances_squared, .. } = verdict;
            for (column, value) in [(keys, entrant.key), (distances_squared, entrant.distance_squared)] {
                column.resize(self.held.blocks().len() * BLOCK, f32::INFINITY);
                column[slot.index()] = value;
            }
        }
    }

    /// A tick's leaves come after its enters, so a net id that is leaving enters again on the next.
    fn defer_reborn(&mut self, world: &World, verdict: &Verdict, entrants: &mut Vec<Entrant>) {
        for row in verdict.leaves.iter().map(|&(slot, _)| self.held.row(slot)) {
            if world.motion.has_news(row)
                && let Some(heir) = world.find(world.net_ids[row.index()])
                && let Some(at) = entrants.iter().position(|entrant| entrant.row == heir.row())
            {
                entrants.remove(at);
                self.backlog = true;
            }
        }
    }

    #[inline]
    fn has_room(&self, world: &World, class: ClassId) -> bool {
        world.classes[class.index()].budget.is_none_or(|budget| self.buckets[class.index()].taken < budget)
    }
}
