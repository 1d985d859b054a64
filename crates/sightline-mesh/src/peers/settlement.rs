//! Whether the workers have finished restoring what the dead ones had.
//!
//! Until they have, nothing counts as lost: entities stand still, no zone is populated anew, and no player gets a
//! new pawn.

use std::collections::BTreeMap;

use crate::assignment::Assignment;
use crate::id::{NodeId, Role};
use crate::message::Roll;

#[derive(Debug)]
pub(super) struct Settlement {
    rolls: BTreeMap<NodeId, Roll>,
    /// While it is not settled, the newest node that may be among the dead.
    open_up_to: Option<NodeId>,
    has_seen_loss: bool,
}

/// A new node doesn't know what has happened before.
impl Default for Settlement {
    fn default() -> Self {
        Self { rolls: BTreeMap::new(), open_up_to: Some(NodeId::default()), has_seen_loss: false }
    }
}

impl Settlement {
    pub(super) fn is_settled(&self) -> bool {
        self.open_up_to.is_none()
    }

    /// Whether it is unsettled by a loss that this node has seen, and not only because the node is new.
    pub(super) fn is_recovering(&self) -> bool {
        self.has_seen_loss && !self.is_settled()
    }

    pub(super) fn note_change(&mut self, from: &Assignment, to: &Assignment) {
        if from.revision == 0 || to.may_have_lost(Role::Worker, from) {
            (self.open_up_to, self.has_seen_loss) = (Some(to.newest), from.revision > 0);
        }
        self.rolls.retain(|&worker, _| !to.is_gone(worker));
        self.review(to);
    }

    pub(super) fn note_roll(&mut self, from: NodeId, roll: Roll, mesh: &Assignment) {
        if !mesh.is_gone(from) {
            self.rolls.insert(from, roll);
            self.review(mesh);
        }
    }

    fn review(&mut self, mesh: &Assignment) {
        self.open_up_to.take_if(|&mut newest| {
            let is_closed =
                |roll: &Roll| roll.newest >= newest && !roll.workers.iter().any(|&id| mesh.is_gone(id));
            mesh.nodes(Role::Worker).all(|worker| self.rolls.get(&worker).is_some_and(is_closed))
        });
    }
}
