//! Writing one viewer's datagrams: the poses that are due, each in the shortest form that is safe.

use super::courier::{Courier, Errand, Scratch};
use super::delivery::Cargo;
use super::outbox::Outbox;
use super::packer::Packer;
use crate::RotationForm;
use crate::slots::{Slot, slots};
use crate::streaming::Schedule;
use crate::wire::datagram::{Header, Item, LongPose, Section};

/// The slots of one block that want sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) wanted: u64,
    /// Those that go out in this tick, with any repeats.
    pub(super) chosen: u64,
    /// Where the short form is safe.
    short: u64,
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
        let start = out.bytes.len();
        self.plan(errand, schedule, &mut scratch.plan);
        if self.budget.is_some() {
            self.ration(errand, scratch, out);
        } else {
            self.pack(errand, scratch, 0, out);
        }
        for (account, plan) in self.delivery.accounts.iter_mut().zip(&scratch.plan) {
            account.owed &= !(plan.chosen & account.settled());
            account.owed_components &= account.owed;
            account.overdue = plan.wanted & !plan.chosen;
            account.lost &= account.owed;
            out.stats.updates += u64::from(plan.chosen.count_ones());
        }
        if out.bytes.len() == start {
            self.probe(errand, &scratch.plan, out);
        }
        if out.bytes.len() > start {
            self.datagram_tick = errand.frame.world.tick;
            self.inbox.iter_mut().for_each(|inbox| inbox.owes_receipt = false);
        }
    }

    #[inline]
    fn plan(&mut self, errand: &Errand<'_>, schedule: &Schedule, plan: &mut Vec<Plan>) {
        let Errand { frame, interest, verdict, .. } = errand;
        // The pawn's pose says which input it includes, so it is sent for each, and in the long form.
        let predicted = self.predicted_pawn();
        if let (Some((pawn, applied)), Some(inbox)) = (predicted, &mut self.inbox)
            && std::mem::replace(&mut inbox.reported, applied) != applied
        {
            self.delivery.accounts[pawn.block()].owed |= pawn.bit();
        }

        let beat = interest.identity.beat(frame.world.tick);
        plan.clear();
        let blocks = self.delivery.accounts.iter_mut().zip(interest.held.blocks()).zip(verdict.surveys());
        for (index, ((account, block), survey)) in blocks.enumerate() {
            // This tick's entrants were vacant when the survey was taken, and their enters have their poses.
            let staying = block.occupied & !verdict.leaving.block(index);
            account.owed = (account.owed | survey.moved()) & staying;
            account.repeating &= staying;
            let due = schedule.due(index, beat);
            let wanted = account.owed & (due | account.overdue);
            plan.push(Plan {
                wanted,
                chosen: wanted | account.repeating & due,
                short: account.short(survey),
            });
        }
        if let Some((pawn, _)) = predicted
            && let Some(plan) = plan.get_mut(pawn.block())
        {
            plan.short &= !pawn.bit();
        }
    }

    /// The pawn's slot and its newest applied input, once the game has applied one.
    #[inline]
    pub(super) fn predicted_pawn(&self) -> Option<(Slot, u64)> {
        let applied = self.inbox.as_ref().map(|inbox| inbox.applied).filter(|&applied| applied > 0)?;
        Some((self.told_pawn?, applied))
    }

    fn input_receipt(&self) -> Option<Item<'static>> {
        self.inbox.as_ref().filter(|inbox| inbox.owes_receipt).map(|inbox| Item::InputReceipt(inbox.received))
    }

    /// Packs the chosen slots and this tick's unreliable events.
    #[inline]
    pub(super) fn pack(&mut self, errand: &Errand<'_>, scratch: &mut Scratch, flags: u8, out: &mut Outbox) {
        let (predicted, receipt) = (self.predicted_pawn(), self.input_receipt());
        let mut packer = Packer::new(errand, &mut self.delivery, self.max_datagram_size, flags, out);
        let mut unusual = 0;
        for (block, (plan, survey)) in scratch.plan.iter().zip(errand.verdict.surveys()).enumerate() {
            let usual = plan.chosen & plan.short & survey.sized_like(RotationForm::Yaw);
            packer.short_poses(Section::Yaw, RotationForm::Yaw, block, usual);
            unusual |= plan.chosen & (!usual | packer.delivery.accounts[block].owed_components);
        }
        if unusual != 0 {
            pack_wide_poses(errand, &scratch.plan, &mut packer);
            pack_items(errand, scratch, &self.entered_at, predicted, &mut packer);
        }
        for event in scratch.hearing.unreliable(&errand.frame.world.events) {
            packer.item(&Item::Event(event));
        }
        if let Some(receipt) = receipt.filter(|_| packer.is_open()) {
            packer.item(&receipt);
        }
        packer.finish();
    }

    /// A datagram without poses. When the last one before a silence is lost, the ack of this reveals it.
    fn probe(&mut self, errand: &Errand<'_>, plan: &[Plan], out: &mut Outbox) {
        const MAX_SIZE: usize = Header::SIZE + 10;
        let (world, receipt) = (errand.frame.world, self.input_receipt());
        let second = u64::from(world.config.tick_rate);
        let is_time = world.tick - self.datagram_tick >= (second / 10).max(1);
        if !is_time || !(self.delivery.is_waiting(world.tick, second / 2) || receipt.is_some()) {
            return;
        }
        let saving_up = plan.iter().any(|plan| plan.wanted != 0);
        if !saving_up && self.budget.as_ref().is_none_or(|budget| budget.0.allowance() >= MAX_SIZE) {
            let mut packer = Packer::new(errand, &mut self.delivery, self.max_datagram_size, 0, out);
            packer.open();
            receipt.iter().for_each(|receipt| packer.item(receipt));
            packer.finish();
        }
    }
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
    scratch: &mut Scratch,
    entered_at: &[u64],
    predicted: Option<(Slot, u64)>,
    packer: &mut Packer<'_>,
) {
    let (world, held) = (errand.frame.world, &errand.interest.held);
    for (block, plan) in scratch.plan.iter().enumerate() {
        for slot in slots(block, plan.chosen & !plan.short) {
            let (row, traits) = (held.row(slot), &world.traits[held.row(slot).index()]);
            // Most entities have never done either, and then their enter need not be looked up.
            let age = |at| {
                (at != 0)
                    .then(|| packer.delivery.age_if_unknown(world, slot, entered_at[slot.index()], at))?
            };
            packer.item(&Item::LongPose(LongPose {
                slot,
                form: world.class_at(row).format.form,
                pose: world.bodies[row.index()].quantised.pose,
                teleport_age: age(traits.teleported_at),
                boarding_age: age(traits.boarded_at),
                applied_input: predicted.filter(|&(pawn, _)| pawn == slot).map(|(_, applied)| applied),
            }));
            packer.carries(Cargo::Poses, block, slot.bit());
        }
        for slot in slots(block, plan.chosen & packer.delivery.accounts[block].owed_components) {
            let since = packer.delivery.components_known_at(slot).max(entered_at[slot.index()]);
            let components =
                scratch.lists.latest(world, &errand.interest.identity.credentials, held.row(slot), since);
            packer.item(&Item::Components(slot, components));
            packer.carries(Cargo::Components, block, slot.bit());
        }
    }
}
