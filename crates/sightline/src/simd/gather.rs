//! The two loops that run for every held entity on every tick.

use fearless_simd::{Simd, dispatch, i8x64, mask32x8, prelude::*, u8x16, u8x32, u32x8, u64x8};

use super::Kernels;
use crate::ids::Row;
use crate::slots::BLOCK;

/// A block's words, and a whole vector's room after the last.
pub(crate) const WORDS_ROOM: usize = 4 * BLOCK + 32;

/// What the entities in one block of slots have published: a word and a flag byte each.
#[derive(Clone, Debug)]
#[repr(align(32))]
pub(crate) struct Gathered {
    words: [u32; BLOCK],
    /// One bitmap of slots per flag bit.
    pub(crate) planes: [u64; 8],
}

impl Default for Gathered {
    fn default() -> Self {
        Self { words: [0; BLOCK], planes: [0; 8] }
    }
}

impl Kernels {
    /// Looks up each occupied slot in `table`, whose entries have the flag byte above the word.
    ///
    /// Masking a row replaces its bounds check. The lookups are plain loads, which need no `unsafe`, and on most
    /// processors are as fast as gather instructions.
    pub(crate) fn gather(self, rows: &[Row; BLOCK], occupied: u64, table: &[u64], into: &mut Gathered) {
        debug_assert!(table.len().is_power_of_two() && rows.iter().all(|row| row.index() < table.len()));
        dispatch!(self.0, simd => gather(simd, rows, occupied, table, into));
    }

    /// Copies the words of the `chosen` slots to the front of `out`, and returns their size in bytes.
    pub(crate) fn copy_words(self, from: &Gathered, chosen: u64, out: &mut [u8; WORDS_ROOM]) -> usize {
        dispatch!(self.0, simd => copy_words(simd, &from.words, chosen, out))
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, rows: &[Row; BLOCK], occupied: u64, table: &[u64], into: &mut Gathered) {
    const GROUP: usize = 16;
    let Some(mask) = table.len().checked_sub(1) else { return };
    let mut flags = [u8x16::splat(simd, 0); BLOCK / GROUP];
    for (group, words) in into.words.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        if occupied >> (group * GROUP) == 0 {
            break;
        }
        let entry = |lane: usize| table[rows[group * GROUP + lane].index() & mask];
        let (low, high) = (u64x8::from_fn(simd, entry), u64x8::from_fn(simd, |lane| entry(8 + lane)));
        low.narrow(high).store_array(words);
        let (low, high) = (low >> 32).narrow(high >> 32).split();
        let (low, high) = low.narrow(high).split();
        flags[group] = low.narrow(high);
    }
    let mut flags: i8x64<S> = flags[0].combine(flags[1]).combine(flags[2].combine(flags[3])).bitcast();
    for plane in into.planes.iter_mut().rev() {
        *plane = flags.simd_lt(0).to_bitmask();
        flags += flags;
    }
}

#[inline(always)]
fn copy_words<S: Simd>(simd: S, words: &[u32; BLOCK], chosen: u64, out: &mut [u8; WORDS_ROOM]) -> usize {
    let mut size = 0;
    for (group, (words, bits)) in words.as_chunks::<8>().0.iter().zip(chosen.to_le_bytes()).enumerate() {
        if group % 2 == 0 && chosen >> (8 * group) == 0 {
            break;
        }
        let kept = u32x8::load_array_ref(simd, words).compress(mask32x8::from_bitmask(simd, bits.into()));
        kept.bitcast::<u8x32<S>>().store_slice(&mut out[size..size + 32]);
        size += 4 * bits.count_ones() as usize;
    }
    size
}
