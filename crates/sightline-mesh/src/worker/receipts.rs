//! What has been handed to this worker, for as long as another's checkpoint may still have it.
//!
//! If that one dies meanwhile, a receipt keeps its copy from being restored. And until the sender has let go, the item
//! goes no further, so it is never in more than two checkpoints.

use rustc_hash::FxHashMap;

use crate::assignment::Assignment;
use crate::id::NodeId;
use crate::message::{Item, Stamp};

#[derive(Debug)]
struct Receipt {
    stamp: Stamp,
    from: NodeId,
    /// Which of that worker's handovers to this one it was.
    number: u64,
}

#[derive(Debug, Default)]
pub(super) struct Receipts(FxHashMap<Item, Receipt>);

impl Receipts {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn stamp(&self, item: Item) -> Option<Stamp> {
        self.0.get(&item).map(|receipt| receipt.stamp)
    }

    pub(super) fn stamps(&self) -> Vec<(Item, Stamp)> {
        self.0.iter().map(|(&item, receipt)| (item, receipt.stamp)).collect()
    }

    pub(super) fn insert(&mut self, from: NodeId, number: u64, items: impl Iterator<Item = (Item, Stamp)>) {
        self.0.extend(items.map(|(item, stamp)| (item, Receipt { stamp, from, number })));
    }

    /// A worker has let go of its first `count` handovers.
    pub(super) fn release(&mut self, from: NodeId, count: u64) {
        self.0.retain(|_, receipt| receipt.from != from || receipt.number > count);
    }

    /// Nothing more will be restored of those that have gone.
    pub(super) fn settle(&mut self, mesh: &Assignment) {
        self.0.retain(|_, receipt| !mesh.is_gone(receipt.from));
    }
}
