//! The attribute sheet as a component.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use sightline::{Attribute, AttributeId, Audience};

/// An entity's attribute sheet. Which entries it has is fixed once the entity replicates.
///
/// Every [`Replica`](crate::Replica) has one, with the entries that its client may know.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(BTreeMap<AttributeId, (Attribute, Audience)>);

impl Attributes {
    /// Adds an entry for all the entity's observers.
    #[must_use]
    pub fn attribute(self, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.attribute_for(Audience::Everyone, id, value)
    }

    /// Adds an entry for some of the entity's observers.
    #[must_use]
    pub fn attribute_for(mut self, audience: Audience, id: AttributeId, value: impl Into<Attribute>) -> Self {
        self.0.insert(id, (value.into(), audience));
        self
    }

    /// An entry, if it is on the sheet.
    pub fn get(&self, id: AttributeId) -> Option<Attribute> {
        self.0.get(&id).map(|&(attribute, _)| attribute)
    }

    /// An entry to change, if it is on the sheet.
    pub fn get_mut(&mut self, id: AttributeId) -> Option<&mut Attribute> {
        self.0.get_mut(&id).map(|(attribute, _)| attribute)
    }

    /// Sets which observers get an entry, and says whether it is on the sheet.
    pub fn set_audience(&mut self, id: AttributeId, audience: Audience) -> bool {
        self.0.get_mut(&id).map(|(_, own)| *own = audience).is_some()
    }

    /// Every entry, in order of id.
    pub fn iter(&self) -> impl Iterator<Item = (AttributeId, Attribute)> {
        self.entries().map(|(id, attribute, _)| (id, attribute))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (AttributeId, Attribute, Audience)> {
        self.0.iter().map(|(&id, &(attribute, audience))| (id, attribute, audience))
    }

    pub(crate) fn from_entries(entries: impl Iterator<Item = (AttributeId, Attribute, Audience)>) -> Self {
        Self(entries.map(|(id, attribute, audience)| (id, (attribute, audience))).collect())
    }
}
