//! What a worker can tell of a player's view, although only its gateway knows what it holds.

use sightline::{NetId, PlayerId, Pose, ServerTime};

use super::Shard;
use crate::{Error, Result};

impl Shard {
    /// Whether an entity or a ghost is in the scope of one of the [`players`](Self::players), and its audience
    /// and its carriers' admit that player. Range, budgets and the authorization callback are not asked.
    pub fn may_see(&self, player: PlayerId, entity: NetId) -> bool {
        let Some((seat, (world, entity))) = self.seats.get(player).zip(self.locate(entity).ok()) else {
            return false;
        };
        let pawn = self.pawn(player);
        let scope = pawn.and_then(|pawn| self.world().scope(pawn).ok()).or(seat.view.scope);
        let party = pawn.and_then(|pawn| self.world().party(pawn).ok()).unwrap_or(0);
        world.scope(entity) == Ok(scope.unwrap_or_default())
            && world.audiences_admit(entity, player, seat.pawn, seat.view.clearance, party) == Ok(true)
    }

    /// The pose in its scope at which a player's client drew an entity or a ghost, given the render time of one
    /// of its inputs. That must be within the last `rewind_history` seconds.
    ///
    /// Where [`Server::rewind`](sightline::Server::rewind) asks that the viewer holds the entity, this asks that
    /// it [may see](Self::may_see) it. The entity is taken to be sent at least on every second tick, as an engaged
    /// one is by default.
    pub fn rewind(&self, player: PlayerId, entity: NetId, time: ServerTime) -> Result<Pose> {
        self.seats.get(player).ok_or(Error::NotSeated(player))?;
        let (world, present) = self.locate(entity)?;
        if !self.may_see(player, entity) {
            return Err(Error::Hidden { player, entity });
        }
        let (newest, time) = (self.world().tick(), time.ticks());
        let oldest = newest.saturating_sub(self.history.ticks);
        if !(oldest as f64..=newest as f64).contains(&time) {
            return Err(sightline::Error::OutsideHistory { time, oldest, newest }.into());
        }
        Ok(self.history.pose_at(entity, time).unwrap_or(world.world_pose(present)?))
    }
}
