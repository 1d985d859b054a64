//! Choosing which poses go when the byte budget can't carry all that are due.

use std::cmp::Reverse;

use super::courier::{Courier, Errand, Scratch};
use super::delivery::Account;
use super::outbox::Outbox;
use crate::slots::{BLOCK, Slot, slots};
use crate::streaming::ByteBudget;
use crate::wire::datagram::RATIONED;

/// No pose takes fewer bytes.
const SHORTEST_POSE: usize = 4;
/// The weight of the least relevant. The most relevant has three times this, which bounds the longest wait.
const LEAST_WEIGHT: u8 = 16;

/// What decides who goes first. The lists are by slot.
#[derive(Debug, Default)]
pub(super) struct Rationing {
    overdue_since: Vec<u64>,
    weights: Vec<u8>,
    /// Whether poses were due in the last tick, and none went but the pawn's.
    pub(super) stuck: bool,
}

impl Rationing {
    fn weigh(&mut self, keys: &[f32]) {
        self.weights.clear();
        self.weights
            .extend(keys.iter().map(|key| (f32::from(LEAST_WEIGHT) * (2.0 - key.clamp(-1.0, 1.0))) as u8));
    }

    /// How long the slot has waited, weighted by its relevance.
    fn urgency(&mut self, slot: Slot, account: &Account, tick: u64) -> u32 {
        // One whose pose was lost has waited a whole round already.
        if account.lost & slot.bit() != 0 {
            return u32::MAX - 1;
        }
        if account.overdue & slot.bit() == 0 {
            self.overdue_since[slot.index()] = tick;
        }
        let waited = (tick - self.overdue_since[slot.index()]).min(u16::MAX.into()) as u32;
        (waited + 1) * u32::from(self.weights.get(slot.index()).copied().unwrap_or(LEAST_WEIGHT))
    }
}

impl Courier {
    /// Packs what the byte budget allows: the pawn, then the longest-waiting and most relevant.
    pub(super) fn ration(&mut self, errand: &Errand<'_>, scratch: &mut Scratch, out: &mut Outbox) {
        let Some(mut boxed) = self.budget.take() else { return };
        let (budget, rationing) = &mut *boxed;
        if errand.verdict.had_pass {
            rationing.weigh(&errand.verdict.keys);
        }
        rationing.stuck = false;
        if !self.pack_all(errand, budget.allowance(), scratch, out) {
            self.line_up(rationing, errand.frame.world.tick, scratch);
            if !self.pack_most_urgent(errand, budget, scratch, out) {
                rationing.stuck = true;
                self.pack_the_least(errand, budget, scratch, out);
            }
        }
        self.budget = Some(boxed);
    }

    /// Packs all that is due, with the repeats if there is room to spare, and says whether it could.
    fn pack_all(
        &mut self,
        errand: &Errand<'_>,
        allowance: usize,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) -> bool {
        let is_behind = self.delivery.is_behind();
        if scratch.plan.iter().any(|plan| plan.chosen != plan.wanted) {
            if !is_behind && self.try_pack(errand, scratch, 0, out, |size| size <= allowance).is_ok() {
                return true;
            }
            scratch.plan.iter_mut().for_each(|plan| plan.chosen = plan.wanted);
        }
        let wanted: usize = scratch.plan.iter().map(|plan| plan.wanted.count_ones() as usize).sum();
        let (flags, fits) = (if is_behind { RATIONED } else { 0 }, |size| wanted == 0 || size <= allowance);
        wanted * SHORTEST_POSE <= allowance && self.try_pack(errand, scratch, flags, out, fits).is_ok()
    }

    fn line_up(&self, rationing: &mut Rationing, tick: u64, Scratch { plan, queue, .. }: &mut Scratch) {
        queue.clear();
        rationing.overdue_since.resize(plan.len() * BLOCK, tick);
        for (block, (plan, account)) in plan.iter().zip(&self.delivery.accounts).enumerate() {
            for slot in slots(block, plan.wanted) {
                let urgency = rationing.urgency(slot, account, tick);
                queue.push((if self.told_pawn == Some(slot) { u32::MAX } else { urgency }, slot));
            }
        }
        queue.sort_unstable_by_key(|&(urgency, slot)| (Reverse(urgency), slot));
    }

    /// A pose's size depends on its neighbours in the datagram, so this packs fewer until they fit, and
    /// says whether any did.
    fn pack_most_urgent(
        &mut self,
        errand: &Errand<'_>,
        budget: &ByteBudget,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) -> bool {
        if !budget.is_worth_spending() {
            return false;
        }
        // If the pawn could spend the savings alone, on a tiny budget nothing else would ever go.
        let (allowance, least) = (budget.allowance(), scratch.queue.len().min(2));
        let mut count = scratch.queue.len().min(allowance / SHORTEST_POSE).max(least);
        loop {
            choose_first(count, scratch);
            let fits = |size| size <= allowance || (count == least && budget.can_stretch_to(size));
            count = match self.try_pack(errand, scratch, RATIONED, out, fits) {
                Ok(()) => return true,
                Err(_) if count <= least => return false,
                Err(size) => (count * allowance / size + 1).clamp(least, count - 1),
            };
        }
    }

    /// Packs what doesn't wait while bytes are saved up: events, which may overdraw, and the pawn if it can.
    fn pack_the_least(
        &mut self,
        errand: &Errand<'_>,
        budget: &mut ByteBudget,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        if scratch.queue.first().is_some_and(|&(_, slot)| self.told_pawn == Some(slot)) {
            choose_first(1, scratch);
            if self.try_pack(errand, scratch, RATIONED, out, |size| budget.take_for_pawn(size)).is_ok() {
                return;
            }
        }
        choose_first(0, scratch);
        self.pack(errand, scratch, RATIONED, out);
    }

    /// Packs the plan, and takes it back with its size unless that `fits`.
    fn try_pack(
        &mut self,
        errand: &Errand<'_>,
        scratch: &mut Scratch,
        flags: u8,
        out: &mut Outbox,
        fits: impl FnOnce(usize) -> bool,
    ) -> Result<(), usize> {
        let (start, sequence) = (out.bytes.len(), self.delivery.next_sequence);
        self.pack(errand, scratch, flags, out);
        let size = out.bytes.len() - start;
        if fits(size) {
            return Ok(());
        }
        out.rewind(start);
        self.delivery.recall(sequence);
        Err(size)
    }
}

fn choose_first(count: usize, Scratch { plan, queue, .. }: &mut Scratch) {
    plan.iter_mut().for_each(|plan| plan.chosen = 0);
    queue[..count].iter().for_each(|(_, slot)| plan[slot.block()].chosen |= slot.bit());
}
