//! What a node wants from the workers. All of them hear of all of it, since an entity may stand outside
//! its worker's zones, and its next worker must know at once who wants it.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::NodeId;
use crate::message::{Message, Subscribe};
use crate::peers::Peers;
use crate::topic::Topic;

const SWEEP_PERIOD: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct Subscriptions {
    wanted_until: FxHashMap<Topic, Duration>,
    added: Vec<Topic>,
    /// Workers that are to be told everything afresh.
    uninformed: BTreeSet<NodeId>,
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

    pub(crate) fn resynchronise(&mut self, worker: NodeId) {
        self.uninformed.insert(worker);
    }

    pub(crate) fn send(&mut self, now: Duration, peers: &mut Peers) {
        let mut remove = Vec::new();
        if now >= self.next_sweep {
            self.next_sweep = now + SWEEP_PERIOD;
            remove.extend(self.wanted_until.extract_if(|_, until| *until < now).map(|(topic, _)| topic));
        }
        let add = std::mem::take(&mut self.added);
        let has_news = !add.is_empty() || !remove.is_empty();
        let news = Message::Subscribe(Subscribe { afresh: false, add, remove });
        for worker in peers.linked_workers() {
            if self.uninformed.contains(&worker) {
                let add = self.wanted_until.keys().copied().collect();
                peers.send(worker, &Message::Subscribe(Subscribe { afresh: true, add, remove: Vec::new() }));
            } else if has_news {
                peers.send(worker, &news);
            }
        }
        self.uninformed.clear();
    }
}
