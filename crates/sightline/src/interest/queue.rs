//! The best of the entrants that pacing has turned away, so that they can enter without another pass.

use super::entrant::Rank;
use super::{Entrant, InterestDiff};
use crate::ids::{ClassId, Entity};
use crate::slots::MAX_SLOTS;
use crate::time::Tick;
use crate::world::World;

/// If more should enter than this, a pass finds the rest when the queue runs out.
const MAX_WAITERS: usize = 1024;
/// Extra waiters, to make up for those that may no longer enter when their turn comes.
const SPARE: usize = 4;
/// Room for more than this is needed only on joining or teleporting.
const USUAL_CAPACITY: usize = 128;
/// For this many ticks in a row urgent enters may take every enter, and then one of the others gets its turn.
const MAX_URGENT_STREAK: u8 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Waiter {
    rank: Rank,
    pub(super) entity: Entity,
    /// The class in whose budget a place is kept for it.
    pub(super) bucket: Option<ClassId>,
}

#[derive(Debug)]
pub(super) struct Queue {
    /// The best is last.
    waiters: Vec<Waiter>,
    /// Their events are held over for one tick.
    postponed_urgent: Vec<Entity>,
    /// How many the next tick may be able to admit. Only so many are tested again.
    expected_enters: u32,
    /// How many have entered since the last pass, and how many did before it if bytes were short.
    entered: u32,
    afforded: u32,
    was_refused: bool,
    /// Some that should enter are not listed.
    pub(super) is_partial: bool,
    /// For how many ticks all enters have been urgent, while others waited.
    urgent_streak: u8,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            waiters: Vec::new(),
            postponed_urgent: Vec::new(),
            expected_enters: u32::MAX,
            entered: 0,
            afforded: u32::MAX,
            was_refused: false,
            is_partial: false,
            urgent_streak: 0,
        }
    }
}

impl Queue {
    pub(super) fn has_backlog(&self) -> bool {
        self.is_partial || !self.waiters.is_empty()
    }

    pub(super) fn expected_enters(&self, world: &World) -> usize {
        (self.expected_enters as usize).min(pace(world))
    }

    /// How many are worth keeping, to last until the pass on tick `next_pass`.
    #[inline]
    pub(super) fn capacity(&self, world: &World, next_pass: Tick) -> usize {
        let per_tick = self.expected_enters(world).max(pace(world).min(3)).min(MAX_WAITERS);
        let ticks = (next_pass - world.tick) as usize + 1;
        // The last tick before that pass takes more from the queue than can enter.
        let affordable = (self.afforded as usize).saturating_add(per_tick);
        ((per_tick * ticks).min(affordable) + SPARE).min(MAX_WAITERS).max(self.waiters.len())
    }

    /// How many candidates a tick has use for, to admit, to keep and to postpone.
    pub(super) fn intake(&self, world: &World, next_pass: Tick, diff: &InterestDiff) -> usize {
        self.expected_enters(world)
            .saturating_add(self.capacity(world, next_pass) + diff.reused_net_ids.len())
    }

    pub(super) fn expects_urgent(&self, world: &World) -> bool {
        !world.urgent.rows().is_empty() || !self.postponed_urgent.is_empty()
    }

    /// Marks those that go ahead of the others, or their events would be lost. To a viewer whose clearance
    /// `has_widened`, any may be new.
    pub(super) fn mark_urgent(&mut self, world: &World, has_widened: bool, entrants: &mut [Entrant]) {
        if (has_widened || self.expects_urgent(world)) && self.urgent_streak < MAX_URGENT_STREAK {
            self.postponed_urgent.sort_unstable();
            for entrant in entrants {
                entrant.is_urgent = world.urgent.rows().binary_search(&entrant.row).is_ok()
                    || (has_widened && world.events.is_about(entrant.row))
                    || self.postponed_urgent.binary_search(&world.handle(entrant.row)).is_ok();
            }
        }
        self.postponed_urgent.clear();
    }

    /// Adds one that waits for its net id, or a carrier's, to leave.
    pub(super) fn postpone(&mut self, world: &World, entrant: &Entrant) {
        self.postponed_urgent.extend(entrant.is_urgent.then(|| world.handle(entrant.row)));
        self.add(world, &[*entrant], usize::MAX);
    }

    /// Learns from a tick's enters. What a byte budget will afford can only be guessed from what it has.
    pub(super) fn learn(&mut self, world: &World, entered: usize, postponed: usize, unaffordable: bool) {
        (self.entered, self.was_refused) = (self.entered + entered as u32, self.was_refused || unaffordable);
        let former = self.expected_enters(world);
        let guess = match (unaffordable, self.afforded) {
            (true, _) => (former.min(MAX_WAITERS) * 3 / 4).max(entered + 1),
            (false, u32::MAX) => 2 * former.min(MAX_SLOTS).max(entered) + 1,
            (false, _) => (3 * former.min(MAX_SLOTS)).div_ceil(2).max(entered + 1),
        };
        self.expected_enters = (guess + postponed) as u32;
    }

    /// Follows a tick in which some entered and others still wait.
    pub(super) fn count_urgent_streak(&mut self, entered: &[Entrant]) {
        let all_urgent = entered.iter().all(|entrant| entrant.is_urgent);
        self.urgent_streak = if all_urgent { self.urgent_streak.saturating_add(1) } else { 0 };
    }

    /// Adds entrants, which are in order, and keeps the best `capacity` of all.
    pub(super) fn add(&mut self, world: &World, entrants: &[Entrant], capacity: usize) {
        self.waiters.reserve(entrants.len());
        for entrant in entrants.iter().rev() {
            let waiter =
                Waiter { rank: entrant.rank(), entity: world.handle(entrant.row), bucket: entrant.bucket() };
            // Most go at the end or close to it.
            let better = self.waiters.iter().rev().take_while(|other| other.rank < waiter.rank).count();
            self.waiters.insert(self.waiters.len() - better, waiter);
        }
        let excess = self.waiters.len().saturating_sub(capacity);
        self.is_partial |= excess > 0;
        self.waiters.drain(..excess);
    }

    pub(super) fn remove(&mut self, entity: Entity) -> Option<Waiter> {
        let at = self.waiters.iter().position(|waiter| waiter.entity == entity)?;
        Some(self.waiters.remove(at))
    }

    pub(super) fn pop(&mut self) -> Option<Waiter> {
        self.waiters.pop()
    }

    /// Begins a pass.
    #[inline]
    pub(super) fn clear(&mut self) {
        let entered = std::mem::take(&mut self.entered);
        self.afforded = if std::mem::take(&mut self.was_refused) { entered } else { u32::MAX };
        self.waiters.clear();
        self.is_partial = false;
    }

    /// Forgets what it has learned of the pace, once nobody waits.
    #[inline]
    pub(super) fn reset(&mut self) {
        (self.expected_enters, self.afforded, self.was_refused, self.urgent_streak) =
            (u32::MAX, u32::MAX, false, 0);
        if self.waiters.capacity() > USUAL_CAPACITY {
            self.waiters = Vec::new();
        }
    }

    /// Those that are likely to be dequeued in the next tick.
    pub(super) fn next_up(&self) -> &[Waiter] {
        &self.waiters[self.waiters.len().saturating_sub(SPARE.min(self.expected_enters as usize))..]
    }
}

/// The most enters in a tick.
#[inline]
pub(super) fn pace(world: &World) -> usize {
    match world.config.streaming.enters_per_tick {
        0 => usize::MAX,
        pace => pace as usize,
    }
}
