//! One square of the grid: its entities' positions, sorted by cell.

use std::ops::Range;

use super::{LayerKey, Probe};
use crate::ids::{NetId, Row};
use crate::pose::distance_squared;
use crate::simd::{Hits, Kernels, Octet, prefetch};

/// Below this, reading everything is quicker than finding the right cells.
const SORTED_FROM: usize = 48;
/// Each row of cells is a separate run, with a cost of its own, while narrow cells cost nothing more.
const COLUMNS_PER_ROW: usize = 4;
const ENTITIES_PER_CELL: usize = 6;
const MAX_ROWS: usize = 128;
/// More than this many with one position and range are a pile, as at a spawn point or on a ship. No cell
/// can tell them apart, so they are kept in order of net id, which is how their ties break.
const PILE: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Region {
    origin: [f64; 2],
    size: f64,
    octets: Vec<Octet>,
    len: usize,
    /// 0 while the region is one cell.
    rows: usize,
    rows_per_metre: f64,
    /// Where each cell's entities begin, and then where the last one's end.
    starts: Vec<u32>,
    /// Whether a cell holds enough for a pile, which any move may then make or break.
    has_dense_cell: bool,
    /// In order.
    piles: Vec<Range<usize>>,
    pub(super) unsorted: bool,
    pub(super) layer: LayerKey,
    pub(super) coordinates: [i32; 2],
}

/// Space that every region sorts in.
#[derive(Debug, Default)]
pub(super) struct Sorting(Vec<(u32, Row, [f64; 3])>);

impl Region {
    pub(super) fn open(&mut self, layer: LayerKey, coordinates: [i32; 2], size: f64) {
        (self.layer, self.coordinates, self.size) = (layer, coordinates, size);
        self.origin = coordinates.map(|coordinate| f64::from(coordinate) * size);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn contains(&self, [x, _, z]: [f64; 3]) -> bool {
        let [left, top] = self.origin;
        left <= x && x < left + self.size && top <= z && z < top + self.size
    }

    /// Moves an entity, and says whether the region is still in order.
    #[inline]
    pub(super) fn set(&mut self, at: usize, row: Row, position: [f64; 3]) -> bool {
        self.put(at, row, position);
        self.unsorted || self.rows == 0 || {
            let cell = self.cell(position);
            !self.has_dense_cell && (self.starts[cell]..self.starts[cell + 1]).contains(&(at as u32))
        }
    }

    pub(super) fn push(&mut self, row: Row, position: [f64; 3]) -> u32 {
        if self.len == self.octets.len() * Octet::LEN {
            // Most regions never change, and doubling would leave a third of their room unused.
            if self.octets.len() == self.octets.capacity() {
                self.octets.reserve_exact(if self.len == 0 { 4 } else { 1 + self.octets.len() / 4 });
            }
            self.octets.push(Octet::EMPTY);
        }
        self.put(self.len, row, position);
        self.len += 1;
        self.len as u32 - 1
    }

    /// Removes an entity, and returns the one that took its place.
    pub(super) fn swap_remove(&mut self, at: usize) -> Option<Row> {
        self.len -= 1;
        let (last, position) = self.get(self.len);
        self.put(at, last, position);
        self.put(self.len, Row::VACANT, Octet::NOWHERE);
        self.octets.truncate(self.len.div_ceil(Octet::LEN));
        (at < self.len).then_some(last)
    }

    /// A counting sort by cell, which reports where each entity went.
    pub(super) fn sort(
        &mut self,
        sorting: &mut Sorting,
        range_and_net_id: impl Fn(Row) -> (f64, NetId),
        mut placed: impl FnMut(Row, u32),
    ) {
        self.unsorted = false;
        self.release_spare_room();
        self.rows = 0;
        self.piles.clear();
        if self.len < SORTED_FROM {
            return;
        }
        self.rows = ((self.len / (ENTITIES_PER_CELL * COLUMNS_PER_ROW)).isqrt() + 1).min(MAX_ROWS);
        self.rows_per_metre = self.rows as f64 / self.size;
        self.starts.clear();
        self.starts.resize(self.rows * self.rows * COLUMNS_PER_ROW + 2, 0);

        sorting.0.clear();
        for at in 0..self.len {
            let (row, position) = self.get(at);
            let cell = self.cell(position);
            self.starts[cell + 2] += 1;
            sorting.0.push((cell as u32, row, position));
        }
        let (mut total, mut fullest) = (0, 0);
        for start in &mut self.starts {
            (total, fullest) = (total + *start, fullest.max(*start));
            *start = total;
        }
        self.has_dense_cell = fullest as usize > PILE;
        if self.has_dense_cell {
            self.find_piles(sorting, range_and_net_id);
        }
        // Filling a cell advances its entry from where it begins to where the next one does.
        for &(cell, row, position) in &sorting.0 {
            let at = self.starts[cell as usize + 1];
            self.starts[cell as usize + 1] += 1;
            self.put(at as usize, row, position);
            placed(row, at);
        }
    }

    #[inline]
    pub(super) fn prefetch_cells(&self) {
        self.starts.first().into_iter().for_each(prefetch);
    }

    /// Only the start of each, since the processor follows a long run by itself.
    #[inline]
    pub(super) fn prefetch_runs(&self, probe: &Probe) {
        self.for_each_run(probe, |run| prefetch(&self.octets[run.start..run.end.min(run.start + 8)]));
    }

    #[inline]
    pub(super) fn scan(&self, kernels: Kernels, probe: &Probe, hits: &mut Hits) {
        debug_assert!(!self.unsorted);
        self.for_each_run(probe, |mut run| {
            if !self.piles.is_empty() {
                run.start = self.scan_piles(kernels, &run, probe, hits);
            }
            kernels.scan(&self.octets[run], probe.centre, probe.radius, hits);
        });
    }

    /// The octets that have the probe's cells.
    #[inline(always)]
    fn for_each_run(&self, probe: &Probe, mut visit: impl FnMut(Range<usize>)) {
        if self.rows == 0 {
            return visit(0..self.octets.len());
        }
        let (left, right) = (self.column(probe.min[0]), self.column(probe.max[0]));
        // Runs are widened to whole octets, so two can overlap.
        let mut scanned = 0;
        for row in self.row(probe.min[1])..self.row(probe.max[1]) + 1 {
            let cells = row * self.rows * COLUMNS_PER_ROW;
            let (start, end) = (self.starts[cells + left] as usize, self.starts[cells + right + 1] as usize);
            let run = (start / Octet::LEN).max(scanned)..end.div_ceil(Octet::LEN);
            scanned = run.end;
            visit(run);
        }
    }

    /// Puts `sorting` in its final order, with each pile together.
    #[cold]
    fn find_piles(&mut self, sorting: &mut Sorting, range_and_net_id: impl Fn(Row) -> (f64, NetId)) {
        let pile = |&(cell, row, position): &(u32, Row, [f64; 3])| {
            (cell, position.map(f64::to_bits), range_and_net_id(row).0.to_bits())
        };
        sorting.0.sort_unstable_by_key(|entry| (pile(entry), range_and_net_id(entry.1).1));
        let mut start = 0;
        for together in sorting.0.chunk_by(|a, b| pile(a) == pile(b)) {
            self.piles.extend((together.len() > PILE).then_some(start..start + together.len()));
            start += together.len();
        }
    }

    /// Scans a run of octets up to the end of its last pile, less what the probe may leave out of each,
    /// and returns where that is.
    #[cold]
    fn scan_piles(&self, kernels: Kernels, run: &Range<usize>, probe: &Probe, hits: &mut Hits) -> usize {
        let mut start = run.start;
        for pile in &self.piles {
            let skipped =
                pile.start.saturating_add(probe.per_pile).div_ceil(Octet::LEN)..pile.end / Octet::LEN;
            if skipped.is_empty() || !run.contains(&skipped.start) {
                continue;
            }
            kernels.scan(&self.octets[start..skipped.start], probe.centre, probe.radius, hits);
            let (first, position) = self.octets[skipped.start].get(0);
            let is_within =
                distance_squared(position, probe.centre) as f32 <= (probe.radius * probe.radius) as f32;
            hits.skipped.extend(is_within.then_some(first));
            start = skipped.end;
        }
        start
    }

    /// Keeps a crowd that has moved on from leaving its memory behind in every region.
    fn release_spare_room(&mut self) {
        if self.octets.capacity() > 8 * (self.octets.len() + 2) {
            self.octets.shrink_to(2 * self.octets.len());
            self.starts = Vec::new();
        }
    }

    fn cell(&self, [x, _, z]: [f64; 3]) -> usize {
        self.row(z) * self.rows * COLUMNS_PER_ROW + self.column(x)
    }

    fn row(&self, z: f64) -> usize {
        (((z - self.origin[1]) * self.rows_per_metre) as u32 as usize).min(self.rows - 1)
    }

    fn column(&self, x: f64) -> usize {
        let column = (x - self.origin[0]) * self.rows_per_metre * COLUMNS_PER_ROW as f64;
        (column as u32 as usize).min(self.rows * COLUMNS_PER_ROW - 1)
    }

    fn get(&self, at: usize) -> (Row, [f64; 3]) {
        self.octets[at / Octet::LEN].get(at % Octet::LEN)
    }

    fn put(&mut self, at: usize, row: Row, position: [f64; 3]) {
        self.octets[at / Octet::LEN].set(at % Octet::LEN, row, position);
    }
}
