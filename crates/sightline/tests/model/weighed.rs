//! Counting what one value has allocated and not freed.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A value that can be changed only on the scales.
pub(crate) struct Weighed<T> {
    value: T,
    bytes: i64,
}

impl<T> Weighed<T> {
    pub(crate) fn new(make: impl FnOnce() -> T) -> Self {
        let (value, bytes) = weigh(make);
        Self { value, bytes }
    }

    pub(crate) fn bytes(&self) -> i64 {
        self.bytes
    }

    /// Whatever `change` allocates for anyone else has to go through [`unweighed`].
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let (result, bytes) = weigh(|| change(&mut self.value));
        self.bytes += bytes;
        result
    }
}

impl<T> Deref for Weighed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub(crate) fn unweighed(work: impl FnOnce()) {
    allocation_counter::opt_out(work);
}

fn weigh<R>(work: impl FnOnce() -> R) -> (R, i64) {
    // The counter would not recover from a panic that passed through it, and shrinking goes on after one.
    let mut result = None;
    let bytes = allocation_counter::measure(|| result = Some(catch_unwind(AssertUnwindSafe(work))));
    (result.unwrap().unwrap_or_else(|panic| resume_unwind(panic)), bytes.bytes_current)
}
