//! How many of a tick's bytes each class accounts for. Until that is asked for, it costs one branch.

use crate::ids::Row;
use crate::publish::Frame;

/// Both lists have bits by class, and are empty while nothing is counted.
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

    #[inline]
    pub(super) fn add(&mut self, frame: &Frame<'_>, row: Row, bytes: usize) {
        self.add_bits(frame, [(row, 8 * bytes)]);
    }

    #[inline]
    pub(super) fn add_bits(&mut self, frame: &Frame<'_>, sizes: impl IntoIterator<Item = (Row, usize)>) {
        if !self.draft.is_empty() {
            for (row, bits) in sizes {
                self.draft[frame.pose(row).class.index()] += bits as u64;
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
        self.committed.get(class).map_or(0, |bits| bits.div_ceil(8))
    }
}
