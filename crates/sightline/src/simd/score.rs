//! Scoring and counting columns of keys. Infinity marks a lane that takes no part.

use fearless_simd::{Simd, dispatch, f32x16, i32x16, prelude::*, u8x64};

use super::Kernels;
use crate::slots::BLOCK;

const WIDTH: usize = 16;

/// The columns that [`Kernels::score`] writes.
pub(crate) struct Scored<'a> {
    pub(crate) ranks: &'a mut [f32],
    pub(crate) keys: &'a mut [f32],
    pub(crate) distances_squared: &'a mut [f32],
}

impl Kernels {
    /// Scores squared distances, of which the first `incumbents` are held. A rank is the distance times
    /// the first factor for those and the second for the rest, and a key is it times the second, each at
    /// most 1. An incumbent that wasn't found keeps its key and distance, which may be another class's.
    pub(crate) fn score(self, found: &[f32], incumbents: usize, factors: [f32; 2], columns: Scored<'_>) {
        debug_assert!(found.len().is_multiple_of(BLOCK) && incumbents.is_multiple_of(BLOCK));
        debug_assert!(
            [&columns.ranks, &columns.keys, &columns.distances_squared]
                .iter()
                .all(|it| it.len() == found.len())
        );
        dispatch!(self.0, simd => score(simd, found, incumbents, factors, columns));
    }

    /// Replaces with infinity each key whose value is over `limit`.
    pub(crate) fn keep_within(self, values: &[f32], limit: f32, keys: &mut [f32]) {
        dispatch!(self.0, _simd => for (key, &value) in keys.iter_mut().zip(values) {
            *key = if value <= limit { *key } else { f32::INFINITY };
        });
    }

    /// How many of the keys are at most `limit`.
    pub(crate) fn count(self, keys: &[f32], limit: f32) -> usize {
        debug_assert!(keys.len().is_multiple_of(BLOCK));
        dispatch!(self.0, simd => count(simd, keys, limit))
    }

    /// The greatest of 0 and the finite keys.
    pub(crate) fn greatest(self, keys: &[f32]) -> f32 {
        dispatch!(self.0, simd => greatest(simd, keys))
    }

    /// Sets `bitmaps` to the lanes, block by block, whose keys are at most `limit`.
    pub(crate) fn at_most(self, keys: &[f32], limit: f32, bitmaps: &mut Vec<u64>) {
        debug_assert!(keys.len().is_multiple_of(BLOCK));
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
fn score<S: Simd>(simd: S, found: &[f32], incumbents: usize, factors: [f32; 2], columns: Scored<'_>) {
    let [ranks, keys, distances] =
        [columns.ranks, columns.keys, columns.distances_squared].map(|it| it.as_chunks_mut::<WIDTH>().0);
    let none = f32x16::splat(simd, f32::INFINITY);
    let vectors = found.as_chunks::<WIDTH>().0.iter().zip(ranks).zip(keys).zip(distances);
    for (index, (((found, ranks), keys), distances)) in vectors.enumerate() {
        let (found, held) = (f32x16::load_array_ref(simd, found), index * WIDTH < incumbents);
        let is_found = found.simd_lt(none);
        let (old_keys, old_distances) = if held {
            (f32x16::load_array_ref(simd, keys), f32x16::load_array_ref(simd, distances))
        } else {
            (none, none)
        };
        is_found.select((found * factors[usize::from(!held)]).min(1.0), none).store_array(ranks);
        is_found.select((found * factors[1]).min(1.0), old_keys).store_array(keys);
        is_found.select(found, old_distances).store_array(distances);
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
