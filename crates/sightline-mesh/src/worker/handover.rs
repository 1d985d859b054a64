//! Passing a family of entities, with its players' seats, to another worker.
//!
//! The sender takes the family out of its world and keeps the *parcel* until the receiver's verdict. It
//! takes the parcel back if that is a refusal, or if the receiver dies first. The receiver runs the family
//! at once, but passes it on only when the sender has the verdict and can no longer take it back. So no
//! two living workers ever run one entity.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sightline::internal::Snapshot;
use sightline::{Entity, NetId, PlayerId};

use super::Worker;
use super::boarding::Boarding;
use super::feed::Legacy;
use super::seats::Seat;
use super::shard::family_of;
use super::trails::{LastSeat, Trail};
use crate::message::Mail;
use crate::peers::Peers;
use crate::{Game, NodeId, Result};

const MAX_PARCELS_PER_TICK: usize = 1024;
/// How long a refused family stays before it is offered again.
const BACK_OFF: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Traveller {
    snapshot: Snapshot,
    legacy: Legacy,
    packed: Vec<u8>,
    opponents: Vec<NetId>,
    boarding: Option<Boarding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parcel {
    /// Carriers first.
    travellers: Vec<Traveller>,
    seats: Vec<Seat>,
}

/// Something that is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cargo {
    Entity(NetId),
    Seat(PlayerId),
}

/// What keeps something here for now.
#[derive(Clone, Copy, Debug)]
enum Hold {
    UntilDelivered { to: NodeId, verdict: u64 },
    Until(Duration),
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// By receiver, oldest first.
    underway: BTreeMap<NodeId, VecDeque<Parcel>>,
    holds: FxHashMap<Cargo, Hold>,
    pub(super) completed: u64,
}

impl Parcel {
    fn cargo(&self) -> impl Iterator<Item = Cargo> {
        let entities = self.travellers.iter().map(|one| Cargo::Entity(one.snapshot.net_id()));
        entities.chain(self.seats.iter().map(|seat| Cargo::Seat(seat.visit.player)))
    }

    fn raise_epochs(&mut self, steps: u64) {
        let of_entities = self.travellers.iter_mut().map(|one| &mut one.legacy.stamp.epoch);
        let epochs = of_entities.chain(self.seats.iter_mut().map(|seat| &mut seat.epoch));
        epochs.for_each(|epoch| *epoch = epoch.saturating_add(steps));
    }
}

impl Handovers {
    pub(super) fn is_idle(&self) -> bool {
        self.underway.values().all(VecDeque::is_empty)
    }

    pub(super) fn len(&self) -> usize {
        self.underway.values().map(VecDeque::len).sum::<usize>() + self.holds.len()
    }

    pub(super) fn entities_underway(&self) -> usize {
        self.underway.values().flatten().map(|parcel| parcel.travellers.len()).sum()
    }

    fn expire(&mut self, now: Duration, peers: &Peers) {
        self.holds.retain(|_, hold| match *hold {
            Hold::UntilDelivered { to, verdict } => !peers.has_delivered(to, verdict),
            Hold::Until(time) => now < time,
        });
    }
}

impl<G: Game> Worker<G> {
    /// Takes out what belongs with other workers. The parcels follow this tick's frames.
    pub(super) fn pack_parcels(&mut self, now: Duration) -> Result<Vec<(NodeId, Parcel)>> {
        self.handovers.expire(now, &self.peers);
        if !self.draining {
            self.trails.expire(now);
        }
        let mut leaving = self.find_leavers(now)?;
        let mut players: FxHashMap<Option<NetId>, Vec<PlayerId>> = FxHashMap::default();
        if !leaving.is_empty() || self.draining {
            self.shard
                .seats
                .iter()
                .for_each(|seat| players.entry(seat.pawn).or_default().push(seat.visit.player));
        }
        let mut parcels = Vec::new();
        for (heir, root) in leaving.drain(..) {
            let (world, family) = (self.shard.world(), family_of(self.shard.world(), root)?);
            let seated = family.iter().filter_map(|&one| players.get(&world.net_id(one).ok()));
            let seated: Vec<_> = seated.flatten().copied().collect();
            parcels.extend(self.pack(heir, &family, &seated)?.map(|parcel| (heir, parcel)));
        }
        let heir = self.peers.assignment.willing_workers().find(|&one| self.peers.takes_parcels(one, now));
        if let Some(heir) = heir.filter(|_| self.draining) {
            for &spectator in players.get(&None).into_iter().flatten() {
                parcels.extend(self.pack(heir, &[], &[spectator])?.map(|parcel| (heir, parcel)));
            }
        }
        Ok(parcels)
    }

    pub(super) fn send_parcel(&mut self, heir: NodeId, parcel: Parcel) {
        self.peers.post(heir, Mail::Handover(Box::new(parcel.clone())));
        self.handovers.underway.entry(heir).or_default().push_back(parcel);
    }

    pub(super) fn receive_parcel(&mut self, now: Duration, from: NodeId, mut parcel: Parcel) -> Result<()> {
        parcel.raise_epochs(1);
        let accepted = self.unpack(now, &parcel)?;
        let verdict = self.peers.post(from, Mail::Verdict(accepted));
        if accepted {
            let hold = Hold::UntilDelivered { to: from, verdict };
            self.handovers.holds.extend(parcel.cargo().map(|cargo| (cargo, hold)));
        }
        Ok(())
    }

    pub(super) fn receive_verdict(&mut self, now: Duration, from: NodeId, accepted: bool) -> Result<()> {
        let Some(parcel) = self.handovers.underway.get_mut(&from).and_then(VecDeque::pop_front) else {
            return Ok(());
        };
        if !accepted {
            return self.take_back(now, parcel);
        }
        for cargo in parcel.cargo() {
            let arrived_at = match cargo {
                Cargo::Entity(id) => self.trails.entities.get_mut(&id).map(|trail| &mut trail.arrived_at),
                Cargo::Seat(id) => self.trails.seats.get_mut(&id).map(|trail| &mut trail.arrived_at),
            };
            arrived_at.into_iter().for_each(|at| *at = Some(now));
        }
        self.handovers.completed += parcel.travellers.len() as u64;
        Ok(())
    }

    /// Takes back what was on its way to workers that have gone.
    pub(super) fn recall_parcels(&mut self, now: Duration) -> Result<()> {
        let lost = self.handovers.underway.extract_if(.., |&heir, _| self.peers.assignment.is_gone(heir));
        let parcels: Vec<_> = lost.flat_map(|(_, parcels)| parcels).collect();
        parcels.into_iter().try_for_each(|parcel| self.take_back(now, parcel))
    }

    fn find_leavers(&mut self, now: Duration) -> Result<Vec<(NodeId, Entity)>> {
        let (world, mut leavers) = (self.shard.world(), Vec::new());
        for entity in world.entities().filter(|&entity| world.carrier(entity) == Ok(None)) {
            let place = (world.scope(entity)?, world.pose(entity)?.position);
            let mut heir = self.zones.visit(now, &self.config, &self.peers.assignment, place);
            if let Some(boarding) = self.shard.boardings.get(&world.net_id(entity)?) {
                heir = self.mirror.voice(boarding.carrier);
            }
            leavers
                .extend(heir.filter(|&heir| self.peers.takes_parcels(heir, now)).map(|heir| (heir, entity)));
        }
        leavers.truncate(MAX_PARCELS_PER_TICK);
        Ok(leavers)
    }

    /// Takes a family and its seats out of this worker, unless one of them has to stay for now.
    fn pack(&mut self, heir: NodeId, family: &[Entity], players: &[PlayerId]) -> Result<Option<Parcel>> {
        let world = self.shard.source.world_mut();
        let net_ids = family.iter().map(|&one| world.net_id(one)).collect::<sightline::Result<Vec<_>>>()?;
        let mut cargo =
            net_ids.iter().copied().map(Cargo::Entity).chain(players.iter().copied().map(Cargo::Seat));
        if cargo.any(|cargo| self.handovers.holds.contains_key(&cargo)) {
            return Ok(None);
        }
        let mut parcel = Parcel { travellers: Vec::new(), seats: Vec::new() };
        for (&entity, net_id) in family.iter().zip(net_ids) {
            let legacy = self.feed.bequeath(net_id, heir).expect("every entity has just been published");
            let opponents = world.opponents(entity)?.filter_map(|one| world.net_id(one).ok()).collect();
            let (snapshot, packed) = (world.snapshot(entity)?, self.game.pack(world, entity)?);
            let boarding = self.shard.boardings.remove(&net_id);
            self.trails.entities.insert(net_id, Trail { heir, arrived_at: None, last: legacy.stamp });
            parcel.travellers.push(Traveller { snapshot, legacy, packed, opponents, boarding });
        }
        family.iter().rev().try_for_each(|&entity| world.despawn(entity))?;
        parcel.seats.extend(players.iter().filter_map(|&player| self.shard.seats.remove(player)));
        for &Seat { gateway, visit, epoch, .. } in &parcel.seats {
            let trail = Trail { heir, arrived_at: None, last: LastSeat { gateway, visit, epoch } };
            trail.tell(&mut self.feed);
            self.trails.seats.insert(visit.player, trail);
        }
        Ok(Some(parcel))
    }

    /// Puts all of a parcel into this worker, or none of it, and says which.
    fn unpack(&mut self, now: Duration, parcel: &Parcel) -> Result<bool> {
        let world = self.shard.source.world_mut();
        let is_here = |cargo| match cargo {
            Cargo::Entity(net_id) => world.find(net_id).is_some(),
            Cargo::Seat(player) => self.shard.seats.get(player).is_some(),
        };
        if let Some(cargo) = parcel.cargo().find(|&cargo| is_here(cargo)) {
            tracing::warn!(?cargo, "a handover is refused, since this worker has another of that id");
            return Ok(false);
        }
        let restored: Result<Vec<_>, _> =
            parcel.travellers.iter().map(|one| world.restore(&one.snapshot)).collect();
        let Ok(entities) = restored.inspect_err(|error| tracing::warn!(%error, "a handover is refused"))
        else {
            for one in &parcel.travellers {
                world.find(one.snapshot.net_id()).map_or(Ok(()), |entity| world.despawn(entity))?;
            }
            return Ok(false);
        };
        for (one, &entity) in parcel.travellers.iter().zip(&entities) {
            let net_id = one.snapshot.net_id();
            self.feed.inherit(net_id, entity, &one.legacy);
            self.mirror.supersede(
                self.shard.ghosts.world_mut(),
                now,
                net_id,
                (self.peers.id, one.legacy.stamp),
            );
            self.shard.boardings.extend(one.boarding.map(|boarding| (net_id, boarding)));
            for &opponent in &one.opponents {
                world.find(opponent).map_or(Ok(()), |opponent| world.set_fighting(entity, opponent, true))?;
            }
        }
        for (one, entity) in parcel.travellers.iter().zip(entities) {
            self.game.unpack(world, entity, &one.packed)?;
        }
        parcel.seats.iter().for_each(|seat| self.shard.seats.insert(seat.clone()));
        self.erase_trails(parcel);
        Ok(true)
    }

    fn take_back(&mut self, now: Duration, mut parcel: Parcel) -> Result<()> {
        // The receiver may have spoken under the next epoch.
        parcel.raise_epochs(2);
        self.erase_trails(&parcel);
        if self.unpack(now, &parcel)? {
            self.handovers.holds.extend(parcel.cargo().map(|cargo| (cargo, Hold::Until(now + BACK_OFF))));
        }
        Ok(())
    }

    fn erase_trails(&mut self, parcel: &Parcel) {
        parcel.cargo().for_each(|cargo| match cargo {
            Cargo::Entity(net_id) => _ = self.trails.entities.remove(&net_id),
            Cargo::Seat(player) => _ = self.trails.seats.remove(&player),
        });
    }
}
