//! The two loops that run for every held entity on every tick.
//!
//! Both look entities up in tables whose length is a power of two, so masking a row replaces its bounds
//! check. The lookups are plain loads, which on most processors are as fast as gather instructions.

use fearless_simd::{Simd, dispatch, i8x64, prelude::*, u8x64};

use super::Kernels;
use crate::ids::Row;
use crate::slots::{BLOCK, lanes};

impl Kernels {
    /// Looks up the flag byte of each occupied slot, and returns one bitmap of slots per flag bit.
    #[inline]
    pub(crate) fn survey(self, rows: &[Row; BLOCK], occupied: u64, flags: &[u8]) -> [u64; 8] {
        dispatch!(self.0, simd => survey(simd, rows, occupied, flags))
    }

    /// Copies the words of the `chosen` slots to the front of `out`, and returns how many there were.
    #[inline]
    pub(crate) fn copy_words(
        self,
        rows: &[Row; BLOCK],
        chosen: u64,
        words: &[u32],
        out: &mut [[u8; 4]; BLOCK],
    ) -> usize {
        dispatch!(self.0, _simd => copy_words(rows, chosen, words, out))
    }
}

#[inline(always)]
fn survey<S: Simd>(simd: S, rows: &[Row; BLOCK], occupied: u64, flags: &[u8]) -> [u64; 8] {
    const GROUP: usize = 16;
    let Some(mask) = flags.len().checked_sub(1) else { return [0; 8] };
    let mut bytes = [0; BLOCK];
    let groups = bytes.as_chunks_mut::<GROUP>().0.iter_mut().zip(rows.as_chunks::<GROUP>().0);
    for (group, (bytes, rows)) in groups.enumerate() {
        if occupied >> (group * GROUP) == 0 {
            break;
        }
        for (byte, row) in bytes.iter_mut().zip(rows) {
            *byte = flags[row.index() & mask];
        }
    }
    let mut bytes: i8x64<S> = u8x64::load_array(simd, bytes).bitcast();
    let mut planes = [0; 8];
    for plane in planes.iter_mut().rev() {
        *plane = bytes.simd_lt(0).to_bitmask();
        bytes += bytes;
    }
    planes
}

#[inline(always)]
fn copy_words(rows: &[Row; BLOCK], chosen: u64, words: &[u32], out: &mut [[u8; 4]; BLOCK]) -> usize {
    let Some(mask) = words.len().checked_sub(1) else { return 0 };
    for (out, lane) in out.iter_mut().zip(lanes(chosen)) {
        *out = words[rows[lane].index() & mask].to_le_bytes();
    }
    chosen.count_ones() as usize
}
