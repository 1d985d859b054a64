//! Values that few rows have, kept apart so that the others pay only for a place's number.

use std::ops::{Index, IndexMut};

/// A value's number in its pool. The default stands for the default value, which is never written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place(u32);

impl Place {
    pub(crate) fn is_default(self) -> bool {
        self.0 == 0
    }
}

#[derive(Debug)]
pub(crate) struct Pool<T> {
    values: Vec<T>,
    free: Vec<Place>,
}

impl<T: Default> Default for Pool<T> {
    fn default() -> Self {
        Self { values: vec![T::default()], free: Vec::new() }
    }
}

impl<T: Default> Pool<T> {
    /// The value at `place`, which is first given one of its own if it has none.
    pub(crate) fn own(&mut self, place: &mut Place) -> &mut T {
        if place.is_default() {
            *place = self.free.pop().unwrap_or_else(|| {
                make_room(&mut self.values);
                self.values.push(T::default());
                Place(self.values.len() as u32 - 1)
            });
        }
        &mut self[*place]
    }

    pub(crate) fn release(&mut self, place: Place) {
        if !place.is_default() {
            self[place] = T::default();
            self.free.push(place);
        }
    }
}

impl<T> Index<Place> for Pool<T> {
    type Output = T;

    #[inline]
    fn index(&self, place: Place) -> &T {
        &self.values[place.0 as usize]
    }
}

impl<T> IndexMut<Place> for Pool<T> {
    fn index_mut(&mut self, place: Place) -> &mut T {
        debug_assert!(!place.is_default());
        &mut self.values[place.0 as usize]
    }
}

/// Makes room for one more in a vector that never shrinks, so that one passing peak doesn't double it.
#[inline]
pub(crate) fn make_room<T>(values: &mut Vec<T>) {
    if values.len() == values.capacity() {
        values.reserve_exact(1 + values.len() / 8);
    }
}
