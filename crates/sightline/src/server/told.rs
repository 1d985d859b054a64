//! What one client has been told of how its replicas are sent. Each change goes into the journal.

use super::journal::{Brief, Entry, Journal};
use crate::path::{BASELINE, Cadence, Rate, Step};
use crate::simd::prefetch;
use crate::slots::{Slot, SlotSet};
use crate::{Entity, World};

/// The history allows for poses that are this many seconds apart, which is more than the slowest marker's are.
pub(super) const MAX_SPACING_SECONDS: u64 = 12;
/// For how many seconds a passenger may still be settling into a new frame.
const SETTLING_SECONDS: u64 = 2;
/// Up to this interval an entity has no lag.
const USUAL_SPACING: u64 = 2;

/// How many ticks of history a rewind needs when poses are this many ticks apart. An entity is drawn that far
/// behind, on its way from a pose that is that much older again.
pub(super) fn depth_for(world: &World, spacing: u64) -> u64 {
    let (own, second) = (world.history.rewindable, u64::from(world.config.tick_rate));
    let spacing = spacing.clamp(USUAL_SPACING, MAX_SPACING_SECONDS * second);
    if own == 0 { 0 } else { own + 2 * spacing + BASELINE }
}

#[derive(Debug)]
pub(super) struct Told {
    pub(super) holdback: Cadence,
    /// The slots that carry held passengers, and so are sent with their full rotation.
    pub(super) carriers: SlotSet,
    /// By slot. An interval of 0 stands for a step in `unusual`.
    intervals: Vec<u8>,
    entered_at: Vec<u64>,
    /// By slot, as far as needed: the steps that say more than an interval. Those have a lag, or are the pawn's.
    unusual: Vec<Step>,
    /// The furthest apart that a replica's poses have lately been, and until when a rewind may meet with that.
    spacing: u64,
    spacing_until: u64,
}

impl Told {
    pub(super) fn new() -> Self {
        let (carriers, intervals, entered_at, unusual) = Default::default();
        Self {
            holdback: Cadence::unhindered(),
            carriers,
            intervals,
            entered_at,
            unusual,
            spacing: 0,
            spacing_until: 0,
        }
    }

    /// For a tick with enters, leaves or intervals.
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.intervals.as_slice());
    }

    /// How far apart the poses are that a rewind may need, the holdback included.
    #[inline]
    pub(super) fn spacing(&mut self, world: &World) -> u64 {
        if self.spacing > 0 && world.tick > self.spacing_until {
            let then = world.tick.saturating_sub(world.history.rewindable) as f64;
            let spacing = |step: &Step| {
                (step.rate.ticks() + self.held_back()).max(step.lag(then, &self.holdback) as u64)
            };
            let usual = Step::first(0, Rate::Replica(USUAL_SPACING as u8));
            let steps = self.unusual.iter().zip(&self.intervals).filter(|&(_, &interval)| interval == 0);
            let longest = steps.map(|(step, _)| spacing(step)).fold(spacing(&usual), u64::max);
            // It falls by no more than half, since what has just left or sped up still needs it.
            let kept = longest.max(std::mem::take(&mut self.spacing) / 2);
            self.widen(world, kept);
        }
        self.spacing
    }

    #[inline]
    pub(super) fn held_back(&self) -> u64 {
        self.holdback.newest().rate.ticks()
    }

    #[inline]
    pub(super) fn entered_at(&self, slot: Slot) -> u64 {
        self.entered_at[slot.index()]
    }

    #[inline]
    pub(super) fn step(&self, slot: Slot) -> Step {
        match self.intervals[slot.index()] {
            0 => self.unusual[slot.index()],
            interval => Step::first(0, Rate::Replica(interval)),
        }
    }

    /// Makes room for so many slots.
    #[inline]
    pub(super) fn reserve(&mut self, slots: usize) {
        if slots > self.intervals.len() {
            self.intervals.resize(slots, 1);
            self.entered_at.resize(slots, 0);
        }
    }

    #[inline]
    pub(super) fn enter(&mut self, world: &World, slot: Slot, interval: u8, journal: &mut Journal) {
        self.entered_at[slot.index()] = world.tick;
        journal.note(Entry::Enter(slot));
        self.put(world, slot, Step::first(world.tick, Rate::Replica(interval)));
    }

    /// Notes that a slot's enter goes on from a marker that was at `step`.
    pub(super) fn promote(&mut self, world: &World, slot: Slot, step: Step, journal: &mut Journal) {
        let rate = self.step(slot).rate;
        journal.note(Entry::Promotion(slot));
        self.put(world, slot, step);
        self.set_rate(world, slot, rate, journal);
    }

    #[inline]
    pub(super) fn set_rate(&mut self, world: &World, slot: Slot, rate: Rate, journal: &mut Journal) {
        let former = self.step(slot);
        if former.rate != rate {
            let is_usual = former.is_usual() && Step::first(0, rate).is_usual();
            let step = if is_usual {
                Step::first(world.tick, rate)
            } else {
                former.then(world.tick, rate, &self.holdback)
            };
            journal.note(Entry::Step(slot, Brief::new(former, world.tick)));
            self.put(world, slot, step);
        }
    }

    pub(super) fn hold_back(&mut self, world: &World, ticks: u8) {
        let own = self.spacing.saturating_sub(self.held_back()).max(USUAL_SPACING);
        self.holdback.hold_back(world.tick, ticks, world.tick.saturating_sub(world.history.depth));
        self.widen(world, own + u64::from(ticks));
    }

    /// Where not all are drawn at one time, a passenger takes seconds to settle into its new frame.
    pub(super) fn board(&mut self, world: &World) {
        if self.spacing > 0 {
            self.widen(world, SETTLING_SECONDS * u64::from(world.config.tick_rate));
        }
    }

    #[inline]
    pub(super) fn set_carrier(&mut self, slot: Slot, is_carrier: bool, journal: &mut Journal) {
        if self.carriers.contains(slot) != is_carrier {
            self.carriers.toggle(slot);
            journal.note(Entry::Carrying(slot));
        }
    }

    /// Its step stays readable until the slot has another tenant.
    #[inline]
    pub(super) fn leave(&mut self, tick: u64, slot: Slot, entity: Entity, journal: &mut Journal) {
        self.set_carrier(slot, false, journal);
        journal.note(Entry::Step(slot, Brief::new(self.step(slot), tick)));
        journal.note(Entry::Leave(slot, entity));
    }

    #[inline]
    fn put(&mut self, world: &World, slot: Slot, step: Step) {
        let interval = if step.is_usual() { step.rate.ticks() as u8 } else { 0 };
        self.intervals[slot.index()] = interval;
        if interval == 0 {
            if slot.index() >= self.unusual.len() {
                self.unusual.resize((slot.index() + 1).next_power_of_two(), step);
            }
            self.unusual[slot.index()] = step;
            self.widen(world, step.rate.ticks() + self.held_back());
        }
    }

    fn widen(&mut self, world: &World, spacing: u64) {
        if spacing > USUAL_SPACING && spacing >= self.spacing {
            (self.spacing, self.spacing_until) = (spacing, world.tick + depth_for(world, spacing));
        }
    }
}
