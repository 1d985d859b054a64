//! How many bytes one viewer may be sent, and which class of traffic gets them.
//!
//! Three limits apply at once. A sliding window keeps the budget over any one second, exactly. Credit, earned
//! a tick at a time, spreads the bytes evenly within that second. And classes that are waiting are served
//! in proportion to their shares, so none starves, and what one leaves goes to the others.

use std::collections::VecDeque;
use std::time::Duration;

use super::traffic::{Entitlement, TABLE, Traffic};
use crate::simd::prefetch;

/// Credit is earned at this share of the budget, so that a second with one tick too many still fits.
const PACE: f64 = 0.96;
/// The share of the window that only what can't wait may use.
const RESERVE: f64 = 0.015;
/// The pawn's datagram goes on every tick if that takes no more than this share.
const PAWN_SHARE: f64 = 0.75;
/// The most that a reliable message adds around its records.
const MESSAGE_OVERHEAD: usize = 3;
/// A datagram smaller than this is mostly header, so a tiny budget saves up for one.
const WORTHWHILE_DATAGRAM: f64 = 48.0;
/// An item that has found no room in the window for this long never will.
const STUCK_TIMEOUT: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, Default)]
struct ClassState {
    /// Its bytes so far, over its share.
    served: f64,
    /// Whether it was refused something in this tick, and in the last.
    is_waiting: bool,
    was_waiting: bool,
    /// Since when it has been refused everything.
    stuck_since: Option<Duration>,
}

#[derive(Debug, Default)]
pub(super) struct ByteBudget {
    per_second: usize,
    tick_rate: usize,
    /// The credit that a tick earns, and the most that can be saved up.
    income: f64,
    max_credit: f64,
    /// What the window keeps for what can't wait.
    reserve: usize,
    /// `None` before the first tick.
    now: Option<Duration>,
    credit: f64,
    /// What was overdrawn. It is repaid a part at a time, so that the rest keeps flowing.
    debt: f64,
    /// What each tick keeps for the pawn's datagram, and how much of that this one still has.
    floor: usize,
    kept: usize,
    /// The earlier ticks of the last second. None counts as less than the floor, so as the window slides it
    /// always has room for the pawn.
    window: VecDeque<(Duration, usize)>,
    in_window: usize,
    spent: usize,
    classes: [ClassState; TABLE.len()],
}

impl ByteBudget {
    /// Begins a tick. The pawn's datagram gets the first of `pawn_sizes` that is affordable, or nothing.
    pub(super) fn begin(&mut self, per_second: u32, now: Duration, tick_rate: u32, pawn_sizes: &[usize]) {
        self.tick_rate = tick_rate as usize;
        let elapsed = self.slide(now);
        self.resize(per_second as usize);
        let affordable = pawn_sizes.iter().find(|&&size| self.affords_floor(size));
        self.floor = affordable.copied().unwrap_or(0);
        self.kept = self.floor;

        self.debt -= self.credit.min(0.0);
        let earned = PACE * self.per_second as f64 * elapsed;
        let saved = self.credit.max(0.0) + earned;
        let instalment = earned * (0.5 + self.debt / self.per_second as f64).min(1.0);
        let repaid = instalment.max(saved - self.max_credit).min(self.debt);
        (self.debt, self.credit) = (self.debt - repaid, (saved - repaid).min(self.max_credit));

        // A class that had nothing to send has no claim to what it didn't use.
        let waiting = self.classes.iter().filter(|state| state.is_waiting);
        let least = waiting.map(|state| state.served).fold(f64::INFINITY, f64::min);
        for state in &mut self.classes {
            state.served = (state.served - least).max(0.0);
            state.was_waiting = std::mem::take(&mut state.is_waiting);
            state.stuck_since = state.stuck_since.filter(|_| state.was_waiting);
        }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        let ends = [self.window.front(), self.window.get(1), self.window.back()];
        ends.into_iter().flatten().for_each(prefetch);
    }

    /// Whether this much could be kept for the pawn's datagram on every tick.
    pub(super) fn affords_floor(&self, size: usize) -> bool {
        size as f64 <= PAWN_SHARE * self.income
    }

    /// What is kept for the pawn's datagram on every tick. It is 0 if the budget is too small for one.
    pub(super) fn floor(&self) -> usize {
        self.floor
    }

    /// Whether a class could send something just now. If not, it is taken to be waiting.
    pub(super) fn has_turn(&mut self, class: Traffic) -> bool {
        self.has_turn_for(class, 0.0)
    }

    /// The same, but it waits for as long as credit can be saved up, since a batch is cheaper than single items.
    pub(super) fn has_turn_for_batch(&mut self, class: Traffic) -> bool {
        self.has_turn_for(class, self.batch())
    }

    /// A guess, before the next tick begins.
    pub(super) fn expects_batch(&self) -> bool {
        self.credit + self.income > self.floor as f64 + self.batch()
    }

    fn batch(&self) -> f64 {
        (self.max_credit - self.income).min(WORTHWHILE_DATAGRAM)
    }

    fn has_turn_for(&mut self, class: Traffic, credit: f64) -> bool {
        let has_turn = self.credit > self.kept as f64 + credit && self.turn(class) > credit / 2.0;
        self.classes[class as usize].is_waiting |= !has_turn;
        has_turn
    }

    /// How many bytes of small items a class may send now.
    pub(super) fn allowance(&self, class: Traffic) -> usize {
        (self.turn(class).min(self.credit - self.kept as f64) as usize).min(self.room())
    }

    /// The same for a class that would take everything. Unless others are waiting, it leaves the credit that has been
    /// saved up for their bursts.
    pub(super) fn spare(&self, class: Traffic) -> usize {
        let is_contested = self.turn(class).is_finite();
        let saved = if is_contested { 0.0 } else { self.max_credit - self.income };
        self.allowance(class).min((self.credit - saved) as usize)
    }

    /// Whether an item that is larger than the allowance may go on debt. It is for a class that comes after the pawn's
    /// datagram, which may have taken more than its floor, and so can't tell how much credit it will ever see.
    pub(super) fn lends(&self, class: Traffic, size: usize) -> bool {
        self.debt == 0.0 && self.has_turn_and_room(class, size)
    }

    /// Spends what was [`spare`](Self::spare). A class that `wants_more` holds the others to their shares only if that
    /// was less than its own.
    pub(super) fn spend_spare(&mut self, class: Traffic, size: usize, wants_more: bool) {
        self.spend(class, size);
        if size > 0 {
            self.note_progress(class);
        }
        let share = TABLE[class as usize].share;
        if wants_more && size as f64 <= self.income * share / (share + TABLE[Traffic::Poses as usize].share) {
            self.note_waiting(class);
        }
    }

    pub(super) fn per_second(&self) -> usize {
        self.per_second
    }

    /// Whether it is better to send part of what is due in `bytes` than to save up.
    pub(super) fn is_worthwhile(&self, bytes: usize) -> bool {
        self.floor > 0 || bytes as f64 >= WORTHWHILE_DATAGRAM.min(self.max_credit / 2.0)
    }

    /// Whether an item may go now. One that is larger than credit ever gets goes on debt, and one that is too
    /// large ever to fit the window overdraws that.
    pub(super) fn allows(&self, class: Traffic, size: usize) -> bool {
        let (credit, most) = (self.credit - self.kept as f64, self.max_credit - self.floor as f64);
        let is_affordable =
            if size as f64 <= most { size as f64 <= credit } else { self.debt == 0.0 && credit > 0.0 };
        is_affordable && self.has_turn_and_room(class, size)
    }

    fn has_turn_and_room(&self, class: Traffic, size: usize) -> bool {
        self.turn(class) > 0.0 && (size <= self.room() || self.can_never_fit(class, size))
    }

    pub(super) fn can_never_fit(&self, class: Traffic, size: usize) -> bool {
        let stuck = self.classes[class as usize].stuck_since.zip(self.now);
        size + self.reserve + self.floor * (self.tick_rate + 1) > self.per_second
            || stuck.is_some_and(|(since, now)| now - since > STUCK_TIMEOUT && size as f64 > self.income)
    }

    /// Spends on an item if it may go now, and otherwise notes that its class is waiting.
    pub(super) fn take(&mut self, class: Traffic, size: usize) -> bool {
        let is_allowed = self.allows(class, size);
        if is_allowed {
            self.spend(class, size);
            self.note_progress(class);
        } else {
            self.note_waiting(class);
        }
        is_allowed
    }

    /// Like [`take`](Self::take), but it needs no credit while the window has room.
    pub(super) fn take_early(&mut self, class: Traffic, size: usize) -> bool {
        (size <= self.room() && self.take_now(class, size)) || self.take(class, size)
    }

    /// Like [`take`](Self::take), for an item that goes now or never. It needs no credit, and it can't wait for
    /// room, so it overdraws if it is larger than a busy tick ever has room for.
    pub(super) fn take_now(&mut self, class: Traffic, size: usize) -> bool {
        let is_oversized = (size + self.floor) as f64 > self.income && self.debt == 0.0 && self.credit > 0.0;
        let is_allowed = self.turn(class) > 0.0 && (size <= self.room() || is_oversized);
        if is_allowed {
            self.spend(class, size);
        }
        is_allowed
    }

    pub(super) fn note_progress(&mut self, class: Traffic) {
        self.classes[class as usize].stuck_since = None;
    }

    pub(super) fn note_waiting(&mut self, class: Traffic) {
        let has_turn = self.turn(class) > 0.0;
        let state = &mut self.classes[class as usize];
        state.is_waiting = true;
        state.stuck_since = state.stuck_since.or(self.now).filter(|_| has_turn);
    }

    /// Spends, whether or not the budget has it.
    pub(super) fn spend(&mut self, class: Traffic, size: usize) {
        self.classes[class as usize].served += size as f64 / TABLE[class as usize].share;
        self.credit -= size as f64;
        self.spent += size.min(self.room_for_datagrams().saturating_sub(self.kept));
    }

    /// Spends on a tick's datagrams, first from what was kept for them.
    pub(super) fn spend_on_datagrams(&mut self, size: usize) {
        let kept = std::mem::take(&mut self.kept).min(size);
        (self.credit, self.spent) = (self.credit - kept as f64, self.spent + kept);
        self.spend(Traffic::Poses, size - kept);
    }

    /// All that the window has left, but for the floors of the ticks that will fill it up.
    pub(super) fn room_for_datagrams(&self) -> usize {
        let to_come = self.tick_rate.saturating_sub(self.window.len() + 1);
        self.per_second.saturating_sub(self.in_window + self.spent + self.floor * to_come)
    }

    fn room(&self) -> usize {
        self.room_for_datagrams().saturating_sub(self.kept + self.reserve)
    }

    /// How many bytes a class may send before it is a tick ahead of another that is waiting.
    fn turn(&self, class: Traffic) -> f64 {
        let Entitlement { share, head_start } = TABLE[class as usize];
        let (mut least, mut shares) = (f64::INFINITY, share);
        for (other, state) in self.classes.iter().enumerate() {
            if other != class as usize && (state.was_waiting || state.is_waiting) {
                (least, shares) = (least.min(state.served), shares + TABLE[other].share);
            }
        }
        (least - self.classes[class as usize].served + self.income.max(2.0 * WORTHWHILE_DATAGRAM) / shares)
            * share
            + head_start * self.per_second as f64
    }

    /// Ends the last tick, and returns the seconds since it.
    fn slide(&mut self, now: Duration) -> f64 {
        // A new budget starts with all the credit that it can have.
        let Some(last) = self.now.replace(now) else {
            self.window.reserve_exact(self.tick_rate + 2);
            return 1.0;
        };
        let counted = std::mem::take(&mut self.spent).max(self.floor);
        self.in_window += counted;
        match self.window.back_mut() {
            Some((at, bytes)) if *at == last => *bytes += counted,
            _ => self.window.push_back((last, counted)),
        }
        while let Some((_, bytes)) = self.window.pop_front_if(|(at, _)| (now - *at).as_secs() >= 1) {
            self.in_window -= bytes;
        }
        (now - last).as_secs_f64()
    }

    /// A smaller budget isn't charged for what a larger one allowed, or everything would freeze for a second.
    /// A larger one forgives the debt of earlier seconds, which is what a link that has recovered needs.
    fn resize(&mut self, per_second: usize) {
        let former = std::mem::replace(&mut self.per_second, per_second);
        if per_second == former {
            return;
        }
        self.income = PACE * per_second as f64 / self.tick_rate as f64;
        self.max_credit = (2.0 * self.income.max(WORTHWHILE_DATAGRAM)).min(PACE * per_second as f64);
        self.reserve = (RESERVE * per_second as f64) as usize + MESSAGE_OVERHEAD;
        if per_second < former {
            let (floor, floors) = (self.floor, self.floor * self.tick_rate);
            let share =
                per_second.saturating_sub(floors) as f64 / former.saturating_sub(floors).max(1) as f64;
            let scale =
                |bytes: usize| floor.min(bytes) + (bytes.saturating_sub(floor) as f64 * share) as usize;
            self.window.iter_mut().for_each(|(_, bytes)| *bytes = scale(*bytes));
            self.in_window = self.window.iter().map(|&(_, bytes)| bytes).sum();
        } else {
            self.debt = self.debt.min(former as f64);
        }
    }
}
