//! What workers exchange so that one can die.

use serde::{Deserialize, Serialize};
use sightline::{NetId, PlayerId};

use super::frame::Stamp;
use super::handover::Item;
use crate::assignment::{Assignment, Tenure};
use crate::id::{NodeId, Role, Zone};

/// One tick's changes to a worker's checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) tick: u64,
    /// Whether it begins a checkpoint, and has every row.
    pub(crate) is_whole: bool,
    /// The receiver keeps them encoded. One without bytes is removed.
    pub(crate) rows: Vec<(RowKey, Option<Vec<u8>>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum RowKey {
    /// A `PackedEntity`.
    Entity(NetId),
    /// A `PlayerState`.
    Player(PlayerId),
    /// A `Login`, which is large and seldom changes.
    Login(PlayerId),
    /// The items that other workers' checkpoints may still have, each with its stamp.
    Receipts,
    Heritage,
    /// The checkpoint that the sender keeps for a silent worker, and the last tick that it knows that one to have run.
    Ward(NodeId),
}

/// What tells which zones have been populated.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Heritage {
    /// The tenures that were to be populated, and have been.
    pub(crate) populated: Vec<(Zone, Tenure)>,
    /// The dead workers whose entities have been restored, and that still own zones.
    pub(crate) restored: Vec<NodeId>,
}

/// Some workers, out of all nodes up to the newest that the sender knows of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Roll {
    pub(crate) newest: NodeId,
    pub(crate) workers: Vec<NodeId>,
}

impl Roll {
    pub(crate) fn of_living(mesh: &Assignment) -> Self {
        Self { newest: mesh.newest, workers: mesh.nodes(Role::Worker).collect() }
    }

    /// Whether `mesh` lacks every worker that this does.
    pub(crate) fn is_known_to(&self, mesh: &Assignment) -> bool {
        let is_listed = |worker: NodeId| worker > self.newest || self.workers.contains(&worker);
        mesh.newest >= self.newest && mesh.nodes(Role::Worker).all(is_listed)
    }
}

/// Asks whether anything is newer than what the sender is about to restore.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Inquiry {
    pub(crate) number: u64,
    /// The answer has to wait until the same workers are known to be dead, since they could still hand something over.
    pub(crate) living: Roll,
    /// Whose checkpoints these are from, each with its last tick.
    pub(crate) checkpoints: Vec<(NodeId, u64)>,
    pub(crate) items: Vec<(Item, Stamp)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) number: u64,
    /// The workers of which the sender has a newer checkpoint.
    pub(crate) outdated: Vec<NodeId>,
    /// The items that have gone on since.
    pub(crate) superseded: Vec<(Item, Stamp)>,
}
