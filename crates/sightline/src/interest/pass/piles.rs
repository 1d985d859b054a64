//! Making up for what a scan left unread of a *pile*, a crowd at one point, so that the result is the same.

use super::{Pass, Table};
use crate::ids::Row;
use crate::interest::marks::Mark;
use crate::interest::{Eye, Held, Standing};
use crate::slots::Slot;
use crate::world::World;

/// The held entities that stand with one of the `skipped`, in its layer. They rank above strangers there.
pub(super) fn incumbents_of_piles<'a>(
    world: &'a World,
    held: &'a Held,
    skipped: &'a [Row],
) -> impl Iterator<Item = (Slot, Row)> + 'a {
    let place = |row: Row| (world.anchors[row.index()], world.grid.layer_of(row));
    skipped.iter().flat_map(move |&first| held.iter().filter(move |&(_, row)| place(row) == place(first)))
}

impl Pass<'_> {
    #[cold]
    pub(super) fn lay_out_incumbents_of_piles(&mut self, eye: &Eye) {
        let (world, Table { marks, scanned, hits, .. }) = (self.lens.frame.world, &mut *self.table);
        for (slot, row) in incumbents_of_piles(world, self.held, &hits.skipped) {
            if marks.get(row) != Mark::KNOWN {
                scanned[slot.index()] = eye.distance_squared(world.anchors[row.index()]);
            }
        }
    }

    /// Whether the unread part of a pile could hold one of the best `budget` of those assessed.
    #[inline]
    pub(super) fn may_have_skipped_one_of(&self, budget: usize) -> bool {
        let rank =
            |row: Row, standing: &Standing| (standing.key(1.0), self.lens.frame.world.net_ids[row.index()]);
        self.table.hits.skipped.iter().any(|&row| {
            let stranger = Standing { bonus: 0.0, ..self.lens.assess(row) };
            let better =
                self.table.assessed.iter().filter(|it| rank(it.row, &it.standing) < rank(row, &stranger));
            stranger.is_in_range() && better.count() < budget
        })
    }
}
