//! Letting entities in, at the pace that is allowed.

use super::buckets::Buckets;
use super::entrant::Ranked;
use super::queue::{Queue, pace};
use super::{Claim, Entrant, Held, InterestDiff, Viewpoint};
use crate::ids::Row;
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot};
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::world::World;

/// What may still enter in this tick.
struct Gate<F> {
    allowed: usize,
    afford: F,
    /// It has closed for lack of bytes or slots, and not by count.
    refused: bool,
}

impl<F> Gate<F> {
    fn new(allowed: usize, afford: F) -> Self {
        Self { allowed, afford, refused: false }
    }
}

/// One viewer's enters of one tick.
pub(super) struct Admission<'a> {
    pub(super) world: &'a World,
    pub(super) held: &'a mut Held,
    pub(super) buckets: &'a mut Buckets,
    pub(super) queue: &'a mut Queue,
    pub(super) diff: &'a mut InterestDiff,
    pub(super) missing_carriers: &'a mut Vec<Row>,
}

impl Admission<'_> {
    /// Admits the best candidates, and queues the next best.
    pub(super) fn run(
        mut self,
        viewer: &Viewpoint<'_>,
        next_pass: Tick,
        afford: impl FnMut(&Entrant, &Held) -> bool,
    ) {
        let (world, mut gate) = (self.world, Gate::new(pace(self.world), afford));
        self.follow_boardings();
        let mut candidates = std::mem::take(&mut self.diff.candidates);
        self.queue.mark_urgent(world, self.diff.widens_to(&viewer.identity.credentials), &mut candidates);
        let (count, mut ranked) = (candidates.len(), Ranked::new(&mut candidates));
        let (mut next, mut batch) = (0, self.queue.intake(world, next_pass, self.diff));
        // A pass may have left out all that come after these, so they make no difference when it hasn't.
        let end = if self.diff.had_pass { batch.min(count) } else { count };
        while next < end && gate.allowed > 0 {
            let best = &ranked.best(next.saturating_add(batch))[next..];
            let likely = &best[..best.len().min(self.queue.expected_enters(world))];
            likely.iter().for_each(|it| viewer.frame.prefetch_enter(it.row));
            likely.iter().filter_map(|it| world.states.get(it.row)).for_each(prefetch);
            for state in likely.iter().filter_map(|it| world.states.get(it.row)) {
                prefetch(state.public_sheet.bytes());
            }
            next += best.iter().take_while(|candidate| self.let_in(candidate, &mut gate)).count();
            batch = batch.saturating_mul(2);
        }
        self.queue.note(world, self.diff.entrants.len(), self.diff.postponed.len(), gate.refused);

        if next < count {
            let capacity = self.queue.capacity(world, next_pass);
            let kept = &mut ranked.best(end.min(next + capacity))[next..];
            // Their events are gone by the next tick.
            kept.iter_mut().for_each(|it| it.is_urgent = false);
            if !self.diff.had_pass {
                // An arrival may be waiting already.
                for entrant in kept.iter().filter(|it| !it.was_called) {
                    let earlier = self.queue.remove(world.handle(entrant.row));
                    self.buckets.give_up_place(earlier.and_then(|waiter| waiter.bucket));
                }
            }
            self.queue.add(world, kept, capacity);
            self.queue.is_partial |= next + kept.len() < count;
            candidates[next..].iter().for_each(|candidate| self.buckets.keep_place(candidate.bucket()));
        }
        if !self.diff.entrants.is_empty() && self.queue.has_backlog() {
            self.queue.count_jump(&self.diff.entrants);
        }
        candidates.clear();
        self.diff.candidates = candidates;
    }

    /// Says whether the candidate is dealt with, or else the gate has closed on it.
    #[inline]
    fn let_in(&mut self, candidate: &Entrant, gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>) -> bool {
        if candidate.claim == Claim::Ranked
            && !self.diff.had_pass
            && self.buckets.room(self.world, candidate.class) == 0
        {
            return true;
        }
        // It may have been brought along as a carrier, and now turns out to have won a place.
        if self.world.has_carriers()
            && let Some(slot) = self.held.slot_of(candidate.row)
        {
            self.count(slot, candidate);
            return true;
        }
        let postponed = self.diff.postponed.len();
        let has_carriers = !self.world.has_carriers() || self.bring_carriers(candidate, gate);
        if has_carriers && self.assign_slot(*candidate, gate) {
            return true;
        }
        if self.diff.postponed.len() == postponed {
            return gate.allowed > 0;
        }
        self.diff.postponed.extend((!has_carriers).then_some(candidate.row));
        self.queue.postpone(self.world, candidate);
        self.buckets.keep_place(candidate.bucket());
        true
    }

    /// A held entity that has boarded needs its carriers now, whatever the pace, or else it has to leave.
    fn follow_boardings(&mut self) {
        // Shallowest first, so that the client never has a cycle on the way.
        self.diff
            .boarded
            .sort_unstable_by_key(|&slot| (self.world.transforms[self.held.row(slot)].depth, slot));
        let mut open = Gate::new(usize::MAX, |_: &Entrant, _: &Held| true);
        for index in 0..self.diff.boarded.len() {
            let (slot, row) = (self.diff.boarded[index], self.held.row(self.diff.boarded[index]));
            if self.diff.leaving.contains(slot) {
                continue;
            }
            let (key, distance_squared) =
                (self.diff.keys[slot.index()], self.diff.distances_squared[slot.index()]);
            let passenger =
                Entrant::new(self.world, row, self.held.class(slot), Claim::Always, key, distance_squared);
            if !self.bring_carriers(&passenger, &mut open) {
                self.diff.evict(self.world, self.held, self.buckets, slot, LeaveReason::OutOfView);
                self.queue.is_partial = true;
            }
        }
        self.diff.boarded.retain(|&slot| !self.diff.leaving.contains(slot));
    }

    /// Admits the passenger's carriers from the root down, outside any budget, and says whether all are held.
    fn bring_carriers(
        &mut self,
        passenger: &Entrant,
        gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) -> bool {
        self.missing_carriers.clear();
        for carrier in self.world.transforms.carriers_of(passenger.row) {
            match self.held.slot_of(carrier) {
                Some(slot) if self.diff.leaving.contains(slot) => return false,
                Some(_) => break,
                None if gate.allowed == 0 => return false,
                None => self.missing_carriers.push(carrier),
            }
        }
        while let Some(row) = self.missing_carriers.pop() {
            let class = self.world.properties[row].class;
            let net_id = self.world.net_id_at(row);
            let carrier = Entrant { row, net_id, class, claim: Claim::Always, ..*passenger };
            if !self.assign_slot(carrier, gate) {
                return false;
            }
        }
        true
    }

    #[inline]
    fn assign_slot(
        &mut self,
        mut entrant: Entrant,
        gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) -> bool {
        // A tick's leaves come after its enters, so a net id that is leaving enters again on the next.
        if self.diff.reused_net_ids.binary_search(&entrant.net_id).is_ok() {
            self.diff.postponed.push(entrant.row);
            return false;
        }
        if gate.allowed == 0 {
            return false;
        }
        let vacancy = self.held.vacancy();
        entrant.slot = vacancy.unwrap_or(entrant.slot);
        if vacancy.is_none() || !(gate.afford)(&entrant, self.held) {
            (gate.allowed, gate.refused) = (0, true);
            return false;
        }
        gate.allowed -= 1;
        self.held.insert(entrant.slot, entrant.row, entrant.class);
        self.count(entrant.slot, &entrant);
        if self.diff.had_pass {
            let InterestDiff { keys, distances_squared, .. } = self.diff;
            for (column, value) in [(keys, entrant.key), (distances_squared, entrant.distance_squared)] {
                column.resize(self.held.blocks().len() * BLOCK, f32::INFINITY);
                column[entrant.slot.index()] = value;
            }
        }
        self.diff.entering.insert(entrant.slot);
        self.diff.entrants.push(entrant);
        true
    }

    #[inline]
    fn count(&mut self, slot: Slot, entrant: &Entrant) {
        if let Some(class) = entrant.bucket() {
            self.held.count(slot);
            self.buckets[class].taken += 1;
        }
    }
}
