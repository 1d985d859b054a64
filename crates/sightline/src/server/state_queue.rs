//! The changes of attributes and components that one viewer has yet to be sent.
//!
//! No value is copied. An entity that waits is sent whatever has changed since it began to, as it is by then.

use std::collections::BTreeMap;

use super::courier::Errand;
use super::delivery::Delivery;
use super::state::{Lists, shows};
use crate::slots::{Slot, SlotSet};
use crate::wire::message::Record;
use crate::wire::{PoseChain, Writer};
use crate::{AttributeId, Audience};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    FullSet,
    Attribute(u32),
    Component(u8),
}

#[derive(Debug, Default)]
pub(super) struct StateQueue {
    waiting: SlotSet,
    count: usize,
    /// By slot, for those that wait: the tick of the first change.
    since: Vec<u64>,
    /// What has to be said whether or not its value has changed, and whether the client has it.
    flipped: BTreeMap<(Slot, Key), bool>,
    /// The slot from which the next is looked for, so that a short budget goes round.
    cursor: usize,
}

impl StateQueue {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.count > 0 && self.waiting.contains(slot)
    }

    /// Looks at an entity's news, and says whether the viewer has to be told any of it reliably.
    #[inline]
    pub(super) fn review(&mut self, errand: &Errand<'_>, slot: Slot, delivery: &mut Delivery) -> bool {
        let (world, row) = (errand.frame.world, errand.interest.held.row(slot));
        if let Some(entries) = world.bulletin(row).filter(|_| !errand.verdict.revalidated) {
            return !entries.is_empty();
        }
        let Some(state) = world.state_at(row) else { return false };
        let (viewer, former_viewer) =
            (&errand.interest.identity.credentials, &errand.verdict.former_credentials);
        let shows = |audience| shows(world, viewer, row, audience);
        let showed = |audience: Option<Audience>| {
            audience.is_some_and(|audience| audience.admits(former_viewer, row, &state.former_ties))
        };
        let regrouped = viewer != former_viewer || state.former_ties != world.traits[row.index()].ties;

        let (mut has_changed, mut has_flipped) = (false, false);
        let mut flip = |key, had| (_, has_flipped) = (self.flipped.entry((slot, key)).or_insert(had), true);
        state.attributes.visit(regrouped || state.full_set, |entry| {
            match (showed(entry.before().audience), shows(entry.now.audience)) {
                (had, has) if had != has => flip(Key::Attribute(entry.key), had),
                (_, has) => has_changed |= has && entry.changed_at == world.tick,
            }
            if state.full_set && shows(entry.now.audience) {
                flip(Key::FullSet, true);
            }
        });
        state.components.visit(regrouped, |entry| {
            let (before, is_latest_only) = (entry.before(), entry.now.value.latest_only);
            match (showed(before.audience), shows(entry.now.audience)) {
                (false, false) => {}
                (true, true) if before.value.latest_only == is_latest_only => {
                    match entry.changed_at == world.tick {
                        true if is_latest_only => delivery.owe_components(slot),
                        changed => has_changed |= changed,
                    }
                }
                (had, _) => flip(Key::Component(entry.key as u8), had),
            }
        });
        has_changed || has_flipped
    }

    pub(super) fn push(&mut self, slot: Slot, tick: u64) {
        if !self.contains(slot) {
            self.waiting.insert(slot);
            self.count += 1;
            self.since.resize(self.since.len().max(slot.index() + 1), 0);
            self.since[slot.index()] = tick;
        }
    }

    /// The one whose turn it is.
    pub(super) fn front(&mut self) -> Option<Slot> {
        let slot = self.waiting.first_from(self.cursor).or_else(|| self.waiting.first_from(0))?;
        self.cursor = slot.index();
        Some(slot)
    }

    /// Forgets a slot's changes, which have been sent or no longer matter.
    #[inline]
    pub(super) fn remove(&mut self, slot: Slot) {
        if self.contains(slot) {
            self.waiting.toggle(slot);
            self.count -= 1;
            self.cursor += usize::from(self.cursor == slot.index());
        }
        if !self.flipped.is_empty() {
            self.flipped
                .extract_if((slot, Key::FullSet)..=(slot, Key::Component(u8::MAX)), |_, _| true)
                .for_each(drop);
        }
    }

    /// Writes all of a slot's changes, and says whether a latest-only component is among them.
    #[inline]
    pub(super) fn write(&self, errand: &Errand<'_>, slot: Slot, lists: &mut Lists, out: &mut Writer) -> bool {
        let (world, row) = (errand.frame.world, errand.interest.held.row(slot));
        let since = if self.contains(slot) { self.since[slot.index()] } else { world.tick };
        let mut write = |record: Record<'_>| record.write(out, &mut PoseChain::default());
        if let Some(entries) =
            world.bulletin(row).filter(|_| since == world.tick && !errand.verdict.revalidated)
        {
            write(Record::Attributes { slot, full_set: false, entries });
            return false;
        }
        let Some(state) = world.state_at(row) else { return false };
        let shows = |audience| shows(world, &errand.interest.identity.credentials, row, audience);
        let is_flipped = |key| self.flipped.contains_key(&(slot, key));

        let flipped = self.flipped.range((slot, Key::FullSet)..=(slot, Key::Component(u8::MAX)));
        for (&(_, key), _) in flipped.filter(|&(_, &had)| had) {
            match key {
                Key::Attribute(id) if !shows(state.attributes.audience(id)) => {
                    write(Record::AttributeRemoved { slot, id: AttributeId(id) });
                }
                Key::Component(key) if !shows(state.components.audience(key.into())) => {
                    write(Record::Component { slot, key, bytes: None });
                }
                _ => {}
            }
        }

        let (full_set, attributes) = (is_flipped(Key::FullSet), &mut lists.attributes);
        attributes.clear();
        for entry in state.attributes.entries().iter().filter(|entry| shows(entry.now.audience)) {
            if full_set || entry.changed_at >= since || is_flipped(Key::Attribute(entry.key)) {
                attributes.push(&(AttributeId(entry.key), entry.now.value));
            }
        }
        if !attributes.bytes().is_empty() {
            write(Record::Attributes { slot, full_set, entries: attributes.list() });
        }

        let mut has_latest_only = false;
        for entry in state.components.entries().iter().filter(|entry| shows(entry.now.audience)) {
            let (key, stored) = (entry.key as u8, &entry.now.value);
            if (!stored.latest_only && entry.changed_at >= since) || is_flipped(Key::Component(key)) {
                write(Record::Component { slot, key, bytes: Some(&stored.bytes) });
                has_latest_only |= stored.latest_only;
            }
        }
        has_latest_only
    }
}
