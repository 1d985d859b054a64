//! The arena on a worker. The rules are the single server's.

use glam::DVec2;
use sightline::{Audience, Entity, PlayerId, Pose, Scope, ServerTime, World};
use sightline_mesh::{Game, MeshConfig, Reception, Result, Shard, Zone};

use crate::demo::arena::{self, Arena, BOLT_RANGE, Island, LagCompensation, PLAYER};
use crate::demo::kill_cam::{self, People};

pub(super) struct ArenaShard {
    arena: Arena,
    config: MeshConfig,
}

/// Rewinds the worker's own entities, or its ghosts. A worker doesn't know which a player holds, but within a
/// bolt's reach a player holds all that it may see.
struct ShardHistory<'a> {
    shard: &'a Shard,
    world: &'a World,
    /// Every bolt asks for them, and they are few beside the soldiers.
    pawns: Vec<Entity>,
}

impl<'a> ShardHistory<'a> {
    fn new(shard: &'a Shard, world: &'a World) -> sightline::Result<Self> {
        let players = world.class(PLAYER)?;
        let pawns = world.entities().filter(|&entity| world.class_of(entity) == Ok(players)).collect();
        Ok(Self { shard, world, pawns })
    }
}

impl LagCompensation for ShardHistory<'_> {
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        // Nearly all are for everyone.
        self.pawns.iter().copied().filter(move |&entity| {
            self.world.audience(entity) == Ok(Audience::Everyone)
                || self.world.net_id(entity).is_ok_and(|net_id| self.shard.may_see(player, net_id))
        })
    }

    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose> {
        self.shard.rewind(player, self.world.net_id(entity).ok()?, time).ok()
    }
}

impl Game for ArenaShard {
    fn populate(&mut self, world: &mut World, zone: Zone) -> Result<()> {
        let is_here = |at: DVec2| self.config.zone_at(Scope::PUBLIC, [at.x, 0.0, at.y]) == zone;
        if is_here(DVec2::ZERO) {
            self.arena.populate(world)?;
        }
        Ok(self.arena.muster(world, is_here)?)
    }

    fn join(&mut self, world: &mut World, player: PlayerId, name: &str) -> Result<Reception> {
        Ok(Reception::Pawn(self.arena.join(world, player, name)?))
    }

    fn joined(&mut self, shard: &mut Shard, player: PlayerId) -> Result<()> {
        shard.viewer_mut(player)?.set_ability_range(BOLT_RANGE)
    }

    fn leave(&mut self, world: &mut World, player: PlayerId, _: Option<Entity>) -> Result<()> {
        Ok(self.arena.leave(world, player)?)
    }

    fn step(&mut self, shard: &mut Shard) -> Result<()> {
        self.apply_inputs(shard)?;
        self.arena.survey(&[shard.world(), shard.ghosts()])?;
        let sweep = |world| self.arena.sweep_bolts(world, &ShardHistory::new(shard, world)?);
        let (contacts, with_ghosts) = (sweep(shard.world())?, sweep(shard.ghosts())?);
        for contact in with_ghosts.iter().filter(|it| !contacts.iter().any(|local| local.has_same_bolt(it))) {
            arena::hit_ghost(&mut self.arena, shard, contact)?;
        }
        for change in self.arena.step(shard.world_mut(), &contacts)? {
            shard.set_fighting(change.pawn, change.opponent, change.is_fighting)?;
        }
        arena::report_score(&self.arena, shard)?;
        arena::turn_far_missiles(&self.arena, shard)?;
        for player in shard.players() {
            if let Some(pose) = shard.pawn(player).map(|pawn| shard.world().pose(pawn)).transpose()? {
                shard.viewer_mut(player)?.set_clearance(arena::clearance_at(pose));
            }
        }
        self.film(shard)
    }

    fn pack(&mut self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        Ok(self.arena.pack(world, entity)?)
    }

    fn checkpoint(&self, world: &World, entity: Entity) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.arena.checkpoint(world, entity)?))
    }

    fn unpack(&mut self, world: &mut World, entity: Entity, packed: &[u8]) -> Result<()> {
        Ok(self.arena.unpack(world, entity, packed)?)
    }

    fn restored(&mut self, shard: &mut Shard, entities: &[Entity]) -> Result<()> {
        for &entity in entities {
            if let Some(player) = shard.world().owner(entity)? {
                self.arena.drop_bolts(player);
            }
        }
        Ok(())
    }

    fn receive(&mut self, shard: &mut Shard, entity: Entity, message: &[u8]) -> Result<()> {
        arena::receive(&mut self.arena, shard, entity, message)
    }
}

impl ArenaShard {
    pub(super) fn new(island: Island, config: &MeshConfig) -> Self {
        Self { arena: Arena::new(island), config: config.clone() }
    }

    fn film(&mut self, shard: &mut Shard) -> Result<()> {
        for knockout in self.arena.take_knockouts() {
            if let Some([victim, caster]) = kill_cam::cast_of(knockout, &[shard.world(), shard.ghosts()]) {
                shard.send_clip(victim, caster, kill_cam::SECONDS)?;
            }
        }
        let Some(people) = People::survey(&[shard.world(), shard.ghosts()])? else { return Ok(()) };
        for player in shard.players() {
            if let Some(pose) = shard.pawn(player).map(|pawn| shard.world().pose(pawn)).transpose()? {
                shard.viewer_mut(player)?.record(people.recording_at(pose))?;
            }
        }
        Ok(())
    }

    fn apply_inputs(&mut self, shard: &mut Shard) -> Result<()> {
        for player in shard.players() {
            while let Some(input) = shard.viewer_mut(player)?.next_input() {
                self.arena.apply_input(shard.world_mut(), player, &input)?;
            }
        }
        Ok(())
    }
}
