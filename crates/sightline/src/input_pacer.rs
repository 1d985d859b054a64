//! Handing the game one of a client's inputs on each tick, and steering the client so that one is always there.
//!
//! The *depth* is how many inputs are waiting when a tick begins. At 0 the pawn stands still for a tick, at 1 it
//! nearly did, and each one more delays the player by a tick.

use serde::{Deserialize, Serialize};

/// The bounds of the mean depth that the client is steered to.
const MIN_TARGET: f32 = 1.5;
const MAX_TARGET: f32 = 7.0;
/// What a tick adds to the target at a depth of 0 and of 1, and takes away for each spare input. They balance where
/// about one tick in ten has none to spare, so the target follows the jitter before that shows.
const RISE_WHEN_EMPTY: f32 = 0.5;
const RISE_WHEN_LOW: f32 = 0.03;
const FALL: f32 = 0.003;
/// The mean depth forgets over about this many ticks.
const MEMORY: f32 = 8.0;
/// The client's change of pace for each input too few, in 256ths. It is stable up to a round trip of 40 ticks.
const GAIN: f32 = 8.0;
const SLOWEST: f32 = -64.0;
const FASTEST: f32 = 32.0;
/// This many more than the target are a backlog, and not jitter.
const BACKLOG: f32 = 3.0;
/// A backlog that can't be made up for is dropped if it is over a second's worth, or over this many. Slowing the client
/// would leave the player that far behind for several times as long.
const LONGEST_BACKLOG: u32 = 32;

/// Decides when the game gets one client's inputs under [`Config::pace_inputs`](crate::Config::pace_inputs).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputPacer {
    tick: Option<u64>,
    /// How many more the game may take in that tick.
    allowance: u8,
    mean: f32,
    target: f32,
    /// For how many ticks in a row there was none.
    empty: u32,
    /// Ticks that had no input, up to a second of them. Only these are made up for, so no client outruns the server.
    missed: u32,
}

impl Default for InputPacer {
    fn default() -> Self {
        Self { tick: None, allowance: 0, mean: 2.0, target: 2.0, empty: u32::MAX, missed: 0 }
    }
}

impl InputPacer {
    /// Which of the `waiting` inputs the game may take before the tick after `tick`, if any. Those before it are to
    /// be dropped.
    pub fn admit(&mut self, waiting: usize, tick: u64, tick_rate: u32) -> Option<usize> {
        let mut stale = 0;
        if self.tick.replace(tick) != Some(tick) {
            let longest = tick_rate.clamp((MAX_TARGET + BACKLOG) as u32, LONGEST_BACKLOG);
            if waiting > longest.saturating_add(self.missed) as usize {
                stale = waiting.saturating_sub(self.target.ceil().max(1.0) as usize);
            }
            self.allowance = self.begin_tick((waiting - stale) as f32);
            self.missed = (self.missed.saturating_add(1) - u32::from(self.allowance)).min(tick_rate);
        }
        let admits = self.allowance > 0 && waiting > 0;
        self.allowance -= u8::from(admits);
        admits.then_some(stale)
    }

    /// By how many 256ths the client should send faster than the tick rate.
    pub fn pace(&self) -> i8 {
        ((self.target - self.mean) * GAIN).clamp(SLOWEST, FASTEST).round() as i8
    }

    /// Returns the tick's allowance.
    fn begin_tick(&mut self, depth: f32) -> u8 {
        if depth == 0.0 {
            self.empty = self.empty.saturating_add(1);
            return 0;
        }
        // No small buffer would have covered a long gap, so that teaches nothing.
        let gap = std::mem::take(&mut self.empty) as f32;
        let rise = if gap < MAX_TARGET { gap * RISE_WHEN_EMPTY } else { 0.0 };
        let drift = if depth == 1.0 { RISE_WHEN_LOW } else { -FALL * (depth - 1.0).min(MAX_TARGET) };
        self.target = (self.target + rise + drift).clamp(MIN_TARGET, MAX_TARGET);

        // What can be made up for here need not slow the client down.
        let catching_up = (depth - self.target - BACKLOG).clamp(0.0, self.missed as f32);
        self.mean += (depth - catching_up - self.mean) / MEMORY;
        // After a gap, a lone input waits for a spare one, so that the pawn halts once and not on every other tick.
        if gap > 0.0 && depth == 1.0 { 0 } else { 1 + u8::from(catching_up > 0.0) }
    }
}
