//! An entity as a value.

use serde::{Deserialize, Serialize};

use super::component::CopiedComponent;
use crate::attribute::{Attribute, AttributeId};
use crate::audience::{Audience, Ties};
use crate::config::{check_far_radius, check_range, far_period};
use crate::error::{Error, Result};
use crate::far_entry::FarState;
use crate::ids::{ClassId, Entity, NetId, PlayerId, Row, Scope};
use crate::pose::Pose;
use crate::walls::Barrier;
use crate::wire::list::MAX_ATTRIBUTES;
use crate::world::{Spawn, SpawnKey, World};

const SECRET: Audience = Audience::Cleared(0);

/// All that a world knows of one entity, or what has changed of it in one tick. It names other entities
/// by net id, so any world with the same classes can [`restore`](Self::restore) it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    net_id: NetId,
    class: ClassId,
    scope: Scope,
    pose: Pose,
    carrier: Option<NetId>,
    range: f64,
    far_radius: f64,
    far_period: u16,
    audience: Audience,
    owner: Option<PlayerId>,
    party: u64,
    guild: u64,
    team: u16,
    look: u16,
    barrier: Option<Box<Barrier>>,
    key: Option<SpawnKey>,
    /// Whether the lists below have everything, and not only what changed.
    whole: bool,
    full_set: bool,
    attributes: Vec<(AttributeId, Attribute, Audience)>,
    components: Vec<CopiedComponent>,
    removed_components: Vec<u8>,
}

impl Snapshot {
    /// The entity as it stands.
    pub fn of(world: &World, entity: Entity) -> Result<Self> {
        Ok(Self::record(world, world.row(entity)?, true))
    }

    /// Like [`of`](Self::of), but with only the attributes and components that were written since the last
    /// tick, and of a large one only what differs. It brings a copy that was up to date then up to date now.
    pub fn of_changes(world: &World, entity: Entity) -> Result<Self> {
        Ok(Self::record(world, world.row(entity)?, false))
    }

    /// Which entity it is of.
    pub fn net_id(&self) -> NetId {
        self.net_id
    }

    /// What that entity rides.
    pub fn carrier(&self) -> Option<NetId> {
        self.carrier
    }

    /// Leaves out the components whose audience is `Audience::Cleared(0)`, which admits nobody.
    #[must_use]
    pub fn without_secrets(mut self) -> Self {
        let secrets = self.components.extract_if(.., |it| it.audience == SECRET);
        self.removed_components.extend(secrets.map(|it| it.spec.key));
        self
    }

    /// Makes the entity with its net id match it, and spawns that if need be. Restore carriers before their
    /// passengers. Clients glide to the new pose.
    ///
    /// A snapshot that no world wrote may be refused after a part of it has been applied.
    pub fn restore(&self, world: &mut World) -> Result<Entity> {
        let &Self { net_id, class, pose, owner, party, .. } = self;
        pose.check()?;
        let (range, far_radius) = (check_range(self.range)?, check_far_radius(self.far_radius)?);
        Error::check_limit("attributes on a sheet", self.attributes.len(), MAX_ATTRIBUTES)?;
        let carrier = self.carrier.map(|carrier| world.entities.find(carrier)).transpose()?;
        let found = world.entities.find(net_id);
        let base = |key| Some(&world.states.component(*found.as_ref().ok()?, key)?.value);
        let values: Vec<_> =
            self.components.iter().map(|it| it.restore(base(it.spec.key))).collect::<Result<_>>()?;
        let row = match found {
            Err(_) if self.whole => {
                world.spawn(Spawn::at(pose).net_id(net_id).class(class).scope(self.scope))?.row()
            }
            found => found?,
        };
        if let Some(carrier) = carrier
            && world.transforms[row].carrier != Some(carrier)
            && world.transforms.is_or_carries(row, carrier)
        {
            return Err(Error::CarrierCycle { passenger: world.handle(row), carrier: world.handle(carrier) });
        }

        if let Some(key) = self.key.filter(|_| self.whole) {
            world.spawn_keys.insert(key, world.handle(row), world.tick + 1);
        }
        world.set_barrier(world.handle(row), self.barrier.as_deref().copied())?;
        let World { transforms, properties, states, dirty, .. } = world;
        transforms.set_pose(row, pose);
        transforms.attach(row, carrier, dirty);
        properties.set_marker_only(row, None, dirty);
        properties.set_range(row, range, dirty);
        properties.set_scope(row, self.scope, dirty);
        properties.set_audience(row, self.audience, dirty);
        properties.set_team(row, self.team, dirty);
        properties.set_look(row, self.look, dirty);
        properties.set_far(row, far_radius, self.far_period.max(1), dirty);
        properties.set_groups(row, Ties { owner, party }, self.guild, dirty);

        // Components that are rewritten are removed first too, so that old values don't count against the limits.
        let mut outdated = self.removed_components.clone();
        outdated.extend(self.components.iter().map(|it| it.spec.key));
        outdated.extend(states.components(row).filter(|_| self.whole).map(|(spec, _)| spec.key));
        let mut state = states.writer(row, dirty);
        state.add_attributes(&self.attributes, self.full_set);
        outdated.into_iter().for_each(|key| _ = state.set_component_audience(key, None));
        for (&CopiedComponent { spec, audience, .. }, [bytes, targets]) in self.components.iter().zip(&values)
        {
            state.set_component(spec, bytes, targets)?;
            state.set_component_audience(spec.key, Some(audience));
        }
        Ok(world.handle(row))
    }

    fn record(world: &World, row: Row, whole: bool) -> Self {
        let (properties, state) = (&world.properties[row], world.states.get(row));
        let mut snapshot = Self {
            net_id: world.net_id_at(row),
            class: properties.class,
            scope: properties.scope,
            pose: world.transforms.pose(row),
            carrier: world.transforms[row].carrier.map(|carrier| world.net_id_at(carrier)),
            range: properties.base_range,
            far_radius: properties.far_radius,
            far_period: properties.far_period,
            audience: properties.audience,
            owner: properties.ties.owner,
            party: properties.ties.party,
            guild: properties.guild,
            team: properties.team,
            look: properties.look,
            barrier: world.walls.barrier(row).map(Box::new),
            key: world.spawn_keys.of(world.handle(row)).map(|(key, _)| key),
            whole,
            full_set: whole || state.is_some_and(|state| state.full_set),
            attributes: Vec::new(),
            components: Vec::new(),
            removed_components: Vec::new(),
        };
        let Some(state) = state else { return snapshot };
        state.attributes.visit(whole, |entry| {
            let listed = |audience| (AttributeId(entry.key), entry.now.value, audience);
            snapshot.attributes.extend(entry.now.audience.map(listed));
        });
        state.components.visit(whole, |entry| {
            let (key, stored) = (entry.key as u8, &entry.now.value);
            let Some(audience) = entry.now.audience else { return snapshot.removed_components.push(key) };
            let spec = stored.spec(key, stored.spec_audience);
            // A copy may have been made without secrets.
            let base = Some(entry.before()).filter(|it| !whole && it.audience.is_some_and(|it| it != SECRET));
            snapshot.components.push(CopiedComponent::new(spec, audience, stored, base.map(|it| &it.value)));
        });
        snapshot
    }
}

/// Spawns or updates a *marker-only* entity, and makes a whole one with that net id marker-only until it is
/// next [restored](Snapshot::restore). It shows as a marker, and enters no view however near it is. Don't name
/// it as a viewer's pawn or target, or in an always set.
pub fn restore_marker(world: &mut World, state: &FarState) -> Result<Entity> {
    state.check()?;
    let &FarState { net_id, class, scope, pose, radius, rate, audience, owner, party, team } = state;
    let entity = match world.find(net_id) {
        Some(entity) => entity,
        None => world.spawn(Spawn::at(pose).net_id(net_id).class(class))?,
    };
    let (row, World { transforms, properties, dirty, config, .. }) = (entity.row(), world);
    transforms.attach(row, None, dirty);
    transforms.set_pose(row, pose);
    properties.set_marker_only(row, Some(Ties { owner, party }), dirty);
    properties.set_scope(row, scope, dirty);
    properties.set_audience(row, audience, dirty);
    properties.set_team(row, team, dirty);
    properties.set_far(row, check_far_radius(radius)?, far_period(rate, config.tick_rate), dirty);
    Ok(entity)
}
