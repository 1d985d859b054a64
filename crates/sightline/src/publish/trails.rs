//! Where movers have lately been, and so how far off a client's guess at each can be.

use super::epochs::EPOCHS;
use crate::simd::prefetch;
use crate::slots::lanes;
use crate::time::Tick;
use crate::wire::short::{self, MAX_STRIDE, TURNS};

/// How many movers a tile has.
pub(super) const TILE: usize = 8;
/// In ticks.
pub(super) const TRAIL: usize = TURNS * MAX_STRIDE;

/// One mover's x, y and z in steps, and its rotation.
pub(super) type Axes<T> = [T; 4];
/// Those of a tile's movers in a row, which is a cache line and a vector.
type Line<T> = [T; 4 * TILE];

/// A few movers' trails. All numbers are low bits, and a rotation is how far the mover has turned in all.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Tile {
    now: Line<i16>,
    /// How far each has gone in the present epoch, and in the others together.
    drift: Line<u16>,
    former_drift: Line<u16>,
    /// The parts of `former_drift`, newest first.
    drifts: [Line<u16>; EPOCHS - 1],
    /// `now` on each recent tick, in a ring.
    past: [Line<i16>; TRAIL],
}

impl Tile {
    /// Has a mover be where it has always been.
    pub(super) fn rest(&mut self, mover: usize, at: Axes<i16>) {
        self.past.iter_mut().chain([&mut self.now]).for_each(|line| *of_mut(line, mover) = at);
        let drifts = self.drifts.iter_mut().chain([&mut self.drift, &mut self.former_drift]);
        drifts.for_each(|line| *of_mut(line, mover) = [0; 4]);
    }

    pub(super) fn copy(&mut self, mover: usize, from: &Self, its: usize) {
        let places = self.past.iter_mut().zip(&from.past).chain([(&mut self.now, &from.now)]);
        places.for_each(|(to, from)| *of_mut(to, mover) = of(from, its));
        let others = [(&mut self.drift, &from.drift), (&mut self.former_drift, &from.former_drift)];
        self.drifts
            .iter_mut()
            .zip(&from.drifts)
            .chain(others)
            .for_each(|(to, from)| *of_mut(to, mover) = of(from, its));
    }

    pub(super) fn now(&self, mover: usize) -> Axes<i16> {
        of(&self.now, mover)
    }

    /// `step` is how far it is to `position`.
    #[inline(always)]
    pub(super) fn advance(&mut self, mover: usize, [x, y, z]: [i16; 3], step: Axes<u16>) {
        let (now, drift) = (of_mut(&mut self.now, mover), of_mut(&mut self.drift, mover));
        *now = [x, y, z, now[3].wrapping_add_unsigned(step[3])];
        for (drift, step) in drift.iter_mut().zip(step) {
            *drift = drift.saturating_add(step);
        }
    }

    #[inline(always)]
    pub(super) fn begin_epoch(&mut self) {
        self.drifts.copy_within(..EPOCHS - 2, 1);
        (self.drifts[0], self.former_drift) = (std::mem::take(&mut self.drift), Line::default());
        for drift in &self.drifts {
            for (sum, &drift) in self.former_drift.iter_mut().zip(drift) {
                *sum = sum.saturating_add(drift);
            }
        }
    }

    #[inline(always)]
    pub(super) fn end_tick(&mut self, tick: Tick) {
        self.past[tick.0 as usize % TRAIL] = self.now;
    }

    /// Starts fetching what a tick reads of it, for a bit set of `strides`.
    #[inline(always)]
    pub(super) fn prefetch(&self, strides: u8, tick: Tick) {
        prefetch(&self.now);
        [&self.drift, &self.former_drift].into_iter().for_each(prefetch);
        prefetch(self.at(tick, 0));
        for stride in lanes(strides.into()) {
            (1..TURNS + 1).for_each(|age| prefetch(self.at(tick, age * stride)));
        }
    }

    #[inline(always)]
    fn at(&self, tick: Tick, age: usize) -> &Line<i16> {
        &self.past[(tick.0 as usize).wrapping_sub(age) % TRAIL]
    }

    /// How far off a guess at each mover can be, as [`short::Encoder`] takes it.
    #[inline(always)]
    pub(super) fn errors(&self, stride: usize, tick: Tick) -> Errors {
        let mut errors = Line::default();
        if stride == 0 {
            for (at, error) in errors.iter_mut().enumerate() {
                let drift = self.drift[at].saturating_add(self.former_drift[at]);
                *error = drift.saturating_add(drift);
            }
            return Errors(errors);
        }
        let turn = |age: usize| self.at(tick, age * stride);
        let (a, b, c, d) = (turn(1), turn(2), turn(3), turn(4));
        for (at, error) in errors.iter_mut().enumerate() {
            let (now, a, b, c, d) = (self.now[at], a[at], b[at], c[at], d[at]);
            let of_pairs = error_of(now, [a, b], [1, 2])
                | error_of(now, [a, c], [1, 3])
                | error_of(now, [a, d], [1, 4])
                | error_of(now, [b, c], [2, 3])
                | error_of(now, [b, d], [2, 4])
                | error_of(now, [c, d], [3, 4]);
            // A rotation is guessed to be the newer pose's, since few turn evenly.
            *error = of_pairs & !ROTATIONS[at] | (now.wrapping_sub(c) << 1).cast_unsigned() & ROTATIONS[at];
        }
        Errors(errors)
    }
}

pub(super) struct Errors(Line<u16>);

impl Errors {
    pub(super) fn of(&self, mover: usize) -> Axes<u16> {
        of(&self.0, mover)
    }
}

const ROTATIONS: Line<u16> = {
    let (mut mask, mut at) = ([0; _], 3);
    while at < 4 * TILE {
        (mask[at], at) = (u16::MAX, at + 4);
    }
    mask
};

/// As a zigzag, of the line through two turns.
#[inline(always)]
fn error_of(now: i16, [newer, older]: [i16; 2], ages: [usize; 2]) -> u16 {
    let error = now.wrapping_sub(newer).wrapping_sub(short::ahead(newer.wrapping_sub(older), ages));
    (error << 1 ^ error >> 15).cast_unsigned()
}

#[inline(always)]
fn of<T: Copy>(line: &Line<T>, mover: usize) -> Axes<T> {
    line.as_chunks().0[mover]
}

#[inline(always)]
fn of_mut<T>(line: &mut Line<T>, mover: usize) -> &mut Axes<T> {
    &mut line.as_chunks_mut().0[mover]
}
