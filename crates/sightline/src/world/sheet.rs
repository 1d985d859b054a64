//! Keyed values that remember what they were at the last tick, so that a viewer can be sent the
//! difference between what it was allowed to know then and what it is allowed to know now.

use crate::audience::Audience;
use crate::time::Tick;

#[derive(Clone, Debug, Default)]
pub(crate) struct Version<V> {
    pub(crate) value: V,
    /// `None` while the entry doesn't exist.
    pub(crate) audience: Option<Audience>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entry<V> {
    pub(crate) key: u32,
    pub(crate) now: Version<V>,
    /// When its value last changed.
    pub(crate) changed_at: Tick,
    /// Its version at the last tick, if `written`. Otherwise a buffer for the next write to reuse.
    before: Version<V>,
    written: bool,
}

impl<V> Entry<V> {
    pub(crate) fn before(&self) -> &Version<V> {
        if self.written { &self.before } else { &self.now }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sheet<V> {
    /// Sorted by key.
    entries: Vec<Entry<V>>,
    /// The keys written in this tick. Sorted.
    written: Vec<u32>,
}

impl<V: Clone + Default> Sheet<V> {
    /// Includes those removed in this tick.
    pub(crate) fn entries(&self) -> &[Entry<V>] {
        &self.entries
    }

    /// Either all entries or those written in this tick, in order of key.
    #[inline]
    pub(crate) fn visit(&self, all: bool, mut visit: impl FnMut(&Entry<V>)) {
        if all {
            self.entries.iter().for_each(visit);
        } else {
            let written = self.written.iter().filter_map(|&key| self.find(key).ok());
            written.for_each(|at| visit(&self.entries[at]));
        }
    }

    pub(crate) fn is_written(&self) -> bool {
        !self.written.is_empty()
    }

    pub(super) fn get(&self, key: u32) -> Option<&Version<V>> {
        Some(&self.entries[self.find(key).ok()?].now).filter(|version| version.audience.is_some())
    }

    pub(crate) fn audience(&self, key: u32) -> Option<Audience> {
        self.get(key)?.audience
    }

    /// The entry to write to. A new one doesn't exist until it is given an audience.
    pub(super) fn write(&mut self, key: u32) -> &mut Version<V> {
        let at = self.find(key).unwrap_or_else(|at| {
            self.entries.insert(at, Entry { key, ..Entry::default() });
            at
        });
        let entry = &mut self.entries[at];
        if !std::mem::replace(&mut entry.written, true) {
            entry.before.value.clone_from(&entry.now.value);
            entry.before.audience = entry.now.audience;
            self.written.insert(self.written.partition_point(|&other| other < key), key);
        }
        &mut entry.now
    }

    /// Sets `changed_at` on the entries written in this tick whose value `differs` from what it was.
    pub(super) fn stamp(&mut self, tick: Tick, differs: impl Fn(&V, &V) -> bool) {
        for key in &self.written {
            let Ok(at) = self.find(*key) else { continue };
            let Entry { before, now, changed_at, .. } = &mut self.entries[at];
            if before.audience.is_none() || differs(&before.value, &now.value) {
                *changed_at = tick;
            }
        }
    }

    /// Ends a tick.
    pub(super) fn finish(&mut self) {
        if self.is_written() {
            self.written.clear();
            self.entries.retain_mut(|entry| {
                entry.written = false;
                entry.now.audience.is_some()
            });
        }
    }

    fn find(&self, key: u32) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&key, |entry| entry.key)
    }
}
