//! The pace of each of one viewer's slots, kept as bitmaps so that a tick finds what is due in a few
//! operations per block.

use hashbrown::HashMap;

use super::{IntervalCap, Origin, Pace};
use crate::ids::{ClassId, Entity};
use crate::interest::{Entrant, Held, InterestDiff, Selector, Viewpoint};
use crate::publish::Frame;
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot, slots};
use crate::wire::short::MAX_STRIDE;
use crate::world::World;

/// What every tick reads: the slots of each interval from 1 to [`MAX_STRIDE`], and then those of any longer one.
#[derive(Clone, Copy, Debug, Default)]
struct Intervals([u64; MAX_STRIDE + 1]);

/// The slots of a block that the last pass found engaged, over the full-rate cap, and over the engaged cap.
#[derive(Clone, Copy, Debug, Default)]
struct Ranking {
    engaged: u64,
    capped: u64,
    overflowing: u64,
}

#[derive(Clone, Debug)]
#[repr(C)]
struct Details {
    ranking: Ranking,
    /// Slots whose interval has changed since the client was told it.
    untold: u64,
    paces: [Pace; BLOCK],
}

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    selector: Selector,
    rankings: Vec<Ranking>,
    engaged_keys: Vec<f32>,
}

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    intervals: Vec<Intervals>,
    details: Vec<Details>,
    /// Whether any slot may be untold.
    has_untold: bool,
    strides: u8,
    pawn: Option<Slot>,
    /// The game's own cap intervals. They stand whether or not the entity is held.
    overrides: HashMap<Entity, IntervalCap>,
}

impl Schedule {
    /// The slots of a block whose turn it is. Slots take turns by their number, to even out the load.
    #[inline(always)]
    pub(crate) fn due(&self, block: usize, phase: u64) -> u64 {
        let [every, second, third, fourth, other] = self.intervals[block].0;
        let common = every
            | second & 0x5555_5555_5555_5555 << (phase % 2)
            | third & 0x9249_2492_4924_9249 << ((phase + 2 * block as u64) % 3)
            | fourth & 0x1111_1111_1111_1111 << (phase % 4);
        if other == 0 { common } else { common | self.due_among(block, other, phase) }
    }

    #[cold]
    fn due_among(&self, block: usize, bits: u64, phase: u64) -> u64 {
        slots(block, bits).filter(|&slot| self.is_due(slot, phase)).map(Slot::bit).sum()
    }

    #[inline]
    pub(crate) fn prefetch(&self, pass: bool) {
        prefetch(self.intervals.as_slice());
        if pass {
            prefetch(self.details.as_slice());
        }
    }

    pub(crate) fn is_due(&self, slot: Slot, phase: u64) -> bool {
        let interval = u64::from(self.pace(slot).effective_interval());
        phase % interval == u64::from(slot.0) % interval
    }

    /// From 1 to its interval.
    pub(crate) fn ticks_to_next_turn(&self, slot: Slot, phase: u64) -> u64 {
        let interval = u64::from(self.pace(slot).effective_interval());
        interval - (phase + interval - u64::from(slot.0) % interval) % interval
    }

    pub(crate) fn pace(&self, slot: Slot) -> Pace {
        self.details[slot.block()].paces[slot.lane()]
    }

    /// The longest interval that an entrant can be given.
    pub(crate) fn longest_interval(&self, world: &World, entrant: &Entrant) -> u8 {
        let config = &world.config.streaming;
        let of_bands = world.classes[entrant.class.index()].bands.iter().map(|band| band.interval);
        let of_game = self.overrides.get(&world.handle(entrant.row)).map(|cap| cap.interval);
        of_bands.chain(of_game).fold(config.cap_interval.max(config.overflow_interval), u8::max)
    }

    pub(crate) fn pawn(&self) -> Option<Slot> {
        self.pawn
    }

    /// The slots of a block that are not sent on every tick, empty ones included.
    pub(crate) fn limited(&self, block: usize) -> u64 {
        !self.intervals[block].0[0]
    }

    /// The slots of a block that have each interval from 1 on. An empty one has its last occupant's.
    #[inline]
    pub(crate) fn by_interval(&self, block: usize) -> &[u64; MAX_STRIDE] {
        self.intervals[block].0.first_chunk().expect("the others come last")
    }

    /// A bit for each interval up to [`MAX_STRIDE`] that a slot has ever had.
    pub(crate) fn strides(&self) -> u8 {
        self.strides
    }

    /// Offers `tell` each slot whose new interval the client doesn't know. One that it refuses is offered again.
    #[inline]
    pub(crate) fn tell(&mut self, mut tell: impl FnMut(Slot, u8) -> bool) {
        if !self.has_untold {
            return;
        }
        self.has_untold = false;
        for (block, details) in self.details.iter_mut().enumerate() {
            for slot in slots(block, details.untold) {
                if tell(slot, details.paces[slot.lane()].effective_interval()) {
                    details.untold &= !slot.bit();
                }
            }
            self.has_untold |= details.untold != 0;
        }
    }

    /// Follows a tick's enters and leaves, and after a pass ranks everything held.
    #[inline]
    pub(crate) fn update(
        &mut self,
        viewer: &Viewpoint<'_>,
        held: &Held,
        diff: &InterestDiff,
        scratch: &mut Scratch,
    ) {
        if !diff.had_pass && diff.entrants.is_empty() && diff.leaves.is_empty() {
            return;
        }
        let (world, blocks) = (viewer.world, held.blocks().len());
        if self.intervals.len() < blocks {
            self.intervals.reserve_exact(held.room() - self.intervals.len());
            self.details.reserve_exact(held.room() - self.details.len());
            self.intervals.resize(blocks, Intervals::default());
            let vacant = Details { ranking: Ranking::default(), untold: 0, paces: [Pace::FULL; BLOCK] };
            self.details.resize(blocks, vacant);
        }
        let pawn = viewer.identity.sight.pawn.and_then(|pawn| held.slot_of(pawn));
        let former_pawn =
            std::mem::replace(&mut self.pawn, pawn.filter(|&slot| !diff.leaving.contains(slot)));

        if diff.had_pass {
            self.overrides.retain(|&entity, _| world.contains(entity));
            self.apply_bands(viewer.frame, held, diff);
            rank(viewer, held, diff, scratch);
            self.apply_rankings(world, held, diff, &scratch.rankings);
        }
        if former_pawn != self.pawn {
            [former_pawn, self.pawn].into_iter().flatten().for_each(|slot| self.repace(world, held, slot));
        }
        for &(slot, _) in &diff.leaves {
            self.vacate(slot);
        }
        let staying = held.len() - diff.leaves.len() - diff.entrants.len();
        for (place, entrant) in (staying as u32 + 1..).zip(&diff.entrants) {
            if !diff.had_pass {
                self.rank_newcomer(viewer, entrant, place);
            }
            let interval = world.classes[entrant.class.index()].distance_interval(entrant.distance_squared);
            self.set_pace(world, held, entrant.slot, interval);
            // Its enter carries its interval.
            self.details[entrant.slot.block()].untold &= !entrant.slot.bit();
        }
    }

    /// Sets the game's own cap interval for an entity, or with `None` removes it.
    pub(crate) fn set_cap(&mut self, world: &World, held: &Held, entity: Entity, cap: Option<IntervalCap>) {
        let before = match cap {
            Some(cap) => self.overrides.insert(entity, cap),
            None => self.overrides.remove(&entity),
        };
        if before != cap
            && let Some(slot) = held.slot_of(entity.row())
        {
            self.repace(world, held, slot);
        }
    }

    pub(crate) fn take_caps(&mut self) -> HashMap<Entity, IntervalCap> {
        std::mem::take(&mut self.overrides)
    }

    fn apply_bands(&mut self, frame: &Frame<'_>, held: &Held, diff: &InterestDiff) {
        let banded = frame.world.classes.iter().enumerate().filter(|(_, class)| !class.bands.is_empty());
        for (id, class) in banded {
            for block in 0..self.intervals.len() {
                for slot in slots(block, held.of_class(frame.kernels, block, ClassId(id as u8))) {
                    let interval = class.distance_interval(diff.distances_squared[slot.index()]);
                    if interval != self.pace(slot).distance_interval {
                        self.set_pace(frame.world, held, slot, interval);
                    }
                }
            }
        }
    }

    fn apply_rankings(&mut self, world: &World, held: &Held, diff: &InterestDiff, rankings: &[Ranking]) {
        for (block, &new) in rankings.iter().enumerate() {
            let old = std::mem::replace(&mut self.details[block].ranking, new);
            // An overflow interval stands in for the cap's, and entrants are paced afterwards.
            let recapped = (old.capped ^ new.capped) & !new.overflowing;
            let changed = (old.engaged ^ new.engaged) | (old.overflowing ^ new.overflowing) | recapped;
            for slot in slots(block, changed & !diff.leaving.block(block) & !diff.entering.block(block)) {
                self.repace(world, held, slot);
            }
        }
    }

    /// Until the next pass ranks it, a newcomer gets full rate only where a cap has a place left.
    fn rank_newcomer(&mut self, viewer: &Viewpoint<'_>, entrant: &Entrant, place: u32) {
        let config = &viewer.world.config.streaming;
        let is_over = |cap: u32, count: u32| cap != 0 && count > cap;
        let engaged = entrant.distance_squared <= engagement_radius_squared(viewer);
        let already_engaged: u32 =
            self.details.iter().map(|details| details.ranking.engaged.count_ones()).sum();
        let (ranking, lane) = (&mut self.details[entrant.slot.block()].ranking, entrant.slot.lane());
        ranking.engaged |= u64::from(engaged) << lane;
        ranking.capped |= u64::from(is_over(config.full_rate_cap, place)) << lane;
        ranking.overflowing |=
            u64::from(engaged && is_over(config.engaged_full_rate_cap, already_engaged + 1)) << lane;
    }

    fn vacate(&mut self, slot: Slot) {
        let Details { ranking: Ranking { engaged, capped, overflowing }, untold, .. } =
            &mut self.details[slot.block()];
        for bits in [engaged, capped, overflowing, untold] {
            *bits &= !slot.bit();
        }
    }

    fn repace(&mut self, world: &World, held: &Held, slot: Slot) {
        self.set_pace(world, held, slot, self.pace(slot).distance_interval);
    }

    #[inline]
    fn set_pace(&mut self, world: &World, held: &Held, slot: Slot, distance_interval: u8) {
        let (config, details) = (&world.config.streaming, &mut self.details[slot.block()]);
        let has = |bits: u64| bits & slot.bit() != 0;
        let entity = || world.handle(held.row(slot));
        let set_by_game = if self.overrides.is_empty() { None } else { self.overrides.get(&entity()) };
        let (cap_interval, origin) = match set_by_game.map(|cap| (cap.interval, cap.origin)) {
            Some(cap @ (_, Origin::EngagedOverflow)) => cap,
            // This overrides any relevance cap, the game's too, which engagement would otherwise escape.
            _ if has(details.ranking.overflowing) => (config.overflow_interval, Origin::EngagedOverflow),
            Some(cap) => cap,
            None if has(details.ranking.capped) => (config.cap_interval, Origin::RelevanceCap),
            None => (1, Origin::None),
        };
        let engaged = has(details.ranking.engaged);
        let pace = Pace { engaged, origin, cap_interval, distance_interval };
        let pace = if self.pawn == Some(slot) { Pace { engaged, ..Pace::FULL } } else { pace };

        let interval = pace.effective_interval();
        let changed =
            std::mem::replace(&mut details.paces[slot.lane()], pace).effective_interval() != interval;
        details.untold |= u64::from(changed) << slot.lane();
        self.has_untold |= changed;
        self.strides |= if usize::from(interval) <= MAX_STRIDE { 1 << interval } else { 0 };
        let Intervals(intervals) = &mut self.intervals[slot.block()];
        intervals.iter_mut().for_each(|bits| *bits &= !slot.bit());
        intervals[usize::from(interval - 1).min(MAX_STRIDE)] |= slot.bit();
    }
}

/// Applies both caps to what the pass kept, and leaves the result in `scratch.rankings`.
fn rank(viewer: &Viewpoint<'_>, held: &Held, diff: &InterestDiff, scratch: &mut Scratch) {
    let (Frame { world, kernels, .. }, Scratch { selector, rankings, engaged_keys }) =
        (viewer.frame, scratch);
    let config = &world.config.streaming;
    // A carrier ties with all its passengers, and they move with it, so it goes first.
    let tiebreak = |at: usize| {
        let row = held.row(Slot(at as u16));
        (if world.has_carriers() { world.transforms[row].depth } else { 0 }, world.net_id_at(row))
    };
    let staying = |block: usize| held.blocks()[block].occupied & !diff.leaving.block(block);
    let radius_squared = engagement_radius_squared(viewer);

    kernels.at_most(&diff.distances_squared, radius_squared, &mut selector.chosen);
    rankings.clear();
    let engaged = selector.chosen.iter().enumerate().map(|(block, near)| near & staying(block));
    rankings.extend(engaged.map(|engaged| Ranking { engaged, ..Ranking::default() }));

    if config.full_rate_cap != 0 {
        selector.select(*kernels, &diff.keys, config.full_rate_cap as usize, tiebreak);
        for (block, (ranking, best)) in rankings.iter_mut().zip(&selector.chosen).enumerate() {
            ranking.capped = staying(block) & !best;
        }
    }
    if config.engaged_full_rate_cap != 0 {
        engaged_keys.clone_from(&diff.keys);
        kernels.keep_within(&diff.distances_squared, radius_squared, engaged_keys);
        selector.select(*kernels, engaged_keys, config.engaged_full_rate_cap as usize, tiebreak);
        for (ranking, best) in rankings.iter_mut().zip(&selector.chosen) {
            ranking.overflowing = ranking.engaged & !best;
        }
    }
}

fn engagement_radius_squared(viewer: &Viewpoint<'_>) -> f32 {
    viewer
        .world
        .config
        .streaming
        .engagement_radius_for(viewer.profile.eyes().settings.ability_range())
        .powi(2) as f32
}
