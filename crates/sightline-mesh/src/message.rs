//! What nodes send each other, in postcard's encoding. The order of fields and variants is the wire format.
//!
//! *Mail* arrives exactly once and in order, across broken links. Subscriptions and frames describe state,
//! and are sent in full over each new link.

mod frame;
mod handover;
mod player;

use serde::{Deserialize, Serialize};
use sightline::NetId;

pub(crate) use self::frame::{EntityKey, EntityState, Entry, Forward, Frame, Stamp};
pub(crate) use self::handover::{Boarding, FeedState, Handover, Item, PackedEntity};
pub use self::player::Dismissal;
pub(crate) use self::player::{PlayerSettings, Uplink, ViewerSetup};
pub(crate) use self::player::{PlayerState, PlayerUpdate, RawInput, Receipt, SessionId};
use crate::id::{NodeId, Role};
use crate::topic::Topic;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    /// Numbered from 1.
    Mail(u64, Mail),
    /// How much mail has arrived. Between workers it is also the heartbeat.
    Ack(u64),
    Subscribe(Subscribe),
    /// Asks that the next frame says where each of these entities is.
    Query(Vec<NetId>),
    Frame(Frame),
}

impl Message {
    pub(crate) fn may_come_from(&self, role: Role) -> bool {
        use Mail::{Claim, Expect, Join, Leave, Uplinks};
        match self {
            Self::Mail(_, Claim(_) | Join { .. } | Expect { .. } | Leave(_) | Uplinks(_)) => {
                role == Role::Gateway
            }
            Self::Mail(..) | Self::Frame(_) => role == Role::Worker,
            Self::Ack(_) | Self::Subscribe(_) | Self::Query(_) => true,
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        append(self, Vec::new())
    }

    pub(crate) fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        let (mut message, mut rest) = postcard::take_from_bytes(bytes)?;
        while let (Self::Frame(frame), [_, ..]) = (&mut message, rest) {
            let (entry, after) = postcard::take_from_bytes(rest)?;
            frame.entries.push(entry);
            rest = after;
        }
        Ok(message)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Subscribe {
    /// Replaces the earlier topics, and asks for a full frame.
    pub(crate) resync: bool,
    pub(crate) add: Vec<Topic>,
    pub(crate) remove: Vec<Topic>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Mail {
    // From a gateway to a worker.
    /// Binds the player to this session, if the worker has the player.
    Claim(SessionId),
    /// Like a claim, but the game is asked to let in a player whom the worker doesn't have.
    Join {
        session: SessionId,
        name: String,
        /// The subject and the claims.
        account: Option<(String, String)>,
        /// Some worker hasn't answered the claim, so this one must first rule out that the player is there.
        is_unverified: bool,
    },
    /// The player's last worker has gone during the handover. Asks whether it arrived, under this epoch.
    Expect {
        session: SessionId,
        epoch: u64,
    },
    Leave(SessionId),
    Uplinks(Vec<Uplink>),

    // From a worker to a gateway.
    /// Answers a claim. `hint` is the worker to ask next.
    NotHere {
        session: SessionId,
        hint: Option<NodeId>,
    },
    /// Answers `Expect`.
    NeverArrived {
        session: SessionId,
        epoch: u64,
    },
    Dismissed(SessionId, Dismissal),

    // From a worker to any node.
    /// The sender has drained, and is to be sent nothing more.
    Goodbye,

    // Between workers.
    /// The sender has begun to drain, and takes no more handovers.
    Draining,
    Handover(Box<Handover>),
    /// Answers the oldest handover that has no reply yet.
    HandoverReply {
        accepted: bool,
    },
    ToEntity(EntityMessage),
    Returned(EntityMessage, Undelivered),
    Locate(NetId),
    Located(NetId),
}

/// A game's message to an entity's authority.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EntityMessage {
    pub(crate) from: NodeId,
    pub(crate) to: NetId,
    pub(crate) hops: u8,
    pub(crate) bytes: Vec<u8>,
}

/// Why a message to an entity has come back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Undelivered {
    /// The entity is gone, or no worker has answered for it within 5 s.
    NotFound,
    /// Too many messages were waiting on its way, or the entity kept outrunning it. It may get through later.
    OverLimit,
}

pub(crate) fn append(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("messages have only plain data")
}
