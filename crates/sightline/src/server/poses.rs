//! Choosing which poses one viewer is sent in this tick, and in which form.

use super::courier::{Courier, Errand, Scratch};
use super::outbox::Outbox;
use super::packer::Packer;
use crate::slots::{BLOCK, Slot, slots};
use crate::streaming::Schedule;
use crate::wire::datagram::{self, Header, Item, LongPose, Section};

/// The slots of one block that want sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    wanted: u64,
    /// Those of them that go out in this tick.
    chosen: u64,
    /// Where the short form is safe.
    short: u64,
}

/// What decides who goes first when bytes are short. Both lists are by slot.
#[derive(Debug, Default)]
pub(super) struct Rationing {
    overdue_since: Vec<u64>,
    weights: Vec<u8>,
}

impl Rationing {
    /// Weights stay within a factor of three of each other, which bounds the longest wait.
    fn weigh(&mut self, keys: &[f32]) {
        self.weights.clear();
        self.weights.extend(keys.iter().map(|key| (32.0 - 16.0 * key.clamp(-1.0, 1.0)) as u8));
    }

    fn urgency(&self, slot: Slot, overdue: bool, tick: u64) -> u32 {
        let since = self.overdue_since.get(slot.index()).filter(|_| overdue);
        let waited = since.map_or(0, |since| (tick - since).min(u16::MAX.into()) as u32);
        (waited + 1) * u32::from(self.weights.get(slot.index()).copied().unwrap_or(0).max(16))
    }
}

impl Courier {
    #[inline]
    pub(super) fn write_datagrams(
        &mut self,
        errand: &Errand<'_>,
        schedule: &Schedule,
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let (start, tick) = (out.bytes.len(), errand.frame.world.tick);
        self.plan(errand, schedule, &mut scratch.plan);
        if self.budget.is_some() {
            self.ration(errand, schedule, scratch, out);
        } else {
            self.pack(errand, &scratch.plan, 0, out);
        }
        for (account, plan) in self.delivery.accounts.iter_mut().zip(&scratch.plan) {
            account.owed &= !(plan.chosen & account.settled());
            account.overdue = plan.wanted & !plan.chosen;
            out.stats.updates += u64::from(plan.chosen.count_ones());
        }
        if out.bytes.len() == start {
            self.probe(errand, &scratch.plan, out);
        }
        if out.bytes.len() > start {
            self.datagram_tick = tick;
        }
    }

    #[inline]
    fn plan(&mut self, errand: &Errand<'_>, schedule: &Schedule, plan: &mut Vec<Plan>) {
        let Errand { frame, interest, verdict } = errand;
        let beat = interest.identity.beat(frame.world.tick);
        plan.clear();
        let blocks = self.delivery.accounts.iter_mut().zip(interest.held.blocks()).zip(&verdict.surveys);
        for (index, ((account, block), survey)) in blocks.enumerate() {
            // This tick's entrants were vacant when the survey was taken, and their enters have their poses.
            account.owed = (account.owed | survey.moved()) & block.occupied & !verdict.leaving.block(index);
            let wanted = account.owed & (schedule.due(index, beat) | account.overdue);
            plan.push(Plan { wanted, chosen: wanted, short: account.short(survey) });
        }
    }

    /// Packs what the byte budget allows: the pawn, then the longest-waiting and most relevant.
    fn ration(&mut self, errand: &Errand<'_>, schedule: &Schedule, scratch: &mut Scratch, out: &mut Outbox) {
        let Some(mut boxed) = self.budget.take() else { return };
        let ((budget, rationing), Scratch { plan, queue, .. }) = (&mut *boxed, scratch);
        let (tick, allowance) = (errand.frame.world.tick, budget.allowance());
        if errand.verdict.had_pass {
            rationing.weigh(&errand.verdict.keys);
        }
        let wanted: usize = plan.iter().map(|plan| plan.wanted.count_ones() as usize).sum();
        let behind = self.delivery.accounts.iter().any(|account| account.overdue != 0);
        let flags = if behind { datagram::RATIONED } else { 0 };
        if wanted * 4 > allowance
            || self.try_pack(errand, plan, flags, out, |size| size <= allowance).is_err()
        {
            queue.clear();
            rationing.overdue_since.resize(plan.len() * BLOCK, tick);
            for (block, (plan, account)) in plan.iter().zip(&self.delivery.accounts).enumerate() {
                for slot in slots(block, plan.wanted) {
                    let overdue = account.overdue & slot.bit() != 0;
                    let is_pawn = schedule.pawn() == Some(slot);
                    queue.push((
                        if is_pawn { u32::MAX } else { rationing.urgency(slot, overdue, tick) },
                        slot,
                    ));
                    if !overdue {
                        rationing.overdue_since[slot.index()] = tick;
                    }
                }
            }
            queue.sort_unstable_by_key(|&(urgency, slot)| (std::cmp::Reverse(urgency), slot));

            // The pawn alone is never enough: the most urgent of the others goes with it, or neither goes.
            let least = queue.len().min(2);
            let mut count =
                if budget.is_worth_spending() { queue.len().min(allowance / 4).max(least) } else { 0 };
            loop {
                plan.iter_mut().for_each(|plan| plan.chosen = 0);
                queue[..count].iter().for_each(|(_, slot)| plan[slot.block()].chosen |= slot.bit());
                let fits = |size| size <= allowance || (count == least && budget.can_stretch_to(size));
                match self.try_pack(errand, plan, datagram::RATIONED, out, fits) {
                    Ok(()) => break,
                    Err(_) if count <= least => count = 0,
                    Err(size) => count = (count * allowance / size + 1).clamp(least, count - 1),
                }
            }
        }
        self.budget = Some(boxed);
    }

    /// Packs the plan, and takes it back with its size unless that `fits`.
    fn try_pack(
        &mut self,
        errand: &Errand<'_>,
        plan: &[Plan],
        flags: u8,
        out: &mut Outbox,
        fits: impl Fn(usize) -> bool,
    ) -> Result<(), usize> {
        let (start, sequence) = (out.bytes.len(), self.delivery.next_sequence);
        self.pack(errand, plan, flags, out);
        let size = out.bytes.len() - start;
        if fits(size) {
            return Ok(());
        }
        out.rewind(start);
        self.delivery.recall(sequence);
        Err(size)
    }

    #[inline]
    fn pack(&mut self, errand: &Errand<'_>, plan: &[Plan], flags: u8, out: &mut Outbox) {
        let mut packer = Packer::new(errand, &mut self.delivery, self.max_datagram_size, flags, out);
        for (section, form) in Section::SHORT {
            for (block, (plan, survey)) in plan.iter().zip(&errand.verdict.surveys).enumerate() {
                let bits = plan.chosen & plan.short & survey.sized_like(form);
                if bits != 0 {
                    packer.short_poses(section, form, block, bits);
                }
            }
        }
        for (block, plan) in plan.iter().enumerate() {
            for slot in slots(block, plan.chosen & !plan.short) {
                let (world, row) = (errand.frame.world, errand.interest.held.row(slot));
                // The client knows of every teleport up to the pose that it is sure to have.
                let recent = packer.delivery.accounts[block].is_recent(slot);
                let horizon = if recent { world.motion.generations.horizon().saturating_sub(1) } else { 0 };
                let unknown = |tick: u64| tick > horizon && tick > self.entered_at[slot.index()];
                let teleported_at =
                    Some(world.traits[row.index()].teleported_at).filter(|&tick| unknown(tick));
                packer.item(&Item::LongPose(LongPose {
                    slot,
                    form: world.class_at(row).format.form,
                    pose: world.bodies[row.index()].quantised.pose,
                    teleport_age: teleported_at.map(|tick| world.tick - tick),
                }));
                packer.carries(block, slot.bit());
            }
        }
        packer.finish();
    }

    /// An empty datagram. When the last one before a silence is lost, the ack of this is what reveals it.
    fn probe(&mut self, errand: &Errand<'_>, plan: &[Plan], out: &mut Outbox) {
        let world = errand.frame.world;
        let gap = u64::from(world.config.tick_rate / 10).max(1);
        if !self.delivery.is_waiting() || world.tick - self.datagram_tick < gap {
            return;
        }
        let saving_up = plan.iter().any(|plan| plan.wanted != 0);
        if !saving_up && self.budget.as_ref().is_none_or(|budget| budget.0.allowance() >= 2 * Header::SIZE) {
            let mut packer = Packer::new(errand, &mut self.delivery, self.max_datagram_size, 0, out);
            packer.open();
            packer.finish();
        }
    }
}
