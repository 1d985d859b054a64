//! The entities that one viewer holds, by slot.

use std::time::Duration;

use super::index::Index;
use crate::ids::{ClassId, Entity, Row};
use crate::simd::{Kernels, prefetch};
use crate::slots::{BLOCK, MAX_SLOTS, Slot, slots};
use crate::world::World;

/// What every tick reads.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) occupied: u64,
    pub(crate) rows: [Row; BLOCK],
}

/// What only passes, enters and leaves touch.
#[derive(Clone, Debug)]
struct BlockDetails {
    /// Empty, but the client may not know yet, and would give a new occupant's poses to the old one.
    quarantined: u64,
    /// Taking a place in their class's budget.
    counted: u64,
    lingering: u64,
    classes: [u8; BLOCK],
}

#[derive(Debug, Default)]
pub(crate) struct Held {
    blocks: Vec<Block>,
    details: Vec<BlockDetails>,
    /// By slot, as far as needed: when a lingering entity was first found beyond the exit margin.
    beyond_since: Vec<Duration>,
    /// For questions about one entity. The loops over all of them never use it.
    index: Index,
}

impl Held {
    pub(crate) fn len(&self) -> usize {
        self.index.len()
    }

    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    #[inline]
    pub(super) fn prefetch(&self, pass: bool) {
        if let Some((last, full)) = self.blocks.split_last() {
            prefetch(full);
            // Low slots are filled first, so the last block is mostly empty at its end.
            let used = (self.len() + BLOCK / 4).saturating_sub(full.len() * BLOCK).min(BLOCK);
            prefetch(&last.occupied);
            prefetch(&last.rows[..used]);
        }
        if pass {
            self.prefetch_details();
            self.index.prefetch();
        }
    }

    pub(super) fn prefetch_details(&self) {
        prefetch(self.details.as_slice());
    }

    pub(super) fn prefetch_slot_of(&self, row: Row) {
        self.index.prefetch_home(row);
    }

    pub(crate) fn row(&self, slot: Slot) -> Row {
        row_in(&self.blocks, slot)
    }

    pub(crate) fn slot_of(&self, row: Row) -> Option<Slot> {
        self.index.find(row, |slot| self.row(slot))
    }

    /// `None` also if the handle is stale, and its row is another entity's.
    pub(crate) fn find(&self, world: &World, entity: Entity) -> Option<Slot> {
        self.slot_of(entity.row()).filter(|_| world.handle(entity.row()) == entity)
    }

    /// The slots of the held entities that ride the one in `slot`.
    pub(crate) fn passengers(&self, world: &World, slot: Slot) -> impl Iterator<Item = Slot> {
        world.transforms.passengers(self.row(slot)).iter().filter_map(|&row| self.slot_of(row))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, Row)> {
        let occupied = self.blocks.iter().enumerate().flat_map(|(index, block)| slots(index, block.occupied));
        occupied.map(|slot| (slot, self.row(slot)))
    }

    pub(crate) fn class(&self, slot: Slot) -> ClassId {
        ClassId(self.details[slot.block()].classes[slot.lane()])
    }

    /// The slots of one block that hold entities of `class`.
    pub(crate) fn of_class(&self, kernels: Kernels, block: usize, class: ClassId) -> u64 {
        kernels.equal(&self.details[block].classes, class.0) & self.blocks[block].occupied
    }

    /// The class against whose budget the slot counts, if it does.
    pub(crate) fn counted_as(&self, slot: Slot) -> Option<ClassId> {
        (self.details[slot.block()].counted & slot.bit() != 0).then(|| self.class(slot))
    }

    pub(super) fn count(&mut self, slot: Slot) {
        self.details[slot.block()].counted |= slot.bit();
    }

    pub(super) fn set_counted(&mut self, block: usize, counted: u64) {
        self.details[block].counted = counted;
    }

    /// The lowest slot that is free, which keeps bitmaps short.
    #[inline]
    pub(crate) fn vacancy(&self) -> Option<Slot> {
        let blocks = self.blocks.iter().zip(&self.details);
        let taken = blocks.map(|(block, details)| block.occupied | details.quarantined);
        let slot = match taken.enumerate().find(|&(_, taken)| taken != u64::MAX) {
            Some((block, taken)) => Slot::new(block, taken.trailing_ones() as usize),
            None => Slot::new(self.blocks.len(), 0),
        };
        (slot.index() < MAX_SLOTS).then_some(slot)
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: Slot, row: Row, class: ClassId) {
        if slot.block() == self.blocks.len() {
            self.add_block();
        }
        let (block, details) = (&mut self.blocks[slot.block()], &mut self.details[slot.block()]);
        debug_assert_eq!((block.occupied | details.quarantined) & slot.bit(), 0, "the slot is in use");
        block.occupied |= slot.bit();
        block.rows[slot.lane()] = row;
        details.classes[slot.lane()] = class.0;
        self.index.insert(slot, |slot| row_in(&self.blocks, slot));
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: Slot, quarantine: bool) {
        self.index.remove(slot, |slot| row_in(&self.blocks, slot));
        let (block, details) = (&mut self.blocks[slot.block()], &mut self.details[slot.block()]);
        block.occupied &= !slot.bit();
        block.rows[slot.lane()] = Row::VACANT;
        details.counted &= !slot.bit();
        details.lingering &= !slot.bit();
        details.quarantined |= u64::from(quarantine) << slot.lane();
    }

    /// Ends the quarantine of slots whose leave the client has acked.
    pub(crate) fn release(&mut self, block: usize, bits: u64) {
        self.details[block].quarantined &= !bits;
    }

    /// How long the entity has been beyond the exit margin, if it is.
    pub(crate) fn lingered(&self, slot: Slot, now: Duration) -> Option<Duration> {
        let lingering = self.details[slot.block()].lingering & slot.bit() != 0;
        lingering.then(|| now.saturating_sub(self.beyond_since[slot.index()]))
    }

    /// Starts the linger clock unless it is running, and reads it.
    pub(super) fn linger(&mut self, slot: Slot, now: Duration) -> Duration {
        self.lingered(slot, now).unwrap_or_else(|| {
            self.details[slot.block()].lingering |= slot.bit();
            self.beyond_since.resize(self.blocks.len() * BLOCK, Duration::ZERO);
            self.beyond_since[slot.index()] = now;
            Duration::ZERO
        })
    }

    pub(super) fn stop_lingering(&mut self, block: usize, bits: u64) {
        self.details[block].lingering &= !bits;
    }

    /// Makes room for so many entities at once. Whatever is kept by slot follows [`room`](Self::room), so a
    /// viewer's tables are allocated together, and lie on few pages however slowly they fill.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) {
        // Some slots are always quarantined.
        let blocks = (count + count / 8).min(MAX_SLOTS).div_ceil(BLOCK);
        if blocks > self.room() {
            self.blocks.reserve_exact(blocks - self.blocks.len());
            self.details.reserve_exact(blocks - self.details.len());
            self.index.reserve(count.min(MAX_SLOTS), |slot| row_in(&self.blocks, slot));
        }
    }

    /// How many blocks are allocated.
    pub(crate) fn room(&self) -> usize {
        self.blocks.capacity()
    }

    #[cold]
    fn add_block(&mut self) {
        self.blocks.push(Block { occupied: 0, rows: [Row::VACANT; BLOCK] });
        self.details.push(BlockDetails { quarantined: 0, counted: 0, lingering: 0, classes: [0; BLOCK] });
    }
}

fn row_in(blocks: &[Block], slot: Slot) -> Row {
    blocks[slot.block()].rows[slot.lane()]
}
