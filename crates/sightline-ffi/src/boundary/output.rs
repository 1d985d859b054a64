//! Checks the pointers through which a call returns its results.

use super::list::{Bytes, List, check_room};
use super::place::Place;
use super::{Count, Failure, Result, SizePrefixed, Stride, check_array, check_size};
use crate::status::Status;
use crate::values::Buffer;

/// `T *`: room for one value, or for the first of an array.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn place(self, name: &str) -> Result<Place<T>> {
        // SAFETY: a pointer that isn't null leads to room for a `T`.
        let place = (!self.is_null()).then(|| unsafe { Place::new(self.0, size_of::<T>()) });
        place.ok_or_else(|| Failure::null(name))
    }

    /// For a call that changes nothing, or whose result is optional. Others get a [`Place`] beforehand.
    pub(crate) fn set(self, name: &str, value: T) -> Result {
        self.place(name).map(|place| place.set(value))
    }

    /// One place for each of `count` values of a type that never grows.
    pub(crate) fn places(self, name: &str, Count(count): Count) -> Result<impl Iterator<Item = Place<T>>> {
        check_array(name, self.is_null(), count, size_of::<T>())?;
        // SAFETY: the array has room for `count` values.
        Ok((0..count).map(move |index| unsafe { Place::new(self.0.wrapping_add(index), size_of::<T>()) }))
    }

    /// Fills one of several arrays that share a capacity, as far as that goes. The caller may leave it out.
    pub(crate) fn column(self, name: &str, capacity: Count, values: impl Iterator<Item = T>) -> Result {
        if !self.is_null() {
            self.places(name, capacity)?.zip(values).for_each(|(place, value)| place.set(value));
        }
        Ok(())
    }

    /// An array of a type that never grows.
    pub(crate) fn list(self, capacity: Count, count: Out<usize>) -> Result<List<T>> {
        self.records(Stride(size_of::<T>()), capacity, count)
    }

    pub(crate) fn records(self, stride: Stride, capacity: Count, count: Out<usize>) -> Result<List<T>> {
        let (stride, Count(capacity)) = (check_size::<T>("an item", stride.0)?, capacity);
        check_array("the array", self.is_null(), capacity, stride)?;
        // SAFETY: the caller has said that its array is this large.
        Ok(unsafe { List::new(self.0, stride, capacity, count.place("count")?) })
    }

    /// Fills in a struct, as far as the caller's version of it goes. Its size stays as the caller set it.
    pub(crate) fn fill(self, name: &str, value: T) -> Result
    where
        T: SizePrefixed,
    {
        let prefix = Out(self.0.cast::<u32>()).place(name)?;
        // SAFETY: the struct starts with its size, which the caller has set.
        let size = unsafe { self.0.cast::<u32>().read_unaligned() };
        // SAFETY: the caller has said that its struct is this large.
        unsafe { Place::new(self.0, check_size::<T>(name, size as usize)?) }.set(value);
        prefix.set(size);
        Ok(())
    }
}

impl Out<usize> {
    /// Says how many items each [column](Out::column) needs room for, and fails if that is more than it has.
    pub(crate) fn count_rows(self, Count(capacity): Count, rows: usize) -> Result {
        self.set("count", rows)?;
        check_room("each array", "items", capacity, rows)
    }
}

impl Out<Buffer> {
    pub(crate) fn bytes(self, name: &str) -> Result<Bytes> {
        let (at, place) = (self.0, self.place(name)?);
        // SAFETY: it leads to a buffer, whose first two fields the caller has set.
        let (data, capacity) = unsafe {
            ((&raw const (*at).data).read_unaligned(), (&raw const (*at).capacity).read_unaligned())
        };
        check_array(name, data.is_null(), capacity, 1)?;
        // SAFETY: the caller has said that its buffer is this large.
        Ok(unsafe { Bytes::new(Buffer { data, capacity, length: 0 }, place) })
    }
}

impl Out<Status> {
    /// Applies every item of a batch, since a bad one must not stop the others. Each one's status
    /// goes to this array, or without it the first refusal is the call's.
    #[inline]
    pub(crate) fn report(self, count: Count, outcomes: impl Iterator<Item = Result>) -> Result {
        if !self.is_null() {
            for (place, outcome) in self.places("statuses", count)?.zip(outcomes) {
                place.set(outcome.map_or_else(|failure| failure.status, |()| Status::Ok));
            }
            return Ok(());
        }
        let mut first = None;
        for (index, outcome) in outcomes.enumerate() {
            if let Err(Failure { status, message }) = outcome {
                first.get_or_insert_with(|| Failure::new(status, format!("item {index}: {message}")));
            }
        }
        first.map_or(Ok(()), Err)
    }
}
