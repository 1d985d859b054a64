//! The entities that one viewer holds, by slot.

use std::time::Duration;

use super::index::Index;

use crate::ClassId;
use crate::ids::Row;
use crate::simd::{Kernels, prefetch};
use crate::slots::{BLOCK, MAX_SLOTS, Slot, slots};

/// What every tick reads.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) occupied: u64,
    pub(crate) rows: [Row; BLOCK],
}

/// What only passes, enters and leaves touch.
#[derive(Clone, Debug)]
struct Ledger {
    /// Empty, but the client may not know yet, and would give a new tenant's poses to the old one.
    cooling: u64,
    /// Taking a place in their class's budget.
    counted: u64,
    lingering: u64,
    classes: [u8; BLOCK],
}

#[derive(Debug, Default)]
pub(crate) struct Held {
    blocks: Vec<Block>,
    ledgers: Vec<Ledger>,
    /// By slot, as far as needed: when a lingering entity was first found beyond the exit margin.
    beyond_since: Vec<Duration>,
    /// For questions about one entity. The loops over all of them never use it.
    index: Index,
}

impl Held {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.index.len()
    }

    #[inline]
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
            self.prefetch_ledgers();
            self.index.prefetch();
        }
    }

    #[inline]
    pub(super) fn prefetch_ledgers(&self) {
        prefetch(self.ledgers.as_slice());
    }

    #[inline]
    pub(super) fn prefetch_slot_of(&self, row: Row) {
        self.index.prefetch_home(row);
    }

    #[inline]
    pub(crate) fn row(&self, slot: Slot) -> Row {
        row_in(&self.blocks, slot)
    }

    #[inline]
    pub(crate) fn slot_of(&self, row: Row) -> Option<Slot> {
        self.index.find(row, |slot| self.row(slot))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, Row)> {
        let occupied = self.blocks.iter().enumerate().flat_map(|(index, block)| slots(index, block.occupied));
        occupied.map(|slot| (slot, self.row(slot)))
    }

    #[inline]
    pub(crate) fn class(&self, slot: Slot) -> ClassId {
        ClassId(self.ledgers[slot.block()].classes[slot.lane()])
    }

    /// The slots of one block that hold entities of `class`.
    #[inline]
    pub(crate) fn of_class(&self, kernels: Kernels, block: usize, class: ClassId) -> u64 {
        kernels.equal(&self.ledgers[block].classes, class.0) & self.blocks[block].occupied
    }

    /// The class against whose budget the slot counts, if it does.
    pub(crate) fn counted_as(&self, slot: Slot) -> Option<ClassId> {
        (self.ledgers[slot.block()].counted & slot.bit() != 0).then(|| self.class(slot))
    }

    #[inline]
    pub(super) fn count(&mut self, slot: Slot) {
        self.ledgers[slot.block()].counted |= slot.bit();
    }

    pub(super) fn set_counted(&mut self, block: usize, counted: u64) {
        self.ledgers[block].counted = counted;
    }

    /// The lowest slot that is free, which keeps bitmaps short.
    #[inline]
    pub(crate) fn vacancy(&self) -> Option<Slot> {
        let mut taken =
            self.blocks.iter().zip(&self.ledgers).map(|(block, ledger)| block.occupied | ledger.cooling);
        let slot = match taken.by_ref().enumerate().find(|&(_, taken)| taken != u64::MAX) {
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
        let (block, ledger) = (&mut self.blocks[slot.block()], &mut self.ledgers[slot.block()]);
        block.occupied |= slot.bit();
        block.rows[slot.lane()] = row;
        ledger.classes[slot.lane()] = class.0;

        self.index.insert(slot, |slot| row_in(&self.blocks, slot));
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: Slot, cool: bool) {
        self.index.remove(slot, |slot| row_in(&self.blocks, slot));
        let (block, ledger) = (&mut self.blocks[slot.block()], &mut self.ledgers[slot.block()]);
        block.occupied &= !slot.bit();
        block.rows[slot.lane()] = Row::VACANT;
        ledger.counted &= !slot.bit();
        ledger.lingering &= !slot.bit();
        ledger.cooling |= u64::from(cool) << slot.lane();
    }

    /// The client has heard what last happened to these slots, so the empty ones can be used again.
    #[inline]
    pub(crate) fn thaw(&mut self, block: usize, bits: u64) {
        self.ledgers[block].cooling &= !bits;
    }

    /// How long the entity has been beyond the exit margin, if it is.
    pub(crate) fn lingered(&self, slot: Slot, now: Duration) -> Option<Duration> {
        let lingering = self.ledgers[slot.block()].lingering & slot.bit() != 0;
        lingering.then(|| now.saturating_sub(self.beyond_since[slot.index()]))
    }

    /// Starts the linger clock unless it is running, and reads it.
    pub(super) fn linger(&mut self, slot: Slot, now: Duration) -> Duration {
        self.lingered(slot, now).unwrap_or_else(|| {
            self.ledgers[slot.block()].lingering |= slot.bit();
            self.beyond_since.resize(self.blocks.len() * BLOCK, Duration::ZERO);
            self.beyond_since[slot.index()] = now;
            Duration::ZERO
        })
    }

    #[inline]
    pub(super) fn stop_lingering(&mut self, block: usize, bits: u64) {
        self.ledgers[block].lingering &= !bits;
    }

    /// Makes room for so many entities at once. Whatever is kept by slot follows [`room`](Self::room), so a
    /// viewer's tables are allocated together, and lie on few pages however slowly they fill.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) {
        // Some slots are always cooling.
        let blocks = (count + count / 8).min(MAX_SLOTS).div_ceil(BLOCK);
        if blocks > self.room() {
            self.blocks.reserve_exact(blocks - self.blocks.len());
            self.ledgers.reserve_exact(blocks - self.ledgers.len());
            self.index.reserve(count.min(MAX_SLOTS), |slot| row_in(&self.blocks, slot));
        }
    }

    /// In blocks.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        self.blocks.capacity()
    }

    #[cold]
    fn add_block(&mut self) {
        self.blocks.push(Block { occupied: 0, rows: [Row::VACANT; BLOCK] });

        self.ledgers.push(Ledger { cooling: 0, counted: 0, lingering: 0, classes: [0; BLOCK] });
    }
}

#[inline]
fn row_in(blocks: &[Block], slot: Slot) -> Row {
    blocks[slot.block()].rows[slot.lane()]
}
