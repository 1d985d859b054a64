//! Resolving references. One reads as its target's net id for just as long as the game has a replica of that.
//!
//! The server lists only the targets that the client holds. But a byte budget can delay a list, and an entity is shown
//! later than it arrives.

use std::collections::BTreeSet;

use super::Change;
use super::store::Store;
use super::values::{StoredComponent, Values};
use crate::ids::NetId;

/// A replica, or `None` for the world's state.
type Referrer = Option<NetId>;

#[derive(Debug, Default)]
pub(super) struct Resolver {
    /// Those that are shown, and have references.
    referrers: BTreeSet<Referrer>,
    /// The components that read differently since the last [`resolve`](Self::resolve).
    changed: BTreeSet<(Referrer, u8)>,
}

impl Resolver {
    /// Notes values that have just been shown.
    pub(super) fn follow(&mut self, referrer: Referrer, values: &Values) {
        if values.has_references() {
            self.referrers.insert(referrer);
        }
    }

    /// Fills in a component of which only the targets have changed, and notes if it then differs from the one `shown`.
    pub(super) fn compare(
        &mut self,
        referrer: Referrer,
        shown: &Values,
        new: &mut StoredComponent,
        store: &Store,
    ) {
        new.resolve(|target| store.find(target).is_some());
        if shown.component(new.key).is_none_or(|old| old.bytes != new.bytes) {
            self.changed.insert((referrer, new.key));
        }
    }

    /// Call it after showing `changes[first..]`. It adds a change for each component that those don't account for.
    pub(super) fn resolve(
        &mut self,
        store: &mut Store,
        state: &mut Values,
        changes: &mut Vec<Change>,
        first: usize,
    ) {
        self.referrers.retain(|&referrer| {
            let Some(values) = shown(referrer, store, state) else { return false };
            let mut values = std::mem::take(values);
            values.resolve(
                |target| store.find(target).is_some(),
                |key| _ = self.changed.insert((referrer, key)),
            );
            shown(referrer, store, state).is_some_and(|place| {
                *place = values;
                place.has_references()
            })
        });
        if self.changed.is_empty() {
            return;
        }
        for change in &changes[first..] {
            let (referrer, keys) = match *change {
                Change::Entered { net_id, .. } | Change::Left { net_id, .. } => (Some(net_id), [0, u8::MAX]),
                Change::Component { net_id, key, .. } => (Some(net_id), [key; 2]),
                Change::State { key, .. } => (None, [key; 2]),
                _ => continue,
            };
            self.changed.extract_if((referrer, keys[0])..=(referrer, keys[1]), |_| true).for_each(drop);
        }
        let changed = std::mem::take(&mut self.changed).into_iter();
        changes.extend(changed.map(|(referrer, key)| Change::of_component(referrer, key, false)));
    }
}

fn shown<'a>(referrer: Referrer, store: &'a mut Store, state: &'a mut Values) -> Option<&'a mut Values> {
    referrer.map_or(Some(state), |net_id| Some(&mut store.find_mut(net_id)?.shown))
}
