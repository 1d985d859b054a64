//! Who holds what.
//!
//! A few times a second a *pass* ranks everything around a viewer. On the ticks between, only three
//! things can change what it holds: news about a held entity, a newcomer nearby, and an entrant whose turn has come.

mod admission;
mod authorizer;
mod entrant;
mod focus;
mod held;
mod index;
mod lens;
mod marks;
mod newcomers;
mod pass;
mod queue;
mod select;
mod view;

use std::time::Duration;

pub use self::authorizer::{Authorizer, Sight};
pub(crate) use self::entrant::Entrant;
pub(crate) use self::focus::Eye;
pub use self::focus::{Focus, MAX_FOCI};
pub(crate) use self::held::Held;
pub(crate) use self::lens::{Claim, Identity, Lens, Memos, Standing, Zone};
use self::pass::{Bucket, Pass, Table};
use self::queue::Queue;
pub(crate) use self::select::Selector;
pub(crate) use self::view::View;
use crate::audience::Credentials;
use crate::ids::Row;
use crate::simd::{Kernels, prefetch};
use crate::slots::{Slot, SlotSet, slots};
use crate::world::{Survey, World};
use crate::{LeaveReason, NetId, ScannedRegions, ViewerId};

/// What a viewer reads during one tick.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(crate) world: &'a World,
    pub(crate) now: Duration,
    pub(crate) kernels: Kernels,
    pub(crate) authorizer: Option<&'a Authorizer>,
    /// Of the viewer whose turn it is.
    pub(crate) memos: &'a Memos,
    /// Whether every viewer re-tests all that it holds.
    pub(crate) revalidate: bool,
}

/// What one tick decided for one viewer.
#[derive(Debug, Default)]
pub(crate) struct Verdict {
    /// The flags of the entities that were held when the tick began, block by block.
    surveys: Vec<Survey>,
    surveyed: usize,
    pub(crate) had_pass: bool,
    /// Whether everything held was re-tested.
    pub(crate) revalidated: bool,
    /// The viewer's credentials at the last tick.
    pub(crate) former_credentials: Credentials,
    /// Held entities that something may have happened to, other than a move.
    pub(crate) in_the_news: Vec<Slot>,
    /// Those that changed carrier, carriers first.
    pub(crate) boarded: Vec<Slot>,
    /// Passengers first. They keep their slots until [`Interest::release`], so that this tick's bytes
    /// can name them.
    pub(crate) leaves: Vec<(Slot, LeaveReason)>,
    pub(crate) leaving: SlotSet,
    pub(crate) despawning: SlotSet,
    /// Those that enter, carriers first.
    pub(crate) entrants: Vec<Entrant>,
    pub(crate) entering: SlotSet,
    /// Those that should, until [`Interest::admit`] has dealt with them.
    candidates: Vec<Entrant>,
    missing_carriers: Vec<Row>,
    /// The net ids of despawned leavers that another entity has taken. Sorted.
    reused_net_ids: Vec<NetId>,
    /// Those that would enter now, but that one of these net ids, their own or a carrier's, has to leave first.
    pub(crate) postponed: Vec<Row>,
    /// After a pass: each slot's relevance key, which is lower for the more relevant, or infinity.
    pub(crate) keys: Vec<f32>,
    /// After a pass: each slot's squared distance from the pawn.
    pub(crate) distances_squared: Vec<f32>,
}

impl Verdict {
    #[inline]
    pub(crate) fn surveys(&self) -> &[Survey] {
        &self.surveys[..self.surveyed]
    }

    /// Whether anything that it may now see is as good as revealed, for a viewer with these credentials.
    #[inline]
    fn widens_to(&self, credentials: &Credentials) -> bool {
        credentials.clearance & !self.former_credentials.clearance != 0
    }

    #[inline]
    fn begin(&mut self, former_credentials: Credentials) {
        self.former_credentials = former_credentials;

        self.in_the_news.clear();
        self.boarded.clear();
        self.leaves.clear();
        self.leaving.clear();
        self.despawning.clear();
        self.entrants.clear();
        self.entering.clear();
        self.reused_net_ids.clear();
        self.postponed.clear();
    }

    #[inline]
    fn leave(&mut self, slot: Slot, reason: LeaveReason) {
        self.leaves.push((slot, reason));
        self.leaving.insert(slot);
        if reason == LeaveReason::Despawned {
            self.despawning.insert(slot);
        }
        if let Some(key) = self.keys.get_mut(slot.index()) {
            *key = f32::INFINITY;
        }
    }
}

/// Working space that viewers take turns with.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    eyes: Vec<Eye>,
    table: Table,
}

/// One viewer's interest in the world.
#[derive(Debug)]
pub(crate) struct Interest {
    pub(crate) held: Held,
    pub(crate) identity: Identity,
    pub(crate) next_pass: u64,
    /// Whether entrants that pacing turned away are waiting.
    pub(crate) backlog: bool,
    queue: Queue,
    /// By class.
    buckets: Vec<Bucket>,
    pub(crate) view: View,
    pub(crate) scanned: Vec<ScannedRegions>,
}

impl Interest {
    pub(crate) fn new(viewer: ViewerId, view: View, classes: usize) -> Self {
        Self {
            held: Held::default(),
            identity: Identity::of_nobody(viewer),
            next_pass: 0,
            backlog: false,
            queue: Queue::default(),
            buckets: vec![Bucket::default(); classes],
            view,
            scanned: Vec::new(),
        }
    }

    /// Decides who leaves and who should enter. `admitting` is whether anyone could enter just now.
    #[inline]
    pub(crate) fn update(
        &mut self,
        frame: &Frame<'_>,
        admitting: bool,
        scratch: &mut Scratch,
        verdict: &mut Verdict,
    ) {
        frame.memos.forget();
        verdict.begin(self.identity.credentials);
        verdict.revalidated = self.refresh_identity(frame.world) | frame.revalidate;
        self.survey(frame, verdict);

        let tick = frame.world.tick;
        let wanted = std::mem::take(&mut self.view.wants_pass)
            || self.gained_possessions(frame)
            || !verdict.boarded.is_empty();
        let catching_up = self.backlog && admitting && self.held.vacancy().is_some();
        verdict.had_pass = wanted
            || tick >= self.next_pass
            || (frame.world.debuts.has_ambush() && self.is_ambushed(frame, &mut scratch.eyes))
            || (catching_up && !self.call_waiters(frame, &mut scratch.eyes, &mut verdict.candidates));
        if verdict.had_pass {
            verdict.candidates.clear();
            self.next_pass = next_pass(frame.world, self.identity.beat(tick));
            self.queue.clear();
            self.scanned.clear();
            self.look(frame.world, &mut scratch.eyes);
            let lens = Lens::new(frame, &self.identity, &self.view, &scratch.eyes);
            // A debut may come from anywhere in the order, and every candidate's carriers are kept.
            let needs_all = frame.world.has_had_passengers
                || self.queue.expects_debuts(frame.world)
                || verdict.widens_to(&self.identity.credentials);
            let intake = if needs_all { usize::MAX } else { self.intake(frame.world, verdict) };
            Pass::new(&lens, &mut self.held, &mut scratch.table, verdict, &mut self.scanned)
                .run(&mut self.buckets, intake);
            let waiting: usize = self.buckets.iter().map(|bucket| bucket.waiting).sum();
            self.queue.is_partial = waiting > 0;
            self.held.reserve(self.held.len() - verdict.leaves.len() + verdict.candidates.len() + waiting);
        } else {
            self.test_newcomers(frame, &mut scratch.eyes, &mut verdict.candidates);
        }
    }

    #[inline]
    pub(crate) fn expects_pass(&self, world: &World) -> bool {
        world.tick >= self.next_pass
    }

    #[inline]
    pub(crate) fn prefetch(&self, pass: bool) {
        self.held.prefetch(pass);
        prefetch(self.buckets.as_slice());
        if pass {
            prefetch(self.scanned.as_slice());
        }
    }

    #[inline]
    pub(crate) fn prefetch_queue(&self) {
        prefetch(self.queue.next_up());
        self.held.prefetch_ledgers();
    }

    /// Follows [`prefetch_queue`](Self::prefetch_queue).
    #[inline]
    pub(crate) fn prefetch_waiters(&self, world: &World) {
        for row in self.queue.next_up().iter().map(|waiter| waiter.entity.row()) {
            world.prefetch_candidate(row);
            self.held.prefetch_slot_of(row);
        }
    }

    /// Finds where the viewer looks from in this tick.
    #[inline]
    pub(crate) fn look(&self, world: &World, eyes: &mut Vec<Eye>) {
        let pawn = self.identity.credentials.pawn.map(|pawn| world.anchors[pawn.index()]);
        self.view.look(pawn, world.config.interest.camera_reach, eyes);
    }

    /// Empties the slots of this tick's leavers. With `cool`, they stay unused until they are thawed.
    #[inline]
    pub(crate) fn release(&mut self, verdict: &Verdict, cool: bool) {
        for &(slot, _) in &verdict.leaves {
            self.held.remove(slot, cool);
        }
    }

    /// Catches up with the pawn and the view, and says whether everything held must be re-tested.
    #[inline]
    fn refresh_identity(&mut self, world: &World) -> bool {
        let pawn = self.identity.credentials.pawn;
        if !self.view.changed && !pawn.is_some_and(|pawn| world.motion.has_news(pawn)) {
            return false;
        }
        self.view.changed = false;
        let before = self.identity;
        self.identity = Identity::of(before.viewer, &self.view, world);
        self.view.scope = self.identity.scope;
        let teleported = pawn.is_some_and(|pawn| world.traits[pawn.index()].displaced_at == world.tick);
        self.view.wants_pass |= teleported || self.identity != before;
        std::mem::take(&mut self.view.wants_revalidation) || self.identity != before
    }

    /// Reads the flags of everything held, and lets go at once of what is gone or no longer authorized.
    #[inline]
    fn survey(&mut self, frame: &Frame<'_>, verdict: &mut Verdict) {
        verdict.surveyed = self.held.blocks().len();
        if verdict.surveys.len() < verdict.surveyed {
            verdict.surveys.resize(verdict.surveyed, Survey::default());
        }
        for (index, (block, survey)) in self.held.blocks().iter().zip(&mut verdict.surveys).enumerate() {
            frame.world.motion.survey(frame.kernels, &block.rows, block.occupied, survey);
            for slot in slots(index, if verdict.revalidated { block.occupied } else { survey.news() }) {
                verdict.in_the_news.push(slot);
            }
        }
        if !verdict.in_the_news.is_empty() {
            self.follow_news(frame, verdict);
        }
    }

    fn follow_news(&mut self, frame: &Frame<'_>, verdict: &mut Verdict) {
        let world = frame.world;
        for index in 0..verdict.in_the_news.len() {
            let (slot, row) = (verdict.in_the_news[index], self.held.row(verdict.in_the_news[index]));
            if !verdict.revalidated && frame.authorizer.is_none() && world.bulletin(row).is_some() {
                continue;
            }
            let demoted = || world.traits[row.index()].marker_only.then_some(LeaveReason::OutOfView);
            if let Some(reason) = self.identity.must_drop(frame, row, verdict.revalidated).or_else(demoted) {
                self.drop_now(world, slot, reason, verdict);
                let net_id = world.net_ids[row.index()];
                verdict
                    .reused_net_ids
                    .extend(world.find(net_id).filter(|heir| heir.row() != row).map(|_| net_id));
            } else if world.has_had_passengers && world.traits[row.index()].boarded_at == world.tick {
                verdict.boarded.push(slot);
            }
        }
        verdict.reused_net_ids.sort_unstable();
    }

    /// Lets go of an entity without waiting for a pass, and of whatever rides it.
    fn drop_now(&mut self, world: &World, slot: Slot, reason: LeaveReason, verdict: &mut Verdict) {
        if verdict.leaving.contains(slot) {
            return;
        }
        let mut next = verdict.leaves.len();
        verdict.leave(slot, reason);
        while let Some(&(slot, _)) = verdict.leaves.get(next) {
            next += 1;
            if let Some(class) = self.held.counted_as(slot) {
                self.buckets[class.index()].taken -= 1;
            }
            for slot in
                world.passengers.members(self.held.row(slot)).iter().filter_map(|&row| self.held.slot_of(row))
            {
                if !verdict.leaving.contains(slot) {
                    verdict.leave(slot, LeaveReason::OutOfView);
                }
            }
        }
    }

    /// One that the viewer may not see doesn't count, or the timing of the pass would give it away.
    #[inline]
    fn gained_possessions(&self, frame: &Frame<'_>) -> bool {
        let Some(player) = self.identity.credentials.player else { return false };
        let (world, gifts) = (frame.world, &frame.world.changed_owners);
        let from_first = &gifts[gifts.partition_point(|&(owner, _)| owner < player)..];
        from_first
            .iter()
            .take_while(|&&(owner, _)| owner == player)
            .any(|&(_, row)| world.bodies[row.index()].alive && self.identity.may_see(frame, row))
    }
}

/// Spreads passes evenly over the ticks, also when they don't divide the tick rate.
fn next_pass(world: &World, beat: u64) -> u64 {
    let (ticks, passes) = (u64::from(world.config.tick_rate), u64::from(world.config.interest.pass_rate));
    let phase = beat * passes % ticks;
    world.tick + (ticks - phase).div_ceil(passes)
}
