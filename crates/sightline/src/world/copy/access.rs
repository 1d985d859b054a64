//! Deciding who may see an entity when the viewer, or the entity's original, is in another world.

use serde::{Deserialize, Serialize};

use crate::audience::{Audience, Credentials};
use crate::error::Result;
use crate::ids::{Entity, NetId, PlayerId, Row, Scope};
use crate::world::{Access, World};

/// Who may see an entity, with its carriers and without the callback.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainAccess {
    scope: Scope,
    /// Those of the chain that don't admit everyone.
    chain: Vec<Access>,
}

impl ChainAccess {
    /// That of a living entity.
    pub fn of(world: &World, entity: Entity) -> Result<Self> {
        let row = world.row(entity)?;
        let chain = with_carriers(world, row).map(|row| world.properties[row].access());
        let chain = chain.filter(|access| access.audience != Audience::Everyone).collect();
        Ok(Self { scope: world.properties[row].scope, chain })
    }

    /// Whether it is sure to admit nobody whom `other` doesn't.
    pub fn is_within(&self, other: &Self) -> bool {
        self.scope == other.scope && (other.chain.is_empty() || self.chain == other.chain)
    }
}

/// Whether the entity's audience, and those of its carriers, admit a player whose pawn may be in another world.
pub fn audiences_admit(
    world: &World,
    entity: Entity,
    player: PlayerId,
    pawn: Option<NetId>,
    clearance: u64,
    party: u64,
) -> Result<bool> {
    let pawn = pawn.and_then(|pawn| world.entities.find(pawn).ok());
    let viewer = Credentials { pawn, player: Some(player), clearance, party };
    Ok(with_carriers(world, world.row(entity)?).all(|row| world.properties[row].admits(&viewer, row)))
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
