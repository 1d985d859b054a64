//! What a client tells its game.

use crate::{ClassId, LeaveReason, NetId};

/// Something that happened to a client's view. Moves are not listed: read poses from the replicas.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// An entity came into view.
    Entered {
        /// Which.
        net_id: NetId,
        /// Its class.
        class: ClassId,
    },
    /// An entity went out of view.
    Left {
        /// Which.
        net_id: NetId,
        /// Why.
        reason: LeaveReason,
    },
}
