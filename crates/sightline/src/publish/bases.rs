//! The former values of large components, from which their changes are sent as patches.
//!
//! A viewer whose changes wait keeps a share of the base that its client has. So however many changes merge, it gets one
//! patch, which depends on nothing but the two values. All who have the same base get the same bytes.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use crate::ids::Row;
use crate::time::Tick;
use crate::wire::Writer;
use crate::wire::component::Content;
use crate::wire::patch::{self, MIN_BASE_SIZE};
use crate::world::World;

/// A value that clients have.
#[derive(Debug, Default)]
pub(crate) struct Base {
    bytes: Vec<u8>,
    /// The first viewer to need one writes it.
    patch: RwLock<Patch>,
}

#[derive(Debug, Default)]
struct Patch {
    /// The tick and the address of the value that it leads to. No value changes while viewers are served.
    to: Option<(Tick, usize)>,
    bytes: Writer,
    is_shorter: bool,
}

impl Base {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives `write` the shortest way from this value to one that the world has at `tick`.
    pub(crate) fn deliver(&self, tick: Tick, now: &[u8], write: impl FnOnce(Content<'_>)) {
        if self.bytes.len() < MIN_BASE_SIZE {
            return write(Content::Whole(now));
        }
        let to = Some((tick, now.as_ptr().addr()));
        let deliver = |patch: &Patch| {
            write(if patch.is_shorter { Content::Patch(patch.bytes.written()) } else { Content::Whole(now) });
        };
        if let Some(patch) = self.patch.read().ok().filter(|patch| patch.to == to) {
            return deliver(&patch);
        }
        let patch = &mut *self.patch.write().unwrap_or_else(PoisonError::into_inner);
        if patch.to != to {
            (patch.is_shorter, patch.to) = (patch::write(&self.bytes, now, &mut patch.bytes), to);
        }
        deliver(patch);
    }
}

/// A component that has changed in this tick, and is or was large. It has no base if it was small.
pub(crate) type Rebased = (Row, u8, Option<Arc<Base>>);

#[derive(Debug, Default)]
pub(crate) struct Bases {
    /// Sorted, once the tick is published.
    changed: Vec<Rebased>,
    /// The present values of keepers, which viewers share for as long as their clients have them.
    kept: BTreeMap<(Row, u8), Arc<Base>>,
    /// Of earlier ticks, for their buffers.
    spare: Vec<Arc<Base>>,
}

impl Bases {
    /// An entity's changes of this tick, in order of key.
    pub(crate) fn of(&self, row: Row) -> impl Iterator<Item = &Rebased> {
        let first = self.changed.partition_point(|&(other, ..)| other < row);
        self.changed[first..].iter().take_while(move |&&(other, ..)| other == row)
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The present value of one of a keeper's components.
    pub(crate) fn kept(&self, keeper: Row, key: u8) -> &Arc<Base> {
        &self.kept[&(keeper, key)]
    }

    pub(super) fn begin(&mut self) {
        let bases = self.changed.drain(..).filter_map(|(.., base)| base);
        self.spare.extend(bases.filter(|base| Arc::strong_count(base) == 1));
    }

    /// Looks at an entity that has news.
    pub(super) fn add(&mut self, world: &World, row: Row) {
        if !self.kept.is_empty() && !world.entities.is_alive(row) {
            self.kept.extract_if((row, 0)..=(row, u8::MAX), |_, _| true).for_each(drop);
        }
        let Some(state) = world.states.get(row).filter(|state| state.components.is_written()) else { return };
        let is_keeper = world.keepers.get(row).is_some();
        state.components.visit(false, |entry| {
            let (key, has_changed) = (entry.key as u8, entry.changed_at == world.tick);
            let (before, now) = (&entry.before().value.bytes, &entry.now.value.bytes);
            if is_keeper && entry.now.audience.is_none() {
                self.kept.remove(&(row, key));
            } else if is_keeper && has_changed {
                let base = self.copy(now);
                self.kept.insert((row, key), base);
            } else if has_changed
                && !entry.now.value.latest_only
                && before.len().max(now.len()) >= MIN_BASE_SIZE
            {
                let base = (before.len() >= MIN_BASE_SIZE).then(|| self.copy(before));
                self.changed.push((row, key, base));
            }
        });
    }

    pub(super) fn end(&mut self) {
        self.changed.sort_unstable_by_key(|&(row, key, _)| (row, key));
    }

    fn copy(&mut self, bytes: &[u8]) -> Arc<Base> {
        let mut shared = self.spare.pop().unwrap_or_default();
        let base = Arc::get_mut(&mut shared).expect("nobody shares a spare");
        bytes.clone_into(&mut base.bytes);
        base.patch.get_mut().unwrap_or_else(PoisonError::into_inner).to = None;
        shared
    }
}
