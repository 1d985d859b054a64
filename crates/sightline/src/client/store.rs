//! The replicas: by slot as they have arrived, and by net id as the game sees them.
//!
//! An entry is *held* from the arrival of its enter to that of its leave, and *shown* from the moment at which it
//! entered to that at which it left. So one net id can have several entries, of which one is held and one shown.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;

use super::values::Values;
use crate::error::DecodeError;
use crate::ids::{ClassId, NetId};
use crate::path::Track;
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::message::MAX_COVERED;
use crate::wire::{Decoded, ensure};

const EMPTY_SLOT: DecodeError = DecodeError::Senseless("a record about an empty slot");

/// Names an entry until it is [`remove`](Store::remove)d.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(u32);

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
    /// The tick of its leave, or `Tick::MAX` while it is held.
    pub(super) left_at: Tick,
    /// When it last ceased to be the pawn.
    pub(super) played_until: Tick,
    pub(super) interval: u8,
    /// As they have arrived, and as the game sees them.
    pub(super) heard: Values,
    pub(super) shown: Values,
    slot: Slot,
    is_shown: bool,
    /// As the game sees it.
    pub(super) is_covered: bool,
    /// The frame of its track, and what the game knows it to ride.
    carrier: Option<Key>,
    shown_carrier: Option<Key>,
    /// Those that are held.
    passengers: u32,
}

impl Entry {
    pub(super) fn new(slot: Slot, net_id: NetId, class: ClassId, track: Track, values: Values) -> Self {
        let tick = track.newest().tick;
        Self {
            net_id,
            class,
            entered_at: tick,
            framed_at: tick,
            teleported_at: Tick::ZERO,
            left_at: Tick::MAX,
            played_until: Tick::ZERO,
            interval: track.rate().ticks() as u8,
            track,
            heard: values.clone(),
            shown: values,
            slot,
            is_shown: false,
            is_covered: false,
            carrier: None,
            shown_carrier: None,
            passengers: 0,
        }
    }

    pub(super) fn is_held(&self) -> bool {
        self.left_at == Tick::MAX
    }

    /// Whether a change of carrier has arrived that the game has yet to see.
    pub(super) fn is_boarding(&self) -> bool {
        self.carrier != self.shown_carrier
    }
}

#[derive(Debug, Default)]
pub(super) struct Store {
    entries: Vec<Option<Entry>>,
    unused: Vec<Key>,
    /// Each slot's newest entry, which may have left.
    slots: Vec<Option<Key>>,
    newest: HashMap<NetId, Key>,
    shown: HashMap<NetId, Key>,
    /// How many of those are covered.
    covered: usize,
    /// By place, those whose cover has arrived, and neither their return nor their end.
    places: Vec<Option<Key>>,
}

/// What has arrived.
impl Store {
    pub(super) fn tracks_mut(&mut self) -> impl Iterator<Item = &mut Track> {
        self.entries.iter_mut().flatten().map(|entry| &mut entry.track)
    }

    pub(super) fn iter_held(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten().filter(|entry| entry.is_held())
    }

    /// The net id's last entry to arrive.
    pub(super) fn newest(&self, net_id: NetId) -> Option<Key> {
        self.newest.get(&net_id).copied()
    }

    pub(super) fn held(&self, net_id: NetId) -> Option<Key> {
        self.newest(net_id).filter(|&key| self[key].is_held())
    }

    /// The entry of a slot that a reliable record names, which therefore has to be occupied.
    pub(super) fn key(&self, slot: Slot) -> Decoded<Key> {
        let key = self.slots.get(slot.index()).copied().flatten();
        key.filter(|&key| self[key].is_held()).ok_or(EMPTY_SLOT)
    }

    pub(super) fn get(&self, slot: Slot) -> Option<&Entry> {
        Some(&self[self.key(slot).ok()?])
    }

    /// The entry that takes a slot's pose of `tick`. One that has left still takes those from before.
    #[inline]
    pub(super) fn posed_mut(&mut self, slot: Slot, tick: Tick) -> Option<&mut Entry> {
        let key = (*self.slots.get(slot.index())?)?;
        Some(&mut self[key]).filter(|entry| tick < entry.left_at)
    }

    pub(super) fn insert(&mut self, entry: Entry, carrier: Option<Slot>) -> Decoded<Key> {
        let (Entry { slot, net_id, .. }, carrier) = (&entry, carrier.map(|it| self.key(it)).transpose()?);
        // Otherwise a few bytes could make this table as large as it can ever be.
        ensure(slot.index() <= self.slots.len(), "an enter that skips unused slots")?;
        ensure(self.get(*slot).is_none(), "an enter into an occupied slot")?;
        ensure(self.held(*net_id).is_none(), "an enter of a net id that is held")?;
        let key = self.unused.pop().unwrap_or(Key(self.entries.len() as u32));
        self.entries.resize_with(self.entries.len().max(key.0 as usize + 1), || None);
        self.slots.resize(self.slots.len().max(slot.index() + 1), None);
        self.slots[slot.index()] = Some(key);
        self.newest.insert(*net_id, key);
        self.entries[key.0 as usize] = Some(Entry { shown_carrier: carrier, ..entry });
        self.set_carrier(key, carrier).map(|()| key)
    }

    pub(super) fn carrier_of(&self, entry: &Entry) -> Option<&Entry> {
        Some(&self[entry.carrier?])
    }

    /// The tracks of an entry and of the carriers above it.
    pub(super) fn tracks<'a>(&'a self, first: Option<&'a Entry>) -> impl Iterator<Item = &'a Track> + Clone {
        std::iter::successors(first, |entry| self.carrier_of(entry)).map(|entry| &entry.track)
    }

    pub(super) fn set_carrier(&mut self, key: Key, carrier: Option<Key>) -> Decoded<()> {
        // Only an entity with passengers can be above its new carrier, so others skip the climb.
        let has_passengers = self[key].passengers > 0;
        let mut chain = std::iter::successors(carrier, |&it| self[it].carrier.filter(|_| has_passengers));
        ensure(chain.all(|above| above != key), "a passenger that rides itself")?;
        carrier.into_iter().for_each(|carrier| self[carrier].passengers += 1);
        let former = std::mem::replace(&mut self[key].carrier, carrier);
        former.into_iter().for_each(|former| self[former].passengers -= 1);
        Ok(())
    }

    /// Frees the entry's slot. It keeps its carrier to be drawn on, so it has to be removed before that is.
    pub(super) fn release(&mut self, key: Key, tick: Tick) -> Decoded<()> {
        ensure(self[key].passengers == 0, "a carrier that leaves before its passengers")?;
        self[key].left_at = tick;
        self[key].carrier.into_iter().for_each(|carrier| self[carrier].passengers -= 1);
        Ok(())
    }

    /// Releases an entry into the lowest free place.
    pub(super) fn cover(&mut self, key: Key, tick: Tick) -> Decoded<()> {
        let place = self.places.iter().position(Option::is_none).unwrap_or(self.places.len());
        ensure(place < MAX_COVERED, "too many covered replicas")?;
        self.release(key, tick)?;
        self.places.resize(self.places.len().max(place + 1), None);
        self.places[place] = Some(key);
        Ok(())
    }

    pub(super) fn place_of(&self, net_id: NetId) -> Option<u8> {
        let key = self.newest(net_id).filter(|&key| !self[key].is_held())?;
        self.places.iter().position(|&it| it == Some(key)).map(|place| place as u8)
    }

    pub(super) fn take_covered(&mut self, place: u8) -> Decoded<Key> {
        let key = self.places.get_mut(usize::from(place)).and_then(Option::take);
        key.ok_or(DecodeError::Senseless("a record about an empty place"))
    }

    /// The entities that are held, in an order in which they could have left.
    pub(super) fn passengers_first(mut self) -> impl Iterator<Item = NetId> {
        let is_free = |key: &Key| self[*key].is_held() && self[*key].passengers == 0;
        let mut ready: Vec<_> = self.slots.iter().rev().flatten().copied().filter(is_free).collect();
        std::iter::from_fn(move || {
            let key = ready.pop()?;
            self.release(key, Tick::ZERO).ok()?;
            ready.extend(self[key].carrier.filter(|&carrier| self[carrier].passengers == 0));
            Some(self[key].net_id)
        })
    }
}

/// What the game sees.
impl Store {
    pub(super) fn len(&self) -> usize {
        self.shown.len() - self.covered
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten().filter(|entry| entry.is_shown && !entry.is_covered)
    }

    pub(super) fn iter_covered(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten().filter(|entry| entry.is_covered)
    }

    pub(super) fn find(&self, net_id: NetId) -> Option<&Entry> {
        Some(&self[*self.shown.get(&net_id)?])
    }

    /// An entity's replica, or else the one that it is about to have.
    pub(super) fn find_or_coming(&self, net_id: NetId) -> Option<&Entry> {
        self.find(net_id).or_else(|| Some(&self[self.newest(net_id)?]))
    }

    pub(super) fn shown_carrier_of(&self, entry: &Entry) -> Option<&Entry> {
        Some(&self[entry.shown_carrier?])
    }

    pub(super) fn find_mut(&mut self, net_id: NetId) -> Option<&mut Entry> {
        let key = *self.shown.get(&net_id)?;
        Some(&mut self[key])
    }

    pub(super) fn show(&mut self, key: Key) {
        self[key].is_shown = true;
        self.shown.insert(self[key].net_id, key);
    }

    /// A passenger is given a track `in_world`, which late poses must not reach.
    pub(super) fn show_covered(&mut self, key: Key, in_world: Option<Track>) {
        if let Some(track) = in_world {
            let slot = self[key].slot;
            self.slots[slot.index()].take_if(|it| *it == key);
            self[key].track = track;
        }
        let entry = &mut self[key];
        (entry.is_covered, entry.carrier, entry.shown_carrier) = (true, None, None);
        self.covered += 1;
    }

    /// Shows an entry in place of the covered one of its net id, and returns the values that that had.
    pub(super) fn show_returned(&mut self, key: Key) -> Values {
        let former = self.shown[&self[key].net_id];
        let values = std::mem::take(&mut self[former].shown);
        self.remove(former);
        self.show(key);
        values
    }

    pub(super) fn show_carrier(&mut self, key: Key, carrier: Option<NetId>) {
        self[key].shown_carrier = carrier.and_then(|carrier| self.shown.get(&carrier).copied());
    }

    /// Ends an entry that has been released.
    pub(super) fn remove(&mut self, key: Key) {
        let Entry { net_id, slot, is_covered, .. } = self[key];
        self.covered -= usize::from(is_covered);
        self.shown.remove(&net_id);
        if self.newest(net_id) == Some(key) {
            self.newest.remove(&net_id);
        }
        self.slots[slot.index()].take_if(|it| *it == key);
        self.entries[key.0 as usize] = None;
        self.unused.push(key);
    }
}

impl Index<Key> for Store {
    type Output = Entry;

    #[inline]
    fn index(&self, key: Key) -> &Entry {
        self.entries[key.0 as usize].as_ref().expect("nothing names an entry after its leave is shown")
    }
}

impl IndexMut<Key> for Store {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut Entry {
        self.entries[key.0 as usize].as_mut().expect("nothing names an entry after its leave is shown")
    }
}
