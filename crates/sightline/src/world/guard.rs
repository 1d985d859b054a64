//! What decides who may see an entity, as a value.

use serde::{Deserialize, Serialize};

use super::World;
use crate::audience::{Credentials, Ties};
use crate::ids::Row;
use crate::{Audience, Entity, PlayerId, Result, Scope};

/// Who may see an entity, its carriers and the callback aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub(crate) scope: Scope,
    pub(super) audience: Audience,
    owner: Option<PlayerId>,
    party: u64,
}

impl Guard {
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

    fn ties(&self) -> Ties {
        Ties { owner: self.owner, party: self.party }
    }
}

/// Who may see an entity, with its carriers and without the callback.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Veil {
    scope: Scope,
    /// Those of the chain that don't admit everyone.
    guards: Vec<Guard>,
}

impl Veil {
    /// Whether it is sure to admit nobody whom `other` doesn't.
    pub fn is_within(&self, other: &Self) -> bool {
        self.scope == other.scope && (other.guards.is_empty() || self.guards == other.guards)
    }
}

impl World {
    /// Who may see a living entity.
    #[doc(hidden)]
    pub fn veil(&self, entity: Entity) -> Result<Veil> {
        let row = self.row(entity)?;
        let chain = std::iter::once(row).chain(self.carriers_of(row)).map(|row| self.guard(row));
        let guards = chain.filter(|guard| guard.audience != Audience::Everyone).collect();
        Ok(Veil { scope: self.guard(row).scope, guards })
    }

    /// Sets who may hear of the end of an entity that was despawned in this tick, and leaves any other alone.
    /// The rest see it go out of view, without its last events. Its carrier may be despawned too.
    #[doc(hidden)]
    pub fn set_last_guard(&mut self, entity: Entity, mut guard: Guard, carrier: Option<Entity>) {
        let Some(row) = self.last_row(entity).filter(|_| !self.contains(entity)) else { return };
        let mut above = carrier.and_then(|carrier| self.last_row(carrier));
        let is_cycle = |above: Row| above == row || self.carriers_of(above).any(|other| other == row);
        if above != self.traits[row.index()].carrier && above.is_some_and(is_cycle) {
            (guard, above) = (Guard::CLOSED, None);
        }
        let traits = &mut self.traits[row.index()];
        (traits.scope, traits.audience, traits.ties) = (guard.scope, guard.audience, guard.ties());
        traits.carrier = above;
    }

    pub(super) fn guard(&self, row: Row) -> Guard {
        let traits = &self.traits[row.index()];
        let Ties { owner, party } = traits.ties;
        Guard { scope: traits.scope, audience: traits.audience, owner, party }
    }
}
