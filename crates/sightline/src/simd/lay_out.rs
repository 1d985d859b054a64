//! Sorting what a scan has found into those that a viewer holds and those that it doesn't.

use fearless_simd::{Simd, dispatch, f32x16, mask32x16, prelude::*, u32x16};

use super::gather::GROUP;
use super::{Hits, Kernels};
use crate::ids::Row;

/// By row, a mark with `base` added: a slot, `known` for one to leave out, or anything greater for a challenger.
pub(crate) struct MarkTable<'a> {
    /// The length is a power of two.
    pub(crate) entries: &'a [u32],
    pub(crate) base: u32,
    pub(crate) known: u32,
}

/// Columns that have the `slots` first, and then room for all hits and a vector.
pub(crate) struct Places<'a> {
    pub(crate) slots: usize,
    /// The length is a power of two.
    pub(crate) distances_squared: &'a mut [f32],
    pub(crate) rows: &'a mut [Row],
}

impl Kernels {
    /// Puts each hit that is held at its slot, and the challengers within range after the slots. Returns where those end.
    /// It uses `hits` up.
    pub(crate) fn lay_out(
        self,
        hits: &mut Hits,
        marks: MarkTable<'_>,
        range_squared: f32,
        places: Places<'_>,
    ) -> usize {
        dispatch!(self.0, simd => lay_out(simd, hits, marks, range_squared, places))
    }
}

#[inline(always)]
fn lay_out<S: Simd>(
    simd: S,
    hits: &mut Hits,
    marks: MarkTable<'_>,
    range_squared: f32,
    places: Places<'_>,
) -> usize {
    let (len, Places { slots: mut end, distances_squared: distances, rows }) = (hits.len(), places);
    let (Some(row_mask), Some(mask)) = (marks.entries.len().checked_sub(1), distances.len().checked_sub(1))
    else {
        return end;
    };
    // Those that are held move to the front of the hits, with their slots in place of their rows.
    let mut held = 0;
    for at in (0..len).step_by(GROUP) {
        let found: [u32; GROUP] = *hits.rows[at..].first_chunk().expect("hits have a vector's room");
        let distance = f32x16::from_slice(simd, &hits.distances_squared[at..at + GROUP]);
        let mark = u32x16::from_fn(simd, |lane| marks.entries[found[lane] as usize & row_mask]) - marks.base;
        let is_hit = mask32x16::from_bitmask(simd, (1 << (len - at).min(GROUP)) - 1);

        let challenges = is_hit & mark.simd_gt(marks.known) & distance.simd_le(range_squared);
        distance.compress(challenges).store_slice(&mut distances[end..end + GROUP]);
        let challengers = u32x16::load_array_ref(simd, &found).compress(challenges);
        rows[end..end + GROUP].iter_mut().zip(*challengers).for_each(|(row, found)| *row = Row(found));
        end += challenges.to_bitmask().count_ones() as usize;

        let is_held = is_hit & mark.simd_lt(marks.known);
        mark.compress(is_held).store_slice(&mut hits.rows[held..held + GROUP]);
        distance.compress(is_held).store_slice(&mut hits.distances_squared[held..held + GROUP]);
        held += is_held.to_bitmask().count_ones() as usize;
    }
    for (&slot, &distance) in hits.rows[..held].iter().zip(&hits.distances_squared) {
        distances[slot as usize & mask] = distance;
    }
    end
}
