//! What one client has been told of how its replicas are sent. Each change goes into the journal.

use super::Outgoing;
use super::acks::AckTracker;
use super::journal::{Entry, Journal, PackedStep};
use crate::first_view::FirstView;
use crate::ids::{Entity, NetId};
use crate::path::{BASELINE, Cadence, Rate, Step};
use crate::publish::Frame;
use crate::simd::prefetch;
use crate::slots::{Slot, SlotSet};
use crate::time::Tick;
use crate::wire::datagram::LongPose;

/// The history allows for poses that are this many seconds apart, which is more than the slowest marker's are.
pub(crate) const MAX_SPACING_SECONDS: u64 = 12;
/// For how many seconds a passenger may still be settling into a new frame.
const SETTLING_SECONDS: u64 = 2;
/// Up to this interval an entity has no lag.
const USUAL_SPACING: u64 = 2;

/// How many ticks of history a rewind needs when poses are this many ticks apart. An entity is drawn that far
/// behind, on its way from a pose that is that much older again, at a velocity taken from the one before.
pub(crate) fn history_depth(frame: &Frame<'_>, spacing: u64) -> u64 {
    let (own, second) = (frame.history().rewindable(), frame.second());
    let spacing = spacing.clamp(USUAL_SPACING, MAX_SPACING_SECONDS * second);
    if own == 0 { 0 } else { own + 2 * spacing + spacing.max(BASELINE) }
}

#[derive(Debug, Default)]
pub(crate) struct ClientModel {
    pub(crate) first_view: FirstView,
    pawn: Option<Slot>,
    followed: Option<NetId>,
    holdback: Cadence,
    /// The slots that carry held passengers, and so are sent with their full rotation.
    carriers: SlotSet,
    /// By slot. An interval of 0 stands for a step in `unusual`.
    intervals: Vec<u8>,
    entered_at: Vec<Tick>,
    /// By slot, as far as needed: the steps that say more than an interval. Those have a lag, or are the pawn's.
    unusual: Vec<Step>,
    /// The furthest apart that a replica's poses have lately been, and until when a rewind may meet with that.
    spacing: u64,
    spacing_until: Tick,
    /// Until when a rewind may meet with a passenger that is settling into a new frame.
    settling_until: Tick,
}

impl ClientModel {
    pub(super) fn pawn(&self) -> Option<Slot> {
        self.pawn
    }

    pub(crate) fn holdback(&self) -> &Cadence {
        &self.holdback
    }

    pub(crate) fn carriers(&self) -> &SlotSet {
        &self.carriers
    }

    /// A slot's pose as the client needs it.
    #[inline(always)]
    pub(super) fn long_pose(&self, outgoing: &Outgoing<'_>, acks: &AckTracker, slot: Slot) -> LongPose {
        let Outgoing { frame, held, .. } = outgoing;
        // Most entities have never teleported or boarded, and then their enter need not be looked up.
        let age =
            |at| (at != Tick::ZERO).then(|| acks.age_if_unknown(frame, slot, self.entered_at(slot), at))?;
        let (form, pose) = frame.wire_pose(held.row(slot), self.carriers.contains(slot));
        let transform = &frame.world.transforms[held.row(slot)];
        let (teleport_age, boarding_age) = (age(transform.teleported_at), age(transform.boarded_at));
        LongPose { slot, form, pose, teleport_age, boarding_age, applied_input: None, remainder: None }
    }

    pub(super) fn set_pawn(&mut self, frame: &Frame<'_>, pawn: Option<Slot>, journal: &mut Journal) {
        if let Some(former) = std::mem::replace(&mut self.pawn, pawn) {
            self.set_rate(frame, former, Rate::Replica(1), journal);
        }
        pawn.into_iter().for_each(|pawn| self.set_rate(frame, pawn, Rate::Pawn, journal));
    }

    /// Says whether that is news.
    pub(super) fn set_followed(&mut self, followed: Option<NetId>) -> bool {
        std::mem::replace(&mut self.followed, followed) != followed
    }

    /// For a tick with enters, leaves or intervals.
    pub(super) fn prefetch(&self) {
        prefetch(self.intervals.as_slice());
    }

    /// How far apart the poses are that a rewind may need, the holdback included.
    #[inline]
    pub(super) fn spacing(&mut self, frame: &Frame<'_>) -> u64 {
        if self.spacing > 0 && frame.tick > self.spacing_until {
            // It falls by no more than half, since what has just left or sped up still needs it.
            let kept = self.present_spacing(frame).max(std::mem::take(&mut self.spacing) / 2);
            self.widen(frame, kept);
        }
        let settling = if frame.tick < self.settling_until { SETTLING_SECONDS } else { 0 };
        self.spacing.max(settling * frame.second())
    }

    /// Whether any replica has lately been drawn behind the render time.
    pub(crate) fn has_lag(&self) -> bool {
        self.spacing > 0
    }

    pub(super) fn held_back(&self) -> u64 {
        self.holdback.newest().rate.ticks()
    }

    pub(crate) fn entered_at(&self, slot: Slot) -> Tick {
        self.entered_at[slot.index()]
    }

    #[inline]
    pub(crate) fn step(&self, slot: Slot) -> Step {
        match self.intervals[slot.index()] {
            0 => self.unusual[slot.index()],
            interval => Step::first(Tick::ZERO, Rate::Replica(interval)),
        }
    }

    /// Makes room for so many slots.
    #[inline]
    pub(super) fn reserve(&mut self, slots: usize) {
        if slots > self.intervals.len() {
            self.intervals.resize(slots, 1);
            self.entered_at.resize(slots, Tick::ZERO);
        }
    }

    pub(super) fn enter(&mut self, frame: &Frame<'_>, slot: Slot, interval: u8, journal: &mut Journal) {
        self.entered_at[slot.index()] = frame.tick;
        journal.note(Entry::Enter(slot));
        self.put(frame, slot, Step::first(frame.tick, Rate::Replica(interval)));
    }

    /// Notes that a slot's enter goes on from a marker that was at `step`.
    pub(super) fn promote(&mut self, frame: &Frame<'_>, slot: Slot, step: Step, journal: &mut Journal) {
        let rate = self.step(slot).rate;
        journal.note(Entry::Promotion(slot));
        self.put(frame, slot, step);
        self.set_rate(frame, slot, rate, journal);
    }

    #[inline]
    pub(super) fn set_rate(&mut self, frame: &Frame<'_>, slot: Slot, rate: Rate, journal: &mut Journal) {
        let former = self.step(slot);
        if former.rate != rate {
            let is_usual = former.is_usual() && Step::first(Tick::ZERO, rate).is_usual();
            let step = if is_usual {
                Step::first(frame.tick, rate)
            } else {
                former.then(frame.tick, rate, &self.holdback)
            };
            journal.note(Entry::Step(slot, PackedStep::new(former, frame.tick)));
            self.put(frame, slot, step);
        }
    }

    pub(super) fn hold_back(&mut self, frame: &Frame<'_>, ticks: u8) {
        self.holdback.hold_back(frame.tick, ticks, frame.tick.back(frame.history().depth()));
        self.widen(frame, self.present_spacing(frame));
    }

    /// When replicas are drawn at different lags, a passenger takes seconds to settle into its new frame.
    pub(super) fn board(&mut self, frame: &Frame<'_>) {
        if self.spacing > 0 {
            self.settling_until = frame.tick + history_depth(frame, SETTLING_SECONDS * frame.second());
        }
    }

    #[inline]
    pub(super) fn set_carrier(&mut self, slot: Slot, is_carrier: bool, journal: &mut Journal) {
        if self.carriers.contains(slot) != is_carrier {
            self.carriers.toggle(slot);
            journal.note(Entry::Carrying(slot));
        }
    }

    /// Its step stays readable until the slot has another occupant.
    pub(super) fn leave(&mut self, tick: Tick, slot: Slot, entity: Entity, journal: &mut Journal) {
        self.set_carrier(slot, false, journal);
        journal.note(Entry::Step(slot, PackedStep::new(self.step(slot), tick)));
        journal.note(Entry::Leave(slot, entity));
    }

    #[inline]
    fn put(&mut self, frame: &Frame<'_>, slot: Slot, step: Step) {
        let interval = if step.is_usual() { step.rate.ticks() as u8 } else { 0 };
        self.intervals[slot.index()] = interval;
        if interval == 0 {
            if slot.index() >= self.unusual.len() {
                self.unusual.resize((slot.index() + 1).next_power_of_two(), step);
            }
            self.unusual[slot.index()] = step;
            self.widen(frame, step.rate.ticks() + self.held_back());
        }
    }

    fn present_spacing(&self, frame: &Frame<'_>) -> u64 {
        let then = frame.tick.back(frame.history().rewindable()).time();
        let of = |it: &Step| (it.rate.ticks() + self.held_back()).max(it.lag(then, &self.holdback) as u64);
        let steps = self.unusual.iter().zip(&self.intervals).filter(|&(_, &interval)| interval == 0);
        let usual = Step::first(Tick::ZERO, Rate::Replica(USUAL_SPACING as u8));
        steps.map(|(step, _)| of(step)).fold(of(&usual), u64::max)
    }

    fn widen(&mut self, frame: &Frame<'_>, spacing: u64) {
        if spacing > USUAL_SPACING && spacing >= self.spacing {
            (self.spacing, self.spacing_until) = (spacing, frame.tick + history_depth(frame, spacing));
        }
    }
}
