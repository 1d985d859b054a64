//! What decides the moment that each track is drawn at.

use std::time::Duration;

use super::Receipts;
use super::clock::Clock;
use crate::path::{BASE_DELAY, Cadence, Rate, Sample, Stream, Track};
use crate::time::{ServerTime, Tick};
use crate::wire::datagram::{Header, SPLIT};

#[derive(Debug)]
pub(super) struct Playback {
    pub(super) clock: Clock,
    pub(super) receipts: Receipts,
    holdback: Cadence,
    tick_rate: u32,
}

impl Playback {
    pub(super) fn new(tick_rate: u32, welcome_tick: Tick, now: Duration) -> Self {
        let (clock, receipts) = (Clock::new(tick_rate, welcome_tick + 1, now), Receipts::new(welcome_tick));
        Self { clock, receipts, holdback: Cadence::default(), tick_rate }
    }

    /// Notes a datagram of `tick`. Returns false for a duplicate, or for one too old to tell.
    pub(super) fn accept(&mut self, now: Duration, header: Header, tick: Tick) -> bool {
        let is_newest = tick >= self.receipts.newest_tick;
        if !self.receipts.accept(header, tick) {
            return false;
        }
        self.clock.observe(now, tick, is_newest);
        if is_newest {
            self.clock.expect((header.next_in != 0).then(|| tick + u64::from(header.next_in)));
        } else if header.flags & SPLIT == 0 && tick.time() >= self.now() + BASE_DELAY {
            // It was taken for lost, but has come before anything was drawn on that assumption.
            self.receipts.lost.clear(tick);
        }
        true
    }

    /// Follows the holdback of a datagram that has been accepted. Returns the tick from which that has changed.
    pub(super) fn hold_back(&mut self, ticks: u8, tick: Tick) -> Option<Tick> {
        // News that is late takes effect late, rather than with a jump.
        let (since, newest) = (tick.max(Tick::at(self.now() + BASE_DELAY)), self.receipts.newest_tick);
        if (tick != newest && since != tick) || self.holdback.at(since).0.rate == Rate::Holdback(ticks) {
            return None;
        }
        // One that was overtaken holds only up to the next that has come.
        let is_heard = |&it: &Tick| it == newest || !self.receipts.lost.any_between(it..=it);
        let next = (tick.0 + 1..=newest.0).map(Tick).find(is_heard);
        let later = next.map(|next| (next, self.holdback.at(next).0.rate.ticks() as u8));
        for (since, ticks) in [(since, ticks)].into_iter().chain(later) {
            self.holdback.hold_back(since, ticks, since.back(Cadence::MEMORY));
        }
        Some(since)
    }

    /// The render time.
    pub(super) fn now(&self) -> f64 {
        self.clock.render_time().ticks()
    }

    /// In seconds.
    pub(super) fn tick_length(&self) -> f64 {
        f64::from(self.tick_rate).recip()
    }

    pub(super) fn stream(&self) -> Stream<'_> {
        Stream { holdback: &self.holdback, lost: self.receipts.lost, tick_rate: self.tick_rate }
    }

    pub(super) fn time_of(&self, track: &Track) -> ServerTime {
        ServerTime::from_ticks(track.own_time(self.now(), &self.stream()))
    }

    pub(super) fn add(&self, track: &mut Track, sample: Sample) {
        let (now, stream) = (self.now(), self.stream());
        track.insert(sample, now, &stream);
        track.trim(now, &stream);
    }

    pub(super) fn set_rate(&self, track: &mut Track, rate: Rate, tick: Tick) {
        track.set_rate(rate, tick, self.now(), &self.stream());
    }
}
