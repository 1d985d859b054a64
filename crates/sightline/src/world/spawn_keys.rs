//! The entities that have lately been spawned with an input's key.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::ids::Entity;
use crate::input_key::{InputKey, Source};
use crate::time::Tick;

/// For at least how many seconds a key is kept. No client waits for longer.
const MEMORY: u64 = 3;

/// An input's key, and how many entities were spawned with it before. That counts hidden ones, so no client learns it.
pub(crate) type SpawnKey = (InputKey, u32);

#[derive(Debug, Default)]
pub(crate) struct SpawnKeys {
    /// Each with its first tick.
    by_key: BTreeMap<SpawnKey, (Entity, Tick)>,
    by_entity: HashMap<Entity, (SpawnKey, Tick)>,
}

impl SpawnKeys {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_entity.is_empty()
    }

    pub(crate) fn of(&self, entity: Entity) -> Option<(SpawnKey, Tick)> {
        self.by_entity.get(&entity).copied()
    }

    /// Those of a client's inputs from `first` to `last`, each with its first tick.
    pub(crate) fn between(
        &self,
        source: Source,
        first: u64,
        last: u64,
    ) -> impl Iterator<Item = (Entity, Tick)> {
        let key = |number| InputKey { source, number };
        self.by_key.range((key(first), 0)..=(key(last), u32::MAX)).map(|(_, &spawned)| spawned)
    }

    /// What the next entity with an input's key gets.
    pub(super) fn next(&self, key: InputKey) -> SpawnKey {
        let last = self.by_key.range((key, 0)..=(key, u32::MAX)).next_back();
        (key, last.map_or(0, |(&(_, index), _)| index.saturating_add(1)))
    }

    /// Does nothing for an entity that has a key.
    pub(super) fn insert(&mut self, key: SpawnKey, entity: Entity, tick: Tick) {
        if self.by_entity.try_insert(entity, (key, tick)).is_ok() {
            self.by_key.insert(key, (entity, tick));
        }
    }

    pub(super) fn commit(&mut self, tick: Tick, tick_rate: u32) {
        if !self.is_empty() && tick.0.is_multiple_of(tick_rate.into()) {
            let oldest = tick.back(MEMORY * u64::from(tick_rate));
            self.by_key.retain(|_, &mut (_, since)| since >= oldest);
            self.by_entity.retain(|_, &mut (_, since)| since >= oldest);
        }
    }
}
