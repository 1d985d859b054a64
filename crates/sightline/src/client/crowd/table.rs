//! The figures, in one run of memory and by net id.

use hashbrown::HashMap;

use super::entry::Entry;
use crate::ids::NetId;

#[derive(Debug, Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    by_net_id: HashMap<NetId, u32>,
}

impl Table {
    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    #[inline]
    pub(super) fn get(&self, net_id: NetId) -> Option<&Entry> {
        Some(&self.entries[*self.by_net_id.get(&net_id)? as usize])
    }

    #[inline]
    pub(super) fn get_mut(&mut self, net_id: NetId) -> Option<&mut Entry> {
        Some(&mut self.entries[*self.by_net_id.get(&net_id)? as usize])
    }

    /// Its net id is new.
    pub(super) fn insert(&mut self, entry: Entry) -> &mut Entry {
        self.by_net_id.insert(entry.net_id(), self.entries.len() as u32);
        self.entries.push_mut(entry)
    }

    pub(super) fn remove_where(&mut self, is_removed: impl Fn(&Entry) -> bool) {
        for at in (0..self.entries.len()).rev() {
            if is_removed(&self.entries[at]) {
                self.by_net_id.remove(&self.entries.swap_remove(at).net_id());
                self.by_net_id.extend(self.entries.get(at).map(|moved| (moved.net_id(), at as u32)));
            }
        }
    }
}
