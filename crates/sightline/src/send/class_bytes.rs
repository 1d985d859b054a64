//! How many of a tick's bytes each class accounts for. Until that is asked for, it costs one branch.

use crate::ids::Row;
use crate::publish::Frame;

/// Both lists are by class, and empty while nothing is counted.
#[derive(Debug, Default)]
pub(crate) struct ClassBytes {
    committed: Vec<u64>,
    /// What may yet be taken back, because it doesn't fit a byte budget.
    draft: Vec<u64>,
}

impl ClassBytes {
    pub(super) fn restart(&mut self, classes: usize) {
        self.committed.clear();
        self.committed.resize(classes, 0);
        self.draft.resize(classes, 0);
    }

    /// Counts `size` bytes for each of the rows.
    #[inline]
    pub(super) fn add(&mut self, frame: &Frame<'_>, rows: impl IntoIterator<Item = Row>, size: usize) {
        if !self.draft.is_empty() {
            for row in rows {
                self.draft[frame.pose(row).class().index()] += size as u64;
            }
        }
    }

    #[inline]
    pub(super) fn commit(&mut self) {
        for (total, draft) in self.committed.iter_mut().zip(&mut self.draft) {
            *total += std::mem::take(draft);
        }
    }

    pub(super) fn take_back(&mut self) {
        self.draft.fill(0);
    }

    pub(crate) fn of(&self, class: usize) -> u64 {
        self.committed.get(class).copied().unwrap_or(0)
    }
}
