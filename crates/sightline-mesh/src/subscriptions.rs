//! What a node wants from the workers. Every worker is sent every topic, since an entity may stand outside
//! its worker's zones, and its new owner must know at once who wants it.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::id::NodeId;
use crate::message::{Message, Subscribe};
use crate::peers::Peers;
use crate::topic::Topic;

const SWEEP_PERIOD: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct Subscriptions {
    wanted_until: FxHashMap<Topic, Duration>,
    added: Vec<Topic>,
    /// Workers that are to be sent all topics, and not only the changes.
    out_of_sync: BTreeSet<NodeId>,
    next_sweep: Duration,
}

impl Subscriptions {
    pub(crate) fn len(&self) -> usize {
        self.wanted_until.len()
    }

    pub(crate) fn want(&mut self, topic: Topic, until: Duration) {
        if self.wanted_until.insert(topic, until).is_none() {
            self.added.push(topic);
        }
    }

    /// The worker answers with a full frame.
    pub(crate) fn resync(&mut self, worker: NodeId) {
        self.out_of_sync.insert(worker);
    }

    pub(crate) fn send(&mut self, now: Duration, peers: &mut Peers) {
        let mut remove = Vec::new();
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_PERIOD;
            remove.extend(self.wanted_until.extract_if(|_, until| *until < now).map(|(topic, _)| topic));
        }
        let add = std::mem::take(&mut self.added);
        let has_changed = !add.is_empty() || !remove.is_empty();
        let changes = Message::Subscribe(Subscribe { resync: false, add, remove }).encode();
        for worker in peers.other_workers() {
            if self.out_of_sync.contains(&worker) {
                let add = self.wanted_until.keys().copied().collect();
                let everything = Subscribe { resync: true, add, remove: Vec::new() };
                peers.send(worker, Message::Subscribe(everything).encode());
            } else if has_changed {
                peers.send(worker, changes.clone());
            }
        }
        self.out_of_sync.clear();
    }
}
