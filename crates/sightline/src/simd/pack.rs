//! Copying the codes of a block's chosen slots into one string of bits, behind the bitmap that says which they are.

use fearless_simd::{
    Simd, dispatch, mask8x16, mask32x16, prelude::*, u8x16, u8x32, u8x64, u32x16, u64x2, u64x4, u64x8,
};

use super::gather::GROUP;
use super::{Gathered, Kernels};
use crate::slots::BLOCK;

/// A bitmap is written as the bytes in which it differs from one of these.
pub(crate) const FILLS: [u64; 4] = [0, u64::MAX, u64::MAX / 3, !(u64::MAX / 3)];
pub(crate) const FILL_BITS: u32 = 2;
/// More than any block takes, and a vector. Masking an offset replaces a bounds check.
pub(crate) const BLOCK_ROOM: usize = 1024 + 64;
/// A code is shifted by up to 7 bits, within its word.
const LONGEST: u32 = 56;
/// In the length's byte, it says that this is the first half of a longer code.
const HALF: u64 = 1 << 7;
/// How many codes a vector has.
const WIDTH: usize = 8;

/// Strings of at least 8 bits, by kind and number. Each is a word with its length in the low byte. The first is a byte of
/// zeros, which pads a vector.
#[derive(Debug, Default)]
pub(crate) struct Codes {
    /// Each kind's are together, so that those which nobody reads take no room in a cache. Second halves come after all kinds.
    words: Vec<u64>,
    /// How many each kind has room for.
    each: usize,
}

/// A kind for each slot of a block, as bitmaps of its bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kinds([u64; Self::BITS]);

impl Kinds {
    const COUNT: usize = 5;
    const BITS: usize = 3;

    /// From the slots of each kind from 1 on. The rest are of kind 0.
    #[inline(always)]
    pub(crate) fn new([one, two, three, four]: [u64; 4]) -> Self {
        Self([one | three, two | three, four])
    }

    /// The slots of any kind but 0.
    pub(crate) fn any(&self) -> u64 {
        self.0.iter().fold(0, |any, plane| any | plane)
    }

    pub(crate) fn of(&self, lane: usize) -> usize {
        self.0.iter().rfold(0, |kind, plane| kind << 1 | (plane >> lane & 1) as usize)
    }
}

impl Codes {
    /// Makes room for the numbers up to `last`. Those that were set before are void.
    pub(crate) fn begin(&mut self, last: usize) {
        if self.each <= last {
            self.each = last + 1 + last / 8;
            // Unlike `resize`, this touches no page of a kind that isn't used.
            self.words = vec![0; 2 * Kinds::COUNT * self.each];
            self.words[0] = word(0, u8::BITS);
        }
    }

    /// Sets a code to two strings in a row, each with its length.
    #[inline(always)]
    pub(crate) fn set(
        &mut self,
        kind: usize,
        number: usize,
        parts @ [(head, at), (tail, more)]: [(u64, u32); 2],
    ) {
        let (index, len) = (kind * self.each + number, at + more);

        self.words[index] =
            if len <= LONGEST { word(head | tail << at, len) } else { self.halve(index, parts) };
    }

    /// Sets the second half of a code, and returns the first.
    #[cold]
    fn halve(&mut self, index: usize, [(head, at), (tail, more)]: [(u64, u32); 2]) -> u64 {
        let (bits, half, second) =
            (u128::from(head) | u128::from(tail) << at, (at + more) / 2, self.second_half(index));
        self.words[second] = word((bits >> half) as u64, at + more - half);
        word(bits as u64 & ((1 << half) - 1), half) | HALF
    }

    /// In bits.
    #[inline]
    pub(crate) fn len(&self, kind: usize, number: usize) -> usize {
        self.parts(kind * self.each + number).map(|index| (self.words[index] % HALF) as usize).sum()
    }

    fn second_half(&self, index: usize) -> usize {
        index + self.words.len() / 2
    }

    #[inline]
    fn parts(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::once(index).chain((self.words[index] & HALF != 0).then(|| self.second_half(index)))
    }

    /// The indices of the codes' parts, and then a vector of zeros.
    #[cold]
    fn with_second_halves(&self, indices: &[u32]) -> ([u32; 2 * BLOCK + WIDTH], usize) {
        let (mut all, mut count) = ([0; _], 0);
        for index in indices.iter().flat_map(|&index| self.parts(index as usize)) {
            (all[count], count) = (index as u32, count + 1);
        }
        (all, count)
    }
}

#[inline(always)]
fn word(bits: u64, len: u32) -> u64 {
    bits << u8::BITS | u64::from(len)
}

impl Kernels {
    /// Writes a block to the front of `out`, and returns its size.
    #[inline]
    pub(crate) fn pack(
        self,
        from: &Gathered,
        chosen: u64,
        kinds: &Kinds,
        codes: &Codes,
        out: &mut [u8; BLOCK_ROOM],
    ) -> usize {
        dispatch!(self.0, simd => pack(simd, from, chosen, kinds, codes, out))
    }
}

#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    from: &Gathered,
    chosen: u64,
    kinds: &Kinds,
    codes: &Codes,
    out: &mut [u8; BLOCK_ROOM],
) -> usize {
    let (mut indices, mut count) = ([0; BLOCK + GROUP], 0);

    for (group, numbers) in from.numbers.as_chunks::<GROUP>().0.iter().enumerate() {
        let lanes = |bits: u64| mask32x16::from_bitmask(simd, bits >> (group * GROUP) & 0xffff);
        let mut index = u32x16::load_array_ref(simd, numbers);
        for (bit, &plane) in kinds.0.iter().enumerate() {
            index = lanes(plane).select(index + ((codes.each as u32) << bit), index);
        }
        index.compress(lanes(chosen)).store_slice(&mut indices[count..count + GROUP]);
        count += (chosen >> (group * GROUP) & 0xffff).count_ones() as usize;
    }

    let (start, fill) = write_bitmap(simd, chosen, out);
    match join(simd, fill, &indices, count, &codes.words, start, out) {
        (end, false) => end,
        _ => {
            let (indices, count) = codes.with_second_halves(&indices[..count]);
            join(simd, fill, &indices, count, &codes.words, start, out).0
        }
    }
}

/// Writes a byte that says which of the bitmap's differ from the best fill, and those. Returns their size, and the fill.
#[inline(always)]
fn write_bitmap<S: Simd>(simd: S, bitmap: u64, out: &mut [u8; BLOCK_ROOM]) -> (usize, u32) {
    let differences: u8x32<S> = (u64x4::load_array_ref(simd, &FILLS) ^ bitmap.to_le()).bitcast();
    let differing = !differences.simd_eq(0).to_bitmask();
    let of = |fill: u32| (differing >> (8 * fill)) as u8;
    let fill = (0..4).map(|fill| of(fill).count_ones() << FILL_BITS | fill).fold(u32::MAX, u32::min) % 4;
    let bytes: u8x16<S> = u64x2::splat(simd, bitmap.to_le()).bitcast();
    out[0] = of(fill);
    bytes.compress(mask8x16::from_bitmask(simd, of(fill).into())).store_slice(&mut out[1..17]);
    (1 + of(fill).count_ones() as usize, fill)
}

/// Writes the fill's number and `count` codes, from the byte `at` on. Returns where they end, and whether any was a first half.
///
/// Each lane shifts its code to where that begins within a byte, puts the last bits of the code before it in front, and keeps
/// the bytes that are then full.
#[inline(always)]
fn join<S: Simd>(
    simd: S,
    fill: u32,
    indices: &[u32],
    count: usize,
    words: &[u64],
    mut at: usize,
    out: &mut [u8; BLOCK_ROOM],
) -> (usize, bool) {
    let zero = u64x8::splat(simd, 0);
    let (mut left_over, mut offset) = (u64x8::splat(simd, fill.into()), u64x8::splat(simd, FILL_BITS.into()));
    let mut flags = zero;

    for indices in &indices.as_chunks::<WIDTH>().0[..count / WIDTH + 1] {
        let words = u64x8::from_fn(simd, |lane| words[indices[lane] as usize]);
        let lens = words & (HALF - 1);
        flags |= words;
        let mut ends = lens + zero.slide::<7>(lens);
        ends += zero.slide::<6>(ends);
        ends += zero.slide::<4>(ends) + offset;
        let shifts = (ends - lens) & 7;
        let (shifted, filled) = ((words >> u8::BITS) << shifts, shifts + lens);
        let rests = shifted >> (filled & 56);
        let whole = bytes_of(shifted | left_over.slide::<7>(rests));
        let kept = bytes_of((u64x8::splat(simd, 1) << (filled & 56)) - 1).simd_eq(u8::MAX);
        whole.compress(kept).store_slice(&mut out[at % 1024..][..64]);
        at += kept.to_bitmask().count_ones() as usize;
        (left_over, offset) = (rests, u64x8::splat(simd, ends[WIDTH - 1]));
    }
    let padding = WIDTH - count % WIDTH;
    (at - padding + usize::from((offset & 7).simd_gt(0).any_true()), (flags & HALF).simd_eq(HALF).any_true())
}

#[inline(always)]
fn bytes_of<S: Simd>(words: u64x8<S>) -> u8x64<S> {
    if cfg!(target_endian = "big") { words.swap_bytes() } else { words }.bitcast()
}
