//! Little-endian words and varints.

use super::list::MAX_BODY_SIZE;
use super::{Decoded, ensure};
use crate::error::DecodeError;
use crate::ids::NetId;
use crate::slots::{MAX_SLOTS, Slot};

const MAX_VARINT: usize = 10;

/// A reusable output buffer. It stays initialised past `len`, so that a loop can write into
/// [`room`](Self::room) first and claim what it used afterwards.
#[derive(Debug, Default)]
pub(crate) struct Writer {
    buffer: Vec<u8>,
    len: usize,
}

impl Writer {
    /// Lets `write` add to the end of a plain vector.
    pub(crate) fn append_to(bytes: &mut Vec<u8>, write: impl FnOnce(&mut Self)) {
        let mut writer = Self { len: bytes.len(), buffer: std::mem::take(bytes) };
        write(&mut writer);
        writer.buffer.truncate(writer.len);
        *bytes = writer.buffer;
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn written(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// What the next `most` bytes will overwrite, as far as it has been that long before.
    pub(crate) fn ahead(&self, most: usize) -> &[u8] {
        &self.buffer[self.len..self.buffer.len().min(self.len + most)]
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub(crate) fn room<const N: usize>(&mut self) -> &mut [u8; N] {
        self.reserve(N);
        self.buffer[self.len..].first_chunk_mut().expect("reserved above")
    }

    pub(crate) fn claim(&mut self, used: usize) {
        self.len += used;
    }

    /// A byte written earlier, for a count or flag that is known only afterwards.
    pub(crate) fn byte_at(&mut self, at: usize) -> &mut u8 {
        &mut self.buffer[at]
    }

    pub(crate) fn u8(&mut self, value: u8) {
        self.array([value]);
    }

    pub(crate) fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        *self.room() = bytes;
        self.claim(N);
    }

    /// The low `len` bytes of a word.
    pub(crate) fn low_bytes(&mut self, value: u64, len: usize) {
        *self.room() = value.to_le_bytes();
        self.claim(len);
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        self.buffer[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.claim(bytes.len());
    }

    /// Bytes, after their length.
    pub(crate) fn blob(&mut self, bytes: &[u8]) {
        self.varint(bytes.len() as u64);
        self.bytes(bytes);
    }

    /// Up to three bytes take no branch on the length, which for slots and steps is a coin toss.
    #[inline(always)]
    pub(crate) fn varint(&mut self, value: u64) {
        if value >= SHORT_VARINTS {
            return self.long_varint(value);
        }
        let (bytes, len) = short_varint(value);
        self.low_bytes(bytes.into(), len);
    }

    fn long_varint(&mut self, mut value: u64) {
        // An assigned net id.
        if value >> 28 != 0 && value >> 35 == 0 {
            return self.low_bytes(
                (0..5).map(|group| (value << group) & (0x7f << (8 * group))).sum::<u64>() | 0x8080_8080,
                5,
            );
        }
        let room = self.room::<MAX_VARINT>();
        let mut len = 0;
        while value >= 0x80 {
            room[len] = value as u8 | 0x80;
            value >>= 7;
            len += 1;
        }
        room[len] = value as u8;
        self.claim(len + 1);
    }

    pub(crate) fn zigzag(&mut self, value: i64) {
        self.varint(zigzag(value));
    }

    /// The same for a position's three steps, with one check for room.
    #[inline(always)]
    pub(crate) fn zigzags(&mut self, values: [i64; 3]) {
        let values = values.map(zigzag);
        if values[0] | values[1] | values[2] >= SHORT_VARINTS {
            return values.into_iter().for_each(|value| self.long_varint(value));
        }
        let (room, mut used) = (self.room::<12>(), 0);
        for (bytes, len) in values.map(short_varint) {
            room[used..used + 4].copy_from_slice(&bytes.to_le_bytes());
            used += len;
        }
        self.claim(used);
    }

    #[inline]
    pub(crate) fn slot(&mut self, slot: Slot) {
        self.varint(slot.0.into());
    }

    fn reserve(&mut self, more: usize) {
        if self.buffer.len() < self.len + more {
            self.grow(more);
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.buffer.resize((self.len + more) * 3 / 2, 0);
    }
}

/// The numbers below this take at most three bytes.
const SHORT_VARINTS: u64 = 1 << 21;

/// Its bytes, and how many they are.
#[inline(always)]
fn short_varint(value: u64) -> (u32, usize) {
    let value = value as u32;
    let (two, three) = (u32::from(value >= 1 << 7), u32::from(value >= 1 << 14));
    let groups = value & 0x7f | (value & 0x3f80) << 1 | (value & 0x1f_c000) << 2;
    (groups | two << 7 | three << 15, (1 + two + three) as usize)
}

#[inline(always)]
pub(super) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

pub(super) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

/// Reads from bytes that nobody vouches for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub(crate) fn remaining(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// A field that a flag announces.
    #[inline]
    pub(crate) fn when<T>(
        &mut self,
        present: bool,
        read: impl FnOnce(&mut Self) -> Decoded<T>,
    ) -> Decoded<Option<T>> {
        present.then(|| read(self)).transpose()
    }

    pub(crate) fn finish(self) -> Decoded<()> {
        ensure(self.0.is_empty(), "bytes after its end")
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Decoded<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(DecodeError::Truncated)?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub(crate) fn low_bytes(&mut self, len: usize) -> Decoded<u64> {
        Ok(self.bytes(len)?.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(DecodeError::Truncated)
    }

    pub(crate) fn blob(&mut self) -> Decoded<&'a [u8]> {
        let len = self.number()?;
        self.bytes(len)
    }

    /// A blob of the game's own.
    pub(crate) fn body(&mut self) -> Decoded<&'a [u8]> {
        let bytes = self.blob()?;
        super::ensure_size(bytes, MAX_BODY_SIZE).map(|()| bytes)
    }

    #[inline]
    pub(crate) fn varint(&mut self) -> Decoded<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte <= 1) {
                return Ok(value);
            }
        }
        Err(DecodeError::Senseless("a varint of more than 64 bits"))
    }

    /// A varint that must fit a narrower type.
    pub(crate) fn number<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        T::try_from(self.varint()?).map_err(|_| DecodeError::Senseless("a number too large for its field"))
    }

    pub(crate) fn zigzag(&mut self) -> Decoded<i64> {
        self.varint().map(unzigzag)
    }

    pub(crate) fn slot(&mut self) -> Decoded<Slot> {
        let slot = Slot(self.number()?);
        ensure(slot.index() < MAX_SLOTS, "a slot past the last").map(|()| slot)
    }

    pub(crate) fn net_id(&mut self) -> Decoded<NetId> {
        NetId::new(self.varint()?).ok_or(DecodeError::Senseless("a net id of 0"))
    }
}
