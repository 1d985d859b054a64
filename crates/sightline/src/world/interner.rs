//! A value for each row, of which equal ones are kept once. Most of a world's entities are like many others.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::ids::Row;
use crate::pool::{Place, Pool};

#[derive(Debug, Default)]
struct Shared<T> {
    value: T,
    users: u32,
}

#[derive(Debug, Default)]
pub(super) struct Interner<T: Default> {
    /// By row.
    places: Vec<Place>,
    values: Pool<Shared<T>>,
    by_value: HashTable<Place>,
    hasher: DefaultHashBuilder,
}

impl<T: Default> Index<Row> for Interner<T> {
    type Output = T;

    #[inline]
    fn index(&self, row: Row) -> &T {
        &self.values[self.places[row.index()]].value
    }
}

impl<T: Default + Hash + Eq> Interner<T> {
    pub(super) fn set(&mut self, row: Row, value: T) {
        let former = self.places.get(row.index()).copied().unwrap_or_default();
        let place = self.share(value);
        row.fill(&mut self.places, place);
        if !former.is_default() {
            self.release(former);
        }
    }

    fn share(&mut self, value: T) -> Place {
        let (Self { values, by_value, hasher, .. }, mut place) = (self, Place::default());
        let hash = hasher.hash_one(&value);
        if let Some(&place) = by_value.find(hash, |&place| values[place].value == value) {
            values[place].users += 1;
            return place;
        }
        *values.own(&mut place) = Shared { value, users: 1 };
        by_value.insert_unique(hash, place, |&place| hasher.hash_one(&values[place].value));
        place
    }

    fn release(&mut self, place: Place) {
        let Shared { value, users } = &mut self.values[place];
        *users -= 1;
        if *users == 0 {
            self.by_value
                .find_entry(self.hasher.hash_one(value), |&it| it == place)
                .expect("it is shared")
                .remove();
            self.values.release(place);
        }
    }
}
