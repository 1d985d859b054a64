//! What a worker asks of the game.

use sightline::{Entity, NetId, PlayerId, World};
use sightline_net::Account;

use crate::error::Result;
use crate::id::Zone;
use crate::message::Undelivered;
use crate::shard::Shard;

/// A game's rules, as one worker runs them. An error stops the worker.
pub trait Game {
    /// Spawns what lives in a zone that is new, or that was lost with both its worker and its checkpoint.
    ///
    /// A scope's [state](World::set_state) begins here, in its zone. That of the world, or of a tiled scope, begins in the
    /// tile that has the origin. [`World::keeps_state`] says which may.
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()>;

    /// Spawns the pawn of a player who has none on any worker. It may stand anywhere, in any scope.
    fn join(&mut self, world: &mut World, player: PlayerId, name: &str) -> Result<Reception>;

    /// Called in place of [`join`](Self::join) for a player who has a subject and claims. By default it calls that.
    fn join_with_account(
        &mut self,
        world: &mut World,
        player: PlayerId,
        name: &str,
        _account: &Account,
    ) -> Result<Reception> {
        self.join(world, player, name)
    }

    /// Sets up the viewer of a player whom [`join`](Self::join) has just let in, before it sees anything.
    fn joined(&mut self, _shard: &mut Shard, _player: PlayerId) -> Result<()> {
        Ok(())
    }

    /// A player's connection has dropped. Its pawn stays until it has [resumed](Self::resumed) or [left](Self::leave).
    fn disconnected(&mut self, _shard: &mut Shard, _player: PlayerId) -> Result<()> {
        Ok(())
    }

    /// A player is back, perhaps through another gateway, with its pawn and its viewer's settings.
    fn resumed(&mut self, _shard: &mut Shard, _player: PlayerId) -> Result<()> {
        Ok(())
    }

    /// A player is gone for good. Its pawn is still in the world, to be saved and despawned.
    fn leave(&mut self, world: &mut World, player: PlayerId, pawn: Option<Entity>) -> Result<()>;

    /// Reads the players' inputs, and moves the world on by one tick.
    fn step(&mut self, shard: &mut Shard) -> Result<()>;

    /// Takes out what the game keeps of an entity outside the world, as it is handed over.
    /// A component whose audience is `Audience::Cleared(0)` goes along by itself, and reaches no gateway.
    fn pack(&mut self, _world: &World, _entity: Entity) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// What [`pack`](Self::pack) would give, without taking it out. It is called for each entity about every 0.7 s.
    /// With `None`, the entity is restored with only what the world holds, and [`unpack`](Self::unpack) is not called.
    fn checkpoint(&self, _world: &World, _entity: Entity) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Takes in what [`pack`](Self::pack) or [`checkpoint`](Self::checkpoint) gave, for an entity that has arrived, has
    /// come back or is being restored.
    fn unpack(&mut self, _world: &mut World, _entity: Entity, _packed: &[u8]) -> Result<()> {
        Ok(())
    }

    /// These entities were a dead worker's. Each is back as it was at some moment of that worker's last second.
    fn restored(&mut self, _shard: &mut Shard, _entities: &[Entity]) -> Result<()> {
        Ok(())
    }

    /// The worker is stopping, and no other can take over. What it has is gone after this, so save what must last.
    /// Then each of its players [leaves](Self::leave), and the game is not called again. No client sees what it does here.
    fn save(&mut self, _shard: &mut Shard) -> Result<()> {
        Ok(())
    }

    /// Takes in what a worker gave to [`Shard::send_to`] for an entity that this one speaks for.
    fn receive(&mut self, _shard: &mut Shard, _entity: Entity, _message: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Takes back what this worker gave to [`Shard::send_to`], and no worker is known to have received.
    fn returned(&mut self, _shard: &mut Shard, _to: NetId, _message: &[u8], _why: Undelivered) -> Result<()> {
        Ok(())
    }
}

/// The game's answer to a player who asks to join.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reception {
    /// It plays this entity.
    Pawn(Entity),
    /// It has no pawn for now.
    Spectator,
    /// It is turned away, and told this.
    Refused(String),
}
