//! The members of each party, guild, fight and player's possessions.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::ids::Row;

/// Sorted lists of rows. An empty group has no entry.
#[derive(Debug)]
pub(crate) struct Groups<K>(HashMap<K, Vec<Row>>);

impl<K> Default for Groups<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Copy + Eq + Hash> Groups<K> {
    pub(crate) fn members(&self, group: K) -> &[Row] {
        self.0.get(&group).map_or(&[], Vec::as_slice)
    }

    pub(super) fn insert(&mut self, group: K, row: Row) {
        let members = self.0.entry(group).or_default();
        if let Err(at) = members.binary_search(&row) {
            members.insert(at, row);
        }
    }

    pub(super) fn remove(&mut self, group: K, row: Row) {
        let Some(members) = self.0.get_mut(&group) else { return };
        if let Ok(at) = members.binary_search(&row) {
            members.remove(at);
        }
        if members.is_empty() {
            self.0.remove(&group);
        }
    }

    pub(super) fn transfer(&mut self, row: Row, from: Option<K>, to: Option<K>) {
        if from != to {
            from.into_iter().for_each(|group| self.remove(group, row));
            to.into_iter().for_each(|group| self.insert(group, row));
        }
    }

    pub(super) fn dissolve(&mut self, group: K) -> Vec<Row> {
        self.0.remove(&group).unwrap_or_default()
    }
}
