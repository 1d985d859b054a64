//! Finding and scoring one class's candidates.
//!
//! They are laid out in columns: first the viewer's slots, then the *challengers* that it doesn't hold.
//! Scoring and selecting are then vector loops, and their bitmaps are already sets of slots.

use super::piles::incumbents_of_piles;
use super::{Assessed, Pass, Table};
use crate::ClassId;
use crate::ids::Row;
use crate::interest::Verdict;
use crate::interest::lens::{Claim, squared};
use crate::interest::marks::Mark;
use crate::simd::{Scored, prefetch};
use crate::slots::{BLOCK, slots};
use crate::world::{Layer, Probe};

impl Pass<'_> {
    /// Fills the columns with the ranked candidates of one class that stand within `share` of their range.
    pub(super) fn gather(&mut self, layers: &[Layer], share: f64) {
        let (frame, class) = (self.lens.frame, layers[0].key.class);
        let plain_eye = self.lens.plain_eye();
        // In a pile, strangers rank by net id alone, so only the first that are authorized can win a place.
        let budget = frame.world.classes[class.index()].budget.filter(|_| !self.lens.has_vast_guild());
        let per_pile = budget.map_or(usize::MAX, |budget| budget + self.table.acquaintances.len());
        for per_pile in std::iter::successors(Some(per_pile), |fewer| Some(fewer.saturating_mul(4))) {
            self.assess_unplain(
                layers.iter().filter(|layer| !layer.key.plain || plain_eye.is_none()),
                share,
                per_pile,
            );
            if !budget.is_some_and(|budget| self.may_have_skipped_one_of(budget)) {
                break;
            }
        }

        self.table.hits.clear();
        let mut range = 1.0;
        if let (Some(eye), Some(layer)) = (plain_eye, layers.iter().find(|layer| layer.key.plain)) {
            range = layer.key.reach() * eye.scale;
            let radius =
                if share < 1.0 { range * share } else { range + frame.world.config.interest.exit_margin };
            self.scan(layer, &Probe::around(eye.min, eye.max, radius).per_pile(per_pile));
        }
        let plain_end = self.lay_out_hits(squared(range));
        if let Some(eye) = plain_eye.filter(|_| !self.table.hits.skipped.is_empty()) {
            self.lay_out_incumbents_of_piles(eye);
        }

        self.assess_unseen(class, share);
        let Table { acquaintances, assessed, .. } = self.table;
        assessed.extend(
            acquaintances.iter().filter(|it| it.class == class && it.standing.claim == Claim::Ranked),
        );
        self.score(plain_end, squared(range).recip());
    }

    fn scan(&mut self, layer: &Layer, probe: &Probe) {
        let frame = self.lens.frame;
        self.scanned_regions.push(frame.world.grid.scan(frame.kernels, layer, probe, &mut self.table.hits));
    }

    /// Finds the candidates that need all of the rules.
    fn assess_unplain<'l>(&mut self, layers: impl Iterator<Item = &'l Layer>, share: f64, per_pile: usize) {
        self.table.assessed.clear();
        self.table.hits.clear();
        for layer in layers {
            for eye in self.lens.eyes {
                let radius = layer.key.reach() * eye.scale * share;
                self.scan(layer, &Probe::around(eye.min, eye.max, radius).per_pile(per_pile));
            }
        }
        let Table { met, hits, .. } = self.table;
        met.clear();
        met.extend(hits.iter().map(|(row, _)| row));
        met.extend(incumbents_of_piles(self.lens.frame.world, self.held, &hits.skipped).map(|(_, row)| row));
        if self.lens.eyes.len() > 1 || !hits.skipped.is_empty() {
            met.sort_unstable();
            met.dedup();
        }
        met.iter().for_each(|row| prefetch(&self.lens.frame.world.traits[row.index()]));
        for index in 0..self.table.met.len() {
            let assessed = self.assess(self.table.met[index]);
            self.table.assessed.extend(assessed);
        }
    }

    /// Puts each hit at its slot, or after the slots if it is a challenger in range, and returns where
    /// those end. Whether a hit is held can't be predicted, so this doesn't branch on it.
    fn lay_out_hits(&mut self, range_squared: f32) -> usize {
        let Table { marks, hits, scanned, rows, .. } = self.table;
        let room = (self.slots + hits.len() + 1).next_power_of_two();
        scanned.resize(scanned.len().max(room), 0.0);
        rows.resize(rows.len().max(room), Row::VACANT);
        scanned[..self.slots].fill(f32::INFINITY);
        let (mark_of, mask, mut end) = (marks.reader(), room - 1, self.slots);
        let (scanned, rows) = (&mut scanned[..=mask], &mut rows[..=mask]);
        for (row, distance_squared) in hits.iter() {
            let mark = mark_of(row);
            let at = std::hint::select_unpredictable(mark.0 < Mark::KNOWN.0, mark.0 as usize, end);
            scanned[at & mask] = distance_squared;
            rows[end & mask] = row;
            end += usize::from((mark == Mark::NOT_HELD) & (distance_squared <= range_squared));
        }
        end
    }

    /// After a full scan, assesses the incumbents that it didn't find, which may be lingering. After a
    /// partial one they need no look: they lose their places, or else the scan is widened.
    fn assess_unseen(&mut self, class: ClassId, share: f64) {
        let kernels = self.lens.frame.kernels;
        kernels.at_most(&self.table.scanned[..self.slots], f32::MAX, &mut self.table.seen);
        for block in 0..self.table.seen.len() {
            let seen = self.table.seen[block];
            self.held.stop_lingering(block, seen);
            if share < 1.0 {
                continue;
            }
            let settled = seen | self.table.known.block(block) | self.verdict.leaving.block(block);
            for slot in slots(block, self.held.of_class(kernels, block, class) & !settled) {
                let assessed = self.assess_incumbent(slot);
                self.table.assessed.extend(assessed);
            }
        }
    }

    /// Computes every candidate's keys: the plain ones' by vector, and then the others'.
    fn score(&mut self, plain_end: usize, per_range_squared: f32) {
        let (frame, slots) = (self.lens.frame, self.slots);
        let Table { assessed, scanned, ranks, rows, .. } = self.table;
        let Verdict { keys, distances_squared, .. } = self.verdict;
        let len =
            (plain_end + assessed.iter().filter(|it| it.slot.is_none()).count()).next_multiple_of(BLOCK);
        if scanned.len() < len {
            scanned.resize(len, 0.0);
        }
        scanned[plain_end..len].fill(f32::INFINITY);
        rows.resize(rows.len().max(len), Row::VACANT);
        for column in [&mut *ranks, keys, distances_squared] {
            column.resize(len, 0.0);
        }

        let incumbency = squared(frame.world.config.relevance.incumbent_distance);
        let columns = Scored { ranks, keys, distances_squared };
        frame.kernels.score(
            &scanned[..len],
            slots,
            [per_range_squared * incumbency, per_range_squared],
            columns,
        );

        let mut end = plain_end;
        for Assessed { row, slot, standing, .. } in assessed.iter() {
            let (at, weight) = slot.map_or((end, 1.0), |slot| (slot.index(), incumbency));
            end += usize::from(slot.is_none());
            (rows[at], ranks[at]) = (*row, standing.key(weight));
            (keys[at], distances_squared[at]) = (standing.key(1.0), standing.distance_squared);
        }
    }
}
