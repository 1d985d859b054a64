//! Looking up every held entity, on every tick.

use fearless_simd::{Simd, dispatch, i8x64, prelude::*, u8x16, u32x16};

use super::Kernels;
use crate::ids::Row;
use crate::slots::BLOCK;

/// How many slots a vector has.
pub(super) const GROUP: usize = 16;

/// What the entities in one block of slots have published: a number and a flag byte each.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct Gathered {
    pub(super) numbers: [u32; BLOCK],
    /// One bitmap of slots per flag bit.
    pub(crate) planes: [u64; 8],
}

impl Default for Gathered {
    fn default() -> Self {
        Self { numbers: [0; BLOCK], planes: [0; 8] }
    }
}

impl Gathered {
    pub(crate) fn number(&self, lane: usize) -> usize {
        self.numbers[lane] as usize
    }
}

impl Kernels {
    /// Looks up each occupied slot in `table`, whose entries have the number above the flag byte.
    ///
    /// Masking a row replaces its bounds check. The lookups are plain loads, which need no `unsafe`, and on most
    /// processors are as fast as gather instructions.
    pub(crate) fn gather(self, rows: &[Row; BLOCK], occupied: u64, table: &[u32], into: &mut Gathered) {
        debug_assert!(table.len().is_power_of_two() && rows.iter().all(|row| row.index() < table.len()));
        dispatch!(self.0, simd => gather(simd, rows, occupied, table, into));
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, rows: &[Row; BLOCK], occupied: u64, table: &[u32], into: &mut Gathered) {
    let Some(mask) = table.len().checked_sub(1) else { return };
    let mut flags = [u8x16::splat(simd, 0); BLOCK / GROUP];
    for (group, numbers) in into.numbers.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        if occupied >> (group * GROUP) == 0 {
            break;
        }
        let entries = u32x16::from_fn(simd, |lane| table[rows[group * GROUP + lane].index() & mask]);
        (entries >> u8::BITS).store_array(numbers);
        let (low, high) = entries.split();
        let (low, high) = low.narrow(high).split();
        flags[group] = low.narrow(high);
    }
    let mut flags: i8x64<S> = flags[0].combine(flags[1]).combine(flags[2].combine(flags[3])).bitcast();
    for plane in into.planes.iter_mut().rev() {
        *plane = flags.simd_lt(0).to_bitmask();
        flags += flags;
    }
}
