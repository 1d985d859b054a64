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

/// Pays for an enter, or returns false if the byte budget is short.
pub(crate) trait Afford: FnMut(&Entrant, &Held) -> bool {}

impl<F: FnMut(&Entrant, &Held) -> bool> Afford for F {}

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
    pub(super) fn run(mut self, viewer: &Viewpoint<'_>, next_pass: Tick, afford: impl Afford) {
        let (world, mut gate) = (self.world, Gate { allowed: pace(self.world), afford, refused: false });
        self.follow_boardings();
        let mut candidates = std::mem::take(&mut self.diff.candidates);
        self.queue.mark_urgent(world, self.diff.widens_to(&viewer.identity.sight), &mut candidates);
        let (count, mut ranked) = (candidates.len(), Ranked::new(&mut candidates));
        let (mut next, mut batch) = (0, self.queue.intake(world, next_pass, self.diff));
        // A pass may list only the first batch. Stopping there gives the same result whether or not it did.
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
        self.queue.learn(world, self.diff.entrants.len(), self.diff.postponed.len(), gate.refused);

        if next < count {
            let capacity = self.queue.capacity(world, next_pass);
            let kept = &mut ranked.best(end.min(next + capacity))[next..];
            // Their events are gone by the next tick.
            kept.iter_mut().for_each(|it| it.is_urgent = false);
            if !self.diff.had_pass {
                // An arrival may be waiting already.
                for entrant in kept.iter().filter(|it| !it.was_queued) {
                    let earlier = self.queue.remove(world.handle(entrant.row));
                    self.buckets.give_up_place(earlier.and_then(|waiter| waiter.bucket));
                }
            }
            self.queue.add(world, kept, capacity);
            self.queue.is_partial |= next + kept.len() < count;
            candidates[next..].iter().for_each(|candidate| self.buckets.keep_place(candidate.bucket()));
        }
        if !self.diff.entrants.is_empty() && self.queue.has_backlog() {
            self.queue.count_urgent_streak(&self.diff.entrants);
        }
        candidates.clear();
        self.diff.candidates = candidates;
    }

    /// Returns false if the gate closed before the candidate could be admitted, postponed or dropped.
    fn let_in(&mut self, candidate: &Entrant, gate: &mut Gate<impl Afford>) -> bool {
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
        let depth = |slot| self.world.transforms[self.held.row(slot)].depth;
        self.diff.boarded.sort_unstable_by_key(|&slot| (depth(slot), slot));
        let mut open = Gate { allowed: usize::MAX, afford: |_: &Entrant, _: &Held| true, refused: false };
        for index in 0..self.diff.boarded.len() {
            let (slot, row) = (self.diff.boarded[index], self.held.row(self.diff.boarded[index]));
            if self.diff.leaving.contains(slot) {
                continue;
            }
            let (key, distance_squared) =
                (self.diff.keys[slot.index()], self.diff.distances_squared[slot.index()]);
            let passenger = Entrant::new(self.world, row, self.held.class(slot), Claim::Always);
            if !self.bring_carriers(&Entrant { key, distance_squared, ..passenger }, &mut open) {
                self.diff.evict(self.world, self.held, self.buckets, slot, LeaveReason::OutOfView);
                self.queue.is_partial = true;
            }
        }
        self.diff.boarded.retain(|&slot| !self.diff.leaving.contains(slot));
    }

    /// Admits the passenger's carriers from the root down, outside any budget, and says whether all are held.
    fn bring_carriers(&mut self, passenger: &Entrant, gate: &mut Gate<impl Afford>) -> bool {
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
    fn assign_slot(&mut self, mut entrant: Entrant, gate: &mut Gate<impl Afford>) -> bool {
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
