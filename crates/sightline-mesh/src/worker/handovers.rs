//! Passing an entity, with its passengers and their players, to another worker.
//!
//! The sender takes them out of its shard, and keeps the handover until the reply. It takes them back if that
//! is a refusal, or if the receiver dies first. The receiver runs them at once, but passes them on only when
//! the sender has the reply and can no longer take them back. So no two living workers ever run one entity.
//!
//! An entity is either in the shard and published by the feed, or it has a forwarding address.
//! [`Departure::pack`] and [`unpack`] move it between the two as one step.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::copy::Snapshot;
use sightline::{Entity, NetId, PlayerId};

use super::context::Context;
use super::zones::Zones;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{Handover, Item, Mail, PackedEntity};
use crate::peers::MailId;
use crate::shard::with_passengers;

const MAX_PER_TICK: usize = 1024;
/// How long what was taken back stays before it is offered again.
const BACK_OFF: Duration = Duration::from_secs(1);

/// Why an item can't be handed over yet.
#[derive(Clone, Copy, Debug)]
enum Lock {
    /// Its last owner may not have this reply.
    UntilDelivered(MailId),
    Until(Duration),
}

/// What is to go to one worker in one handover.
struct Departure {
    to: NodeId,
    /// Carriers first.
    entities: Vec<Entity>,
    players: Vec<PlayerId>,
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// Those without a reply, by receiver and oldest first.
    in_flight: BTreeMap<NodeId, VecDeque<Handover>>,
    locks: FxHashMap<Item, Lock>,
    /// How many entities other workers have accepted.
    pub(super) completed: u64,
}

impl Handovers {
    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Handover> {
        self.in_flight.values().flatten()
    }

    pub(super) fn footprint(&self) -> usize {
        self.in_flight().count() + self.locks.len()
    }

    /// Takes out what belongs with other workers. Returns the mail to post after this tick's frames.
    pub(super) fn pack(&mut self, cx: &mut Context, zones: &mut Zones) -> Result<Vec<(NodeId, Mail)>> {
        self.locks.retain(|_, lock| match *lock {
            Lock::UntilDelivered(reply) => !cx.peers.has_delivered(reply),
            Lock::Until(time) => cx.now < time,
        });
        // A draining worker must be able to tell every node where things went, however late it links.
        if !cx.peers.is_draining() {
            cx.forwarding.expire(cx.now);
        }
        let mut outgoing = Vec::new();
        for departure in departures(cx, zones)? {
            let net_ids = departure.entities.iter().filter_map(|&one| cx.shard.world().net_id(one).ok());
            let mut items =
                net_ids.map(Item::Entity).chain(departure.players.iter().copied().map(Item::Player));
            if !items.any(|item| self.locks.contains_key(&item)) {
                let handover = departure.pack(cx)?;
                outgoing.push((departure.to, Mail::Handover(Box::new(handover.clone()))));
                self.in_flight.entry(departure.to).or_default().push_back(handover);
            }
        }
        Ok(outgoing)
    }

    pub(super) fn receive(&mut self, cx: &mut Context, from: NodeId, mut handover: Handover) -> Result<()> {
        handover.raise_epochs(1);
        let accepted = unpack(cx, &handover)?;
        let reply = cx.peers.post(from, Mail::HandoverReply { accepted });
        if accepted {
            self.locks.extend(handover.items().map(|item| (item, Lock::UntilDelivered(reply))));
        }
        Ok(())
    }

    pub(super) fn receive_reply(&mut self, cx: &mut Context, from: NodeId, accepted: bool) -> Result<()> {
        let Some(handover) = self.in_flight.get_mut(&from).and_then(VecDeque::pop_front) else {
            return Ok(());
        };
        if !accepted {
            return self.take_back(cx, handover);
        }
        cx.forwarding.confirm(cx.now, &handover);
        self.completed += handover.entities.len() as u64;
        Ok(())
    }

    /// Takes back what was on its way to workers that have gone.
    pub(super) fn recall(&mut self, cx: &mut Context) -> Result<()> {
        let lost = self.in_flight.extract_if(.., |&worker, _| cx.peers.assignment().is_gone(worker));
        let lost: Vec<_> = lost.flat_map(|(_, handovers)| handovers).collect();
        lost.into_iter().try_for_each(|handover| self.take_back(cx, handover))
    }

    fn take_back(&mut self, cx: &mut Context, mut handover: Handover) -> Result<()> {
        // The receiver may have published under the next epoch.
        handover.raise_epochs(2);
        cx.forwarding.remove(&handover);
        if unpack(cx, &handover)? {
            self.locks.extend(handover.items().map(|item| (item, Lock::Until(cx.now + BACK_OFF))));
        }
        Ok(())
    }
}

impl Departure {
    /// Takes it all out of the shard. Call it after the feed has published the tick.
    fn pack(&self, cx: &mut Context) -> Result<Handover> {
        let mut handover = Handover::default();
        for &entity in &self.entities {
            let world = cx.shard.world();
            let opponents = world.opponents(entity)?.filter_map(|one| world.net_id(one).ok()).collect();
            let (snapshot, game_state) = (Snapshot::of(world, entity)?, cx.game.pack(world, entity)?);
            let feed = cx.feed.hand_over(snapshot.net_id(), self.to);
            let boarding = cx.shard.boardings.remove(&snapshot.net_id());
            handover.entities.push(PackedEntity { snapshot, feed, game_state, opponents, boarding });
        }
        self.entities.iter().rev().try_for_each(|&entity| cx.shard.world_mut().despawn(entity))?;
        handover.players.extend(self.players.iter().filter_map(|&player| cx.shard.players.remove(player)));
        cx.forwarding.insert(&handover, self.to, |gateway, entry| cx.feed.subscribers.tell(gateway, entry));
        Ok(handover)
    }
}

/// Takes in all of a handover or none of it, and says which.
fn unpack(cx: &mut Context, handover: &Handover) -> Result<bool> {
    let is_here = |item: &Item| match *item {
        Item::Entity(net_id) => cx.shard.world().find(net_id).is_some(),
        Item::Player(player) => cx.shard.players.get(player).is_some(),
    };
    if let Some(item) = handover.items().find(is_here) {
        tracing::warn!(?item, "a handover is refused, since this worker has another of that id");
        return Ok(false);
    }
    let (world, mut restored) = (cx.shard.world_mut(), Vec::new());
    for packed in &handover.entities {
        match packed.snapshot.restore(world) {
            Ok(entity) => restored.push((entity, packed)),
            Err(error) => {
                tracing::warn!(%error, "a handover is refused");
                for one in &handover.entities {
                    world.find(one.snapshot.net_id()).map_or(Ok(()), |entity| world.despawn(entity))?;
                }
                return Ok(false);
            }
        }
    }
    for &(entity, packed) in &restored {
        cx.feed.take_over(entity, packed);
        cx.shard.adopt(cx.now, entity, packed)?;
    }
    for (entity, packed) in restored {
        cx.game.unpack(cx.shard.world_mut(), entity, &packed.game_state)?;
    }
    handover.players.iter().for_each(|state| cx.shard.players.insert(state.clone()));
    cx.forwarding.remove(handover);
    Ok(true)
}

/// Entities go to the owner of their zone, or of the carrier that they are boarding. Spectators go only in a drain.
fn departures(cx: &Context, zones: &mut Zones) -> Result<Vec<Departure>> {
    let (world, is_draining, mut roots) = (cx.shard.world(), cx.peers.is_draining(), Vec::new());
    let is_ready = |worker: &NodeId| cx.peers.takes_handovers(*worker, cx.now);
    for root in world.entities().filter(|&entity| world.carrier(entity) == Ok(None)) {
        let mut owner = zones.note_entity(cx, world.scope(root)?, world.pose(root)?.position);
        if let Some(boarding) = cx.shard.boardings.get(&world.net_id(root)?) {
            owner = cx.shard.mirror.authority(boarding.carrier);
        }
        roots.extend(owner.filter(is_ready).map(|owner| (owner, root)));
    }
    let mut by_pawn: FxHashMap<Option<NetId>, Vec<PlayerId>> = FxHashMap::default();
    for state in cx.shard.players.iter().take_while(|_| is_draining || !roots.is_empty()) {
        by_pawn.entry(state.pawn).or_default().push(state.session.player);
    }
    let mut departures = Vec::new();
    for (to, root) in roots.into_iter().take(MAX_PER_TICK) {
        let entities = with_passengers(world, root)?;
        let players = entities.iter().filter_map(|&one| by_pawn.get(&world.net_id(one).ok()));
        departures.push(Departure { to, players: players.flatten().copied().collect(), entities });
    }
    if is_draining && let Some(to) = cx.peers.assignment().willing_workers().find(is_ready) {
        let spectators = by_pawn.remove(&None).into_iter().flatten();
        departures.extend(spectators.map(|one| Departure { to, entities: vec![], players: vec![one] }));
    }
    Ok(departures)
}
