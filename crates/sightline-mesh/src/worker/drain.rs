//! Leaving the mesh without a loss or a seam.
//!
//! To the other nodes, a worker that has left is like one that has died: they drop whatever they still
//! think it has. So once it has nothing, it bids each of them *farewell*, and stays until all have
//! acknowledged that. Links keep their order, so by then each has heard where everything went, and all that
//! it sent here has arrived. It sends no more.

use std::collections::BTreeMap;

use super::Worker;
use crate::message::Mail;
use crate::{Game, NodeId, Role};

/// The number of the mail that bade each node farewell.
pub(super) type Farewells = BTreeMap<NodeId, u64>;

impl<G: Game> Worker<G> {
    /// Starts handing all its zones, entities and players to other workers.
    #[doc(hidden)]
    pub fn drain(&mut self) {
        // One that is slow to hear it from the control plane would hand everything straight back.
        if !std::mem::replace(&mut self.draining, true) {
            for worker in self.peers.assignment.nodes(Role::Worker).collect::<Vec<_>>() {
                self.peers.post(worker, Mail::Draining);
            }
        }
    }

    /// Whether it has handed everything over, and every node knows. Ask after a tick, and if so leave
    /// without another.
    #[doc(hidden)]
    pub fn is_drained(&self) -> bool {
        let has_heard = |node| self.farewells.get(&node).is_some_and(|&n| self.peers.has_delivered(node, n));
        let has_all_mail = |worker| self.peers.backlog(worker) == 0;
        self.has_nothing_left()
            && self.peers.others().all(has_heard)
            && self.peers.assignment.nodes(Role::Worker).all(has_all_mail)
    }

    /// How many entities would be lost if it stopped now.
    pub(crate) fn entities_at_stake(&self) -> usize {
        self.shard.world().len() + self.handovers.entities_underway()
    }

    /// Call it after the tick's frames, which a farewell has to follow.
    pub(super) fn bid_farewell(&mut self) {
        if !self.has_nothing_left() {
            return self.farewells.clear();
        }
        for node in self.peers.others().collect::<Vec<_>>() {
            if self.peers.is_linked(node) && self.feed.subscribers.bit(node) != 0 {
                self.farewells.entry(node).or_insert_with(|| self.peers.post(node, Mail::Farewell));
            }
        }
    }

    fn has_nothing_left(&self) -> bool {
        // Until the control plane knows that it drains, it may be given another zone.
        let is_known = self.peers.assignment.members.get(&self.peers.id).is_some_and(|own| own.draining);
        let is_empty = self.shard.world().is_empty() && self.shard.seats.is_empty();
        let is_idle = self.handovers.is_idle() && self.shard.letters.is_empty();
        self.draining && is_known && self.zones.is_empty() && is_empty && is_idle
    }
}
