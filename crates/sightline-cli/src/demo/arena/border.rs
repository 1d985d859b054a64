//! Hits across a zone's border, where a bolt meets the ghost of another worker's pawn or soldier.

use serde::{Deserialize, Serialize};
use sightline::{AbilityEvent, Entity, NetId};
use sightline_mesh::{Result, Shard};

use super::fighter::{count_knockout, damage};
use super::protocol::encode;
use super::{Arena, Contact};

/// What one worker tells another's entity.
#[derive(Serialize, Deserialize)]
enum Message {
    HitBy(NetId),
    ScoredKnockout,
}

/// Resolves a contact with a ghost, and tells its worker of any damage.
pub(in crate::demo) fn hit_ghost(arena: &mut Arena, shard: &mut Shard, contact: &Contact) -> Result<()> {
    let caster = arena.fighters.get_mut(&contact.player);
    let Some(hit) = caster.and_then(|caster| caster.deflect_or_end_bolt(contact)) else { return Ok(()) };
    if !hit.ended {
        return shard.emit_deflection(&hit, contact.victim);
    }
    shard.emit_ability(&AbilityEvent::Hit(hit))?;
    hit.head.caster.map_or(Ok(()), |caster| shard.send_to(contact.victim, &encode(&Message::HitBy(caster))))
}

/// Takes in what another worker has sent a pawn or a soldier.
pub(in crate::demo) fn receive(
    arena: &Arena,
    shard: &mut Shard,
    entity: Entity,
    message: &[u8],
) -> Result<()> {
    match postcard::from_bytes(message) {
        Ok(Message::HitBy(caster)) if damage(shard.world_mut(), arena.island, entity)? => {
            shard.send_to(caster, &encode(&Message::ScoredKnockout))
        }
        Ok(Message::ScoredKnockout) => Ok(count_knockout(shard.world_mut(), entity)?),
        _ => Ok(()),
    }
}
