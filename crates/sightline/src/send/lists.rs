//! Putting together the attributes and components that one viewer may know.

use super::acks::AckTracker;
use super::{ClientModel, Outgoing};
use crate::attribute::AttributeId;
use crate::audience::{Audience, Credentials};
use crate::ids::Row;
use crate::interest::{Entrant, Held, Viewpoint};
use crate::slots::Slot;
use crate::wire::list::{ComponentEntry, List, ListBuffer, SheetEntry};
use crate::wire::message::{Enter, Record};
use crate::world::{Entry, State, Stored, World};

/// Where lists are put together for one viewer.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) attributes: ListBuffer,
    components: ListBuffer,
}

impl Lists {
    #[inline(always)]
    pub(super) fn enter<'a>(
        &'a mut self,
        viewer: &Viewpoint<'a>,
        held: &Held,
        entrant: &Entrant,
        interval: u8,
    ) -> Record<'a> {
        let (world, &Entrant { slot, row, net_id, class, .. }) = (viewer.world, entrant);
        let (form, pose) = (world.classes[class.index()].format.form, *viewer.frame.pose(row).rounded());
        let carrier = world.transforms.carrier(row).and_then(|carrier| held.slot_of(carrier));
        let (attributes, components) = self.all(world, &viewer.identity.credentials, row);
        Record::Enter(Enter { slot, net_id, class, interval, carrier, form, pose, attributes, components })
    }

    /// All that an entity shows to this viewer.
    #[inline]
    fn all<'a>(
        &'a mut self,
        world: &'a World,
        viewer: &Credentials,
        row: Row,
    ) -> (List<'a, SheetEntry>, List<'a, ComponentEntry<'a>>) {
        let Some(state) = world.states.get(row) else { return (List::EMPTY, List::EMPTY) };
        let mut attributes = state.public_sheet.list();
        if state.has_private_attributes {
            self.attributes.clear();
            let entries = state.attributes.entries().iter();
            for entry in entries.filter(|it| shows(world, viewer, row, it.now.audience)) {
                self.attributes.push(&(AttributeId(entry.key), entry.now.value));
            }
            attributes = self.attributes.list();
        }
        (
            attributes,
            Self::gather(&mut self.components, state, |it| shows(world, viewer, row, it.now.audience)),
        )
    }

    #[inline]
    fn gather<'a>(
        buffer: &'a mut ListBuffer,
        state: &State,
        wanted: impl Fn(&Entry<Stored>) -> bool,
    ) -> List<'a, ComponentEntry<'a>> {
        buffer.clear();
        for entry in state.components.entries().iter().filter(|entry| wanted(entry)) {
            buffer.push(&(entry.key as u8, entry.now.value.bytes.as_slice()));
        }
        buffer.list()
    }

    /// The latest-only components that have changed since the client is known to have had them.
    pub(super) fn latest(
        &mut self,
        Outgoing { world, viewer, held, .. }: &Outgoing<'_>,
        acks: &AckTracker,
        client: &ClientModel,
        slot: Slot,
    ) -> List<'_, ComponentEntry<'_>> {
        let (row, since) = (held.row(slot), acks.components_known_at(slot).max(client.entered_at(slot)));
        let Some(state) = world.states.get(row) else { return List::EMPTY };
        Self::gather(&mut self.components, state, |entry| {
            entry.now.value.latest_only
                && entry.changed_at > since
                && shows(world, &viewer.identity.credentials, row, entry.now.audience)
        })
    }
}

pub(super) fn shows(world: &World, viewer: &Credentials, row: Row, audience: Option<Audience>) -> bool {
    audience.is_some_and(|audience| audience.admits(viewer, row, &world.properties[row].ties))
}
