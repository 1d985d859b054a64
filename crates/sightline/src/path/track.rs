//! One entity's recent poses, and the path that is drawn through them.
//!
//! An entity has a time of its own, which trails the render time by its lag. While the lag covers the gap
//! to its next pose it is interpolated. While the lag is still growing it *coasts* at its last velocity,
//! and when the pose comes it goes on from wherever it has got to.

use std::collections::VecDeque;

use glam::{DVec3, Vec3};

use super::{BASE_DELAY, Cadence, Rate, Step, Stream, Transfer};
use crate::pose::{Pose, RotationForm};
use crate::simd::prefetch;
use crate::time::Tick;
use crate::wire::WirePose;
use crate::wire::short::{self, MAX_STRIDE, ShortPose, TURNS};

/// A velocity is taken over at least this many ticks, since over fewer it is mostly rounding.
pub(crate) const BASELINE: u64 = 4;
/// How many seconds before its own time an entity can still be drawn.
const HISTORY: f64 = 0.25;
/// The most seconds for which it coasts towards a pose that a byte budget or a longer interval has put off.
const LONGEST_COAST: f64 = 10.0;
/// For how many seconds an entity coasts because its next poses are lost.
const COAST_AFTER_LOSS: f64 = 0.2;
/// Beyond what its lag needs. It bounds the history of a client whose render time stands still.
const MAX_SAMPLES: usize = 128;

/// A pose as it was sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) tick: Tick,
    pub(crate) pose: WirePose,
    /// Its class's, or the full form while it carries something.
    pub(crate) form: RotationForm,
    /// When it last teleported, if that may be news, or zero.
    pub(crate) teleported_at: Tick,
}

/// A sample, and the way there from the one before.
#[derive(Clone, Copy, Debug)]
struct Leg {
    to: Sample,
    /// For how many ticks it is drawn on the way, or waiting to teleport.
    ticks: f32,
    /// How many ticks' worth it had coasted when it set out.
    coasted: f32,
    is_teleport: bool,
    /// Whether it was moving all the time since the sample before.
    is_unbroken: bool,
    /// What it coasts at after this, in metres a tick.
    velocity: Vec3,
}

impl Leg {
    fn first(to: Sample) -> Self {
        Self { to, is_teleport: false, ticks: 0.0, coasted: 0.0, is_unbroken: false, velocity: Vec3::ZERO }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// In order, and never empty.
    legs: VecDeque<Leg>,
    cadence: Cadence,
    precision: f64,
    /// The tick of its first sample, or of its newest after a teleport.
    placed_at: Tick,
    /// Its last change of carrier.
    pub(super) transfer: Option<Box<Transfer>>,
}

impl Track {
    pub(crate) fn new(first: Sample, step: Step, precision: f64) -> Self {
        let legs = VecDeque::from([Leg::first(first)]);
        Self { legs, cadence: Cadence::new(step), precision, placed_at: first.tick, transfer: None }
    }

    pub(crate) fn newest(&self) -> &Sample {
        &self.legs[self.legs.len() - 1].to
    }

    pub(crate) fn prefetch(&self) {
        let (older, newer) = self.legs.as_slices();
        prefetch(older);
        prefetch(newer);
    }

    pub(crate) fn newest_pose(&self) -> Pose {
        self.decode(self.newest())
    }

    pub(crate) fn placed_at(&self) -> Tick {
        self.placed_at
    }

    pub(crate) fn precision(&self) -> f64 {
        self.precision
    }

    pub(crate) fn rate(&self) -> Rate {
        self.cadence.newest().rate
    }

    /// The newest sample that is no later than `tick`.
    pub(crate) fn as_of(&self, tick: Tick) -> Option<&Sample> {
        self.legs.iter().rev().map(|leg| &leg.to).find(|sample| sample.tick <= tick)
    }

    /// The sample of `tick` that a short pose stands for, unless the track lacks what that is guessed from.
    #[inline]
    pub(crate) fn resolve(&self, short: &ShortPose, tick: Tick, form: RotationForm) -> Option<Sample> {
        let (from, guess) = match short.stride {
            0 => self.as_of(tick).map(|before| (before, before.pose))?,
            stride => self.line(tick, stride.into())?,
        };
        let mut pose = short.resolve(&guess);
        if from.form != form {
            // It has been overtaken by a carrier's first full rotation, which would have replaced its own.
            pose.rotation = guess.rotation;
        }
        Some(Sample { tick, pose, form: from.form, teleported_at: Tick::ZERO })
    }

    /// The newer of the two newest samples of the four turns before `tick`, and where the line through both is then.
    #[inline]
    fn line(&self, tick: Tick, stride: u64) -> Option<(&Sample, WirePose)> {
        let of_turn = |age: usize| {
            let turn = Tick(tick.0.checked_sub(age as u64 * stride)?);
            self.as_of(turn).filter(|sample| sample.tick == turn).map(|sample| (age, sample))
        };
        let mut known = (1..=TURNS).filter_map(of_turn);
        let ((newer_age, newer), (older_age, older)) = (known.next()?, known.next()?);
        let steps = [0, 1, 2].map(|axis| {
            let [newer, older] = [newer, older].map(|sample| sample.pose.steps[axis]);
            newer.wrapping_add(short::ahead(newer.wrapping_sub(older) as i16, [newer_age, older_age]).into())
        });
        Some((newer, WirePose { steps, ..newer.pose }))
    }

    /// The moment at which it is drawn when the render time is `time`.
    pub(crate) fn own_time(&self, time: f64, stream: &Stream<'_>) -> f64 {
        time - self.cadence.lag(time, stream.holdback)
    }

    /// Takes news of `tick` at the render time `now`. Late news takes effect late, rather than with a jump.
    pub(crate) fn set_rate(&mut self, rate: Rate, tick: Tick, now: f64, stream: &Stream<'_>) {
        let former = *self.cadence.newest();
        if rate != former.rate {
            let since = tick.max(Tick::at(now + BASE_DELAY)).max(former.since);
            let horizon = Tick::at(self.own_time(now, stream)).back(stream.tick_rate.into());
            self.cadence.push(former.then(since, rate, stream.holdback), horizon);
            self.recompute(since, now, stream);
        }
    }

    /// Takes a step that was worked out before.
    pub(crate) fn follow(&mut self, step: Step) {
        if step.since >= self.cadence.newest().since {
            self.cadence.push(step, Tick::ZERO);
        }
    }

    /// Takes a sample at the render time `now`. One that is older than the whole track is dropped.
    pub(crate) fn insert(&mut self, sample: Sample, now: f64, stream: &Stream<'_>) {
        let Some(before) = self.legs.iter().rposition(|leg| leg.to.tick <= sample.tick) else { return };
        if sample.form == RotationForm::Full {
            self.refine(before, &sample);
        }
        if self.legs[before].to.tick == sample.tick {
            return;
        }
        if sample.teleported_at > self.legs[before].to.tick {
            self.placed_at = self.placed_at.max(sample.tick);
        }
        // A ring buffer cycles through its whole capacity, so doubling that would waste cache.
        if self.legs.len() == self.legs.capacity() {
            self.legs.reserve_exact(2 + self.legs.len() / 8);
        }
        if before + 1 == self.legs.len() {
            self.legs.push_back(self.leg(before, sample, now, stream));
        } else {
            self.legs.insert(before + 1, Leg::first(sample));
            self.recompute(sample.tick, now, stream);
        }
    }

    /// Works out the legs from `tick` on again, after news that they should have followed.
    pub(crate) fn recompute(&mut self, tick: Tick, now: f64, stream: &Stream<'_>) {
        for at in self.legs.partition_point(|leg| leg.to.tick < tick).max(1)..self.legs.len() {
            let to = self.legs[at].to;
            self.legs[at] = self.leg(at - 1, to, now.min(to.tick.time() - BASE_DELAY), stream);
        }
    }

    /// Drops what is no longer drawn at the render time `now`, nor needed for a velocity or a line.
    pub(crate) fn trim(&mut self, now: f64, stream: &Stream<'_>) {
        let own = self.own_time(now, stream);
        let needed = BASELINE.max(TURNS as u64 * self.rate().ticks().min(MAX_STRIDE as u64));
        let horizon =
            (own - HISTORY * f64::from(stream.tick_rate)).min(self.newest().tick.time() - needed as f64);
        while self.legs.len() > MAX_SAMPLES + (now - own) as usize
            || self.legs.get(1).is_some_and(|leg| leg.to.tick.time() <= horizon)
        {
            self.legs.pop_front();
        }
    }

    /// Begins again in another frame.
    pub(crate) fn reframe(&mut self, transfer: Transfer) {
        self.legs.clear();
        self.legs.push_back(Leg { velocity: transfer.velocity.as_vec3(), ..Leg::first(transfer.first) });
        self.transfer = Some(Box::new(transfer));
    }

    /// Whether it teleports later than `since`, and no later than `until`.
    pub(super) fn teleports_between(&self, since: f64, until: f64) -> bool {
        let mut teleports = self.legs.iter().filter(|leg| leg.is_teleport).map(|leg| leg.to.tick.time());
        teleports.any(|tick| since < tick && tick <= until)
    }

    /// Its pose at its own time `time`, in the frame that it is in now.
    pub(super) fn pose_at(&self, time: f64, stream: &Stream<'_>) -> Pose {
        let Some(from) = self.leg_before(time) else { return self.decode(&self.legs[0].to) };
        match self.legs.get(from + 1).filter(|leg| leg.to.tick.time() - time < f64::from(leg.ticks)) {
            Some(leg) => {
                let left =
                    if leg.is_teleport { 1.0 } else { (leg.to.tick.time() - time) / f64::from(leg.ticks) };
                self.coasted(from, leg.coasted.into()).blend(&self.decode(&leg.to), 1.0 - left)
            }
            None => self.coasted(from, self.coast(from, time, stream)),
        }
    }

    fn leg_before(&self, time: f64) -> Option<usize> {
        self.legs.partition_point(|leg| leg.to.tick.time() <= time).checked_sub(1)
    }

    #[inline]
    fn leg(&self, before: usize, to: Sample, now: f64, stream: &Stream<'_>) -> Leg {
        let since = self.legs[before].to.tick;
        let (gap, mut span, mut heard_at) = (to.tick - since, u64::MAX, now.max(to.tick.time() - BASE_DELAY));
        // One tick without a pose is no rest: news of an interval of 2 may be on its way.
        if gap > BASE_DELAY as u64 && to.tick > self.deadline(since, stream) {
            // It was still resting on the last of its turns that passed without a pose.
            let (interval, holdback) =
                (self.cadence.at(to.tick).0.rate.ticks(), self.holdback(to.tick, stream));
            span = interval + holdback;
            while span < gap && stream.lost.any_between(to.tick.back(span + holdback)..=to.tick.back(span)) {
                (span, heard_at) = (span + interval + holdback, now);
            }
        }
        let (earliest, heard_at) = (to.tick.back(span.min(gap)).time(), self.own_time(heard_at, stream));
        let start = if heard_at < to.tick.time() { earliest.max(heard_at) } else { earliest };
        let (ticks, coasted) = ((to.tick.time() - start) as f32, self.coast(before, start, stream) as f32);

        let is_teleport = to.teleported_at > since;
        let (is_unbroken, from) = (span >= gap && !is_teleport, self.baseline(before, to.tick));
        let steps = [0, 1, 2].map(|axis| to.pose.steps[axis] as f64 - from.pose.steps[axis] as f64);
        // A new marker's first refresh can come a tick after it, and one step says nothing of a whole period.
        let is_hasty =
            to.tick - from.tick < BASELINE && matches!(self.cadence.at(from.tick).0.rate, Rate::Marker(_));
        let velocity = DVec3::from(steps)
            * if is_unbroken && !is_hasty { self.precision / (to.tick - from.tick) as f64 } else { 0.0 };
        Leg { to, ticks, coasted, is_teleport, is_unbroken, velocity: velocity.as_vec3() }
    }

    fn holdback(&self, tick: Tick, stream: &Stream<'_>) -> u64 {
        if self.cadence.at(tick).0.is_held_back() { stream.holdback.at(tick).0.rate.ticks() } else { 0 }
    }

    /// The tick by which the pose after that of `since` is sent, unless the entity has stopped.
    fn deadline(&self, since: Tick, stream: &Stream<'_>) -> Tick {
        let turn = self.cadence.due_after(since, since + 1);
        if self.cadence.at(turn).0.is_held_back() { stream.holdback.due_after(turn, turn) } else { turn }
    }

    /// How many ticks' worth it has run on past a sample at its own time `time`. If no pose follows after
    /// all, it comes back.
    #[inline]
    fn coast(&self, at: usize, time: f64, stream: &Stream<'_>) -> f64 {
        let (since, second) = (self.legs[at].to.tick, f64::from(stream.tick_rate));
        let ahead = time - since.time();
        if ahead <= 0.0 || self.legs[at].velocity == Vec3::ZERO {
            return 0.0;
        }
        let awaited_until =
            |deadline: Tick| self.own_time(deadline.time() - BASE_DELAY, stream) - since.time();
        let mut deadline = self.deadline(since, stream);
        let mut reach = awaited_until(deadline).clamp(0.0, LONGEST_COAST * second);
        // A pose that is held back may be of any of several ticks, so that doubt is common, and counts only once.
        let holdback = self.holdback(deadline, stream);
        let after_loss = reach + COAST_AFTER_LOSS * second;
        while stream.lost.any_between(deadline.back(holdback)..=deadline)
            && (holdback == 0 || reach < after_loss)
        {
            (deadline, reach) = (self.deadline(deadline, stream), after_loss);
        }
        let (due, awaited) = ((deadline - since) as f64, awaited_until(deadline).max(0.0));
        let out = ahead.min(awaited).min(reach);
        if ahead <= awaited { out } else { out * ((due - ahead) / (due - awaited)).max(0.0) }
    }

    fn coasted(&self, at: usize, ticks: f64) -> Pose {
        let mut pose = self.decode(&self.legs[at].to);
        pose.position = (DVec3::from(pose.position) + self.legs[at].velocity.as_dvec3() * ticks).into();
        pose
    }

    /// The sample, no later than that at `from`, that a velocity as of `tick` is taken from.
    fn baseline(&self, mut from: usize, tick: Tick) -> &Sample {
        while from > 0 && self.legs[from].is_unbroken && tick - self.legs[from].to.tick < BASELINE {
            from -= 1;
        }
        &self.legs[from].to
    }

    /// A carrier's first full rotation replaces the rounded ones before it, whose steps would swing a
    /// passenger far from the pivot.
    fn refine(&mut self, newest: usize, full: &Sample) {
        for Leg { to, .. } in self.legs.range_mut(..=newest).rev().take_while(|leg| leg.to.form != full.form)
        {
            (to.form, to.pose.rotation) = (full.form, full.pose.rotation);
        }
    }

    pub(super) fn decode(&self, sample: &Sample) -> Pose {
        sample.pose.decode(self.precision, sample.form)
    }
}
