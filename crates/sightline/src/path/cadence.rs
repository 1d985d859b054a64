//! How far apart an entity's poses come, and so how far behind the render time it is drawn.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::BASE_DELAY;
use crate::time::Tick;

// By how much a lag changes in a tick. An entity's own and the holdback's add up. Together with the clock's slew
// and some rounding, they keep a steady mover between half and one and a half times its speed.
const RISE: f64 = 0.18;
const FALL: f64 = 0.22;
const FALL_OF_HOLDBACK: f64 = 0.1;

/// How poses are sent. The numbers are ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Rate {
    /// On every tick while it moves, whatever the byte budget.
    Pawn,
    /// Once in this interval while it moves.
    Replica(u8),
    /// Once in this period, whether or not it moves.
    Marker(u16),
    /// Not an entity's rate, but how much later than its turn any pose may come.
    Holdback(u8),
}

impl Rate {
    #[inline]
    pub(crate) fn ticks(self) -> u64 {
        match self {
            Self::Pawn => 1,
            Self::Replica(ticks) | Self::Holdback(ticks) => ticks.into(),
            Self::Marker(ticks) => ticks.into(),
        }
    }

    /// The lag at which the next pose always comes before it is needed.
    fn lag(self) -> f64 {
        let covered = if matches!(self, Self::Holdback(_)) { 0 } else { BASE_DELAY as u64 };
        self.ticks().saturating_sub(covered) as f64
    }
}

/// A rate that holds from some tick on, and the lag's way towards it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) since: Tick,
    pub(crate) rate: Rate,
    /// At the render time at which news of `since` is due.
    pub(crate) lag: f32,
}

impl Step {
    /// An entity's first, which needs no easing.
    pub(crate) fn first(since: Tick, rate: Rate) -> Self {
        Self { since, rate, lag: rate.lag() as f32 }
    }

    /// Whether it is a replica's that has no lag of its own, and never will.
    pub(crate) fn is_usual(&self) -> bool {
        matches!(self.rate, Rate::Replica(ticks) if f64::from(ticks) <= BASE_DELAY) && self.lag == 0.0
    }

    /// The step that follows this one without a jump.
    pub(crate) fn then(&self, since: Tick, rate: Rate, holdback: &Cadence) -> Self {
        let time = since.time() - BASE_DELAY;
        let lag = self.lag(time, holdback) - Self::first(since, rate).shared_lag(time, holdback);
        Self { since, rate, lag: lag as f32 }
    }

    /// How far behind the render time `time` the entity is drawn.
    #[inline]
    pub(crate) fn lag(&self, time: f64, holdback: &Cadence) -> f64 {
        let (from, elapsed) = (f64::from(self.lag), (time - (self.since.time() - BASE_DELAY)).max(0.0));
        let fall = if matches!(self.rate, Rate::Holdback(_)) { FALL_OF_HOLDBACK } else { FALL };
        self.rate.lag().max(from - fall * elapsed).min(from + RISE * elapsed)
            + self.shared_lag(time, holdback)
    }

    pub(super) fn is_held_back(&self) -> bool {
        matches!(self.rate, Rate::Replica(_) | Rate::Marker(_))
    }

    fn shared_lag(&self, time: f64, holdback: &Cadence) -> f64 {
        if self.is_held_back() { holdback.lag(time, holdback) } else { 0.0 }
    }
}

/// The recent steps of one entity, or of the holdback.
#[derive(Clone, Debug)]
pub(crate) struct Cadence {
    newest: Step,
    /// In order. The first stands for all time before it too.
    earlier: VecDeque<Step>,
}

/// The cadence of a holdback that has always been 0.
impl Default for Cadence {
    fn default() -> Self {
        Self::new(Step::first(Tick::ZERO, Rate::Holdback(0)))
    }
}

impl Cadence {
    /// The most steps that are kept, and for how many ticks a client keeps the holdback's.
    pub(crate) const MEMORY: u64 = 2048;

    pub(super) fn new(first: Step) -> Self {
        Self { newest: first, earlier: VecDeque::new() }
    }

    pub(crate) fn newest(&self) -> &Step {
        &self.newest
    }

    /// Adds a step that is no earlier than the newest, and forgets those that ended before `horizon`.
    pub(crate) fn push(&mut self, step: Step, horizon: Tick) {
        let former = std::mem::replace(&mut self.newest, step);
        if former.since < step.since {
            self.earlier.push_back(former);
        }
        while self.earlier.len() as u64 > Self::MEMORY
            || self.earlier.get(1).is_some_and(|next| next.since + 2 * next.rate.ticks() < horizon)
        {
            self.earlier.pop_front();
        }
    }

    /// For the holdback's own cadence. A step that was overtaken by later ones goes in before them.
    pub(crate) fn hold_back(&mut self, since: Tick, ticks: u8, horizon: Tick) {
        let mut later = Vec::new();
        while self.newest.since > since
            && let Some(before) = self.earlier.pop_back()
        {
            later.push(std::mem::replace(&mut self.newest, before));
        }
        let steps = later.iter().rev().map(|step| (step.since, step.rate));
        for (since, rate) in [(since.max(self.newest.since), Rate::Holdback(ticks))].into_iter().chain(steps)
        {
            self.push(self.newest.then(since, rate, &Self::default()), horizon);
        }
    }

    /// The first tick from `from` on that is as many ticks after `since` as its rate says.
    #[inline]
    pub(super) fn due_after(&self, since: Tick, mut from: Tick) -> Tick {
        loop {
            let (step, change) = self.at(from);
            let never_rests = matches!(step.rate, Rate::Marker(_));
            let turn = Tick(since.0.saturating_add(step.rate.ticks()));
            let due = if never_rests { Tick::MAX } else { from.max(turn) };
            if due < change || change == Tick::MAX {
                return due;
            }
            from = change;
        }
    }

    /// The step that holds on a tick, and the tick on which the next begins.
    #[inline]
    pub(crate) fn at(&self, tick: Tick) -> (&Step, Tick) {
        if tick >= self.newest.since || self.earlier.is_empty() {
            return (&self.newest, Tick::MAX);
        }
        let next = self.earlier.partition_point(|step| step.since <= tick).max(1);
        (&self.earlier[next - 1], self.earlier.get(next).unwrap_or(&self.newest).since)
    }

    pub(crate) fn lag(&self, time: f64, holdback: &Self) -> f64 {
        self.at(Tick::at(time + BASE_DELAY)).0.lag(time, holdback)
    }
}
