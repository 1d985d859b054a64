//! A gateway's jitter buffer. It shows one tick of all workers in each of its own, as many ticks late as their links need.
//!
//! Nobody waits long for one worker. The gateway goes on without it, and plays its frames faster when they come.

use std::collections::BTreeMap;

use super::stream::Stream;
use crate::assignment::Assignment;
use crate::id::NodeId;

/// The most ticks by which frames are held back.
const MAX_DELAY: u64 = 8;
/// How many ticks it waits for a frame beyond that delay. Clients take that for jitter of their own link.
const MAX_WAIT: u64 = 2;
/// The most ticks that it shows in the time of one.
const MAX_BURST: u32 = 3;
/// For how many seconds the delay has to be longer than needed, before it falls by a tick.
const CALM_SECONDS: u64 = 4;

#[derive(Debug)]
pub(super) struct Playout {
    tick_rate: u64,
    pub(super) streams: BTreeMap<NodeId, Stream>,
    shown: Option<u64>,
    /// The clock's tick when it was last asked, and how many it has shown since that changed.
    clock: u64,
    burst: u32,
    delay: u64,
    /// The longest delay that a frame has needed since `calm_since`, and the longest that one has got.
    needed: u64,
    granted: u64,
    calm_since: u64,
}

impl Playout {
    pub(super) fn new(tick_rate: u32) -> Self {
        let (streams, shown, clock, burst, delay, needed, granted, calm_since) = Default::default();
        Self { tick_rate: tick_rate.into(), streams, shown, clock, burst, delay, needed, granted, calm_since }
    }

    /// The workers' tick that is on show.
    pub(super) fn shown(&self) -> u64 {
        self.shown.unwrap_or(0)
    }

    /// A worker has sent all of its frames up to `tick`.
    pub(super) fn note_beat(&mut self, worker: NodeId, tick: u64, clock: u64) {
        let need = self.streams.entry(worker).or_default().note_beat(tick, clock);
        // After a hitch of its own, everything seems late.
        if let Some(need) = need.filter(|&need| need <= MAX_DELAY && clock <= self.clock + 1) {
            // A frame that nobody has waited for counts only if it is not the first.
            let granted = if need <= self.delay + MAX_WAIT { need } else { need.min(self.needed) };
            (self.delay, self.needed, self.granted) =
                (self.delay.max(granted), self.needed.max(need), self.granted.max(granted));
        }
    }

    /// Moves on to the next tick, if that is due, and returns it.
    pub(super) fn advance(&mut self, clock: u64) -> Option<u64> {
        if std::mem::replace(&mut self.clock, clock) != clock {
            self.burst = 0;
        }
        if clock >= self.calm_since + CALM_SECONDS * self.tick_rate {
            self.delay = self.delay.saturating_sub(1).max(self.granted);
            (self.needed, self.granted, self.calm_since) = (0, 0, clock);
        }
        let due = clock.saturating_sub(self.delay).max(1);
        // It makes up for a hitch as a lone server would, unless that would leave its players far behind.
        let next = self
            .shown
            .map(|shown| shown + 1)
            .filter(|&next| due <= next + MAX_WAIT + self.tick_rate / 2)
            .unwrap_or(due);
        let is_awaited = self.streams.values().any(|stream| stream.is_awaited(next));
        if next > due || self.burst == MAX_BURST || (is_awaited && due < next + MAX_WAIT) {
            return None;
        }
        (self.shown, self.burst) = (Some(next), self.burst + 1);
        // A dead worker's last frames come before those of its heir.
        let of_the_dead =
            self.streams.values().filter(|it| it.is_running_out()).map(|it| it.played() + 1).min();
        self.streams.values_mut().for_each(|stream| stream.begin(next, clock, of_the_dead));
        self.shown
    }

    /// Lets the streams of the workers that have gone run out. They are remembered for a minute.
    pub(super) fn close_streams(&mut self, mesh: &Assignment) {
        let oldest = self.clock.saturating_sub(60 * self.tick_rate);
        self.streams.retain(|&worker, stream| !mesh.is_gone(worker) || stream.close(self.clock) >= oldest);
    }

    /// Whether all that the dead have sent has been shown.
    pub(super) fn has_shown_the_dead(&self) -> bool {
        !self.streams.values().any(Stream::is_running_out)
    }

    /// The newest tick of a worker that has been shown in full.
    pub(super) fn played(&self, worker: NodeId) -> u64 {
        self.streams.get(&worker).map_or(0, Stream::played)
    }
}
