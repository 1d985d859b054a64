//! The declarative layer of authorization.

use crate::ids::{PlayerId, Row};

/// Who may see something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every viewer.
    #[default]
    Everyone,
    /// Viewers whose clearance shares a bit with this mask. A mask of 0 admits nobody.
    Cleared(u64),
    /// The entity's owner, and viewers whose pawn is in its party.
    Party,
    /// The player who owns the entity, and the viewer whose pawn it is.
    Owner,
}

/// What audiences ask about a viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Credentials {
    pub(crate) pawn: Option<Row>,
    pub(crate) player: Option<PlayerId>,
    pub(crate) clearance: u64,
    pub(crate) party: u64,
}

/// What audiences ask about an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ties {
    pub(crate) owner: Option<PlayerId>,
    pub(crate) party: u64,
}

impl Audience {
    /// Whether it admits nobody whom `other` doesn't, when both are asked about the same entity.
    pub fn is_within(self, other: Self) -> bool {
        match (self, other) {
            (_, Self::Everyone) | (Self::Cleared(0), _) | (Self::Owner, Self::Party) => true,
            (Self::Cleared(mask), Self::Cleared(other)) => mask & !other == 0,
            _ => self == other,
        }
    }

    #[inline]
    pub(crate) fn admits(self, viewer: &Credentials, row: Row, ties: &Ties) -> bool {
        let owns = || viewer.pawn == Some(row) || (ties.owner.is_some() && ties.owner == viewer.player);
        match self {
            Self::Everyone => true,
            Self::Cleared(mask) => mask & viewer.clearance != 0,
            Self::Party => owns() || (ties.party != 0 && ties.party == viewer.party),
            Self::Owner => owns(),
        }
    }
}
