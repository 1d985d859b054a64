//! One re-evaluation of what a viewer holds: giving out the places of each class to its best candidates.

use super::buckets::{Bucket, Buckets};
use super::candidates::{Candidate, Columns, Search, has_lingered_out};
use super::{Claim, Entrant, InterestDiff, Selector};
use crate::ids::ClassId;
use crate::publish::Frame;
use crate::slots::{BLOCK, Slot, SlotSet, lanes, slots};
use crate::wire::LeaveReason;
use crate::world::{ChainMemo, Layer};

/// How much farther a pass scans than the last one needed to, so that it seldom has to scan twice.
const SCAN_SLACK: f64 = 1.08;

#[derive(Debug, Default)]
pub(super) struct Winners {
    selector: Selector,
    /// The slots that stay, and those of them that count against a budget.
    kept: SlotSet,
    counted: SlotSet,
    climbed: ChainMemo,
}

pub(super) struct Pass<'a> {
    pub(super) search: Search<'a>,
    pub(super) winners: &'a mut Winners,
}

impl Pass<'_> {
    /// Lists the best `intake` ranked entrants of each class as candidates, and counts the rest as waiting.
    pub(super) fn run(mut self, buckets: &mut Buckets, intake: usize) {
        let viewer = self.search.rules.viewer;
        let layers = viewer.world.space.grid().layers(viewer.identity.scope);
        self.winners.kept.clear();
        self.winners.counted.clear();
        self.search.begin(layers);
        buckets.empty();
        for layers in layers.chunk_by(|a, b| a.key.class == b.key.class) {
            let class = layers[0].key.class;
            self.fill(&mut buckets[class], layers);
            self.take_chosen(class, &mut buckets[class], intake);
        }
        if viewer.world.has_carriers() {
            self.keep_carriers();
        }
        self.drop_the_rest();
    }

    /// Gives out the places of one class, whose layers these are.
    fn fill(&mut self, bucket: &mut Bucket, layers: &[Layer]) {
        let (frame, class) = (self.search.rules.viewer.frame, layers[0].key.class);
        let pins = self.honour_claims(class, bucket);
        let budget = frame.world.classes[class.index()].budget;
        let places = budget.map_or(usize::MAX, |budget| budget.saturating_sub(pins));
        let mut share =
            if budget.is_none() || self.search.rules.has_vast_guild() { 1.0 } else { bucket.share };
        let regions_before = self.search.scanned_regions.len();
        loop {
            self.search.scanned_regions.truncate(regions_before);
            self.search.gather(layers, share);
            let (&Columns { slots, ref ranks, ref rows, .. }, held) =
                (&*self.search.columns, &*self.search.held);
            let row_at = |at: usize| if at < slots { held.row(Slot(at as u16)) } else { rows[at] };
            let net_id_at = |at| frame.world.net_id_at(row_at(at));
            let worst = self.winners.selector.select(frame.kernels, ranks, places, net_id_at);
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
        let (Search { rules, diff, columns, .. }, Winners { kept, counted, .. }) =
            (&mut self.search, &mut *self.winners);
        let claimants =
            columns.related.iter().filter(|it| it.class == class && it.assessment.claim != Claim::Ranked);
        let mut pins = 0;
        for &Candidate { row, slot, assessment, .. } in claimants {
            let pinned = assessment.claim == Claim::Pinned;
            pins += usize::from(pinned);
            let Some(slot) = slot else {
                diff.candidates.push(Entrant::assessed(rules.world, row, &assessment));
                continue;
            };
            kept.insert(slot);
            diff.keys[slot.index()] = assessment.key(1.0);
            diff.distances_squared[slot.index()] = assessment.distance_squared;
            if pinned {
                counted.insert(slot);
                bucket.taken += 1;
            }
        }
        pins
    }

    fn take_chosen(&mut self, class: ClassId, bucket: &mut Bucket, intake: usize) {
        let frame @ &Frame { world, kernels, .. } = self.search.rules.viewer.frame;
        let &Columns { slots, ref ranks, ref rows, .. } = &*self.search.columns;
        let Winners { selector, kept, counted, .. } = self.winners;
        let InterestDiff { candidates, keys, distances_squared, .. } = self.search.diff;
        let (incumbents, mut challengers) = selector.chosen.split_at(slots / BLOCK);
        for (block, &chosen) in incumbents.iter().enumerate() {
            kept.insert_block(block, chosen);
            counted.insert_block(block, chosen);
            bucket.taken += chosen.count_ones() as usize;
        }
        let winners: usize = challengers.iter().map(|chosen| chosen.count_ones() as usize).sum();
        if winners > intake {
            bucket.waiting = winners - intake;
            selector.select(kernels, &ranks[slots..], intake, |at| world.net_id_at(rows[slots + at]));
            challengers = &selector.chosen;
        }
        let first = |block: usize| slots + block * BLOCK;
        let winners = challengers
            .iter()
            .enumerate()
            .flat_map(|(block, &chosen)| lanes(chosen).map(move |lane| first(block) + lane));
        winners.clone().for_each(|at| frame.prefetch_enter(rows[at]));
        winners.for_each(|at| {
            let unscored = Entrant::new(world, rows[at], class, Claim::Ranked);
            candidates.push(Entrant { key: keys[at], distance_squared: distances_squared[at], ..unscored });
        });
    }

    /// Keeps the carriers of every passenger that stays or may enter, outside any budget.
    fn keep_carriers(&mut self) {
        let (Search { rules, held, diff, columns, .. }, Winners { kept, climbed, .. }) =
            (&mut self.search, &mut *self.winners);
        let (world, InterestDiff { candidates, keys, distances_squared, leaving, .. }) =
            (rules.world, &mut **diff);
        columns.passengers.retain(|&(slot, _)| kept.contains(slot));
        climbed.fit(world);
        let mut keep = |carrier| {
            let Some(slot) = held.slot_of(carrier) else { return true };
            // One that is kept already has its own carriers kept too.
            if kept.contains(slot) || leaving.contains(slot) {
                return false;
            }
            kept.insert(slot);
            let it = rules.assess(carrier);
            // Its own linger clock runs on, for when its passengers have gone.
            has_lingered_out(rules.viewer.frame, held, slot, &it);
            (keys[slot.index()], distances_squared[slot.index()]) = (it.key(1.0), it.distance_squared);
            true
        };
        let staying = columns.passengers.drain(..).map(|(_, carrier)| carrier);
        for carrier in staying.chain(candidates.iter().filter_map(|it| world.transforms.carrier(it.row))) {
            climbed.all(world, carrier, &mut keep);
        }
    }

    fn drop_the_rest(&mut self) {
        let world = self.search.rules.world;
        let (Search { held, diff, columns, .. }, Winners { kept, counted, .. }) =
            (&mut self.search, &*self.winners);
        for block in 0..held.blocks().len() {
            let rest = held.blocks()[block].occupied & !kept.block(block) & !diff.leaving.block(block);
            for slot in slots(block, rest) {
                world.entities.prefetch(held.row(slot));
                diff.leave(slot, LeaveReason::OutOfView);
            }
            held.set_counted(block, counted.block(block));
        }
        diff.keys.truncate(columns.slots);
        diff.distances_squared.truncate(columns.slots);
    }
}
