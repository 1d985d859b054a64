//! The entities that spawned, teleported, crossed into a region or were revealed in this tick.

use std::ops::Range;

use super::grid::LayerKey;
use crate::ids::{Row, Scope};

#[derive(Clone, Copy, Debug)]
struct Arrival {
    layer: LayerKey,
    row: Row,
    position: [f64; 3],
}

/// Sorted by layer and then by z, so that a viewer finds those near it with two binary searches.
#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    all: Vec<Arrival>,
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
    }

    pub(super) fn push(&mut self, layer: LayerKey, row: Row, position: [f64; 3]) {
        self.all.push(Arrival { layer, row, position });
    }

    /// Replaces the contents with the arrivals in `others` that are `wanted`.
    pub(super) fn select(&mut self, others: &Self, mut wanted: impl FnMut(Row) -> bool) {
        self.clear();
        self.all.extend(others.all.iter().filter(|arrival| wanted(arrival.row)));
        self.sort();
    }

    pub(super) fn sort(&mut self) {
        self.all.sort_unstable_by(|a, b| a.layer.cmp(&b.layer).then(a.position[2].total_cmp(&b.position[2])));
        self.layers.clear();
        let mut start = 0;
        for run in self.all.chunk_by(|a, b| a.layer == b.layer) {
            self.layers.push((run[0].layer, start..start + run.len()));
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
    /// Those whose x and z are within `radius` of the box from `min` to `max`.
    #[inline]
    pub(crate) fn around(self, min: [f64; 3], max: [f64; 3], radius: f64) -> impl Iterator<Item = Row> {
        let first = self.arrivals.partition_point(|arrival| arrival.position[2] < min[2] - radius);
        let band =
            self.arrivals[first..].iter().take_while(move |arrival| arrival.position[2] <= max[2] + radius);
        let across = min[0] - radius..=max[0] + radius;
        band.filter(move |arrival| across.contains(&arrival.position[0])).map(|arrival| arrival.row)
    }
}
