//! Putting together the attributes and components that one viewer may know.

use super::acks::AckTracker;
use super::targets::TargetList;
use super::{ClientModel, Outgoing};
use crate::attribute::AttributeId;
use crate::ids::Row;
use crate::interest::{Entrant, Held, Viewpoint};
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::list::{ComponentEntry, List, ListBuffer, SheetEntry};
use crate::wire::message::{Enter, Who};
use crate::world::{Entry, State, Stored};

type Components<'a> = List<'a, ComponentEntry<'a>>;

/// Where lists are put together for one viewer.
#[derive(Debug, Default)]
pub(super) struct Lists {
    pub(super) attributes: ListBuffer,
    components: ListBuffer,
    pub(super) targets: TargetList,
    pub(super) figures: Vec<u8>,
}

impl Lists {
    #[inline(always)]
    pub(super) fn enter<'a>(
        &'a mut self,
        viewer: &Viewpoint<'a>,
        held: &Held,
        entrant: &Entrant,
        interval: u8,
    ) -> Enter<'a> {
        let (attributes, components) = self.all(viewer, entrant.row);
        Enter { attributes, components, ..Self::bare_enter(viewer, held, entrant, interval) }
    }

    /// An enter without values.
    #[inline(always)]
    pub(super) fn bare_enter(
        viewer: &Viewpoint<'_>,
        held: &Held,
        entrant: &Entrant,
        interval: u8,
    ) -> Enter<'static> {
        let (world, &Entrant { slot, row, net_id, class, .. }) = (viewer.world, entrant);
        let (form, pose) = (world.classes[class.index()].format.form, viewer.frame.pose(row).rounded);
        let carrier = world.transforms.carrier(row).and_then(|carrier| held.slot_of(carrier));
        let (who, attributes, components) = (Who::New(net_id, class), List::EMPTY, List::EMPTY);
        Enter { slot, who, interval, carrier, form, pose, attributes, components }
    }

    /// What an entity shows to this viewer and has changed `since` that tick, and the components that the client `lacks`.
    pub(super) fn changed<'a>(
        &'a mut self,
        viewer: &Viewpoint<'_>,
        row: Row,
        since: Tick,
        lacks: impl Fn(u32) -> bool,
    ) -> (List<'a, SheetEntry>, Components<'a>) {
        let Some(state) = viewer.world.states.get(row) else { return (List::EMPTY, List::EMPTY) };
        self.attributes.clear();
        for entry in state
            .attributes
            .entries()
            .iter()
            .filter(|it| it.changed_at >= since && viewer.may_read(row, it.now.audience))
        {
            self.attributes.push(&(AttributeId(entry.key), entry.now.value));
        }
        let is_wanted = |it: &Entry<Stored>| {
            (it.changed_at >= since || lacks(it.key)) && viewer.may_read(row, it.now.audience)
        };
        (self.attributes.list(), gather(&mut self.components, state, is_wanted))
    }

    /// All that an entity shows to this viewer.
    fn all<'a>(&'a mut self, viewer: &Viewpoint<'a>, row: Row) -> (List<'a, SheetEntry>, Components<'a>) {
        let Some(state) = viewer.world.states.get(row) else { return (List::EMPTY, List::EMPTY) };
        let may_read = |audience| viewer.may_read(row, audience);
        let mut attributes = state.public_sheet.list();
        if state.has_private_attributes {
            self.attributes.clear();
            for entry in state.attributes.entries().iter().filter(|it| may_read(it.now.audience)) {
                self.attributes.push(&(AttributeId(entry.key), entry.now.value));
            }
            attributes = self.attributes.list();
        }
        (attributes, gather(&mut self.components, state, |it| may_read(it.now.audience)))
    }

    /// The latest-only components that have changed since the client is known to have had them.
    pub(super) fn latest(
        &mut self,
        Outgoing { world, viewer, held, .. }: &Outgoing<'_>,
        acks: &AckTracker,
        client: &ClientModel,
        slot: Slot,
    ) -> Components<'_> {
        let (row, since) = (held.row(slot), acks.components_known_at(slot).max(client.entered_at(slot)));
        let Some(state) = world.states.get(row) else { return List::EMPTY };
        gather(&mut self.components, state, |it| {
            it.now.value.latest_only && it.changed_at > since && viewer.may_read(row, it.now.audience)
        })
    }
}

#[inline]
fn gather<'a>(
    into: &'a mut ListBuffer,
    state: &State,
    keep: impl Fn(&Entry<Stored>) -> bool,
) -> Components<'a> {
    into.clear();
    for entry in state.components.entries().iter().filter(|entry| keep(entry)) {
        into.push(&(entry.key as u8, entry.now.value.bytes.as_slice()));
    }
    into.list()
}
