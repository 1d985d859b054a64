//! A queue of recent things, which keep their numbers as older ones are forgotten.

use std::collections::VecDeque;
use std::ops::Range;

use crate::simd::prefetch_after;

/// A ring goes through all of its room, so unlike a vector it is kept to little more than it holds.
#[derive(Debug)]
pub(crate) struct Log<T> {
    items: VecDeque<T>,
    first: u64,
}

impl<T> Default for Log<T> {
    /// Numbers count from 1, so that 0 stands for nothing.
    fn default() -> Self {
        Self { items: VecDeque::new(), first: 1 }
    }
}

impl<T> Log<T> {
    /// A log with no more room than this is not worth shrinking.
    const SMALL: usize = (64 << 10) / size_of::<T>();

    /// The numbers of what it has.
    pub(crate) fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.items.len() as u64
    }

    /// Returns its number.
    #[inline]
    pub(crate) fn push(&mut self, item: T) -> u64 {
        if self.items.len() == self.items.capacity() {
            self.grow();
        }
        self.items.push_back(item);
        self.numbers().end - 1
    }

    /// Starts fetching the room that the next few pushes will fill.
    pub(crate) fn prefetch(&self) {
        self.items.back().into_iter().for_each(prefetch_after);
    }

    pub(crate) fn get(&self, number: u64) -> Option<&T> {
        self.items.get(number.checked_sub(self.first)? as usize)
    }

    /// It has all of these.
    pub(crate) fn range(&self, numbers: Range<u64>) -> impl DoubleEndedIterator<Item = &T> {
        self.items.range((numbers.start - self.first) as usize..(numbers.end - self.first) as usize)
    }

    /// The number of the first that is not `is_old`, which all before it are.
    pub(crate) fn first_not(&self, is_old: impl FnMut(&T) -> bool) -> u64 {
        self.first + self.items.partition_point(is_old) as u64
    }

    pub(crate) fn forget_before(&mut self, number: u64) {
        // Judged before it forgets, since it is about to be filled again.
        if self.items.capacity() > Self::SMALL.max(self.items.len() / 4 * 7) {
            self.items.shrink_to(Self::SMALL.max(self.items.len() / 8 * 9));
        }
        self.items.drain(..(number - self.first) as usize);
        self.first = number;
    }

    #[cold]
    fn grow(&mut self) {
        let room = self.items.capacity();
        let more = if room < Self::SMALL { room.max(16) } else { room / 4 };
        self.items.reserve_exact(room + more - self.items.len());
    }
}
