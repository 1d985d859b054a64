//! Letting entities in: the newcomers between passes, and the pacing of all enters.

use std::cmp::Ordering;

use super::focus::Eye;
use super::lens::{Claim, Standing};
use super::{Frame, Held, Interest, Lens, Verdict};
use crate::ids::Row;
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot};
use crate::world::World;
use crate::{ClassId, LeaveReason, NetId};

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
    #[inline]
    pub(super) fn new(
        world: &World,
        row: Row,
        class: ClassId,
        claim: Claim,
        key: f32,
        distance_squared: f32,
    ) -> Self {
        world.prefetch_enter(row);
        Self { row, net_id: world.net_ids[row.index()], class, claim, key, distance_squared, slot: Slot(0) }
    }

    pub(super) fn assessed(world: &World, row: Row, standing: &Standing) -> Self {
        let class = world.traits[row.index()].class;
        Self::new(world, row, class, standing.claim, standing.key(1.0), standing.distance_squared)
    }

    /// Most relevant first. Nothing about this order depends on what the viewer may not see.
    fn order(&self, other: &Self) -> Ordering {
        self.claim.cmp(&other.claim).then(self.key.total_cmp(&other.key)).then(self.net_id.cmp(&other.net_id))
    }
}

/// What may still enter in this tick.
struct Gate<F> {
    allowed: usize,
    afford: F,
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
        self.look(world, eyes);
        for arrivals in wanted {
            for eye in eyes.iter() {
                let nearby = arrivals.around(eye.min, eye.max, arrivals.layer.reach() * eye.scale);
                for row in nearby.filter(|&row| self.held.slot_of(row).is_none()) {
                    let standing = Lens::new(frame, &self.identity, &self.view, eyes).assess(row);
                    if standing.is_in_range() && self.identity.may_see(frame, row) {
                        verdict.candidates.push(Entrant::assessed(world, row, &standing));
                    }
                }
            }
        }
    }

    /// Gives slots to the most relevant candidates, for as long as the pace and `afford` allow.
    #[inline]
    pub(crate) fn admit(
        &mut self,
        world: &World,
        verdict: &mut Verdict,
        afford: impl FnMut(&Entrant, &Held) -> bool,
    ) {
        if !verdict.candidates.is_empty() || !verdict.boarded.is_empty() {
            let pace = world.config.streaming.enters_per_tick as usize;
            self.admit_through(
                world,
                verdict,
                Gate { allowed: if pace == 0 { usize::MAX } else { pace }, afford },
            );
        }
        let depth = |slot| if world.has_had_passengers { world.former_depth(self.held.row(slot)) } else { 0 };
        if verdict.leaves.len() > 1 {
            verdict.leaves.sort_unstable_by_key(|&(slot, _)| (std::cmp::Reverse(depth(slot)), slot));
        }
    }

    fn admit_through(
        &mut self,
        world: &World,
        verdict: &mut Verdict,
        mut gate: Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) {
        self.follow_boardings(world, verdict);
        let mut candidates = std::mem::take(&mut verdict.candidates);
        candidates.iter().filter_map(|candidate| world.state_at(candidate.row)).for_each(prefetch);
        candidates.sort_unstable_by(Entrant::order);
        candidates.dedup_by_key(|candidate| candidate.row);
        candidates
            .iter()
            .filter_map(|candidate| world.state_at(candidate.row))
            .for_each(|state| prefetch(state.public_sheet.bytes()));
        for candidate in candidates.drain(..) {
            if candidate.claim == Claim::Ranked && !verdict.had_pass && !self.has_room(world, candidate.class)
            {
                continue;
            }
            if world.has_had_passengers {
                // It may have been brought along as a carrier, and now turns out to have won a place.
                if let Some(slot) = self.held.slot_of(candidate.row) {
                    self.count(slot, &candidate);
                    continue;
                }
                let postponed = verdict.postponed.len();
                if !self.bring_carriers(world, &candidate, verdict, &mut gate) {
                    verdict.postponed.extend((verdict.postponed.len() > postponed).then_some(candidate.row));
                    continue;
                }
            }
            self.seat(candidate, verdict, &mut gate);
        }
        verdict.candidates = candidates;
    }

    /// A held entity that has boarded needs its carriers now, whatever the pace, or else it has to leave.
    fn follow_boardings(&mut self, world: &World, verdict: &mut Verdict) {
        // Shallowest first, so that the client never has a cycle on the way.
        verdict.boarded.sort_unstable_by_key(|&slot| (world.berths[self.held.row(slot).index()].depth, slot));
        let mut open = Gate { allowed: usize::MAX, afford: |_: &Entrant, _: &Held| true };
        for index in 0..verdict.boarded.len() {
            let (slot, row) = (verdict.boarded[index], self.held.row(verdict.boarded[index]));
            if verdict.leaving.contains(slot) {
                continue;
            }
            let (key, distance_squared) =
                (verdict.keys[slot.index()], verdict.distances_squared[slot.index()]);
            let passenger =
                Entrant::new(world, row, self.held.class(slot), Claim::Always, key, distance_squared);
            if !self.bring_carriers(world, &passenger, verdict, &mut open) {
                self.drop_now(world, slot, LeaveReason::OutOfView, verdict);
                self.backlog = true;
            }
        }
        verdict.boarded.retain(|&slot| !verdict.leaving.contains(slot));
    }

    /// Seats the passenger's carriers from the root down, outside any budget, and says whether all are held.
    fn bring_carriers(
        &mut self,
        world: &World,
        passenger: &Entrant,
        verdict: &mut Verdict,
        gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) -> bool {
        verdict.missing_carriers.clear();
        for carrier in world.carriers_of(passenger.row) {
            match self.held.slot_of(carrier) {
                Some(slot) if verdict.leaving.contains(slot) => return false,
                Some(_) => break,
                None if gate.allowed == 0 => {
                    self.backlog = true;
                    return false;
                }
                None => verdict.missing_carriers.push(carrier),
            }
        }
        while let Some(row) = verdict.missing_carriers.pop() {
            let class = world.traits[row.index()].class;
            let carrier =
                Entrant::new(world, row, class, Claim::Always, passenger.key, passenger.distance_squared);
            if !self.seat(carrier, verdict, gate) {
                return false;
            }
        }
        true
    }

    #[inline]
    fn seat(
        &mut self,
        mut entrant: Entrant,
        verdict: &mut Verdict,
        gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) -> bool {
        // A tick's leaves come after its enters, so a net id that is leaving enters again on the next.
        if verdict.reused_net_ids.binary_search(&entrant.net_id).is_ok() {
            verdict.postponed.push(entrant.row);
            self.backlog = true;
            return false;
        }
        let vacancy = if gate.allowed > 0 { self.held.vacancy() } else { None };
        entrant.slot = vacancy.unwrap_or(entrant.slot);
        if vacancy.is_none() || !(gate.afford)(&entrant, &self.held) {
            (gate.allowed, self.backlog) = (0, true);
            return false;
        }
        gate.allowed -= 1;
        self.held.insert(entrant.slot, entrant.row, entrant.class);
        self.count(entrant.slot, &entrant);
        if verdict.had_pass {
            let Verdict { keys, distances_squared, .. } = verdict;
            for (column, value) in [(keys, entrant.key), (distances_squared, entrant.distance_squared)] {
                column.resize(self.held.blocks().len() * BLOCK, f32::INFINITY);
                column[entrant.slot.index()] = value;
            }
        }
        verdict.entering.insert(entrant.slot);
        verdict.entrants.push(entrant);
        true
    }

    #[inline]
    fn count(&mut self, slot: Slot, entrant: &Entrant) {
        if entrant.claim != Claim::Always {
            self.held.count(slot);
            self.buckets[entrant.class.index()].taken += 1;
        }
    }

    #[inline]
    pub(crate) fn has_room(&self, world: &World, class: ClassId) -> bool {
        world.classes[class.index()].budget.is_none_or(|budget| self.buckets[class.index()].taken < budget)
    }
}
