//! Writes a single value into the caller's memory.

use std::ptr;

/// An [`Out`](super::Out) that has been checked. A call gets its places before it acts, so that it can't change
/// something and then fail to return the result.
pub(crate) struct Place<T> {
    at: *mut T,
    size: usize,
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
