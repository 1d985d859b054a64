//! What a worker sends a subscriber each tick.

use serde::{Deserialize, Serialize};
use sightline::copy::{Access, ChainAccess, RecordedEvent, Snapshot};
use sightline::{NetId, Pose};

use super::player::{PlayerUpdate, SessionId};
use crate::id::NodeId;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub(crate) tick: u64,
    /// Whether it has all that the subscriber holds from this worker, and not only the changes.
    pub(crate) is_full: bool,
    /// They run to the end of the message without a count, so that a worker can append them ready encoded.
    #[serde(skip)]
    pub(crate) entries: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    Pose(NetId, Pose),
    /// The subscriber holds this entity now.
    Enter(Box<EntityState>),
    Change(Box<EntityState>),
    /// The sender owns this entity, and the subscriber doesn't hold it, except perhaps as a marker.
    Absent(NetId, Stamp),
    /// These come before a frame's enters, in the order in which the game despawned them.
    Despawned(NetId, Stamp),
    /// Who may hear of a despawn in this frame, and what the entity rode then.
    LastGuard {
        key: EntityKey,
        access: Access,
        carrier: Option<EntityKey>,
    },
    /// A message of the far publisher.
    Far(Vec<u8>),
    /// The subscriber drops its marker.
    Unmark {
        net_id: NetId,
        teleported: bool,
    },
    /// The sender had the entity under this stamp, and has handed it over.
    HandedOver(NetId, Stamp, Forward),
    /// Answers a query: the sender neither has the entity nor knows where it went.
    Unknown(NetId),
    /// With who could see its living subjects then, since the subscriber may have newer state from another worker.
    Event(RecordedEvent<EntityKey>, Vec<(NetId, ChainAccess)>),
    Player(SessionId, PlayerUpdate),
}

/// Orders workers' claims to a net id: the highest is the authority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// When the entity spawned, in microseconds, which tells it from other users of its net id.
    pub(crate) incarnation: u64,
    /// Grows with each handover.
    pub(crate) epoch: u64,
}

/// Names an entity even after its net id is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct EntityKey {
    pub(crate) net_id: NetId,
    pub(crate) incarnation: u64,
}

/// An entity's snapshot, with what a subscriber can't tell from that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EntityState {
    pub(crate) stamp: Stamp,
    /// A count, so that a teleport is noticed whichever frames were missed or overtaken.
    pub(crate) teleports: u32,
    pub(crate) is_pawn: bool,
    pub(crate) snapshot: Snapshot,
}

/// Where a handover has taken an entity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Forward {
    pub(crate) new_owner: NodeId,
    /// Until the new owner has accepted it, the entity may come back.
    pub(crate) accepted: bool,
}
