//! What a client has of one block of slots, and what follows for this tick's datagrams.

use crate::publish::{BlockSummary, EPOCHS, Frame};
use crate::simd::Kinds;
use crate::slots::Slot;
use crate::wire::short::{MAX_STRIDE, TURNS};

/// The slots of one block that want sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) wanted: u64,
    /// Those that go out in this tick, with any repeats.
    pub(super) chosen: u64,
    /// Those whose turn it is.
    pub(super) due: u64,
    /// Where a short pose is safe, and with which stride.
    pub(super) short: u64,
    pub(super) strides: Kinds,
    /// Owed because a datagram was lost.
    pub(super) lost: u64,
    /// Those that are owed latest-only components, and those of them whose components wait although their pose goes.
    pub(super) components: u64,
    pub(super) bare: u64,
}

impl Plan {
    pub(super) fn has_chosen(plans: &[Self], slot: Slot) -> bool {
        plans.get(slot.block()).is_some_and(|plan| plan.chosen & slot.bit() != 0)
    }

    /// Has some slots sent in the long form.
    pub(super) fn lengthen(&mut self, bits: u64) {
        self.short &= !bits;
    }

    /// Those that are guessed along lines.
    pub(super) fn lines(&self) -> u64 {
        self.short & self.strides.any()
    }

    /// How many bits the short pose in a lane takes.
    #[inline]
    pub(super) fn bits_of(&self, frame: &Frame<'_>, summary: &BlockSummary, lane: usize) -> usize {
        frame.summaries().codes().len(self.strides.of(lane), summary.0.number(lane))
    }

    pub(super) fn unchosen(&self) -> u64 {
        self.wanted & (!self.chosen | self.bare)
    }

    pub(super) fn choose(&mut self, bits: u64) {
        (self.chosen, self.bare) = (self.chosen | bits, self.bare & !bits);
    }
}

/// The state of one block of slots.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockAcks {
    /// The client may lack the entity's present pose, and none is on its way.
    owed: u64,
    /// Owed along with their latest-only components.
    owed_components: u64,
    /// Owed because a datagram was lost.
    lost: u64,
    /// A pose was lost and none has been acked since. Sending it again just once would cost a round trip
    /// for each further loss, so it is repeated on each of its turns.
    repeating: u64,
    /// Due whether or not it is their turn: passed over for lack of bytes, or given another interval.
    overdue: u64,
    /// The client is known to have had a pose of each epoch, or the one with which that began. Newest first.
    confirmed: [u64; EPOCHS],
    /// Sent on each of its last few turns at its present interval, newest first.
    turns: [u64; TURNS],
    /// Changed by a reliable message that isn't acked: first those up to the awaited one, then later
    /// ones. A client drops poses for a slot that it hasn't been told of, so their acks prove nothing.
    unsettled: [u64; 2],
}

impl BlockAcks {
    /// What wants sending, given the slots that have `changed`, that are `staying` and that are `due`. Those that may be
    /// guessed along lines are listed `by_stride`.
    #[inline(always)]
    pub(super) fn plan(
        &mut self,
        summary: &BlockSummary,
        [changed, staying, due]: [u64; 3],
        by_stride: &[u64; MAX_STRIDE],
    ) -> Plan {
        self.owed = (self.owed | changed) & staying;
        self.repeating &= staying;
        self.forget_turns(!staying);
        let wanted = self.owed & (due | self.overdue);
        let (chosen, components) = (wanted | self.repeating & due, self.owed_components);

        // Until a slot is settled, its poses may be waiting for a message, and no line goes through those.
        let (mut lines, mut short, regular) =
            (*by_stride, self.recent() & summary.short(0), self.regular() & self.settled() & due);
        for (at, lines) in lines.iter_mut().enumerate() {
            *lines &= regular & summary.short(at + 1);
            short |= *lines;
        }
        Plan { wanted, chosen, due, short, strides: Kinds::new(lines), components, bare: 0, lost: self.lost }
    }

    /// The slots that were sent on at least three of their last four turns. So a client can draw a line unless it has
    /// lost three, or two around a pause.
    #[inline(always)]
    fn regular(&self) -> u64 {
        let [a, b, c, d] = self.turns;
        a & b & (c | d) | c & d & (a | b)
    }

    #[inline(always)]
    pub(super) fn forget_turns(&mut self, bits: u64) {
        self.turns.iter_mut().for_each(|turn| *turn &= !bits);
    }

    /// Follows the datagrams that carried out a plan.
    #[inline(always)]
    pub(super) fn note_plan(&mut self, plan: &Plan) {
        self.owed &= !(plan.chosen & !plan.bare & self.settled());
        self.owed_components &= self.owed;
        self.overdue = plan.unchosen();
        self.lost &= self.owed;
        let mut newer = plan.chosen;
        for turn in &mut self.turns {
            newer = std::mem::replace(turn, *turn & !plan.due | newer & plan.due);
        }
    }

    pub(super) fn owe(&mut self, carried: Carried, bits: u64) {
        self.owed |= bits;
        self.owed_components |= if carried == Carried::Components { bits } else { 0 };
    }

    pub(super) fn settled(&self) -> u64 {
        !(self.unsettled[0] | self.unsettled[1])
    }

    /// The slots whose pose the client has confirmed since the oldest epoch began.
    pub(super) fn recent(&self) -> u64 {
        self.confirmed.iter().fold(0, |recent, confirmed| recent | confirmed)
    }

    pub(super) fn owed(&self) -> u64 {
        self.owed
    }

    pub(super) fn make_overdue(&mut self, bits: u64) {
        self.overdue |= bits;
    }

    pub(super) fn unsettle(&mut self, bits: u64, is_after_awaited: bool) {
        self.unsettled[usize::from(is_after_awaited)] |= bits;
    }

    /// Follows the ack of the awaited message, and returns the slots that it settles.
    pub(super) fn settle(&mut self) -> u64 {
        let [older, newer] = self.unsettled;
        self.unsettled = [newer, 0];
        older & !newer
    }

    pub(super) fn note_lost(&mut self, carried: Carried, bits: u64) {
        self.owe(carried, bits);
        // After losses in a row the client may be unable to draw a line, until it is sent poses that need none.
        self.forget_turns(bits & self.repeating);
        (self.lost, self.repeating) = (self.lost | bits, self.repeating | bits);
    }

    /// Follows the ack of poses that were sent `age` epochs ago.
    pub(super) fn note_arrived(&mut self, bits: u64, age: usize) {
        self.confirm(bits, age);
        self.repeating &= !bits;
    }

    /// Where nothing is owed or in flight, the client has the pose with which the epoch begins. The caller goes
    /// on to [`unconfirm`](Self::unconfirm) what is in flight.
    pub(super) fn begin_epoch(&mut self) {
        self.confirmed.copy_within(..EPOCHS - 1, 1);
        self.confirmed[0] = !self.owed;
    }

    /// Has the client confirm these afresh.
    pub(super) fn forget(&mut self, bits: u64) {
        self.confirmed = self.confirmed.map(|confirmed| confirmed & !bits);
        self.owed |= bits;
        self.forget_turns(bits);
    }

    pub(super) fn unconfirm(&mut self, bits: u64) {
        self.confirmed[0] &= !bits;
    }

    pub(super) fn confirm(&mut self, bits: u64, age: usize) {
        self.confirmed.get_mut(age).into_iter().for_each(|confirmed| *confirmed |= bits);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carried {
    Poses,
    Components,
}
