//! A player in the arena: its pawn, its bolts and its fight.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use sightline::{AbilityEvent, Audience, Entity, Hit, Input, NetId, PlayerId, Result, Spawn, World};

use super::armies::{is_soldier, set_stance};
use super::bolt::{Bolt, Contact};
use super::ground::{BANK_RADIUS, Island, position, standing};
use super::missile::Turn;
use super::protocol::{FELLING, HEALTH, KNOCKOUT, KNOCKOUTS, Name, SHIELD, Stance};
use super::vigour::Vigour;
use super::{Intent, Knockout, PLAYER, TICK_RATE};

pub(super) const FULL_HEALTH: i32 = 100;
pub(super) const DAMAGE: i32 = 20;
const HEALING_PER_SECOND: i32 = 10;
const FIGHT_TICKS: u64 = 5 * TICK_RATE as u64;
/// Players arrive within this share of the island's radius, where the others are.
const ARRIVAL_SHARE: f64 = 0.15;

#[derive(Serialize, Deserialize)]
pub(super) struct Fighter {
    pawn: NetId,
    pub(super) bolts: Vec<Bolt>,
    /// What this tick's contacts have done to their missiles.
    pub(super) turns: Vec<Turn>,
    fight: Option<Fight>,
    /// Whom the engine has been told that it fights.
    declared_opponent: Option<NetId>,
}

/// A fight with whomever it last hit.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Fight {
    opponent: NetId,
    ends_at: u64,
}

/// A fight has begun or ended.
pub(in crate::demo) struct FightChange {
    pub(in crate::demo) pawn: Entity,
    pub(in crate::demo) opponent: NetId,
    pub(in crate::demo) is_fighting: bool,
}

impl Fighter {
    pub(super) fn spawn(
        world: &mut World,
        island: Island,
        player: PlayerId,
        name: &str,
    ) -> Result<(Entity, Self)> {
        let spawn =
            Spawn::at(standing(island.random_position(&mut Rng::with_seed(player.0), ARRIVAL_SHARE), 0.0))
                .class(world.class(PLAYER)?)
                .owner(player)
                .attribute(HEALTH, FULL_HEALTH)
                .attribute(SHIELD, 0)
                .attribute_for(Audience::Owner, KNOCKOUTS, 0);
        let pawn = world.spawn(spawn)?;
        world.set_component(pawn, &Name(name.into()))?;
        world.set_component(pawn, &Vigour::FULL)?;
        Ok((
            pawn,
            Self {
                pawn: world.net_id(pawn)?,
                bolts: Vec::new(),
                turns: Vec::new(),
                fight: None,
                declared_opponent: None,
            },
        ))
    }

    pub(super) fn pawn(&self, world: &World) -> Option<Entity> {
        world.find(self.pawn)
    }

    pub(super) fn apply_input(&mut self, world: &mut World, island: Island, input: &Input) -> Result<()> {
        let (Some(pawn), Ok(intent)) = (self.pawn(world), input.decode::<Intent>()) else { return Ok(()) };
        let vigour = world.component(pawn)?.unwrap_or(Vigour::FULL).after(intent);
        world.set_component(pawn, &vigour)?;
        world.set_pose(pawn, island.walk(world.pose(pawn)?, intent, vigour.is_dashing()))?;
        world.set_attribute(pawn, SHIELD, intent.shield.into())?;
        if vigour.has_cast() {
            self.bolts.push(Bolt::cast(world, island, pawn, intent.yaw(), input)?);
        }
        Ok(())
    }

    /// Resolves a contact of one of its bolts.
    pub(super) fn resolve_hit(
        &mut self,
        world: &mut World,
        island: Island,
        contact: &Contact,
    ) -> Result<Option<Knockout>> {
        let (Some(pawn), Some(victim)) = (self.pawn(world), world.find(contact.victim)) else {
            return Ok(None);
        };
        let Some(mut hit) = self.deflect_or_end_bolt(contact) else { return Ok(None) };
        let is_knocked_out = damage(world, island, victim, &mut hit)?;
        world.emit_ability(&AbilityEvent::Hit(hit))?;
        if victim == pawn {
            return Ok(None);
        }
        if is_knocked_out {
            count_knockout(world, pawn)?;
        }
        if !is_soldier(world, victim)? {
            self.engage(world, contact.victim);
        }
        Ok(is_knocked_out.then_some(Knockout { victim: contact.victim, caster: self.pawn }))
    }

    /// Starts a fight with a player whom it has hit, or prolongs it.
    pub(super) fn engage(&mut self, world: &World, opponent: NetId) {
        self.fight = Some(Fight { opponent, ends_at: world.tick() + FIGHT_TICKS });
    }

    /// Returns the hit, unless a shield has deflected the bolt.
    pub(super) fn deflect_or_end_bolt(&mut self, contact: &Contact) -> Option<Hit> {
        let index = self.bolts.iter().position(|bolt| bolt.container == contact.container)?;
        if let Some(shield) = contact.shield {
            self.turns.push(self.bolts[index].deflect(contact.victim, shield));
            return None;
        }
        let (hit, end) = self.bolts.swap_remove(index).strike(contact);
        self.turns.push(end);
        Some(hit)
    }

    pub(super) fn step(&mut self, world: &mut World) -> Result<()> {
        let Some(pawn) = self.pawn(world) else { return Ok(()) };
        self.bolts.iter_mut().for_each(Bolt::fly);
        self.bolts.retain(|bolt| !bolt.is_spent());
        self.fight.take_if(|fight| fight.ends_at <= world.tick());
        let is_on_the_second = world.tick().is_multiple_of(TICK_RATE.into());
        if is_on_the_second && position(world.pose(pawn)?).length() <= BANK_RADIUS {
            let health = world.attribute(pawn, HEALTH)?.value + HEALING_PER_SECOND;
            world.set_attribute(pawn, HEALTH, health.min(FULL_HEALTH))?;
        }
        Ok(())
    }

    /// What the engine has yet to be told of its fights.
    pub(super) fn declare_fights(&mut self, world: &World, changes: &mut Vec<FightChange>) {
        let opponent = self.fight.map(|fight| fight.opponent);
        let former = std::mem::replace(&mut self.declared_opponent, opponent);
        if let Some(pawn) = self.pawn(world).filter(|_| former != opponent) {
            changes.extend(former.map(|opponent| FightChange { pawn, opponent, is_fighting: false }));
            changes.extend(opponent.map(|opponent| FightChange { pawn, opponent, is_fighting: true }));
        }
    }
}

/// Deals a bolt's damage, notes in `hit` what it has done, and says whether that knocked the victim out. One bolt fells a
/// soldier. A pawn that is knocked out respawns at full health.
pub(super) fn damage(world: &mut World, island: Island, victim: Entity, hit: &mut Hit) -> Result<bool> {
    if is_soldier(world, victim)? {
        hit.head.ability = FELLING;
        return set_stance(world, victim, Stance::Fallen);
    }
    let health = world.attribute(victim, HEALTH)?.value - DAMAGE;
    if health > 0 {
        world.set_attribute(victim, HEALTH, health)?;
        return Ok(false);
    }
    hit.head.ability = KNOCKOUT;
    let mut random = Rng::with_seed(world.net_id(victim)?.get().rotate_left(32) ^ world.tick());
    world.teleport(victim, standing(island.random_position(&mut random, 0.7), 0.0))?;
    world.set_attribute(victim, HEALTH, FULL_HEALTH)?;
    Ok(true)
}

pub(super) fn count_knockout(world: &mut World, pawn: Entity) -> Result<()> {
    world.set_attribute(pawn, KNOCKOUTS, world.attribute(pawn, KNOCKOUTS)?.value.saturating_add(1))
}
