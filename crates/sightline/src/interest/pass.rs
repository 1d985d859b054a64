//! One re-evaluation of what a viewer holds, a class at a time.
//!
//! Candidates are laid out in columns: first the viewer's slots, then the *challengers* that it doesn't
//! hold. Scoring and selecting are then vector loops, and their bitmaps are already sets of slots.

use std::time::Duration;

use super::lens::{Claim, Standing, Zone, squared};
use super::{Entrant, Held, Lens, Selector, Verdict};
use crate::ids::Row;
use crate::simd::Hits;
use crate::slots::{BLOCK, Slot, SlotSet, lanes, slots};
use crate::world::{Layer, Probe};
use crate::{ClassId, LeaveReason, ScannedRegions};

const NOT_HELD: u16 = u16::MAX;
/// Assessed already, as an acquaintance.
const KNOWN: u16 = u16::MAX - 1;
/// A clock that counts whole microseconds may come up this short of an exact second.
const CLOCK_ROUNDING: Duration = Duration::from_micros(2);

/// A viewer's budget for one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bucket {
    pub(super) taken: usize,
    /// What share of the range the next pass scans first. It only saves time: a pass looks farther
    /// until nothing unseen could win a place.
    share: f64,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { taken: 0, share: 0.125 }
    }
}

#[derive(Clone, Copy, Debug)]
struct Assessed {
    row: Row,
    slot: Option<Slot>,
    class: ClassId,
    standing: Standing,
}

#[derive(Debug, Default)]
pub(super) struct Table {
    /// By row: the entity's slot, or one of the two sentinels. All `NOT_HELD` between passes.
    marks: Vec<u16>,
    acquaintances: Vec<Assessed>,
    /// The ranked candidates of this class that distance alone doesn't score.
    assessed: Vec<Assessed>,
    strangers: Vec<Row>,
    /// The held entities that ride something.
    passengers: Vec<Slot>,
    hits: Hits,
    /// By position: the squared distance of each plain candidate.
    scanned: Vec<f32>,
    /// By position: the key that competes for the budget, which favours incumbents.
    ranks: Vec<f32>,
    /// By position: each challenger.
    rows: Vec<Row>,
    seen: Vec<u64>,
    known: SlotSet,
    kept: SlotSet,
    counted: SlotSet,
    selector: Selector,
}

pub(super) struct Pass<'a> {
    lens: &'a Lens<'a>,
    held: &'a mut Held,
    table: &'a mut Table,
    verdict: &'a mut Verdict,
    scanned_regions: &'a mut Vec<ScannedRegions>,
    /// The position of the first challenger.
    slots: usize,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        lens: &'a Lens<'a>,
        held: &'a mut Held,
        table: &'a mut Table,
        verdict: &'a mut Verdict,
        scanned_regions: &'a mut Vec<ScannedRegions>,
    ) -> Self {
        Self { slots: held.blocks().len() * BLOCK, lens, held, table, verdict, scanned_regions }
    }

    pub(super) fn run(mut self, buckets: &mut [Bucket]) {
        self.begin();
        self.meet_acquaintances();
        buckets.iter_mut().for_each(|bucket| bucket.taken = 0);
        let layers = self.lens.frame.world.grid.layers(self.lens.identity.scope);
        for layers in layers.chunk_by(|a, b| a.key.class == b.key.class) {
            self.fill(&mut buckets[layers[0].key.class.index()], layers);
        }
        self.keep_carriers();
        self.end();
    }

    fn begin(&mut self) {
        let Table { marks, known, kept, counted, .. } = self.table;
        marks.resize(marks.len().max(self.lens.frame.world.bodies.len()), NOT_HELD);
        for (index, block) in self.held.blocks().iter().enumerate() {
            for (lane, row) in block.rows.iter().enumerate() {
                marks[row.index()] = Slot::new(index, lane).0;
            }
        }
        [known, kept, counted].into_iter().for_each(SlotSet::clear);
        for column in [&mut self.verdict.keys, &mut self.verdict.distances_squared] {
            column.clear();
            column.resize(self.slots, f32::INFINITY);
        }
    }

    fn end(&mut self) {
        let Table { marks, acquaintances, kept, counted, .. } = self.table;
        acquaintances.iter().for_each(|known| marks[known.row.index()] = NOT_HELD);
        for index in 0..self.held.blocks().len() {
            let block = &self.held.blocks()[index];
            block.rows.iter().for_each(|row| marks[row.index()] = NOT_HELD);
            for slot in slots(index, block.occupied & !kept.block(index) & !self.verdict.leaving.block(index))
            {
                self.verdict.leave(slot, LeaveReason::OutOfView);
            }
            self.held.set_counted(index, counted.block(index));
        }
        self.verdict.keys.truncate(self.slots);
        self.verdict.distances_squared.truncate(self.slots);
    }

    /// Keeps the carriers of every passenger that stays or may enter, outside any budget.
    fn keep_carriers(&mut self) {
        let (world, Table { passengers, kept, .. }) = (self.lens.frame.world, &mut *self.table);
        if !world.has_had_passengers {
            return;
        }
        let Verdict { candidates, keys, distances_squared, leaving, .. } = self.verdict;
        passengers.retain(|&slot| kept.contains(slot));
        let staying = passengers.drain(..).map(|slot| self.held.row(slot));
        for passenger in staying.chain(candidates.iter().map(|candidate| candidate.row)) {
            for slot in world.carriers_of(passenger).filter_map(|carrier| self.held.slot_of(carrier)) {
                // One that is kept already has its own carriers kept too.
                if kept.contains(slot) || leaving.contains(slot) {
                    break;
                }
                kept.insert(slot);
                let standing = self.lens.assess(self.held.row(slot));
                (keys[slot.index()], distances_squared[slot.index()]) =
                    (standing.key(1.0), standing.distance_squared);
            }
        }
    }

    /// Assesses those with a claim or a bonus, from their own lists, wherever they are.
    fn meet_acquaintances(&mut self) {
        self.table.acquaintances.clear();
        let lens = self.lens;
        lens.acquaintances(|row| {
            let assessed = match self.table.marks[row.index()] {
                KNOWN => None,
                NOT_HELD => self.assess_stranger(row),
                slot if self.verdict.leaving.contains(Slot(slot)) => None,
                slot => self.assess_incumbent(Slot(slot)).inspect(|_| self.table.known.insert(Slot(slot))),
            };
            if let Some(assessed) = assessed {
                self.table.marks[row.index()] = KNOWN;
                self.table.acquaintances.push(assessed);
            }
        });
    }

    #[inline]
    fn assess_stranger(&self, row: Row) -> Option<Assessed> {
        let (standing, frame) = (self.lens.assess(row), self.lens.frame);
        let class = frame.world.traits[row.index()].class;
        let eligible = standing.may_enter() && self.lens.identity.may_see(frame, row);
        eligible.then_some(Assessed { row, slot: None, class, standing })
    }

    #[inline]
    fn assess_incumbent(&mut self, slot: Slot) -> Option<Assessed> {
        let (row, frame) = (self.held.row(slot), self.lens.frame);
        let standing = self.lens.assess(row);
        if standing.zone == Zone::Beyond && standing.claim == Claim::Ranked {
            let lingered = self.held.linger(slot, frame.now) + CLOCK_ROUNDING;
            if lingered.as_secs_f64() >= frame.world.config.interest.linger {
                return None;
            }
        } else {
            self.held.stop_lingering(slot.block(), slot.bit());
        }
        if frame.world.traits[row.index()].carrier.is_some() {
            self.table.passengers.push(slot);
        }
        let class = self.held.class(slot);
        self.lens.identity.may_see(frame, row).then_some(Assessed { row, slot: Some(slot), class, standing })
    }

    /// Gives out the places of one class, whose layers these are.
    fn fill(&mut self, bucket: &mut Bucket, layers: &[Layer]) {
        let (frame, class) = (self.lens.frame, layers[0].key.class);
        let pins = self.honour_claims(class, bucket);
        let budget = frame.world.classes[class.index()].budget;
        let places = budget.map_or(usize::MAX, |budget| budget.saturating_sub(pins));
        let mut share = if budget.is_none() || self.lens.has_vast_guild() { 1.0 } else { bucket.share };
        let regions_before = self.scanned_regions.len();
        loop {
            self.scanned_regions.truncate(regions_before);
            self.gather(layers, share);
            let (Table { ranks, rows, selector, .. }, held, slots) =
                (&mut *self.table, &*self.held, self.slots);
            let row_at = |at: usize| if at < slots { held.row(Slot(at as u16)) } else { rows[at] };
            let worst =
                selector.select(frame.kernels, ranks, places, |at| frame.world.net_ids[row_at(at).index()]);
            let needed = worst.map_or(f64::INFINITY, |worst| f64::from(worst.max(0.0)).sqrt() * 1.001);
            // Reaching out to the incumbents, who rank better than they stand, keeps them in the vector loops.
            bucket.share =
                (needed * 1.03 / frame.world.config.relevance.incumbent_distance).clamp(0.001, 1.0);
            if share >= 1.0 || needed < share {
                break;
            }
            share = bucket.share.min(share * 2.0);
        }
        self.take_chosen(class, bucket);
    }

    /// Keeps or admits the always set and the pins of one class, and returns the number of pins.
    fn honour_claims(&mut self, class: ClassId, bucket: &mut Bucket) -> usize {
        let Table { acquaintances, kept, counted, .. } = self.table;
        let claimants =
            acquaintances.iter().filter(|it| it.class == class && it.standing.claim != Claim::Ranked);
        let mut pins = 0;
        for &Assessed { row, slot, standing, .. } in claimants {
            let pinned = standing.claim == Claim::Pinned;
            pins += usize::from(pinned);
            let Some(slot) = slot else {
                self.verdict.candidates.push(Entrant::assessed(self.lens.frame.world, row, &standing));
                continue;
            };
            kept.insert(slot);
            self.verdict.keys[slot.index()] = standing.key(1.0);
            self.verdict.distances_squared[slot.index()] = standing.distance_squared;
            if pinned {
                counted.insert(slot);
                bucket.taken += 1;
            }
        }
        pins
    }

    /// Fills the columns with every ranked incumbent of one class, and every challenger that stands
    /// within `share` of its range.
    fn gather(&mut self, layers: &[Layer], share: f64) {
        let (frame, class) = (self.lens.frame, layers[0].key.class);
        let plain_eye = self.lens.plain_eye();
        self.table.assessed.clear();
        self.assess_strangers(layers.iter().filter(|layer| !layer.key.plain || plain_eye.is_none()), share);

        self.table.hits.clear();
        let mut range = 1.0;
        if let (Some(eye), Some(layer)) = (plain_eye, layers.iter().find(|layer| layer.key.plain)) {
            range = layer.key.reach() * eye.scale;
            let radius =
                if share < 1.0 { range * share } else { range + frame.world.config.interest.exit_margin };
            self.scan(layer, &Probe::around(eye.min, eye.max, radius));
        }
        let plain_end = self.lay_out_hits(squared(range));

        self.assess_unseen(class);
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

    /// Finds the challengers that need all of the rules.
    fn assess_strangers<'l>(&mut self, layers: impl Iterator<Item = &'l Layer>, share: f64) {
        self.table.hits.clear();
        for layer in layers {
            for eye in self.lens.eyes {
                self.scan(layer, &Probe::around(eye.min, eye.max, layer.key.reach() * eye.scale * share));
            }
        }
        let Table { strangers, hits, marks, .. } = self.table;
        strangers.clear();
        strangers.extend(hits.iter().map(|(row, _)| row).filter(|row| marks[row.index()] == NOT_HELD));
        if self.lens.eyes.len() > 1 {
            strangers.sort_unstable();
            strangers.dedup();
        }
        for index in 0..self.table.strangers.len() {
            let assessed = self.assess_stranger(self.table.strangers[index]);
            self.table.assessed.extend(assessed);
        }
    }

    /// Puts each hit at its slot, or after the slots if it is a challenger in range, and returns where
    /// those end. Whether a hit is held can't be predicted, so this doesn't branch on it.
    fn lay_out_hits(&mut self, range_squared: f32) -> usize {
        let Table { marks, hits, scanned, rows, .. } = self.table;
        let room = self.slots + hits.len() + 1;
        scanned.clear();
        scanned.resize(room, f32::INFINITY);
        rows.resize(rows.len().max(room), Row::VACANT);
        let (marks, scanned, rows, mut end) = (&marks[..], &mut scanned[..], &mut rows[..], self.slots);
        for (row, distance_squared) in hits.iter() {
            let mark = marks[row.index()];
            scanned[std::hint::select_unpredictable(mark < KNOWN, mark.into(), end)] = distance_squared;
            rows[end] = row;
            end += usize::from((mark == NOT_HELD) & (distance_squared <= range_squared));
        }
        end
    }

    /// Assesses the incumbents that the plain scan didn't find.
    fn assess_unseen(&mut self, class: ClassId) {
        let kernels = self.lens.frame.kernels;
        kernels.at_most(&self.table.scanned[..self.slots], f32::MAX, &mut self.table.seen);
        for block in 0..self.table.seen.len() {
            let seen = self.table.seen[block];
            self.held.stop_lingering(block, seen);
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
        for (column, kept) in
            [(&mut *scanned, plain_end), (ranks, 0), (keys, slots), (distances_squared, slots)]
        {
            column.truncate(kept);
            column.resize(len, f32::INFINITY);
        }
        rows.resize(rows.len().max(len), Row::VACANT);

        let incumbency = squared(frame.world.config.relevance.incumbent_distance);
        frame.kernels.score(&scanned[..slots], per_range_squared * incumbency, &mut ranks[..slots]);
        frame.kernels.score(&scanned[slots..], per_range_squared, &mut ranks[slots..]);
        frame.kernels.score(scanned, per_range_squared, keys);
        frame.kernels.lower(scanned, distances_squared);

        let mut end = plain_end;
        for Assessed { row, slot, standing, .. } in assessed.iter() {
            let (at, weight) = slot.map_or((end, 1.0), |slot| (slot.index(), incumbency));
            end += usize::from(slot.is_none());
            (rows[at], ranks[at]) = (*row, standing.key(weight));
            (keys[at], distances_squared[at]) = (standing.key(1.0), standing.distance_squared);
        }
    }

    fn take_chosen(&mut self, class: ClassId, bucket: &mut Bucket) {
        let Table { selector, rows, kept, counted, .. } = self.table;
        let Verdict { candidates, keys, distances_squared, .. } = self.verdict;
        for (block, &chosen) in selector.chosen.iter().enumerate() {
            if block * BLOCK < self.slots {
                kept.insert_block(block, chosen);
                counted.insert_block(block, chosen);
                bucket.taken += chosen.count_ones() as usize;
                continue;
            }
            let world = self.lens.frame.world;
            candidates.extend(lanes(chosen).map(|lane| block * BLOCK + lane).map(|at| {
                Entrant::new(world, rows[at], class, Claim::Ranked, keys[at], distances_squared[at])
            }));
        }
    }
}
