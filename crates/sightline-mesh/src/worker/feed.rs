//! Turns a tick's writes into a frame for each subscriber.

mod event_log;
mod events;
mod focus_areas;
mod outlooks;
mod record;
mod subscribers;

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::copy::{Access, Ending};
use sightline::{Entity, NetId, World};

use self::event_log::EventLog;
use self::outlooks::Outlooks;
use self::record::Record;
use self::subscribers::{GATEWAYS, Mask, Subscribers};
use super::forwarding::Forwarding;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::{EntityKey, Entry, FeedState, Handover, Mail, PackedEntity, Parcel, Stamp, Subscribe};
use crate::peers::Peers;
use crate::shard::{Shard, with_passengers};
use crate::topic::Topic;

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

#[derive(Debug)]
pub(super) struct Feed {
    pub(super) subscribers: Subscribers,
    events: EventLog,
    outlooks: Outlooks,
    records: FxHashMap<NetId, Record>,
    despawned: FxHashMap<NetId, Despawned>,
    /// The net ids of those, by their stale handles.
    last_net_ids: FxHashMap<Entity, NetId>,
    /// Who has asked about which entity since the last tick.
    queries: Vec<(NodeId, NetId)>,
    newest_incarnation: u64,
    /// A subscriber holds an entity for longer than viewers linger after it has stopped wanting it. They thus
    /// see one that teleports away go out of view, where they would otherwise see it despawn.
    linger_period: Duration,
    next_period: Duration,
}

impl Feed {
    pub(super) fn new(worker: NodeId, config: &MeshConfig) -> Result<Self> {
        Ok(Self {
            subscribers: Subscribers::new(config)?,
            events: EventLog::new(worker, config.engine.tick_rate),
            outlooks: Outlooks::default(),
            records: FxHashMap::default(),
            despawned: FxHashMap::default(),
            last_net_ids: FxHashMap::default(),
            queries: Vec::new(),
            newest_incarnation: 0,
            linger_period: Duration::from_secs_f64(config.engine.interest.linger.min(60.0) + 0.5),
            next_period: Duration::ZERO,
        })
    }

    pub(super) fn footprint(&self) -> usize {
        self.records.len() + self.subscribers.far.len() + self.events.len() + self.outlooks.len()
    }

    /// How many entities some gateway holds.
    pub(super) fn subscribed(&self) -> usize {
        self.records.values().filter(|record| record.masks.holders & GATEWAYS != 0).count()
    }

    pub(super) fn unsubscribe(&mut self, node: NodeId) {
        let bit = self.subscribers.remove(node);
        self.records.values_mut().for_each(|record| record.forget(bit));
        self.events.forget(bit);
    }

    /// A node that there is no room for is told as one that has fallen behind is, and asks again.
    pub(super) fn subscribe(&mut self, node: NodeId, changes: Subscribe, peers: &mut Peers) {
        let Some(role) = peers.assignment().role(node) else { return };
        if changes.resync {
            self.unsubscribe(node);
            if self.subscribers.add(node, role).is_err() {
                peers.post(node, Mail::Overrun);
            }
        }
        if role == Role::Gateway && !changes.resync {
            self.events.catch_up(self.subscribers.bit(node), &changes.add, &mut self.subscribers);
        }
        self.outlooks.note(&changes.add, &mut self.subscribers);
        self.subscribers.subscribe(node, changes);
    }

    /// Passes a clip on to the gateways of its recipients.
    pub(super) fn relay(&self, Parcel { to, clip }: Parcel, peers: &mut Peers) {
        let mut by_gateway = BTreeMap::<NodeId, Vec<_>>::new();
        for player in to {
            let gateways = self.subscribers.nodes(self.subscribers.of(Topic::Player(player)));
            gateways.into_iter().for_each(|gateway| by_gateway.entry(gateway).or_default().push(player));
        }
        for (gateway, to) in by_gateway {
            peers.post(gateway, Mail::Clip(Parcel { to, clip: clip.clone() }));
        }
    }

    /// Sends the tick's frames. Returns the nodes that have fallen too far behind, and are sent no more until they ask.
    pub(super) fn send(&mut self, tick: u64, peers: &mut Peers) -> Vec<NodeId> {
        let mut overrun = self.subscribers.nodes(Mask::MAX);
        overrun.retain(|&node| peers.is_overrun(node));
        for &node in &overrun {
            tracing::warn!(%node, "a node has fallen too far behind, and will be resynchronised");
            self.unsubscribe(node);
            peers.post(node, Mail::Overrun);
        }
        self.subscribers.send(tick, peers);
        let shown =
            self.subscribers.nodes(GATEWAYS).into_iter().map(|node| peers.beat(node).map_or(0, |it| it.tick));
        self.events.forget_shown(tick, shown.min().unwrap_or(tick));
        overrun
    }

    /// What an entity is published under, without its holders, and whether it is a pawn.
    pub(super) fn describe(&self, net_id: NetId) -> Option<(Entity, FeedState, bool)> {
        self.records.get(&net_id).map(|record| (record.entity, record.feed_state(), record.flags.is_pawn))
    }

    /// What the entities that were spawned in the last tick are stamped with.
    pub(super) fn newest_incarnation(&self) -> u64 {
        self.newest_incarnation
    }

    /// Those that the game despawned in the last tick.
    pub(super) fn despawned(&self) -> impl Iterator<Item = NetId> {
        self.despawned.keys().copied()
    }

    pub(super) fn query(&mut self, node: NodeId, net_ids: Vec<NetId>) {
        self.queries.extend(net_ids.into_iter().map(|net_id| (node, net_id)));
    }

    /// Tells new subscribers what they have missed, and answers queries. Call it before [`publish`](Self::publish).
    pub(super) fn catch_up(&mut self, shard: &mut Shard, forwarding: &Forwarding) {
        for node in self.subscribers.nodes(self.subscribers.full) {
            shard.players.resync(node);
            forwarding.entries_for(node).for_each(|entry| self.subscribers.tell(node, entry));
        }
        for (node, net_id) in self.queries.drain(..) {
            match self.records.get_mut(&net_id) {
                Some(record) => record.masks.awaiting |= self.subscribers.bit(node),
                None => self.subscribers.tell(node, forwarding.entry(net_id)),
            }
        }
    }

    pub(super) fn publish(&mut self, now: Duration, tick: u64, shard: &mut Shard) -> Result<()> {
        self.subscribers.refocus()?;
        self.subscribers.far.begin();
        self.write_despawns(shard);
        self.note_writes(now, tick, shard)?;
        let passengers = self.find_holders(now, shard)?;
        self.write_entities(shard.world(), &passengers)?;
        self.write_markers();
        self.write_last_guards(shard);
        self.events.repeat(&mut self.subscribers);
        events::write(tick, shard, self)?;
        shard
            .players
            .report(shard.own.world(), &shard.fights, |gateway, entry| self.subscribers.tell(gateway, entry));
        self.outlooks.write(shard, &mut self.subscribers);
        for order in shard.clip_orders.drain(..) {
            self.subscribers
                .write(self.subscribers.of(Topic::Player(order.subject)), || Entry::ClipOrder(order));
        }
        Ok(())
    }

    /// Stops publishing an entity, and tells its holders who will. Call it after [`publish`](Self::publish).
    pub(super) fn hand_over(&mut self, net_id: NetId, new_owner: NodeId) -> FeedState {
        let record = self.records.remove(&net_id).expect("it has been published");
        record.hand_over(net_id, new_owner, &mut self.subscribers)
    }

    /// Adds the events that its new owner has to repeat.
    pub(super) fn hand_over_events(&mut self, handover: &mut Handover, peers: &Peers) {
        handover.events =
            self.events.unheard(handover.items().map(|(item, _)| item), &self.subscribers, peers);
    }

    pub(super) fn take_over_events(&mut self, tick: u64, handover: &Handover) {
        self.events.take_over(tick, &handover.events, &self.subscribers);
    }

    /// Starts publishing an entity that was handed over. All who knew of it hear of it in the next frame.
    pub(super) fn take_over(&mut self, entity: Entity, packed: &PackedEntity) {
        let record = Record::inherited(entity, &packed.feed, &self.subscribers);
        self.records.insert(packed.snapshot.net_id(), record);
    }

    /// `None` for an entity that has come and gone within this tick.
    fn key(&self, entity: Entity, world: &World) -> Option<EntityKey> {
        let Ok(net_id) = world.net_id(entity) else {
            return self.last_net_ids.get(&entity).map(|net_id| self.despawned[net_id].key);
        };
        Some(EntityKey { net_id, incarnation: self.records.get(&net_id)?.stamp.incarnation })
    }

    /// `None` for a ghost.
    fn holders(&self, key: EntityKey) -> Option<Mask> {
        let last = self.despawned.get(&key.net_id).filter(|one| one.key == key).map(|one| one.holders);
        last.or_else(|| self.records.get(&key.net_id).map(|record| record.masks.holders))
    }

    fn write_despawns(&mut self, shard: &Shard) {
        self.despawned.clear();
        self.last_net_ids.clear();
        for Ending { entity, net_id, .. } in shard.own.endings() {
            if self.records.get(&net_id).is_some_and(|record| record.entity == entity)
                && let Some(Record { stamp, masks, .. }) = self.records.remove(&net_id)
            {
                let holders = masks.holders | masks.awaiting;
                let marker_holders = self.subscribers.far.forget(net_id).into();
                self.subscribers.write(holders | marker_holders, || Entry::Despawned(net_id, stamp));
                let key = EntityKey { net_id, incarnation: stamp.incarnation };
                self.despawned.insert(net_id, Despawned { key, holders, marker_holders });
                self.last_net_ids.insert(entity, net_id);
            }
        }
    }

    /// Notes each entity that the game has written in this tick, and keeps its pose for rewind.
    fn note_writes(&mut self, now: Duration, tick: u64, shard: &mut Shard) -> Result<()> {
        self.newest_incarnation = (self.newest_incarnation + 1).max(now.as_micros() as u64);
        let (world, stamp) = (shard.own.world(), Stamp { incarnation: self.newest_incarnation, epoch: 0 });
        for written in shard.own.written() {
            let record =
                self.records.entry(written.net_id).or_insert_with(|| Record::new(written.entity, stamp));
            record.note(world, written, &mut self.subscribers)?;
            shard.history.note(tick, world, written.entity, record.continuity());
        }
        if !self.despawned.is_empty() {
            shard.players.forget(|id| self.despawned.contains_key(&id) && !self.records.contains_key(&id));
        }
        Ok(())
    }

    /// Returns the passengers, each after its carrier.
    fn find_holders(&mut self, now: Duration, shard: &Shard) -> Result<Vec<Passenger>> {
        let (world, is_new_period) = (shard.world(), now >= self.next_period);
        if is_new_period {
            self.next_period = now + self.linger_period;
        }
        let mut update = |record: &mut Record, net_id, root| -> Result<()> {
            let wanted = self.subscribers.wanting(world, net_id, record.entity, root)?
                | self.subscribers.wanting_figure(world, record.entity, root)?
                | shard.own.kept_by(record.entity).map_or(0, |on| self.subscribers.wanting_state(on));
            let [recently, earlier] = record.masks.wanted;
            record.masks.wanted =
                if is_new_period { [wanted, recently] } else { [wanted | recently, earlier] };
            (record.flags.is_passenger, record.flags.is_pawn) = (record.entity != root, false);
            Ok(())
        };
        let mut passengers = Vec::new();
        for (&root, record) in self.records.iter_mut().filter(|(_, r)| world.carrier(r.entity) == Ok(None)) {
            update(record, root, record.entity)?;
            if world.passengers(record.entity)?.next().is_some() {
                for &passenger in &with_passengers(world, record.entity)?[1..] {
                    passengers.push(Passenger { net_id: world.net_id(passenger)?, root });
                }
            }
        }
        for Passenger { net_id, root } in &passengers {
            if let [Some(record), Some(root)] = self.records.get_disjoint_mut([net_id, root]) {
                update(record, *net_id, root.entity)?;
            }
        }
        for player in shard.players.iter() {
            if let Some(record) = player.pawn.and_then(|pawn| self.records.get_mut(&pawn)) {
                record.flags.is_pawn = true;
                record.masks.wanted[0] |= self.subscribers.bit(player.gateway)
                    | self.subscribers.followers_of(player.session.player);
            }
        }
        // Whoever wants a carrier or one of its passengers gets them all.
        let upwards = passengers.iter().map(|one| [&one.net_id, &one.root]);
        for pair in upwards.chain(passengers.iter().map(|one| [&one.root, &one.net_id])) {
            if let [Some(from), Some(to)] = self.records.get_disjoint_mut(pair) {
                to.masks.wanted = [0, 1].map(|age| to.masks.wanted[age] | from.masks.wanted[age]);
            }
        }
        Ok(passengers)
    }

    /// Carriers go first, since a passenger's snapshot names its carrier.
    fn write_entities(&mut self, world: &World, passengers: &[Passenger]) -> Result<()> {
        let Self { records, subscribers, .. } = self;
        for (&net_id, record) in records.iter_mut().filter(|(_, record)| !record.flags.is_passenger) {
            record.write(world, net_id, subscribers)?;
        }
        for &Passenger { net_id, .. } in passengers {
            records.get_mut(&net_id).map_or(Ok(()), |record| record.write(world, net_id, subscribers))?;
        }
        Ok(())
    }

    /// Far entries have no stamp, so those who don't hold the entity are first told who owns it.
    fn write_markers(&mut self) {
        let (far, mut entries) = (&mut self.subscribers.far, Vec::new());
        far.end();
        for (mask, entry) in far.decisions() {
            if let Some(Record { stamp, masks, .. }) = self.records.get(&entry.net_id()) {
                entries.push((Mask::from(*mask) & !masks.holders, Entry::Absent(entry.net_id(), *stamp)));
            }
        }
        far.flush(|mask, bytes| entries.push((mask.into(), Entry::Far(bytes.to_vec()))));
        entries.into_iter().for_each(|(mask, entry)| self.subscribers.write(mask, || entry));
    }

    /// The game may have hidden an entity just before it despawned it. These follow the enters, since its
    /// carrier may be among them.
    fn write_last_guards(&mut self, shard: &Shard) {
        for Ending { entity, access, carrier, .. } in shard.own.endings().rev() {
            let Some(key) = self.key(entity, shard.world()) else { continue };
            let Despawned { holders, marker_holders, .. } = self.despawned[&key.net_id];
            let entry = match carrier.map(|carrier| self.key(carrier, shard.world())) {
                Some(None) => Entry::LastGuard { key, access: Access::CLOSED, carrier: None },
                carrier => Entry::LastGuard { key, access, carrier: carrier.flatten() },
            };
            self.subscribers.write((holders | marker_holders) & GATEWAYS, || entry);
        }
    }
}
