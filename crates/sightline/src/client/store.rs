//! The replicas, by slot and by net id.

use hashbrown::HashMap;

use super::track::Track;
use crate::slots::Slot;
use crate::wire::{Decoded, ensure};
use crate::{ClassId, DecodeError, NetId};

const EMPTY_SLOT: DecodeError = DecodeError::Senseless("a record about an empty slot");

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) net_id: NetId,
    pub(super) class: ClassId,
    /// Starts at the tick of its enter. Anything older is about the slot's previous tenant.
    pub(super) track: Track,
}

#[derive(Debug, Default)]
pub(super) struct Store {
    slots: Vec<Option<Entry>>,
    by_net_id: HashMap<NetId, Slot>,
}

impl Store {
    pub(super) fn len(&self) -> usize {
        self.by_net_id.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Slot, &Entry)> {
        self.slots.iter().enumerate().filter_map(|(slot, entry)| Some((Slot(slot as u16), entry.as_ref()?)))
    }

    pub(super) fn find(&self, net_id: NetId) -> Option<&Entry> {
        self.get(*self.by_net_id.get(&net_id)?)
    }

    pub(super) fn get(&self, slot: Slot) -> Option<&Entry> {
        self.slots.get(slot.index())?.as_ref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self, slot: Slot) -> Option<&mut Entry> {
        self.slots.get_mut(slot.index())?.as_mut()
    }

    /// A slot that a reliable record names, which therefore has to be occupied.
    pub(super) fn named(&mut self, slot: Slot) -> Decoded<&mut Entry> {
        self.get_mut(slot).ok_or(EMPTY_SLOT)
    }

    pub(super) fn insert(&mut self, slot: Slot, entry: Entry) -> Decoded<()> {
        ensure(self.get(slot).is_none(), "an enter into an occupied slot")?;
        ensure(self.by_net_id.try_insert(entry.net_id, slot).is_ok(), "an enter of a net id that is held")?;
        self.slots.resize_with(self.slots.len().max(slot.index() + 1), || None);
        self.slots[slot.index()] = Some(entry);
        Ok(())
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Decoded<Entry> {
        let entry = self.slots.get_mut(slot.index()).and_then(Option::take).ok_or(EMPTY_SLOT)?;
        self.by_net_id.remove(&entry.net_id);
        Ok(entry)
    }
}
