//! Memoizes a test of an entity and all its carriers, so that a deep chain is climbed once, and not once a link.

use std::cell::Cell;

use super::World;
use crate::ids::Row;

/// The answers to one question. Until it is [`fit`](Self::fit)ted it remembers nothing, and is still right.
#[derive(Debug, Default)]
pub(crate) struct ChainMemo {
    /// Even, and never 0 once fitted.
    round: u64,
    /// By row: the round in which it was answered, plus 1 for yes.
    answers: Vec<Cell<u64>>,
}

impl ChainMemo {
    /// Begins a new question, with room for every entity. A world without carriers needs no room.
    #[inline]
    pub(crate) fn fit(&mut self, world: &World) {
        if world.has_carriers() {
            self.answers.resize(world.entities.rows(), Cell::new(0));
        }
        self.round += 2;
    }

    /// Whether the entity and all its carriers pass `test`. It is put to each entity at most once.
    pub(crate) fn all(&self, world: &World, row: Row, mut test: impl FnMut(Row) -> bool) -> bool {
        let chain = || std::iter::once(row).chain(world.transforms.carriers_of(row));
        let mut climbed = 0;
        let decided = chain().find_map(|row| {
            climbed += 1;
            self.recall(row).or_else(|| (!test(row)).then_some(false))
        });
        let answer = decided.unwrap_or(true);
        for entry in chain().take(climbed).filter_map(|row| self.answers.get(row.index())) {
            entry.set(self.round + u64::from(answer));
        }
        answer
    }

    fn recall(&self, row: Row) -> Option<bool> {
        let entry = self.answers.get(row.index())?.get();
        (entry & !1 == self.round).then_some(entry & 1 == 1)
    }
}
