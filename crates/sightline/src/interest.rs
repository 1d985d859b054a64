//! Who holds what.
//!
//! A few times a second a *pass* ranks everything around a viewer. On the ticks between, only four things can
//! change what it holds: news about a held entity, a newcomer nearby, an entrant whose turn has come, and a line of sight.

mod admission;
mod authorizer;
mod buckets;
mod candidates;
mod cover;
mod diff;
mod entrant;
mod held;
mod index;
mod marks;
mod newcomers;
mod pass;
mod profile;
mod queue;
mod rules;
mod select;
mod viewpoint;

use self::admission::Admission;
pub(crate) use self::admission::Afford;
pub use self::authorizer::{Authorizer, Sight};
use self::buckets::Buckets;
use self::candidates::{Columns, Search};
use self::cover::Cover;
pub(crate) use self::diff::InterestDiff;
pub(crate) use self::entrant::Entrant;
pub(crate) use self::held::Held;
use self::newcomers::Newcomers;
use self::pass::{Pass, Winners};
pub(crate) use self::profile::{Identity, Profile};
use self::queue::Queue;
pub(crate) use self::rules::{Assessment, Claim, PairRules, Proximity};
pub(crate) use self::select::Selector;
pub(crate) use self::viewpoint::{ChainMemos, Viewpoint};
use crate::focus::Vantage;
use crate::ids::Row;
use crate::publish::Frame;
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::world::{ScannedRegions, World};

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) diff: InterestDiff,
    vantages: Vec<Vantage>,
    columns: Columns,
    winners: Winners,
    missing_carriers: Vec<Row>,
}

/// One viewer's interest in the world.
#[derive(Debug)]
pub(crate) struct Interest {
    pub(crate) held: Held,
    pub(crate) buckets: Buckets,
    queue: Queue,
    /// Whether entrants that pacing turned away were waiting when the last tick ended.
    pub(crate) has_backlog: bool,
    pub(crate) next_pass: Tick,
    pub(crate) scanned: Vec<ScannedRegions>,
}

impl Interest {
    pub(crate) fn new(classes: usize) -> Self {
        let (held, queue, has_backlog, next_pass, scanned) = Default::default();
        Self { held, buckets: Buckets::new(classes), queue, has_backlog, next_pass, scanned }
    }

    /// Decides who leaves and who should enter. `admitting` is whether the sender has room for an enter.
    #[inline]
    pub(crate) fn update(&mut self, viewer: &Viewpoint<'_>, admitting: bool, scratch: &mut Scratch) {
        let Scratch { diff, vantages, .. } = scratch;
        if !diff.with_news.is_empty() {
            self.follow_news(viewer, diff);
        }
        if let Some(watch) = viewer.watch {
            watch.update(&mut diff.sightings);
            diff.had_pass |= diff.sightings.is_renewed;
            Cover { viewer, held: &self.held, buckets: &mut self.buckets, diff }
                .follow_news(self.has_backlog);
            let mut newcomers = Newcomers { viewer, held: &self.held, buckets: &mut self.buckets, vantages };
            diff.had_pass = diff.had_pass || newcomers.uncovering_needs_pass(&diff.sightings.uncovered);
        }
        let catching_up = self.has_backlog && admitting && self.held.vacancy().is_some();
        let mut newcomers = Newcomers { viewer, held: &self.held, buckets: &mut self.buckets, vantages };
        diff.had_pass = diff.had_pass
            || owns_something_new(viewer)
            || !diff.boarded.is_empty()
            || viewer.frame.tick >= self.next_pass
            || (!viewer.world.urgent.revealed().is_empty() && newcomers.reveal_needs_pass())
            || (catching_up && !newcomers.dequeue(&mut self.queue, &mut diff.candidates));
        if diff.had_pass {
            self.pass(viewer, scratch);
        } else {
            newcomers.add_arrivals(self.has_backlog, &diff.sightings.uncovered, &mut diff.candidates);
        }
    }

    /// Gives slots to the most relevant candidates, for as long as the pace and `afford` allow.
    #[inline]
    pub(crate) fn admit(&mut self, viewer: &Viewpoint<'_>, scratch: &mut Scratch, afford: impl Afford) {
        let Scratch { diff, missing_carriers, .. } = scratch;
        let (world, Self { held, buckets, queue, has_backlog, next_pass, .. }) = (viewer.world, &mut *self);
        if !diff.candidates.is_empty() || !diff.boarded.is_empty() {
            Admission { world, held, buckets, queue, diff, missing_carriers }.run(viewer, *next_pass, afford);
        }
        if std::mem::replace(has_backlog, queue.has_backlog()) && !*has_backlog {
            queue.reset();
        }
        let depth = |slot| {
            if world.has_carriers() { world.transforms.depth_before(held.row(slot), world.tick) } else { 0 }
        };
        if diff.leaves.len() > 1 {
            diff.leaves.sort_unstable_by_key(|&(slot, _)| (std::cmp::Reverse(depth(slot)), slot));
        }
    }

    /// Empties the slots of this tick's leavers. With `quarantine`, they stay unused until they are released.
    pub(crate) fn finish(&mut self, diff: &InterestDiff, quarantine: bool) {
        diff.leaves.iter().for_each(|&(slot, _)| self.held.remove(slot, quarantine));
    }

    #[inline]
    pub(crate) fn prefetch(&self, pass: bool) {
        self.held.prefetch(pass);
        self.buckets.prefetch();
        if pass {
            prefetch(self.scanned.as_slice());
        }
    }

    pub(crate) fn prefetch_queue(&self) {
        prefetch(self.queue.next_up());
        self.held.prefetch_details();
    }

    /// Follows [`prefetch_queue`](Self::prefetch_queue).
    pub(crate) fn prefetch_waiters(&self, frame: &Frame<'_>) {
        for row in self.queue.next_up().iter().map(|waiter| waiter.entity.row()) {
            frame.prefetch_candidate(row);
            self.held.prefetch_slot_of(row);
        }
    }

    fn pass(&mut self, viewer: &Viewpoint<'_>, scratch: &mut Scratch) {
        let Scratch { diff, vantages, columns, winners, .. } = scratch;
        self.next_pass = next_pass(viewer.world, viewer.phase());
        let (world, Self { held, buckets, queue, scanned, next_pass, .. }) = (viewer.world, self);
        if viewer.has_walls() {
            Cover { viewer, held, buckets, diff }.check_all();
        }
        diff.candidates.clear();
        queue.clear();
        scanned.clear();
        viewer.look(vantages);
        // An urgent enter may come from anywhere in the order, and every candidate's carriers are kept.
        let needs_all =
            world.has_carriers() || queue.expects_urgent(world) || diff.widens_to(&viewer.identity.sight);
        let intake = if needs_all { usize::MAX } else { queue.intake(world, *next_pass, diff) };
        let rules = &PairRules::new(viewer, vantages);
        let search = Search { rules, held, diff, scanned_regions: scanned, columns };
        Pass { search, winners }.run(buckets, intake);
        queue.is_partial = buckets.waiting() > 0;
        held.reserve(held.len() - diff.leaves.len() + diff.candidates.len() + buckets.waiting());
    }

    /// Lets go at once of what is gone or no longer authorized.
    fn follow_news(&mut self, viewer: &Viewpoint<'_>, diff: &mut InterestDiff) {
        let world = viewer.world;
        for index in 0..diff.with_news.len() {
            let (slot, row) = (diff.with_news[index], self.held.row(diff.with_news[index]));
            if !diff.revalidated && !viewer.has_callback() && viewer.frame.attribute_delta(row).is_some() {
                continue;
            }
            let demoted = || world.properties[row].marker_only.then_some(LeaveReason::OutOfView);
            if let Some(reason) = viewer.must_drop(row, diff.revalidated).or_else(demoted) {
                diff.evict(world, &self.held, &mut self.buckets, slot, reason);
                let net_id = world.net_id_at(row);
                diff.reused_net_ids
                    .extend(world.find(net_id).filter(|user| user.row() != row).map(|_| net_id));
            } else if world.has_carriers() && world.transforms[row].boarded_at == world.tick {
                diff.boarded.push(slot);
            }
        }
        diff.reused_net_ids.sort_unstable();
    }
}

/// A hidden entity doesn't count, or the timing of the pass would give it away.
fn owns_something_new(viewer: &Viewpoint<'_>) -> bool {
    let (world, Some(player)) = (viewer.world, viewer.identity.sight.player) else { return false };
    world.properties.acquired_by(player).any(|row| world.entities.is_alive(row) && viewer.may_see(row))
}

/// Spreads passes evenly over the ticks, also when they don't divide the tick rate.
fn next_pass(world: &World, phase: u64) -> Tick {
    let (ticks, passes) = (u64::from(world.config.tick_rate), u64::from(world.config.interest.pass_rate));
    let phase = phase * passes % ticks;
    world.tick + (ticks - phase).div_ceil(passes)
}
