//! One re-evaluation of what a viewer holds, a class at a time.

mod columns;
mod piles;

use std::time::Duration;

use super::lens::{Claim, Standing, Zone};
use super::marks::{Mark, Marks};
use super::{Entrant, Frame, Held, Lens, Selector, Verdict};
use crate::ids::Row;
use crate::simd::{Hits, prefetch};
use crate::slots::{BLOCK, Slot, SlotSet, lanes, slots};
use crate::world::{ChainMemo, Layer};
use crate::{ClassId, LeaveReason, ScannedRegions};

/// A clock that adds up rounded ticks may come up this short of an exact second.
const CLOCK_ROUNDING: Duration = Duration::from_micros(2);

/// How much farther a pass scans than the last one needed to, so that it seldom has to scan twice.
const SCAN_SLACK: f64 = 1.08;

/// A viewer's budget for one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bucket {
    pub(super) taken: usize,
    /// How many more places are kept for entrants that wait their turn.
    pub(super) waiting: usize,
    /// At the last pass, no key above this won a place.
    pub(super) cutoff: f32,
    /// What share of the range the next pass scans first. It only saves time: a pass looks farther
    /// until nothing unseen could win a place.
    share: f64,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { taken: 0, waiting: 0, cutoff: f32::INFINITY, share: 0.125 }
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
    marks: Marks,
    acquaintances: Vec<Assessed>,
    /// The ranked candidates of this class that distance alone doesn't score.
    assessed: Vec<Assessed>,
    /// Those about to be assessed.
    met: Vec<Row>,
    /// The held entities that ride something.
    passengers: Vec<Slot>,
    climbed: ChainMemo,
    hits: Hits,
    /// By position: the squared distance of each plain candidate.
    scanned: Vec<f32>,
    /// By position: the key that competes for the budget, which favours incumbents.
    ranks: Vec<f32>,
    /// By position: each challenger.
    rows: Vec<Row>,
    seen: Vec<u64>,
    /// The slots that have been assessed, for this class or as acquaintances.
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

    /// Lists the best `intake` ranked entrants of each class as candidates, and counts the rest as waiting.
    pub(super) fn run(mut self, buckets: &mut [Bucket], intake: usize) {
        self.begin();
        let layers = self.lens.frame.world.grid.layers(self.lens.identity.scope);
        self.meet_acquaintances(layers);
        buckets.iter_mut().for_each(|bucket| *bucket = Bucket { share: bucket.share, ..Bucket::default() });
        for layers in layers.chunk_by(|a, b| a.key.class == b.key.class) {
            let class = layers[0].key.class;
            self.fill(&mut buckets[class.index()], layers);
            self.take_chosen(class, &mut buckets[class.index()], intake);
        }
        self.keep_carriers();
        self.end();
    }

    fn begin(&mut self) {
        let Table { marks, known, kept, counted, .. } = self.table;
        marks.begin(self.lens.frame.world.bodies.len(), self.held);
        [known, kept, counted].into_iter().for_each(SlotSet::clear);
        for column in [&mut self.verdict.keys, &mut self.verdict.distances_squared] {
            column.clear();
            column.resize(self.slots, f32::INFINITY);
        }
    }

    fn end(&mut self) {
        let Table { kept, counted, .. } = self.table;
        for index in 0..self.held.blocks().len() {
            let block = &self.held.blocks()[index];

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
        let (world, Table { passengers, kept, met, climbed, .. }) = (self.lens.frame.world, &mut *self.table);
        if !world.has_had_passengers {
            return;
        }
        let Verdict { candidates, keys, distances_squared, leaving, .. } = self.verdict;
        passengers.retain(|&slot| kept.contains(slot));
        let staying = passengers.drain(..).map(|slot| self.held.row(slot));
        met.clear();
        met.extend(staying.chain(candidates.iter().map(|candidate| candidate.row)));
        climbed.fit(world);
        let mut keep = |carrier| {
            let Some(slot) = self.held.slot_of(carrier) else { return true };
            // One that is kept already has its own carriers kept too.
            if kept.contains(slot) || leaving.contains(slot) {
                return false;
            }
            kept.insert(slot);
            let standing = self.lens.assess(carrier);
            // Its own clock runs on, for when its passengers have gone.
            has_outstayed(self.lens.frame, self.held, slot, &standing);
            (keys[slot.index()], distances_squared[slot.index()]) =
                (standing.key(1.0), standing.distance_squared);
            true
        };
        for carrier in met.iter().filter_map(|passenger| world.traits[passenger.index()].carrier) {
            climbed.all(world, carrier, &mut keep);
        }
    }

    /// Assesses those with a claim or a bonus, from their own lists, wherever they are.
    fn meet_acquaintances(&mut self, layers: &[Layer]) {
        let (lens, reach) = (self.lens, layers.iter().map(|layer| layer.key.reach()).fold(0.0, f64::max));
        let Table { met, marks, acquaintances, .. } = self.table;
        met.clear();
        lens.acquaintances(|row| met.push(row));
        // A guild gives no claim, and most of it is too far away to enter.
        let may_count = |&&row: &&Row| marks.get(row) != Mark::NOT_HELD || lens.is_within(reach, row);
        met.extend(lens.guildmates().iter().filter(may_count));
        met.iter().for_each(|row| prefetch(&lens.frame.world.traits[row.index()]));

        acquaintances.clear();
        for index in 0..self.table.met.len() {
            let row = self.table.met[index];
            if let Some(assessed) = self.assess(row) {
                self.table.marks.set_known(row);
                self.table.acquaintances.push(assessed);
            }
        }
    }

    /// `None` if the entity can't be held, or is assessed already.
    #[inline]
    fn assess(&mut self, row: Row) -> Option<Assessed> {
        match self.table.marks.get(row) {
            Mark::KNOWN => None,
            Mark::NOT_HELD => self.assess_stranger(row),
            Mark(slot) if self.verdict.leaving.contains(Slot(slot as u16)) => None,
            Mark(slot) => self.assess_incumbent(Slot(slot as u16)),
        }
    }

    #[inline]
    fn assess_stranger(&self, row: Row) -> Option<Assessed> {
        let (frame, identity) = (self.lens.frame, self.lens.identity);
        // The cheapest test comes first, and the game's callback last.
        let standing = identity.is_in_audience(frame, row).then(|| self.lens.assess(row))?;
        let class = frame.world.traits[row.index()].class;
        (standing.may_enter() && identity.is_allowed(frame, row)).then_some(Assessed {
            row,
            slot: None,
            class,
            standing,
        })
    }

    #[inline]
    fn assess_incumbent(&mut self, slot: Slot) -> Option<Assessed> {
        let (row, frame) = (self.held.row(slot), self.lens.frame);
        self.table.known.insert(slot);
        let standing = self.lens.assess(row);
        if has_outstayed(frame, self.held, slot, &standing) {
            return None;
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
            // Whoever wasn't found is farther than `share`, and ranks at best like an incumbent there.
            let needed = worst.map_or(f64::INFINITY, |worst| f64::from(worst.max(0.0)).sqrt() * 1.001)
                / frame.world.config.relevance.incumbent_distance;
            bucket.share = (needed * SCAN_SLACK).clamp(0.001, 1.0);
            if share >= 1.0 || needed < share {
                bucket.cutoff = worst.filter(|_| places > 0).unwrap_or(f32::INFINITY);
                break;
            }
            share = bucket.share.min(share * 2.0);
        }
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

    fn take_chosen(&mut self, class: ClassId, bucket: &mut Bucket, intake: usize) {
        let (Frame { world, kernels, .. }, slots) = (*self.lens.frame, self.slots);
        let Table { selector, ranks, rows, kept, counted, .. } = self.table;
        let Verdict { candidates, keys, distances_squared, .. } = self.verdict;
        let (incumbents, mut challengers) = selector.chosen.split_at(slots / BLOCK);
        for (block, &chosen) in incumbents.iter().enumerate() {
            kept.insert_block(block, chosen);
            counted.insert_block(block, chosen);
            bucket.taken += chosen.count_ones() as usize;
        }
        let winners: usize = challengers.iter().map(|chosen| chosen.count_ones() as usize).sum();
        if winners > intake {
            bucket.waiting = winners - intake;
            selector.select(kernels, &ranks[slots..], intake, |at| world.net_ids[rows[slots + at].index()]);
            challengers = &selector.chosen;
        }
        for (block, &chosen) in challengers.iter().enumerate() {
            candidates.extend(lanes(chosen).map(|lane| slots + block * BLOCK + lane).map(|at| {
                Entrant::new(world, rows[at], class, Claim::Ranked, keys[at], distances_squared[at])
            }));
        }
    }
}

/// Winds a held entity's linger clock, and says whether its time is up.
#[inline]
fn has_outstayed(frame: &Frame<'_>, held: &mut Held, slot: Slot, standing: &Standing) -> bool {
    if standing.zone != Zone::Beyond || standing.claim != Claim::Ranked {
        held.stop_lingering(slot.block(), slot.bit());
        return false;
    }
    let linger = frame.world.config.interest.linger;
    linger == 0.0 || (held.linger(slot, frame.now) + CLOCK_ROUNDING).as_secs_f64() >= linger
}
