//! How many of each class one viewer holds, against that class's budget.

use std::ops::{Index, IndexMut};

use super::{Assessment, Claim};
use crate::ids::ClassId;
use crate::simd::prefetch;
use crate::world::World;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bucket {
    pub(super) taken: usize,
    /// How many more places are kept for entrants that wait their turn.
    pub(super) waiting: usize,
    /// At the last pass, no key above this won a place.
    pub(super) cutoff: f32,
    /// What share of the range the next pass scans first. It only saves time: a pass looks farther
    /// until nothing unseen could win a place.
    pub(super) share: f64,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { taken: 0, waiting: 0, cutoff: f32::INFINITY, share: 0.125 }
    }
}

#[derive(Debug)]
pub(crate) struct Buckets(Vec<Bucket>);

impl Buckets {
    pub(super) fn new(classes: usize) -> Self {
        Self(vec![Bucket::default(); classes])
    }

    pub(super) fn prefetch(&self) {
        prefetch(self.0.as_slice());
    }

    /// Begins a pass, which counts everything again.
    pub(super) fn empty(&mut self) {
        self.0.iter_mut().for_each(|bucket| *bucket = Bucket { share: bucket.share, ..Bucket::default() });
    }

    pub(super) fn waiting(&self) -> usize {
        self.0.iter().map(|bucket| bucket.waiting).sum()
    }

    /// How many places of the class are not taken.
    pub(crate) fn room(&self, world: &World, class: ClassId) -> usize {
        let budget = world.classes[class.index()].budget;
        budget.map_or(usize::MAX, |budget| budget.saturating_sub(self[class].taken))
    }

    /// Whether an entity would have won a place at the last pass.
    pub(super) fn would_win(&self, class: ClassId, assessment: &Assessment) -> bool {
        assessment.claim != Claim::Ranked || assessment.key(1.0) <= self[class].cutoff
    }

    pub(super) fn keep_place(&mut self, class: Option<ClassId>) {
        class.into_iter().for_each(|class| self[class].waiting += 1);
    }

    pub(super) fn give_up_place(&mut self, class: Option<ClassId>) {
        class.into_iter().for_each(|class| self[class].waiting -= 1);
    }
}

impl Index<ClassId> for Buckets {
    type Output = Bucket;

    fn index(&self, class: ClassId) -> &Bucket {
        &self.0[class.index()]
    }
}

impl IndexMut<ClassId> for Buckets {
    fn index_mut(&mut self, class: ClassId) -> &mut Bucket {
        &mut self.0[class.index()]
    }
}
