//! Scoring and counting columns of keys. Infinity marks a lane that takes no part.

use fearless_simd::{Simd, dispatch, f32x16, i32x16, prelude::*, u8x64};

use super::Kernels;
use crate::slots::BLOCK;

const WIDTH: usize = 16;

impl Kernels {
    /// Writes `min(value × factor, 1)` to `keys` for each finite value, and leaves the other keys alone.
    pub(crate) fn score(self, values: &[f32], factor: f32, keys: &mut [f32]) {
        dispatch!(self.0, simd => score(simd, values, factor, keys));
    }

    /// Replaces with infinity each key whose value is over `limit`.
    pub(crate) fn keep_within(self, values: &[f32], limit: f32, keys: &mut [f32]) {
        dispatch!(self.0, _simd => for (key, &value) in keys.iter_mut().zip(values) {
            *key = if value <= limit { *key } else { f32::INFINITY };
        });
    }

    /// Lowers each of `least` to its value, where that is less.
    pub(crate) fn lower(self, values: &[f32], least: &mut [f32]) {
        dispatch!(self.0, _simd => for (least, &value) in least.iter_mut().zip(values) {
            *least = if value < *least { value } else { *least };
        });
    }

    /// How many of the keys, which come in whole blocks, are at most `limit`.
    pub(crate) fn count(self, keys: &[f32], limit: f32) -> usize {
        dispatch!(self.0, simd => count(simd, keys, limit))
    }

    /// The greatest of 0 and the finite keys.
    pub(crate) fn greatest(self, keys: &[f32]) -> f32 {
        dispatch!(self.0, simd => greatest(simd, keys))
    }

    /// Sets `bitmaps` to the lanes, block by block, whose keys are at most `limit`.
    pub(crate) fn at_most(self, keys: &[f32], limit: f32, bitmaps: &mut Vec<u64>) {
        let blocks = keys.as_chunks::<BLOCK>().0;
        bitmaps.resize(blocks.len(), 0);
        dispatch!(self.0, simd => for (bitmap, block) in bitmaps.iter_mut().zip(blocks) {
            *bitmap = at_most(simd, block, limit);
        });
    }

    /// The lanes that hold `value`.
    pub(crate) fn equal(self, bytes: &[u8; BLOCK], value: u8) -> u64 {
        dispatch!(self.0, simd => u8x64::load_array_ref(simd, bytes).simd_eq(value).to_bitmask())
    }
}

#[inline(always)]
fn score<S: Simd>(simd: S, values: &[f32], factor: f32, keys: &mut [f32]) {
    for (values, keys) in values.as_chunks::<WIDTH>().0.iter().zip(keys.as_chunks_mut::<WIDTH>().0) {
        let values = f32x16::load_array_ref(simd, values);
        let scored = (values * factor).min(1.0);
        values.simd_lt(f32::INFINITY).select(scored, f32x16::load_array_ref(simd, keys)).store_array(keys);
    }
}

#[inline(always)]
fn count<S: Simd>(simd: S, keys: &[f32], limit: f32) -> usize {
    let mut counts = i32x16::splat(simd, 0);
    for keys in keys.as_chunks::<WIDTH>().0 {
        // A true lane is -1.
        counts -= f32x16::load_array_ref(simd, keys).simd_le(limit).to_vector();
    }
    counts.reduce_sum() as usize
}

#[inline(always)]
fn greatest<S: Simd>(simd: S, keys: &[f32]) -> f32 {
    let zero = f32x16::splat(simd, 0.0);
    let mut greatest = zero;
    for keys in keys.as_chunks::<WIDTH>().0 {
        let keys = f32x16::load_array_ref(simd, keys);
        greatest = greatest.max(keys.simd_lt(f32::INFINITY).select(keys, zero));
    }
    greatest.reduce_max()
}

#[inline(always)]
fn at_most<S: Simd>(simd: S, keys: &[f32; BLOCK], limit: f32) -> u64 {
    let mut bitmap = 0;
    for (part, keys) in keys.as_chunks::<WIDTH>().0.iter().enumerate() {
        bitmap |= f32x16::load_array_ref(simd, keys).simd_le(limit).to_bitmask() << (part * WIDTH);
    }
    bitmap
}
