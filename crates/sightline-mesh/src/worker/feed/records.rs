//! Which subscribers hold each of a worker's entities, and the entries that keep them up to date.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::copy::{Access, Continuity, Ending, Snapshot, Written};
use sightline::{Entity, FarPublisher, FarState, NetId, World};

use super::frames::{Frames, GATEWAYS, Mask};
use super::subscribers::Subscribers;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{EntityKey, EntityState, Entry, FeedState, Forward, Stamp};
use crate::shard::{Shard, with_passengers};

#[derive(Debug)]
struct Record {
    entity: Entity,
    stamp: Stamp,
    teleports: u32,
    masks: Masks,
    flags: Flags,
    /// Its marker as of its last change. The pose is out of date.
    marker: Option<Box<FarState>>,
}

#[derive(Debug, Default)]
struct Masks {
    holders: Mask,
    /// Who has wanted it in this linger period, and in the one before.
    wanted: [Mask; 2],
    /// Who waits to hear that this worker owns it, after a handover or a query.
    awaiting: Mask,
    /// Who had its marker until the far publisher forgot it, in this tick.
    unmarked: Mask,
}

#[derive(Debug, Default)]
struct Flags {
    is_passenger: bool,
    is_pawn: bool,
    was_pawn: bool,
    moved: bool,
    changed: bool,
}

/// What is kept of an entity for the rest of the tick in which it was despawned.
#[derive(Clone, Copy, Debug)]
struct Despawned {
    key: EntityKey,
    holders: Mask,
    marker_holders: Mask,
}

#[derive(Clone, Copy, Debug)]
struct Passenger {
    net_id: NetId,
    root: NetId,
}

#[derive(Debug, Default)]
pub(super) struct Records {
    live: FxHashMap<NetId, Record>,
    despawned: FxHashMap<NetId, Despawned>,
    /// The net ids of those, by their stale handles.
    last_net_ids: FxHashMap<Entity, NetId>,
    /// Each comes after its carrier.
    passengers: Vec<Passenger>,
    newest_incarnation: u64,
    linger_period: Duration,
    next_period: Duration,
}

impl Records {
    /// A subscriber holds an entity for longer than viewers' `linger` after it has stopped wanting it. They thus
    /// see one that teleports away go out of view, where they would otherwise see it despawn.
    pub(super) fn new(linger: f64) -> Self {
        Self { linger_period: Duration::from_secs_f64(linger.min(60.0) + 0.5), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.live.len()
    }

    pub(super) fn held_by_gateways(&self) -> usize {
        self.live.values().filter(|record| record.masks.holders & GATEWAYS != 0).count()
    }

    /// `None` for an entity that has come and gone within this tick.
    pub(super) fn key(&self, entity: Entity, world: &World) -> Option<EntityKey> {
        match world.net_id(entity) {
            Ok(net_id) => Some(EntityKey { net_id, incarnation: self.live.get(&net_id)?.stamp.incarnation }),
            Err(_) => self.last_net_ids.get(&entity).map(|net_id| self.despawned[net_id].key),
        }
    }

    /// `None` for a ghost.
    pub(super) fn holders(&self, key: EntityKey) -> Option<Mask> {
        let last = self.despawned.get(&key.net_id).filter(|one| one.key == key).map(|one| one.holders);
        last.or_else(|| self.live.get(&key.net_id).map(|record| record.masks.holders))
    }

    pub(super) fn forget(&mut self, subscriber: Mask) {
        for Record { masks, .. } in self.live.values_mut() {
            let Masks { holders, wanted: [recently, earlier], awaiting, unmarked } = masks;
            [holders, recently, earlier, awaiting, unmarked]
                .into_iter()
                .for_each(|mask| *mask &= !subscriber);
        }
    }

    /// Has this frame tell a subscriber that the entity is here. Says whether it is.
    pub(super) fn announce(&mut self, net_id: NetId, subscriber: Mask) -> bool {
        self.live.get_mut(&net_id).map(|record| record.masks.awaiting |= subscriber).is_some()
    }

    pub(super) fn hand_over(
        &mut self,
        net_id: NetId,
        new_owner: NodeId,
        subscribers: &Subscribers,
        far: &mut FarPublisher,
        frames: &mut Frames,
    ) -> FeedState {
        let Record { stamp, teleports, masks, .. } =
            self.live.remove(&net_id).expect("it has been published");
        let (marked, forward) = (Mask::from(far.forget(net_id)), Forward { new_owner, accepted: false });
        frames.write(masks.holders | marked, || Entry::HandedOver(net_id, stamp, forward));
        let [holders, marker_holders] = [masks.holders, marked].map(|mask| subscribers.nodes(mask));
        FeedState { stamp, teleports, holders, marker_holders }
    }

    pub(super) fn take_over(
        &mut self,
        net_id: NetId,
        entity: Entity,
        state: &FeedState,
        subscribers: &Subscribers,
    ) {
        let mask = |nodes: &[NodeId]| nodes.iter().fold(0, |mask, &node| mask | subscribers.bit(node));
        let (held, unmarked) = (mask(&state.holders), mask(&state.marker_holders));
        // Gateways keep it until the next linger period ends, and workers until this one does.
        let masks =
            Masks { holders: 0, wanted: [held & GATEWAYS, held], awaiting: held | unmarked, unmarked };
        self.live
            .insert(net_id, Record { teleports: state.teleports, masks, ..Record::new(entity, state.stamp) });
    }

    pub(super) fn write_despawns(&mut self, shard: &Shard, far: &mut FarPublisher, frames: &mut Frames) {
        self.despawned.clear();
        self.last_net_ids.clear();
        for Ending { entity, net_id, .. } in shard.source().endings() {
            if self.live.get(&net_id).is_some_and(|record| record.entity == entity)
                && let Some(Record { stamp, masks, .. }) = self.live.remove(&net_id)
            {
                let (holders, marker_holders) = (masks.holders | masks.awaiting, far.forget(net_id).into());
                frames.write(holders | marker_holders, || Entry::Despawned(net_id, stamp));
                let key = EntityKey { net_id, incarnation: stamp.incarnation };
                self.despawned.insert(net_id, Despawned { key, holders, marker_holders });
                self.last_net_ids.insert(entity, net_id);
            }
        }
    }

    pub(super) fn note_writes(
        &mut self,
        now: Duration,
        tick: u64,
        shard: &mut Shard,
        far: &mut FarPublisher,
        frames: &mut Frames,
    ) -> Result<()> {
        self.newest_incarnation = (self.newest_incarnation + 1).max(now.as_micros() as u64);
        let stamp = Stamp { incarnation: self.newest_incarnation, epoch: 0 };
        shard.record_writes(tick, |world, written| {
            let record =
                self.live.entry(written.net_id).or_insert_with(|| Record::new(written.entity, stamp));
            record.note(world, written, far, frames)?;
            Ok(Continuity { incarnation: record.stamp.incarnation, teleports: record.teleports })
        })?;
        if !self.despawned.is_empty() {
            let is_despawned =
                |net_id| self.despawned.contains_key(&net_id) && !self.live.contains_key(&net_id);
            shard.player_states_mut().forget(is_despawned);
        }
        Ok(())
    }

    pub(super) fn find_holders(
        &mut self,
        now: Duration,
        shard: &Shard,
        subscribers: &Subscribers,
    ) -> Result<()> {
        let (world, is_new_period) = (shard.world(), now >= self.next_period);
        if is_new_period {
            self.next_period = now + self.linger_period;
        }
        let update = |record: &mut Record, net_id, root| -> Result<()> {
            let wanted = subscribers.wanting(world, net_id, record.entity, root)?;
            let [recently, earlier] = record.masks.wanted;
            record.masks.wanted =
                if is_new_period { [wanted, recently] } else { [wanted | recently, earlier] };
            (record.flags.is_passenger, record.flags.is_pawn) = (record.entity != root, false);
            Ok(())
        };
        self.passengers.clear();
        for (&root, record) in self.live.iter_mut().filter(|(_, one)| world.carrier(one.entity) == Ok(None)) {
            update(record, root, record.entity)?;
            if world.passengers(record.entity)?.next().is_some() {
                for &passenger in &with_passengers(world, record.entity)?[1..] {
                    self.passengers.push(Passenger { net_id: world.net_id(passenger)?, root });
                }
            }
        }
        for Passenger { net_id, root } in &self.passengers {
            if let [Some(record), Some(root)] = self.live.get_disjoint_mut([net_id, root]) {
                update(record, *net_id, root.entity)?;
            }
        }
        for player in shard.player_states().iter() {
            if let Some(record) = player.pawn.and_then(|pawn| self.live.get_mut(&pawn)) {
                record.flags.is_pawn = true;
                record.masks.wanted[0] |= subscribers.bit(player.gateway);
            }
        }
        // Whoever wants a carrier or one of its passengers gets them all.
        let upwards = self.passengers.iter().map(|one| [&one.net_id, &one.root]);
        for pair in upwards.chain(self.passengers.iter().map(|one| [&one.root, &one.net_id])) {
            if let [Some(from), Some(to)] = self.live.get_disjoint_mut(pair) {
                to.masks.wanted = [0, 1].map(|age| to.masks.wanted[age] | from.masks.wanted[age]);
            }
        }
        Ok(())
    }

    /// Carriers go first, since a passenger's snapshot names its carrier.
    pub(super) fn write_entities(
        &mut self,
        world: &World,
        far: &mut FarPublisher,
        frames: &mut Frames,
    ) -> Result<()> {
        for (&net_id, record) in self.live.iter_mut().filter(|(_, record)| !record.flags.is_passenger) {
            record.write(world, net_id, far, frames)?;
        }
        for &Passenger { net_id, .. } in &self.passengers {
            self.live.get_mut(&net_id).map_or(Ok(()), |record| record.write(world, net_id, far, frames))?;
        }
        Ok(())
    }

    /// Far entries have no stamp, so those who don't hold the entity are first told who owns it.
    pub(super) fn write_markers(&self, far: &mut FarPublisher, frames: &mut Frames) {
        far.end();
        for (mask, entry) in far.decisions() {
            if let Some(Record { stamp, masks, .. }) = self.live.get(&entry.net_id()) {
                frames.write(Mask::from(*mask) & !masks.holders, || Entry::Absent(entry.net_id(), *stamp));
            }
        }
        far.flush(|mask, bytes| frames.write(mask.into(), || Entry::Far(bytes.to_vec())));
    }

    /// The game may have hidden an entity just before it despawned it. These follow the enters, since its
    /// carrier may be among them.
    pub(super) fn write_last_guards(&self, shard: &Shard, frames: &mut Frames) {
        for Ending { entity, access, carrier, .. } in shard.source().endings().rev() {
            let Some(key) = self.key(entity, shard.world()) else { continue };
            let Despawned { holders, marker_holders, .. } = self.despawned[&key.net_id];
            let entry = match carrier.map(|carrier| self.key(carrier, shard.world())) {
                Some(None) => Entry::LastGuard { key, access: Access::CLOSED, carrier: None },
                carrier => Entry::LastGuard { key, access, carrier: carrier.flatten() },
            };
            frames.write((holders | marker_holders) & GATEWAYS, || entry);
        }
    }
}

impl Record {
    fn new(entity: Entity, stamp: Stamp) -> Self {
        Self { entity, stamp, teleports: 0, masks: Masks::default(), flags: Flags::default(), marker: None }
    }

    fn note(
        &mut self,
        world: &World,
        written: Written,
        far: &mut FarPublisher,
        frames: &mut Frames,
    ) -> Result<()> {
        let Written { net_id, moved, changed, teleported, .. } = written;
        (self.flags.moved, self.flags.changed) = (moved, changed || teleported);
        self.teleports = self.teleports.wrapping_add(teleported.into());
        if !self.flags.changed {
            return Ok(());
        }
        let marker = world.far_state(self.entity)?.map(Box::new);
        // A change in who may see a marker can't wait for the marker's period, so it is dropped and sent anew.
        let visibility = |far: &FarState| (far.scope, far.radius, far.audience, far.owner, far.party);
        if teleported || marker.as_deref().map(visibility) != self.marker.as_deref().map(visibility) {
            let marked = Mask::from(far.forget(net_id));
            frames.write(marked, || Entry::Unmark { net_id, teleported });
            self.masks.unmarked |= marked;
        }
        self.marker = marker;
        Ok(())
    }

    fn write(
        &mut self,
        world: &World,
        net_id: NetId,
        far: &mut FarPublisher,
        frames: &mut Frames,
    ) -> Result<()> {
        let Masks { holders: former, wanted, awaiting, unmarked } = self.masks;
        let holders = wanted[0] | wanted[1];
        let (gained, kept) = (holders & !former, holders & former);
        if gained != 0 {
            let state = self.state(Snapshot::of(world, self.entity)?);
            frames.write(gained, || Entry::Enter(state));
        }
        if kept != 0 && (self.flags.changed || self.flags.is_pawn != self.flags.was_pawn) {
            let state = self.state(Snapshot::of_changes(world, self.entity)?);
            frames.write(kept, || Entry::Change(state));
        } else if self.flags.moved {
            let pose = world.pose(self.entity)?;
            frames.write(kept, || Entry::Pose(net_id, pose));
        }
        frames.write((former | awaiting) & !holders, || Entry::Absent(net_id, self.stamp));
        self.masks = Masks { holders, wanted, awaiting: 0, unmarked: 0 };
        self.flags = Flags { was_pawn: self.flags.is_pawn, moved: false, changed: false, ..self.flags };

        if self.marker.is_some() {
            if !far.is_due(net_id) {
                far.keep(net_id);
            } else if let Some(state) = world.far_state(self.entity)? {
                far.offer_inherited(state, unmarked as u64)?;
            }
        }
        Ok(())
    }

    fn state(&self, snapshot: Snapshot) -> Box<EntityState> {
        let (snapshot, is_pawn) = (snapshot.without_secrets(), self.flags.is_pawn);
        Box::new(EntityState { stamp: self.stamp, teleports: self.teleports, is_pawn, snapshot })
    }
}
