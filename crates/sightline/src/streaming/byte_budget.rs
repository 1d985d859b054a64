//! How many bytes one viewer may be sent.
//!
//! Two limits apply at once. A sliding window keeps the budget over any one second, exactly. Credit,
//! earned a tick at a time, spreads the bytes evenly within that second and carries an overdraft on.

use std::collections::VecDeque;
use std::time::Duration;

/// While enters or markers are waiting they may take this share, and poses keep flowing in the rest.
const ENTER_SHARE: f64 = 0.75;
/// The pawn goes on every tick if that takes no more than this share, which is less than that of enters.
const PAWN_SHARE: f64 = 0.6;
/// The most that a reliable message adds around its records.
const MESSAGE_FRAME: usize = 4;
/// A datagram smaller than this is mostly header, so a tight budget saves up for one.
const WORTHWHILE_DATAGRAM: f64 = 48.0;
/// At a very low tick rate, evenness is not worth more of the budget than this share.
const MAX_HEADROOM: f64 = 0.1;

#[derive(Debug, Default)]
pub(crate) struct ByteBudget {
    per_second: usize,
    /// What may be spent in one second on things that can wait.
    ceiling: usize,
    credit: f64,
    max_credit: f64,
    /// What a tick earns.
    income: f64,
    enter_credit: f64,
    /// Whether an enter of this tick has paid for the message around it.
    framed: bool,
    /// Room that poses leave in the window for an enter that didn't fit.
    awaited: usize,
    /// Room that everything else leaves in the window for the pawn's next poses.
    kept_for_pawn: usize,
    /// Credit that has been lost to its cap for as long as poses have been stuck.
    wasted: f64,
    /// Poses had the credit to go and still could not, so enters pause until they have gone.
    poses_first: bool,
    /// How many bytes more enters have had than markers, for as long as a marker has been long overdue.
    enters_lead: usize,
    /// Enters pause until markers have caught up with them, so that a long queue doesn't let markers expire.
    markers_first: bool,
    window: VecDeque<(Duration, usize)>,
    in_window: usize,
    refilled_at: Option<Duration>,
}

impl ByteBudget {
    /// A larger budget forgives the debt of earlier seconds, which is what a link that has recovered needs.
    pub(crate) fn set_per_second(&mut self, per_second: u32) {
        if per_second as usize > self.per_second {
            let floor = -(self.in_window as f64);
            (self.credit, self.enter_credit) = (self.credit.max(floor), self.enter_credit.max(floor));
        }
        self.per_second = per_second as usize;
    }

    /// Begins a tick, for a viewer that holds `held` entities. Poses are `stuck` if some were due in
    /// the last tick and none went but the pawn's.
    pub(crate) fn refill(&mut self, now: Duration, tick_rate: u32, held: usize, stuck: bool) {
        self.poses_first = stuck && self.credit >= self.worthwhile() && self.awaited == 0;
        while let Some((_, bytes)) =
            self.window.pop_front_if(|(at, _)| now.saturating_sub(*at).as_secs() >= 1)
        {
            self.in_window -= bytes;
        }
        // Leaves can't wait, so room is kept for them.
        self.ceiling = self.per_second - (16 + 3 * held).min(self.per_second / 6);
        // A second can spend one tick's savings too. If that overfilled the window, a tick would stay
        // empty, its credit would be saved, and the same would happen again every second.
        let tick = f64::from(tick_rate).recip();
        let rate = self.ceiling as f64 / (1.0 + tick.min(MAX_HEADROOM));
        let elapsed =
            self.refilled_at.replace(now).map_or(tick, |last| now.saturating_sub(last).as_secs_f64());
        self.income = rate * tick;
        if self.kept_for_pawn as f64 > 2.0 * PAWN_SHARE * self.income {
            self.kept_for_pawn = 0;
        }
        self.max_credit = (2.0 * rate * tick).max(2.0 * WORTHWHILE_DATAGRAM).min(rate);
        let earned = self.credit + rate * elapsed;
        self.credit = earned.min(self.max_credit);
        self.wasted = if stuck { self.wasted + earned - self.credit } else { 0.0 };
        self.enter_credit =
            (self.enter_credit + ENTER_SHARE * rate * elapsed).min(ENTER_SHARE * self.max_credit);
        (self.awaited, self.framed) = (0, false);
    }

    pub(crate) fn can_afford_enters(&self) -> bool {
        !self.markers_first && self.has_enter_credit()
    }

    /// Whether an enter of `size` bytes may follow the `unspent` bytes that this tick has produced so far.
    pub(crate) fn take_enter(&mut self, size: usize, unspent: usize) -> bool {
        let is_taken = !self.markers_first && self.take_enter_credit(size, unspent);
        self.enters_lead += if is_taken { size } else { 0 };
        is_taken
    }

    /// Like [`take_enter`](Self::take_enter), from the same share.
    pub(crate) fn take_marker(&mut self, size: usize, unspent: usize) -> bool {
        let is_taken = self.take_enter_credit(size, unspent);
        self.enters_lead = self.enters_lead.saturating_sub(if is_taken { size } else { 0 });
        is_taken
    }

    /// Leaves, and the markers that come and go with them, can't wait. Enters pay for them, since it is enters
    /// that push others out, and churn would otherwise take all that poses have.
    pub(crate) fn charge_to_enters(&mut self, size: usize) {
        self.enter_credit -= size as f64;
    }

    /// Follows a tick's markers.
    pub(crate) fn note_markers(&mut self, are_long_overdue: bool) {
        self.enters_lead = if are_long_overdue { self.enters_lead } else { 0 };
        self.markers_first = self.enters_lead > 0;
    }

    /// Nothing slips past one that is waiting for room, or the window would never have enough for a large one.
    fn has_enter_credit(&self) -> bool {
        self.enter_credit > 0.0 && self.credit > 0.0 && !self.poses_first && self.awaited == 0
    }

    fn take_enter_credit(&mut self, size: usize, unspent: usize) -> bool {
        if !self.has_enter_credit() {
            return false;
        }
        let unspent = unspent + MESSAGE_FRAME;
        // One too large ever to fit goes as an overdraft, like any other reliable change.
        let needed = (unspent + size).min(self.ceiling / 2 + unspent);
        if needed > self.room() {
            self.awaited = needed;
            return false;
        }
        let frame = if std::mem::replace(&mut self.framed, true) { 0 } else { MESSAGE_FRAME };
        self.enter_credit -= (size + frame) as f64;
        true
    }

    /// How many bytes of what can wait may be sent now.
    pub(crate) fn allowance(&self) -> usize {
        (self.credit as usize).min(self.room().saturating_sub(self.awaited))
    }

    /// Whether it is better to send part of what is due than to save up.
    pub(crate) fn is_worth_spending(&self) -> bool {
        self.allowance() as f64 >= self.worthwhile()
    }

    /// Whether one update that exceeds the allowance should go, since saving up more is impossible.
    pub(crate) fn can_stretch_to(&self, size: usize) -> bool {
        self.credit >= self.max_credit
            && size.min(self.ceiling) + self.awaited + self.in_window <= self.ceiling
    }

    /// Whether a datagram with the pawn's pose alone may go, on credit if need be. If so, enters and
    /// markers pay, so that other poses keep their share. Credit going to waste means that something large
    /// needs the window, so it yields.
    pub(crate) fn take_for_pawn(&mut self, size: usize) -> bool {
        let is_affordable = size as f64 <= PAWN_SHARE * self.income && self.wasted < self.max_credit;
        self.kept_for_pawn = if is_affordable { 2 * size } else { 0 };
        let fits = is_affordable && self.in_window + size <= self.ceiling;
        self.enter_credit -= if fits { size as f64 } else { 0.0 };
        fits
    }

    pub(crate) fn spend(&mut self, now: Duration, bytes: usize) {
        if bytes == 0 {
            return;
        }
        self.credit -= bytes as f64;
        self.in_window += bytes;
        match self.window.back_mut() {
            Some((at, spent)) if *at >= now => *spent += bytes,
            _ => self.window.push_back((now, bytes)),
        }
    }

    fn worthwhile(&self) -> f64 {
        WORTHWHILE_DATAGRAM.min(self.max_credit / 2.0)
    }

    fn room(&self) -> usize {
        self.ceiling.saturating_sub(self.in_window + self.kept_for_pawn)
    }
}
