//! What one client is known to have, and what it is still owed.

use std::collections::VecDeque;

use super::block_acks::{BlockAcks, Carried};
use super::loss::LossMeter;
use crate::publish::{EPOCHS, Epochs, Frame};
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot, slots};
use crate::time::Tick;
use crate::wire::nearest;
use crate::wire::uplink::{Ack, Received};

/// A datagram that nobody has mentioned for this many epochs (about 4 s) is given up for lost.
const LOSS_TIMEOUT: u8 = 24;
/// As is one this many datagrams back, long before 16-bit sequence numbers could be confused.
const MAX_IN_FLIGHT: u32 = 1 << 13;
/// How many datagrams are in flight for each block, at a round trip of about 100 ms.
const USUAL_FLIGHTS: usize = 4;

/// The acks that arrived since the last tick, merged.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Acks(Option<Ack>);

impl Acks {
    #[inline]
    pub(crate) fn add(&mut self, ack: Ack) {
        let Some(merged) = &mut self.0 else { return self.0 = Some(ack) };
        if ack.message_tick.wrapping_sub(merged.message_tick).cast_signed() > 0 {
            merged.message_tick = ack.message_tick;
        }
        merged.datagrams = match (merged.datagrams, ack.datagrams) {
            (Some(old), Some(new)) if old.newest.wrapping_sub(new.newest).cast_signed() > 0 => Some(old),
            (old, new) => new.or(old),
        };
    }
}

/// The slots of one block that one datagram carried something for.
#[derive(Clone, Copy, Debug)]
struct InFlight {
    bits: u64,
    sequence: u32,
    block: u16,
    epoch: u8,
    carried: Carried,
}

impl InFlight {
    fn age(&self, epochs: &Epochs) -> u8 {
        (epochs.present as u8).wrapping_sub(self.epoch)
    }
}

#[derive(Debug, Default)]
pub(super) struct AckTracker {
    blocks: Vec<BlockAcks>,
    flights: VecDeque<InFlight>,
    next_sequence: u32,
    /// The newest that an ack has named.
    acked_sequence: u32,
    /// What that ack said, unless it was ambiguous.
    received: Option<Received>,
    loss: LossMeter,
    /// The ticks of the newest reliable message sent, and of the newest acked.
    message_tick: Tick,
    acked_tick: Tick,
    /// The message whose ack settles the older of the unsettled slots, or zero if there are none.
    awaited_tick: Tick,
    has_newer_unsettled: bool,
    /// When the client last acked a new message, or had none to ack.
    caught_up_at: Tick,
    /// By slot, where known: a tick as of which the client has its latest-only components.
    components_known_at: Vec<Tick>,
}

impl AckTracker {
    pub(super) fn start(&mut self, tick: Tick) {
        (self.message_tick, self.acked_tick, self.caught_up_at) = (tick, tick, tick);
        (self.next_sequence, self.acked_sequence) = (tick.0 as u32, (tick.0 as u32).wrapping_sub(1));
    }

    pub(super) fn blocks_mut(&mut self) -> &mut [BlockAcks] {
        &mut self.blocks
    }

    pub(super) fn owed(&self) -> impl Iterator<Item = Slot> {
        self.blocks.iter().enumerate().flat_map(|(index, block)| slots(index, block.owed()))
    }

    /// Whether the client has acked every message that changed what the slot means.
    pub(super) fn is_settled(&self, slot: Slot) -> bool {
        self.blocks[slot.block()].settled() & slot.bit() != 0
    }

    /// Whether the client may lack the last pose that the slot's entity has had.
    pub(super) fn may_lack_pose(&self, slot: Slot) -> bool {
        let in_flight = self.flights.iter().filter(|flight| usize::from(flight.block) == slot.block());
        in_flight.fold(self.blocks[slot.block()].owed(), |bits, flight| bits | flight.bits) & slot.bit() != 0
    }

    pub(super) fn next_sequence(&self) -> u32 {
        self.next_sequence
    }

    pub(super) fn message_tick(&self) -> Tick {
        self.message_tick
    }

    pub(super) fn caught_up_at(&self) -> Tick {
        self.caught_up_at
    }

    /// What a client would say that had got everything.
    pub(super) fn of_everything(&self) -> Acks {
        let datagrams = Some(Received {
            newest: self.next_sequence.wrapping_sub(1) as u16,
            is_unread: false,
            missing: 0,
        });
        Acks(Some(Ack { message_tick: self.message_tick.0 as u32, datagrams }))
    }

    pub(super) fn end_datagram(&mut self) {
        self.next_sequence = self.next_sequence.wrapping_add(1);
    }

    pub(super) fn end_message(&mut self, tick: Tick) {
        self.message_tick = tick;
    }

    /// Whether anything that was sent is neither acked nor known to be lost. A message draws an ack by
    /// itself, so it counts only once `ack_due` ticks have passed without one.
    pub(super) fn is_waiting(&self, tick: Tick, ack_due: u64) -> bool {
        !self.flights.is_empty()
            || (self.acked_tick < self.message_tick && tick - self.message_tick >= ack_due)
    }

    /// Whether the client has acked this datagram or a later one.
    pub(super) fn has_ack_since(&self, sequence: u32) -> bool {
        self.acked_sequence.wrapping_sub(sequence).cast_signed() >= 0
    }

    /// Whether a datagram has arrived, once the client has acked it or a later one.
    #[inline]
    pub(super) fn has_arrived(&self, sequence: u32) -> Option<bool> {
        let age = self.acked_sequence.wrapping_sub(sequence);
        self.has_ack_since(sequence).then(|| self.received.is_some_and(|received| received.has(age.into())))
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.blocks.as_slice());
        let (older, newer) = self.flights.as_slices();
        prefetch(older);
        prefetch(newer);
    }

    /// Begins a tick. `release` is given the slots, by block, whose last change the client has now acked.
    #[inline]
    pub(super) fn update(&mut self, frame: &Frame<'_>, acks: Acks, release: impl FnMut(usize, u64)) {
        let (tick, epochs) = (frame.tick, frame.summaries().epochs());
        if epochs.is_new {
            self.begin_epoch(epochs);
        }
        if let Some(ack) = acks.0 {
            self.ack_datagrams(ack, epochs);
            self.ack_messages(tick, ack, release);
        }
        if self.acked_tick == self.message_tick {
            self.caught_up_at = tick;
        }
    }

    /// Notes that this tick's reliable message changes what a slot means.
    #[inline]
    pub(super) fn unsettle(&mut self, slot: Slot, tick: Tick) {
        if self.awaited_tick == Tick::ZERO {
            self.awaited_tick = tick;
        }
        let newer = self.awaited_tick != tick;
        self.has_newer_unsettled |= newer;
        self.blocks[slot.block()].unsettle(slot.bit(), newer);
    }

    /// Makes room for so many blocks of slots.
    #[inline]
    pub(super) fn reserve(&mut self, blocks: usize) {
        if blocks > self.blocks.capacity() {
            self.blocks.reserve_exact(blocks - self.blocks.len());
            self.flights.reserve((USUAL_FLIGHTS * blocks).saturating_sub(self.flights.len()));
        }
    }

    /// Notes that this tick's reliable message gives a slot an occupant, and that occupant's pose.
    #[inline]
    pub(super) fn enter(&mut self, slot: Slot, tick: Tick) {
        if self.blocks.len() <= slot.block() {
            self.blocks.resize(slot.block() + 1, BlockAcks::default());
        }
        self.blocks[slot.block()].confirm(slot.bit(), 0);
        self.unsettle(slot, tick);
    }

    pub(super) fn owe(&mut self, carried: Carried, slot: Slot) {
        self.blocks[slot.block()].owe(carried, slot.bit());
    }

    /// Whether the link loses little enough for poses to be guessed along lines.
    pub(super) fn allows_lines(&self) -> bool {
        self.loss.allows_lines()
    }

    /// Follows a change of the slot's interval.
    pub(super) fn forget_turns(&mut self, slot: Slot) {
        self.blocks[slot.block()].forget_turns(slot.bit());
    }

    /// For a slot that has been sent with its full rotation, and now goes back to its class's. The client can guess that
    /// from none of the poses that it has, or that are on their way.
    #[cold]
    pub(super) fn forget_poses(&mut self, slot: Slot) {
        self.blocks[slot.block()].forget(slot.bit());
        let is_its =
            |it: &&mut InFlight| usize::from(it.block) == slot.block() && it.carried == Carried::Poses;
        self.flights.iter_mut().filter(is_its).for_each(|flight| flight.bits &= !slot.bit());
    }

    pub(super) fn make_overdue(&mut self, slot: Slot) {
        self.blocks[slot.block()].make_overdue(slot.bit());
    }

    pub(super) fn components_known_at(&self, slot: Slot) -> Tick {
        self.components_known_at.get(slot.index()).copied().unwrap_or_default()
    }

    /// How long ago something happened to a slot's entity, unless the client is sure to have a pose
    /// from since then.
    pub(super) fn age_if_unknown(
        &self,
        frame: &Frame<'_>,
        slot: Slot,
        entered_at: Tick,
        happened_at: Tick,
    ) -> Option<u64> {
        let oldest = EPOCHS - 1;
        let recent = self.blocks[slot.block()].recent() & slot.bit() != 0;
        let known_at =
            entered_at.max(if recent { frame.summaries().epochs().tick_before(oldest) } else { Tick::ZERO });
        (happened_at > known_at).then(|| frame.tick - happened_at)
    }

    /// Notes what the datagram being written carries. Repeats aren't tracked, or each lost one would cause more.
    #[inline]
    pub(super) fn note_sent(&mut self, carried: Carried, block: usize, bits: u64, epochs: &Epochs) {
        let bits = bits & self.blocks[block].settled() & self.blocks[block].owed();
        let (sequence, epoch, block) = (self.next_sequence, epochs.present as u8, block as u16);

        match self.flights.back_mut() {
            Some(last) if (last.sequence, last.block, last.carried) == (sequence, block, carried) => {
                last.bits |= bits
            }
            _ => self.flights.push_back(InFlight { bits, sequence, block, epoch, carried }),
        }
    }

    /// Forgets the datagrams from `sequence` on, which won't be sent after all.
    pub(super) fn take_back(&mut self, sequence: u32) {
        let is_unsent = |flight: &mut InFlight| flight.sequence.wrapping_sub(sequence).cast_signed() >= 0;
        while self.flights.pop_back_if(is_unsent).is_some() {}
        self.next_sequence = sequence;
    }

    fn ack_datagrams(&mut self, ack: Ack, epochs: &Epochs) {
        let Some(received) = ack.datagrams else { return };
        let ahead = received.newest.wrapping_sub(self.next_sequence as u16).cast_signed();
        if ahead >= 0 {
            return;
        }
        let newest = self.next_sequence.wrapping_add_signed(ahead.into());
        // After an outage in which the wire's 16 bits went all the way round, an ack may mean the last round.
        let advance = newest.wrapping_sub(self.acked_sequence).cast_signed();
        let is_ambiguous = advance > u16::MAX.into();
        self.acked_sequence = self.acked_sequence.wrapping_add_signed(advance.max(0));
        if advance >= 0 {
            self.received = (!is_ambiguous).then_some(received);
            self.loss.note(received, advance.cast_unsigned());
        }
        while let Some(flight) =
            self.flights.pop_front_if(|it| newest.wrapping_sub(it.sequence).cast_signed() >= 0)
        {
            let (block, age) = (usize::from(flight.block), flight.age(epochs).into());
            if is_ambiguous || !received.has(newest.wrapping_sub(flight.sequence).into()) {
                self.blocks[block].note_lost(flight.carried, flight.bits);
            } else if flight.carried == Carried::Poses {
                self.blocks[block].note_arrived(flight.bits, age);
            } else {
                self.components_known_at.resize(self.blocks.len() * BLOCK, Tick::ZERO);
                slots(block, flight.bits)
                    .for_each(|slot| self.components_known_at[slot.index()] = epochs.tick_before(age));
            }
        }
    }

    fn ack_messages(&mut self, tick: Tick, ack: Ack, mut release: impl FnMut(usize, u64)) {
        let acked = nearest(self.acked_tick.0 as i64, ack.message_tick.into(), u32::BITS);
        if acked <= self.acked_tick.0 as i64 || acked > self.message_tick.0 as i64 {
            return;
        }
        (self.acked_tick, self.caught_up_at) = (Tick(acked as u64), tick);
        while (Tick(1)..=self.acked_tick).contains(&self.awaited_tick) {
            let settled = self.blocks.iter_mut().map(BlockAcks::settle).enumerate();
            settled.filter(|&(_, bits)| bits != 0).for_each(|(block, bits)| release(block, bits));
            self.awaited_tick =
                if std::mem::take(&mut self.has_newer_unsettled) { self.message_tick } else { Tick::ZERO };
        }
    }

    fn begin_epoch(&mut self, epochs: &Epochs) {
        let next = self.next_sequence;
        let has_expired = |flight: &mut InFlight| {
            flight.age(epochs) > LOSS_TIMEOUT || next.wrapping_sub(flight.sequence) > MAX_IN_FLIGHT
        };
        while let Some(flight) = self.flights.pop_front_if(has_expired) {
            self.blocks[usize::from(flight.block)].owe(flight.carried, flight.bits);
        }
        self.blocks.iter_mut().for_each(BlockAcks::begin_epoch);
        self.flights.iter().for_each(|flight| self.blocks[usize::from(flight.block)].unconfirm(flight.bits));
    }
}
