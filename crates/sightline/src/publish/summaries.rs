//! Four bytes for each entity, which are all that a viewer usually reads of it before it copies its short pose: a byte
//! of flags, and above that its number among the [`Movers`].

use std::sync::atomic::{AtomicU8, Ordering};

use super::epochs::Epochs;
use super::movers::{Encoded, Movers};
use crate::ids::Row;
use crate::pose::RotationForm;
use crate::simd::{Codes, Gathered, Kernels};
use crate::slots::BLOCK;
use crate::time::Tick;
use crate::wire::WirePose;
use crate::wire::short::MAX_STRIDE;

// The flags, above a bit for each stride that it has a short pose for.
const MOVED: usize = MAX_STRIDE + 1;
const NEWS: usize = MOVED + 1;
const NUMBER: u32 = u8::BITS;
/// Any more are sent in the long form.
const MAX_MOVERS: usize = (1 << (u32::BITS - NUMBER)) - 1;

/// What the entities in a block of slots have published. Each flag is a bitmap of slots.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSummary(pub(crate) Gathered);

impl BlockSummary {
    /// Those that have a short pose of this stride.
    pub(crate) fn short(&self, stride: usize) -> u64 {
        self.0.planes[stride]
    }

    pub(crate) fn moved(&self) -> u64 {
        self.0.planes[MOVED]
    }

    /// Something other than a move happened in this tick.
    pub(crate) fn news(&self) -> u64 {
        self.0.planes[NEWS]
    }
}

#[derive(Debug)]
pub(crate) struct Summaries {
    /// By row. The length is a power of two.
    table: Vec<u32>,
    /// The rows whose flags say something about this tick alone, and that no mover speaks for.
    flagged: Vec<Row>,
    epochs: Epochs,
    movers: Movers,
    /// A bit for each stride that a viewer has used in this tick. It takes a viewer three turns at a stride to need its
    /// short poses, so what others use makes no difference to it.
    strides: AtomicU8,
}

impl Summaries {
    pub(super) fn new(tick_rate: u32) -> Self {
        let (table, flagged, movers, strides) = Default::default();
        Self { table, flagged, epochs: Epochs::new(tick_rate), movers, strides }
    }

    pub(crate) fn epochs(&self) -> &Epochs {
        &self.epochs
    }

    pub(crate) fn codes(&self) -> &Codes {
        self.movers.codes()
    }

    /// Has the next tick encode these strides.
    #[inline]
    pub(crate) fn use_strides(&self, strides: u8) {
        if strides & !self.strides.load(Ordering::Relaxed) != 0 {
            self.strides.fetch_or(strides, Ordering::Relaxed);
        }
    }

    pub(crate) fn gather(&self, kernels: Kernels, rows: &[Row; BLOCK], occupied: u64, into: &mut Gathered) {
        kernels.gather(rows, occupied, &self.table, into);
    }

    pub(super) fn has_news(&self, row: Row) -> bool {
        self.table[row.index()] & 1 << NEWS != 0
    }

    pub(super) fn begin(&mut self, tick: Tick, rows: usize) {
        self.table.resize(rows.next_power_of_two(), 0);
        for row in self.flagged.drain(..) {
            self.table[row.index()] &= !(1 << MOVED | 1 << NEWS);
        }
        self.epochs.begin(tick);
        if self.epochs.is_new {
            self.movers.begin_epoch();
        }
    }

    /// Forgets the row's last entity.
    pub(super) fn spawn(&mut self, row: Row) {
        match std::mem::take(&mut self.table[row.index()]) >> NUMBER {
            0 => {}
            number => self.movers.forget(number as usize),
        }
    }

    #[inline(always)]
    pub(super) fn set_moved(
        &mut self,
        row: Row,
        form: RotationForm,
        [from, to]: [&WirePose; 2],
        jumped: bool,
    ) {
        let number = match self.table[row.index()] >> NUMBER {
            0 if self.movers.len() == MAX_MOVERS => return self.flag(row, MOVED),
            0 => self.movers.add(row, form, from),
            number => number as usize,
        };
        self.movers.advance(number, from, to, jumped);
    }

    pub(super) fn set_news(&mut self, row: Row) {
        self.flag(row, NEWS);
    }

    /// Follows all of a tick's moves.
    pub(super) fn end(&mut self, tick: Tick, kernels: Kernels) {
        let Self { table, epochs, movers, strides, .. } = self;
        let in_use = std::mem::take(strides.get_mut());
        movers.drop_the_resting(epochs, |row| table[row.index()] &= 1 << NEWS);
        let note = |row: Row, Encoded { number, has_moved, strides }| {
            let summary = (number as u32) << NUMBER | u32::from(has_moved) << MOVED | u32::from(strides);
            table[row.index()] = table[row.index()] & 1 << NEWS | summary;
        };
        kernels.run(
            #[inline(always)]
            || movers.encode(tick, in_use, note),
        );
    }

    fn flag(&mut self, row: Row, flag: usize) {
        self.table[row.index()] |= 1 << flag;
        self.flagged.push(row);
    }
}
