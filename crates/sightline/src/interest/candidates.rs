//! Finding and scoring the candidates of a pass, a class at a time.
//!
//! They are laid out in columns: first the viewer's slots, then the *challengers* that it doesn't hold.
//! Scoring and selecting are then vector loops, and their bitmaps are already sets of slots.

use std::time::Duration;

use super::marks::{Mark, Marks};
use super::rules::squared;
use super::{Assessment, Claim, Held, InterestDiff, PairRules, Proximity};
use crate::focus::Vantage;
use crate::ids::{ClassId, Row};
use crate::publish::Frame;
use crate::simd::{Hits, Places, Scored, prefetch};
use crate::slots::{BLOCK, Slot, SlotSet, slots};
use crate::world::{Layer, Probe, ScannedRegions, World};

/// A clock that adds up rounded ticks may come up this short of an exact second.
const CLOCK_ROUNDING: Duration = Duration::from_micros(2);

/// A candidate that needs all of the rules.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) row: Row,
    pub(super) slot: Option<Slot>,
    pub(super) class: ClassId,
    pub(super) assessment: Assessment,
}

/// What a [`Search`] finds, and its working space.
#[derive(Debug, Default)]
pub(super) struct Columns {
    /// The position of the first challenger.
    pub(super) slots: usize,
    /// By position: the key that competes for the budget, which favours incumbents.
    pub(super) ranks: Vec<f32>,
    /// By position: each challenger.
    pub(super) rows: Vec<Row>,
    /// Those of all classes that have a claim or a bonus.
    pub(super) related: Vec<Candidate>,
    /// The held entities that ride something, each with its carrier.
    pub(super) passengers: Vec<(Slot, Row)>,
    marks: Marks,
    /// The ranked candidates of this class that distance alone doesn't score.
    assessed: Vec<Candidate>,
    /// Those about to be assessed.
    pending: Vec<Row>,
    hits: Hits,
    /// By position: the squared distance of each plain candidate.
    scanned: Vec<f32>,
    seen: Vec<u64>,
    /// The slots that have been assessed.
    known: SlotSet,
}

pub(super) struct Search<'a> {
    pub(super) rules: &'a PairRules<'a>,
    pub(super) held: &'a mut Held,
    pub(super) diff: &'a mut InterestDiff,
    pub(super) scanned_regions: &'a mut Vec<ScannedRegions>,
    pub(super) columns: &'a mut Columns,
}

impl Search<'_> {
    /// Begins a pass. Those with a claim or a bonus are assessed from their own lists, wherever they are.
    pub(super) fn begin(&mut self, layers: &[Layer]) {
        let (rules, reach) = (self.rules, layers.iter().map(|layer| layer.key.reach()).fold(0.0, f64::max));
        let Columns { slots, pending, marks, related, known, .. } = self.columns;
        *slots = self.held.blocks().len() * BLOCK;
        marks.begin(rules.world.entities.rows(), self.held);
        known.clear();
        for column in [&mut self.diff.keys, &mut self.diff.distances_squared] {
            column.clear();
            column.resize(*slots, f32::INFINITY);
        }

        pending.clear();
        rules.related(|row| pending.push(row));
        // A guild gives no claim, and most of it is too far away to enter.
        let may_count = |&&row: &&Row| marks.get(row) != Mark::NOT_HELD || rules.is_within(reach, row);
        pending.extend(rules.guildmates().iter().filter(may_count));
        pending.iter().for_each(|&row| prefetch(&rules.world.properties[row]));

        related.clear();
        for index in 0..self.columns.pending.len() {
            let row = self.columns.pending[index];
            if let Some(assessed) = self.assess(row) {
                self.columns.marks.set_known(row);
                self.columns.related.push(assessed);
            }
        }
    }

    /// Fills the columns with the ranked candidates of one class that stand within `share` of their range.
    pub(super) fn gather(&mut self, layers: &[Layer], share: f64) {
        let (frame, class) = (self.rules.viewer.frame, layers[0].key.class);
        let plain_vantage = self.rules.plain_vantage();
        // In a *pile*, a crowd at one point, challengers rank by net id alone. So only the first that are
        // authorized can win a place.
        let budget = frame.world.classes[class.index()].budget.filter(|_| !self.rules.has_vast_guild());
        let per_pile = budget.map_or(usize::MAX, |budget| budget + self.columns.related.len());
        for per_pile in std::iter::successors(Some(per_pile), |fewer| Some(fewer.saturating_mul(4))) {
            let general = layers.iter().filter(|layer| !layer.key.plain || plain_vantage.is_none());
            self.assess_general(general, share, per_pile);
            if !budget.is_some_and(|budget| self.may_have_skipped_one_of(budget)) {
                break;
            }
        }

        self.columns.hits.clear();
        let mut range = 1.0;
        if let (Some(vantage), Some(layer)) = (plain_vantage, layers.iter().find(|layer| layer.key.plain)) {
            range = layer.key.reach() * vantage.scale;
            let radius =
                if share < 1.0 { range * share } else { range + frame.world.config.interest.exit_margin };
            self.scan(layer, &Probe::around(vantage.min, vantage.max, radius).per_pile(per_pile));
        }
        let plain_end = self.lay_out_hits(squared(range));
        if let Some(vantage) = plain_vantage.filter(|_| !self.columns.hits.skipped.is_empty()) {
            self.lay_out_incumbents_of_piles(vantage);
        }

        self.assess_unseen(class, share);
        let Columns { related, assessed, .. } = self.columns;
        assessed
            .extend(related.iter().filter(|it| it.class == class && it.assessment.claim == Claim::Ranked));
        self.score(plain_end, squared(range).recip());
    }

    fn scan(&mut self, layer: &Layer, probe: &Probe) {
        let Frame { world, kernels, .. } = *self.rules.viewer.frame;
        self.scanned_regions.push(world.space.grid().scan(kernels, layer, probe, &mut self.columns.hits));
    }

    /// Finds the candidates that need all of the rules.
    fn assess_general<'l>(&mut self, layers: impl Iterator<Item = &'l Layer>, share: f64, per_pile: usize) {
        self.columns.assessed.clear();
        self.columns.hits.clear();
        for layer in layers {
            for vantage in self.rules.vantages {
                let radius = layer.key.reach() * vantage.scale * share;
                self.scan(layer, &Probe::around(vantage.min, vantage.max, radius).per_pile(per_pile));
            }
        }
        let Columns { pending, hits, .. } = self.columns;
        pending.clear();
        pending.extend(hits.iter().map(|(row, _)| row));
        pending.extend(incumbents_of_piles(self.rules.world, self.held, &hits.skipped).map(|(_, row)| row));
        if self.rules.vantages.len() > 1 || !hits.skipped.is_empty() {
            pending.sort_unstable();
            pending.dedup();
        }
        pending.iter().for_each(|&row| prefetch(&self.rules.world.properties[row]));
        for index in 0..self.columns.pending.len() {
            let assessed = self.assess(self.columns.pending[index]);
            self.columns.assessed.extend(assessed);
        }
    }

    /// Puts each hit at its slot, or after the slots if it is a challenger in range, and returns where
    /// those end.
    fn lay_out_hits(&mut self, range_squared: f32) -> usize {
        let Columns { slots, marks, hits, scanned, rows, .. } = self.columns;
        let room = (*slots + hits.len() + BLOCK).next_power_of_two();
        scanned.resize(scanned.len().max(room), 0.0);
        rows.resize(rows.len().max(room), Row::VACANT);
        scanned[..*slots].fill(f32::INFINITY);
        let places = Places { slots: *slots, distances_squared: &mut scanned[..room], rows };
        self.rules.viewer.frame.kernels.lay_out(hits, marks.table(), range_squared, places)
    }

    /// After a full scan, assesses the incumbents that it didn't find, which may be lingering. After a
    /// partial one they need no look: they lose their places, or else the scan is widened.
    fn assess_unseen(&mut self, class: ClassId, share: f64) {
        let kernels = self.rules.viewer.frame.kernels;
        kernels.at_most(&self.columns.scanned[..self.columns.slots], f32::MAX, &mut self.columns.seen);
        for block in 0..self.columns.seen.len() {
            let seen = self.columns.seen[block];
            self.held.stop_lingering(block, seen);
            if share < 1.0 {
                continue;
            }
            let settled = seen | self.columns.known.block(block) | self.diff.leaving.block(block);
            for slot in slots(block, self.held.of_class(kernels, block, class) & !settled) {
                let assessed = self.assess_incumbent(slot);
                self.columns.assessed.extend(assessed);
            }
        }
    }

    /// Computes every candidate's keys: the plain ones' by vector, and then the others'.
    fn score(&mut self, plain_end: usize, per_range_squared: f32) {
        let (frame, slots) = (self.rules.viewer.frame, self.columns.slots);
        let Columns { assessed, scanned, ranks, rows, .. } = self.columns;
        let InterestDiff { keys, distances_squared, .. } = self.diff;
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
        let weights = [per_range_squared * incumbency, per_range_squared];
        frame.kernels.score(&scanned[..len], slots, weights, columns);

        let mut end = plain_end;
        for Candidate { row, slot, assessment, .. } in assessed.iter() {
            let (at, weight) = slot.map_or((end, 1.0), |slot| (slot.index(), incumbency));
            end += usize::from(slot.is_none());
            (rows[at], ranks[at]) = (*row, assessment.key(weight));
            (keys[at], distances_squared[at]) = (assessment.key(1.0), assessment.distance_squared);
        }
    }

    /// `None` if the entity can't be held, or is assessed already.
    #[inline]
    fn assess(&mut self, row: Row) -> Option<Candidate> {
        match self.columns.marks.get(row) {
            Mark::KNOWN => None,
            Mark::NOT_HELD => self.assess_challenger(row),
            Mark(slot) if self.diff.leaving.contains(Slot(slot as u16)) => None,
            Mark(slot) => self.assess_incumbent(Slot(slot as u16)),
        }
    }

    fn assess_challenger(&self, row: Row) -> Option<Candidate> {
        let (viewer, class) = (self.rules.viewer, self.rules.world.properties[row].class);
        // The cheapest test comes first, and the game's callback last.
        let assessment = viewer.is_in_audience(row).then(|| self.rules.assess(row))?;
        let may_enter = assessment.may_enter() && viewer.is_allowed(row) && !viewer.is_covered(row);
        may_enter.then_some(Candidate { row, slot: None, class, assessment })
    }

    #[inline]
    fn assess_incumbent(&mut self, slot: Slot) -> Option<Candidate> {
        let (row, frame) = (self.held.row(slot), self.rules.viewer.frame);
        self.columns.known.insert(slot);
        let assessment = self.rules.assess(row);
        if has_lingered_out(frame, self.held, slot, &assessment) {
            return None;
        }
        self.columns.passengers.extend(frame.world.transforms.carrier(row).map(|carrier| (slot, carrier)));
        let class = self.held.class(slot);
        // A covered one is still held only as a carrier, and must not take the place of its own passenger.
        self.rules.viewer.may_see_now(row).then_some(Candidate { row, slot: Some(slot), class, assessment })
    }

    /// Adds the held entities in the unread part of a pile.
    #[cold]
    fn lay_out_incumbents_of_piles(&mut self, vantage: &Vantage) {
        let (world, Columns { marks, scanned, hits, .. }) = (self.rules.world, &mut *self.columns);
        for (slot, row) in incumbents_of_piles(world, self.held, &hits.skipped) {
            if marks.get(row) != Mark::KNOWN {
                scanned[slot.index()] = vantage.distance_squared(world.anchor(row));
            }
        }
    }

    /// Whether the unread part of a pile could hold one of the best `budget` of those assessed.
    fn may_have_skipped_one_of(&self, budget: usize) -> bool {
        let rank = |row: Row, assessment: &Assessment| (assessment.key(1.0), self.rules.world.net_id_at(row));
        self.columns.hits.skipped.iter().any(|&row| {
            let skipped = Assessment { bonus: 0.0, ..self.rules.assess(row) };
            let better =
                self.columns.assessed.iter().filter(|it| rank(it.row, &it.assessment) < rank(row, &skipped));
            skipped.is_in_range() && better.count() < budget
        })
    }
}

/// The held entities that stand with one of the `skipped`, in its layer. They rank above challengers there.
fn incumbents_of_piles<'a>(
    world: &'a World,
    held: &'a Held,
    skipped: &'a [Row],
) -> impl Iterator<Item = (Slot, Row)> + 'a {
    let place = |row: Row| (world.anchor(row), world.space.grid().layer_of(row));
    skipped.iter().flat_map(move |&first| held.iter().filter(move |&(_, row)| place(row) == place(first)))
}

/// Starts or stops a held entity's linger clock, and says whether its time is up.
#[inline]
pub(super) fn has_lingered_out(frame: &Frame<'_>, held: &mut Held, slot: Slot, it: &Assessment) -> bool {
    if it.proximity != Proximity::Beyond || it.claim != Claim::Ranked {
        held.stop_lingering(slot.block(), slot.bit());
        return false;
    }
    let linger = frame.world.config.interest.linger;
    linger == 0.0 || (held.linger(slot, frame.now) + CLOCK_ROUNDING).as_secs_f64() >= linger
}
