//! Turns a tick's writes into entries for those who want them.

mod events;

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sightline::internal::{Ending, Guard};
use sightline::{Entity, NetId, World};

use super::Shard;
use super::history::Continuity;
use super::record::Record;
use super::shard::family_of;
use super::subscribers::{GATEWAYS, Mask, Subscribers};
use crate::message::{Bequest, Entry, Stamp, Subject};
use crate::mirror::Mirror;
use crate::{MeshConfig, NodeId, Result};

/// What an entity's next worker needs to carry on its feed without a seam.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Legacy {
    pub(super) stamp: Stamp,
    jumps: u32,
    holders: Vec<NodeId>,
    marker_holders: Vec<NodeId>,
}

#[derive(Clone, Copy, Debug)]
struct Ended {
    life: u64,
    holders: Mask,
    marker_holders: Mask,
}

#[derive(Debug)]
pub(super) struct Feed {
    pub(super) subscribers: Subscribers,
    records: FxHashMap<NetId, Record>,
    /// Those that were despawned in this tick.
    ended: FxHashMap<NetId, Ended>,
    /// Their net ids, by their stale handles.
    last_net_ids: FxHashMap<Entity, NetId>,
    /// Each with its root carrier. Carriers come first.
    passengers: Vec<(NetId, NetId)>,
    newest_life: u64,
    next_release: Duration,
}

impl Feed {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        let (records, ended, last_net_ids, passengers, next_release) = Default::default();
        let subscribers = Subscribers::new(config)?;
        Ok(Self { subscribers, records, ended, last_net_ids, passengers, newest_life: 0, next_release })
    }

    pub(super) fn len(&self) -> usize {
        self.records.len() + self.subscribers.far.len()
    }

    pub(super) fn unsubscribe(&mut self, node: NodeId) {
        let bit = self.subscribers.remove(node);
        self.records.values_mut().for_each(|record| record.forget(bit));
    }

    pub(super) fn tell(&mut self, node: NodeId, entry: &Entry) {
        self.subscribers.write(self.subscribers.bit(node), || entry);
    }

    /// Has a subscriber told of an entity in this frame unless it holds it. Says whether the entity is here.
    pub(super) fn remind(&mut self, node: NodeId, net_id: NetId) -> bool {
        self.records.get_mut(&net_id).map(|record| record.expectant |= self.subscribers.bit(node)).is_some()
    }

    /// How many entities some gateway holds.
    pub(super) fn subscribed(&self) -> usize {
        self.records.values().filter(|record| record.holders & GATEWAYS != 0).count()
    }

    pub(super) fn publish(
        &mut self,
        now: Duration,
        tick: u64,
        config: &MeshConfig,
        shard: &mut Shard,
        ghosts: &Mirror,
    ) -> Result<()> {
        self.subscribers.refocus()?;
        self.subscribers.far.begin();
        self.write_endings(shard);
        self.note_writes(now, tick, shard)?;
        if !self.ended.is_empty() {
            shard
                .seats
                .forget(|net_id| self.ended.contains_key(&net_id) && !self.records.contains_key(&net_id));
        }
        self.find_holders(now, config, shard)?;
        self.write_entities(shard.world())?;
        self.write_markers();
        shard.source.endings().rev().for_each(|ending| self.write_last_guard(ending, shard.world()));
        self.write_events(shard, ghosts)
    }

    /// Stops speaking for an entity that has just been published, and tells its holders who will.
    pub(super) fn bequeath(&mut self, net_id: NetId, heir: NodeId) -> Option<Legacy> {
        let Record { stamp, jumps, holders, .. } = self.records.remove(&net_id)?;
        let marked = Mask::from(self.subscribers.far.forget(net_id));
        let bequest = Bequest { heir, arrived: false };
        self.subscribers.write(holders | marked, || Entry::Bequeathed(net_id, stamp, bequest));
        let [holders, marker_holders] = [holders, marked].map(|mask| self.subscribers.nodes(mask));
        Some(Legacy { stamp, jumps, holders, marker_holders })
    }

    /// Starts speaking for an entity. All who knew of it hear the new voice in the next frame.
    pub(super) fn inherit(&mut self, net_id: NetId, entity: Entity, legacy: &Legacy) {
        let mask = |nodes: &[NodeId]| nodes.iter().fold(0, |mask, &node| mask | self.subscribers.bit(node));
        let mut record = Record::new(entity, legacy.stamp);
        (record.jumps, record.wanted[1]) = (legacy.jumps, mask(&legacy.holders));
        record.expectant = mask(&legacy.holders) | mask(&legacy.marker_holders);
        record.unmarked = mask(&legacy.marker_holders);
        record.wanted[0] = record.wanted[1] & GATEWAYS;
        self.records.insert(net_id, record);
    }

    /// `None` for one that has come and gone within this tick.
    fn subject(&self, entity: Entity, world: &World) -> Option<Subject> {
        match world.net_id(entity) {
            Ok(net_id) => Some(Subject { net_id, life: self.records.get(&net_id)?.stamp.life }),
            Err(_) => self
                .last_net_ids
                .get(&entity)
                .map(|&net_id| Subject { net_id, life: self.ended[&net_id].life }),
        }
    }

    fn write_endings(&mut self, shard: &Shard) {
        self.ended.clear();
        self.last_net_ids.clear();
        for Ending { entity, net_id, .. } in shard.source.endings() {
            if self.records.get(&net_id).is_some_and(|record| record.entity == entity)
                && let Some(Record { stamp, holders, expectant, .. }) = self.records.remove(&net_id)
            {
                let (holders, marker_holders) =
                    (holders | expectant, self.subscribers.far.forget(net_id).into());
                self.subscribers.write(holders | marker_holders, || Entry::Ended(net_id, stamp));
                self.ended.insert(net_id, Ended { life: stamp.life, holders, marker_holders });
                self.last_net_ids.insert(entity, net_id);
            }
        }
    }

    /// The game may have hidden the entity just before its end, and its carrier may only just have entered.
    fn write_last_guard(&mut self, ending: Ending, world: &World) {
        let Some(subject) = self.subject(ending.entity, world) else { return };
        let Ended { holders, marker_holders, .. } = self.ended[&subject.net_id];
        let entry = match ending.carrier.map(|carrier| self.subject(carrier, world)) {
            Some(None) => Entry::LastGuard(subject, Guard::CLOSED, None),
            carrier => Entry::LastGuard(subject, ending.guard, carrier.flatten()),
        };
        self.subscribers.write((holders | marker_holders) & GATEWAYS, || entry);
    }

    fn note_writes(&mut self, now: Duration, tick: u64, shard: &mut Shard) -> Result<()> {
        let world = shard.source.world();
        self.newest_life = (self.newest_life + 1).max(now.as_micros() as u64);
        let stamp = Stamp { life: self.newest_life, epoch: 0 };
        for written in shard.source.written() {
            let record =
                self.records.entry(written.net_id).or_insert_with(|| Record::new(written.entity, stamp));
            record.note(world, written, &mut self.subscribers)?;
            let continuity = Continuity { life: record.stamp.life, jumps: record.jumps };
            shard.history.note(tick, world, written.entity, continuity);
        }
        Ok(())
    }

    /// A subscriber keeps an entity for a while after it has stopped wanting it. Its viewers thus see one
    /// that teleports away go out of view, where they would otherwise see it despawn.
    fn find_holders(&mut self, now: Duration, config: &MeshConfig, shard: &Shard) -> Result<()> {
        let world = shard.world();
        let releasing = now >= self.next_release;
        if releasing {
            self.next_release = now + Duration::from_secs_f64(config.engine.interest.linger.min(60.0) + 0.5);
        }
        let follow = |record: &mut Record, net_id, root| -> Result<()> {
            let wanted = self.subscribers.wanting(world, net_id, record.entity, root)?;
            let [recently, earlier] = record.wanted;
            record.wanted = if releasing { [wanted, recently] } else { [wanted | recently, earlier] };
            (record.is_passenger, record.is_pawn) = (record.entity != root, false);
            Ok(())
        };
        self.passengers.clear();
        for (&net_id, record) in
            self.records.iter_mut().filter(|(_, one)| world.carrier(one.entity) == Ok(None))
        {
            follow(record, net_id, record.entity)?;
            if world.passengers(record.entity)?.next().is_some() {
                for &passenger in &family_of(world, record.entity)?[1..] {
                    self.passengers.push((world.net_id(passenger)?, net_id));
                }
            }
        }
        for &(net_id, root) in &self.passengers {
            if let [Some(record), Some(root)] = self.records.get_disjoint_mut([&net_id, &root]) {
                follow(record, net_id, root.entity)?;
            }
        }
        for seat in shard.seats.iter() {
            if let Some(record) = seat.pawn.and_then(|pawn| self.records.get_mut(&pawn)) {
                record.is_pawn = true;
                record.wanted[0] |= self.subscribers.bit(seat.gateway);
            }
        }
        // Whoever wants one of a family gets all of it.
        let upwards = self.passengers.iter().copied();
        for (from, to) in upwards.clone().chain(upwards.map(|(passenger, root)| (root, passenger))) {
            if let [Some(from), Some(to)] = self.records.get_disjoint_mut([&from, &to]) {
                to.wanted = [0, 1].map(|age| to.wanted[age] | from.wanted[age]);
            }
        }
        Ok(())
    }

    fn write_entities(&mut self, world: &World) -> Result<()> {
        for (&net_id, record) in self.records.iter_mut().filter(|(_, record)| !record.is_passenger) {
            record.write(world, net_id, &mut self.subscribers)?;
        }
        for &(net_id, _) in &self.passengers {
            if let Some(record) = self.records.get_mut(&net_id) {
                record.write(world, net_id, &mut self.subscribers)?;
            }
        }
        Ok(())
    }

    /// Far entries have no stamp, so those who don't hold the entity are first told who speaks for it.
    fn write_markers(&mut self) {
        self.subscribers.far.end();
        for (mask, entry) in self.subscribers.far.decisions().to_vec() {
            if let Some(record) = self.records.get(&entry.net_id()) {
                let strangers = Mask::from(mask) & !record.holders;
                self.subscribers.write(strangers, || Entry::Absent(entry.net_id(), record.stamp));
            }
        }
        let mut messages = Vec::new();
        self.subscribers.far.flush(|mask, bytes| messages.push((mask, Entry::Far(bytes.to_vec()))));
        messages.into_iter().for_each(|(mask, entry)| self.subscribers.write(mask.into(), || entry));
    }
}
