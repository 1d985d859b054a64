//! What decides who may see an entity, as a value.

use serde::{Deserialize, Serialize};

use crate::audience::{Audience, Credentials, Ties};
use crate::ids::{PlayerId, Row, Scope};

/// Who may see an entity, its carriers and the callback aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub(crate) scope: Scope,
    pub(super) audience: Audience,
    pub(super) owner: Option<PlayerId>,
    pub(super) party: u64,
}

impl Access {
    /// Admits nobody.
    pub const CLOSED: Self =
        Self { scope: Scope::PUBLIC, audience: Audience::Cleared(0), owner: None, party: 0 };

    pub(crate) fn admits(&self, viewer: &Credentials, row: Row) -> bool {
        self.audience.admits(viewer, row, &self.ties())
    }

    /// Whether it may admit a viewer whom `former` doesn't, scopes aside.
    pub(super) fn is_wider_than(&self, former: &Self) -> bool {
        let has_new_owner = self.owner.is_some() && self.owner != former.owner;
        match (former.audience, self.audience) {
            (Audience::Everyone, _) | (_, Audience::Cleared(0)) => false,
            (Audience::Cleared(before), Audience::Cleared(now)) => now & !before != 0,
            (Audience::Owner | Audience::Party, Audience::Owner) => has_new_owner,
            (Audience::Party, Audience::Party) => has_new_owner || ![0, former.party].contains(&self.party),
            _ => true,
        }
    }

    pub(super) fn ties(&self) -> Ties {
        Ties { owner: self.owner, party: self.party }
    }
}
