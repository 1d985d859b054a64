//! Writing one viewer's datagrams: the poses that are due, each in the shortest form that is safe.

use super::courier::{Courier, Errand, Scratch};
use super::delivery::{Cargo, Delivery};
use super::outbox::Outbox;
use super::packer::Packer;
use super::told::Told;
use crate::RotationForm;
use crate::far::Markers;
use crate::slots::{Slot, slots};
use crate::streaming::Schedule;
use crate::wire::datagram::{Header, Item, LongPose, Section};
use crate::world::World;

/// The slots of one block that want sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) wanted: u64,
    /// Those that go out in this tick, with any repeats.
    pub(super) chosen: u64,
    /// Where the short form is safe.
    pub(super) short: u64,
    /// Those that are owed latest-only components, and those of them whose components wait although their pose goes.
    pub(super) components: u64,
    pub(super) bare: u64,
}

impl Plan {
    pub(super) fn unchosen(&self) -> u64 {
        self.wanted & (!self.chosen | self.bare)
    }

    pub(super) fn choose(&mut self, bits: u64) {
        (self.chosen, self.bare) = (self.chosen | bits, self.bare & !bits);
    }
}

/// What a tick's datagrams say beside their contents.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub(super) next_in: u8,
    pub(super) holdback: u8,
    /// Whether one goes even if it is empty.
    pub(super) is_due: bool,
    /// Whether a predicted pawn's pose is unrounded.
    pub(super) is_exact: bool,
}

impl Courier {
    #[inline]
    pub(super) fn write_datagrams(
        &mut self,
        errand: &Errand<'_>,
        (schedule, markers): (&Schedule, &Markers),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) {
        let (frame, start, sequence) = (errand.frame, out.bytes.len(), self.delivery.next_sequence);
        let is_busy = self.plan(errand, schedule, &mut scratch.plan);
        let mut terms = Terms { next_in: 1, holdback: 0, is_due: true, is_exact: true };
        if !is_busy || self.budget.is_some() {
            let (has_markers, has_receipt) = (!markers.is_empty(), self.input_receipt().is_some());
            terms.is_due = self.heartbeat.is_due(frame, &self.delivery, has_markers, has_receipt);
            terms.next_in = if is_busy { 1 } else { self.next_turn(errand, schedule, markers) };
        }
        if self.budget.is_some() {
            terms = self.ration(errand, (terms, !markers.is_empty()), scratch, out);
        } else {
            terms.is_due |=
                self.told_holdback() != 0 || !(markers.is_empty() || self.heartbeat.has_promised());
            self.pack(errand, scratch, terms, out);
        }

        for (account, plan) in self.delivery.accounts.iter_mut().zip(&scratch.plan) {
            account.owed &= !(plan.chosen & !plan.bare & account.settled());
            account.owed_components &= account.owed;
            account.overdue = plan.unchosen();
            account.lost &= account.owed;
            out.stats.updates += u64::from(plan.chosen.count_ones());
        }
        out.journal.note_poses(scratch.plan.iter().map(|plan| plan.chosen));
        if out.bytes.len() > start {
            self.heartbeat.note(frame, &self.delivery, sequence, terms.next_in);
            self.inbox.iter_mut().for_each(|inbox| inbox.owes_receipt = false);
            if terms.holdback != self.told_holdback() {
                self.told.hold_back(frame.world, terms.holdback);
            }
        }
    }

    /// Says whether something that is sent on every tick is on the move.
    #[inline]
    fn plan(&mut self, errand: &Errand<'_>, schedule: &Schedule, plan: &mut Vec<Plan>) -> bool {
        let Errand { frame, interest, verdict, .. } = errand;
        // The pawn's pose says which input it includes, so it is sent for each, and in the long form.
        let predicted = self.predicted_pawn();
        if let (Some((pawn, applied)), Some(inbox)) = (predicted, &mut self.inbox)
            && std::mem::replace(&mut inbox.reported, applied) != applied
        {
            self.delivery.accounts[pawn.block()].owed |= pawn.bit();
        }

        let (beat, mut busy) = (interest.identity.beat(frame.world.tick), 0);
        plan.clear();
        let blocks = self.delivery.accounts.iter_mut().zip(interest.held.blocks()).zip(verdict.surveys());
        for (index, ((account, block), survey)) in blocks.enumerate() {
            let carriers = self.told.carriers.block(index);
            let turned =
                slots(index, carriers).filter(|&slot| frame.world.has_turned(interest.held.row(slot)));
            // This tick's entrants were vacant when the survey was taken, and their enters have their poses.
            let staying = block.occupied & !verdict.leaving.block(index);
            account.owed =
                turned.fold(account.owed | survey.moved(), |owed, slot| owed | slot.bit()) & staying;
            account.repeating &= staying;
            let due = schedule.due(index, beat);
            let wanted = account.owed & (due | account.overdue);
            busy |= wanted & !schedule.limited(index);
            let (short, components) = (account.short(survey) & !carriers, account.owed_components);
            plan.push(Plan { wanted, chosen: wanted | account.repeating & due, short, components, bare: 0 });
        }
        if let Some((pawn, _)) = predicted
            && let Some(plan) = plan.get_mut(pawn.block())
        {
            plan.short &= !pawn.bit();
        }
        busy != 0
    }

    /// In how many ticks something that is on the move next has its turn, or 0 if nothing moves.
    fn next_turn(&self, errand: &Errand<'_>, schedule: &Schedule, markers: &Markers) -> u8 {
        let tick = errand.frame.world.tick;
        let (beat, accounts) =
            (errand.interest.identity.beat(tick), self.delivery.accounts.iter().enumerate());
        let mut soonest = markers.next_due().map(|due| due.saturating_sub(tick).max(1));
        for slot in accounts.flat_map(|(block, account)| slots(block, account.owed)) {
            let ticks = schedule.ticks_to_next_turn(slot, beat);
            soonest = Some(soonest.map_or(ticks, |soonest| soonest.min(ticks)));
            if ticks == 1 {
                break;
            }
        }
        soonest.map_or(0, |ticks| ticks.min(u8::MAX.into()) as u8)
    }

    #[inline]
    pub(super) fn told_holdback(&self) -> u8 {
        self.told.held_back() as u8
    }

    /// The pawn's slot and its newest applied input, once the game has applied one.
    #[inline]
    pub(super) fn predicted_pawn(&self) -> Option<(Slot, u64)> {
        let applied = self.inbox.as_ref().map(|inbox| inbox.applied).filter(|&applied| applied > 0)?;
        Some((self.told_pawn?, applied))
    }

    #[inline]
    fn input_receipt(&self) -> Option<u64> {
        self.inbox.as_ref().filter(|inbox| inbox.owes_receipt).map(|inbox| inbox.received)
    }

    /// Packs the chosen slots and this tick's unreliable events.
    #[inline]
    pub(super) fn pack(
        &mut self,
        errand: &Errand<'_>,
        scratch: &mut Scratch,
        terms: Terms,
        out: &mut Outbox,
    ) {
        let is_chosen = |&(pawn, _): &(Slot, u64)| {
            scratch.plan.get(pawn.block()).is_some_and(|it| it.chosen & pawn.bit() != 0)
        };
        let predicted = self.predicted_pawn().filter(is_chosen);
        // The pawn's pose is a receipt too.
        let receipt =
            self.input_receipt().filter(|&number| predicted.is_none_or(|(_, applied)| applied < number));
        let Terms { next_in, holdback, .. } = terms;
        let header =
            Header { flags: 0, sequence: 0, tick: errand.frame.world.tick as u32, next_in, holdback };
        let mut packer = Packer::new(errand, &mut self.delivery, self.max_datagram_size, header, out);
        let mut unusual = 0;
        for (block, (plan, survey)) in scratch.plan.iter().zip(errand.verdict.surveys()).enumerate() {
            let usual = plan.chosen & plan.short & survey.sized_like(RotationForm::Yaw);
            packer.short_poses(Section::Yaw, RotationForm::Yaw, block, usual);
            unusual |= plan.chosen & (!usual | plan.components);
        }
        if unusual != 0 {
            pack_wide_poses(errand, &scratch.plan, &mut packer);
            pack_items(errand, scratch, &self.told, (predicted, terms.is_exact), &mut packer);
        }
        for event in scratch.hearing.unreliable(&errand.frame.world.events) {
            packer.item(&Item::Event(event));
        }
        if terms.is_due && !packer.is_open() {
            packer.open();
        }
        if let Some(number) = receipt.filter(|_| packer.is_open()) {
            packer.item(&Item::InputReceipt(number));
        }
        packer.finish();
    }
}

/// A slot's pose as the client needs it.
#[inline(always)]
pub(super) fn long_pose(errand: &Errand<'_>, delivery: &Delivery, told: &Told, slot: Slot) -> LongPose {
    let (world, row): (&World, _) = (errand.frame.world, errand.interest.held.row(slot));
    // Most entities have never done either, and then their enter need not be looked up.
    let age = |at| (at != 0).then(|| delivery.age_if_unknown(world, slot, told.entered_at(slot), at))?;
    let (form, pose) = world.wire_pose(row, told.carriers.contains(slot));
    let traits = &world.traits[row.index()];
    let (teleport_age, boarding_age) = (age(traits.teleported_at), age(traits.boarded_at));
    LongPose { slot, form, pose, teleport_age, boarding_age, applied_input: None, remainder: None }
}

fn pack_wide_poses(errand: &Errand<'_>, plan: &[Plan], packer: &mut Packer<'_>) {
    for &(section, form) in &Section::SHORT[1..] {
        for (block, (plan, survey)) in plan.iter().zip(errand.verdict.surveys()).enumerate() {
            packer.short_poses(section, form, block, plan.chosen & plan.short & survey.sized_like(form));
        }
    }
}

/// Packs the long poses and the latest-only components.
fn pack_items(
    errand: &Errand<'_>,
    Scratch { plan, lists, .. }: &mut Scratch,
    told: &Told,
    (predicted, is_exact): (Option<(Slot, u64)>, bool),
    packer: &mut Packer<'_>,
) {
    for slot in plan.iter().enumerate().flat_map(|(block, plan)| slots(block, plan.chosen & !plan.short)) {
        errand.frame.world.prefetch_long_pose(errand.interest.held.row(slot));
    }
    for (block, plan) in plan.iter().enumerate() {
        for slot in slots(block, plan.chosen & !plan.short) {
            let mut pose = long_pose(errand, packer.delivery, told, slot);
            if let Some((_, applied)) = predicted.filter(|&(pawn, _)| pawn == slot) {
                pose.applied_input = Some(applied);
                pose.remainder =
                    is_exact.then(|| errand.frame.world.remainder(errand.interest.held.row(slot)));
            }
            packer.item(&Item::LongPose(pose));
            packer.carries(Cargo::Poses, block, slot.bit());
        }
        for slot in slots(block, plan.chosen & plan.components & !plan.bare) {
            packer.item(&Item::Components(slot, lists.latest(errand, packer.delivery, told, slot)));
            packer.carries(Cargo::Components, block, slot.bit());
        }
    }
}
