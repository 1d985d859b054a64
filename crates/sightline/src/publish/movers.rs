//! The entities that have moved lately, and their short poses of this tick.
//!
//! A short pose is encoded once, wide enough for any guess that a client which is sent it can make. There is one for
//! each stride in use:
//!
//! - With a stride of 0 the client guesses its last pose, whichever that is. The widths cover the mover's *drift* since the
//!   oldest epoch began, so it is right for a client that has confirmed a pose since then.
//! - With any other, it guesses along the line through two of the last four turns. The widths cover every pair. A
//!   client that has fewer than two knows so, and guesses nothing.

use super::epochs::Epochs;
use super::trails::{TILE, TRAIL, Tile};
use crate::ids::Row;
use crate::pool::make_room;
use crate::pose::RotationForm;
use crate::simd::Codes;
use crate::slots::lanes;
use crate::time::Tick;
use crate::wire::WirePose;
use crate::wire::short::{self, TURNS};

/// A longer step could overflow a trail's 16 bits, so no line goes through it. As a turn, it needs every bit anyway.
const LONGEST_STEP: u16 = 1023;

#[derive(Clone, Copy, Debug)]
struct Mover {
    /// [`Row::VACANT`] once its row has another entity.
    row: Row,
    form: RotationForm,
    /// For how many ticks its trail can be trusted, as far as that matters.
    unbroken: u8,
    /// Ticks since it moved.
    rested: u16,
    rotation: u64,
}

/// What [`Movers::encode`] says of each.
pub(super) struct Encoded {
    pub(super) number: usize,
    pub(super) has_moved: bool,
    /// A bit for each stride for which it has a short pose.
    pub(super) strides: u8,
}

/// They are numbered from 1, anew on each tick.
#[derive(Debug, Default)]
pub(super) struct Movers {
    movers: Vec<Mover>,
    tiles: Vec<Tile>,
    codes: Codes,
}

impl Movers {
    pub(super) fn len(&self) -> usize {
        self.movers.len()
    }

    pub(super) fn codes(&self) -> &Codes {
        &self.codes
    }

    pub(super) fn begin_epoch(&mut self) {
        self.tiles.iter_mut().for_each(Tile::begin_epoch);
    }

    /// Adds one that has rested until now, and returns its number.
    pub(super) fn add(&mut self, row: Row, form: RotationForm, pose: &WirePose) -> usize {
        let (at, [x, y, z]) = (self.movers.len(), low_bits(pose));
        self.movers.push(Mover { row, form, unbroken: u8::MAX, rested: 0, rotation: pose.rotation });
        if at % TILE == 0 {
            make_room(&mut self.tiles);
            self.tiles.push(Tile::default());
        }
        self.tiles[at / TILE].rest(at % TILE, [x, y, z, 0]);
        at + 1
    }

    pub(super) fn forget(&mut self, number: usize) {
        self.movers[number - 1].row = Row::VACANT;
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, number: usize, from: &WirePose, to: &WirePose, jumped: bool) {
        let (at, mover) = (number - 1, &mut self.movers[number - 1]);
        let along = |axis: usize| from.steps[axis].abs_diff(to.steps[axis]).min(u16::MAX.into()) as u16;
        let turn = short::turn_between(mover.form, from.rotation, to.rotation).min(LONGEST_STEP);
        let step = if jumped { [u16::MAX; 4] } else { [along(0), along(1), along(2), turn] };
        if step[0] | step[1] | step[2] > LONGEST_STEP {
            mover.unbroken = 0;
        }
        (mover.rotation, mover.rested) = (to.rotation, 0);
        self.tiles[at / TILE].advance(at % TILE, low_bits(to), step);
    }

    /// Drops those that have rested for longer than anything remembers, and tells `dropped` their rows.
    pub(super) fn drop_the_resting(&mut self, epochs: &Epochs, mut dropped: impl FnMut(Row)) {
        let memory = epochs.span().max(TRAIL as u64);
        for at in (0..self.movers.len()).rev() {
            if self.movers[at].row == Row::VACANT || u64::from(self.movers[at].rested) > memory {
                dropped(self.movers.swap_remove(at).row);
                let last = self.movers.len();
                let from = self.tiles[last / TILE].clone();
                self.tiles[at / TILE].copy(at % TILE, &from, last % TILE);
                self.tiles.truncate(last.div_ceil(TILE));
            }
        }
    }

    /// Encodes each for a stride of 0, and for those `in_use`.
    #[inline(always)]
    pub(super) fn encode(&mut self, tick: Tick, in_use: u8, mut note: impl FnMut(Row, Encoded)) {
        self.codes.begin(self.movers.len());
        for (index, movers) in self.movers.chunks_mut(TILE).enumerate() {
            self.tiles.get(index + 2).into_iter().for_each(|later| later.prefetch(in_use, tick));
            let (first, tile) = (1 + index * TILE, &mut self.tiles[index]);
            let mut strides = [0; TILE];
            for stride in lanes((in_use | 1).into()) {
                let (errors, encoder) = (tile.errors(stride, tick), short::Encoder::new(stride));
                for (at, (mover, strides)) in movers.iter().zip(&mut strides).enumerate() {
                    let [x, y, z, _] = tile.now(at);
                    if usize::from(mover.unbroken) >= TURNS * stride
                        && let Some(parts) =
                            encoder.encode(errors.of(at), [x, y, z], mover.form, mover.rotation)
                    {
                        self.codes.set(stride, first + at, parts);
                        *strides |= 1 << stride;
                    }
                }
            }
            tile.end_tick(tick);
            for (number, (mover, strides)) in (first..).zip(movers.iter_mut().zip(strides)) {
                note(mover.row, Encoded { number, has_moved: mover.rested == 0, strides });
                (mover.rested, mover.unbroken) =
                    (mover.rested.saturating_add(1), mover.unbroken.saturating_add(1));
            }
        }
    }
}

fn low_bits(WirePose { steps: [x, y, z], .. }: &WirePose) -> [i16; 3] {
    [*x as i16, *y as i16, *z as i16]
}
