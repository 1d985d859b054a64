//! Writes workers' frames into a world: a gateway's, or a worker's world of ghosts.
//!
//! Frames of different workers overtake each other. So each net id has one *voice*, the worker with the
//! highest stamp so far, and whatever another says of it is ignored.
//!
//! An entity that has been handed over stays for however long its next worker takes to speak. The mirror
//! asks after it meanwhile, in case that word was lost with a link.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::internal::{Guard, RecordedEvent, Veil};
use sightline::{Entity, FarEntry, LeaveReason, NetId, Result, World};

use crate::message::{Bequest, Entry, Message, Portrait, Stamp, Subject};
use crate::peers::Peers;
use crate::worker::Continuity;
use crate::{Assignment, NodeId};

/// How long a handed-over entity waits for its next worker to speak, before that is asked for.
const INQUIRY_DELAY: Duration = Duration::from_millis(500);
/// How long the stamp of a dropped entity is kept, which is longer than a working link delays a frame.
const MEMORY: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
struct Reflection {
    voice: NodeId,
    stamp: Stamp,
    entity: Option<Entity>,
    /// The voice sends all of it.
    near: bool,
    /// The voice sends its marker.
    far: bool,
    marker_only: bool,
    is_pawn: bool,
    jumps: Option<u32>,
    bequest: Option<Bequest>,
    /// When it was bequeathed or dropped.
    since: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    reflections: FxHashMap<NetId, Reflection>,
    /// Those that may have to go at the end of a frame, and what clients would be told.
    doubtful: Vec<(NetId, LeaveReason)>,
    /// Those that have ended in this frame, whose events may be about them.
    ended: FxHashMap<Subject, Entity>,
    next_sweep: Duration,
}

impl Mirror {
    pub(crate) fn len(&self) -> usize {
        self.reflections.len()
    }

    /// The entity, unless it is only a marker.
    pub(crate) fn entity(&self, net_id: NetId) -> Option<Entity> {
        self.reflections.get(&net_id).filter(|one| one.near)?.entity
    }

    pub(crate) fn voice(&self, net_id: NetId) -> Option<NodeId> {
        self.reflections.get(&net_id).filter(|one| one.near).map(|one| one.voice)
    }

    pub(crate) fn subject(&self, net_id: NetId) -> Option<Subject> {
        self.reflections.get(&net_id).map(|one| Subject { net_id, life: one.stamp.life })
    }

    /// The entity whose pose an entry has set, unless a newer voice than `from` has spoken for it.
    pub(crate) fn posed_by(&self, from: NodeId, entry: &Entry) -> Option<(Entity, Continuity)> {
        let net_id = match entry {
            Entry::Pose(net_id, _) => *net_id,
            Entry::Enter(portrait) | Entry::Change(portrait) => portrait.snapshot.net_id(),
            _ => return None,
        };
        let one = self.reflections.get(&net_id).filter(|one| one.voice == from)?;
        Some((one.entity?, Continuity { life: one.stamp.life, jumps: one.jumps? }))
    }

    pub(crate) fn pawns(&self) -> impl Iterator<Item = Entity> {
        self.reflections.values().filter(|one| one.is_pawn).filter_map(|one| one.entity)
    }

    /// Applies all that it can. After an error the world differs from the worker's, until a whole frame.
    pub(crate) fn apply(
        &mut self,
        world: &mut World,
        now: Duration,
        (from, whole): (NodeId, bool),
        entries: &[Entry],
    ) -> Result<()> {
        if whole {
            for entry in entries {
                if let Entry::Bequeathed(net_id, stamp, bequest) = *entry {
                    self.bequeath(world, now, net_id, (from, stamp), bequest);
                }
            }
            self.doubt(|one| one.voice == from && one.bequest.is_none());
        }
        let outcome =
            entries.iter().map(|entry| self.read(world, now, from, entry)).fold(Ok(()), Result::and);
        self.reap(world, now);
        self.ended.clear();
        outcome
    }

    /// Drops what the workers that have gone spoke for, and asks after what has waited too long.
    pub(crate) fn sweep(&mut self, world: &mut World, now: Duration, peers: &mut Peers) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + Duration::from_secs(1);
        self.reflections.retain(|_, one| one.entity.is_some() || now < one.since + MEMORY);
        self.doubt(|one| peers.assignment.is_gone(one.keeper(&peers.assignment)));
        self.reap(world, now);

        let mut inquiries: BTreeMap<NodeId, Vec<NetId>> = BTreeMap::new();
        for (&net_id, one) in &self.reflections {
            if one.bequest.is_some() && now >= one.since + INQUIRY_DELAY {
                inquiries.entry(one.keeper(&peers.assignment)).or_default().push(net_id);
            }
        }
        inquiries.into_iter().for_each(|(worker, net_ids)| peers.send(worker, &Message::Inquire(net_ids)));
    }

    pub(crate) fn sweep_soon(&mut self) {
        self.next_sweep = Duration::ZERO;
    }

    /// Drops the ghost of an entity that this worker speaks for from now on.
    pub(crate) fn supersede(&mut self, world: &mut World, now: Duration, net_id: NetId, by: (NodeId, Stamp)) {
        self.adopt(world, net_id, by);
        self.reap(world, now);
    }

    fn read(&mut self, world: &mut World, now: Duration, from: NodeId, entry: &Entry) -> Result<()> {
        match entry {
            Entry::Pose(net_id, pose) => {
                if let Some(entity) = self.spoken_for(*net_id, from).and_then(|one| one.entity) {
                    world.set_pose(entity, *pose)?;
                }
            }
            Entry::Enter(portrait) => {
                if let Some(one) = self.adopt(world, portrait.snapshot.net_id(), (from, portrait.stamp)) {
                    one.portray(world, portrait)?;
                }
            }
            Entry::Change(portrait) => {
                if let Some(one) = self.spoken_for(portrait.snapshot.net_id(), from).filter(|one| one.near) {
                    one.portray(world, portrait)?;
                }
            }
            Entry::Absent(net_id, stamp) => {
                if let Some(one) = self.adopt(world, *net_id, (from, *stamp)) {
                    one.near = false;
                }
            }
            Entry::Ended(net_id, stamp) => {
                if let Some(one) = self.adopt(world, *net_id, (from, *stamp)) {
                    let (subject, entity) = (Subject { net_id: *net_id, life: stamp.life }, one.entity);
                    one.drop_entity(world, LeaveReason::Despawned);
                    one.since = now;
                    self.ended.extend(entity.map(|entity| (subject, entity)));
                }
            }
            Entry::LastGuard(subject, guard, carrier) => {
                if let Some(&entity) = self.ended.get(subject) {
                    match carrier.map(|carrier| self.find(carrier)) {
                        Some(None) => world.set_last_guard(entity, Guard::CLOSED, None),
                        carrier => world.set_last_guard(entity, *guard, carrier.flatten()),
                    }
                }
            }
            Entry::Far(message) => {
                for entry in FarEntry::decode(message)? {
                    self.mark(world, from, entry)?;
                }
            }
            &Entry::Unmark { net_id, teleported } => {
                self.mark(world, from, FarEntry::Gone(net_id))?;
                if let Some(entity) =
                    self.spoken_for(net_id, from).and_then(|one| one.entity).filter(|_| teleported)
                {
                    world.teleport(entity, world.pose(entity)?)?;
                }
            }
            Entry::Bequeathed(net_id, stamp, bequest) => {
                self.bequeath(world, now, *net_id, (from, *stamp), *bequest);
            }
            Entry::Unknown(net_id) => self.lose_trail(*net_id, from),
            Entry::Event(event, veils) => self.emit(world, from, event, veils)?,
            Entry::Seat(..) => {}
        }
        Ok(())
    }

    /// A subject that another worker speaks for may have been revealed since, and then goes unnamed.
    fn emit(
        &self,
        world: &mut World,
        from: NodeId,
        event: &RecordedEvent<Subject>,
        veils: &[(NetId, Veil)],
    ) -> Result<()> {
        let is_revealed = |(net_id, then): &&(NetId, Veil)| {
            let foreign = self.reflections.get(net_id).filter(|one| one.voice != from);
            foreign.and_then(|one| world.veil(one.entity?).ok()).is_some_and(|now| !now.is_within(then))
        };
        let revealed: Vec<_> = veils.iter().filter(is_revealed).map(|&(net_id, _)| net_id).collect();
        world.emit_recorded(event, |subject| {
            self.find(subject).filter(|_| !revealed.contains(&subject.net_id))
        })
    }

    fn find(&self, subject: Subject) -> Option<Entity> {
        let living = self.reflections.get(&subject.net_id).filter(|one| one.stamp.life == subject.life);
        living.and_then(|one| one.entity).or_else(|| self.ended.get(&subject).copied())
    }

    /// The entity stays as it is, also if this is the first that the worker says of it.
    fn bequeath(
        &mut self,
        world: &mut World,
        now: Duration,
        net_id: NetId,
        by: (NodeId, Stamp),
        to: Bequest,
    ) {
        let (voice, stamp) = by;
        let is_outdated = |one: &&mut Reflection| one.entity.is_some() && one.stamp <= stamp;
        let Some(one) = self.reflections.get_mut(&net_id).filter(is_outdated) else { return };
        if one.stamp.life == stamp.life {
            (one.voice, one.stamp, one.bequest, one.since) = (voice, stamp, Some(to), now);
        } else {
            self.adopt(world, net_id, by);
        }
    }

    fn lose_trail(&mut self, net_id: NetId, at: NodeId) {
        let Some(one) = self.reflections.get_mut(&net_id) else { return };
        match &mut one.bequest {
            Some(bequest) if bequest.heir == at => {
                (one.near, one.far) = (false, false);
                self.doubtful.push((net_id, LeaveReason::Despawned));
            }
            // A worker forgets only what has arrived.
            Some(bequest) => bequest.arrived |= one.voice == at,
            None => {}
        }
    }

    fn mark(&mut self, world: &mut World, from: NodeId, entry: FarEntry) -> Result<()> {
        self.doubtful.push((entry.net_id(), LeaveReason::OutOfView));
        let Some(one) = self.spoken_for(entry.net_id(), from) else { return Ok(()) };
        one.far = matches!(entry, FarEntry::State(_));
        if let (FarEntry::State(state), false) = (entry, one.near) {
            (one.entity, one.marker_only) = (Some(world.restore_marker(&state)?), true);
        }
        Ok(())
    }

    fn spoken_for(&mut self, net_id: NetId, by: NodeId) -> Option<&mut Reflection> {
        self.reflections.get_mut(&net_id).filter(|one| one.voice == by)
    }

    /// Makes a worker the voice of a net id, unless a newer one has spoken.
    fn adopt(&mut self, world: &mut World, net_id: NetId, by: (NodeId, Stamp)) -> Option<&mut Reflection> {
        let (one, (voice, stamp)) = (self.reflections.entry(net_id).or_default(), by);
        let is_another = stamp.life != one.stamp.life;
        if stamp < one.stamp && (one.entity.is_some() || !is_another) {
            return None;
        }
        if is_another {
            one.drop_entity(world, LeaveReason::Despawned);
        }
        if (voice, stamp) != (one.voice, one.stamp) {
            (one.voice, one.stamp, one.near, one.far, one.bequest) = (voice, stamp, false, false, None);
        }
        self.doubtful.push((net_id, LeaveReason::OutOfView));
        Some(one)
    }

    fn doubt(&mut self, is_void: impl Fn(&Reflection) -> bool) {
        for (&net_id, one) in
            self.reflections.iter_mut().filter(|(_, one)| one.entity.is_some() && is_void(one))
        {
            (one.near, one.far) = (false, false);
            self.doubtful.push((net_id, LeaveReason::Despawned));
        }
    }

    fn reap(&mut self, world: &mut World, now: Duration) {
        for (net_id, reason) in self.doubtful.drain(..) {
            let Some(one) = self.reflections.get_mut(&net_id).filter(|one| !one.near) else { continue };
            let state = one.entity.filter(|_| one.far).and_then(|entity| world.far_state(entity).ok()?);
            match state {
                Some(_) if one.marker_only => {}
                Some(state) => one.marker_only = world.restore_marker(&state).is_ok(),
                None => {
                    one.drop_entity(world, reason);
                    one.since = now;
                }
            }
        }
    }
}

impl Reflection {
    /// The worker that has the entity, or can say where it is.
    fn keeper(&self, assignment: &Assignment) -> NodeId {
        let bequest = self.bequest.filter(|bequest| bequest.arrived || assignment.is_gone(self.voice));
        bequest.map_or(self.voice, |bequest| bequest.heir)
    }

    fn portray(&mut self, world: &mut World, portrait: &Portrait) -> Result<()> {
        let entity = world.restore(&portrait.snapshot)?;
        (self.entity, self.near, self.marker_only, self.is_pawn) =
            (Some(entity), true, false, portrait.is_pawn);
        if self.jumps.replace(portrait.jumps).is_some_and(|jumps| jumps != portrait.jumps) {
            world.teleport(entity, world.pose(entity)?)?;
        }
        Ok(())
    }

    fn drop_entity(&mut self, world: &mut World, reason: LeaveReason) {
        if let Some(entity) = self.entity {
            // It fails only if a gateway's own code has despawned it already.
            let _ = world.despawn(entity);
            if reason == LeaveReason::OutOfView {
                world.set_last_guard(entity, Guard::CLOSED, None);
            }
        }
        *self = Self { voice: self.voice, stamp: self.stamp, ..Self::default() };
    }
}
