//! The spatial index.
//!
//! Each scope has a *layer* per class and magnitude of range, so that a scan reaches only as far as
//! the layer's entities can be seen from, and a few titans don't widen everyone's scan. A layer is a
//! sparse map of square *regions*, about as wide as that reach. A crowded region sorts its entities by
//! cell, so that a scan reads a few contiguous runs. Everything is updated in place: an entity at rest
//! costs nothing.

mod region;

use std::ops::RangeInclusive;

use hashbrown::HashMap;

use self::region::Region;
use crate::ids::{ClassId, NetId, Row, Scope};
use crate::pool::make_room;
use crate::simd::{Hits, Kernels, prefetch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LayerKey {
    pub(crate) scope: Scope,
    pub(crate) class: ClassId,
    /// Everyone may see its entities, at exactly their class's range, so distance alone scores them.
    pub(crate) plain: bool,
    reach_bits: u64,
}

impl LayerKey {
    pub(crate) fn new(scope: Scope, class: ClassId, plain: bool, range: f64, class_range: f64) -> Self {
        let mut reach = class_range;
        while reach < range {
            reach *= 2.0;
        }
        Self { scope, class, plain, reach_bits: reach.to_bits() }
    }

    /// No entity of the layer has a longer range.
    pub(crate) fn reach(&self) -> f64 {
        f64::from_bits(self.reach_bits)
    }
}

#[derive(Debug)]
pub(crate) struct Layer {
    pub(crate) key: LayerKey,
    region_size: f64,
    regions: HashMap<[i32; 2], u32>,
}

impl Layer {
    fn new(key: LayerKey) -> Self {
        let region_size = (key.reach().ceil() as u64).next_power_of_two() as f64;
        Self { key, region_size, regions: HashMap::new() }
    }

    fn coordinate(&self, metres: f64) -> i32 {
        let exact = metres / self.region_size;
        let towards_zero = exact as i32;
        towards_zero.saturating_sub((exact < f64::from(towards_zero)).into())
    }
}

/// What a scan looks for: whatever may be within `radius` of the box from `min` to `max`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    min: [f64; 2],
    max: [f64; 2],
    centre: [f64; 3],
    radius: f64,
    per_pile: usize,
}

impl Probe {
    #[inline]
    pub(crate) fn around(min: [f64; 3], max: [f64; 3], radius: f64) -> Self {
        // Distances are compared in f32, which can round a point just outside the radius to inside.
        let padded = radius * (1.0 + 1e-6);
        let half_diagonal = crate::pose::distance_squared(min, max).sqrt() / 2.0;
        Self {
            min: [min[0] - padded, min[2] - padded],
            max: [max[0] + padded, max[2] + padded],
            centre: [0, 1, 2].map(|axis| (min[axis] + max[axis]) / 2.0),
            radius: if min == max { radius } else { padded + half_diagonal },
            per_pile: usize::MAX,
        }
    }

    /// Lets the scan leave out what is not within the box from `min` to `max`. `None` if that is everything.
    pub(crate) fn clipped(self, [min, max]: [[f64; 3]; 2]) -> Option<Self> {
        let (min, max) = (
            [self.min[0].max(min[0]), self.min[1].max(min[2])],
            [self.max[0].min(max[0]), self.max[1].min(max[2])],
        );
        (min[0] <= max[0] && min[1] <= max[1]).then_some(Self { min, max, ..self })
    }

    /// Lets the scan stop at this many of a *pile*, a crowd with one position and range, taking the lowest net ids.
    pub(crate) fn per_pile(self, per_pile: usize) -> Self {
        Self { per_pile, ..self }
    }
}

/// A rectangle of grid regions that a pass looked up. Region `(x, z)` spans `x × size` to
/// `(x + 1) × size` metres, and likewise in z.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScannedRegions {
    /// The class whose entities were looked for.
    pub class: ClassId,
    /// The width of a region, in metres.
    pub size: f64,
    /// The columns.
    pub x: RangeInclusive<i32>,
    /// The rows.
    pub z: RangeInclusive<i32>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    region: u32,
    at: u32,
}

impl Place {
    const NONE: Self = Self { region: u32::MAX, at: 0 };
}

#[derive(Debug, Default)]
pub(crate) struct Grid {
    /// Each scope's layers, sorted. None is empty.
    scopes: HashMap<Scope, Vec<Layer>>,
    regions: Vec<Region>,
    free_regions: Vec<u32>,
    unsorted: Vec<u32>,
    places: Vec<Place>,
    sorting: region::Sorting,
}

impl Grid {
    pub(crate) fn is_empty(&self) -> bool {
        self.scopes.is_empty()
    }

    pub(crate) fn layers(&self, scope: Scope) -> &[Layer] {
        self.scopes.get(&scope).map_or(&[], Vec::as_slice)
    }

    /// Adds the layer's entities within the probe to `hits`, each once.
    pub(crate) fn scan(
        &self,
        kernels: Kernels,
        layer: &Layer,
        probe: &Probe,
        hits: &mut Hits,
    ) -> ScannedRegions {
        let [x, z] = [0, 1].map(|axis| layer.coordinate(probe.min[axis])..=layer.coordinate(probe.max[axis]));
        let span = |range: &RangeInclusive<i32>| u64::from(range.end().abs_diff(*range.start())) + 1;
        if span(&x).saturating_mul(span(&z)) > layer.regions.len() as u64 {
            let inside = layer.regions.iter().filter(|(at, _)| x.contains(&at[0]) && z.contains(&at[1]));
            self.scan_regions(kernels, inside.map(|(_, region)| region), probe, hits);
        } else {
            let (columns, rows) =
                (*x.start()..x.end().saturating_add(1), *z.start()..z.end().saturating_add(1));
            let all = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
            self.scan_regions(kernels, all.filter_map(|at| layer.regions.get(&at)), probe, hits);
        }
        ScannedRegions { class: layer.key.class, size: layer.region_size, x, z }
    }

    /// A few at a time, in steps that each start fetching what the next reads, so that their cache misses overlap.
    #[inline]
    fn scan_regions<'a>(
        &self,
        kernels: Kernels,
        mut indices: impl Iterator<Item = &'a u32>,
        probe: &Probe,
        hits: &mut Hits,
    ) {
        const BATCH: usize = 9;
        loop {
            let (mut batch, mut count) = ([0; BATCH], 0);
            for (place, &index) in batch.iter_mut().zip(&mut indices) {
                (*place, count) = (index as usize, count + 1);
                prefetch(&self.regions[*place]);
            }
            let regions = batch[..count].iter().map(|&index| &self.regions[index]);
            regions.clone().for_each(Region::prefetch_cells);
            regions.clone().for_each(|region| region.prefetch_runs(probe));
            regions.for_each(|region| region.scan(kernels, probe, hits));
            if count < BATCH {
                return;
            }
        }
    }

    pub(crate) fn layer_of(&self, row: Row) -> Option<LayerKey> {
        Some(self.regions.get(self.places.get(row.index())?.region as usize)?.layer)
    }

    /// Moves the entity within its region. Does nothing, and says so, if `position` is outside it.
    #[inline]
    pub(crate) fn shift(&mut self, row: Row, position: [f64; 3]) -> bool {
        let Some(&place) = self.places.get(row.index()) else { return false };
        let Some(region) = self.regions.get_mut(place.region as usize) else { return false };
        if !region.contains(position) {
            return false;
        }
        if !region.set(place.at as usize, row, position) {
            self.unsort(place.region);
        }
        true
    }

    /// Puts the entity in a layer, and says whether it is new or has left its region.
    pub(crate) fn place(&mut self, row: Row, layer: LayerKey, position: [f64; 3]) -> bool {
        let in_region = self.shift(row, position);
        if !in_region || self.layer_of(row) != Some(layer) {
            self.remove(row);
            self.insert(row, layer, position);
        }
        !in_region
    }

    fn insert(&mut self, row: Row, key: LayerKey, position: [f64; 3]) {
        let layers = self.scopes.entry(key.scope).or_default();
        let index = layers.binary_search_by_key(&key, |layer| layer.key).unwrap_or_else(|index| {
            layers.insert(index, Layer::new(key));
            index
        });
        let layer = &mut layers[index];
        let (coordinates, size) =
            ([position[0], position[2]].map(|axis| layer.coordinate(axis)), layer.region_size);
        let region = *layer.regions.entry(coordinates).or_insert_with(|| {
            let region = self.free_regions.pop().unwrap_or_else(|| {
                make_room(&mut self.regions);
                self.regions.push(Region::default());
                self.regions.len() as u32 - 1
            });
            self.regions[region as usize].open(key, coordinates, size);
            region
        });
        if self.places.len() <= row.index() {
            self.places.resize(row.index() + 1, Place::NONE);
        }
        self.places[row.index()] = Place { region, at: self.regions[region as usize].push(row, position) };
        self.unsort(region);
    }

    pub(crate) fn remove(&mut self, row: Row) {
        let Some(place) = self.places.get_mut(row.index()) else { return };
        let place = std::mem::replace(place, Place::NONE);
        let Some(region) = self.regions.get_mut(place.region as usize) else { return };
        if let Some(moved) = region.swap_remove(place.at as usize) {
            self.places[moved.index()].at = place.at;
        }
        self.unsort(place.region);
    }

    /// Sorts the regions that have changed, which has to happen before the next scan.
    pub(crate) fn sort(&mut self, range_and_net_id: impl Fn(Row) -> (f64, NetId)) {
        while let Some(index) = self.unsorted.pop() {
            let region = &mut self.regions[index as usize];
            region.sort(&mut self.sorting, &range_and_net_id, |row, at| self.places[row.index()].at = at);
            if region.is_empty() {
                self.close(index);
            }
        }
    }

    fn unsort(&mut self, region: u32) {
        if !std::mem::replace(&mut self.regions[region as usize].unsorted, true) {
            self.unsorted.push(region);
        }
    }

    fn close(&mut self, index: u32) {
        let Region { layer: key, coordinates, .. } = self.regions[index as usize];
        self.free_regions.push(index);
        let layers = self.scopes.get_mut(&key.scope).expect("an open region has a scope");
        layers.retain_mut(|layer| {
            if layer.key == key {
                layer.regions.remove(&coordinates);
            }
            !layer.regions.is_empty()
        });
        if layers.is_empty() {
            self.scopes.remove(&key.scope);
        }
    }
}
