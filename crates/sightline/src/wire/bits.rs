//! Fields of any number of bits, lowest first, padded to a whole byte at the end.

use super::bytes::{unzigzag, zigzag};
use super::{Decoded, Reader, ensure};

/// The bits in which the width of a column's base, and of its values, is written.
const BASE_WIDTH_BITS: u32 = 6;
const VALUE_WIDTH_BITS: u32 = 7;

pub(super) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u128,
    len: u32,
}

impl<'a> BitWriter<'a> {
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, len: 0 }
    }

    /// The low `width` bits of `value`.
    #[inline]
    pub(super) fn bits(&mut self, value: u64, width: u32) {
        self.pending |= (u128::from(value) & ((1 << width) - 1)) << self.len;
        self.len += width;
        if self.len >= u64::BITS {
            self.out.extend((self.pending as u64).to_le_bytes());
            (self.pending, self.len) = (self.pending >> u64::BITS, self.len - u64::BITS);
        }
    }

    /// A subset of the `width` bits of `of`. All and none take two bits.
    pub(super) fn subset(&mut self, subset: u64, of: u64, width: u32) {
        let is_plain = subset == 0 || subset == of;
        self.bits(is_plain.into(), 1);
        if is_plain { self.bits((subset != 0).into(), 1) } else { self.bits(subset, width) }
    }

    /// Numbers whose count the reader knows, as the least of them and what each adds to it.
    pub(super) fn column(&mut self, values: impl Iterator<Item = i64> + Clone) {
        let Some((least, most)) = values.clone().min().zip(values.clone().max()) else { return };
        let is_zero = (least, most) == (0, 0);
        self.bits(is_zero.into(), 1);
        if is_zero {
            return;
        }
        let base = zigzag(least);
        self.bits((width_of(base | 1) - 1).into(), BASE_WIDTH_BITS);
        self.bits(base, width_of(base | 1));
        if values.clone().nth(1).is_some() {
            let width = width_of(most.abs_diff(least));
            self.bits(width.into(), VALUE_WIDTH_BITS);
            values.for_each(|value| self.bits(value.abs_diff(least), width));
        }
    }

    pub(super) fn finish(self) {
        self.out.extend(&self.pending.to_le_bytes()[..self.len.div_ceil(8) as usize]);
    }
}

pub(crate) fn width_of(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// It takes from its reader only the bytes that it needs.
pub(super) struct BitReader<'a, 'b> {
    bytes: &'a mut Reader<'b>,
    pending: u128,
    len: u32,
}

impl<'a, 'b> BitReader<'a, 'b> {
    pub(super) fn new(bytes: &'a mut Reader<'b>) -> Self {
        Self { bytes, pending: 0, len: 0 }
    }

    #[inline]
    pub(super) fn bits(&mut self, width: u32) -> Decoded<u64> {
        while self.len < width {
            self.pending |= u128::from(self.bytes.u8()?) << self.len;
            self.len += 8;
        }
        let value = self.pending & ((1 << width) - 1);
        (self.pending, self.len) = (self.pending >> width, self.len - width);
        Ok(value as u64)
    }

    pub(super) fn subset(&mut self, of: u64, width: u32) -> Decoded<u64> {
        let subset = if self.bits(1)? == 1 { self.bits(1)? * of } else { self.bits(width)? };
        ensure(subset & !of == 0, "a lane that its page doesn't have").map(|()| subset)
    }

    /// Gives `set` each of `places` with its number.
    pub(super) fn column(
        &mut self,
        places: impl Iterator<Item = usize> + Clone,
        mut set: impl FnMut(usize, i64),
    ) -> Decoded<()> {
        let (count, mut least, mut width) = (places.clone().count(), 0, 0);
        if count > 0 && self.bits(1)? == 0 {
            let base_width = self.bits(BASE_WIDTH_BITS)? as u32 + 1;
            least = unzigzag(self.bits(base_width)?);
            width = if count > 1 { self.bits(VALUE_WIDTH_BITS)? as u32 } else { 0 };
            ensure(width <= u64::BITS, "a number of more than 64 bits")?;
        }
        for place in places {
            set(place, least.wrapping_add_unsigned(self.bits(width)?));
        }
        Ok(())
    }
}
