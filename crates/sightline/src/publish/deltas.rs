//! Routine changes of attributes, encoded once for everyone.
//!
//! In a battle nearly all news is an event, or a change to attributes that all observers may know. That
//! can't alter who may see what, so a viewer needs to read nothing of the entity but its delta.

use crate::attribute::AttributeId;
use crate::audience::Audience;
use crate::ids::Row;
use crate::wire::list::{List, ListBuffer, ListMark, SheetEntry};
use crate::world::State;

#[derive(Debug, Default)]
pub(super) struct AttributeDeltas {
    entries: ListBuffer,
    /// Each delta's row, and where its entries start and end.
    spans: Vec<(Row, ListMark, ListMark)>,
    /// By row, as far as needed: the number of its delta, from 1, or 0 for none.
    numbers: Vec<u32>,
}

impl AttributeDeltas {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.spans.drain(..).for_each(|(row, ..)| self.numbers[row.index()] = 0);
    }

    #[inline]
    pub(super) fn get(&self, row: Row) -> Option<List<'_, SheetEntry>> {
        let (_, start, end) = self.spans[self.numbers.get(row.index())?.checked_sub(1)? as usize];
        Some(self.entries.between(start, end))
    }

    /// Adds a state's delta, unless some of its changes are not routine, and says whether it did.
    pub(super) fn add(&mut self, row: Row, state: Option<&State>) -> bool {
        let (start, mut is_routine) = (self.entries.mark(), true);
        if let Some(state) = state {
            is_routine = !state.full_set && !state.components.is_written();
            state.attributes.visit(false, |entry| {
                is_routine &= [entry.before().audience, entry.now.audience] == [Some(Audience::Everyone); 2];
                if entry.before().value != entry.now.value {
                    self.entries.push(&(AttributeId(entry.key), entry.now.value));
                }
            });
        }
        if is_routine {
            self.spans.push((row, start, self.entries.mark()));
            self.numbers.resize(self.numbers.len().max(row.index() + 1), 0);
            self.numbers[row.index()] = self.spans.len() as u32;
        }
        is_routine
    }
}
