//! What state is set on, when it belongs to no entity.

use std::fmt;

use crate::ids::{NetId, Scope};

/// What [`World::set_state`](crate::World::set_state) sets a value on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum On {
    /// Viewers in every scope get it.
    World,
    /// The viewers in this scope get it, in place of the world's value under the same key.
    Scope(Scope),
}

impl On {
    /// The net id of its *keeper*, the hidden entity that has its state. On a mesh, a message to that reaches the one
    /// worker that may write the state.
    pub const fn keeper(self) -> NetId {
        let seed = match self {
            Self::World => 1 << 63,
            Self::Scope(Scope(scope)) => scope,
        };
        // One to one, and spread over all 64 bits, where no other net id is to be met.
        let mut id = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        id = (id ^ (id >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        id = (id ^ (id >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        match NetId::new(id ^ (id >> 31)) {
            Some(id) => id,
            None => Self::World.keeper(),
        }
    }

    /// The scope that its keeper stands in.
    pub const fn scope(self) -> Scope {
        match self {
            Self::World => Scope::PUBLIC,
            Self::Scope(scope) => scope,
        }
    }

    /// What an entity of this net id and scope is the keeper of.
    pub(crate) fn kept_by(net_id: NetId, scope: Scope) -> Option<Self> {
        [Self::World, Self::Scope(scope)].into_iter().find(|on| on.keeper() == net_id)
    }
}

impl fmt::Display for On {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::World => f.write_str("the world"),
            Self::Scope(Scope(scope)) => write!(f, "scope {scope}"),
        }
    }
}
