//! Telling one viewer the attributes and components that it may know.

use super::courier::{Courier, Errand};
use crate::audience::Credentials;
use crate::ids::Row;
use crate::slots::Slot;
use crate::wire::Writer;
use crate::wire::list::{ComponentEntry, List, ListBuffer, SheetEntry};
use crate::wire::message::Record;
use crate::world::{State, Stored};
use crate::{AttributeId, Audience, World};

/// Where lists are put together for one viewer.
#[derive(Debug, Default)]
pub(super) struct Lists {
    attributes: ListBuffer,
    components: ListBuffer,
}

impl Lists {
    /// All that an entering entity shows to this viewer.
    #[inline]
    pub(super) fn snapshot<'a>(
        &'a mut self,
        world: &'a World,
        viewer: &Credentials,
        row: Row,
    ) -> (List<'a, SheetEntry>, List<'a, ComponentEntry<'a>>) {
        let Some(state) = world.state_at(row) else { return (List::EMPTY, List::EMPTY) };
        let mut attributes = state.public_sheet.list();
        if state.has_private_attributes {
            self.attributes.clear();
            for entry in
                state.attributes.entries().iter().filter(|it| shows(world, viewer, row, it.now.audience))
            {
                self.attributes.push(&(AttributeId(entry.key), entry.now.value));
            }
            attributes = self.attributes.list();
        }
        (attributes, gather(&mut self.components, world, viewer, row, state, |_| true))
    }

    /// The latest-only components that have changed since a tick.
    pub(super) fn latest(
        &mut self,
        world: &World,
        viewer: &Credentials,
        row: Row,
        since: u64,
    ) -> List<'_, ComponentEntry<'_>> {
        let Some(state) = world.state_at(row) else { return List::EMPTY };
        gather(&mut self.components, world, viewer, row, state, |stored| {
            stored.latest_only && stored.changed_at > since
        })
    }
}

#[inline]
fn gather<'a>(
    buffer: &'a mut ListBuffer,
    world: &World,
    viewer: &Credentials,
    row: Row,
    state: &State,
    wanted: impl Fn(&Stored) -> bool,
) -> List<'a, ComponentEntry<'a>> {
    buffer.clear();
    for entry in state.components.entries() {
        if wanted(&entry.now.value) && shows(world, viewer, row, entry.now.audience) {
            buffer.push(&(entry.key as u8, entry.now.value.bytes.as_slice()));
        }
    }
    buffer.list()
}

#[inline]
fn shows(world: &World, viewer: &Credentials, row: Row, audience: Option<Audience>) -> bool {
    audience.is_some_and(|audience| audience.admits(viewer, row, &world.traits[row.index()].ties))
}

impl Courier {
    #[inline]
    pub(super) fn write_state_changes(
        &mut self,
        errand: &Errand<'_>,
        slot: Slot,
        lists: &mut Lists,
        out: &mut Writer,
    ) {
        let (world, row) = (errand.frame.world, errand.interest.held.row(slot));
        match world.bulletin(row).filter(|_| !errand.verdict.revalidated) {
            Some(entries) if entries.is_empty() => {}
            Some(entries) => {
                Record::Attributes { slot, full_set: false, entries }.write(out, &mut self.chain)
            }
            None => self.write_difference(errand, slot, lists, out),
        }
    }

    /// Writes the difference between what the viewer was shown of an entity, and what it is shown now.
    fn write_difference(&mut self, errand: &Errand<'_>, slot: Slot, lists: &mut Lists, out: &mut Writer) {
        let (world, row) = (errand.frame.world, errand.interest.held.row(slot));
        let Some(state) = world.state_at(row) else { return };
        let (viewer, former_viewer) =
            (&errand.interest.identity.credentials, &errand.verdict.former_credentials);
        let shows = |audience| shows(world, viewer, row, audience);
        let showed = |audience: Option<Audience>| {
            audience.is_some_and(|audience| audience.admits(former_viewer, row, &state.former_ties))
        };
        let regrouped = viewer != former_viewer || state.former_ties != world.traits[row.index()].ties;

        lists.attributes.clear();
        state.attributes.visit(regrouped || state.full_set, |entry| {
            let (id, before) = (AttributeId(entry.key), entry.before());
            match (showed(before.audience), shows(entry.now.audience)) {
                (true, true) if !state.full_set && before.value == entry.now.value => {}
                (_, true) => lists.attributes.push(&(id, entry.now.value)),
                (true, false) => Record::AttributeRemoved { slot, id }.write(out, &mut self.chain),
                (false, false) => {}
            }
        });
        let entries = lists.attributes.list();
        if !entries.is_empty() {
            Record::Attributes { slot, full_set: state.full_set, entries }.write(out, &mut self.chain);
        }

        state.components.visit(regrouped, |entry| {
            let (key, before, now) = (entry.key as u8, entry.before(), &entry.now.value);
            match (showed(before.audience), shows(entry.now.audience)) {
                (true, true)
                    if before.value.latest_only == now.latest_only && before.value.bytes == now.bytes => {}
                (true, true) if before.value.latest_only && now.latest_only => {
                    self.delivery.owe_components(slot)
                }
                (_, true) => {
                    Record::Component { slot, key, bytes: Some(&now.bytes) }.write(out, &mut self.chain);
                    if now.latest_only {
                        self.delivery.unsettle(slot, world.tick);
                    }
                }
                (true, false) => Record::Component { slot, key, bytes: None }.write(out, &mut self.chain),
                (false, false) => {}
            }
        });
    }
}
