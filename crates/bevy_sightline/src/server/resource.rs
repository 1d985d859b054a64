//! The engine's server as a resource, with what the plugin keeps about each of its entities.

use std::collections::{BTreeMap, HashMap};
use std::iter::successors;

use bevy_derive::{Deref, DerefMut};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use sightline::{Audience, Config, Result};

use super::narrowing::Narrowings;
use super::properties::Properties;
use super::rides::Ride;
use crate::fault::Fault;

/// The engine's [`Server`](sightline::Server), to which it dereferences, and which entity is which.
///
/// Use it for viewers, and for whatever has no component here, such as ranges, rewind and explain.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Server {
    #[deref]
    engine: sightline::Server,
    handles: EntityHashMap<sightline::Entity>,
    entities: HashMap<sightline::Entity, Entity>,
    narrowings: Narrowings,
    /// The passengers whose carriers are suspended.
    pub(super) stranded: BTreeMap<sightline::Entity, Ride>,
}

impl Server {
    pub(crate) fn new(config: Config) -> Result<Self> {
        let (handles, entities, narrowings, stranded) = Default::default();
        Ok(Self { engine: sightline::Server::new(config)?, handles, entities, narrowings, stranded })
    }

    /// The engine's handle to a [`Replicated`](super::Replicated) entity. It has one from the first
    /// [`Write`](super::ServerSystems::Write) after it is marked.
    pub fn handle(&self, entity: Entity) -> std::result::Result<sightline::Entity, Fault> {
        self.handles.get(&entity).copied().ok_or(Fault::NotReplicated(entity))
    }

    /// The reverse of [`handle`](Self::handle).
    pub fn entity(&self, handle: sightline::Entity) -> Option<Entity> {
        self.entities.get(&handle).copied()
    }

    /// The entity with this net id.
    pub fn find(&self, net_id: sightline::NetId) -> Option<Entity> {
        self.entity(self.world().find(net_id)?)
    }

    pub(super) fn bind(&mut self, entity: Entity, handle: sightline::Entity) {
        self.handles.insert(entity, handle);
        self.entities.insert(handle, entity);
    }

    pub(super) fn despawn(&mut self, entity: Entity, handle: sightline::Entity) {
        // It is stale if the game has despawned it in the engine.
        let _ = self.world_mut().despawn(handle);
        self.entities.remove(&handle);
        if self.handle(entity) == Ok(handle) {
            self.handles.remove(&entity);
        }
    }

    pub(super) fn properties(&self, handle: sightline::Entity) -> Result<Properties> {
        let world = self.world();
        Ok(Properties {
            audience: self.narrowings.own_audience(handle, world.audience(handle)?),
            owner: world.owner(handle)?,
            party: world.party(handle)?,
            guild: world.guild(handle)?,
            team: world.team(handle)?,
            look: world.look(handle)?,
            scope: world.scope(handle)?,
        })
    }

    /// Its parents narrow it later in the same write.
    pub(super) fn set_own_audience(&mut self, handle: sightline::Entity, own: Audience) -> Result<()> {
        self.narrowings.remove(handle);
        self.world_mut().set_audience(handle, own)
    }

    /// Fits its audience within those of `parents`, and returns whether that has just hidden it from too many.
    pub(super) fn narrow(&mut self, handle: sightline::Entity, parents: &[Properties]) -> Result<bool> {
        let (audience, became_inexact) = self.narrowings.narrow(handle, self.properties(handle)?, parents);
        self.world_mut().set_audience(handle, audience).map(|()| became_inexact)
    }

    pub(super) fn expire_narrowings(&mut self) {
        self.narrowings.expire(self.engine.world_mut());
    }

    /// The ride that it is on, or else the one that it is stranded from.
    pub(super) fn ride(&self, handle: sightline::Entity) -> Option<Ride> {
        let world = self.world();
        let Some(carrier) = world.carrier(handle).ok()? else { return self.stranded.get(&handle).cloned() };
        let mut carriers = Vec::new();
        for it in successors(Some(carrier), |&it| world.carrier(it).ok()?) {
            carriers.push(Properties { audience: world.audience(it).ok()?, ..self.properties(it).ok()? });
            carriers.extend(self.stranded.get(&it).into_iter().flat_map(|ride| &ride.carriers));
        }
        let (local_pose, world_pose) = (world.pose(handle).ok()?, world.world_pose(handle).ok()?);
        Some(Ride { carrier: self.entity(carrier)?, carriers, local_pose, world_pose })
    }

    /// Strands a passenger that its carriers hide. The others are set down for good by the carrier's despawn.
    pub(super) fn strand(&mut self, handle: sightline::Entity) -> Option<()> {
        let is_hidden = |ride: &Ride| ride.carriers.iter().any(|it| it.audience != Audience::Everyone);
        let ride = self.ride(handle).filter(is_hidden)?;
        self.world_mut().alight(handle).ok()?;
        self.stranded.insert(handle, Ride { world_pose: self.world().pose(handle).ok()?, ..ride });
        Some(())
    }
}
