//! Finding an entity's slot in constant time.

use crate::ids::Row;
use crate::simd::prefetch;
use crate::slots::Slot;

const EMPTY: Slot = Slot(u16::MAX);

/// A hash table with linear probing that stores only slots, and asks for their rows. At two bytes an
/// entry it is small enough to prefetch whole, which a general table gives no way to do.
#[derive(Debug, Default)]
pub(super) struct Index {
    /// The length is 0 or a power of two, and at least half are empty.
    entries: Vec<Slot>,
    len: usize,
}

impl Index {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn prefetch(&self) {
        prefetch(self.entries.as_slice());
    }

    pub(super) fn prefetch_home(&self, row: Row) {
        self.probe(row).take(1).filter_map(|at| self.entries.get(at)).for_each(prefetch);
    }

    pub(super) fn find(&self, row: Row, row_of: impl Fn(Slot) -> Row) -> Option<Slot> {
        let slots = self.probe(row).map_while(|at| self.entries.get(at).copied());
        slots.take_while(|&slot| slot != EMPTY).find(|&slot| row_of(slot) == row)
    }

    /// The slot is occupied, and not in the index.
    pub(super) fn insert(&mut self, slot: Slot, row_of: impl Fn(Slot) -> Row) {
        self.len += 1;
        self.reserve(self.len, &row_of);
        self.put(slot, row_of(slot));
    }

    #[inline]
    pub(super) fn reserve(&mut self, count: usize, row_of: impl Fn(Slot) -> Row) {
        if 2 * count > self.entries.len() {
            let grown = vec![EMPTY; (2 * count).next_power_of_two().max(32)];
            let former = std::mem::replace(&mut self.entries, grown);
            for slot in former.into_iter().filter(|&slot| slot != EMPTY) {
                self.put(slot, row_of(slot));
            }
        }
    }

    /// The slot is still occupied, and in the index.
    #[inline]
    pub(super) fn remove(&mut self, slot: Slot, row_of: impl Fn(Slot) -> Row) {
        self.len -= 1;
        let (mask, mut places) = (self.entries.len() - 1, self.probe(row_of(slot)));
        let mut hole = places.find(|&at| self.entries[at] == slot).expect("probing is endless");
        // Entries that probed past the hole move up into it, so no tombstone is needed.
        for at in places {
            let next = self.entries[at];
            if next == EMPTY {
                break;
            }
            if at.wrapping_sub(home(row_of(next))) & mask >= at.wrapping_sub(hole) & mask {
                self.entries[std::mem::replace(&mut hole, at)] = next;
            }
        }
        self.entries[hole] = EMPTY;
    }

    fn put(&mut self, slot: Slot, row: Row) {
        let at = self.probe(row).find(|&at| self.entries[at] == EMPTY).expect("probing is endless");
        self.entries[at] = slot;
    }

    fn probe(&self, row: Row) -> impl Iterator<Item = usize> + use<> {
        let mask = self.entries.len().wrapping_sub(1);
        (home(row)..).map(move |at| at & mask)
    }
}

/// Rows are the engine's own small numbers, so no client can choose collisions.
fn home(row: Row) -> usize {
    (u64::from(row.0).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}
