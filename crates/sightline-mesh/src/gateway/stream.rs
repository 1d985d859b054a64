//! One worker's mail, until its turn comes.
//!
//! It counts in the worker's ticks and never in frames, since a frame may hold only what is hidden.

use std::collections::VecDeque;

use super::batch::Batch;
use crate::message::{Entry, Frame, Mail};

/// The most ticks of a dead worker that a working link loses.
const MAX_IN_FLIGHT: u64 = 8;
/// By how many ticks a worker's clock may be ahead, and its frames wait for their numbers. Past that, they don't.
const MAX_SKEW: u64 = 8;

#[derive(Debug, Default)]
pub(super) struct Stream {
    /// Each with the tick in which it was posted.
    queue: VecDeque<(u64, Mail)>,
    /// The worker has sent all frames up to this tick, and the clock showed that one when it last said so.
    heard: u64,
    heard_at: Option<u64>,
    played: u64,
    /// The newest tick that may be shown now.
    limit: u64,
    is_punctual: bool,
    is_stalled: bool,
    batch: Batch,

    closed_at: Option<u64>,
    is_known_short: bool,
}

impl Stream {
    pub(super) fn played(&self) -> u64 {
        self.played
    }

    /// Whether the present tick has had nothing of it, because its frames have not come.
    pub(super) fn is_stalled(&self) -> bool {
        self.is_stalled
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed_at.is_some()
    }

    /// Whether its worker has gone, and some of its last ticks have yet to be shown.
    pub(super) fn is_running_out(&self) -> bool {
        self.is_closed() && self.played < self.heard
    }

    /// Its worker ran at least until `tick`. Says whether that is the first news of a loss.
    pub(super) fn note_last_tick(&mut self, tick: u64) -> bool {
        let has_lost = self.heard > 0 && tick > self.heard.saturating_add(MAX_IN_FLIGHT);
        has_lost && !std::mem::replace(&mut self.is_known_short, true)
    }

    /// Returns since when it is.
    pub(super) fn close(&mut self, clock: u64) -> u64 {
        // Its last beat may not have come.
        self.heard = self.queue.iter().fold(self.heard, |heard, &(tick, _)| heard.max(tick));
        *self.closed_at.get_or_insert(clock)
    }

    pub(super) fn push(&mut self, tick: u64, mail: Mail) {
        // Its clients will be resynchronised, so what is left is only rushed through.
        for (_, earlier) in self.queue.iter_mut().take_while(|_| matches!(mail, Mail::Overrun)) {
            if let Mail::Frame(frame) = earlier {
                frame.entries.retain(|entry| !matches!(entry, Entry::Event(_) | Entry::Missed(_)));
            }
        }
        self.queue.push_back((tick, mail));
    }

    /// How long the link was down says nothing of its jitter.
    pub(super) fn note_new_link(&mut self) {
        self.heard_at = None;
    }

    /// For the first beat of a tick, returns the delay at which nobody would have waited for it.
    pub(super) fn note_beat(&mut self, tick: u64, clock: u64) -> Option<u64> {
        let before = std::mem::replace(&mut self.heard, tick);
        let heard_at = self.heard_at.replace(clock);
        let first = if heard_at.is_some() { tick.min(before.saturating_add(1)) } else { tick };
        (heard_at != Some(clock)).then(|| clock.saturating_sub(first))
    }

    pub(super) fn is_awaited(&self, tick: u64) -> bool {
        self.is_punctual && self.heard < tick && !self.is_closed()
    }

    /// Begins to show `tick`, but nothing after `until` if the stream is open.
    pub(super) fn begin(&mut self, tick: u64, clock: u64, until: Option<u64>) {
        self.limit = tick.saturating_add(self.heard.saturating_sub(clock + MAX_SKEW));
        self.limit = until.filter(|_| !self.is_closed()).map_or(self.limit, |until| self.limit.min(until));
        (self.is_punctual, self.is_stalled) = (self.heard >= tick, self.heard <= self.played);
        self.batch = Batch::default();
    }

    /// The next mail of this tick. `add` is [`Batch::add`].
    pub(super) fn next(&mut self, add: impl FnOnce(&mut Batch, &Frame) -> u64) -> Option<Mail> {
        if let Some((_, Mail::Frame(frame))) = self.queue.front()
            && (frame.tick < self.limit || (frame.tick == self.limit && !self.batch.is_empty()))
        {
            self.limit = self.limit.min(add(&mut self.batch, frame).max(self.played + 1));
        }
        let next = self.queue.pop_front_if(|(tick, _)| *tick <= self.limit);
        if next.is_none() {
            self.played = self.played.max(self.heard.min(self.limit));
        }
        next.map(|(_, mail)| mail)
    }
}
