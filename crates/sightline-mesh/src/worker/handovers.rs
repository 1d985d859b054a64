//! Passing an entity, with its passengers and their players, to another worker.
//!
//! The sender takes them out of its shard, and keeps the handover until the reply. The receiver runs them at once, and
//! replies when its checkpoint has them. The sender then drops them from its own checkpoint and says so, and only after
//! that may they go further. So they are always in some checkpoint, and no two living workers ever run them.
//!
//! An entity is either in the shard and published by the feed, or it has a forwarding address.
//! [`Departure::pack`] and [`adopt`] move it between the two as one step.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, NetId, PlayerId};

use super::context::Context;
use super::zones::Zones;
use crate::error::Result;
use crate::id::NodeId;
use crate::message::{Handover, Item, Mail};
use crate::shard::with_passengers;

const MAX_PER_TICK: usize = 1024;
/// How long what was refused stays before it is offered again.
const BACK_OFF: Duration = Duration::from_secs(1);

/// What is to go to one worker in one handover.
struct Departure {
    to: NodeId,
    /// Carriers first.
    entities: Vec<Entity>,
    players: Vec<PlayerId>,
}

/// The handovers between this worker and another.
#[derive(Debug, Default)]
struct Traffic {
    /// Those of its own without a reply, oldest first, and how many have had one.
    in_flight: VecDeque<Handover>,
    answered: u64,
    received: u64,
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    by_worker: BTreeMap<NodeId, Traffic>,
    /// The workers that have replied in this tick.
    replied: BTreeSet<NodeId>,
    refused_until: FxHashMap<Item, Duration>,
    /// The ticks in which a zone was populated and that are not yet safe, each with the incarnation of its spawns.
    /// Those stay, or a death would have the zone populated again beside them.
    populations: Vec<(u64, u64)>,
    /// How many entities other workers have accepted.
    pub(super) completed: u64,
}

impl Handovers {
    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Handover> {
        self.by_worker.values().flat_map(|traffic| &traffic.in_flight)
    }

    pub(super) fn footprint(&self) -> usize {
        self.in_flight().count() + self.refused_until.len()
    }

    /// Call it after the feed has published a tick in which the game has populated a zone.
    pub(super) fn note_population(&mut self, cx: &Context) {
        // Without another worker nothing becomes safe, and nothing leaves either.
        if !cx.peers.other_workers().is_empty() {
            self.populations.push((cx.tick, cx.feed.newest_incarnation()));
        }
    }

    /// Takes out what belongs with other workers. Returns the mail to post after this tick's frames.
    pub(super) fn pack(&mut self, cx: &mut Context, zones: &mut Zones) -> Result<Vec<(NodeId, Mail)>> {
        for worker in std::mem::take(&mut self.replied) {
            let count = self.by_worker.get(&worker).map_or(0, |traffic| traffic.answered);
            cx.checkpointer.promise(cx.tick, worker, Mail::Released(count));
        }
        self.refused_until.retain(|_, &mut until| cx.now < until);
        self.populations.retain(|&(tick, _)| !cx.checkpointer.is_safe(tick));
        // A draining worker must be able to tell every node where things went, however late it links. So must any
        // that may yet be asked about a dead worker's entities.
        if !cx.peers.is_draining() && cx.peers.is_settled() {
            cx.forwarding.expire(cx.now);
        }
        let mut outgoing = Vec::new();
        for departure in departures(cx, zones)? {
            let net_ids = departure.entities.iter().filter_map(|&one| cx.shard.world().net_id(one).ok());
            let mut items =
                net_ids.map(Item::Entity).chain(departure.players.iter().copied().map(Item::Player));
            if outgoing.len() < MAX_PER_TICK && !items.any(|item| self.must_stay(cx, item)) {
                let handover = departure.pack(cx)?;
                outgoing.push((departure.to, Mail::Handover(Box::new(handover.clone()))));
                self.by_worker.entry(departure.to).or_default().in_flight.push_back(handover);
            }
        }
        Ok(outgoing)
    }

    /// It is refused unless the worker `is_open`.
    pub(super) fn receive(
        &mut self,
        cx: &mut Context,
        from: NodeId,
        mut handover: Handover,
        is_open: bool,
    ) -> Result<()> {
        let traffic = self.by_worker.entry(from).or_default();
        traffic.received += 1;
        handover.raise_epochs(1);
        let accepted = is_open && unpack(cx, &handover)?;
        if accepted {
            cx.receipts.insert(from, traffic.received, handover.items());
        }
        cx.checkpointer.promise(cx.tick, from, Mail::HandoverReply { accepted });
        Ok(())
    }

    pub(super) fn receive_reply(&mut self, cx: &mut Context, from: NodeId, accepted: bool) -> Result<()> {
        let traffic = self.by_worker.entry(from).or_default();
        let Some(mut handover) = traffic.in_flight.pop_front() else { return Ok(()) };
        traffic.answered += 1;
        self.replied.insert(from);
        let_go(cx, &handover);
        if accepted {
            self.completed += handover.entities.len() as u64;
            return Ok(());
        }
        handover.raise_epochs(2);
        if unpack(cx, &handover)? {
            self.refused_until.extend(handover.items().map(|(item, _)| (item, cx.now + BACK_OFF)));
        }
        Ok(())
    }

    /// All that was on its way to a worker that has gone.
    pub(super) fn recall(&mut self, worker: NodeId) -> Handover {
        let mut all = Handover::default();
        for Handover { entities, players, events } in
            self.by_worker.remove(&worker).unwrap_or_default().in_flight
        {
            all.entities.extend(entities);
            all.players.extend(players);
            all.events.extend(events);
        }
        all
    }

    fn must_stay(&self, cx: &Context, item: Item) -> bool {
        let is_of_population = |net_id| {
            let stamp = cx.feed.describe(net_id).map(|(_, feed, _)| feed.stamp);
            self.populations.iter().any(|&(_, spawned)| stamp.is_some_and(|it| it.incarnation == spawned))
        };
        cx.receipts.stamp(item).is_some()
            || self.refused_until.contains_key(&item)
            || matches!(item, Item::Entity(net_id) if is_of_population(net_id))
    }
}

impl Departure {
    /// Takes it all out of the shard. Call it after the feed has published the tick.
    fn pack(&self, cx: &mut Context) -> Result<Handover> {
        let mut handover = Handover::default();
        for &entity in &self.entities {
            let net_id = cx.shard.world().net_id(entity)?;
            let game_state =
                cx.shard.is_games(entity).then(|| cx.game.pack(cx.shard.world(), entity)).transpose()?;
            let mut feed = cx.feed.hand_over(net_id, self.to);
            feed.holders.push(cx.peers.id());
            handover.entities.push(cx.shard.pack(entity, feed, game_state)?);
        }
        cx.shard.give_up(cx.now, self.to, &handover.entities)?;
        handover.players.extend(self.players.iter().filter_map(|&player| cx.shard.players.take(player)));
        cx.feed.hand_over_events(&mut handover, cx.peers);
        cx.forwarding.insert(&handover, self.to, |gateway, entry| cx.feed.subscribers.tell(gateway, entry));
        Ok(handover)
    }
}

pub(super) fn is_here(cx: &Context, item: Item) -> bool {
    match item {
        Item::Entity(net_id) => cx.shard.world().find(net_id).is_some(),
        Item::Player(player) => cx.shard.players.get(player).is_some(),
    }
}

/// Ends a handover of this worker's own. What is then taken back goes into the checkpoint again.
pub(super) fn let_go(cx: &mut Context, handover: &Handover) {
    cx.forwarding.confirm(cx.now, handover);
    for (item, _) in handover.items() {
        if !is_here(cx, item) {
            cx.checkpointer.remove(item);
        }
    }
}

/// Takes in all of a handover or none of it, and says which.
fn unpack(cx: &mut Context, handover: &Handover) -> Result<bool> {
    if let Some((item, _)) = handover.items().find(|&(item, _)| is_here(cx, item)) {
        tracing::warn!(?item, "a handover is refused, since this worker has another of that id");
        return Ok(false);
    }
    let world = cx.shard.world_mut();
    if let Err(error) =
        handover.entities.iter().try_for_each(|packed| packed.snapshot.restore(world).map(drop))
    {
        tracing::warn!(%error, "a handover is refused");
        for one in &handover.entities {
            world.find(one.snapshot.net_id()).map_or(Ok(()), |entity| world.despawn(entity))?;
        }
        return Ok(false);
    }
    adopt(cx, handover).map(|_| true)
}

/// Begins to speak for what is in a handover, whose entities are in the world already, and returns the game's.
pub(super) fn adopt(cx: &mut Context, handover: &Handover) -> Result<Vec<Entity>> {
    let found =
        handover.entities.iter().filter_map(|it| Some((cx.shard.world().find(it.snapshot.net_id())?, it)));
    let arrivals: Vec<_> = found.collect();
    arrivals.iter().for_each(|&(entity, packed)| cx.feed.take_over(entity, packed));
    cx.feed.take_over_events(cx.tick, handover);
    cx.shard.adopt(cx.now, &handover.entities)?;
    for &(entity, packed) in &arrivals {
        packed.game_state.iter().try_for_each(|state| cx.game.unpack(cx.shard.world_mut(), entity, state))?;
    }
    handover.players.iter().for_each(|packed| cx.shard.players.insert(packed.clone()));
    cx.forwarding.remove(handover);
    Ok(arrivals.into_iter().map(|(entity, _)| entity).filter(|&it| cx.shard.is_games(it)).collect())
}

/// Entities go to the owner of their place, or of the carrier that they are boarding. Spectators go only in a drain.
fn departures(cx: &Context, zones: &mut Zones) -> Result<Vec<Departure>> {
    let (world, is_draining, mut roots) = (cx.shard.world(), cx.peers.is_draining(), Vec::new());
    let is_ready = |worker: &NodeId| cx.peers.takes_handovers(*worker);
    for root in cx.shard.own.entities_and_keepers().filter(|&entity| world.carrier(entity) == Ok(None)) {
        let mut owner = zones.note_entity(cx, world.scope(root)?, world.pose(root)?.position);
        if let Some(boarding) = cx.shard.boardings.get(&world.net_id(root)?) {
            owner = cx.shard.mirror.authority(boarding.carrier);
        }
        roots.extend(owner.filter(is_ready).map(|owner| (owner, root)));
    }
    let (mut departures, mut places) = (Vec::new(), FxHashMap::<NetId, usize>::default());
    for (to, root) in roots {
        let entities = with_passengers(world, root)?;
        places.extend(entities.iter().filter_map(|&one| Some((world.net_id(one).ok()?, departures.len()))));
        departures.push(Departure { to, players: Vec::new(), entities });
    }
    let heir = cx.peers.assignment().willing_workers().find(is_ready).filter(|_| is_draining);
    for state in cx.shard.players.iter().take_while(|_| is_draining || !places.is_empty()) {
        match (state.pawn, heir) {
            (Some(pawn), _) if let Some(&place) = places.get(&pawn) => {
                departures[place].players.push(state.session.player)
            }
            (None, Some(to)) => {
                departures.push(Departure { to, entities: vec![], players: vec![state.session.player] })
            }
            _ => {}
        }
    }
    Ok(departures)
}
