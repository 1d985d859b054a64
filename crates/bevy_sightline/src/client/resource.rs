//! The engine's client as a resource.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy_derive::{Deref, DerefMut};
use bevy_ecs::prelude::*;
use sightline::{Flight, NetId, SpawnId};

/// The engine's [`Client`](sightline::Client), to which it dereferences, and which entity is which.
///
/// Use it to send inputs and messages, and to predict. The plugin updates it and drains its changes.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Client {
    #[deref]
    engine: sightline::Client,
    entities: BTreeMap<NetId, Entity>,
    predicted: BTreeMap<SpawnId, Entity>,
    pub(super) marked_followed: Option<Entity>,
    /// The time to update it with, if it plays a clip.
    pub(super) clip_time: Option<Duration>,
}

impl Client {
    pub(super) fn new() -> Self {
        Self::around(sightline::Client::new())
    }

    pub(super) fn around(engine: sightline::Client) -> Self {
        Self {
            engine,
            entities: BTreeMap::new(),
            predicted: BTreeMap::new(),
            marked_followed: None,
            clip_time: None,
        }
    }

    /// The replica or marker with this net id.
    pub fn find(&self, net_id: NetId) -> Option<Entity> {
        self.entities.get(&net_id).copied()
    }

    /// Like [`predict_spawn`](sightline::Client::predict_spawn), for an entity that the game has just spawned with its
    /// model. Its `Transform` follows the flight. It becomes the [`Replica`](crate::Replica) if the server confirms it,
    /// and is despawned otherwise.
    pub fn predict_entity(&mut self, entity: Entity, input: u64, flight: Flight) -> sightline::Result<()> {
        self.predicted.insert(self.engine.predict_spawn(input, flight)?, entity);
        Ok(())
    }

    pub(super) fn predicted(&self, spawn: SpawnId) -> Option<Entity> {
        self.predicted.get(&spawn).copied()
    }

    pub(super) fn take_predicted(&mut self, spawn: SpawnId) -> Option<Entity> {
        self.predicted.remove(&spawn)
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = (NetId, Entity)> {
        self.entities.iter().map(|(&net_id, &entity)| (net_id, entity))
    }

    pub(super) fn bind(&mut self, net_id: NetId, entity: Entity) {
        self.entities.insert(net_id, entity);
    }

    /// Does nothing if a later entity has taken over the net id.
    pub(super) fn unbind(&mut self, net_id: NetId, entity: Entity) {
        if self.find(net_id) == Some(entity) {
            self.entities.remove(&net_id);
        }
    }
}
