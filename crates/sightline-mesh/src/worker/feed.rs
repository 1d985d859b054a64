//! Turns a tick's writes into a frame for each subscriber.

mod events;
mod frames;
mod records;
mod subscribers;

use std::time::Duration;

use sightline::{Entity, FarPublisher, NetId};

use self::frames::Frames;
use self::records::Records;
use self::subscribers::Subscribers;
use super::forwarding::Forwarding;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::{Entry, FeedState, PackedEntity, Subscribe};
use crate::node::Footprint;
use crate::peers::Peers;
use crate::shard::Shard;
use crate::topic::Topic;

#[derive(Debug)]
pub(super) struct Feed {
    subscribers: Subscribers,
    records: Records,
    far: FarPublisher,
    frames: Frames,
    /// Who has asked about which entity since the last tick.
    queries: Vec<(NodeId, NetId)>,
}

impl Feed {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        Ok(Self {
            subscribers: Subscribers::new(config),
            records: Records::new(config.engine.interest.linger),
            far: FarPublisher::new(&config.engine)?,
            frames: Frames::default(),
            queries: Vec::new(),
        })
    }

    pub(super) fn footprint(&self) -> Footprint {
        Footprint { records: self.records.len() + self.far.len(), topics: self.subscribers.topic_count() }
    }

    /// How many entities some gateway holds.
    pub(super) fn subscribed(&self) -> usize {
        self.records.held_by_gateways()
    }

    pub(super) fn is_subscriber(&self, node: NodeId) -> bool {
        self.subscribers.bit(node) != 0
    }

    /// `None` if the node has not said what it wants.
    pub(super) fn wants(&self, node: NodeId, topic: Topic) -> Option<bool> {
        self.is_subscriber(node).then(|| self.subscribers.of(topic) & self.subscribers.bit(node) != 0)
    }

    /// Its first frame is a full one.
    pub(super) fn add_subscriber(&mut self, node: NodeId, role: Role) -> Result<()> {
        self.frames.make_full(self.subscribers.add(node, role, &mut self.far)?);
        Ok(())
    }

    pub(super) fn subscribe(&mut self, node: NodeId, changes: Subscribe) {
        self.subscribers.subscribe(node, changes);
    }

    pub(super) fn unsubscribe(&mut self, node: NodeId) {
        self.records.forget(self.subscribers.remove(node, &mut self.far));
    }

    pub(super) fn query(&mut self, node: NodeId, net_ids: Vec<NetId>) {
        self.queries.extend(net_ids.into_iter().map(|net_id| (node, net_id)));
    }

    /// Adds an entry to one node's frame.
    pub(super) fn tell(&mut self, node: NodeId, entry: Entry) {
        self.frames.write(self.subscribers.bit(node), || entry);
    }

    pub(super) fn publish(
        &mut self,
        now: Duration,
        tick: u64,
        shard: &mut Shard,
        forwarding: &Forwarding,
    ) -> Result<()> {
        self.catch_up(shard, forwarding);
        let Self { subscribers, records, far, frames, .. } = self;
        subscribers.refocus(far)?;
        far.begin();
        records.write_despawns(shard, far, frames);
        records.note_writes(now, tick, shard, far, frames)?;
        records.find_holders(now, shard, subscribers)?;
        records.write_entities(shard.world(), far, frames)?;
        records.write_markers(far, frames);
        records.write_last_guards(shard, frames);
        events::write(shard, records, subscribers, frames)?;
        shard.report_players(|gateway, entry| self.tell(gateway, entry));
        Ok(())
    }

    /// Stops publishing an entity, and tells its holders who will. Call it after [`publish`](Self::publish).
    pub(super) fn hand_over(&mut self, net_id: NetId, new_owner: NodeId) -> FeedState {
        self.records.hand_over(net_id, new_owner, &self.subscribers, &mut self.far, &mut self.frames)
    }

    /// Starts publishing an entity that was handed over. All who knew of it hear of it in the next frame.
    pub(super) fn take_over(&mut self, entity: Entity, packed: &PackedEntity) {
        self.records.take_over(packed.snapshot.net_id(), entity, &packed.feed, &self.subscribers);
    }

    pub(super) fn send(&mut self, tick: u64, peers: &mut Peers) {
        self.frames.send(tick, self.subscribers.iter(), peers);
    }

    /// Tells new subscribers what they have missed, and answers queries.
    fn catch_up(&mut self, shard: &mut Shard, forwarding: &Forwarding) {
        for node in self.subscribers.nodes(self.frames.full()) {
            shard.player_states_mut().resync(node);
            forwarding.entries_for(node).for_each(|entry| self.tell(node, entry));
        }
        for (node, net_id) in std::mem::take(&mut self.queries) {
            if !self.records.announce(net_id, self.subscribers.bit(node)) {
                self.tell(node, forwarding.entry(net_id));
            }
        }
    }
}
