//! Fitting one viewer's poses into what its byte budget allows them.

use super::acks::AckTracker;
use super::block_acks::Plan;
use super::budget::Limited;
use super::lists::Lists;
use super::traffic::Traffic;
use super::{ClientModel, Outgoing};

use crate::pose::RotationForm;
use crate::slots::{Slot, lanes, lowest, slots};
use crate::streaming::Schedule;
use crate::wire::datagram::{Header, MAX_BLOCK_OVERHEAD};

/// The usual sizes of a datagram with the pawn alone: predicted and unrounded, predicted, and plain.
pub(super) const PAWN_DATAGRAMS: [usize; 3] = [36, 24, 18];
/// A header, and a section's count and first block.
pub(super) const DATAGRAM_OVERHEAD: usize = Header::MAX_SIZE + 2;
/// The usual size of a long pose, without its rotation.
const LONG_POSE: usize = 8;
/// What an item of components adds around their bytes.
const COMPONENTS_OVERHEAD: usize = 4;

/// One attempt at choosing.
pub(super) struct Choice {
    /// Where the round has got to, or `None` if nothing is left.
    pub(super) cursor: Option<u64>,
    /// Whether it has an item that is too large ever to fit.
    pub(super) overdraws: bool,
}

pub(super) struct PoseChooser<'a> {
    pub(super) outgoing: &'a Outgoing<'a>,
    pub(super) acks: &'a AckTracker,
    pub(super) client: &'a ClientModel,
    pub(super) lists: &'a mut Lists,
}

impl PoseChooser<'_> {
    /// Chooses the pawn, then what was lost, then the longest-waiting. `overhead` is set aside for the datagram itself.
    pub(super) fn choose(mut self, limit: &Limited, overhead: usize, plan: &mut [Plan]) -> Choice {
        let Limited { bytes: budget, rationing, recovery } = limit;
        let allowance = limit.allowance_for_poses();
        let mut room = allowance.saturating_sub(overhead);
        // A repeat is the first thing to do without.
        if overhead == DATAGRAM_OVERHEAD && self.client.held_back() == 0 {
            let sizes = plan.iter().enumerate().map(|(block, plan)| self.size_of(block, plan, plan.chosen));
            if sizes.sum::<usize>() <= room {
                return Choice { cursor: None, overdraws: false };
            }
        }
        plan.iter_mut().for_each(|plan| (plan.chosen, plan.bare) = (0, 0));

        let is_worthwhile = budget.is_worthwhile(allowance);
        if let Some(pawn) = self.client.pawn()
            && let Some(plan) = plan.get_mut(pawn.block()).filter(|plan| plan.wanted & pawn.bit() != 0)
        {
            let size = budget.floor().max(PAWN_DATAGRAMS[2]) - DATAGRAM_OVERHEAD;
            let has_room = if budget.floor() > 0 {
                overhead + size <= budget.room_for_datagrams()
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
            let (mut taken, mut size) = (offered, self.size_of(block, plan, offered));
            while size > *room {
                taken = lowest(taken, taken.count_ones() as usize * *room / size);
                size = self.size_of(block, plan, taken);
            }
            *room -= size;
            taken
        };

        let is_recovering = recovery.is_under_way();
        for (block, plan) in plan.iter_mut().enumerate().filter(|_| is_recovering) {
            plan.choose(take(block, plan, plan.unchosen() & plan.lines(), &mut room));
        }

        // What was lost has waited a round already. It gets up to half, along with the pawn's components and the next lines.
        let mut urgent_room = room / 2;
        room -= urgent_room;
        for (block, plan) in plan.iter_mut().enumerate() {
            let urgent = plan.unchosen() & (plan.lost | plan.bare | if is_recovering { plan.due } else { 0 });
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
            let pawn = self.client.pawn().filter(|pawn| pawn.block() == block && budget.floor() > 0);
            plan.chosen &= pawn.map_or(0, Slot::bit);
            plan.bare = plan.chosen & plan.components;
        }
        let (mut is_first, mut overdraws) = (true, false);
        let cursor = rationing.choose(plan, |block, plan, offered| {
            let first = lowest(offered, 1);
            let size = self.size_of(block, plan, first) + overhead - DATAGRAM_OVERHEAD.min(budget.floor());
            let goes = std::mem::take(&mut is_first) && budget.allows(Traffic::Poses, size);
            overdraws |= goes && budget.can_never_fit(Traffic::Poses, size);
            if goes { first } else { 0 }
        });
        Choice { cursor, overdraws }
    }

    /// About how many bytes a tick's datagram would take if no pose had to wait, unless none has to or lines are of no use.
    pub(super) fn cost_of_lines(mut self, plans: &[Plan], schedule: &Schedule, strides: u8) -> Option<usize> {
        if self.client.held_back() == 0 || !self.acks.allows_lines() {
            return None;
        }
        let (Outgoing { frame, held, diff, .. }, mut bits) = (self.outgoing, 0);
        for (block, (summary, plan)) in diff.summaries().iter().zip(plans).enumerate() {
            let long = self.client.carriers().block(block);
            for slot in slots(block, (summary.moved() | plan.components) & held.blocks()[block].occupied) {
                let (interval, bit) = (usize::from(schedule.pace(slot).effective_interval()), slot.bit());
                let has_line = u32::from(strides).unbounded_shr(interval as u32) & 1 == 1
                    && summary.short(interval) & !long & bit != 0;
                let pose = match has_line {
                    true => frame.summaries().codes().len(interval, summary.0.number(slot.lane())),
                    false => 8 * self.long_size(slot),
                };
                bits += (pose + if plan.components & bit != 0 { 8 * self.components_size(slot) } else { 0 })
                    / interval;
            }
        }
        let pawn = self.client.pawn().map_or(0, |_| PAWN_DATAGRAMS[0]);
        Some(DATAGRAM_OVERHEAD.max(pawn) + plans.len() * MAX_BLOCK_OVERHEAD + bits / 8)
    }

    /// About how many bytes some slots of a block take.
    fn size_of(&mut self, block: usize, plan: &Plan, bits: u64) -> usize {
        if bits == 0 {
            return 0;
        }
        let Outgoing { frame, diff, .. } = self.outgoing;
        let (short, summary) = (lanes(bits & plan.short), &diff.summaries()[block]);
        let (count, len) =
            short.fold((0, 0), |(count, len), lane| (count + 1, len + plan.bits_of(frame, summary, lane)));
        let mut size = if count > 0 { len.div_ceil(8) + (3 + count / 4).min(MAX_BLOCK_OVERHEAD) } else { 0 };
        size += slots(block, bits & !plan.short).map(|slot| self.long_size(slot)).sum::<usize>();
        size + slots(block, bits & plan.components).map(|slot| self.components_size(slot)).sum::<usize>()
    }

    fn long_size(&self, slot: Slot) -> usize {
        let Outgoing { world, held, .. } = self.outgoing;
        let of_class = world.classes[held.class(slot).index()].format.form;
        LONG_POSE
            + if self.client.carriers().contains(slot) { RotationForm::Full } else { of_class }.long_size()
    }

    fn components_size(&mut self, slot: Slot) -> usize {
        self.lists.latest(self.outgoing, self.acks, self.client, slot).size() + COMPONENTS_OVERHEAD
    }
}
