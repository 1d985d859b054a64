//! What can be refused, and why.

use sightline::{NetId, PlayerId};

use crate::id::{NodeId, Role};

/// A refused call, or the reason why a node can't go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting holds a senseless value.
    #[error("\"{key}\" is {value}, but must be {expected}")]
    Setting {
        /// Which.
        key: &'static str,
        /// What it holds.
        value: String,
        /// What it may hold.
        expected: &'static str,
    },
    /// Something that all nodes must agree on differs from a member's.
    #[error("can't join the mesh: the {what} is {ours} here, but {theirs} on node {member}")]
    Mismatch {
        /// What differs, such as the class table.
        what: String,
        /// This node's.
        ours: String,
        /// The member's.
        theirs: String,
        /// Which member.
        member: NodeId,
    },
    /// The mesh has as many nodes of this role as it can.
    #[error("can't join the mesh: it has {limit} {role}s, which is the limit")]
    Full {
        /// The role.
        role: Role,
        /// How many there can be.
        limit: usize,
    },
    /// Workers rely on an authorization callback that a gateway lacks.
    #[error(
        "can't join the mesh: its workers need an authorization callback, and a gateway is built without"
    )]
    MissingAuthorizer,
    /// The node's lease has run out, and others have put it out and taken its place. It must stop.
    #[error("node {0} has lost its lease and is fenced off; start it again")]
    Fenced(NodeId),
    /// The other end of a link is not a member, as far as this node knows.
    #[error("node {0} is not a member of the mesh")]
    Stranger(NodeId),
    /// The player is on another worker, or nowhere.
    #[error("player {} is not on this worker", .0.0)]
    NotSeated(PlayerId),
    /// A rewind asked for an entity that the player was not drawing a replica of.
    #[error("player {} may not see entity {entity}", .player.0)]
    Hidden {
        /// Who was asked about.
        player: PlayerId,
        /// What is hidden from it.
        entity: NetId,
    },
    /// A message is not one that a node would send.
    #[error("node {0} sent a message that can't be read")]
    Malformed(NodeId),
    /// Too much is waiting to be sent, or one message is too large.
    #[error("{what}: {size} is over the limit of {limit}")]
    OverLimit {
        /// What was counted.
        what: &'static str,
        /// What the count would have been.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// The control plane can't be reached, or has refused.
    #[error("{0}")]
    Control(String),
    /// A link's socket or key can't be set up.
    #[error("{0}")]
    Link(String),
    /// Other workers did not take a draining one's entities in time. The game has saved them.
    #[error("no worker took over in time, and {0} entities are left to the checkpoint and the game's save")]
    Undrained(usize),
    /// The engine has refused something.
    #[error(transparent)]
    Engine(#[from] sightline::Error),
    /// A gateway's listener has refused something.
    #[error(transparent)]
    Net(#[from] sightline_net::Error),
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, size: usize, limit: usize) -> Result<()> {
        if size > limit { Err(Self::OverLimit { what, size, limit }) } else { Ok(()) }
    }
}

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;
