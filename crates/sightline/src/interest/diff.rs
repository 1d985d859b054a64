//! What one tick decides for one viewer.

use super::buckets::Buckets;
use super::profile::Requests;
use super::{Entrant, Held, Identity};
use crate::audience::Credentials;
use crate::ids::{NetId, Row};
use crate::publish::{BlockSummary, Frame};
use crate::sight::Sightings;
use crate::slots::{Slot, SlotSet, slots};
use crate::wire::LeaveReason;
use crate::world::World;

#[derive(Debug, Default)]
pub(crate) struct InterestDiff {
    /// The summaries of the entities that were held when the tick began, block by block.
    summaries: Vec<BlockSummary>,
    summarised: usize,
    /// Whether this tick has a pass. Until `Interest::update` has decided, whether one was requested.
    pub(crate) had_pass: bool,
    /// Whether everything held was re-tested.
    pub(crate) revalidated: bool,
    /// The viewer's credentials at the last tick.
    pub(crate) former_credentials: Credentials,
    /// The clearance of its sight then.
    former_clearance: u64,
    /// Held entities that something may have happened to, other than a move.
    pub(crate) with_news: Vec<Slot>,
    /// Those that have gone behind walls or come out, whether or not they are held.
    pub(crate) sightings: Sightings,
    /// Those that changed carrier, carriers first.
    pub(crate) boarded: Vec<Slot>,
    /// Passengers first. They keep their slots until the tick ends, so that this tick's bytes
    /// can name them.
    pub(crate) leaves: Vec<(Slot, LeaveReason)>,
    pub(crate) leaving: SlotSet,
    pub(crate) despawning: SlotSet,
    /// Those that enter, carriers first.
    pub(crate) entrants: Vec<Entrant>,
    pub(crate) entering: SlotSet,
    /// Those that should enter, until admission has dealt with them.
    pub(super) candidates: Vec<Entrant>,
    /// The net ids of despawned leavers that another entity has taken. Sorted.
    pub(super) reused_net_ids: Vec<NetId>,
    /// Those whose enter waits a tick, because their net id or a carrier's is in `reused_net_ids`.
    pub(crate) postponed: Vec<Row>,
    /// After a pass: each slot's relevance key, which is lower for the more relevant, or infinity.
    pub(crate) keys: Vec<f32>,
    /// After a pass: each slot's squared distance from the pawn.
    pub(crate) distances_squared: Vec<f32>,
}

impl InterestDiff {
    pub(crate) fn summaries(&self) -> &[BlockSummary] {
        &self.summaries[..self.summarised]
    }

    /// Whether this sight has a clearance that the former lacked, so any entity may be newly visible.
    pub(super) fn widens_to(&self, sight: &Credentials) -> bool {
        sight.clearance & !self.former_clearance != 0
    }

    /// Begins a viewer's tick, with the summaries of all that it holds.
    #[inline]
    pub(crate) fn begin(&mut self, frame: &Frame<'_>, held: &Held, former: &Identity, requests: Requests) {
        (self.had_pass, self.revalidated) = (requests.pass, requests.revalidate);
        (self.former_credentials, self.former_clearance) = (former.credentials, former.sight.clearance);
        self.summarised = held.blocks().len();
        self.with_news.clear();
        self.sightings.covered.clear();
        self.sightings.uncovered.clear();
        self.boarded.clear();
        self.leaves.clear();
        self.leaving.clear();
        self.despawning.clear();
        self.entrants.clear();
        self.entering.clear();
        self.reused_net_ids.clear();
        self.postponed.clear();

        if self.summaries.len() < self.summarised {
            self.summaries.resize(self.summarised, BlockSummary::default());
        }
        for (index, (block, summary)) in held.blocks().iter().zip(&mut self.summaries).enumerate() {
            frame.summaries().gather(frame.kernels, &block.rows, block.occupied, &mut summary.0);
            for slot in slots(index, if requests.revalidate { block.occupied } else { summary.news() }) {
                self.with_news.push(slot);
            }
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, slot: Slot, reason: LeaveReason) {
        self.leaves.push((slot, reason));
        self.leaving.insert(slot);
        if reason == LeaveReason::Despawned {
            self.despawning.insert(slot);
        }
        if let Some(key) = self.keys.get_mut(slot.index()) {
            *key = f32::INFINITY;
        }
    }

    /// Lets go of an entity without waiting for a pass, and of whatever rides it.
    pub(super) fn evict(
        &mut self,
        world: &World,
        held: &Held,
        buckets: &mut Buckets,
        slot: Slot,
        reason: LeaveReason,
    ) {
        let mut next = self.leaves.len();
        if !self.leaving.contains(slot) {
            self.leave(slot, reason);
        }
        while let Some(&(slot, _)) = self.leaves.get(next) {
            next += 1;
            held.counted_as(slot).into_iter().for_each(|class| buckets[class].taken -= 1);
            for slot in held.passengers(world, slot) {
                if !self.leaving.contains(slot) {
                    self.leave(slot, LeaveReason::OutOfView);
                }
            }
        }
    }
}
