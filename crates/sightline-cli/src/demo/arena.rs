//! The arena's rules. They know a [`World`], and nothing of viewers or the network.
//!
//! On each tick a host passes on joins, leaves and inputs, [surveys](Arena::survey) the island,
//! [sweeps the bolts](Arena::sweep_bolts) and calls [`Arena::step`]. What the world doesn't hold is in one serde
//! value per entity, which names others by net id, so that it can follow its entity to another server.

mod armies;
mod bolt;
mod border;
mod fighter;
mod formation;
mod ground;
mod keep;
mod missile;
mod npc;
mod protocol;
mod score;
mod settings;
#[cfg(test)]
mod tests;
mod vigour;

use std::collections::BTreeMap;

use glam::DVec2;
use sightline::{Entity, Input, NetId, On, PlayerId, Pose, Result, ServerTime, World};

use self::armies::{Armies, Soldier};
pub(super) use self::bolt::{BOLT_RANGE, BOLT_SPEED, Contact};
pub(super) use self::border::{hit_ghost, receive, report_score, turn_far_missiles};
use self::fighter::{FightChange, Fighter};
pub(super) use self::ground::{Island, clearance_at, position, yaw_of};
pub(super) use self::keep::{GATEWAY, YARD};
use self::missile::Turn;
use self::npc::Npc;
use self::protocol::encode;
#[cfg(test)]
pub(super) use self::protocol::{BOLT, KNOCKOUT, KNOCKOUTS};
pub(super) use self::protocol::{Intent, name_of};
pub(super) use self::score::Score;
pub(super) use self::settings::{PLAYER, TICK_RATE, config, rules_for_clients};

/// What a player's client was showing, which is what its bolts are tested against.
pub(super) trait LagCompensation {
    /// The entities that the player can see. It may leave out those that are no pawns.
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity>;

    /// Where the player saw an entity at a render time, or `None` if that is not known.
    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose>;
}

/// A bolt has felled a player or a soldier.
#[derive(Clone, Copy)]
pub(super) struct Knockout {
    pub(super) victim: NetId,
    pub(super) caster: NetId,
}

pub(super) struct Arena {
    island: Island,
    fighters: BTreeMap<PlayerId, Fighter>,
    npcs: BTreeMap<NetId, Npc>,
    armies: Armies,
    knockouts: Vec<Knockout>,
    /// The last step's, for missiles that are not in this world.
    far_turns: Vec<Turn>,
}

impl Arena {
    pub(super) fn new(island: Island) -> Self {
        Self {
            island,
            fighters: BTreeMap::new(),
            npcs: BTreeMap::new(),
            armies: Armies::new(island),
            knockouts: Vec::new(),
            far_turns: Vec::new(),
        }
    }

    /// Spawns the banker, the rogue, the ship with its crew, the titan and the gate, and begins the score.
    pub(super) fn populate(&mut self, world: &mut World) -> Result<()> {
        for npc in Npc::on(self.island) {
            let entity = npc.spawn(world, self.island)?;
            self.npcs.insert(world.net_id(entity)?, npc);
        }
        world.set_state(On::World, &Score::default())
    }

    /// Spawns the soldiers who are drawn up in a part of the island.
    pub(super) fn muster(&mut self, world: &mut World, is_here: impl Fn(DVec2) -> bool) -> Result<()> {
        self.armies.muster(world, is_here)
    }

    /// Spawns a player's pawn.
    pub(super) fn join(&mut self, world: &mut World, player: PlayerId, name: &str) -> Result<Entity> {
        let (pawn, fighter) = Fighter::spawn(world, self.island, player, name)?;
        self.fighters.insert(player, fighter);
        Ok(pawn)
    }

    pub(super) fn leave(&mut self, world: &mut World, player: PlayerId) -> Result<()> {
        let pawn = self.fighters.remove(&player).and_then(|fighter| fighter.pawn(world));
        pawn.map_or(Ok(()), |pawn| world.despawn(pawn))
    }

    /// Carries out one of a player's inputs. One that is not this game's does nothing.
    pub(super) fn apply_input(&mut self, world: &mut World, player: PlayerId, input: &Input) -> Result<()> {
        self.fighters
            .get_mut(&player)
            .map_or(Ok(()), |fighter| fighter.apply_input(world, self.island, input))
    }

    /// Notes where everyone stands, for the soldiers and the bolts. A worker passes its ghosts too.
    pub(super) fn survey(&mut self, worlds: &[&World]) -> Result<()> {
        self.armies.survey(worlds)
    }

    /// Finds the bolts' contacts on this tick. It only reads, so that `history` can borrow the world's server.
    pub(super) fn sweep_bolts(&self, world: &World, history: &impl LagCompensation) -> Result<Vec<Contact>> {
        let mut contacts = Vec::new();
        for (&player, fighter) in &self.fighters {
            for bolt in &fighter.bolts {
                contacts.extend(bolt.sweep(world, &self.armies, player, history)?);
            }
        }
        Ok(contacts)
    }

    /// Resolves the contacts, and moves everything on by one tick. Returns the changes in fights with those who are
    /// not in this world, which only a mesh has a use for.
    pub(super) fn step(&mut self, world: &mut World, contacts: &[Contact]) -> Result<Vec<FightChange>> {
        missile::fly_all(world, bolt::STEP_LENGTH)?;
        self.far_turns.clear();
        for contact in contacts {
            if let Some(caster) = self.fighters.get_mut(&contact.player) {
                self.knockouts.extend(caster.resolve_hit(world, self.island, contact)?);
            }
        }
        for fighter in self.fighters.values_mut() {
            fighter.step(world)?;
            for turn in fighter.turns.drain(..) {
                match world.find(turn.missile) {
                    Some(missile) => turn.apply(world, missile)?,
                    None => self.far_turns.push(turn),
                }
            }
        }
        for (&net_id, npc) in &self.npcs {
            if let Some(entity) = world.find(net_id) {
                npc.step(world, entity, self.island)?;
            }
        }
        if world.keeps_state(On::World) {
            self.score(world)?.map_or(Ok(()), |score| score.enter(world))?;
        }
        self.armies.step(world)?;
        self.declare_fights(world)
    }

    /// Those since the last call.
    pub(super) fn take_knockouts(&mut self) -> Vec<Knockout> {
        std::mem::take(&mut self.knockouts)
    }

    fn declare_fights(&mut self, world: &mut World) -> Result<Vec<FightChange>> {
        let (mut changes, mut elsewhere) = (Vec::new(), Vec::new());
        self.fighters.values_mut().for_each(|fighter| fighter.declare_fights(world, &mut changes));
        for change in changes {
            match world.find(change.opponent) {
                Some(opponent) => world.set_fighting(change.pawn, opponent, change.is_fighting)?,
                None => elsewhere.push(change),
            }
        }
        Ok(elsewhere)
    }

    /// An entity's state, as [`unpack`](Self::unpack) takes it.
    pub(super) fn checkpoint(&self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        let fighter = world.owner(entity)?.and_then(|player| self.fighters.get(&player));
        Ok(encode(&(fighter, self.npcs.get(&world.net_id(entity)?), self.armies.soldier(entity))))
    }

    /// Drops the bolts of a player who is back from a checkpoint, since they may have struck after it.
    pub(super) fn drop_bolts(&mut self, player: PlayerId) {
        self.fighters.entry(player).and_modify(|fighter| fighter.bolts.clear());
    }

    fn score(&self, world: &World) -> Result<Option<Score>> {
        Score::take(world, self.fighters.values().filter_map(|fighter| fighter.pawn(world)))
    }

    /// Takes out an entity's state, for a handover to another worker.
    pub(super) fn pack(&mut self, world: &World, entity: Entity) -> Result<Vec<u8>> {
        let fighter = world.owner(entity)?.and_then(|player| self.fighters.remove(&player));
        Ok(encode(&(fighter, self.npcs.remove(&world.net_id(entity)?), self.armies.discharge(entity))))
    }

    pub(super) fn unpack(&mut self, world: &World, entity: Entity, packed: &[u8]) -> Result<()> {
        let (fighter, npc, soldier): (Option<Fighter>, Option<Npc>, Option<Soldier>) =
            postcard::from_bytes(packed).unwrap_or_default();
        self.fighters.extend(world.owner(entity)?.zip(fighter));
        self.npcs.extend(Some(world.net_id(entity)?).zip(npc));
        if let Some(soldier) = soldier {
            self.armies.enlist(entity, soldier);
        }
        Ok(())
    }
}
