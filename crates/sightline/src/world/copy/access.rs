//! Deciding who may see an entity when the viewer, or the entity's original, is in another world.

use serde::{Deserialize, Serialize};

use crate::audience::{Audience, Credentials};
use crate::error::Result;
use crate::ids::{Entity, NetId, PlayerId, Row, Scope};
use crate::world::{Access, World};

/// What scopes and audiences ask about a player, whose pawn may be in another world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    /// Who it is.
    pub player: PlayerId,
    /// The scope that it looks into.
    pub scope: Scope,
    /// The entity that it plays.
    pub pawn: Option<NetId>,
    /// That entity's party.
    pub party: u64,
    /// Its clearance mask.
    pub clearance: u64,
}

/// Who may see an entity, with its carriers and without the callback.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainAccess {
    scope: Scope,
    /// Those of the chain that don't admit everyone.
    chain: Vec<(NetId, Access)>,
}

impl ChainAccess {
    /// That of a living entity.
    pub fn of(world: &World, entity: Entity) -> Result<Self> {
        let row = world.row(entity)?;
        let chain =
            with_carriers(world, row).filter(|&row| world.properties[row].audience != Audience::Everyone);
        let chain = chain.map(|row| (world.net_id_at(row), world.properties[row].access())).collect();
        Ok(Self { scope: world.properties[row].scope, chain })
    }

    /// Whether it admits everyone who looks into this scope.
    pub fn is_open_to(&self, scope: Scope) -> bool {
        self.scope == scope && self.chain.is_empty()
    }

    /// Whether it admits the player.
    pub fn admits(&self, &Standing { player, scope, pawn, party, clearance }: &Standing) -> bool {
        // Audiences know a pawn by its row, and any will do that is the same on both sides.
        let (row, player) = (Row(0), Some(player));
        let viewer =
            |net_id| Credentials { pawn: (pawn == Some(net_id)).then_some(row), player, clearance, party };
        scope == self.scope && self.chain.iter().all(|(net_id, access)| access.admits(&viewer(*net_id), row))
    }
}

/// Sets who may hear of the end of an entity that was despawned in this tick, and leaves any other alone.
/// The rest see it go out of view, without its last events. Its carrier may be despawned too.
pub fn set_last_access(world: &mut World, entity: Entity, mut access: Access, carrier: Option<Entity>) {
    let Some(row) = world.entities.last_row(entity).filter(|_| !world.contains(entity)) else { return };
    let mut above = carrier.and_then(|carrier| world.entities.last_row(carrier));
    let is_cycle = |above: Row| with_carriers(world, above).any(|other| other == row);
    if above != world.transforms[row].carrier && above.is_some_and(is_cycle) {
        (access, above) = (Access::CLOSED, None);
    }
    world.properties.set_last_access(row, access);
    world.transforms.set_last_carrier(row, above);
}

fn with_carriers(world: &World, row: Row) -> impl Iterator<Item = Row> {
    std::iter::once(row).chain(world.transforms.carriers_of(row))
}
