//! Each entity's attributes and components.

use super::dirty::{Dirty, Writes};
use super::properties::PropertyTable;
use super::references::{References, Referrers};
use super::sheet::{Sheet, Version};
use crate::attribute::{Attribute, AttributeId};
use crate::audience::{Audience, Ties};
use crate::error::{Error, Result};
use crate::ids::Row;
use crate::prediction::PREDICTED_BYTES;
use crate::simd::prefetch;
use crate::time::Tick;
use crate::typed::ComponentSpec;
use crate::wire::list::{ListBuffer, MAX_BODY_SIZE};
use crate::wire::prediction::{ENTRY_OVERHEAD, MAX_PREDICTED_SIZE};

/// All of an entity's latest-only components, with 3 bytes each of framing, fit the smallest datagram.
const MAX_LATEST_ONLY_SIZE: usize = 400;
const COMPONENT_OVERHEAD: usize = 3;
/// An enter goes whole, so it has to be small beside what a transport lets wait for one client.
const MAX_COMPONENTS_SIZE: usize = 256 << 10;

#[derive(Debug, Default)]
pub(crate) struct Stored {
    /// With zeros in place of references, so anyone in its audience may have them.
    pub(crate) bytes: Vec<u8>,
    references: Option<Box<References>>,
    pub(crate) latest_only: bool,
    predicted: bool,
    /// The audience in the last write's spec. Writing with the same spec again keeps an audience set since.
    pub(crate) spec_audience: Audience,
}

impl Stored {
    pub(super) fn spec(&self, key: u8, audience: Audience) -> ComponentSpec {
        ComponentSpec { key, audience, latest_only: self.latest_only, predicted: self.predicted }
    }
}

/// By hand, because the derived `clone_from` doesn't reuse the buffer.
impl Clone for Stored {
    fn clone(&self) -> Self {
        Self { bytes: self.bytes.clone(), references: self.references.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        self.references.clone_from(&source.references);
        (self.latest_only, self.spec_audience) = (source.latest_only, source.spec_audience);
        self.predicted = source.predicted;
    }
}

impl Stored {
    /// The list of its references' targets.
    pub(crate) fn targets(&self) -> &[u8] {
        self.references.as_ref().map_or(&[], |it| &it.targets)
    }

    /// Its bytes as the game wrote them.
    pub(super) fn filled(&self) -> &[u8] {
        self.references.as_ref().map_or(&self.bytes, |it| &it.filled)
    }
}

impl Version<Stored> {
    fn targets(&self) -> &[u8] {
        self.audience.map_or(&[], |_| self.value.targets())
    }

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

#[derive(Debug, Default)]
pub(crate) struct States {
    /// By row, up to the last that has one. Most entities have none.
    rows: Vec<Option<Box<State>>>,
    /// Those that have news in this tick.
    with_news: Vec<Row>,
    /// Whether any entity has ever had a predicted component.
    has_predicted: bool,
    /// As of the last commit.
    referrers: Referrers,
}

impl States {
    pub(crate) fn has_predicted(&self) -> bool {
        self.has_predicted
    }

    pub(crate) fn get(&self, row: Row) -> Option<&State> {
        self.rows.get(row.index())?.as_deref()
    }

    pub(crate) fn referrers(&self) -> &Referrers {
        &self.referrers
    }

    pub(crate) fn prefetch(&self, row: Row) {
        self.rows.get(row.index()).into_iter().for_each(prefetch);
    }

    pub(super) fn attribute(&self, row: Row, id: AttributeId) -> Result<&Version<Attribute>> {
        self.get(row).and_then(|state| state.attributes.get(id.0)).ok_or(Error::UnknownAttribute(id))
    }

    pub(crate) fn component(&self, row: Row, key: u8) -> Option<&Version<Stored>> {
        self.get(row)?.components.get(key.into())
    }

    pub(crate) fn components(&self, row: Row) -> impl Iterator<Item = (ComponentSpec, &[u8])> {
        self.get(row).into_iter().flat_map(|state| state.components.entries()).filter_map(|entry| {
            let stored = &entry.now.value;
            Some((stored.spec(entry.key as u8, entry.now.audience?), stored.filled()))
        })
    }

    pub(super) fn writer<'a>(&'a mut self, row: Row, dirty: &'a mut Dirty) -> StateWriter<'a> {
        StateWriter { states: self, row, dirty }
    }

    /// Stamps the changed values with the tick, and re-encodes each attribute sheet that was written.
    pub(super) fn commit(&mut self, tick: Tick, dirty: &Dirty) {
        for (row, _) in dirty.iter().filter(|(_, writes)| writes.has(Writes::NEWS)) {
            let Some(Some(state)) = self.rows.get_mut(row.index()) else { continue };
            self.with_news.push(row);
            state.components.stamp(tick, |before, now| before.bytes != now.bytes);
            state.components.visit(false, |entry| {
                self.referrers.replace(row, entry.key as u8, entry.before().targets(), entry.now.targets());
            });
            state.attributes.stamp(tick, Attribute::ne);
            if state.attributes.is_written() {
                let (entries, sheet) = (state.attributes.entries(), &mut state.public_sheet);
                state.has_private_attributes =
                    entries.iter().any(|it| it.now.audience != Some(Audience::Everyone));
                sheet.clear();
                entries.iter().for_each(|entry| sheet.push(&(AttributeId(entry.key), entry.now.value)));
            }
        }
    }

    pub(super) fn finish(&mut self, properties: &PropertyTable, despawned: &[Row]) {
        for &row in despawned {
            let Some(state) = self.rows.get_mut(row.index()).and_then(Option::take) else { continue };
            state
                .components
                .visit(true, |it| self.referrers.replace(row, it.key as u8, it.now.targets(), &[]));
        }
        for row in self.with_news.drain(..) {
            let Some(Some(state)) = self.rows.get_mut(row.index()) else { continue };
            state.attributes.finish();
            state.components.finish();
            (state.full_set, state.former_ties) = (false, properties[row].ties);
        }
    }

    fn edit(&mut self, row: Row, dirty: &mut Dirty) -> &mut State {
        dirty.mark(row, Writes::MENTIONED);
        self.rows.resize_with(self.rows.len().max(row.index() + 1), || None);
        self.rows[row.index()].get_or_insert_default()
    }
}

/// Writes one entity's state. A write that is refused leaves the entity clean.
pub(super) struct StateWriter<'a> {
    states: &'a mut States,
    row: Row,
    dirty: &'a mut Dirty,
}

impl<'a> StateWriter<'a> {
    /// Adds entries to the entity's sheet, or replaces them. With `full_set`, observers are sent the whole sheet.
    pub(super) fn add_attributes(&mut self, new: &[(AttributeId, Attribute, Audience)], full_set: bool) {
        for &(id, value, audience) in new {
            let state = self.states.edit(self.row, self.dirty);
            state.full_set |= full_set;
            *state.attributes.write(id.0) = Version { value, audience: Some(audience) };
        }
    }

    pub(super) fn replace_attributes(&mut self, values: &[(AttributeId, Attribute)]) -> Result<()> {
        values.iter().try_for_each(|&(id, _)| self.states.attribute(self.row, id).map(drop))?;
        let state = self.states.edit(self.row, self.dirty);
        state.full_set = true;
        values.iter().for_each(|&(id, attribute)| state.attributes.write(id.0).value = attribute);
        Ok(())
    }

    pub(super) fn attribute(self, id: AttributeId) -> Result<&'a mut Version<Attribute>> {
        self.states.attribute(self.row, id)?;
        Ok(self.states.edit(self.row, self.dirty).attributes.write(id.0))
    }

    /// The list of `targets` fits the bytes.
    pub(super) fn set_component(&mut self, spec: ComponentSpec, bytes: &[u8], targets: &[u8]) -> Result<()> {
        Error::check_limit("bytes in a component", bytes.len(), MAX_BODY_SIZE)?;
        let spec = if spec.predicted { spec.latest_only() } else { spec };
        let (mut size, mut latest_only, mut predicted) = (0, 0, 0);
        let others = self.states.components(self.row).filter(|(other, _)| other.key != spec.key);
        for (spec, bytes) in others.chain([(spec, bytes)]) {
            size += bytes.len();
            latest_only += if spec.latest_only { bytes.len() + COMPONENT_OVERHEAD } else { 0 };
            predicted += if spec.predicted { bytes.len() + ENTRY_OVERHEAD } else { 0 };
        }
        Error::check_limit(PREDICTED_BYTES, predicted, MAX_PREDICTED_SIZE)?;
        Error::check_limit("bytes in an entity's components", size, MAX_COMPONENTS_SIZE)?;
        Error::check_limit("bytes in an entity's latest-only components", latest_only, MAX_LATEST_ONLY_SIZE)?;
        self.states.has_predicted |= spec.predicted;
        let stored = self.states.edit(self.row, self.dirty).components.write(spec.key.into());
        stored.value.predicted = spec.predicted;
        bytes.clone_into(&mut stored.value.bytes);
        stored.value.references = References::take(&mut stored.value.bytes, targets);
        stored.audience = Some(stored.audience_after_write(spec.audience));
        (stored.value.latest_only, stored.value.spec_audience) = (spec.latest_only, spec.audience);
        Ok(())
    }

    /// `None` removes the component. Says whether there was one.
    pub(super) fn set_component_audience(&mut self, key: u8, audience: Option<Audience>) -> bool {
        let is_present = self.states.component(self.row, key).is_some();
        if is_present {
            self.states.edit(self.row, self.dirty).components.write(key.into()).audience = audience;
        }
        is_present
    }
}
