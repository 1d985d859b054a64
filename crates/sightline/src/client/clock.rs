//! Estimating the server's clock, and choosing how far behind it to render. Everything is in ticks.

use std::time::Duration;

use crate::path::BASE_DELAY;
use crate::time::{ServerTime, Tick};

/// How many mean deviations of the arrival time the delay covers.
const JITTER_COVER: f64 = 3.0;
/// From each of these shares of loss on, the delay is a tick longer. The first hides a lost tick from the
/// render time, and the second from entities that are sent on every second tick.
const LOSS_COVERS: [f64; 2] = [0.0025, 0.05];
/// The estimates forget what they have seen over about this many ticks, or payloads.
const MEMORY: f64 = 20.0;
/// The render time runs this much fast or slow to reach its target, and by up to the most for an error of ticks.
const MIN_SLEW: f64 = 0.03;
const MAX_SLEW: f64 = 0.4;
const SLEW_PER_TICK: f64 = 0.2;
/// An error of more than this many seconds is a new situation, and is jumped over.
const STEP_SECONDS: f64 = 0.35;
/// Among moving things, the render time waits this many seconds for a server that has fallen behind it.
const LONGEST_WAIT: f64 = 0.5;
/// What the server sends at once after a hitch comes in any order, so the render time waits this long for the rest.
const SETTLING: f64 = 0.4;
/// A payload that is this much further off than the jitter explains is an outlier.
const TOLERANCE: f64 = 3.0;
/// This many late outliers in a row mean that the server or the path has changed.
const PERSISTENCE: u32 = 3;
/// What arrives within this long is read together, like the backlog after a long frame.
const BATCH: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
struct Batch {
    at: f64,
    /// Its newest tick, unless all were overtaken.
    newest: Option<f64>,
    oldest: f64,
}

#[derive(Debug)]
pub(super) struct Clock {
    rate: f64,
    /// The server's tick on arrival, less the local time.
    offset: f64,
    jitter: f64,
    observations: f64,
    observed_at: f64,
    batch: Option<Batch>,
    late_outliers: u32,
    render: f64,
    /// How far the render time can go without the datagram that the server has promised. Waiting there keeps
    /// what is drawn true while the server hitches. `None` while nothing moves, and any time is as good.
    limit: Option<f64>,
    /// Whether the render time waits at the limit, and since when it could have gone on.
    is_stalled: bool,
    released_at: Option<f64>,
    updated_at: f64,
}

impl Clock {
    pub(super) fn new(tick_rate: u32, tick: Tick, now: Duration) -> Self {
        let rate = f64::from(tick_rate);
        let (tick, local) = (tick.time(), now.as_secs_f64() * rate);
        Self {
            rate,
            offset: tick - local,
            jitter: 0.0,
            observations: 1.0,
            observed_at: local,
            batch: None,
            late_outliers: 0,
            render: tick - BASE_DELAY,
            limit: None,
            is_stalled: false,
            released_at: None,
            updated_at: local,
        }
    }

    /// Notes that a payload of `tick` arrived.
    pub(super) fn observe(&mut self, now: Duration, tick: Tick, is_newest: bool) {
        let (at, tick) = (now.as_secs_f64() * self.rate, tick.time());
        if self.batch.is_some_and(|batch| at > batch.at + BATCH) {
            self.read_batch();
        }
        let batch = self.batch.get_or_insert(Batch { at, newest: None, oldest: tick });
        batch.newest = is_newest.then_some(tick).or(batch.newest);
        batch.oldest = batch.oldest.min(tick);

        // The server has lost time. With nothing on the move, going back doesn't show.
        let ahead = self.render - (tick - BASE_DELAY);
        if is_newest && ahead > if self.limit.is_some() { LONGEST_WAIT * self.rate } else { 0.0 } {
            self.render -= ahead;
        }
    }

    /// Takes the newest datagram's word for when the next is sent.
    pub(super) fn expect(&mut self, tick: Option<Tick>) {
        self.limit = tick.map(|tick| tick.time() - BASE_DELAY);
    }

    /// Follows a message. While stalled it moves the render time on by the least step, since a rewind tells
    /// what the client showed before and after the message apart by that time.
    pub(super) fn nudge(&mut self) {
        self.render += if self.is_stalled { ServerTime::RESOLUTION } else { 0.0 };
    }

    pub(super) fn update(&mut self, now: Duration, loss: f64) {
        self.read_batch();
        let elapsed = (now.as_secs_f64() * self.rate - self.updated_at).max(0.0);
        self.updated_at += elapsed;
        let loss_cover: f64 = LOSS_COVERS.iter().map(|from| (loss / from).min(1.0)).sum();
        let target = self.updated_at + self.offset - (BASE_DELAY + JITTER_COVER * self.jitter + loss_cover);
        let error = target - (self.render + elapsed);
        let urgency = ((error.abs() - 1.0) * SLEW_PER_TICK).clamp(MIN_SLEW, MAX_SLEW);
        let slew = if error > STEP_SECONDS * self.rate { error } else { urgency * elapsed };
        let next = self.render + elapsed + error.clamp(-slew, slew);
        let mut limit = self.limit.unwrap_or(f64::INFINITY).max(self.render);
        if self.is_stalled && limit > self.render + 1.0 {
            let released_at = *self.released_at.get_or_insert(self.updated_at);
            limit = if self.updated_at - released_at < SETTLING { self.render } else { limit };
        }
        self.is_stalled = next > limit || (self.is_stalled && elapsed == 0.0);
        self.released_at = self.released_at.filter(|_| limit == self.render);
        self.render = next.min(limit);
    }

    /// The newest payload tells the time. A straggler can widen the delay a little, but no more.
    fn read_batch(&mut self) {
        let Some(Batch { at, newest, oldest }) = self.batch.take() else { return };
        // During a long frame a payload waits unread, so it may be this much older than it looks.
        let waited = (at - self.updated_at - 1.0).max(0.0);
        let error_of = |tick: f64| {
            let error = tick - at - self.offset;
            error.max((error + waited).min(0.0))
        };
        let (error, straggling) = (newest.map(error_of), error_of(oldest).min(0.0));
        if let Some(error) = error {
            let silence = at - std::mem::replace(&mut self.observed_at, at);
            self.late_outliers = if error < -self.tolerance() { self.late_outliers + 1 } else { 0 };
            // Nothing arrives before it is sent, so one early payload is proof. So is a late one that ends a silence.
            let is_proof = error > 0.0 || self.late_outliers >= PERSISTENCE || silence > self.tolerance();
            if error.abs() > self.tolerance() && is_proof {
                (self.offset, self.observations, self.late_outliers) = (self.offset + error, 1.0, 0);
                return;
            }
            self.absorb(error, silence);
        }
        if newest != Some(oldest) {
            self.absorb(straggling, 0.0);
        }
    }

    /// The longer the `silence` before a payload, the further the clocks may have drifted, and the more it counts.
    fn absorb(&mut self, error: f64, silence: f64) {
        let error = error.clamp(-self.tolerance(), self.tolerance());
        self.observations = (self.observations + 1.0).min(MEMORY);
        self.offset += error * (silence / (silence + MEMORY)).max(self.observations.recip());
        self.jitter += (error.abs() - self.jitter) / self.observations;
    }

    fn tolerance(&self) -> f64 {
        (TOLERANCE + JITTER_COVER * self.jitter).min(STEP_SECONDS * self.rate)
    }

    pub(super) fn arriving(&self, now: Duration) -> f64 {
        now.as_secs_f64() * self.rate + self.offset
    }

    pub(super) fn render_time(&self) -> ServerTime {
        ServerTime::from_ticks(self.render)
    }
}
