//! What a worker sends a subscriber each tick.

use serde::{Deserialize, Serialize};
use sightline::copy::{Access, ChainAccess, RecordedEvent, Snapshot};
use sightline::{NetId, PlayerId, Pose};

use super::player::{PlayerUpdate, SessionId};
use super::spectating::{ClipOrder, Outlook};
use crate::id::NodeId;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Frame {
    /// That of its postmark.
    #[serde(skip)]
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
    Event(Box<LoggedEvent>),
    /// One for a scope, from before the subscriber had asked for those.
    Missed(Box<LoggedEvent>),
    Player(SessionId, PlayerUpdate),
    /// `None` says that the player has left the game.
    Outlook(PlayerId, Stamp, Option<Box<Outlook>>),
    ClipOrder(ClipOrder),
}

/// Tells an event from every other. Each worker counts its own from 1.
pub(crate) type EventId = (NodeId, u64);

/// An event with all that is needed to show it late.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LoggedEvent {
    pub(crate) id: EventId,
    pub(crate) tick: u64,
    pub(crate) event: RecordedEvent<EntityKey>,
    /// Who could see its living subjects then.
    pub(crate) access: Vec<(NetId, ChainAccess)>,
}

impl LoggedEvent {
    /// `None` for one that was despawned on that tick.
    pub(crate) fn access_of(&self, subject: NetId) -> Option<&ChainAccess> {
        self.access.iter().find(|(net_id, _)| *net_id == subject).map(|(_, access)| access)
    }
}

/// Orders workers' claims to an entity or a player: the highest is the authority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// When it spawned or joined, in microseconds, which tells it from other users of its id.
    pub(crate) incarnation: u64,
    /// Grows with each handover, and when it is restored.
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
    /// Whether this tick may have changed who sees it.
    pub(crate) is_reconsidered: bool,
    pub(crate) snapshot: Snapshot,
}

/// Where a handover has taken an entity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Forward {
    pub(crate) new_owner: NodeId,
    /// Until the new owner has accepted it, the entity may come back.
    pub(crate) accepted: bool,
}
