//! Putting together the attributes and components that one viewer may know.

use super::courier::Errand;
use super::delivery::Delivery;
use super::told::Told;
use crate::audience::Credentials;
use crate::ids::Row;
use crate::slots::Slot;
use crate::wire::list::{ComponentEntry, List, ListBuffer, SheetEntry};
use crate::world::{Entry, State, Stored};
use crate::{AttributeId, Audience, World};

/// Where lists are put together for one viewer.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) attributes: ListBuffer,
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

    /// The latest-only components that have changed since the client is known to have had them.
    pub(super) fn latest(
        &mut self,
        Errand { frame, interest, .. }: &Errand<'_>,
        delivery: &Delivery,
        told: &Told,
        slot: Slot,
    ) -> List<'_, ComponentEntry<'_>> {
        let (row, since) =
            (interest.held.row(slot), delivery.components_known_at(slot).max(told.entered_at(slot)));
        let Some(state) = frame.world.state_at(row) else { return List::EMPTY };
        gather(&mut self.components, frame.world, &interest.identity.credentials, row, state, |entry| {
            entry.now.value.latest_only && entry.changed_at > since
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
    wanted: impl Fn(&Entry<Stored>) -> bool,
) -> List<'a, ComponentEntry<'a>> {
    buffer.clear();
    for entry in state.components.entries() {
        if wanted(entry) && shows(world, viewer, row, entry.now.audience) {
            buffer.push(&(entry.key as u8, entry.now.value.bytes.as_slice()));
        }
    }
    buffer.list()
}

#[inline]
pub(super) fn shows(world: &World, viewer: &Credentials, row: Row, audience: Option<Audience>) -> bool {
    audience.is_some_and(|audience| audience.admits(viewer, row, &world.traits[row.index()].ties))
}
