//! Feeding a clip's payloads to a client, each at its time, as a perfect link would.

use std::time::Duration;

use crate::path::BASE_DELAY;
use crate::wire::clip::{Clip, Span};
use crate::wire::{Channel, Decoded, Welcome, ensure};

/// What happens next in a clip. Times are on the clip's own clock, which starts with its first payload.
pub(super) enum Cue<'a> {
    Payload(Duration, Channel, &'a [u8]),
    /// A tick's payloads have all been given.
    Frame(Duration),
}

#[derive(Debug)]
pub(super) struct Reel {
    clip: Clip,
    span: Span,
    tick_rate: u32,
    /// Where the next entry starts, and the tick of the one before.
    next: usize,
    tick: u64,
    /// Whether that tick has yet to have its frame.
    owes_frame: bool,
    /// The game's time at the first picture.
    started_at: Option<Duration>,
    playhead: Duration,
}

impl Reel {
    pub(super) fn new(clip: Clip) -> Decoded<Self> {
        let (span, next) = clip.header();
        let first =
            clip.entry(next).map(|(entry, _)| entry).filter(|entry| entry.channel == Channel::Reliable);
        ensure(first.is_some_and(|it| Welcome::begins(it.bytes)), "a clip that has no welcome")?;
        let tick_rate = Welcome::read(first.map_or(&[], |entry| entry.bytes))?.0.tick_rate;
        let (tick, owes_frame, started_at, playhead) = Default::default();
        let reel = Self { clip, span, tick_rate, next, tick, owes_frame, started_at, playhead };
        Ok(Self { playhead: reel.start(), ..reel })
    }

    /// The time up to which it has been played.
    pub(super) fn playhead(&self) -> Duration {
        self.playhead
    }

    pub(super) fn time_left(&self) -> Duration {
        self.end() - self.playhead
    }

    /// Follows the game's clock. The first call is the first picture.
    pub(super) fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(*self.started_at.get_or_insert(now));
        self.playhead = self.start().saturating_add(elapsed).clamp(self.playhead, self.end());
    }

    pub(super) fn skip_to_end(&mut self) {
        self.playhead = self.end();
    }

    /// Whether every payload has been given.
    pub(super) fn is_spent(&self) -> bool {
        self.next == self.clip.bytes().len()
    }

    /// The next thing that is due by the playhead.
    pub(super) fn next_cue(&mut self) -> Option<Cue<'_>> {
        let entry = self.clip.entry(self.next);
        if entry.is_none_or(|(entry, _)| entry.ticks_since_last > 0) && std::mem::take(&mut self.owes_frame) {
            return Some(Cue::Frame(self.time_of(self.tick)));
        }
        let (entry, next) = entry?;
        let tick = self.tick + entry.ticks_since_last;
        let time = Some(self.time_of(tick)).filter(|&time| time <= self.playhead)?;
        (self.next, self.tick, self.owes_frame) = (next, tick, true);
        Some(Cue::Payload(time, entry.channel, entry.bytes))
    }

    /// A tick is drawn some ticks after it arrives.
    fn start(&self) -> Duration {
        self.time_of(self.span.first + BASE_DELAY as u64)
    }

    fn end(&self) -> Duration {
        self.time_of(self.span.last + BASE_DELAY as u64)
    }

    fn time_of(&self, tick: u64) -> Duration {
        Duration::from_secs(tick) / self.tick_rate
    }
}
