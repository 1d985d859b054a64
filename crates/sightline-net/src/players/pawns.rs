//! The pawns that wait for players who are away. The game may despawn one meanwhile, or give it to another.

use std::collections::HashMap;

use sightline::{Entity, PlayerId, World};

/// The players who may come back to one pawn.
#[derive(Default)]
struct Owners {
    players: Vec<PlayerId>,
    /// Whether one of them went away while another viewer played it too.
    is_shared: bool,
}

#[derive(Default)]
pub(super) struct KeptPawns(HashMap<Entity, Owners>);

impl KeptPawns {
    /// Call it when the player's viewer has been removed.
    pub(super) fn keep(&mut self, world: &World, player: PlayerId, pawn: Entity) {
        let owners = self.0.entry(pawn).or_default();
        if !owners.is_shared {
            owners.players.clear();
        }
        owners.players.push(player);
        owners.is_shared |= world.is_played(pawn);
    }

    /// The pawn, if it is still this player's.
    pub(super) fn take(&mut self, world: &World, player: PlayerId, pawn: Entity) -> Option<Entity> {
        let Owners { players, is_shared } = self.0.get_mut(&pawn)?;
        players.swap_remove(players.iter().position(|&other| other == player)?);
        let is_own = world.contains(pawn) && (*is_shared || !world.is_played(pawn));
        if players.is_empty() {
            self.0.remove(&pawn);
        }
        is_own.then_some(pawn)
    }

    /// Whether it is in the world, and no player has it or may come back to it.
    pub(super) fn is_abandoned(&self, world: &World, pawn: Entity) -> bool {
        world.contains(pawn) && !world.is_played(pawn) && !self.0.contains_key(&pawn)
    }
}
