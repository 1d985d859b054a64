//! What the rules need when the island is shared among workers: state that follows an entity, and bolts
//! that meet a ghost.

use serde::{Deserialize, Serialize};
use sightline::{AbilityEvent, Entity, NetId, World};
use sightline_mesh::{Result, Shard};

use super::fighter::{Fighter, count_knockout, wound};
use super::resident::Resident;
use super::{Arena, Contact};

/// What one worker tells another's pawn.
#[derive(Serialize, Deserialize)]
enum Word {
    StruckBy(NetId),
    KnockedOneOut,
}

impl Arena {
    /// Takes out what is kept of an entity outside the world.
    pub(in crate::demo) fn pack(&mut self, world: &World, entity: Entity) -> sightline::Result<Vec<u8>> {
        let fighter = world.owner(entity)?.and_then(|player| self.fighters.remove(&player));
        Ok(encode(&(fighter, self.residents.remove(&world.net_id(entity)?))))
    }

    pub(in crate::demo) fn unpack(
        &mut self,
        world: &World,
        entity: Entity,
        packed: &[u8],
    ) -> sightline::Result<()> {
        let (fighter, resident): (Option<Fighter>, Option<Resident>) =
            postcard::from_bytes(packed).unwrap_or_default();
        self.fighters.extend(world.owner(entity)?.zip(fighter));
        self.residents.extend(Some(world.net_id(entity)?).zip(resident));
        Ok(())
    }

    /// Settles a contact with a ghost, unless the same bolt has made one of those `here`.
    pub(in crate::demo) fn settle_across(
        &mut self,
        shard: &mut Shard,
        contact: &Contact,
        here: &[Contact],
    ) -> Result<()> {
        let is_spoken_for = here.iter().any(|other| other.is_of_same_bolt(contact));
        let caster = self.fighters.get_mut(&contact.player).filter(|_| !is_spoken_for);
        let Some(hit) = caster.and_then(|caster| caster.turn_or_end_bolt(contact)) else { return Ok(()) };
        if !hit.ended {
            return shard.emit_deflection(&hit, contact.victim);
        }
        shard.emit_ability(&AbilityEvent::Hit(hit))?;
        match hit.head.caster {
            Some(caster) => shard.send_to(contact.victim, &encode(&Word::StruckBy(caster))),
            None => Ok(()),
        }
    }
}

/// Takes in what another worker has sent a pawn.
pub(in crate::demo) fn receive(shard: &mut Shard, pawn: Entity, message: &[u8]) -> Result<()> {
    match postcard::from_bytes(message) {
        Ok(Word::StruckBy(caster)) if wound(shard.world_mut(), pawn)? => {
            shard.send_to(caster, &encode(&Word::KnockedOneOut))
        }
        Ok(Word::KnockedOneOut) => Ok(count_knockout(shard.world_mut(), pawn)?),
        _ => Ok(()),
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("the arena has only plain data")
}
