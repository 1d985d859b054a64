//! The arena's rules. They know a [`World`], and nothing of viewers or the network.
//!
//! On each tick a host passes on joins, leaves and [`Command`]s, has the bolts [judged](Arena::judge)
//! and calls [`Arena::step`]. What the world doesn't hold is in one serde value per entity, which names
//! others by net id, so that it can follow its entity to another server.

mod bolt;
mod border;
mod fighter;
mod ground;
mod protocol;
mod resident;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use sightline::{Entity, NetId, PlayerId, Pose, Result, ServerTime, World};

pub(super) use self::bolt::{BOLT_RANGE, BOLT_SPEED, Contact};
pub(super) use self::border::receive;
use self::fighter::Fighter;
pub(super) use self::ground::{clearance_at, place, spot, walk, yaw_of};
pub(super) use self::protocol::{Command, Intent, name_of};
use self::resident::Resident;
pub(super) use self::settings::{PLAYER, TICK_RATE, config, rules_for_clients};

/// What a player's client was showing, which is what its bolts are judged against.
pub(super) trait Hindsight {
    /// The entities that the player can see.
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity>;

    /// Where the player saw an entity at a render time, or `None` if that is not known.
    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose>;
}

#[derive(Default)]
pub(super) struct Arena {
    fighters: BTreeMap<PlayerId, Fighter>,
    residents: BTreeMap<NetId, Resident>,
}

impl Arena {
    /// Spawns the banker, the rogue, the ship with its crew, and the titan.
    pub(super) fn populate(&mut self, world: &mut World) -> Result<()> {
        for resident in Resident::ALL {
            let entity = resident.spawn(world)?;
            self.residents.insert(world.net_id(entity)?, resident);
        }
        Ok(())
    }

    /// Spawns a player's pawn.
    pub(super) fn join(&mut self, world: &mut World, player: PlayerId, name: &str) -> Result<Entity> {
        let (pawn, fighter) = Fighter::spawn(world, player, name)?;
        self.fighters.insert(player, fighter);
        Ok(pawn)
    }

    pub(super) fn leave(&mut self, world: &mut World, player: PlayerId) -> Result<()> {
        let pawn = self.fighters.remove(&player).and_then(|fighter| fighter.pawn(world));
        pawn.map_or(Ok(()), |pawn| world.despawn(pawn))
    }

    /// Carries out one of a player's inputs.
    pub(super) fn obey(&mut self, world: &mut World, player: PlayerId, command: Command) -> Result<()> {
        self.fighters.get_mut(&player).map_or(Ok(()), |fighter| fighter.obey(world, command))
    }

    /// Whom the bolts meet on this tick. It only reads, so that `hindsight` can borrow the world's server.
    pub(super) fn judge(&self, world: &World, hindsight: &impl Hindsight) -> Result<Vec<Contact>> {
        let mut contacts = Vec::new();
        for (&player, fighter) in &self.fighters {
            for bolt in fighter.bolts() {
                contacts.extend(bolt.sweep(world, player, hindsight)?);
            }
        }
        Ok(contacts)
    }

    /// Settles the contacts, and moves everything on by one tick.
    pub(super) fn step(&mut self, world: &mut World, contacts: &[Contact]) -> Result<()> {
        for contact in contacts {
            if let Some(caster) = self.fighters.get_mut(&contact.player) {
                caster.settle(world, contact)?;
            }
        }
        for fighter in self.fighters.values_mut() {
            fighter.step(world)?;
        }
        for (&net_id, resident) in &self.residents {
            if let Some(entity) = world.find(net_id) {
                resident.step(world, entity)?;
            }
        }
        Ok(())
    }
}
