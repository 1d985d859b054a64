//! What a node wants from the workers. Every worker is sent every topic, since an entity may stand outside
//! its worker's zones, and its new owner must know at once who wants it.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::id::NodeId;
use crate::message::{Mail, Subscribe};
use crate::peers::Peers;
use crate::topic::Topic;

const SWEEP_PERIOD: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct Subscriptions {
    wanted_until: FxHashMap<Topic, Duration>,
    added: Vec<Topic>,
    /// The workers that send it frames, each with whether it has missed changes while its link was down.
    is_stale: BTreeMap<NodeId, bool>,
    next_sweep: Duration,
}

impl Subscriptions {
    pub(crate) fn len(&self) -> usize {
        self.wanted_until.len()
    }

    pub(crate) fn contains(&self, topic: Topic) -> bool {
        self.wanted_until.contains_key(&topic)
    }

    pub(crate) fn want(&mut self, topic: Topic, until: Duration) {
        if self.wanted_until.insert(topic, until).is_none() {
            self.added.push(topic);
        }
    }

    /// The worker answers with a full frame.
    pub(crate) fn resync(&mut self, worker: NodeId) {
        self.is_stale.remove(&worker);
    }

    pub(crate) fn send(&mut self, now: Duration, peers: &mut Peers) {
        let mut remove = Vec::new();
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_PERIOD;
            remove.extend(self.wanted_until.extract_if(|_, until| *until < now).map(|(topic, _)| topic));
        }
        let add = std::mem::take(&mut self.added);
        let has_changed = !add.is_empty() || !remove.is_empty();
        let changes = Subscribe { replaces: false, resync: false, add, remove };
        self.is_stale.retain(|&worker, _| !peers.assignment().is_gone(worker));
        for worker in peers.other_workers() {
            if !peers.is_linked(worker) {
                self.is_stale.entry(worker).and_modify(|is_stale| *is_stale |= has_changed);
                continue;
            }
            match self.is_stale.insert(worker, false) {
                Some(false) if has_changed => _ = peers.post(worker, Mail::Subscribe(changes.clone())),
                Some(false) => {}
                before => {
                    let (add, resync) = (self.wanted_until.keys().copied().collect(), before.is_none());
                    peers.post(
                        worker,
                        Mail::Subscribe(Subscribe { replaces: true, resync, add, remove: Vec::new() }),
                    );
                }
            }
        }
    }
}
