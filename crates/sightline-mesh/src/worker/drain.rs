//! Leaving the mesh without losing anything.
//!
//! To the other nodes, a worker that has left is like one that has died: they drop whatever they still
//! think it has. So once it is empty, it says goodbye to each of them, and stays until all have acknowledged
//! that. Links keep their order, so by then each has heard where everything went, and all that it sent here
//! has arrived.

use std::collections::BTreeMap;
use std::time::Duration;

use super::feed::Feed;
use crate::id::NodeId;
use crate::message::Mail;
use crate::peers::{MailId, Peers};

/// How long the last worker waits for another to join, before it has the game save.
const LAST_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(super) struct Drain {
    goodbyes: BTreeMap<NodeId, MailId>,
    alone_since: Option<Duration>,
}

impl Drain {
    /// The node's subscription has ended, so it needs another goodbye after its next full frame.
    pub(super) fn forget(&mut self, node: NodeId) {
        self.goodbyes.remove(&node);
    }

    /// Whether it has been clear for some time that no worker will take over.
    pub(super) fn is_last(&mut self, now: Duration, peers: &Peers) -> bool {
        let is_alone = is_registered(peers) && peers.assignment().willing_workers().next().is_none();
        self.alone_since = is_alone.then(|| self.alone_since.unwrap_or(now));
        self.alone_since.is_some_and(|since| now >= since + LAST_WAIT)
    }

    /// Call it after the tick's frames, which a goodbye has to follow.
    pub(super) fn say_goodbye(&mut self, is_empty: bool, feed: &Feed, peers: &mut Peers) {
        if !is_empty || !is_registered(peers) {
            return self.goodbyes.clear();
        }
        for node in peers.others() {
            if peers.is_linked(node) && feed.subscribers.contains(node) {
                self.goodbyes.entry(node).or_insert_with(|| peers.post(node, Mail::Goodbye));
            }
        }
    }

    pub(super) fn is_complete(&self, is_empty: bool, peers: &Peers) -> bool {
        let has_heard = |node| self.goodbyes.get(node).is_some_and(|&goodbye| peers.has_delivered(goodbye));
        is_empty
            && is_registered(peers)
            && peers.others().iter().all(has_heard)
            && peers.other_workers().into_iter().all(|worker| peers.backlog(worker) == 0)
    }
}

/// Until the control plane knows of the drain, the worker may be given another zone.
fn is_registered(peers: &Peers) -> bool {
    peers.is_draining() && peers.assignment().members.get(&peers.id()).is_some_and(|own| own.draining)
}
