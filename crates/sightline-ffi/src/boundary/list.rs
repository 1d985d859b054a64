//! Writes results of unknown length into the caller's memory. What doesn't fit is still counted, so that the
//! caller learns how much room it takes.

use super::place::Place;
use super::{Failure, Result};
use crate::status::Status;
use crate::values::{Buffer, Extent};

/// The caller's array, and where it wants the count.
pub(crate) struct List<T> {
    items: *mut T,
    stride: usize,
    capacity: usize,
    count: Place<usize>,
}

impl<T> List<T> {
    /// # Safety
    ///
    /// `items` has room for `capacity` items of `stride` bytes for as long as the list is kept.
    pub(super) unsafe fn new(items: *mut T, stride: usize, capacity: usize, count: Place<usize>) -> Self {
        Self { items, stride, capacity, count }
    }

    pub(crate) fn fill(self, items: impl IntoIterator<Item = T>) -> Result {
        let mut count = 0;
        items.into_iter().for_each(|item| {
            if count < self.capacity {
                // SAFETY: the array has room for `capacity` items of `stride` bytes.
                unsafe { Place::new(self.items.byte_add(count * self.stride), self.stride) }.set(item);
            }
            count += 1;
        });
        self.count.set(count);
        check_room("the array", "items", self.capacity, count)
    }

    /// For items with bodies, which `record` appends to the buffer.
    pub(crate) fn fill_with<S>(
        self,
        mut bytes: Bytes,
        sources: impl Iterator<Item = S>,
        mut record: impl FnMut(S, &mut Bytes) -> T,
    ) -> Result {
        self.fill(sources.map(|source| record(source, &mut bytes))).and(bytes.finish())
    }
}

/// The caller's [`Buffer`], as it is being written.
pub(crate) struct Bytes {
    buffer: Buffer,
    place: Place<Buffer>,
}

impl Bytes {
    /// # Safety
    ///
    /// The buffer's `data` has `capacity` writable bytes for as long as this is kept.
    pub(super) unsafe fn new(buffer: Buffer, place: Place<Buffer>) -> Self {
        Self { buffer, place }
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Extent {
        let Buffer { data, capacity, length: offset } = self.buffer;
        self.buffer.length += bytes.len();
        if !bytes.is_empty() && self.buffer.length <= capacity {
            // SAFETY: the buffer has `capacity` bytes, and they are the caller's while `bytes` are ours.
            unsafe { data.cast::<u8>().add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Extent { offset, length: bytes.len() }
    }

    pub(crate) fn append_text(&mut self, text: &str) -> Extent {
        let extent = self.append(text.as_bytes());
        self.append(&[0]);
        extent
    }

    pub(crate) fn fill(mut self, bytes: &[u8]) -> Result {
        self.append(bytes);
        self.finish()
    }

    pub(crate) fn fill_text(mut self, text: &str) -> Result {
        self.append_text(text);
        self.finish()
    }

    fn finish(self) -> Result {
        let Buffer { capacity, length, .. } = self.buffer;
        self.place.set(self.buffer);
        check_room("the buffer", "bytes", capacity, length)
    }
}

pub(super) fn check_room(what: &str, unit: &str, capacity: usize, needed: usize) -> Result {
    if needed <= capacity {
        return Ok(());
    }
    Err(Failure::new(
        Status::ShortBuffer,
        format!("{what} has room for {capacity} {unit}, but needs {needed}"),
    ))
}
