//! What one viewer's pass knows about each entity of the world, in a table that is never cleared.

use super::Held;
use crate::ids::Row;
use crate::simd::MarkTable;
use crate::slots::{BLOCK, Slot};

/// A slot, or one of the two values past the last slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark(pub(super) u32);

impl Mark {
    /// Already a candidate, because it is related to the viewer.
    pub(super) const KNOWN: Self = Self(u16::MAX as u32);
    pub(super) const NOT_HELD: Self = Self(1 << 16);
}

/// Each pass adds its own base to the marks that it writes, so those of earlier passes fall out of range.
#[derive(Debug, Default)]
pub(super) struct Marks {
    /// By row. The length is a power of two, so masking a row replaces its bounds check.
    table: Vec<u32>,
    base: u32,
}

impl Marks {
    /// Begins a pass, in a world of `rows` rows.
    pub(super) fn begin(&mut self, rows: usize, held: &Held) {
        self.base = self.base.wrapping_add(Mark::NOT_HELD.0);
        if self.base == 0 || self.table.len() < rows {
            if self.table.len() < rows {
                // Unlike `resize`, this touches no page of those whom nobody is near.
                self.table = vec![0; rows.next_power_of_two()];
            } else {
                self.table.fill(0);
            }
            self.base = Mark::NOT_HELD.0;
        }
        let Some(mask) = rows.next_power_of_two().checked_sub(1) else { return };
        let table = &mut self.table[..=mask];
        for (index, block) in held.blocks().iter().enumerate().filter(|(_, block)| block.occupied != 0) {
            let first = self.base + u32::from(Slot::new(index, 0).0);
            for lane in 0..BLOCK {
                table[block.rows[lane].index() & mask] = first + lane as u32;
            }
        }
    }

    /// For the vector loop over what a scan has found.
    pub(super) fn table(&self) -> MarkTable<'_> {
        MarkTable { entries: &self.table, base: self.base, known: Mark::KNOWN.0 }
    }

    pub(super) fn get(&self, row: Row) -> Mark {
        Mark(self.table[row.index()].wrapping_sub(self.base).min(Mark::NOT_HELD.0))
    }

    pub(super) fn set_known(&mut self, row: Row) {
        self.table[row.index()] = self.base + Mark::KNOWN.0;
    }
}
