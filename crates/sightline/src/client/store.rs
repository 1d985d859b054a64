//! The replicas, by slot and by net id.

use hashbrown::HashMap;

use crate::attribute::{Attribute, AttributeId};
use crate::error::DecodeError;
use crate::ids::{ClassId, NetId};
use crate::path::Track;
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::list::MAX_ATTRIBUTES;
use crate::wire::{Decoded, ensure};

const EMPTY_SLOT: DecodeError = DecodeError::Senseless("a record about an empty slot");

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) net_id: NetId,
    pub(super) class: ClassId,
    pub(super) track: Track,
    /// Older datagrams are about the slot's previous occupant.
    pub(super) entered_at: Tick,
    /// When it entered or last changed carrier. Older poses are in another frame, or another's.
    pub(super) framed_at: Tick,
    /// When it last teleported, if a long pose has said so.
    pub(super) teleported_at: Tick,
    pub(super) interval: u8,
    carrier: Option<Slot>,
    passengers: u32,
    /// Sorted by id.
    pub(super) attributes: Vec<(AttributeId, Attribute)>,
    /// Sorted by key.
    pub(super) components: Vec<StoredComponent>,
}

#[derive(Debug)]
pub(super) struct StoredComponent {
    pub(super) key: u8,
    pub(super) bytes: Vec<u8>,
    tick: Tick,
}

impl Entry {
    pub(super) fn new(net_id: NetId, class: ClassId, interval: u8, tick: Tick, track: Track) -> Self {
        let (attributes, components) = (Vec::new(), Vec::new());
        Self {
            net_id,
            class,
            track,
            entered_at: tick,
            framed_at: tick,
            teleported_at: Tick::ZERO,
            interval,
            carrier: None,
            passengers: 0,
            attributes,
            components,
        }
    }

    pub(super) fn set_attribute(&mut self, id: AttributeId, value: Attribute) -> Decoded<()> {
        match self.attributes.binary_search_by_key(&id, |&(id, _)| id) {
            Ok(at) => self.attributes[at].1 = value,
            Err(at) => self.attributes.insert(at, (id, value)),
        }
        ensure(self.attributes.len() <= MAX_ATTRIBUTES, "too many attributes")
    }

    pub(super) fn remove_attribute(&mut self, id: AttributeId) {
        self.attributes.retain(|&(other, _)| other != id);
    }

    /// Takes a value or a removal from a message, and says so, unless a later datagram has overtaken it.
    pub(super) fn set_component(&mut self, key: u8, bytes: Option<&[u8]>, tick: Tick) -> bool {
        if self.components.iter().any(|component| component.key == key && component.tick > tick) {
            return false;
        }
        self.components.retain(|component| component.key != key);
        if let Some(bytes) = bytes {
            let at = self.components.partition_point(|component| component.key < key);
            self.components.insert(at, StoredComponent { key, bytes: bytes.to_vec(), tick });
        }
        true
    }

    /// Takes a value from a datagram, which never adds a component or sets one back. Says whether it changed.
    pub(super) fn refresh_component(&mut self, key: u8, bytes: &[u8], tick: Tick) -> bool {
        let Some(component) = self.components.iter_mut().find(|it| it.key == key && it.tick < tick) else {
            return false;
        };
        let changed = component.bytes != bytes;
        component.tick = tick;
        bytes.clone_into(&mut component.bytes);
        changed
    }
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

    pub(super) fn tracks_mut(&mut self) -> impl Iterator<Item = &mut Track> {
        self.slots.iter_mut().flatten().map(|entry| &mut entry.track)
    }

    pub(super) fn find(&self, net_id: NetId) -> Option<&Entry> {
        self.get(*self.by_net_id.get(&net_id)?)
    }

    pub(super) fn get(&self, slot: Slot) -> Option<&Entry> {
        self.slots.get(slot.index())?.as_ref()
    }

    pub(super) fn get_mut(&mut self, slot: Slot) -> Option<&mut Entry> {
        self.slots.get_mut(slot.index())?.as_mut()
    }

    /// The entry of a slot that a reliable record names, which therefore has to be occupied.
    pub(super) fn occupant(&self, slot: Slot) -> Decoded<&Entry> {
        self.get(slot).ok_or(EMPTY_SLOT)
    }

    /// Like [`occupant`](Self::occupant), to change.
    pub(super) fn occupant_mut(&mut self, slot: Slot) -> Decoded<&mut Entry> {
        self.get_mut(slot).ok_or(EMPTY_SLOT)
    }

    pub(super) fn insert(&mut self, slot: Slot, entry: Entry, carrier: Option<Slot>) -> Decoded<()> {
        carrier.map(|carrier| self.occupant(carrier)).transpose()?;
        // Otherwise a few bytes could make this table as large as it can ever be.
        ensure(slot.index() <= self.slots.len(), "an enter that skips unused slots")?;
        ensure(self.get(slot).is_none(), "an enter into an occupied slot")?;
        ensure(self.by_net_id.try_insert(entry.net_id, slot).is_ok(), "an enter of a net id that is held")?;
        self.slots.resize_with(self.slots.len().max(slot.index() + 1), || None);
        self.slots[slot.index()] = Some(entry);
        self.set_carrier(slot, carrier)
    }

    pub(super) fn carrier_of(&self, entry: &Entry) -> Option<&Entry> {
        self.get(entry.carrier?)
    }

    /// The tracks of an entry and of the carriers above it.
    pub(super) fn tracks<'a>(&'a self, first: Option<&'a Entry>) -> impl Iterator<Item = &'a Track> + Clone {
        std::iter::successors(first, |entry| self.carrier_of(entry)).map(|entry| &entry.track)
    }

    pub(super) fn set_carrier(&mut self, slot: Slot, carrier: Option<Slot>) -> Decoded<()> {
        // Only an entity with passengers can be above its new carrier, so others skip the climb.
        let has_passengers = self.occupant(slot)?.passengers > 0;
        let mut chain =
            std::iter::successors(carrier, |&slot| self.get(slot).filter(|_| has_passengers)?.carrier);
        ensure(chain.all(|above| above != slot), "a passenger that rides itself")?;
        if let Some(carrier) = carrier {
            self.occupant_mut(carrier)?.passengers += 1;
        }
        if let Some(former) = std::mem::replace(&mut self.occupant_mut(slot)?.carrier, carrier) {
            self.occupant_mut(former)?.passengers -= 1;
        }
        Ok(())
    }

    /// Empties the store, in an order in which its entities could have left.
    pub(super) fn passengers_first(mut self) -> impl Iterator<Item = NetId> {
        let mut ready: Vec<_> =
            self.iter().filter(|(_, entry)| entry.passengers == 0).map(|(slot, _)| slot).collect();
        ready.reverse();
        std::iter::from_fn(move || {
            let slot = ready.pop()?;
            let carrier = self.get(slot)?.carrier;
            let entry = self.remove(slot).ok()?;
            ready.extend(carrier.filter(|&carrier| self.get(carrier).is_some_and(|it| it.passengers == 0)));
            Some(entry.net_id)
        })
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Decoded<Entry> {
        ensure(self.occupant(slot)?.passengers == 0, "a carrier that leaves before its passengers")?;
        self.set_carrier(slot, None)?;
        let entry = self.slots.get_mut(slot.index()).and_then(Option::take).ok_or(EMPTY_SLOT)?;
        self.by_net_id.remove(&entry.net_id);
        Ok(entry)
    }
}
