//! What nodes say to each other, in postcard's encoding.
//!
//! *Mail* arrives exactly once and in order, across broken links. Subscriptions and frames describe state,
//! and are sent afresh over each new link.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::internal::{Guard, RecordedEvent, Snapshot, Veil};
use sightline::{ClientMessage, NetId, PlayerId, Pose, ServerTime};

use crate::lane::Batch;
use crate::topic::Topic;
use crate::view::View;
use crate::worker::Parcel;
use crate::{NodeId, Role, Undelivered};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    /// Numbered from 1.
    Mail(u64, Mail),
    /// How much mail has arrived. Between workers it is also the heartbeat.
    Ack(u64),
    Subscribe(Subscribe),
    /// Asks for a word on each of these entities, in the next frame.
    Inquire(Vec<NetId>),
    /// One tick of a worker. [`Entry`]s follow, to the end of the message.
    Frame(Heading),
}

impl Message {
    /// Whether a node in this role has any business sending it.
    pub(crate) fn may_come_from(&self, role: Role) -> bool {
        let is_request = |mail: &Mail| {
            use Mail::{Claim, Expect, Join, Leave, Uplinks};
            matches!(mail, Claim(_) | Join { .. } | Expect(..) | Leave(_) | Uplinks(_))
        };
        match self {
            Self::Mail(_, mail) => is_request(mail) == (role == Role::Gateway),
            Self::Frame(_) => role == Role::Worker,
            Self::Ack(_) | Self::Subscribe(_) | Self::Inquire(_) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub(crate) tick: u64,
    /// Whether the frame has all that the subscriber holds from this worker.
    pub(crate) whole: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Subscribe {
    /// Replaces the earlier topics, and asks for a whole frame.
    pub(crate) afresh: bool,
    pub(crate) add: Vec<Topic>,
    pub(crate) remove: Vec<Topic>,
}

/// Orders the voices that speak for a net id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// When it spawned, in microseconds, which tells it from other users of its net id.
    pub(crate) life: u64,
    /// Grows with each handover.
    pub(crate) epoch: u64,
}

/// One user of a net id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub(crate) net_id: NetId,
    /// That of its [`Stamp`].
    pub(crate) life: u64,
}

/// An entity's snapshot, with what a subscriber can't tell from that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Portrait {
    pub(crate) stamp: Stamp,
    /// Counts its teleports, so that one is noticed whichever frames were missed or overtaken.
    pub(crate) jumps: u32,
    pub(crate) is_pawn: bool,
    pub(crate) snapshot: Snapshot,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    Pose(NetId, Pose),
    /// The subscriber holds this entity now.
    Enter(Box<Portrait>),
    Change(Box<Portrait>),
    /// The sender speaks for this entity, and the subscriber doesn't hold it, except perhaps as a marker.
    Absent(NetId, Stamp),
    /// The entity is despawned. These come first in a frame, in the order in which the game despawned them.
    Ended(NetId, Stamp),
    /// Who may hear of the end of one that has ended in this frame, and what it rode then.
    LastGuard(Subject, Guard, Option<Subject>),
    /// A message of the far publisher.
    Far(Vec<u8>),
    /// The subscriber's marker is void.
    Unmark {
        net_id: NetId,
        teleported: bool,
    },
    /// The sender had the entity under this stamp, and has handed it over.
    Bequeathed(NetId, Stamp, Bequest),
    /// The sender has been asked about an entity, and neither has it nor knows where it went.
    Unknown(NetId),
    /// With who could see its living subjects, for a subscriber that has newer word of them from another worker.
    Event(RecordedEvent<Subject>, Vec<(NetId, Veil)>),
    Seat(Visit, SeatNews),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Bequest {
    /// The worker that is to speak for the entity.
    pub(crate) heir: NodeId,
    /// Whether it has taken the entity in.
    pub(crate) arrived: bool,
}

/// One search for a player's seat and the play that follows it, numbered by the gateway.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) player: PlayerId,
    pub(crate) number: u64,
    /// When the player connected. Claims overtake each other, and the later login is to win.
    pub(crate) login: Option<Duration>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SeatNews {
    /// The sender has the seat.
    Here { epoch: u64, outlook: Box<Outlook> },
    /// The seat is on its way to a worker, which will have it under this epoch.
    Moving { epoch: u64, to: NodeId },
    /// How many of each the game has taken, and the number of the newest input among them.
    Receipt { inputs: u64, messages: u64, applied: u64 },
}

/// All that a gateway needs to set up a player's viewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outlook {
    pub(crate) pawn: Option<NetId>,
    pub(crate) view: View,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RawInput {
    pub(crate) number: u64,
    pub(crate) render_time: ServerTime,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Uplink {
    pub(crate) visit: Visit,
    pub(crate) inputs: Batch<RawInput>,
    pub(crate) messages: Batch<ClientMessage>,
}

/// A game's message to an entity's authority.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Letter {
    pub(crate) from: NodeId,
    pub(crate) to: NetId,
    pub(crate) hops: u8,
    pub(crate) bytes: Vec<u8>,
}

/// Why a player's visit is over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dismissal {
    /// The game refused the join, or no worker answered in time.
    Refused(String),
    /// The game put the player out, for this reason.
    Kicked(String),
    /// The player has logged in through another gateway.
    Replaced,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Mail {
    // From a gateway to a worker.
    /// Asks for the player's seat, if the worker has it.
    Claim(Visit),
    /// Like a claim, but makes a seat if there is none.
    Join {
        visit: Visit,
        name: String,
        /// Some worker hasn't answered the claim, so this one is to make sure that the player is a newcomer.
        is_hasty: bool,
    },
    /// The seat was on its way here, to be under this epoch, and its sender has gone.
    Expect(Visit, u64),
    Leave(Visit),
    Uplinks(Vec<Uplink>),

    // From a worker to a gateway.
    /// The seat isn't here, though it may be with that worker.
    NoSeat(Visit, Option<NodeId>),
    /// The seat that was expected under this epoch has never come.
    SeatLost(Visit, u64),
    Dismissed(Visit, Dismissal),

    // From a worker to any node.
    /// The sender has drained, and is to be sent nothing more.
    Farewell,

    // Between workers.
    /// The sender has begun to drain, and is to be handed nothing more.
    Draining,
    Handover(Box<Parcel>),
    /// Whether the oldest parcel without an answer was taken in.
    Verdict(bool),
    Letter(Letter),
    Returned(Letter, Undelivered),
    Locate(NetId),
    Located(NetId),
}

pub(crate) fn append(value: &impl Serialize, bytes: &mut Vec<u8>) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("messages have only plain data");
}
