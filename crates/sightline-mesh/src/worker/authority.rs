//! All that a worker owns. Every call into the game is made here.
//!
//! An entity is either in the shard and published by the feed, or it has been handed over and has a forwarding
//! address. [`Authority::pack`] and [`Authority::unpack`] move it between the two as one step.

use std::time::Duration;

use sightline::copy::Snapshot;
use sightline::{Entity, PlayerId};

use super::feed::Feed;
use super::forwarding::Forwarding;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::game::{Game, Reception};
use crate::id::{NodeId, Zone};
use crate::message::{EntityMessage, Handover, Item, PackedEntity, SessionId, Undelivered};
use crate::peers::Peers;
use crate::shard::Shard;

#[derive(Debug)]
pub(super) struct Authority<G> {
    game: G,
    shard: Shard,
    feed: Feed,
    forwarding: Forwarding,
}

impl<G: Game> Authority<G> {
    pub(super) fn new(id: NodeId, config: &MeshConfig, game: G) -> Result<Self> {
        let (shard, feed) = (Shard::new(id, config)?, Feed::new(config)?);
        Ok(Self { game, shard, feed, forwarding: Forwarding::default() })
    }

    pub(super) fn game(&self) -> &G {
        &self.game
    }

    pub(super) fn shard(&self) -> &Shard {
        &self.shard
    }

    pub(super) fn shard_mut(&mut self) -> &mut Shard {
        &mut self.shard
    }

    pub(super) fn feed(&self) -> &Feed {
        &self.feed
    }

    pub(super) fn feed_mut(&mut self) -> &mut Feed {
        &mut self.feed
    }

    pub(super) fn forwarding(&self) -> &Forwarding {
        &self.forwarding
    }

    pub(super) fn forwarding_mut(&mut self) -> &mut Forwarding {
        &mut self.forwarding
    }

    pub(super) fn populate(&mut self, zone: Zone) -> Result<()> {
        self.game.populate(self.shard.world_mut(), zone)
    }

    pub(super) fn step(&mut self, now: Duration, tick: u64, peers: &mut Peers) -> Result<()> {
        self.shard.prepare(now, tick, peers);
        self.game.step(&mut self.shard)
    }

    /// Writes what the game has done in this tick into the subscribers' frames.
    pub(super) fn publish(&mut self, now: Duration, tick: u64) -> Result<()> {
        self.feed.publish(now, tick, &mut self.shard, &self.forwarding)?;
        self.shard.commit(tick);
        Ok(())
    }

    /// Adds a player, or returns the game's reason for refusing it.
    pub(super) fn join(&mut self, gateway: NodeId, session: SessionId, name: &str) -> Result<Option<String>> {
        let pawn = match self.game.join(self.shard.world_mut(), session.player, name)? {
            Reception::Pawn(pawn) => Some(self.shard.world().net_id(pawn)?),
            Reception::Spectator => None,
            Reception::Refused(reason) => return Ok(Some(reason)),
        };
        self.forwarding.remove_player(session.player);
        self.shard.player_states_mut().bind(gateway, session, pawn);
        self.game.joined(&mut self.shard, session.player).map(|()| None)
    }

    pub(super) fn leave(&mut self, player: PlayerId) -> Result<()> {
        let Some(state) = self.shard.player_states_mut().remove(player) else { return Ok(()) };
        let pawn = state.pawn_in(self.shard.world());
        self.game.leave(self.shard.world_mut(), player, pawn)
    }

    pub(super) fn deliver_message(&mut self, entity: Entity, message: &EntityMessage) -> Result<()> {
        self.game.receive(&mut self.shard, entity, &message.bytes)
    }

    pub(super) fn return_message(&mut self, message: &EntityMessage, cause: Undelivered) -> Result<()> {
        self.game.returned(&mut self.shard, message.to, &message.bytes, cause)
    }

    /// Takes out entities, carriers first, and players. Call it after [`publish`](Self::publish).
    pub(super) fn pack(&mut self, to: NodeId, entities: &[Entity], players: &[PlayerId]) -> Result<Handover> {
        let mut handover = Handover::default();
        for &entity in entities {
            let world = self.shard.world();
            let opponents = world.opponents(entity)?.filter_map(|one| world.net_id(one).ok()).collect();
            let (snapshot, game_state) = (Snapshot::of(world, entity)?, self.game.pack(world, entity)?);
            let feed = self.feed.hand_over(snapshot.net_id(), to);
            let boarding = self.shard.boardings_mut().remove(snapshot.net_id());
            handover.entities.push(PackedEntity { snapshot, feed, game_state, opponents, boarding });
        }
        entities.iter().rev().try_for_each(|&entity| self.shard.world_mut().despawn(entity))?;
        handover.players.extend(players.iter().filter_map(|&one| self.shard.player_states_mut().remove(one)));
        self.forwarding.insert(&handover, to, |gateway, entry| self.feed.tell(gateway, entry));
        Ok(handover)
    }

    /// Takes in all of a handover or none of it, and says which.
    pub(super) fn unpack(&mut self, now: Duration, handover: &Handover) -> Result<bool> {
        let Some(entities) = self.restore(handover)? else { return Ok(false) };
        for (packed, &entity) in handover.entities.iter().zip(&entities) {
            self.feed.take_over(entity, packed);
            self.shard.adopt(now, entity, packed)?;
        }
        for (packed, &entity) in handover.entities.iter().zip(&entities) {
            self.game.unpack(self.shard.world_mut(), entity, &packed.game_state)?;
        }
        handover.players.iter().for_each(|state| self.shard.player_states_mut().insert(state.clone()));
        self.forwarding.remove(handover);
        Ok(true)
    }

    /// Spawns a handover's entities, unless it has to be refused.
    fn restore(&mut self, handover: &Handover) -> Result<Option<Vec<Entity>>> {
        let is_here = |item: &Item| match *item {
            Item::Entity(net_id) => self.shard.world().find(net_id).is_some(),
            Item::Player(player) => self.shard.player_states().get(player).is_some(),
        };
        if let Some(item) = handover.items().find(is_here) {
            tracing::warn!(?item, "a handover is refused, since this worker has another of that id");
            return Ok(None);
        }
        let (world, packed) = (self.shard.world_mut(), &handover.entities);
        let restored: Result<Vec<_>, _> = packed.iter().map(|one| one.snapshot.restore(world)).collect();
        if let Err(error) = &restored {
            tracing::warn!(%error, "a handover is refused");
            for one in packed {
                world.find(one.snapshot.net_id()).map_or(Ok(()), |entity| world.despawn(entity))?;
            }
        }
        Ok(restored.ok())
    }
}
