//! What one client is known to have, and what it is still owed.

use std::collections::VecDeque;

use crate::interest::Held;
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot, slots};
use crate::wire::nearest;
use crate::wire::uplink::Ack;
use crate::world::{GENERATIONS, Generations, Survey, World};

/// A datagram that nobody has mentioned for this many generations (about 4 s) is given up for lost.
const PATIENCE: u8 = 24;
/// As is one this many datagrams back, long before 16-bit sequence numbers could be confused.
const MAX_IN_FLIGHT: u32 = 1 << 13;
/// For each block, at a round trip of about 100 ms.
const USUAL_FLIGHTS: usize = 4;

/// The acks that arrived since the last tick, merged.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Acks(Option<Ack>);

impl Acks {
    #[inline]
    pub(super) fn add(&mut self, ack: Ack) {
        let Some(merged) = &mut self.0 else { return self.0 = Some(ack) };
        if ack.message_tick.wrapping_sub(merged.message_tick).cast_signed() > 0 {
            merged.message_tick = ack.message_tick;
        }
        merged.datagrams = match (merged.datagrams, ack.datagrams) {
            (Some(old), Some(new)) if old.newest.wrapping_sub(new.newest).cast_signed() > 0 => Some(old),
            (old, new) => new.or(old),
        };
    }

    #[inline]
    pub(super) fn take(&mut self) -> Self {
        std::mem::take(self)
    }
}

/// The state of one block of slots.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Account {
    /// The client may lack the entity's present pose, and none is on its way.
    pub(super) owed: u64,
    /// Owed along with their latest-only components.
    pub(super) owed_components: u64,
    /// Owed because a datagram was lost.
    pub(super) lost: u64,
    /// A pose was lost and none has been acked since. Sending it again just once would cost a round trip
    /// for each further loss, so it is repeated on each of its turns.
    pub(super) repeating: u64,
    /// Due whether or not it is their turn: passed over for lack of bytes, or given another interval.
    pub(super) overdue: u64,
    /// The client has a pose from no earlier than the start of each generation, newest first.
    confirmed: [u64; GENERATIONS],
    /// Changed by a reliable message that isn't acked: first those up to `awaited_tick`, then later
    /// ones. A client drops poses for a slot that it hasn't been told of, so their acks prove nothing.
    unsettled: [u64; 2],
}

impl Account {
    /// The slots for which the short form is safe.
    #[inline]
    pub(super) fn short(&self, survey: &Survey) -> u64 {
        (0..GENERATIONS).fold(0, |short, age| short | self.confirmed[age] & survey.calm(age))
    }

    #[inline]
    fn owe(&mut self, cargo: Cargo, bits: u64) {
        self.owed |= bits;
        self.owed_components |= if cargo == Cargo::Components { bits } else { 0 };
    }

    #[inline]
    pub(super) fn settled(&self) -> u64 {
        !(self.unsettled[0] | self.unsettled[1])
    }

    #[inline]
    fn confirm(&mut self, bits: u64, age: usize) {
        for (generation, confirmed) in self.confirmed.iter_mut().enumerate() {
            *confirmed |= if generation >= age { bits } else { 0 };
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cargo {
    Poses,
    Components,
}

/// The slots of one block that one datagram carried something for.
#[derive(Clone, Copy, Debug)]
struct Flight {
    bits: u64,
    sequence: u32,
    block: u16,
    generation: u8,
    cargo: Cargo,
}

impl Flight {
    fn age(&self, generations: &Generations) -> u8 {
        (generations.present as u8).wrapping_sub(self.generation)
    }
}

#[derive(Debug, Default)]
pub(super) struct Delivery {
    pub(super) accounts: Vec<Account>,
    flights: VecDeque<Flight>,
    pub(super) next_sequence: u32,
    /// The newest that an ack has named.
    acked_sequence: u32,
    /// The ticks of the newest reliable message sent, and of the newest acked.
    pub(super) message_tick: u64,
    acked_tick: u64,
    /// The message whose ack settles the older of the unsettled slots, or 0 if there are none.
    awaited_tick: u64,
    has_newer_unsettled: bool,
    /// When the client last acked a new message, or had none to ack.
    pub(super) caught_up_at: u64,
    /// By slot, where known: a tick as of which the client has its latest-only components.
    components_known_at: Vec<u64>,
}

impl Delivery {
    pub(super) fn start(&mut self, tick: u64) {
        (self.message_tick, self.acked_tick, self.caught_up_at) = (tick, tick, tick);
        (self.next_sequence, self.acked_sequence) = (tick as u32, (tick as u32).wrapping_sub(1));
    }

    /// Whether anything that was sent is neither acked nor known to be lost. A message draws an ack by
    /// itself, so it counts only once `ack_due` ticks have passed without one.
    #[inline]
    pub(super) fn is_waiting(&self, tick: u64, ack_due: u64) -> bool {
        !self.flights.is_empty()
            || (self.acked_tick < self.message_tick && tick - self.message_tick >= ack_due)
    }

    /// Whether the client has acked this datagram or a later one.
    #[inline]
    pub(super) fn has_ack_since(&self, sequence: u32) -> bool {
        self.acked_sequence.wrapping_sub(sequence).cast_signed() >= 0
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.accounts.as_slice());
        let (older, newer) = self.flights.as_slices();
        prefetch(older);
        prefetch(newer);
    }

    /// Begins a tick.
    #[inline]
    pub(super) fn update(&mut self, tick: u64, generations: &Generations, acks: Acks, held: &mut Held) {
        if generations.turning {
            self.turn_generation(generations);
        }
        if let Some(ack) = acks.0 {
            self.ack_datagrams(ack, generations);
            self.ack_messages(tick, ack, held);
        }
        if self.acked_tick == self.message_tick {
            self.caught_up_at = tick;
        }
    }

    /// Notes that this tick's reliable message changes what a slot means.
    #[inline]
    pub(super) fn unsettle(&mut self, slot: Slot, tick: u64) {
        if self.awaited_tick == 0 {
            self.awaited_tick = tick;
        }
        let newer = self.awaited_tick != tick;
        self.has_newer_unsettled |= newer;
        self.accounts[slot.block()].unsettled[usize::from(newer)] |= slot.bit();
    }

    /// Makes room for so many blocks of slots.
    #[inline]
    pub(super) fn reserve(&mut self, blocks: usize) {
        if blocks > self.accounts.capacity() {
            self.accounts.reserve_exact(blocks - self.accounts.len());
            self.flights.reserve((USUAL_FLIGHTS * blocks).saturating_sub(self.flights.len()));
        }
    }

    /// Notes that this tick's reliable message gives a slot a tenant, and that tenant's pose.
    #[inline]
    pub(super) fn enter(&mut self, slot: Slot, tick: u64) {
        if self.accounts.len() <= slot.block() {
            self.accounts.resize(slot.block() + 1, Account::default());
        }
        self.accounts[slot.block()].confirm(slot.bit(), 0);
        self.unsettle(slot, tick);
    }

    pub(super) fn owe_components(&mut self, slot: Slot) {
        self.accounts[slot.block()].owe(Cargo::Components, slot.bit());
    }

    pub(super) fn components_known_at(&self, slot: Slot) -> u64 {
        self.components_known_at.get(slot.index()).copied().unwrap_or(0)
    }

    /// How long ago something happened to a slot's entity, unless the client is sure to have a pose
    /// from since then.
    #[inline]
    pub(super) fn age_if_unknown(
        &self,
        world: &World,
        slot: Slot,
        entered_at: u64,
        happened_at: u64,
    ) -> Option<u64> {
        let oldest = GENERATIONS - 1;
        let recent = self.accounts[slot.block()].confirmed[oldest] & slot.bit() != 0;
        let known_at = entered_at.max(if recent { world.motion.generations.eve(oldest) } else { 0 });
        (happened_at > known_at).then(|| world.tick - happened_at)
    }

    /// Notes what the datagram being written carries. A repeat is not followed, or each that was lost
    /// would start more.
    #[inline]
    pub(super) fn launch(&mut self, cargo: Cargo, block: usize, bits: u64, generations: &Generations) {
        let bits = bits & self.accounts[block].settled() & self.accounts[block].owed;
        let (sequence, generation, block) = (self.next_sequence, generations.present as u8, block as u16);
        match self.flights.back_mut() {
            Some(last) if (last.sequence, last.block, last.cargo) == (sequence, block, cargo) => {
                last.bits |= bits
            }
            _ => self.flights.push_back(Flight { bits, sequence, block, generation, cargo }),
        }
    }

    /// Forgets the datagrams from `sequence` on, which won't be sent after all.
    pub(super) fn recall(&mut self, sequence: u32) {
        while self
            .flights
            .pop_back_if(|flight| flight.sequence.wrapping_sub(sequence).cast_signed() >= 0)
            .is_some()
        {}
        self.next_sequence = sequence;
    }

    #[inline]
    fn ack_datagrams(&mut self, ack: Ack, generations: &Generations) {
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
        while let Some(flight) =
            self.flights.pop_front_if(|it| newest.wrapping_sub(it.sequence).cast_signed() >= 0)
        {
            let (block, age) = (usize::from(flight.block), flight.age(generations).into());
            if is_ambiguous || !received.has(newest.wrapping_sub(flight.sequence).into()) {
                self.accounts[block].owe(flight.cargo, flight.bits);
                self.accounts[block].lost |= flight.bits;
                self.accounts[block].repeating |= flight.bits;
            } else if flight.cargo == Cargo::Poses {
                self.accounts[block].confirm(flight.bits, age);
                self.accounts[block].repeating &= !flight.bits;
            } else {
                self.components_known_at.resize(self.accounts.len() * BLOCK, 0);
                slots(block, flight.bits)
                    .for_each(|slot| self.components_known_at[slot.index()] = generations.eve(age));
            }
        }
    }

    #[inline]
    fn ack_messages(&mut self, tick: u64, ack: Ack, held: &mut Held) {
        let acked = nearest(self.acked_tick as i64, ack.message_tick.into(), u32::BITS);
        if acked <= self.acked_tick as i64 || acked > self.message_tick as i64 {
            return;
        }
        (self.acked_tick, self.caught_up_at) = (acked as u64, tick);
        while (1..=self.acked_tick).contains(&self.awaited_tick) {
            for (block, account) in self.accounts.iter_mut().enumerate() {
                let [older, newer] = account.unsettled;
                if older != 0 {
                    held.thaw(block, older & !newer);
                }
                account.unsettled = [newer, 0];
            }
            self.awaited_tick =
                if std::mem::take(&mut self.has_newer_unsettled) { self.message_tick } else { 0 };
        }
    }

    fn turn_generation(&mut self, generations: &Generations) {
        let next = self.next_sequence;
        let hopeless = |flight: &mut Flight| {
            flight.age(generations) > PATIENCE || next.wrapping_sub(flight.sequence) > MAX_IN_FLIGHT
        };
        while let Some(flight) = self.flights.pop_front_if(hopeless) {
            self.accounts[usize::from(flight.block)].owe(flight.cargo, flight.bits);
        }
        // Where nothing is owed or in flight, the client has the pose with which the generation begins.
        for account in &mut self.accounts {
            account.confirmed.copy_within(..GENERATIONS - 1, 1);
            account.confirmed[0] = !account.owed;
        }
        for flight in &self.flights {
            self.accounts[usize::from(flight.block)].confirmed[0] &= !flight.bits;
        }
        self.accounts.iter_mut().for_each(|account| account.confirm(account.confirmed[0], 1));
    }
}
