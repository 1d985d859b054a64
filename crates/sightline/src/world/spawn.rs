//! The beginning and end of an entity's life.

use super::properties::{check_range, far_period};
use super::{Berth, Body, Touch, Traits, World};
use crate::ids::Row;
use crate::wire::list::MAX_ATTRIBUTES;
use crate::{Attribute, AttributeId, Audience, ClassId, Entity, Error, NetId, PlayerId, Pose, Result, Scope};

/// A new entity's pose and properties, for [`World::spawn`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Spawn {
    pose: Pose,
    net_id: Option<NetId>,
    scope: Scope,
    class: ClassId,
    range: Option<f64>,
    audience: Audience,
    owner: Option<PlayerId>,
    party: u64,
    guild: u64,
    carrier: Option<Entity>,
    attributes: Vec<(AttributeId, Attribute, Audience)>,
}

impl Spawn {
    /// An entity in the public scope, without a class or an owner, that everyone may see.
    pub fn at(pose: impl Into<Pose>) -> Self {
        Self { pose: pose.into(), ..Self::default() }
    }

    /// Gives it the game's own net id. Otherwise it gets a free one from 2³⁴ to 2³⁵, in a secret order.
    pub fn net_id(self, net_id: NetId) -> Self {
        Self { net_id: Some(net_id), ..self }
    }

    /// Puts it in another scope.
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Gives it a class, for life.
    pub fn class(self, class: ClassId) -> Self {
        Self { class, ..self }
    }

    /// See [`World::set_range`].
    pub fn range(self, metres: f64) -> Self {
        Self { range: Some(metres), ..self }
    }

    /// See [`World::set_audience`].
    pub fn audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    /// See [`World::set_owner`].
    pub fn owner(self, owner: PlayerId) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// See [`World::set_party`].
    pub fn party(self, party: u64) -> Self {
        Self { party, ..self }
    }

    /// See [`World::set_guild`].
    pub fn guild(self, guild: u64) -> Self {
        Self { guild, ..self }
    }

    /// Makes it a passenger, in the carrier's scope. Its pose is then local to the carrier.
    pub fn aboard(self, carrier: Entity) -> Self {
        Self { carrier: Some(carrier), ..self }
    }

    /// Adds an entry to its attribute sheet, for all its observers. A sheet has up to 1,024.
    pub fn attribute(self, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.attribute_for(Audience::Everyone, id, value)
    }

    /// Adds an entry to its attribute sheet, for some of its observers.
    pub fn attribute_for(mut self, audience: Audience, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.attributes.push((id, value.into(), audience));
        self
    }
}

impl World {
    /// Adds an entity. Viewers in range get it on the next tick.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<Entity> {
        let Spawn { pose, net_id, scope, class, range, audience, owner, party, guild, carrier, attributes } =
            spawn;
        pose.check()?;
        Error::check_limit("attributes on a sheet", attributes.len(), MAX_ATTRIBUTES)?;
        let carrier = carrier.map(|carrier| self.row(carrier)).transpose()?;
        let scope = carrier.map_or(scope, |carrier| self.traits[carrier.index()].scope);
        let settings = self.settings_of(class)?;
        let range = range.map_or(Ok(settings.range), check_range)?;
        let (far_radius, far_period) =
            (settings.far_radius, far_period(settings.far_rate, self.config.tick_rate));
        let net_id = match net_id {
            Some(net_id) if self.by_net_id.contains_key(&net_id) => return Err(Error::NetIdInUse(net_id)),
            Some(net_id) => net_id,
            None => self.fresh_net_ids.assign(|net_id| self.by_net_id.contains_key(&net_id)),
        };

        let row = self.free.pop().unwrap_or_else(|| self.push_row());
        self.generations[row.index()] += 1;
        self.bodies[row.index()] = Body { pose, class, alive: true, ..Body::default() };
        self.traits[row.index()] = Traits {
            scope,
            class,
            range,
            base_range: range,
            audience,
            far_radius,
            far_period,
            ..Traits::default()
        };
        self.net_ids[row.index()] = net_id;
        self.berths[row.index()] = Berth::default();
        self.by_net_id.insert(net_id, row);
        self.touch(row, Touch::SPAWNED);
        self.regroup(row, owner, party, guild);
        if carrier.is_some() {
            self.attach(row, carrier);
        }
        for (id, value, audience) in attributes {
            let entry = self.edit_state(row).attributes.write(id.0);
            (entry.value, entry.audience) = (value, Some(audience));
        }
        Ok(self.handle(row))
    }

    /// Removes an entity. Every viewer loses it on the next tick, and its net id is free at once.
    /// Its passengers are set down where they are.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        let row = self.row(entity)?;
        while let Some(&passenger) = self.passengers.members(row).last() {
            self.reframe(passenger, None);
        }
        // Its traits stay readable, since they decide who may hear of its end.
        let Traits { ties, guild, carrier, .. } = self.traits[row.index()];
        self.passengers.transfer(row, carrier, None);
        self.owned.transfer(row, ties.owner, None);
        self.parties.transfer(row, Some(ties.party), None);
        self.guilds.transfer(row, Some(guild), None);
        for opponent in self.opponents.dissolve(row) {
            self.opponents.remove(opponent, row);
        }
        self.players.forget(row);
        self.by_net_id.remove(&self.net_ids[row.index()]);
        self.bodies[row.index()].alive = false;
        self.touch(row, Touch::CHANGED);
        self.retired.push(row);
        Ok(())
    }

    pub(super) fn push_row(&mut self) -> Row {
        let row = Row(self.bodies.len() as u32);
        self.bodies.push(Body::default());
        self.traits.push(Traits::default());
        self.net_ids.push(NetId::FIRST);
        self.generations.push(0);
        self.anchors.push([0.0; 3]);
        self.berths.push(Berth::default());
        self.states.push(None);
        self.motion.make_room(row);
        row
    }

    /// Frees the rows that no viewer names any more.
    pub(super) fn reclaim_rows(&mut self) {
        self.retired.iter().for_each(|row| self.states[row.index()] = None);
        // A row out of generations is abandoned, so that no handle ever comes back to life.
        let reusable = |row: &Row| self.generations[row.index()] < u32::MAX;
        self.free.extend(self.retired.drain(..).filter(reusable));
    }
}
