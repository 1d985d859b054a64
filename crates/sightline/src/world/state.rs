//! An entity's attributes and components.

use super::sheet::{Sheet, Version};
use super::{Touch, World};
use crate::audience::Ties;
use crate::ids::Row;
use crate::typed::Encodes;
use crate::wire::list::{ListBuffer, MAX_BODY_SIZE};
use crate::{Attribute, AttributeId, Audience, Component, ComponentSpec, Entity, Error, Result, typed};

/// All of an entity's latest-only components, with 3 bytes each of framing, fit the smallest datagram.
const MAX_LATEST_ONLY_SIZE: usize = 400;
const COMPONENT_FRAME: usize = 3;
/// An enter goes whole, so it has to be small beside what a transport lets wait for one client.
const MAX_COMPONENTS_SIZE: usize = 256 << 10;

#[derive(Debug, Default)]
pub(crate) struct Stored {
    pub(crate) bytes: Vec<u8>,
    pub(crate) latest_only: bool,
    /// What the spec of the last write said. To repeat that is not to overrule an audience set since.
    pub(crate) spec_audience: Audience,
}

/// By hand, because the derived `clone_from` doesn't reuse the buffer.
impl Clone for Stored {
    fn clone(&self) -> Self {
        Self { bytes: self.bytes.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        (self.latest_only, self.spec_audience) = (source.latest_only, source.spec_audience);
    }
}

impl Version<Stored> {
    fn audience_after_write(&self, spec: Audience) -> Audience {
        let Some(current) = self.audience else { return spec };
        let names_another = spec != self.value.spec_audience && !current.is_within(spec);
        if spec.is_within(current) || names_another { spec } else { current }
    }
}

#[derive(Debug, Default)]
pub(crate) struct State {
    /// The whole attribute sheet, encoded once for all enters. Valid unless `has_private_attributes`.
    pub(crate) public_sheet: ListBuffer,
    pub(crate) has_private_attributes: bool,
    /// Whether the sheet's values were replaced in bulk in this tick.
    pub(crate) full_set: bool,
    pub(crate) attributes: Sheet<Attribute>,
    pub(crate) components: Sheet<Stored>,
    /// The entity's ties at the last tick.
    pub(crate) former_ties: Ties,
}

impl World {
    /// An entry of the entity's attribute sheet.
    pub fn attribute(&self, entity: Entity, id: AttributeId) -> Result<Attribute> {
        Ok(self.sheet_entry(entity, id)?.value)
    }

    /// The entity's whole attribute sheet, in order of id.
    pub fn attributes(
        &self,
        entity: Entity,
    ) -> Result<impl Iterator<Item = (AttributeId, Attribute, Audience)>> {
        let entries = self.state(entity)?.into_iter().flat_map(|state| state.attributes.entries());
        Ok(entries.filter_map(|entry| Some((AttributeId(entry.key), entry.now.value, entry.now.audience?))))
    }

    /// Sets an attribute's value, and leaves its modifier alone.
    pub fn set_attribute(&mut self, entity: Entity, id: AttributeId, value: i32) -> Result<()> {
        self.edit_attribute(entity, id).map(|entry| entry.value.value = value)
    }

    /// Sets an attribute's external modifier.
    pub fn set_modifier(&mut self, entity: Entity, id: AttributeId, modifier: i32) -> Result<()> {
        self.edit_attribute(entity, id).map(|entry| entry.value.modifier = modifier)
    }

    /// Sets which observers get an attribute. Those who gain get its value, and those who lose drop it.
    pub fn set_attribute_audience(
        &mut self,
        entity: Entity,
        id: AttributeId,
        audience: Audience,
    ) -> Result<()> {
        self.edit_attribute(entity, id).map(|entry| entry.audience = Some(audience))
    }

    /// Replaces values in bulk, as after a respec or a load. Observers are sent the whole sheet.
    pub fn replace_attributes(&mut self, entity: Entity, values: &[(AttributeId, Attribute)]) -> Result<()> {
        let row = self.row(entity)?;
        values.iter().try_for_each(|&(id, _)| self.sheet_entry(entity, id).map(drop))?;
        let state = self.edit_state(row);
        state.full_set = true;
        values.iter().for_each(|&(id, attribute)| state.attributes.write(id.0).value = attribute);
        Ok(())
    }

    /// The entity's component of this type, if it has one.
    pub fn component<T: Component>(&self, entity: Entity) -> Result<Option<T>> {
        self.claims.component::<T>()?;
        self.component_bytes(entity, T::SPEC.key)?.map(typed::decode).transpose()
    }

    /// The bytes of the entity's component under this key, if it has one.
    pub fn component_bytes(&self, entity: Entity, key: u8) -> Result<Option<&[u8]>> {
        Ok(self.stored(entity, key)?.map(|stored| stored.value.bytes.as_slice()))
    }

    /// All of the entity's components, in order of key.
    pub fn components(&self, entity: Entity) -> Result<impl Iterator<Item = (ComponentSpec, &[u8])>> {
        let entries = self.state(entity)?.into_iter().flat_map(|state| state.components.entries());
        Ok(entries.filter_map(|entry| {
            let (Stored { bytes, latest_only, .. }, audience) = (&entry.now.value, entry.now.audience?);
            Some((
                ComponentSpec { key: entry.key as u8, audience, latest_only: *latest_only },
                bytes.as_slice(),
            ))
        }))
    }

    /// The audience in the spec that a component was last written with. A copy of the component is written
    /// with that, and then given the audience that it has.
    #[doc(hidden)]
    pub fn spec_audience(&self, entity: Entity, key: u8) -> Result<Audience> {
        Ok(self.stored(entity, key)?.ok_or(Error::UnknownComponent(key))?.value.spec_audience)
    }

    /// Adds or changes a component. One that is there already keeps the audience that it has.
    pub fn set_component<T: Component>(&mut self, entity: Entity, component: &T) -> Result<()> {
        self.claims.component::<T>()?;
        let audience = self.stored(entity, T::SPEC.key)?.and_then(|stored| stored.audience);
        let spec = T::SPEC.audience(audience.unwrap_or(T::SPEC.audience));
        self.with_encoded(component, |world, bytes| world.set_component_bytes(entity, spec, bytes))
    }

    /// Adds or changes a component of up to 16 KiB. An entity's components share 256 KiB, and its
    /// latest-only ones 400 bytes.
    ///
    /// A write can hide a component, but only [`set_component_audience`](Self::set_component_audience) widens
    /// its audience. So of the audience that it has and the spec's, the narrower stands. If neither is
    /// [within](Audience::is_within) the other, the spec's stands if the last write's spec had another.
    pub fn set_component_bytes(&mut self, entity: Entity, spec: ComponentSpec, bytes: &[u8]) -> Result<()> {
        let row = self.row(entity)?;
        Error::check_limit("bytes in a component", bytes.len(), MAX_BODY_SIZE)?;
        let (mut size, mut latest_only_size) = (0, 0);
        for (spec, bytes) in
            self.components(entity)?.filter(|(other, _)| other.key != spec.key).chain([(spec, bytes)])
        {
            size += bytes.len();
            latest_only_size += if spec.latest_only { bytes.len() + COMPONENT_FRAME } else { 0 };
        }
        Error::check_limit("bytes in an entity's components", size, MAX_COMPONENTS_SIZE)?;
        Error::check_limit(
            "bytes in an entity's latest-only components",
            latest_only_size,
            MAX_LATEST_ONLY_SIZE,
        )?;
        let stored = self.edit_state(row).components.write(spec.key.into());
        bytes.clone_into(&mut stored.value.bytes);
        stored.audience = Some(stored.audience_after_write(spec.audience));
        (stored.value.latest_only, stored.value.spec_audience) = (spec.latest_only, spec.audience);
        Ok(())
    }

    /// Sets which observers get a component. Those who gain get its value, and those who lose drop it.
    pub fn set_component_audience(&mut self, entity: Entity, key: u8, audience: Audience) -> Result<()> {
        self.stored(entity, key)?.ok_or(Error::UnknownComponent(key))?;
        self.edit_state(entity.row()).components.write(key.into()).audience = Some(audience);
        Ok(())
    }

    /// Removes the component under this key, and says whether there was one.
    pub fn remove_component(&mut self, entity: Entity, key: u8) -> Result<bool> {
        let present = self.stored(entity, key)?.is_some();
        if present {
            self.edit_state(entity.row()).components.write(key.into()).audience = None;
        }
        Ok(present)
    }

    pub(super) fn edit_state(&mut self, row: Row) -> &mut State {
        self.touch(row, Touch::MENTIONED);
        self.states[row.index()].get_or_insert_default()
    }

    pub(super) fn commit_state(&mut self, row: Row) {
        let Some(state) = &mut self.states[row.index()] else { return };
        self.restated.push(row);
        state.components.date(self.tick, |before, now| before.bytes != now.bytes);
        state.attributes.date(self.tick, Attribute::ne);
        if state.attributes.is_written() {
            let entries = state.attributes.entries();
            state.has_private_attributes =
                entries.iter().any(|entry| entry.now.audience != Some(Audience::Everyone));
            state.public_sheet.clear();
            entries
                .iter()
                .for_each(|entry| state.public_sheet.push(&(AttributeId(entry.key), entry.now.value)));
        }
    }

    pub(super) fn settle_states(&mut self) {
        for row in self.restated.drain(..) {
            let Some(state) = &mut self.states[row.index()] else { continue };
            state.attributes.settle();
            state.components.settle();
            (state.full_set, state.former_ties) = (false, self.traits[row.index()].ties);
        }
    }

    fn state(&self, entity: Entity) -> Result<Option<&State>> {
        Ok(self.state_at(self.row(entity)?))
    }

    fn stored(&self, entity: Entity, key: u8) -> Result<Option<&Version<Stored>>> {
        Ok(self.state(entity)?.and_then(|state| state.components.get(key.into())))
    }

    fn sheet_entry(&self, entity: Entity, id: AttributeId) -> Result<&Version<Attribute>> {
        self.state(entity)?.and_then(|state| state.attributes.get(id.0)).ok_or(Error::UnknownAttribute(id))
    }

    fn edit_attribute(&mut self, entity: Entity, id: AttributeId) -> Result<&mut Version<Attribute>> {
        self.sheet_entry(entity, id)?;
        Ok(self.edit_state(entity.row()).attributes.write(id.0))
    }
}

impl Encodes for World {
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.encoding
    }
}
