//! Other workers' checkpoints, and what is left of a worker that has died.
//!
//! The checkpoint of a silent worker is its backup's *ward*, and goes whole into the backup's own. So it outlasts a
//! backup that dies before it has restored it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sightline::copy::ViewLog;

use crate::id::NodeId;
use crate::message::{Checkpoint, Handover, Heritage, Item, PackedEntity, PackedPlayer, RowKey, Stamp};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Kept {
    first_tick: u64,
    last_tick: u64,
    rows: FxHashMap<RowKey, Vec<u8>>,
    /// Of one that was found in another's checkpoint, the last tick that its worker was known to run then.
    #[serde(skip)]
    silent_from: Option<u64>,
}

/// The checkpoints that this worker keeps for others.
#[derive(Debug, Default)]
pub(super) struct Backups(BTreeMap<NodeId, Kept>);

impl Backups {
    pub(super) fn footprint(&self) -> usize {
        let keys = self.0.values().flat_map(|kept| kept.rows.keys());
        keys.filter(|key| !matches!(key, RowKey::Receipts | RowKey::Heritage)).count()
    }

    pub(super) fn receive(&mut self, from: NodeId, Checkpoint { tick, is_whole, rows }: Checkpoint) {
        if is_whole {
            let rows = FxHashMap::default();
            self.0.insert(from, Kept { first_tick: tick, last_tick: tick, rows, silent_from: None });
        }
        let Some(kept) = self.0.get_mut(&from) else { return };
        kept.last_tick = tick;
        for (key, bytes) in rows {
            match bytes {
                Some(bytes) => kept.rows.insert(key, bytes),
                None => kept.rows.remove(&key),
            };
        }
    }

    pub(super) fn discard(&mut self, from: NodeId, before: u64) {
        self.0.retain(|&worker, kept| worker != from || kept.first_tick >= before);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (NodeId, &Kept)> {
        self.0.iter().map(|(&worker, kept)| (worker, kept))
    }

    /// `is_wanted` is given each worker, and for a ward the tick from which it was silent.
    pub(super) fn retain(&mut self, is_wanted: impl Fn(NodeId, Option<u64>) -> bool) {
        self.0.retain(|&worker, kept| is_wanted(worker, kept.silent_from));
    }

    /// Takes over the wards of a worker that has gone, and returns whose they are.
    pub(super) fn inherit_wards(&mut self, from: NodeId) -> Vec<NodeId> {
        let Some(Kept { rows, .. }) = self.0.get(&from) else { return Vec::new() };
        let ward = |&key: &RowKey| match key {
            RowKey::Ward(worker) => Some((worker, decode::<(u64, Kept)>(rows, key)?)),
            _ => None,
        };
        let mut wards = Vec::from_iter(rows.keys().filter_map(ward));
        wards.retain(|(worker, (_, ward))| {
            self.0.get(worker).is_none_or(|own| own.last_tick < ward.last_tick)
        });
        let workers = wards.iter().map(|&(worker, _)| worker).collect();
        self.0.extend(
            wards
                .into_iter()
                .map(|(worker, (tick, kept))| (worker, Kept { silent_from: Some(tick), ..kept })),
        );
        workers
    }

    /// Opens the checkpoint of a worker that has gone, if it is here.
    pub(super) fn open(&self, worker: NodeId) -> Option<Estate> {
        let &Kept { last_tick, ref rows, .. } = self.0.get(&worker)?;
        let (mut keys, mut goods) = (Vec::from_iter(rows.keys().copied()), Handover::default());
        keys.sort_unstable();
        for key in keys {
            match key {
                RowKey::Entity(_) => goods.entities.extend(decode::<PackedEntity>(rows, key)),
                RowKey::Player(player) => {
                    let (state, login) = (decode(rows, key), decode(rows, RowKey::Login(player)));
                    let packed = |(state, login)| PackedPlayer { state, login, view: ViewLog::default() };
                    goods.players.extend(state.zip(login).map(packed));
                }
                _ => {}
            }
        }
        let heritage = decode(rows, RowKey::Heritage).unwrap_or_default();
        let receipts = decode(rows, RowKey::Receipts).unwrap_or_default();
        Some(Estate { worker, goods, checkpoint: Some(Provenance { last_tick, receipts, heritage }) })
    }
}

/// What a checkpoint has beside entities and players.
#[derive(Debug)]
pub(super) struct Provenance {
    pub(super) last_tick: u64,
    pub(super) receipts: Vec<(Item, Stamp)>,
    pub(super) heritage: Heritage,
}

/// What this worker may have to bring back because another has gone: that one's checkpoint, or else its own handovers
/// that were on their way there.
#[derive(Debug)]
pub(super) struct Estate {
    pub(super) worker: NodeId,
    pub(super) goods: Handover,
    pub(super) checkpoint: Option<Provenance>,
}

impl Estate {
    /// Every stamp that it knows to have been used.
    pub(super) fn stamps(&self) -> impl Iterator<Item = (Item, Stamp)> {
        self.goods.items().chain(self.checkpoint.iter().flat_map(|it| it.receipts.iter().copied()))
    }
}

/// Puts carriers before their passengers, and leaves out those whose carriers are missing.
pub(super) fn in_order_of_boarding(mut waiting: Vec<PackedEntity>) -> Vec<PackedEntity> {
    let (mut ordered, mut placed) = (Vec::new(), FxHashSet::default());
    loop {
        let before = ordered.len();
        ordered.extend(waiting.extract_if(.., |PackedEntity { snapshot, .. }| {
            snapshot.carrier().is_none_or(|carrier| placed.contains(&carrier))
                && placed.insert(snapshot.net_id())
        }));
        if ordered.len() == before {
            return ordered;
        }
    }
}

fn decode<T: DeserializeOwned>(rows: &FxHashMap<RowKey, Vec<u8>>, key: RowKey) -> Option<T> {
    postcard::from_bytes(rows.get(&key)?).ok()
}
