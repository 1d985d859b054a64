//! Hits across a border, where a bolt meets the ghost of another worker's pawn or soldier, and the score that another
//! worker keeps.
//!
//! Only the victim's worker knows what a hit does, so that one tells the clients of it.

use serde::{Deserialize, Serialize};
use sightline::{AbilityEvent, Entity, Hit, On};
use sightline_mesh::{Result, Shard};

use super::armies::is_soldier;
use super::fighter::{count_knockout, damage};
use super::missile::Turn;
use super::protocol::encode;
use super::{Arena, Contact, Knockout, Score};

/// What one worker tells another's entity.
#[derive(Serialize, Deserialize)]
enum Message {
    Struck(Hit),
    ScoredKnockout,
    /// For the keeper of the score: the best of the sender's players.
    Best(Score),
    Turn(Turn),
}

/// Resolves a contact with a ghost, and passes a hit on to its worker.
pub(in crate::demo) fn hit_ghost(arena: &mut Arena, shard: &mut Shard, contact: &Contact) -> Result<()> {
    let Some(caster) = arena.fighters.get_mut(&contact.player) else { return Ok(()) };
    let Some(hit) = caster.deflect_or_end_bolt(contact) else { return Ok(()) };
    if let Some(ghost) = shard.ghosts().find(contact.victim)
        && !is_soldier(shard.ghosts(), ghost)?
    {
        caster.engage(shard.world(), contact.victim);
    }
    shard.send_to(contact.victim, &encode(&Message::Struck(hit)))
}

/// Tells the worker that keeps the score how this one's players stand.
pub(in crate::demo) fn report_score(arena: &Arena, shard: &mut Shard) -> Result<()> {
    let score = arena.score(shard.world())?.filter(|_| !shard.world().keeps_state(On::World));
    score.map_or(Ok(()), |score| shard.send_to(On::World.keeper(), &encode(&Message::Best(score))))
}

/// Turns the missiles that have flown on to another worker.
pub(in crate::demo) fn turn_far_missiles(arena: &Arena, shard: &mut Shard) -> Result<()> {
    arena.far_turns.iter().try_for_each(|&turn| shard.send_to(turn.missile, &encode(&Message::Turn(turn))))
}

/// Takes in what another worker has sent a pawn, a soldier, a missile or the keeper of the score.
pub(in crate::demo) fn receive(
    arena: &mut Arena,
    shard: &mut Shard,
    entity: Entity,
    message: &[u8],
) -> Result<()> {
    match postcard::from_bytes(message) {
        Ok(Message::Struck(mut hit)) => {
            let is_knocked_out = damage(shard.world_mut(), arena.island, entity, &mut hit)?;
            if let Some(caster) = hit.head.caster.filter(|_| is_knocked_out) {
                arena.knockouts.push(Knockout { victim: shard.world().net_id(entity)?, caster });
                shard.send_to(caster, &encode(&Message::ScoredKnockout))?;
            }
            // The caster may have gone meanwhile.
            hit.head.caster.take_if(|&mut it| shard.world().find(it).or(shard.ghosts().find(it)).is_none());
            shard.emit_ability(&AbilityEvent::Hit(hit))
        }
        Ok(Message::ScoredKnockout) => Ok(count_knockout(shard.world_mut(), entity)?),
        Ok(Message::Best(score)) => Ok(score.enter(shard.world_mut())?),
        Ok(Message::Turn(turn)) => Ok(turn.apply(shard.world_mut(), entity)?),
        Err(_) => Ok(()),
    }
}
