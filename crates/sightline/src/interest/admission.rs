//! Letting entities in, at the pace that is allowed.

use super::entrant::Line;
use super::lens::Claim;
use super::queue::pace;
use super::{Entrant, Held, Interest, Verdict};
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot};
use crate::world::World;
use crate::{ClassId, LeaveReason};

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

impl Interest {
    /// Gives slots to the most relevant candidates, for as long as the pace and `afford` allow.
    #[inline]
    pub(crate) fn admit(
        &mut self,
        world: &World,
        verdict: &mut Verdict,
        afford: impl FnMut(&Entrant, &Held) -> bool,
    ) {
        if !verdict.candidates.is_empty() || !verdict.boarded.is_empty() {
            self.admit_through(world, verdict, Gate::new(pace(world), afford));
        }
        if std::mem::replace(&mut self.backlog, self.queue.has_backlog()) && !self.backlog {
            self.queue.rest();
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
        self.queue.mark_debuts(world, verdict.widens_to(&self.identity.credentials), &mut candidates);
        let (count, mut line) = (candidates.len(), Line::new(&mut candidates));
        let (mut next, mut batch) = (0, self.intake(world, verdict));
        // A pass may have left out all that come after these, so they make no difference when it hasn't.
        let end = if verdict.had_pass { batch.min(count) } else { count };
        while next < end && gate.allowed > 0 {
            let best = &line.best(next.saturating_add(batch))[next..];
            let likely = &best[..best.len().min(self.queue.appetite(world))];
            likely.iter().for_each(|it| world.prefetch_enter(it.row));
            likely.iter().filter_map(|it| world.state_at(it.row)).for_each(prefetch);
            for state in likely.iter().filter_map(|it| world.state_at(it.row)) {
                prefetch(state.public_sheet.bytes());
            }
            next +=
                best.iter().take_while(|candidate| self.let_in(world, candidate, verdict, &mut gate)).count();
            batch = batch.saturating_mul(2);
        }
        self.queue.note(world, verdict.entrants.len(), verdict.postponed.len(), gate.refused);

        if next < count {
            let capacity = self.queue.capacity(world, self.next_pass);
            let kept = &mut line.best(end.min(next + capacity))[next..];
            // Their events are gone by the next tick.
            kept.iter_mut().for_each(|it| it.is_debut = false);
            if !verdict.had_pass {
                // An arrival may be waiting already.
                for entrant in kept.iter().filter(|it| !it.was_called) {
                    let earlier = self.queue.remove(world.handle(entrant.row));
                    self.give_up_place(earlier.and_then(|waiter| waiter.bucket));
                }
            }
            self.queue.add(world, kept, capacity);
            self.queue.is_partial |= next + kept.len() < count;
            candidates[next..].iter().for_each(|candidate| self.keep_place(candidate));
        }
        if !verdict.entrants.is_empty() && self.queue.has_backlog() {
            self.queue.count_jump(&verdict.entrants);
        }
        candidates.clear();
        verdict.candidates = candidates;
    }

    /// How many of the best candidates are looked at first. Those that are postponed come on top.
    #[inline]
    pub(super) fn intake(&self, world: &World, verdict: &Verdict) -> usize {
        self.queue.intake(world, self.next_pass).saturating_add(verdict.reused_net_ids.len())
    }

    /// Says whether the candidate is dealt with, or else the gate has closed on it.
    #[inline]
    fn let_in(
        &mut self,
        world: &World,
        candidate: &Entrant,
        verdict: &mut Verdict,
        gate: &mut Gate<impl FnMut(&Entrant, &Held) -> bool>,
    ) -> bool {
        if candidate.claim == Claim::Ranked && !verdict.had_pass && !self.has_room(world, candidate.class) {
            return true;
        }
        // It may have been brought along as a carrier, and now turns out to have won a place.
        if world.has_had_passengers
            && let Some(slot) = self.held.slot_of(candidate.row)
        {
            self.count(slot, candidate);
            return true;
        }
        let postponed = verdict.postponed.len();
        let has_carriers = !world.has_had_passengers || self.bring_carriers(world, candidate, verdict, gate);
        if has_carriers && self.seat(*candidate, verdict, gate) {
            return true;
        }
        if verdict.postponed.len() == postponed {
            return gate.allowed > 0;
        }
        verdict.postponed.extend((!has_carriers).then_some(candidate.row));
        self.queue.postpone(world, candidate);
        self.keep_place(candidate);
        true
    }

    #[inline]
    pub(super) fn keep_place(&mut self, waiter: &Entrant) {
        if let Some(class) = waiter.bucket() {
            self.buckets[class.index()].waiting += 1;
        }
    }

    #[inline]
    pub(super) fn give_up_place(&mut self, bucket: Option<ClassId>) {
        if let Some(class) = bucket {
            self.buckets[class.index()].waiting -= 1;
        }
    }

    /// A held entity that has boarded needs its carriers now, whatever the pace, or else it has to leave.
    fn follow_boardings(&mut self, world: &World, verdict: &mut Verdict) {
        // Shallowest first, so that the client never has a cycle on the way.
        verdict.boarded.sort_unstable_by_key(|&slot| (world.berths[self.held.row(slot).index()].depth, slot));
        let mut open = Gate::new(usize::MAX, |_: &Entrant, _: &Held| true);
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
                self.queue.is_partial = true;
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
                None if gate.allowed == 0 => return false,
                None => verdict.missing_carriers.push(carrier),
            }
        }
        while let Some(row) = verdict.missing_carriers.pop() {
            let class = world.traits[row.index()].class;
            let net_id = world.net_ids[row.index()];
            let carrier = Entrant { row, net_id, class, claim: Claim::Always, ..*passenger };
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
            return false;
        }
        if gate.allowed == 0 {
            return false;
        }
        let vacancy = self.held.vacancy();
        entrant.slot = vacancy.unwrap_or(entrant.slot);
        if vacancy.is_none() || !(gate.afford)(&entrant, &self.held) {
            (gate.allowed, gate.refused) = (0, true);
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
        if let Some(class) = entrant.bucket() {
            self.held.count(slot);
            self.buckets[class.index()].taken += 1;
        }
    }

    #[inline]
    pub(crate) fn has_room(&self, world: &World, class: ClassId) -> bool {
        self.room(world, class) > 0
    }

    /// How many places of the class are not taken.
    #[inline]
    pub(super) fn room(&self, world: &World, class: ClassId) -> usize {
        let taken = self.buckets[class.index()].taken;
        world.classes[class.index()].budget.map_or(usize::MAX, |budget| budget.saturating_sub(taken))
    }
}
