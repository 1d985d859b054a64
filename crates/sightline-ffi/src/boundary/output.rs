//! Writes single values into the caller's memory.

use std::ptr;

use super::{Count, Failure, Result, SizePrefixed, check_array, check_size};
use crate::status::Status;

/// `T *`: room for one value, or for the first of an array.
#[repr(transparent)]
pub struct Out<T>(pub(super) *mut T);

/// An [`Out`] that has been checked. A call gets its places first, so that it can't act and then fail to
/// tell.
pub(crate) struct Place<T> {
    at: *mut T,
    size: usize,
}

impl<T> Out<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn place(self, name: &str) -> Result<Place<T>> {
        self.optional().ok_or_else(|| Failure::null(name))
    }

    pub(crate) fn optional(self) -> Option<Place<T>> {
        (!self.is_null()).then_some(Place { at: self.0, size: size_of::<T>() })
    }

    /// One place for each of `count` values of a type that never grows.
    pub(crate) fn places(self, name: &str, Count(count): Count) -> Result<impl Iterator<Item = Place<T>>> {
        check_array(name, self.is_null(), count, size_of::<T>())?;
        Ok((0..count).map(move |index| Place { at: self.0.wrapping_add(index), size: size_of::<T>() }))
    }

    /// Fills in a struct, as far as the caller's version of it goes. Its size stays as the caller set it.
    pub(crate) fn fill(self, name: &str, value: T) -> Result
    where
        T: SizePrefixed,
    {
        let prefix = Out(self.0.cast::<u32>()).place(name)?;
        // SAFETY: the struct starts with its size, which the caller has set.
        let size = unsafe { prefix.at.read_unaligned() };
        Place { at: self.0, size: check_size::<T>(name, size as usize)? }.set(value);
        prefix.set(size);
        Ok(())
    }
}

impl<T> Place<T> {
    /// # Safety
    ///
    /// `at` leads to `size` writable bytes for as long as the place is kept.
    pub(super) unsafe fn new(at: *mut T, size: usize) -> Self {
        Self { at, size }
    }

    /// An older caller gets the fields that it knows, and a newer one gets zero in those that we don't.
    #[inline]
    pub(crate) fn set(self, value: T) {
        let (to, known) = (self.at.cast::<u8>(), self.size.min(size_of::<T>()));
        // SAFETY: the place has `size` bytes, and `value` has `known`.
        unsafe {
            if self.size == size_of::<T>() {
                return self.at.write_unaligned(value);
            }
            ptr::copy_nonoverlapping(ptr::from_ref(&value).cast(), to, known);
            to.add(known).write_bytes(0, self.size - known);
        }
    }
}

impl Out<Status> {
    /// Applies every item of a batch, since a bad one must not cost the others their turn. Each one's status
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
