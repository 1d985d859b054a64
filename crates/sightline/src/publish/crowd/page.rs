//! One page of a roster, and its encodings.
//!
//! Viewers have had a page at different times. So it has an encoding for each of a few *spans* of its past, each
//! twice as long as the last, and one that is whole. A viewer takes the shortest that reaches back to the copy that its
//! client has acked. Each is made when a viewer first asks for it, and depends on nothing but the page.

use std::hint::select_unpredictable;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::ids::Row;
use crate::simd::prefetch;
use crate::slots::lanes;
use crate::time::Tick;
use crate::wire::crowd::{self, ALL_LANES, MAX_PAGE_SIZE, WireFigure};
use crate::wire::width_of;

/// Span `n` is the present period of `2^(SHORTEST + n)` ticks, and the one before it.
const SHORTEST: u32 = 3;
const SPANS: usize = 10;
/// Moves are measured in parts of a step, or their sum would be mostly rounding.
pub(super) const FINE_BITS: u32 = 6;
/// Enough for any two places in a region.
const MAX_WIDTH: u32 = 21;

/// A figure as it stands in this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stance {
    pub(super) figure: WireFigure,
    /// Its position, in parts of a step.
    pub(super) fine: [i64; 3],
}

#[derive(Clone, Debug)]
struct Lane {
    stance: Stance,
    row: Row,
    /// When each part last changed.
    placed_at: Tick,
    moved_at: [Tick; 2],
    turned_at: Tick,
    restyled_at: Tick,
    /// From when it is at rest, unless it moves again.
    rests_at: Tick,
}

/// How far the figures may have gone in the ground plane and in height, in parts of a step.
type Drift = [u32; 2];

/// Buffers for encodings, which go from page to page so that a steady tick allocates nothing.
#[derive(Debug, Default)]
pub(super) struct Buffers(Mutex<Vec<Vec<u8>>>);

#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Page {
    /// The last tick on which anything that clients are told had changed.
    version: Tick,
    /// By span, and then the whole one.
    encodings: [OnceLock<Vec<u8>>; SPANS + 1],
    /// By span: in the former period, and in the present one.
    drifts: [[Drift; 2]; SPANS],
    /// In this tick.
    step: Drift,
    /// Until when its version follows the tick, or zero if that has stopped.
    changes_until: Tick,
    occupied: u64,
    lanes: Vec<Lane>,
}

impl Page {
    pub(crate) fn version(&self) -> Tick {
        self.version
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        lanes(self.occupied).map(|lane| self.lanes[lane].row)
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.step);
        prefetch(&self.lanes);
    }

    /// Follows [`prefetch`](Self::prefetch).
    #[inline]
    pub(super) fn prefetch_lane(&self, lane: usize) {
        prefetch(&self.lanes[lane]);
    }

    pub(super) fn is_full(&self) -> bool {
        self.occupied == ALL_LANES
    }

    pub(super) fn is_changing(&self) -> bool {
        self.changes_until != Tick::ZERO
    }

    /// A lane's figure, and from when it is at rest.
    pub(super) fn figure(&self, lane: usize) -> (WireFigure, Tick) {
        (self.lanes[lane].stance.figure, self.lanes[lane].rests_at)
    }

    /// Returns the lowest lane that was free.
    pub(super) fn insert(&mut self, row: Row, stance: Stance, tick: Tick, rests_at: Tick) -> usize {
        let (at, (moved_at, turned_at, restyled_at)) =
            (self.occupied.trailing_ones() as usize, Default::default());
        let lane = Lane { stance, row, placed_at: tick, moved_at, turned_at, restyled_at, rests_at };
        match self.lanes.get_mut(at) {
            Some(vacant) => *vacant = lane,
            None => self.lanes.push(lane),
        }
        self.occupied |= 1 << at;
        self.changes_until = self.changes_until.max(tick).max(rests_at);
        at
    }

    pub(super) fn remove(&mut self, lane: usize, tick: Tick) {
        self.occupied &= !(1 << lane);
        self.changes_until = self.changes_until.max(tick);
    }

    /// Follows a figure's position, facing and look. If it has moved, it is at rest from `rests_at` on.
    #[inline(always)]
    pub(super) fn update(&mut self, lane: usize, next: &Stance, tick: Tick, rests_at: Tick) {
        let lane = &mut self.lanes[lane];
        let (Stance { figure, fine }, WireFigure { steps, look, facing, .. }) =
            (&mut lane.stance, next.figure);
        // Whether a walker has crossed into another step is a coin toss, so this takes no branch on it.
        let stamp = |at: &mut Tick, has_changed: bool| *at = select_unpredictable(has_changed, tick, *at);
        stamp(&mut lane.turned_at, facing != figure.facing);
        stamp(&mut lane.restyled_at, look != figure.look);
        stamp(&mut lane.moved_at[0], (steps[0] != figure.steps[0]) | (steps[2] != figure.steps[2]));
        stamp(&mut lane.moved_at[1], steps[1] != figure.steps[1]);
        let [x, y, z] = [0, 1, 2].map(|axis| fine[axis].abs_diff(next.fine[axis]) as u32);
        if x | y | z != 0 {
            self.step = [self.step[0].max(x).max(z), self.step[1].max(y)];
            (lane.rests_at, self.changes_until) = (rests_at, rests_at);
        } else if (facing, look) != (figure.facing, figure.look) {
            self.changes_until = self.changes_until.max(tick);
        }
        (figure.steps, figure.look, figure.facing, *fine) = (steps, look, facing, next.fine);
    }

    /// Ends a tick in which it [is changing](Self::is_changing).
    pub(super) fn commit(&mut self, tick: Tick, buffers: &mut Buffers) {
        let (step, before) = (std::mem::take(&mut self.step), std::mem::replace(&mut self.version, tick));
        for (shift, drifts) in (SHORTEST..).zip(&mut self.drifts) {
            *drifts = match (tick.0 >> shift) - (before.0 >> shift) {
                0 => [drifts[0], sum(drifts[1], step)],
                1 => [drifts[1], step],
                _ => [Drift::default(), step],
            };
        }
        let buffers = buffers.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        buffers.extend(self.encodings.iter_mut().filter_map(OnceLock::take));
        if tick >= self.changes_until {
            self.changes_until = Tick::ZERO;
        }
    }

    /// The page for a client that has it as of `known`, which is before its version, or not at all.
    #[inline]
    pub(super) fn encoded(&self, known: Option<Tick>, buffers: &Buffers) -> &[u8] {
        let span = known.map_or(SPANS, |known| {
            let shift = ((self.version - known) | 1 << SHORTEST).ilog2();
            let falls_short = (self.version.0 >> shift) - (known.0 >> shift) > 1;
            ((shift - SHORTEST) as usize + usize::from(falls_short)).min(SPANS)
        });
        self.encodings[span].get_or_init(|| {
            let spare = buffers.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
            let mut bytes = spare.unwrap_or_else(|| Vec::with_capacity(MAX_PAGE_SIZE));
            bytes.clear();
            self.changes_in(span).write(&mut bytes);
            bytes
        })
    }

    fn changes_in(&self, span: usize) -> crowd::Page {
        let (shift, mut page) = (SHORTEST + span as u32, crowd::Page::default());
        let mut since = Tick::ZERO;
        if let Some(&[former, present]) = self.drifts.get(span) {
            since = Tick((self.version.0 >> shift).saturating_sub(1) << shift);
            // Rounding can add a step, and the window has to reach as far to either side.
            let width = |drift: u32| (width_of(u64::from(drift >> FINE_BITS) + 1) + 1).min(MAX_WIDTH);
            page.widths = sum(former, present).map(width);
        }
        for at in lanes(self.occupied) {
            let (lane, bit) = (&self.lanes[at], |is_set: bool| u64::from(is_set) << at);
            let has_changed = |tick: Tick| bit((tick > since) & (lane.placed_at <= since));
            page.figures[at] = lane.stance.figure;
            page.moving |= bit(lane.rests_at > self.version);
            page.whole |= bit(lane.placed_at > since);
            page.moved = [0, 1].map(|part| page.moved[part] | has_changed(lane.moved_at[part]));
            page.turned |= has_changed(lane.turned_at);
            page.restyled |= has_changed(lane.restyled_at);
        }
        crowd::Page { occupied: self.occupied, ..page }
    }
}

fn sum(one: Drift, other: Drift) -> Drift {
    [0, 1].map(|part| one[part].saturating_add(other[part]))
}
