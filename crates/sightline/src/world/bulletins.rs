//! Routine news, encoded once for everyone.
//!
//! In a battle nearly all news is an event, or a change to attributes that all observers may know. That
//! can't alter who may see what, so a viewer needs to read nothing of the entity but its bulletin.

use super::World;
use crate::ids::Row;
use crate::wire::list::{List, ListBuffer, ListMark, SheetEntry};
use crate::{AttributeId, Audience};

#[derive(Debug, Default)]
pub(crate) struct Bulletins {
    entries: ListBuffer,
    /// Where each bulletin's entries start and end.
    spans: Vec<(ListMark, ListMark)>,
}

impl Bulletins {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.spans.clear();
    }
}

impl World {
    /// The attributes that changed, if the entity's news in this tick is routine.
    #[inline]
    pub(crate) fn bulletin(&self, row: Row) -> Option<List<'_, SheetEntry>> {
        let (start, end) = self.bulletins.spans[self.motion.bulletin(row)?];
        Some(self.bulletins.entries.between(start, end))
    }

    /// For an entity whose only news is events and writes to its state.
    pub(super) fn post_bulletin(&mut self, row: Row) {
        let Bulletins { entries, spans } = &mut self.bulletins;
        let (start, mut routine) = (entries.mark(), true);
        if let Some(state) = &self.states[row.index()] {
            routine = !state.full_set && !state.components.is_written();
            state.attributes.visit(false, |entry| {
                routine &= [entry.before().audience, entry.now.audience] == [Some(Audience::Everyone); 2];
                if entry.before().value != entry.now.value {
                    entries.push(&(AttributeId(entry.key), entry.now.value));
                }
            });
        }
        if routine {
            self.motion.set_bulletin(row, spans.len());
            spans.push((start, entries.mark()));
        }
    }
}
