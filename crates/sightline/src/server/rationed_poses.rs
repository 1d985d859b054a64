//! Fitting one viewer's datagrams into its byte budget.

use super::courier::{Courier, Errand, Scratch};
use super::outbox::Outbox;
use super::poses::{Plan, Terms};
use super::rationing::Rationing;
use super::state::Lists;
use crate::RotationForm;
use crate::slots::{Slot, lowest, slots};
use crate::streaming::{ByteBudget, Traffic};
use crate::wire::datagram::Header;

/// The usual sizes of a datagram with the pawn alone: predicted and unrounded, predicted, and plain.
const PAWN_DATAGRAMS: [usize; 3] = [36, 24, 18];
/// A header, and a section's count and first block.
const DATAGRAM_FRAME: usize = Header::MAX_SIZE + 2;
/// The usual size of a long pose, beyond that of a short one.
const LONG_POSE_EXTRA: usize = 5;
/// What an item of components adds around their bytes.
const COMPONENTS_FRAME: usize = 4;

/// What a tick should keep for its datagram: as much as the pawn needs, or failing that, less.
pub(super) fn floors(is_predicted: bool) -> &'static [usize] {
    &PAWN_DATAGRAMS[if is_predicted { 0 } else { 2 }..]
}

/// One attempt at choosing.
struct Choice {
    cursor: Option<u64>,
    /// Whether it has an item that is too large ever to fit.
    overdraws: bool,
}

impl Courier {
    /// Packs what the byte budget allows, and returns the terms that it went on.
    pub(super) fn ration(
        &mut self,
        errand: &Errand<'_>,
        (usual, has_markers): (Terms, bool),
        scratch: &mut Scratch,
        out: &mut Outbox,
    ) -> Terms {
        let Some(mut boxed) = self.budget.take() else { return usual };
        let ((budget, rationing), world) = (&mut *boxed, errand.frame.world);
        if errand.verdict.had_pass {
            rationing.rank(errand, &mut scratch.selector);
        }
        let (start, sequence, can_promise) =
            (out.bytes.len(), self.delivery.next_sequence, budget.floor() > 0);
        let is_exact =
            budget.affords_floor(PAWN_DATAGRAMS[0]) || budget.allowance(Traffic::Poses) >= PAWN_DATAGRAMS[0];
        let (events, mut frame) = (scratch.hearing.paid, DATAGRAM_FRAME);
        // Sizes are estimates, so in the rare case that the window overflows, it tries again with more to spare.
        let (choice, terms) = loop {
            let choice = self.choose(errand, (budget, rationing), frame, scratch);
            let holdback = rationing.holdback(choice.cursor, world.tick, world.config.tick_rate);
            let next_in = if choice.cursor.is_some() { 1 } else { usual.next_in };
            let has_news =
                holdback != self.told_holdback() || (has_markers && !self.heartbeat.has_promised());
            let is_due =
                (usual.is_due || (can_promise && has_news)) && frame <= budget.room_for_datagrams() + 2;
            let terms = Terms { next_in: if can_promise { next_in } else { 0 }, holdback, is_due, is_exact };
            self.pack(errand, scratch, terms, out);
            let excess = (out.bytes.len() - start).saturating_sub(budget.room_for_datagrams() + events);
            if excess == 0
                || choice.overdraws
                || (!is_due && scratch.plan.iter().all(|plan| plan.chosen == 0))
            {
                break (choice, terms);
            }
            out.rewind(start);
            self.delivery.recall(sequence);
            frame += excess.max(frame / 4);
        };

        budget.spend_on_datagrams((out.bytes.len() - start).saturating_sub(events));
        if rationing.has_moved_to(choice.cursor) {
            budget.note_progress(Traffic::Poses);
        }
        rationing.advance(choice.cursor, world.tick, terms.holdback);
        if choice.cursor.is_some() {
            budget.note_waiting(Traffic::Poses);
        }
        if self
            .told_pawn
            .is_some_and(|pawn| scratch.plan.get(pawn.block()).is_some_and(|it| it.chosen & pawn.bit() != 0))
        {
            rationing.pawn_sent_at = world.tick;
        }
        let long = scratch.plan.iter().map(|plan| plan.chosen & !plan.short).filter(|&bits| bits != 0);
        rationing.long_poses = long.map(|bits| bits.count_ones() as usize).sum();
        self.budget = Some(boxed);
        terms
    }

    /// Chooses the pawn, then what was lost, then the longest-waiting. `frame` is set aside for the datagram itself.
    fn choose(
        &self,
        errand: &Errand<'_>,
        (budget, rationing): (&ByteBudget, &Rationing),
        frame: usize,
        Scratch { plan, lists, .. }: &mut Scratch,
    ) -> Choice {
        let allowance = budget.allowance(Traffic::Poses) + budget.floor();
        let mut room = allowance.saturating_sub(frame);
        // A repeat is the first thing to do without.
        if frame == DATAGRAM_FRAME && self.told_holdback() == 0 {
            let sizes = plan
                .iter()
                .enumerate()
                .map(|(block, plan)| self.size_of(errand, lists, block, plan, plan.chosen));
            if sizes.sum::<usize>() <= room {
                return Choice { cursor: None, overdraws: false };
            }
        }
        plan.iter_mut().for_each(|plan| (plan.chosen, plan.bare) = (0, 0));

        let is_worthwhile = budget.is_worthwhile(allowance);
        if let Some(pawn) = self.told_pawn
            && let Some(plan) = plan.get_mut(pawn.block()).filter(|plan| plan.wanted & pawn.bit() != 0)
        {
            let size = budget.floor().max(PAWN_DATAGRAMS[2]) - DATAGRAM_FRAME;
            let has_room = if budget.floor() > 0 {
                frame + size <= budget.room_for_datagrams()
            } else {
                2 * size <= room
            };
            if has_room && is_worthwhile {
                (plan.chosen, plan.bare, room) =
                    (pawn.bit(), plan.components & pawn.bit(), room.saturating_sub(size));
            }
        }
        let mut room = if is_worthwhile { room } else { 0 };
        let mut take = |block: usize, plan: &Plan, offered: u64, room: &mut usize| {
            let (mut taken, mut size) = (offered, self.size_of(errand, lists, block, plan, offered));
            while size > *room {
                taken = lowest(taken, taken.count_ones() as usize * *room / size);
                size = self.size_of(errand, lists, block, plan, taken);
            }
            *room -= size;
            taken
        };

        // What was lost has waited a round already. It gets up to half, along with the pawn's components.
        let mut urgent_room = room / 2;
        room -= urgent_room;
        for (block, (plan, account)) in plan.iter_mut().zip(&self.delivery.accounts).enumerate() {
            let urgent = plan.unchosen() & (account.lost | plan.bare);
            if urgent != 0 {
                plan.choose(take(block, plan, urgent, &mut urgent_room));
            }
        }
        room += urgent_room;

        let mut has_taken = false;
        let cursor = rationing.choose(plan, |block, plan, offered| {
            let taken = take(block, plan, offered, &mut room);
            has_taken |= taken != 0;
            taken
        });
        if has_taken || cursor.is_none() || !is_worthwhile {
            return Choice { cursor, overdraws: false };
        }

        // The next in line is larger than a tick's allowance, so all that can wait leaves room for it.
        for (block, plan) in plan.iter_mut().enumerate() {
            let pawn = self.told_pawn.filter(|pawn| pawn.block() == block && budget.floor() > 0);
            plan.chosen &= pawn.map_or(0, Slot::bit);
            plan.bare = plan.chosen & plan.components;
        }
        let (mut is_first, mut overdraws) = (true, false);
        let cursor = rationing.choose(plan, |block, plan, offered| {
            let first = lowest(offered, 1);
            let size =
                self.size_of(errand, lists, block, plan, first) + frame - DATAGRAM_FRAME.min(budget.floor());
            let goes = std::mem::take(&mut is_first) && budget.allows(Traffic::Poses, size);
            overdraws |= goes && budget.can_never_fit(Traffic::Poses, size);
            if goes { first } else { 0 }
        });
        Choice { cursor, overdraws }
    }

    /// About how many bytes some slots of a block take.
    fn size_of(&self, errand: &Errand<'_>, lists: &mut Lists, block: usize, plan: &Plan, bits: u64) -> usize {
        if bits == 0 {
            return 0;
        }
        let survey = &errand.verdict.surveys()[block];
        // Most are empty, and baseline x86-64 has no instruction to count bits.
        let count = |of: u64| if bits & of == 0 { 0 } else { (bits & of).count_ones() as usize };
        let short = count(plan.short);
        let mut size = 4 * short + if short > 0 { (2 + short / 4).min(9) } else { 0 };
        if bits & !(plan.short & survey.sized_like(RotationForm::Yaw)) != 0 {
            size += (4 + LONG_POSE_EXTRA) * count(!plan.short)
                + count(survey.sized_like(RotationForm::YawPitch))
                + 4 * count(survey.sized_like(RotationForm::Full) | self.told.carriers.block(block));
        }
        for slot in slots(block, bits & plan.components) {
            size += lists.latest(errand, &self.delivery, &self.told, slot).size() + COMPONENTS_FRAME;
        }
        size
    }
}
