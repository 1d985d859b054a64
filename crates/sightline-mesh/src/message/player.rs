//! What a gateway and a worker exchange about a player.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sightline::copy::{InputPacer, ViewChanges};
use sightline::{
    ClientMessage, Entity, IntervalCap, NetId, PlayerId, Scope, ServerTime, ViewerSettings, World,
};

use super::frame::Stamp;
use crate::id::NodeId;
use crate::window::{Batch, ReceiveWindow};

/// Names one search for a player's worker, and the play that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SessionId {
    pub(crate) player: PlayerId,
    /// Unique on its gateway.
    pub(crate) number: u64,
    /// When the player connected. Claims overtake each other, and the later login wins.
    pub(crate) login: Option<Duration>,
}

/// Who a player has proved to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Login {
    pub(crate) name: String,
    /// The subject and the claims.
    pub(crate) account: Option<(String, String)>,
    /// The digest of the ticket with which its client can resume on any gateway.
    pub(crate) ticket: Option<[u8; 32]>,
}

impl Login {
    pub(crate) fn subject(&self) -> Option<&str> {
        self.account.as_ref().map(|(subject, _)| subject.as_str())
    }
}

/// What a worker knows of a token or a ticket.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// The token is younger than the worker, and no other gateway has had it.
    Unspent,
    Spent,
    /// The ticket is this player's.
    Holder(Login),
    Nothing,
}

/// A player as its worker has it. There is one in the whole mesh, and it is handed over with the pawn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PlayerState {
    pub(crate) gateway: NodeId,
    pub(crate) session: SessionId,
    pub(crate) stamp: Stamp,
    pub(crate) pawn: Option<NetId>,
    pub(crate) settings: PlayerSettings,
    pub(crate) inputs: ReceiveWindow<RawInput>,
    pub(crate) messages: ReceiveWindow<ClientMessage>,
    pub(crate) applied_input: u64,
    /// `None` unless inputs are paced. The buffer is here, so that it hides the jitter between nodes too.
    pub(crate) pacer: Option<InputPacer>,
    /// Its client's, for those who follow it.
    pub(crate) camera_hint: Option<[f64; 3]>,
    /// Whether the game has been told that its connection has dropped.
    pub(crate) is_away: bool,
    pub(crate) gateway_lost_at: Option<Duration>,
}

impl PlayerState {
    pub(crate) fn is_bound(&self, gateway: NodeId, session: SessionId) -> bool {
        (self.gateway, self.session) == (gateway, session)
    }

    pub(crate) fn pawn_in(&self, world: &World) -> Option<Entity> {
        world.find(self.pawn?)
    }

    /// The scope that the player looks into.
    pub(crate) fn scope(&self, world: &World) -> Scope {
        let of_pawn = self.pawn_in(world).and_then(|pawn| world.scope(pawn).ok());
        of_pawn.or(self.settings.own.scope).unwrap_or(Scope::PUBLIC)
    }
}

/// The settings that the game has given a player's viewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlayerSettings {
    /// Those that name no other entity.
    pub(crate) own: ViewerSettings,
    /// The gateway revalidates the viewer whenever this count changes.
    pub(crate) revalidations: u32,
    pub(crate) target: Option<NetId>,
    pub(crate) always: BTreeSet<NetId>,
    pub(crate) opponents: BTreeSet<NetId>,
    pub(crate) intervals: BTreeMap<NetId, IntervalCap>,
    pub(crate) follows: Option<Follows>,
    /// How many seconds its gateway records, and whether with private values.
    pub(crate) recording: (f64, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Follows {
    pub(crate) player: PlayerId,
    pub(crate) with_private: bool,
}

/// All that a gateway needs to set up a player's viewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ViewerSetup {
    pub(crate) pawn: Option<NetId>,
    pub(crate) settings: PlayerSettings,
}

impl ViewerSetup {
    /// What decides which entities the viewer may see.
    pub(crate) fn sight(&self) -> impl PartialEq + use<> {
        (self.pawn, self.settings.own.scope, self.settings.own.clearance, self.settings.follows)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum PlayerUpdate {
    /// The sender has the player.
    Here {
        epoch: u64,
        setup: Box<ViewerSetup>,
    },
    /// The player is on its way to a worker, which will have it under this epoch.
    Moving {
        epoch: u64,
        to: NodeId,
    },
    Receipt(Receipt),
}

/// How many inputs and messages the game has taken, and the number of the newest input in the pawn's pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) inputs: u64,
    pub(crate) messages: u64,
    pub(crate) applied_input: u64,
    /// How fast the client should send them, if they are paced.
    pub(crate) pace: Option<i8>,
}

/// What a client has sent, on its way to the game.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Uplink {
    pub(crate) session: SessionId,
    pub(crate) inputs: Batch<RawInput>,
    pub(crate) messages: Batch<ClientMessage>,
    pub(crate) view: Option<ViewChanges>,
    /// `Some` if it has changed.
    pub(crate) camera_hint: Option<Option<[f64; 3]>>,
    /// Whether its connection has dropped.
    pub(crate) is_away: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RawInput {
    pub(crate) number: u64,
    pub(crate) render_time: ServerTime,
    pub(crate) bytes: Vec<u8>,
}

/// Why a player's session is over.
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
