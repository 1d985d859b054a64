//! The links between simulated nodes.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use rustc_hash::FxBuildHasher;

use crate::id::NodeId;

/// Messages in order, each with the step at which it arrives.
type Queue = VecDeque<(u64, Vec<u8>)>;

#[derive(Debug)]
pub(super) struct Network {
    /// By receiver and sender. A link that is up has one each way.
    queues: BTreeMap<(NodeId, NodeId), Queue>,
    /// In steps.
    pub(super) delay: RangeInclusive<u64>,
    seed: u64,
}

impl Network {
    pub(super) fn new(seed: u64) -> Self {
        Self { queues: BTreeMap::new(), delay: 0..=0, seed }
    }

    pub(super) fn is_up(&self, one: NodeId, other: NodeId) -> bool {
        self.queues.contains_key(&(one, other))
    }

    pub(super) fn connect(&mut self, one: NodeId, other: NodeId) {
        self.queues.extend([((one, other), Queue::new()), ((other, one), Queue::new())]);
    }

    pub(super) fn cut(&mut self, one: NodeId, other: NodeId) {
        self.queues.remove(&(one, other));
        self.queues.remove(&(other, one));
    }

    pub(super) fn send(&mut self, step: u64, from: NodeId, to: NodeId, message: Vec<u8>) {
        // A link keeps its order, so a slow step holds up the next. It does so whether or not anything was sent
        // in it, or one message would shift the others.
        let arrival = |sent| {
            let seed = FxBuildHasher.hash_one((self.seed, sent, from, to));
            sent + fastrand::Rng::with_seed(seed).u64(self.delay.clone())
        };
        let due = (step.saturating_sub(*self.delay.end())..=step).map(arrival).max().unwrap_or(step);
        if let Some(queue) = self.queues.get_mut(&(to, from)) {
            queue.push_back((due, message));
        }
    }

    /// What has reached a node, and from whom.
    pub(super) fn arrivals(&mut self, step: u64, to: NodeId) -> Vec<(NodeId, Vec<u8>)> {
        let mut arrived = Vec::new();
        for (&(_, from), queue) in self.queues.range_mut((to, NodeId(0))..=(to, NodeId(u64::MAX))) {
            while let Some((_, message)) = queue.pop_front_if(|(due, _)| *due <= step) {
                arrived.push((from, message));
            }
        }
        arrived
    }
}
