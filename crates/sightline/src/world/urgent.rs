//! The entities whose enters are urgent.
//!
//! An entity is *revealed* when its audience or a carrier's widens. Its enter is *urgent* if it is the subject
//! of an event in the tick in which it is revealed or displaced: a viewer that lets it in any later has missed
//! the event.

use super::{Arrivals, World};
use crate::ids::Row;

/// The lists of rows are sorted.
#[derive(Debug, Default)]
pub(crate) struct UrgentEnters {
    arrivals: Arrivals,
    rows: Vec<Row>,
    /// All that were revealed in this tick, and once [`find`](Self::find) has run, those of them that are urgent.
    revealed: Vec<Row>,
}

impl UrgentEnters {
    pub(crate) fn arrivals(&self) -> &Arrivals {
        &self.arrivals
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Those that are urgent because they were revealed.
    pub(crate) fn revealed(&self) -> &[Row] {
        &self.revealed
    }

    pub(super) fn find_revealed(&mut self, world: &World) -> &[Row] {
        let revealed = &mut self.revealed;
        revealed.clear();
        revealed.extend(world.properties.widened());
        revealed.sort_unstable();
        let (widened, mut next) = (revealed.len(), 0);
        while let Some(&row) = revealed.get(next) {
            next += 1;
            for &passenger in world.transforms.passengers(row) {
                if revealed[..widened].binary_search(&passenger).is_err() {
                    revealed.push(passenger);
                }
            }
        }
        revealed.sort_unstable();
        revealed
    }

    /// Follows [`find_revealed`](Self::find_revealed).
    pub(super) fn find(&mut self, world: &World, arrivals: &Arrivals) {
        self.rows.clear();
        self.arrivals.select(arrivals, |row| {
            let is_urgent = world.events.is_about(row)
                && (world.is_displaced(row) || self.revealed.binary_search(&row).is_ok());
            self.rows.extend(is_urgent.then_some(row));
            is_urgent
        });
        self.rows.sort_unstable();
        self.revealed.retain(|row| self.rows.binary_search(row).is_ok());
    }
}
