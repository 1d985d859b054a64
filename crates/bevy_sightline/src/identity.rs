//! What an entity is for its whole life, at both ends.

use std::borrow::Cow;

use bevy_ecs::prelude::*;

/// The number by which both ends know an entity. To refer to an entity in an event or an input, send this
/// and not its `Entity`. In a component or a resource, make a [`Reference`](sightline::Reference) of it.
///
/// A [`Replicated`](crate::Replicated) entity that is spawned without one is assigned one.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable, clone_behavior = Ignore)]
pub struct NetId(pub sightline::NetId);

/// The name of one of the config's classes. It is fixed once the entity replicates, and clients get it too.
#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(immutable)]
pub struct Class(Cow<'static, str>);

impl Class {
    /// The class of this name.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0
    }
}
