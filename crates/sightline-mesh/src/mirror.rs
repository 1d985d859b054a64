//! Writes workers' frames into a world: a gateway's, or a worker's world of ghosts.
//!
//! Frames of different workers overtake each other. So each net id has one *authority*, the worker with the
//! highest stamp so far, and what any other sends about it is ignored.
//!
//! An entity that has been handed over stands still until its new owner sends it. The mirror queries for it
//! meanwhile, in case the new owner has lost its subscription. One whose worker has died stands still until it is restored.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::copy::{self, Access, Continuity};
use sightline::{Entity, FarEntry, LeaveReason, NetId, Result, World};

use crate::assignment::Assignment;
use crate::id::NodeId;
use crate::message::{EntityKey, EntityState, Entry, Forward, Frame, Mail, Stamp};
use crate::peers::Peers;

const SWEEP_PERIOD: Duration = Duration::from_secs(1);
/// How long an entity that was handed over waits for its new owner's frame, before it is queried.
const QUERY_DELAY: Duration = Duration::from_millis(500);
/// How long the stamp of a despawned entity is kept, which is longer than a working link delays a frame.
const TOMBSTONE_TIME: Duration = Duration::from_secs(10);

/// What is known of one net id. Without an entity it is a tombstone, which keeps late frames out.
#[derive(Debug, Default)]
struct Mirrored {
    authority: NodeId,
    stamp: Stamp,
    entity: Option<Entity>,
    /// The authority sends all of it.
    near: bool,
    /// The authority sends its marker.
    far: bool,
    /// The world has only its marker.
    marker_only: bool,
    is_pawn: bool,
    teleports: Option<u32>,
    forward: Option<Forward>,
    /// When it was handed over or despawned.
    since: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    entities: FxHashMap<NetId, Mirrored>,
    /// Those that leave the world at the end of this frame, unless it has sent them by then.
    leaving: Vec<(NetId, LeaveReason)>,
    /// The stale handles of those that this frame has despawned, for its events.
    despawned: FxHashMap<EntityKey, Entity>,
    next_sweep: Duration,
    /// Whether it has yet to drop what was lost with the workers that have gone.
    awaits_settlement: bool,
}

impl Mirror {
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    /// The entity, unless it is only a marker.
    pub(crate) fn entity(&self, net_id: NetId) -> Option<Entity> {
        self.entities.get(&net_id).filter(|one| one.near)?.entity
    }

    pub(crate) fn authority(&self, net_id: NetId) -> Option<NodeId> {
        self.entities.get(&net_id).filter(|one| one.near).map(|one| one.authority)
    }

    pub(crate) fn key(&self, net_id: NetId) -> Option<EntityKey> {
        self.entities.get(&net_id).map(|one| EntityKey { net_id, incarnation: one.stamp.incarnation })
    }

    /// The entity whose pose an entry has set, if `from` is its authority.
    pub(crate) fn posed_by(&self, from: NodeId, entry: &Entry) -> Option<(Entity, Continuity)> {
        let net_id = match entry {
            Entry::Pose(net_id, _) => *net_id,
            Entry::Enter(state) | Entry::Change(state) => state.snapshot.net_id(),
            _ => return None,
        };
        let one = self.entities.get(&net_id).filter(|one| one.authority == from)?;
        Some((one.entity?, Continuity { incarnation: one.stamp.incarnation, teleports: one.teleports? }))
    }

    pub(crate) fn pawns(&self) -> impl Iterator<Item = Entity> {
        self.entities.values().filter(|one| one.is_pawn).filter_map(|one| one.entity)
    }

    /// Applies all entries that it can, and gives the events to `emit`. After an error the world differs from the worker's, until a full frame.
    pub(crate) fn apply(
        &mut self,
        world: &mut World,
        now: Duration,
        from: NodeId,
        frame: &Frame,
        mut emit: impl FnMut(&Self, &mut World, &Entry) -> Result<()>,
    ) -> Result<()> {
        if frame.is_full {
            // What a full frame leaves out is gone or no longer wanted, unless it was handed over.
            for entry in frame.entries.iter().filter(|entry| matches!(entry, Entry::HandedOver(..))) {
                self.apply_entry(world, now, from, entry)?;
            }
            self.invalidate(LeaveReason::OutOfView, |one| one.authority == from && one.forward.is_none());
        }
        let outcomes = frame.entries.iter().map(|entry| match entry {
            Entry::Event(_) | Entry::Missed(_) => emit(self, world, entry),
            _ => self.apply_entry(world, now, from, entry),
        });
        let outcome = outcomes.fold(Ok(()), Result::and);
        self.remove_leavers(world, now);
        self.despawned.clear();
        outcome
    }

    /// Once the mesh `is_settled`, drops what was lost with workers. Queries entities whose handover is overdue.
    pub(crate) fn sweep(&mut self, world: &mut World, now: Duration, is_settled: bool, peers: &mut Peers) {
        let has_settled = std::mem::replace(&mut self.awaits_settlement, !is_settled) && is_settled;
        if now < self.next_sweep && !has_settled {
            return;
        }
        self.next_sweep = now + SWEEP_PERIOD;
        self.entities.retain(|_, one| one.entity.is_some() || now < one.since + TOMBSTONE_TIME);
        let assignment = peers.assignment();
        self.invalidate(LeaveReason::Despawned, |one| {
            is_settled && assignment.is_gone(one.responsible(assignment))
        });
        self.remove_leavers(world, now);

        let mut queries: BTreeMap<NodeId, Vec<NetId>> = BTreeMap::new();
        for (&net_id, one) in &self.entities {
            if one.forward.is_some() && now >= one.since + QUERY_DELAY {
                queries.entry(one.responsible(assignment)).or_default().push(net_id);
            }
        }
        queries.retain(|&worker, _| peers.is_responsive(worker));
        queries.into_iter().for_each(|(worker, ids)| _ = peers.post(worker, Mail::Query(ids)));
    }

    pub(crate) fn sweep_soon(&mut self) {
        self.awaits_settlement = true;
    }

    /// Makes a ghost of an entity that the worker `own` has just handed to another.
    pub(crate) fn keep_ghost(
        &mut self,
        world: &mut World,
        now: Duration,
        [own, new_owner]: [NodeId; 2],
        state: &EntityState,
    ) -> Result<()> {
        let Some(one) = self.set_authority(world, state.snapshot.net_id(), own, state.stamp) else {
            return Ok(());
        };
        (one.forward, one.since) = (Some(Forward { new_owner, accepted: true }), now);
        one.restore(world, state)
    }

    /// Drops the ghost of an entity that has been handed to this worker, and keeps older frames of it out.
    pub(crate) fn supersede(&mut self, world: &mut World, now: Duration, id: NetId, by: NodeId, at: Stamp) {
        self.set_authority(world, id, by, at);
        self.remove_leavers(world, now);
    }

    fn apply_entry(&mut self, world: &mut World, now: Duration, from: NodeId, entry: &Entry) -> Result<()> {
        match *entry {
            Entry::Pose(net_id, pose) => {
                if let Some(entity) = self.owned_by(from, net_id).and_then(|one| one.entity) {
                    world.set_pose(entity, pose)?;
                }
            }
            Entry::Enter(ref state) => {
                if let Some(one) = self.set_authority(world, state.snapshot.net_id(), from, state.stamp) {
                    one.restore(world, state)?;
                }
            }
            Entry::Change(ref state) => {
                if let Some(one) = self.owned_by(from, state.snapshot.net_id()).filter(|one| one.near) {
                    one.restore(world, state)?;
                }
            }
            Entry::Absent(net_id, stamp) => {
                if let Some(one) = self.set_authority(world, net_id, from, stamp) {
                    one.near = false;
                }
            }
            Entry::Despawned(net_id, stamp) => {
                if let Some(one) = self.set_authority(world, net_id, from, stamp) {
                    let entity = one.despawn(world, now, LeaveReason::Despawned);
                    let key = EntityKey { net_id, incarnation: stamp.incarnation };
                    self.despawned.extend(entity.map(|entity| (key, entity)));
                }
            }
            Entry::LastGuard { key, access, carrier } => {
                if let Some(&entity) = self.despawned.get(&key) {
                    match carrier.map(|carrier| self.find(carrier)) {
                        Some(None) => copy::set_last_access(world, entity, Access::CLOSED, None),
                        carrier => copy::set_last_access(world, entity, access, carrier.flatten()),
                    }
                }
            }
            Entry::Far(ref bytes) => {
                FarEntry::decode(bytes)?.into_iter().try_for_each(|far| self.apply_far(world, from, far))?;
            }
            Entry::Unmark { net_id, teleported } => {
                self.apply_far(world, from, FarEntry::Gone(net_id))?;
                if teleported && let Some(entity) = self.owned_by(from, net_id).and_then(|one| one.entity) {
                    world.teleport(entity, world.pose(entity)?)?;
                }
            }
            Entry::HandedOver(net_id, stamp, forward) => match self.entities.get_mut(&net_id) {
                Some(one) if one.entity.is_none() || one.stamp > stamp => {}
                // The entity stays as it is, also if this is the first that the sender says of it.
                Some(one) if one.stamp.incarnation == stamp.incarnation => {
                    (one.authority, one.stamp, one.forward, one.since) = (from, stamp, Some(forward), now);
                }
                Some(_) => _ = self.set_authority(world, net_id, from, stamp),
                None => {}
            },
            Entry::Unknown(net_id) => self.apply_unknown(from, net_id),
            Entry::Event(_)
            | Entry::Missed(_)
            | Entry::Player(..)
            | Entry::Outlook(..)
            | Entry::ClipOrder(_) => {}
        }
        Ok(())
    }

    fn apply_unknown(&mut self, from: NodeId, net_id: NetId) {
        let Some(one) = self.entities.get_mut(&net_id) else { return };
        match &mut one.forward {
            Some(forward) if forward.new_owner == from => {
                (one.near, one.far) = (false, false);
                self.leaving.push((net_id, LeaveReason::Despawned));
            }
            // The old owner forgets a handover only after it was accepted.
            Some(forward) => forward.accepted |= one.authority == from,
            None => {}
        }
    }

    fn apply_far(&mut self, world: &mut World, from: NodeId, entry: FarEntry) -> Result<()> {
        self.leaving.push((entry.net_id(), LeaveReason::OutOfView));
        let Some(one) = self.owned_by(from, entry.net_id()) else { return Ok(()) };
        one.far = matches!(entry, FarEntry::State(_));
        if let (FarEntry::State(state), false) = (entry, one.near) {
            (one.entity, one.marker_only) = (Some(copy::restore_marker(world, &state)?), true);
        }
        Ok(())
    }

    /// One that the frame being applied has despawned is found too.
    pub(crate) fn find(&self, key: EntityKey) -> Option<Entity> {
        let living = self.entities.get(&key.net_id).filter(|one| one.stamp.incarnation == key.incarnation);
        living.and_then(|one| one.entity).or_else(|| self.despawned.get(&key).copied())
    }

    fn owned_by(&mut self, worker: NodeId, net_id: NetId) -> Option<&mut Mirrored> {
        self.entities.get_mut(&net_id).filter(|one| one.authority == worker)
    }

    /// Makes a worker the authority for a net id, unless its stamp is out of date.
    fn set_authority(
        &mut self,
        world: &mut World,
        net_id: NetId,
        worker: NodeId,
        stamp: Stamp,
    ) -> Option<&mut Mirrored> {
        let one = self.entities.entry(net_id).or_default();
        let is_reused = stamp.incarnation != one.stamp.incarnation;
        if stamp < one.stamp && (one.entity.is_some() || !is_reused) {
            return None;
        }
        if is_reused {
            one.despawn(world, Duration::ZERO, LeaveReason::Despawned);
        }
        if (worker, stamp) != (one.authority, one.stamp) {
            (one.authority, one.stamp, one.near, one.far, one.forward) = (worker, stamp, false, false, None);
        }
        self.leaving.push((net_id, LeaveReason::OutOfView));
        Some(one)
    }

    fn invalidate(&mut self, reason: LeaveReason, is_stale: impl Fn(&Mirrored) -> bool) {
        let living = self.entities.iter_mut().filter(|(_, one)| one.entity.is_some());
        for (&net_id, one) in living.filter(|(_, one)| is_stale(one)) {
            (one.near, one.far) = (false, false);
            self.leaving.push((net_id, reason));
        }
    }

    /// One whose marker is still sent stays as that marker.
    fn remove_leavers(&mut self, world: &mut World, now: Duration) {
        for (net_id, reason) in self.leaving.drain(..) {
            let Some(one) = self.entities.get_mut(&net_id).filter(|one| !one.near) else { continue };
            match one.entity.filter(|_| one.far).and_then(|entity| world.far_state(entity).ok()?) {
                Some(_) if one.marker_only => {}
                Some(state) => one.marker_only = copy::restore_marker(world, &state).is_ok(),
                None => _ = one.despawn(world, now, reason),
            }
        }
    }
}

impl Mirrored {
    /// The worker that has the entity, or can say where it is.
    fn responsible(&self, assignment: &Assignment) -> NodeId {
        let forward = self.forward.filter(|forward| forward.accepted || assignment.is_gone(self.authority));
        forward.map_or(self.authority, |forward| forward.new_owner)
    }

    fn restore(&mut self, world: &mut World, state: &EntityState) -> Result<()> {
        let entity = state.snapshot.restore(world)?;
        (self.entity, self.near, self.marker_only, self.is_pawn) = (Some(entity), true, false, state.is_pawn);
        if self.teleports.replace(state.teleports).is_some_and(|known| known != state.teleports) {
            world.teleport(entity, world.pose(entity)?)?;
        }
        Ok(())
    }

    /// Leaves a tombstone, and returns the stale handle.
    fn despawn(&mut self, world: &mut World, since: Duration, reason: LeaveReason) -> Option<Entity> {
        let tombstone = Self { authority: self.authority, stamp: self.stamp, since, ..Self::default() };
        let entity = std::mem::replace(self, tombstone).entity?;
        // It fails only if a gateway's own code has despawned it already.
        let _ = world.despawn(entity);
        if reason == LeaveReason::OutOfView {
            copy::set_last_access(world, entity, Access::CLOSED, None);
        }
        Some(entity)
    }
}
