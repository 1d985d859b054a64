//! Keeping a worker's checkpoint on another, its *backup*.
//!
//! What comes, goes or changes who may see it is sent on that tick, so the checkpoint always has the right entities.
//! Everything else takes turns, a slice on each tick.

use std::collections::VecDeque;
use std::hash::{BuildHasher, DefaultHasher, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::config::MeshConfig;
use crate::id::NodeId;
use crate::message::{Checkpoint, Item, Mail, RowKey, append};
use crate::peers::{MailId, Peers};

/// In seconds. With the time that it takes to replace a silent backup, it stays within a second.
const PERIOD: f64 = 0.7;

/// For so many periods, a backup is changed only if it fails. That bounds what a flapping one costs.
const TENURE: u64 = 15;

/// What the backup has in a row.
#[derive(Debug)]
struct Kept {
    digest: u64,
    /// Tells it from an earlier row of that key.
    serial: usize,
}

#[derive(Debug, Default)]
pub(super) struct Checkpointer {
    is_on: bool,
    backup: Option<NodeId>,
    /// The tick from which a better one may replace it.
    replaceable_at: u64,
    /// Whether the backup has been sent nothing yet.
    is_new: bool,
    kept: FxHashMap<RowKey, Kept>,
    next_serial: usize,
    wards: Vec<NodeId>,
    slices: Vec<Vec<(Item, usize)>>,
    sliced_at: u64,
    rows: Vec<(RowKey, Option<Vec<u8>>)>,
    scratch: Vec<u8>,
    /// What has been sent, each with the newest tick that the backup is up to date with once it has that.
    unconfirmed: VecDeque<(MailId, u64)>,
    /// The newest tick that a backup has been up to date with.
    safe_tick: Option<u64>,
    /// Mail that promises that a tick is safe.
    promises: VecDeque<(u64, NodeId, Mail)>,
    pub(super) bytes_sent: u64,
}

impl Checkpointer {
    pub(super) fn new(config: &MeshConfig) -> Self {
        let slices = vec![Vec::new(); ((PERIOD * f64::from(config.engine.tick_rate)) as usize).max(1)];
        Self { is_on: config.checkpoints, slices, ..Self::default() }
    }

    pub(super) fn footprint(&self) -> usize {
        self.kept.keys().filter(|key| !matches!(key, RowKey::Receipts | RowKey::Heritage)).count()
            + self.promises.len()
    }

    /// Whether the worker's death would no longer undo what it did in this tick.
    pub(super) fn is_safe(&self, tick: u64) -> bool {
        self.safe_tick >= Some(tick)
    }

    pub(super) fn has_promises(&self) -> bool {
        !self.promises.is_empty()
    }

    /// Posts mail once `tick`, which is this one, is safe.
    pub(super) fn promise(&mut self, tick: u64, to: NodeId, mail: Mail) {
        self.promises.push_back((tick, to, mail));
    }

    /// Takes the checkpoint back, and keeps none from now on.
    pub(super) fn stop(&mut self, peers: &mut Peers) {
        self.is_on = false;
        self.backup.take().into_iter().for_each(|backup| _ = peers.post(backup, Mail::Discard(u64::MAX)));
        (self.kept, self.unconfirmed) = Default::default();
    }

    /// Begins a tick's rows, for a new backup if the last has gone or fallen silent. Returns whether all rows are to be
    /// put, or `None` if none is.
    pub(super) fn begin(&mut self, tick: u64, peers: &Peers) -> Option<bool> {
        let backup = self.backup.filter(|&backup| peers.takes_mail(backup) && !peers.is_overrun(backup));
        // A backup that is gone would seem to have everything.
        while let Some((_, tick)) =
            self.unconfirmed.pop_front_if(|(mail, _)| backup.is_some() && peers.has_delivered(*mail))
        {
            self.safe_tick = Some(tick);
        }
        // Each prefers the next in a ring, so that each is one backup.
        let mut others = if self.is_on { peers.other_workers() } else { Vec::new() };
        let incumbent = backup.filter(|_| tick < self.replaceable_at);
        others.sort_by_key(|&worker| (Some(worker) != incumbent, worker < peers.id()));
        let willing = others.iter().copied().find(|&worker| peers.takes_handovers(worker));
        let next = willing.or_else(|| others.into_iter().find(|&it| peers.is_responsive(it))).or(backup);
        let next = next.filter(|&worker| !peers.is_overrun(worker));
        if next != self.backup {
            if let Some(former) = std::mem::replace(&mut self.backup, next) {
                self.promise(tick, former, Mail::Discard(tick));
                self.replaceable_at = tick + TENURE * self.slices.len() as u64;
            }
            (self.is_new, self.kept, self.unconfirmed) = (true, FxHashMap::default(), VecDeque::new());
            self.slices.iter_mut().for_each(Vec::clear);
            self.rows.clear();
        }
        self.backup.map(|_| self.is_new)
    }

    /// The items whose turn it is.
    pub(super) fn slice(&mut self, tick: u64) -> Vec<Item> {
        let (count, mut items) = (self.slices.len() as u64, Vec::new());
        let first = (std::mem::replace(&mut self.sliced_at, tick) + 1).max((tick + 1).saturating_sub(count));
        for tick in first..=tick {
            let slice = &mut self.slices[(tick % count) as usize];
            slice
                .retain(|&(item, serial)| self.kept.get(&key_of(item)).is_some_and(|it| it.serial == serial));
            items.extend(slice.iter().map(|&(item, _)| item));
        }
        items
    }

    /// Sets a row. One that the backup has already costs no bytes.
    pub(super) fn put(&mut self, key: RowKey, value: &impl Serialize) {
        self.scratch.clear();
        self.scratch = append(value, std::mem::take(&mut self.scratch));
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.scratch);
        let kept = self.kept.entry(key).or_insert_with(|| {
            let (serial, count) = (self.next_serial, self.slices.len());
            if let Some(item) = item_of(key) {
                // By its id alone, since taking turns would tell of what is hidden.
                self.slices[FxBuildHasher.hash_one(item) as usize % count].push((item, serial));
                self.next_serial += 1;
            }
            Kept { digest: !hasher.finish(), serial }
        });
        if std::mem::replace(&mut kept.digest, hasher.finish()) != kept.digest {
            self.bytes_sent += self.scratch.len() as u64 + ROW_OVERHEAD;
            self.rows.push((key, Some(self.scratch.clone())));
        }
    }

    pub(super) fn remove(&mut self, item: Item) {
        let login = if let Item::Player(player) = item { Some(RowKey::Login(player)) } else { None };
        login.into_iter().chain([key_of(item)]).for_each(|key| self.remove_row(key));
    }

    /// A ward doesn't change while it is one, so it is put only once.
    pub(super) fn set_wards(&mut self, wards: &[(NodeId, impl Serialize)]) {
        let former = std::mem::replace(&mut self.wards, wards.iter().map(|&(worker, _)| worker).collect());
        for worker in former.into_iter().filter(|&worker| wards.iter().all(|ward| ward.0 != worker)) {
            self.remove_row(RowKey::Ward(worker));
        }
        for (worker, ward) in wards {
            if self.backup != Some(*worker) && !self.kept.contains_key(&RowKey::Ward(*worker)) {
                self.put(RowKey::Ward(*worker), ward);
            }
        }
    }

    fn remove_row(&mut self, key: RowKey) {
        if self.kept.remove(&key).is_some() {
            self.bytes_sent += ROW_OVERHEAD;
            self.rows.push((key, None));
        }
    }

    /// Sends the tick's rows, and then the mail whose promises hold.
    pub(super) fn send(&mut self, tick: u64, peers: &mut Peers) {
        // A promise takes as long with rows as without, or it would tell of what is hidden.
        let is_promised = self.promises.back().is_some_and(|promise| promise.0 == tick);
        let is_sent = self.is_new || is_promised || !self.rows.is_empty();
        match (self.backup, self.unconfirmed.back_mut()) {
            (Some(backup), _) if is_sent => {
                let (is_whole, rows) = (std::mem::take(&mut self.is_new), std::mem::take(&mut self.rows));
                let mail = peers.post(backup, Mail::Checkpoint(Checkpoint { tick, is_whole, rows }));
                self.unconfirmed.push_back((mail, tick));
            }
            (Some(_), Some((_, newest))) => *newest = tick,
            (None, _) if self.is_on => {}
            _ => self.safe_tick = Some(tick),
        }
        let is_alone = !peers.other_workers().into_iter().any(|worker| peers.takes_mail(worker));
        let safe_tick = if is_alone { Some(tick) } else { self.safe_tick };
        while let Some((_, to, mail)) = self.promises.pop_front_if(|(tick, ..)| Some(*tick) <= safe_tick) {
            peers.post(to, mail);
        }
    }
}

/// The most that a row's key and length usually take.
const ROW_OVERHEAD: u64 = 10;

fn key_of(item: Item) -> RowKey {
    match item {
        Item::Entity(net_id) => RowKey::Entity(net_id),
        Item::Player(player) => RowKey::Player(player),
    }
}

fn item_of(key: RowKey) -> Option<Item> {
    match key {
        RowKey::Entity(net_id) => Some(Item::Entity(net_id)),
        RowKey::Player(player) => Some(Item::Player(player)),
        _ => None,
    }
}
