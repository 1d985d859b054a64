//! An entity as a value, to be copied into another world.

use serde::{Deserialize, Serialize};

use super::properties::{check_range, far_period};
use super::{Touch, World};
use crate::audience::Ties;
use crate::config::UNLIMITED_RANGE;
use crate::ids::Row;
use crate::wire::list::MAX_ATTRIBUTES;
use crate::{Attribute, AttributeId, Audience, ClassId, ComponentSpec, Entity, Error, FarState, NetId};
use crate::{PlayerId, Pose, Result, Scope, Spawn};

/// All that a world knows of one entity, or what has changed of it in one tick. It names other entities
/// by net id, so any world with the same classes can [`restore`](World::restore) it.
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
    /// Whether the lists below have everything, and not only what changed.
    whole: bool,
    full_set: bool,
    attributes: Vec<(AttributeId, Attribute, Audience)>,
    /// Each with the spec of its last write, and the audience that it has.
    components: Vec<(ComponentSpec, Audience, Vec<u8>)>,
    removed_components: Vec<u8>,
}

impl Snapshot {
    /// Which entity it is of.
    pub fn net_id(&self) -> NetId {
        self.net_id
    }

    /// Leaves out the components whose audience is `Audience::Cleared(0)`, which admits nobody.
    #[must_use]
    pub fn without_secrets(mut self) -> Self {
        let secrets = self.components.extract_if(.., |(_, audience, _)| *audience == Audience::Cleared(0));
        self.removed_components.extend(secrets.map(|(spec, ..)| spec.key));
        self
    }
}

impl World {
    /// The entity as it stands.
    #[doc(hidden)]
    pub fn snapshot(&self, entity: Entity) -> Result<Snapshot> {
        Ok(self.record(self.row(entity)?, true))
    }

    /// Like [`snapshot`](Self::snapshot), but with only the attributes and components that were written
    /// since the last tick. It brings a copy that was up to date then up to date now.
    #[doc(hidden)]
    pub fn snapshot_of_changes(&self, entity: Entity) -> Result<Snapshot> {
        Ok(self.record(self.row(entity)?, false))
    }

    /// Makes the entity with the snapshot's net id match it, and spawns it if need be. Restore carriers
    /// before their passengers. Clients glide to the new pose.
    ///
    /// A snapshot that no world wrote may be refused after a part of it has been applied.
    #[doc(hidden)]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<Entity> {
        let &Snapshot { net_id, class, scope, pose, far_radius, .. } = snapshot;
        pose.check()?;
        let range = check_range(snapshot.range)?;
        Error::check_value("the far radius", far_radius, far_radius >= 0.0, "0 (off) or more")?;
        Error::check_limit("attributes on a sheet", snapshot.attributes.len(), MAX_ATTRIBUTES)?;
        let find = |net_id| self.find(net_id).ok_or(Error::UnknownNetId(net_id));
        let carrier = snapshot.carrier.map(find).transpose()?;
        let entity = match find(net_id) {
            Err(_) if snapshot.whole => self.spawn(Spawn::at(pose).net_id(net_id).class(class))?,
            found => found?,
        };
        let row = entity.row();
        if let Some(carrier) = carrier
            && self.traits[row.index()].carrier != Some(carrier.row())
            && self.is_or_carries(row, carrier.row())
        {
            return Err(Error::CarrierCycle { passenger: entity, carrier });
        }

        self.bodies[row.index()].pose = pose;
        self.attach(row, carrier.map(Entity::row));
        self.note_guard(row);
        let traits = &mut self.traits[row.index()];
        if std::mem::take(&mut traits.marker_only) {
            traits.ties = Ties::default();
        }
        if traits.base_range != range {
            (traits.base_range, traits.range) = (range, range);
        }
        (traits.scope, traits.audience) = (scope, snapshot.audience);
        (traits.far_radius, traits.far_period) =
            (far_radius.min(UNLIMITED_RANGE), snapshot.far_period.max(1));
        self.regroup(row, snapshot.owner, snapshot.party, snapshot.guild);
        self.restore_state(entity, snapshot)?;
        Ok(entity)
    }

    /// What a [`FarPublisher`](crate::FarPublisher) is offered for the entity, or `None` if it shows as no
    /// marker.
    pub fn far_state(&self, entity: Entity) -> Result<Option<FarState>> {
        let row = self.row(entity)?;
        let traits = &self.traits[row.index()];
        Ok(self.is_far(row).then(|| FarState {
            net_id: self.net_ids[row.index()],
            class: traits.class,
            scope: traits.scope,
            pose: self.bodies[row.index()].pose,
            radius: super::range_for_host(traits.far_radius),
            rate: (f64::from(self.config.tick_rate) / f64::from(traits.far_period)).clamp(0.1, 30.0),
            audience: traits.audience,
            owner: traits.ties.owner,
            party: traits.ties.party,
        }))
    }

    /// Spawns or updates a *marker-only* entity, and makes a whole one with that net id marker-only until
    /// it is next [restored](Self::restore). It shows as a marker, and enters no view however near it is.
    /// Don't name it as a viewer's pawn, target or extra.
    #[doc(hidden)]
    pub fn restore_marker(&mut self, state: &FarState) -> Result<Entity> {
        state.check()?;
        let entity = match self.find(state.net_id) {
            Some(entity) => entity,
            None => self.spawn(Spawn::at(state.pose).net_id(state.net_id).class(state.class))?,
        };
        let row = entity.row();
        self.regroup(row, None, 0, 0);
        self.attach(row, None);
        self.bodies[row.index()].pose = state.pose;
        let traits = &mut self.traits[row.index()];
        // Its ties serve its audience, but it is in no group, or its owner and party would hold it.
        (traits.marker_only, traits.ties) = (true, Ties { owner: state.owner, party: state.party });
        (traits.scope, traits.audience) = (state.scope, state.audience);
        traits.far_radius = state.radius.min(UNLIMITED_RANGE);
        traits.far_period = far_period(state.rate, self.config.tick_rate);
        self.touch(row, Touch::CHANGED);
        Ok(entity)
    }

    fn record(&self, row: Row, whole: bool) -> Snapshot {
        let (traits, state) = (&self.traits[row.index()], self.state_at(row));
        let mut snapshot = Snapshot {
            net_id: self.net_ids[row.index()],
            class: traits.class,
            scope: traits.scope,
            pose: self.bodies[row.index()].pose,
            carrier: traits.carrier.map(|carrier| self.net_ids[carrier.index()]),
            range: traits.base_range,
            far_radius: traits.far_radius,
            far_period: traits.far_period,
            audience: traits.audience,
            owner: traits.ties.owner,
            party: traits.ties.party,
            guild: traits.guild,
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
            let spec = ComponentSpec { key, audience: stored.spec_audience, latest_only: stored.latest_only };
            snapshot.components.push((spec, audience, stored.bytes.clone()));
        });
        snapshot
    }

    fn restore_state(&mut self, entity: Entity, snapshot: &Snapshot) -> Result<()> {
        for &(id, value, audience) in &snapshot.attributes {
            let state = self.edit_state(entity.row());
            state.full_set |= snapshot.full_set;
            let entry = state.attributes.write(id.0);
            (entry.value, entry.audience) = (value, Some(audience));
        }
        // What is rewritten goes first too, since latest-only components share their room.
        let mut outdated = snapshot.removed_components.clone();
        outdated.extend(snapshot.components.iter().map(|(spec, ..)| spec.key));
        if snapshot.whole {
            outdated.extend(self.components(entity)?.map(|(spec, _)| spec.key));
        }
        outdated.into_iter().try_for_each(|key| self.remove_component(entity, key).map(drop))?;
        snapshot.components.iter().try_for_each(|(spec, audience, bytes)| {
            self.set_component_bytes(entity, *spec, bytes)?;
            self.set_component_audience(entity, spec.key, *audience)
        })
    }
}
