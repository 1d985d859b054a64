//! Passing an entity, with its passengers and their players, to another worker.
//!
//! The sender takes them out of its shard, and keeps the handover until the reply. It takes them back if that
//! is a refusal, or if the receiver dies first. The receiver runs them at once, but passes them on only when
//! the sender has the reply and can no longer take them back. So no two living workers ever run one entity.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, NetId, PlayerId};

use super::authority::Authority;
use super::zones::Zones;
use crate::error::Result;
use crate::game::Game;
use crate::id::NodeId;
use crate::message::{Handover, Item, Mail};
use crate::peers::{MailId, Peers};
use crate::shard::{Shard, with_passengers};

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
    entities: Vec<Entity>,
    players: Vec<PlayerId>,
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// Those without a reply, by receiver and oldest first.
    in_flight: BTreeMap<NodeId, VecDeque<Handover>>,
    locks: FxHashMap<Item, Lock>,
    completed: u64,
}

impl Handovers {
    /// How many entities other workers have accepted.
    pub(super) fn completed(&self) -> u64 {
        self.completed
    }

    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Handover> {
        self.in_flight.values().flatten()
    }

    pub(super) fn footprint(&self) -> usize {
        self.in_flight().count() + self.locks.len()
    }

    /// Takes out what belongs with other workers. [`send`](Self::send) it after this tick's frames.
    pub(super) fn pack(
        &mut self,
        now: Duration,
        is_draining: bool,
        zones: &mut Zones,
        authority: &mut Authority<impl Game>,
        peers: &Peers,
    ) -> Result<Vec<(NodeId, Handover)>> {
        self.locks.retain(|_, lock| match *lock {
            Lock::UntilDelivered(reply) => !peers.has_delivered(reply),
            Lock::Until(time) => now < time,
        });
        // A draining worker must be able to tell every node where things went, however late it links.
        if !is_draining {
            authority.forwarding_mut().expire(now);
        }
        let mut outgoing = Vec::new();
        for Departure { to, entities, players } in
            departures(now, is_draining, zones, authority.shard(), peers)?
        {
            let net_ids = entities.iter().filter_map(|&entity| authority.shard().world().net_id(entity).ok());
            let mut items = net_ids.map(Item::Entity).chain(players.iter().copied().map(Item::Player));
            if !items.any(|item| self.locks.contains_key(&item)) {
                outgoing.push((to, authority.pack(to, &entities, &players)?));
            }
        }
        Ok(outgoing)
    }

    pub(super) fn send(&mut self, outgoing: Vec<(NodeId, Handover)>, peers: &mut Peers) {
        for (new_owner, handover) in outgoing {
            peers.post(new_owner, Mail::Handover(Box::new(handover.clone())));
            self.in_flight.entry(new_owner).or_default().push_back(handover);
        }
    }

    pub(super) fn receive(
        &mut self,
        now: Duration,
        from: NodeId,
        mut handover: Handover,
        authority: &mut Authority<impl Game>,
        peers: &mut Peers,
    ) -> Result<()> {
        handover.raise_epochs(1);
        let accepted = authority.unpack(now, &handover)?;
        let reply = peers.post(from, Mail::HandoverReply { accepted });
        if accepted {
            self.locks.extend(handover.items().map(|item| (item, Lock::UntilDelivered(reply))));
        }
        Ok(())
    }

    pub(super) fn receive_reply(
        &mut self,
        now: Duration,
        from: NodeId,
        accepted: bool,
        authority: &mut Authority<impl Game>,
    ) -> Result<()> {
        match self.in_flight.get_mut(&from).and_then(VecDeque::pop_front) {
            Some(handover) if accepted => {
                authority.forwarding_mut().confirm(now, &handover);
                self.completed += handover.entities.len() as u64;
            }
            Some(refused) => self.take_back(now, refused, authority)?,
            None => {}
        }
        Ok(())
    }

    /// Takes back what was on its way to workers that have gone.
    pub(super) fn recall(
        &mut self,
        now: Duration,
        authority: &mut Authority<impl Game>,
        peers: &Peers,
    ) -> Result<()> {
        let lost = self.in_flight.extract_if(.., |&worker, _| peers.assignment().is_gone(worker));
        let lost: Vec<_> = lost.flat_map(|(_, handovers)| handovers).collect();
        lost.into_iter().try_for_each(|handover| self.take_back(now, handover, authority))
    }

    fn take_back(
        &mut self,
        now: Duration,
        mut handover: Handover,
        authority: &mut Authority<impl Game>,
    ) -> Result<()> {
        // The receiver may have published under the next epoch.
        handover.raise_epochs(2);
        authority.forwarding_mut().remove(&handover);
        if authority.unpack(now, &handover)? {
            self.locks.extend(handover.items().map(|item| (item, Lock::Until(now + BACK_OFF))));
        }
        Ok(())
    }
}

/// Entities go to the owner of their zone, or of the carrier that they are boarding. Spectators go only in a drain.
fn departures(
    now: Duration,
    is_draining: bool,
    zones: &mut Zones,
    shard: &Shard,
    peers: &Peers,
) -> Result<Vec<Departure>> {
    let (world, mut roots) = (shard.world(), Vec::new());
    let is_ready = |worker: &NodeId| peers.takes_handovers(*worker, now);
    for root in world.entities().filter(|&entity| world.carrier(entity) == Ok(None)) {
        let mut owner = zones.note_entity(now, world.scope(root)?, world.pose(root)?.position, peers);
        if let Some(carrier) = shard.boardings().carrier(world.net_id(root)?) {
            owner = shard.mirror().authority(carrier);
        }
        roots.extend(owner.filter(is_ready).map(|owner| (owner, root)));
    }
    let mut by_pawn: FxHashMap<Option<NetId>, Vec<PlayerId>> = FxHashMap::default();
    for state in shard.player_states().iter().take_while(|_| is_draining || !roots.is_empty()) {
        by_pawn.entry(state.pawn).or_default().push(state.session.player);
    }
    let mut departures = Vec::new();
    for (to, root) in roots.into_iter().take(MAX_PER_TICK) {
        let entities = with_passengers(world, root)?;
        let players = entities.iter().filter_map(|&one| by_pawn.get(&world.net_id(one).ok()));
        departures.push(Departure { to, players: players.flatten().copied().collect(), entities });
    }
    if is_draining && let Some(to) = peers.assignment().willing_workers().find(is_ready) {
        let spectators = by_pawn.remove(&None).into_iter().flatten();
        departures.extend(spectators.map(|one| Departure { to, entities: vec![], players: vec![one] }));
    }
    Ok(departures)
}
