//! Turns a tick's writes into entries for those who want them.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sightline::internal::{Recipients, RecordedEvent};
use sightline::{Entity, FarPublisher, NetId, World};

use super::Shard;
use super::history::Continuity;
use super::record::Record;
use super::subscribers::{GATEWAYS, Mask, Subscribers};
use crate::message::{Bequest, Entry, Stamp};
use crate::topic::Topic;
use crate::{MeshConfig, NodeId, Result};

/// What an entity's next worker needs to carry on its feed without a seam.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Legacy {
    pub(super) stamp: Stamp,
    jumps: u32,
    holders: Vec<NodeId>,
    marker_holders: Vec<NodeId>,
}

#[derive(Debug)]
pub(super) struct Feed {
    pub(super) subscribers: Subscribers,
    records: FxHashMap<NetId, Record>,
    /// Who held those that were despawned in this tick.
    ended: FxHashMap<NetId, Mask>,
    /// Each with its depth and its root carrier. Carriers come first.
    passengers: Vec<(usize, NetId, NetId)>,
    newest_life: u64,
    next_release: Duration,
}

impl Feed {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        let (records, ended, passengers, next_release) = Default::default();
        let subscribers = Subscribers::new(FarPublisher::new(&config.engine)?);
        Ok(Self { subscribers, records, ended, passengers, newest_life: 0, next_release })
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
    ) -> Result<()> {
        self.subscribers.refocus()?;
        self.subscribers.far.begin();
        self.note_writes(now, tick, shard)?;
        if !self.ended.is_empty() {
            shard.seats.forget(|net_id| self.ended.contains_key(&net_id) && !self.is_reused(net_id));
        }
        self.find_holders(now, config, shard)?;

        // An event about an entity whose net id is in use again must not reach the new one.
        let is_early = |to| matches!(to, Recipients::Observers(id) if self.is_reused(id));
        let events = shard.source.events().chain(shard.border_events.iter().cloned());
        let (early, late): (Vec<_>, Vec<_>) = events.partition(|event| event.recipients().any(is_early));
        early.into_iter().for_each(|event| self.write_event(event, shard.ghosts()));
        self.write_entities(shard.world())?;
        self.write_markers();
        late.into_iter().for_each(|event| self.write_event(event, shard.ghosts()));
        Ok(())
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

    fn is_reused(&self, net_id: NetId) -> bool {
        self.ended.contains_key(&net_id) && self.records.contains_key(&net_id)
    }

    fn note_writes(&mut self, now: Duration, tick: u64, shard: &mut Shard) -> Result<()> {
        let world = shard.source.world();
        self.ended.clear();
        for written in shard.source.written().filter(|written| !world.contains(written.entity)) {
            let net_id = written.net_id;
            if self.records.get(&net_id).is_some_and(|record| record.entity == written.entity)
                && let Some(Record { stamp, holders, expectant, .. }) = self.records.remove(&net_id)
            {
                let marked = self.subscribers.far.forget(net_id).into();
                self.subscribers.write(holders | expectant, || Entry::Absent(net_id, stamp));
                self.subscribers.write(marked, || Entry::Unmark(net_id));
                self.ended.insert(net_id, holders | expectant);
            }
        }
        self.newest_life = (self.newest_life + 1).max(now.as_micros() as u64);
        let stamp = Stamp { life: self.newest_life, epoch: 0 };
        for written in shard.source.written().filter(|written| world.contains(written.entity)) {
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
        let (world, regional_range) = (shard.world(), config.regional_range());
        let releasing = now >= self.next_release;
        if releasing {
            self.next_release = now + Duration::from_secs_f64(config.engine.interest.linger.min(60.0) + 0.5);
        }
        self.passengers.clear();
        for (&net_id, record) in &mut self.records {
            let (mut root, mut depth) = (record.entity, 0);
            while let Some(carrier) = world.carrier(root)? {
                (root, depth) = (carrier, depth + 1);
            }
            let (scope, position) = (world.scope(root)?, world.pose(root)?.position);
            let mut wanted =
                self.subscribers.at(scope, position) | self.subscribers.of(Topic::Entity(net_id));
            wanted |=
                world.owner(record.entity)?.map_or(0, |owner| self.subscribers.of(Topic::Player(owner)));
            let range = world.base_range(record.entity)?;
            if range > regional_range {
                wanted |= self.subscribers.within(scope, position, range, config.engine.interest.exit_margin);
            }
            let [recently, earlier] = record.wanted;
            record.wanted = if releasing { [wanted, recently] } else { [wanted | recently, earlier] };
            (record.is_passenger, record.is_pawn) = (depth > 0, false);
            if depth > 0 {
                self.passengers.push((depth, net_id, world.net_id(root)?));
            }
        }
        for seat in shard.seats.iter() {
            if let Some(record) = seat.pawn.and_then(|pawn| self.records.get_mut(&pawn)) {
                record.is_pawn = true;
                record.wanted[0] |= self.subscribers.bit(seat.gateway);
            }
        }
        // Whoever wants one of a family gets all of it.
        self.passengers.sort_unstable();
        let upwards = self.passengers.iter().map(|&(_, passenger, root)| (passenger, root));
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
        for &(_, net_id, _) in &self.passengers {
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

    fn write_event(&mut self, event: RecordedEvent, ghosts: &World) {
        let around_ghost = |net_id| {
            let ghost = ghosts.find(net_id)?;
            Some(self.subscribers.at(ghosts.scope(ghost).ok()?, ghosts.world_pose(ghost).ok()?.position))
        };
        let holders = |net_id| self.records.get(&net_id).map(|record| record.holders);
        let wanting = event.recipients().map(|to| match to {
            Recipients::Player(player) => self.subscribers.of(Topic::Player(player)),
            Recipients::Scope(scope) => self.subscribers.of(Topic::Announcements(scope)),
            Recipients::Observers(id) => {
                self.ended.get(&id).copied().or_else(|| holders(id)).or_else(|| around_ghost(id)).unwrap_or(0)
            }
        });
        let mask = wanting.fold(0, |mask, more| mask | more) & GATEWAYS;
        self.subscribers.write(mask, || Entry::Event(event));
    }
}
