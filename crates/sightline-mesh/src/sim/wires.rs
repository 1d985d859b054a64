//! The links between simulated nodes.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use crate::NodeId;

/// Messages in order, each with the step at which it arrives.
type Queue = VecDeque<(u64, Vec<u8>)>;

#[derive(Debug)]
pub(super) struct Wires {
    /// By receiver and sender. A link that is up has one each way.
    queues: BTreeMap<(NodeId, NodeId), Queue>,
    pub(super) delay: RangeInclusive<u64>,
    random: fastrand::Rng,
}

impl Wires {
    pub(super) fn new(seed: u64) -> Self {
        Self { queues: BTreeMap::new(), delay: 0..=0, random: fastrand::Rng::with_seed(seed) }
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
        if let Some(queue) = self.queues.get_mut(&(to, from)) {
            queue.push_back((step + self.random.u64(self.delay.clone()), message));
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
