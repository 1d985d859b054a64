//! The arena on a worker. The rules are the lone server's.

use std::collections::BTreeMap;

use sightline::{Audience, Entity, PlayerId, Pose, ServerTime, World};
use sightline_mesh::{Game, Reception, Result, Shard, Zone};

use crate::demo::arena::{self, Arena, BOLT_RANGE, Command, Hindsight, TICK_RATE};
use crate::demo::host::{INPUTS_PER_SECOND, MAX_INPUT_CREDIT};

/// What a player starts with on a worker, to make up for the inputs that waited during its handover.
const ARRIVAL_CREDIT: f64 = 4.0;

#[derive(Default)]
pub(super) struct ArenaShard {
    arena: Arena,
    input_credits: BTreeMap<PlayerId, f64>,
}

/// The worker's own entities, or its ghosts. It doesn't know which a player holds, but within a bolt's reach
/// those are all that it may see.
struct Past<'a> {
    shard: &'a Shard,
    world: &'a World,
}

impl Hindsight for Past<'_> {
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        // Every bolt asks about every entity, and nearly all are for everyone.
        self.world.entities().filter(move |&entity| {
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
        if zone.tile == Some([0, 0]) {
            self.arena.populate(world)?;
        }
        Ok(())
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
        self.obey_inputs(shard)?;
        let judge = |world| self.arena.judge(world, &Past { shard, world });
        let (contacts, across) = (judge(shard.world())?, judge(shard.ghosts())?);
        for contact in across {
            self.arena.settle_across(shard, &contact, &contacts)?;
        }
        self.arena.step(shard.world_mut(), &contacts)?;
        for player in shard.players() {
            if let Some(pose) = shard.pawn(player).map(|pawn| shard.world().pose(pawn)).transpose()? {
                shard.viewer_mut(player)?.set_clearance(arena::clearance_at(pose));
            }
        }
        Ok(())
    }

    fn pack(&mut self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        Ok(self.arena.pack(world, entity)?)
    }

    fn unpack(&mut self, world: &mut World, entity: Entity, packed: &[u8]) -> Result<()> {
        Ok(self.arena.unpack(world, entity, packed)?)
    }

    fn receive(&mut self, shard: &mut Shard, entity: Entity, message: &[u8]) -> Result<()> {
        arena::receive(shard, entity, message)
    }
}

impl ArenaShard {
    fn obey_inputs(&mut self, shard: &mut Shard) -> Result<()> {
        let former = std::mem::take(&mut self.input_credits);
        for player in shard.players() {
            let earned = INPUTS_PER_SECOND / f64::from(TICK_RATE);
            let mut credit =
                former.get(&player).map_or(ARRIVAL_CREDIT, |left| (left + earned).min(MAX_INPUT_CREDIT));
            while credit >= 1.0
                && let Some(input) = shard.viewer_mut(player)?.next_input()
            {
                credit -= 1.0;
                if let Ok(command) = Command::decode(&input) {
                    self.arena.obey(shard.world_mut(), player, command)?;
                }
            }
            self.input_credits.insert(player, credit);
        }
        Ok(())
    }
}
