//! Choosing which poses go when the byte budget can't carry all that are due.
//!
//! A cursor goes round the slots and takes what is due, so the longest-waiting go first without any sorting.
//! A round is two laps. Each has half of the slots, and both have the most relevant.

use std::collections::VecDeque;

use super::Outgoing;
use super::block_acks::Plan;
use crate::interest::{Held, Selector};
use crate::simd::prefetch;
use crate::slots::{BLOCK, Slot, lowest, slots};
use crate::time::Tick;

/// One in this many is among the most relevant.
const FAVOURED_ONE_IN: usize = 4;
/// A wait is rounded up to a multiple of about this fraction of itself, so that a long one seldom changes.
const GRADES: usize = 8;
/// In ticks.
const LONGEST_WAIT: usize = u8::MAX as usize;
/// At most. Being favoured only shortens a wait, so it need not follow every pass.
const RANKINGS_PER_SECOND: u64 = 2;
const HALVES: [u64; 2] = [u32::MAX as u64, !(u32::MAX as u64)];
/// A cursor is its laps so far times this, plus a slot.
const LAP: u64 = 1 << 16;
const ROUND: u64 = 2 * LAP;

#[derive(Debug, Default)]
pub(super) struct Rationing {
    /// By block.
    favoured: Vec<u64>,
    ranked_until: Tick,
    cursor: u64,
    /// The low bits of the cursor as each tick began, for the last round, and for as long as poses have waited.
    recent: VecDeque<u32>,
    holdback: u8,
    /// The longest wait since `holdback` was last needed in full, and when that was.
    longest_wait: u8,
    needed_at: Tick,
    pawn_sent_at: Tick,
    /// How many long poses the last tick sent.
    long_poses: usize,
}

impl Rationing {
    pub(super) fn prefetch(&self) {
        prefetch(self.favoured.as_slice());
        [self.recent.front(), self.recent.back()].into_iter().flatten().for_each(prefetch);
    }

    /// The slots that the next tick is likely to send in the long form, as far as the cursor's block goes.
    pub(super) fn next_long_poses(&self, held: &Held) -> impl Iterator<Item = Slot> {
        let (lap, slot) = (self.cursor / LAP, Slot(self.cursor as u16));
        let occupied = held.blocks().get(slot.block()).map_or(0, |block| block.occupied);
        slots(slot.block(), occupied & self.in_lap(lap, slot)).take(self.long_poses)
    }

    /// The slots of a lap, from one of them to the end of its block.
    fn in_lap(&self, lap: u64, from: Slot) -> u64 {
        let favoured = self.favoured.get(from.block()).copied().unwrap_or(0);
        (HALVES[lap as usize % 2] | favoured) & u64::MAX << from.lane()
    }

    pub(super) fn pawn_sent_at(&self) -> Tick {
        self.pawn_sent_at
    }

    /// Notes what this tick's datagrams carried.
    pub(super) fn note_sent(&mut self, plans: &[Plan], pawn: Option<Slot>, tick: Tick) {
        if pawn.is_some_and(|pawn| Plan::has_chosen(plans, pawn)) {
            self.pawn_sent_at = tick;
        }
        let long = plans.iter().map(|plan| plan.chosen & !plan.short).filter(|&bits| bits != 0);
        self.long_poses = long.map(|bits| bits.count_ones() as usize).sum();
    }

    /// After a pass, picks the most relevant slots, which are in both laps. Says whether it was time to.
    pub(super) fn rank(&mut self, outgoing: &Outgoing<'_>, selector: &mut Selector) -> bool {
        let Outgoing { frame, held, diff, .. } = outgoing;
        if frame.tick < self.ranked_until {
            return false;
        }
        self.ranked_until = frame.tick + frame.second() / RANKINGS_PER_SECOND + 1;
        let net_id_at = |at: usize| frame.world.net_id_at(held.row(Slot(at as u16)));
        selector.select(frame.kernels, &diff.keys, held.len().div_ceil(FAVOURED_ONE_IN), net_id_at);
        self.favoured.clone_from(&selector.chosen);
        true
    }

    /// Chooses from the cursor on, for as long as `take` does. That is offered some slots of a block, and
    /// returns the lowest of them that fit. Returns where the cursor ends, or `None` if nothing is left.
    pub(super) fn choose(
        &self,
        plan: &mut [Plan],
        mut take: impl FnMut(usize, &Plan, u64) -> u64,
    ) -> Option<u64> {
        let mut cursor = self.cursor;
        while cursor < self.cursor + ROUND + BLOCK as u64 {
            let (lap, slot) = (cursor / LAP, Slot(cursor as u16));
            let Some(plan) = plan.get_mut(slot.block()) else {
                cursor = (lap + 1) * LAP;
                continue;
            };
            let offered = plan.unchosen() & self.in_lap(lap, slot);
            let taken = if offered == 0 { 0 } else { take(slot.block(), plan, offered) };
            plan.choose(taken);
            let first_left = lowest(offered & !taken, 1).trailing_zeros();
            cursor += u64::from(first_left) - slot.lane() as u64;
            if taken != offered {
                return Some(cursor);
            }
        }
        None
    }

    /// How many ticks after its turn a pose may be sent, if this tick's choice ends at `cursor`. Each change
    /// makes every entity ease to another lag, so it falls only when it has long been more than enough.
    pub(super) fn holdback(&self, cursor: Option<u64>, tick: Tick, tick_rate: u32) -> u8 {
        let wait = self.wait(cursor);
        let is_outdated = tick - self.needed_at > u64::from(self.holdback) + u64::from(tick_rate) / 2;
        wait.max(if is_outdated { self.longest_wait } else { self.holdback })
    }

    pub(super) fn has_moved_to(&self, cursor: Option<u64>) -> bool {
        cursor != Some(self.cursor)
    }

    /// Ends a tick whose choice ended at `cursor`.
    pub(super) fn advance(&mut self, cursor: Option<u64>, tick: Tick, holdback: u8) {
        let wait = self.wait(cursor);
        if std::mem::replace(&mut self.holdback, holdback) != holdback || wait == holdback {
            (self.needed_at, self.longest_wait) = (tick, 0);
        } else {
            self.longest_wait = self.longest_wait.max(wait);
        }
        let Some(cursor) = cursor else { return self.recent.clear() };
        self.recent.reserve_exact(LONGEST_WAIT + 1 - self.recent.len());
        self.recent.push_back(std::mem::replace(&mut self.cursor, cursor) as u32);
        while self.recent.len() > LONGEST_WAIT
            || self.recent.get(1).is_some_and(|&then| is_lapped(then, cursor))
        {
            self.recent.pop_front();
        }
    }

    /// How late the oldest pose that is left will be on the next tick. It fell due after the cursor last passed it.
    fn wait(&self, cursor: Option<u64>) -> u8 {
        let Some(cursor) = cursor else { return 0 };
        let lapped = (0..self.recent.len()).take_while(|&at| is_lapped(self.recent[at], cursor)).count();
        let wait = self.recent.len() - lapped + 1;
        let finer = (wait.next_power_of_two() / GRADES).saturating_sub(1);
        ((wait + finer) & !finer).min(LONGEST_WAIT) as u8
    }
}

/// Whether the cursor has gone a whole round since it stood at `then`.
fn is_lapped(then: u32, cursor: u64) -> bool {
    u64::from((cursor as u32).wrapping_sub(then)) >= ROUND
}
