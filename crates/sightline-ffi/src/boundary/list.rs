//! Writes results of unknown length into the caller's memory. What doesn't fit is still counted, so that the
//! caller learns how much room it takes.

use super::output::Place;
use super::{Count, Failure, Out, Result, Stride, check_array, check_size};
use crate::status::Status;
use crate::values::{Buffer, Extent};

/// The caller's array, and where it wants the count.
pub(crate) struct List<T> {
    items: *mut T,
    stride: usize,
    capacity: usize,
    count: Place<usize>,
}

impl<T> Out<T> {
    /// An array of a type that never grows.
    pub(crate) fn list(self, capacity: Count, count: Out<usize>) -> Result<List<T>> {
        self.records(Stride(size_of::<T>()), capacity, count)
    }

    pub(crate) fn records(self, stride: Stride, capacity: Count, count: Out<usize>) -> Result<List<T>> {
        let (stride, Count(capacity)) = (check_size::<T>("an item", stride.0)?, capacity);
        check_array("the array", self.is_null(), capacity, stride)?;
        Ok(List { items: self.0, stride, capacity, count: count.place("count")? })
    }
}

impl<T> List<T> {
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

impl Out<Buffer> {
    pub(crate) fn bytes(self, name: &str) -> Result<Bytes> {
        let (at, place) = (self.0, self.place(name)?);
        // SAFETY: it leads to a buffer, whose first two fields the caller has set.
        let (data, capacity) = unsafe {
            ((&raw const (*at).data).read_unaligned(), (&raw const (*at).capacity).read_unaligned())
        };
        check_array(name, data.is_null(), capacity, 1)?;
        Ok(Bytes { buffer: Buffer { data, capacity, length: 0 }, place })
    }
}

impl Bytes {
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

fn check_room(what: &str, unit: &str, capacity: usize, needed: usize) -> Result {
    if needed <= capacity {
        return Ok(());
    }
    Err(Failure::new(
        Status::ShortBuffer,
        format!("{what} has room for {capacity} {unit}, but needs {needed}"),
    ))
}

/// What the engine hands over only once, kept until the caller has had room for all of it.
pub(crate) struct Backlog<T> {
    items: Vec<T>,
    bytes: Vec<u8>,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bytes: Vec::new() }
    }
}

impl<T: Copy> Backlog<T> {
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Extent {
        let offset = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        Extent { offset, length: bytes.len() }
    }

    pub(crate) fn append_text(&mut self, text: &str) -> Extent {
        let extent = self.append(text.as_bytes());
        self.bytes.push(0);
        extent
    }

    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.bytes.clear();
    }

    /// Takes more only when empty. So a second try needs exactly the room that the first asked for, and a
    /// caller that never has room runs into the engine's own limits.
    pub(crate) fn deliver(&mut self, list: List<T>, bytes: Bytes, take: impl FnOnce(&mut Self)) -> Result {
        if self.items.is_empty() {
            take(self);
        }
        list.fill(self.items.iter().copied()).and(bytes.fill(&self.bytes))?;
        self.clear();
        Ok(())
    }
}
