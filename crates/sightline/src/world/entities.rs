//! Which entities exist, and the three identifiers of each: its row, its handle and its net id.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::net_ids::NetIdSequence;
use crate::error::{Error, Result};
use crate::ids::{Entity, NetId, Row};
use crate::simd::prefetch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Alive,
    /// Despawned in this tick. Viewers still refer to its row, which is reused only after the tick.
    Despawned,
    Free,
}

#[derive(Clone, Copy, Debug)]
struct Identifiers {
    net_id: NetId,
    generation: u32,
    status: Status,
}

const UNUSED: Identifiers = Identifiers { net_id: NetId::FIRST, generation: 0, status: Status::Free };

#[derive(Debug)]
pub(crate) struct Entities {
    /// By row. The first is [`Row::VACANT`]'s.
    ids: Vec<Identifiers>,
    /// The living. Their net ids are in `ids` alone.
    by_net_id: HashTable<Row>,
    hasher: DefaultHashBuilder,
    fresh_net_ids: NetIdSequence,
    /// In the order in which they were despawned in this tick.
    despawned: Vec<Row>,
    free: Vec<Row>,
}

impl Entities {
    pub(super) fn new(net_id_seed: u32) -> Self {
        let fresh_net_ids = NetIdSequence::new(net_id_seed);
        let (by_net_id, hasher, despawned, free) = Default::default();
        Self { ids: vec![UNUSED], by_net_id, hasher, fresh_net_ids, despawned, free }
    }

    pub(super) fn len(&self) -> usize {
        self.by_net_id.len()
    }

    /// How many rows have ever been needed.
    pub(crate) fn rows(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn living(&self) -> impl Iterator<Item = Row> {
        (0..self.ids.len() as u32).map(Row).filter(|&row| self.is_alive(row))
    }

    pub(super) fn despawned(&self) -> &[Row] {
        &self.despawned
    }

    pub(crate) fn is_alive(&self, row: Row) -> bool {
        self.ids[row.index()].status == Status::Alive
    }

    #[inline]
    pub(super) fn row(&self, entity: Entity) -> Result<Row> {
        match self.last_row(entity) {
            Some(row) if self.is_alive(row) => Ok(row),
            _ => Err(Error::StaleEntity(entity)),
        }
    }

    /// The row of an entity that is alive, or was despawned in this tick.
    #[inline]
    pub(crate) fn last_row(&self, entity: Entity) -> Option<Row> {
        let ids = self.ids.get(entity.row().index())?;
        (ids.generation == entity.generation && ids.status != Status::Free).then_some(entity.row())
    }

    pub(super) fn handle(&self, row: Row) -> Entity {
        Entity { index: row.0, generation: self.ids[row.index()].generation }
    }

    pub(super) fn net_id(&self, row: Row) -> NetId {
        self.ids[row.index()].net_id
    }

    pub(super) fn find(&self, net_id: NetId) -> Result<Row> {
        let row = self.by_net_id.find(self.hasher.hash_one(net_id), |&row| self.net_id(row) == net_id);
        row.copied().ok_or(Error::UnknownNetId(net_id))
    }

    pub(crate) fn prefetch(&self, row: Row) {
        prefetch(&self.ids[row.index()]);
    }

    pub(super) fn assign_net_ids_from(&mut self, first: NetId) {
        self.fresh_net_ids.first = first.get();
    }

    pub(super) fn spawn(&mut self, net_id: Option<NetId>) -> Result<Row> {
        let net_id = match net_id {
            Some(net_id) if self.find(net_id).is_ok() => return Err(Error::NetIdInUse(net_id)),
            Some(net_id) => net_id,
            None => loop {
                let net_id = self.fresh_net_ids.next();
                if let Some(net_id) = net_id.filter(|&net_id| self.find(net_id).is_err()) {
                    break net_id;
                }
            },
        };
        let row = self.free.pop().unwrap_or_else(|| {
            self.ids.push(UNUSED);
            Row(self.ids.len() as u32 - 1)
        });
        let ids = &mut self.ids[row.index()];
        *ids = Identifiers { net_id, generation: ids.generation + 1, status: Status::Alive };
        let hash = |row: &Row| self.hasher.hash_one(self.ids[row.index()].net_id);
        self.by_net_id.insert_unique(hash(&row), row, hash);
        Ok(row)
    }

    pub(super) fn despawn(&mut self, row: Row) {
        self.by_net_id
            .find_entry(self.hasher.hash_one(self.net_id(row)), |&it| it == row)
            .expect("it is alive")
            .remove();
        self.ids[row.index()].status = Status::Despawned;
        self.despawned.push(row);
    }

    /// Frees the rows that no viewer refers to any more.
    pub(super) fn finish(&mut self) {
        for row in self.despawned.drain(..) {
            self.ids[row.index()].status = Status::Free;
            // A row out of generations is abandoned, so that no handle ever comes back to life.
            self.free.extend((self.ids[row.index()].generation < u32::MAX).then_some(row));
        }
    }
}
