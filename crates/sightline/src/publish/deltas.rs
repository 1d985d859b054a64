//! Routine changes of attributes, encoded once for everyone.
//!
//! In a battle nearly all news is an event, or a change to attributes that all observers may know. That
//! can't alter who may see what, so a viewer needs to read nothing of the entity but its delta.

use crate::attribute::AttributeId;
use crate::audience::Audience;
use crate::wire::list::{List, ListBuffer, ListMark, SheetEntry};
use crate::world::State;

#[derive(Debug, Default)]
pub(super) struct AttributeDeltas {
    entries: ListBuffer,
    /// Where each delta's entries start and end.
    spans: Vec<(ListMark, ListMark)>,
}

impl AttributeDeltas {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.spans.clear();
    }

    pub(super) fn get(&self, number: usize) -> List<'_, SheetEntry> {
        self.entries.between(self.spans[number].0, self.spans[number].1)
    }

    /// Returns the number of a state's delta, unless some of its changes are not routine.
    pub(super) fn add(&mut self, state: Option<&State>) -> Option<usize> {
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
        self.spans.push((start, self.entries.mark()));
        is_routine.then_some(self.spans.len() - 1)
    }
}
