//! Finding the points within a sphere, eight at a time.

use fearless_simd::{Simd, dispatch, f32x8, f64x8, prelude::*, u32x8};

use super::Kernels;
use super::gather::GROUP;
use crate::ids::Row;

/// Eight entities' positions, laid out for vector loads.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Octet {
    axes: [[f64; Self::LEN]; 3],
    rows: [u32; Self::LEN],
}

impl Octet {
    pub(crate) const LEN: usize = 8;
    /// An unused lane is infinitely far away, so a scan needs no mask for it.
    pub(crate) const NOWHERE: [f64; 3] = [f64::INFINITY; 3];
    pub(crate) const EMPTY: Self = Self { axes: [[f64::INFINITY; Self::LEN]; 3], rows: [0; Self::LEN] };

    pub(crate) fn get(&self, lane: usize) -> (Row, [f64; 3]) {
        (Row(self.rows[lane]), [self.axes[0][lane], self.axes[1][lane], self.axes[2][lane]])
    }

    pub(crate) fn set(&mut self, lane: usize, row: Row, position: [f64; 3]) {
        self.rows[lane] = row.0;
        [self.axes[0][lane], self.axes[1][lane], self.axes[2][lane]] = position;
    }
}

/// What a scan found. The columns only grow, and keep room for a whole vector past `len`.
#[derive(Debug, Default)]
pub(crate) struct Hits {
    pub(super) rows: Vec<u32>,
    pub(super) distances_squared: Vec<f32>,
    len: usize,
    /// For each pile that was not read to its end, the first entity left out.
    pub(crate) skipped: Vec<Row>,
}

impl Hits {
    pub(crate) fn clear(&mut self) {
        self.len = 0;
        self.skipped.clear();
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Row, f32)> {
        let rows = self.rows[..self.len].iter().map(|&row| Row(row));
        rows.zip(self.distances_squared[..self.len].iter().copied())
    }

    #[inline]
    fn reserve(&mut self, more: usize) {
        if self.rows.len() < self.len + more {
            let len = (self.len + more).next_power_of_two();
            self.rows.resize(len, 0);
            self.distances_squared.resize(len, 0.0);
        }
    }
}

impl Kernels {
    /// Adds to `hits` the entities of `octets` that are within `radius` of `centre`.
    pub(crate) fn scan(self, octets: &[Octet], centre: [f64; 3], radius: f64, hits: &mut Hits) {
        hits.reserve(octets.len() * Octet::LEN + GROUP);
        dispatch!(self.0, simd => scan(simd, octets, centre, (radius * radius) as f32, hits));
    }
}

#[inline(always)]
fn scan<S: Simd>(simd: S, octets: &[Octet], centre: [f64; 3], limit: f32, hits: &mut Hits) {
    let (rows, distances, mut len) = (&mut hits.rows[..], &mut hits.distances_squared[..], hits.len);
    for octet in octets {
        // Subtracting in f64 keeps the precision the same everywhere in the world.
        let x = f64x8::load_array_ref(simd, &octet.axes[0]) - centre[0];
        let y = f64x8::load_array_ref(simd, &octet.axes[1]) - centre[1];
        let z = f64x8::load_array_ref(simd, &octet.axes[2]) - centre[2];
        let (low, high) = (x * x + y * y + z * z).split();
        let squared: f32x8<S> = low.narrow(high);
        let near = squared.simd_le(limit);
        let kept = len..len + Octet::LEN;
        squared.compress(near).store_slice(&mut distances[kept.clone()]);
        u32x8::load_array_ref(simd, &octet.rows).compress(near).store_slice(&mut rows[kept]);
        len += near.to_bitmask().count_ones() as usize;
    }
    hits.len = len;
}
