//! The entities that spawned, teleported, crossed into a region or were revealed in this tick.

use std::ops::Range;

use super::grid::LayerKey;
use crate::ids::{Row, Scope};

/// It is small, since a whole world arrives on its first tick.
#[derive(Clone, Copy, Debug)]
struct Arrival {
    /// Its layer's place among the `keys`.
    key: u32,
    row: Row,
    /// In whole metres.
    x: i32,
    z: i32,
}

/// Sorted by layer and then by z, so that a viewer finds those near it with two binary searches.
#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    all: Vec<Arrival>,
    keys: Vec<LayerKey>,
    layers: Vec<(LayerKey, Range<usize>)>,
}

/// The arrivals in one layer.
#[derive(Clone, Copy)]
pub(crate) struct LayerArrivals<'a> {
    pub(crate) layer: &'a LayerKey,
    arrivals: &'a [Arrival],
}

impl Arrivals {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.keys.clear();
    }

    pub(super) fn push(&mut self, layer: LayerKey, row: Row, position: [f64; 3]) {
        if self.keys.last() != Some(&layer) {
            self.keys.push(layer);
        }
        self.all.push(Arrival {
            key: self.keys.len() as u32 - 1,
            row,
            x: position[0] as i32,
            z: position[2] as i32,
        });
    }

    /// Replaces the contents with the arrivals in `others` that are `wanted`.
    pub(super) fn select(&mut self, others: &Self, mut wanted: impl FnMut(Row) -> bool) {
        self.clear();
        self.keys.extend(&others.keys);
        self.all.extend(others.all.iter().filter(|arrival| wanted(arrival.row)));
        self.sort();
    }

    pub(super) fn sort(&mut self) {
        let layer = |arrival: &Arrival| self.keys[arrival.key as usize];
        self.all.sort_unstable_by_key(|arrival| (layer(arrival), arrival.z));
        self.layers.clear();
        let mut start = 0;
        for run in self.all.chunk_by(|a, b| layer(a) == layer(b)) {
            self.layers.push((layer(&run[0]), start..start + run.len()));
            start += run.len();
        }
    }

    #[inline]
    pub(crate) fn in_scope(&self, scope: Scope) -> impl Iterator<Item = LayerArrivals<'_>> {
        let first = self.layers.partition_point(|(layer, _)| layer.scope < scope);
        let layers = self.layers[first..].iter().take_while(move |(layer, _)| layer.scope == scope);
        layers.map(|(layer, range)| LayerArrivals { layer, arrivals: &self.all[range.clone()] })
    }
}

impl LayerArrivals<'_> {
    /// Those whose x and z are within `radius` of the box from `min` to `max`, and some that are up to 2 m farther.
    #[inline]
    pub(crate) fn around(self, min: [f64; 3], max: [f64; 3], radius: f64) -> impl Iterator<Item = Row> {
        let [x, z] = [0, 2].map(|axis| (min[axis] - radius) as i32..=(max[axis] + radius) as i32);
        let first = self.arrivals.partition_point(|arrival| arrival.z < *z.start());
        let band = self.arrivals[first..].iter().take_while(move |arrival| arrival.z <= *z.end());
        band.filter(move |arrival| x.contains(&arrival.x)).map(|arrival| arrival.row)
    }
}
