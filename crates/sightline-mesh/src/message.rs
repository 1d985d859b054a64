//! What nodes send each other, in postcard's encoding. The order of fields and variants is the wire format.
//!
//! *Mail* arrives exactly once and in order, across broken links. A *beat* ends each tick, and acknowledges it.

mod frame;
mod handover;
mod player;
mod recovery;
mod spectating;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::{NetId, Scope};
use sightline_net::Proof;

pub(crate) use self::frame::{EntityKey, EntityState, Entry, EventId, Forward, Frame, LoggedEvent, Stamp};
pub(crate) use self::handover::{
    Boarding, FeedState, Handover, Item, PackedEntity, PackedPlayer, UnheardEvent,
};
pub use self::player::Dismissal;
pub(crate) use self::player::{Finding, Follows, Login, PlayerSettings, Uplink, ViewerSetup};
pub(crate) use self::player::{PlayerState, PlayerUpdate, RawInput, Receipt, SessionId};
pub(crate) use self::recovery::{Answer, Checkpoint, Heritage, Inquiry, Roll, RowKey};
pub(crate) use self::spectating::{ClipOrder, Outlook, Parcel};
use crate::id::{NodeId, Role};
use crate::topic::Topic;

/// For how long frames are kept for a node that doesn't acknowledge them.
pub(crate) const MAX_BACKLOG_TIME: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    Mail(Postmark, Mail),
    Beat(Beat),
}

impl Message {
    pub(crate) fn may_come_from(&self, role: Role) -> bool {
        use Mail::{Claim, Join, Leave, Query, Uplinks, Vet};
        match self {
            Self::Beat(_) | Self::Mail(_, Mail::Subscribe(_) | Query(_) | Mail::Clip(_)) => true,
            Self::Mail(_, Vet(..) | Claim(..) | Join { .. } | Leave(_) | Uplinks(_)) => role == Role::Gateway,
            Self::Mail(..) => role == Role::Worker,
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        append(self, Vec::new())
    }

    pub(crate) fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        let (mut message, mut rest) = postcard::take_from_bytes(bytes)?;
        if let Self::Mail(Postmark { tick, .. }, Mail::Frame(frame)) = &mut message {
            frame.tick = *tick;
            while !rest.is_empty() {
                let (entry, after) = postcard::take_from_bytes(rest)?;
                frame.entries.push(entry);
                rest = after;
            }
        }
        Ok(message)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Postmark {
    /// From 1.
    pub(crate) number: u64,
    /// That in which a worker posted it.
    pub(crate) tick: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Beat {
    /// How much mail has arrived.
    pub(crate) received: u64,
    /// From a worker, the tick that it has just run. From a gateway, the newest of the worker's that it has shown.
    pub(crate) tick: u64,
    pub(crate) vitals: Vitals,
}

/// How a worker is doing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Vitals {
    /// The share of its time that it spends, in thousandths.
    pub(crate) load: u32,
    /// Whether its share of the world has been the same while that was measured.
    pub(crate) is_steady: bool,
    /// Whether it has a checkpoint, or is meant to have none.
    pub(crate) is_insured: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Subscribe {
    /// Whether it replaces the earlier topics.
    pub(crate) replaces: bool,
    /// Whether it also asks for a full frame.
    pub(crate) resync: bool,
    pub(crate) add: Vec<Topic>,
    pub(crate) remove: Vec<Topic>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Mail {
    // From any node to a worker.
    Subscribe(Subscribe),
    /// Asks that the next frame says where each of these entities is.
    Query(Vec<NetId>),

    // From a gateway to a worker.
    /// Asks what the worker knows of a client's token or ticket, under the gateway's number for the question.
    Vet(u64, Proof),
    /// Binds the player to this session, if the worker has the player.
    Claim(SessionId, Login),
    /// Like a claim, but the game is asked to let in a player whom the worker doesn't have.
    Join {
        session: SessionId,
        login: Login,
        /// Some worker hasn't answered the claim, so this one must first rule out that the player is there.
        is_unverified: bool,
    },
    Leave(SessionId),
    Uplinks(Vec<Uplink>),

    // From a worker to a gateway.
    Vetted(u64, Finding),
    /// Answers a claim. `hint` is the worker to ask next.
    NotHere {
        session: SessionId,
        hint: Option<NodeId>,
    },
    Dismissed(SessionId, Dismissal),
    /// A worker has died, and the sender knows that it ran until this tick.
    Died(NodeId, u64),

    // From a gateway to a worker, and on to other gateways.
    Clip(Parcel),

    // From a worker to any node.
    Frame(Frame),
    /// The backlog is over its limit, so the sender has dropped the subscription.
    Overrun,
    /// The workers that live, or of which the sender may still restore something.
    Roll(Roll),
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
    /// The sender's checkpoint no longer has the first so many of its handovers to the receiver.
    Released(u64),
    Checkpoint(Checkpoint),
    /// The sender's checkpoint that began before this tick is no longer wanted.
    Discard(u64),
    Inquiry(Inquiry),
    Answer(Answer),
    /// Where the sender's players are, with one for each region that has any.
    Pawns(Vec<(Scope, [f32; 3])>),
    ToEntity(EntityMessage),
    Returned(EntityMessage, Undelivered),
    Locate(NetId),
    Located(NetId),
}

/// A message to an entity's authority.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EntityMessage {
    pub(crate) from: NodeId,
    pub(crate) to: NetId,
    pub(crate) hops: u8,
    pub(crate) body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Body {
    Game(Vec<u8>),
    /// Whether the entity fights this one from now on.
    Fighting(NetId, bool),
}

/// Why a message to an entity has come back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Undelivered {
    /// The entity is gone.
    NotFound,
    /// Too many messages were waiting on its way, or the entity kept outrunning it. It may get through later.
    OverLimit,
    /// A worker on its way died before it acknowledged the message, which that worker may have had as its last.
    Unconfirmed,
}

pub(crate) fn append(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("messages have only plain data")
}
