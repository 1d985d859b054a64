//! Newcomers that are about to be heard from.
//!
//! An entity is *revealed* when its audience or a carrier's widens. A *debut* is an event in the tick in which
//! its subject is revealed or displaced, and an *ambush* is the debut of a revealed one. A viewer that lets
//! the subject in any later has missed the event.

use super::{Address, Arrivals, Guard, Touch, World};
use crate::ids::Row;

#[derive(Debug, Default)]
pub(crate) struct Debuts {
    pub(crate) arrivals: Arrivals,
    /// The lists of rows are sorted.
    subjects: Vec<Row>,
    ambushers: Vec<Row>,
    revealed: Vec<Row>,
    /// Who could see each entity whose guard has been written since the last commit.
    former_guards: Vec<(Row, Guard)>,
}

impl Debuts {
    /// Whether the entity's enter brings an event with it.
    #[inline]
    pub(crate) fn contains(&self, row: Row) -> bool {
        self.subjects.binary_search(&row).is_ok()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    #[inline]
    pub(crate) fn has_ambush(&self) -> bool {
        !self.ambushers.is_empty()
    }

    pub(crate) fn is_ambusher(&self, row: Row) -> bool {
        self.ambushers.binary_search(&row).is_ok()
    }
}

impl World {
    /// To be called before a write to the entity's audience, owner or party.
    pub(super) fn note_guard(&mut self, row: Row) {
        let touch = self.bodies[row.index()].touch;
        if !touch.has(Touch::REGUARDED) && !touch.has(Touch::SPAWNED) {
            self.debuts.former_guards.push((row, self.guard(row)));
            self.touch(row, Touch::REGUARDED);
        }
    }

    /// Adds the revealed entities to the arrivals, once all are in their places.
    pub(super) fn reveal(&mut self) {
        let mut revealed = std::mem::take(&mut self.debuts.revealed);
        revealed.clear();
        while let Some((row, former)) = self.debuts.former_guards.pop() {
            revealed.extend(self.guard(row).is_wider_than(&former).then_some(row));
        }
        revealed.sort_unstable();
        let (widened, mut next) = (revealed.len(), 0);
        while let Some(&row) = revealed.get(next) {
            next += 1;
            if let Some(layer) = self.grid.layer_of(row) {
                self.arrivals.push(layer, row, self.anchors[row.index()]);
            }
            for &passenger in self.passengers.members(row) {
                if revealed[..widened].binary_search(&passenger).is_err() {
                    revealed.push(passenger);
                }
            }
        }
        revealed.sort_unstable();
        self.debuts.revealed = revealed;
    }

    /// Whether this tick has an event for the entity's observers.
    pub(crate) fn has_event(&self, row: Row) -> bool {
        self.events.addressed_to(Address::Observers(row)).next().is_some()
    }

    /// The arrivals and the events are sorted.
    pub(super) fn find_debuts(&mut self) {
        let Debuts { arrivals, subjects, ambushers, revealed, .. } = &mut self.debuts;
        let is_revealed = |row: &Row| revealed.binary_search(row).is_ok();
        subjects.clear();
        arrivals.select(&self.arrivals, |row| {
            let is_debut = self.events.addressed_to(Address::Observers(row)).next().is_some()
                && (self.traits[row.index()].displaced_at == self.tick || is_revealed(&row));
            subjects.extend(is_debut.then_some(row));
            is_debut
        });
        subjects.sort_unstable();
        ambushers.clear();
        ambushers.extend(subjects.iter().copied().filter(is_revealed));
    }
}
