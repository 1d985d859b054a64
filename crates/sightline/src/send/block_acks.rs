//! What a client has of one block of slots, and what follows for this tick's datagrams.

use crate::publish::{BlockSummary, EPOCHS};
use crate::slots::Slot;

/// The slots of one block that want sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) wanted: u64,
    /// Those that go out in this tick, with any repeats.
    pub(super) chosen: u64,
    /// Where the short form is safe.
    pub(super) short: u64,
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
    /// The client has a pose from no earlier than the start of each epoch, newest first.
    confirmed: [u64; EPOCHS],
    /// Changed by a reliable message that isn't acked: first those up to the awaited one, then later
    /// ones. A client drops poses for a slot that it hasn't been told of, so their acks prove nothing.
    unsettled: [u64; 2],
}

impl BlockAcks {
    /// What wants sending, given the slots that have `changed`, that are `staying` and that are `due`.
    #[inline]
    pub(super) fn plan(&mut self, summary: &BlockSummary, changed: u64, staying: u64, due: u64) -> Plan {
        self.owed = (self.owed | changed) & staying;
        self.repeating &= staying;
        let wanted = self.owed & (due | self.overdue);
        let short = (0..EPOCHS).fold(0, |short, age| short | self.confirmed[age] & summary.in_window(age));
        let (chosen, components) = (wanted | self.repeating & due, self.owed_components);
        Plan { wanted, chosen, short, components, bare: 0, lost: self.lost }
    }

    /// Follows the datagrams that carried out a plan.
    pub(super) fn note_plan(&mut self, plan: &Plan) {
        self.owed &= !(plan.chosen & !plan.bare & self.settled());
        self.owed_components &= self.owed;
        self.overdue = plan.unchosen();
        self.lost &= self.owed;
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
        self.confirmed[EPOCHS - 1]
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
        (self.lost, self.repeating) = (self.lost | bits, self.repeating | bits);
    }

    /// Follows the ack of poses that were sent `age` epochs ago.
    pub(super) fn note_arrived(&mut self, bits: u64, age: usize) {
        self.confirm(bits, age);
        self.repeating &= !bits;
    }

    /// Where nothing is owed or in flight, the client has the pose with which the epoch begins. The caller goes
    /// on to [`unconfirm`](Self::unconfirm) what is in flight, and then to `confirm_the_rest`.
    pub(super) fn begin_epoch(&mut self) {
        self.confirmed.copy_within(..EPOCHS - 1, 1);
        self.confirmed[0] = !self.owed;
    }

    pub(super) fn unconfirm(&mut self, bits: u64) {
        self.confirmed[0] &= !bits;
    }

    pub(super) fn confirm_the_rest(&mut self) {
        self.confirm(self.confirmed[0], 1);
    }

    pub(super) fn confirm(&mut self, bits: u64, age: usize) {
        for (epoch, confirmed) in self.confirmed.iter_mut().enumerate() {
            *confirmed |= if epoch >= age { bits } else { 0 };
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carried {
    Poses,
    Components,
}
