//! Reading and writing what decides who sees an entity.

use super::{Touch, Traits, World};
use crate::audience::Credentials;
use crate::config::{FAR_RATE, UNLIMITED_RANGE};
use crate::ids::Row;
use crate::{Audience, ClassId, Entity, Error, NetId, PlayerId, Result, Scope};

impl World {
    /// The entity's net id.
    pub fn net_id(&self, entity: Entity) -> Result<NetId> {
        Ok(self.net_ids[self.row(entity)?.index()])
    }

    /// The entity's class, which is also the bucket whose budget it counts against.
    pub fn class_of(&self, entity: Entity) -> Result<ClassId> {
        Ok(self.traits_of(entity)?.class)
    }

    /// The entity's scope.
    pub fn scope(&self, entity: Entity) -> Result<Scope> {
        Ok(self.traits_of(entity)?.scope)
    }

    /// Moves the entity to another scope, which is a teleport. It takes its passengers along, and a pawn
    /// its viewer. A passenger alights first.
    pub fn set_scope(&mut self, entity: Entity, scope: Scope) -> Result<()> {
        if self.scope(entity)? == scope {
            return Ok(());
        }
        self.alight(entity)?;
        let mut family = vec![entity.row()];
        while let Some(row) = family.pop() {
            self.traits[row.index()].scope = scope;
            self.touch(row, Touch::CHANGED);
            family.extend(self.passengers.members(row));
        }
        Ok(())
    }

    /// The entity's range before density scaling: its own, or else its class's.
    pub fn base_range(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.traits_of(entity)?.base_range))
    }

    /// The entity's range after density scaling.
    pub fn applied_range(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.traits_of(entity)?.range))
    }

    /// Gives the entity a range of its own, which may be infinite, or with `None` its class's.
    pub fn set_range(&mut self, entity: Entity, metres: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let range = metres.map_or(Ok(self.class_at(row).range), check_range)?;
        let traits = &mut self.traits[row.index()];
        if traits.base_range != range {
            (traits.base_range, traits.range) = (range, range);
            self.touch(row, Touch::CHANGED);
        }
        Ok(())
    }

    /// Within what distance the entity shows as a marker, where 0 is nowhere.
    pub fn far_radius(&self, entity: Entity) -> Result<f64> {
        Ok(range_for_host(self.traits_of(entity)?.far_radius))
    }

    /// Gives the entity a far radius of its own, or with `None` its class's.
    pub fn set_far_radius(&mut self, entity: Entity, metres: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let metres = metres.unwrap_or(self.class_at(row).far_radius);
        Error::check_value("the far radius", metres, metres >= 0.0, "0 (off) or more")?;
        self.traits[row.index()].far_radius = metres.min(UNLIMITED_RANGE);
        self.touch(row, Touch::CHANGED);
        Ok(())
    }

    /// How many times a second the entity's markers are refreshed, once rounded to whole ticks.
    pub fn far_rate(&self, entity: Entity) -> Result<f64> {
        Ok(f64::from(self.config.tick_rate) / f64::from(self.traits_of(entity)?.far_period))
    }

    /// Gives the entity a far rate of its own, from 0.1 to 30, or with `None` its class's.
    pub fn set_far_rate(&mut self, entity: Entity, per_second: Option<f64>) -> Result<()> {
        let row = self.row(entity)?;
        let rate = per_second.unwrap_or(self.class_at(row).far_rate);
        Error::check_value("the far rate", rate, FAR_RATE.contains(&rate), "from 0.1 to 30")?;
        self.traits[row.index()].far_period = far_period(rate, self.config.tick_rate);
        self.touch(row, Touch::CHANGED);
        Ok(())
    }

    /// Who may see the entity.
    pub fn audience(&self, entity: Entity) -> Result<Audience> {
        Ok(self.traits_of(entity)?.audience)
    }

    /// Whether the entity's audience, and those of its carriers, admit a player whose pawn may be in another world.
    #[doc(hidden)]
    pub fn audiences_admit(
        &self,
        entity: Entity,
        player: PlayerId,
        pawn: Option<NetId>,
        clearance: u64,
        party: u64,
    ) -> Result<bool> {
        let (row, pawn) = (self.row(entity)?, pawn.and_then(|pawn| self.by_net_id.get(&pawn).copied()));
        let viewer = Credentials { pawn, player: Some(player), clearance, party };
        Ok(std::iter::once(row).chain(self.carriers_of(row)).all(|row| {
            let traits = &self.traits[row.index()];
            traits.audience.admits(&viewer, row, &traits.ties)
        }))
    }

    /// Sets who may see the entity. Those who no longer may lose it on the next tick, without linger,
    /// and to those who now may it is a newcomer.
    pub fn set_audience(&mut self, entity: Entity, audience: Audience) -> Result<()> {
        let row = self.row(entity)?;
        if self.traits[row.index()].audience != audience {
            self.note_guard(row);
            self.traits[row.index()].audience = audience;
            self.touch(row, Touch::CHANGED);
        }
        Ok(())
    }

    /// The player who owns the entity.
    pub fn owner(&self, entity: Entity) -> Result<Option<PlayerId>> {
        Ok(self.traits_of(entity)?.ties.owner)
    }

    /// Sets who owns the entity. A player's viewer holds what the player owns at any distance.
    pub fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) -> Result<()> {
        let &Traits { ties, guild, .. } = self.traits_of(entity)?;
        self.regroup(entity.row(), owner, ties.party, guild);
        Ok(())
    }

    /// The entity's party, or 0.
    pub fn party(&self, entity: Entity) -> Result<u64> {
        Ok(self.traits_of(entity)?.ties.party)
    }

    /// Puts the entity in a party. Party 0 is none, and matches nobody.
    pub fn set_party(&mut self, entity: Entity, party: u64) -> Result<()> {
        let &Traits { ties, guild, .. } = self.traits_of(entity)?;
        self.regroup(entity.row(), ties.owner, party, guild);
        Ok(())
    }

    /// The entity's guild, or 0.
    pub fn guild(&self, entity: Entity) -> Result<u64> {
        Ok(self.traits_of(entity)?.guild)
    }

    /// Puts the entity in a guild. Guild 0 is none, and matches nobody.
    pub fn set_guild(&mut self, entity: Entity, guild: u64) -> Result<()> {
        let &Traits { ties, .. } = self.traits_of(entity)?;
        self.regroup(entity.row(), ties.owner, ties.party, guild);
        Ok(())
    }

    /// The entities that this one is fighting.
    pub fn opponents(&self, entity: Entity) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.opponents.members(self.row(entity)?).iter().map(|&row| self.handle(row)))
    }

    /// Records whether two entities are fighting each other, until the game says otherwise.
    pub fn set_fighting(&mut self, one: Entity, other: Entity, fighting: bool) -> Result<()> {
        let (one, other) = (self.row(one)?, self.row(other)?);
        for (group, member) in [(one, other), (other, one)] {
            if fighting && one != other {
                self.opponents.insert(group, member);
            } else {
                self.opponents.remove(group, member);
            }
        }
        Ok(())
    }

    pub(super) fn regroup(&mut self, row: Row, owner: Option<PlayerId>, party: u64, guild: u64) {
        let Traits { ties, guild: old_guild, .. } = self.traits[row.index()];
        if (ties.owner, ties.party, old_guild) == (owner, party, guild) {
            return;
        }
        self.note_guard(row);
        let traits = &mut self.traits[row.index()];
        (traits.ties.owner, traits.ties.party, traits.guild) = (owner, party, guild);
        let some = |group: u64| (group != 0).then_some(group);
        self.owned.transfer(row, ties.owner, owner);
        self.parties.transfer(row, some(ties.party), some(party));
        self.guilds.transfer(row, some(old_guild), some(guild));
        if ties.owner != owner {
            self.changed_owners.extend(owner.map(|owner| (owner, row)));
        }
        self.touch(row, Touch::CHANGED);
    }

    fn traits_of(&self, entity: Entity) -> Result<&Traits> {
        Ok(&self.traits[self.row(entity)?.index()])
    }
}

pub(crate) fn far_period(rate: f64, tick_rate: u32) -> u16 {
    ((f64::from(tick_rate) / rate).round() as u16).max(1)
}

pub(super) fn check_range(metres: f64) -> Result<f64> {
    Error::check_value("the range", metres, metres >= 0.001, "at least 0.001")?;
    Ok(metres.min(UNLIMITED_RANGE))
}

pub(crate) fn range_for_host(metres: f64) -> f64 {
    if metres >= UNLIMITED_RANGE { f64::INFINITY } else { metres }
}
