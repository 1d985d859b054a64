//! Writes workers' frames into a world: a gateway's, or a worker's world of ghosts.
//!
//! Frames of different workers overtake each other. So each net id has one *voice*, the worker with the
//! highest stamp so far, and whatever another says of it is ignored.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sightline::{Entity, FarEntry, NetId, Result, World};

use crate::message::{Entry, Portrait, Stamp};
use crate::{Assignment, NodeId};

/// How long a handed-over entity waits for its next worker to speak.
const BEQUEST_TIME: Duration = Duration::from_secs(5);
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
    heir: Option<NodeId>,
    /// When it was bequeathed or dropped.
    since: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    reflections: FxHashMap<NetId, Reflection>,
    /// Those that may have to go. They stay until the end of a frame, whose events may be about them.
    doubtful: Vec<NetId>,
    next_sweep: Duration,
}

impl Mirror {
    /// The entity, unless it is only a marker.
    pub(crate) fn entity(&self, net_id: NetId) -> Option<Entity> {
        self.reflections.get(&net_id).filter(|one| one.near)?.entity
    }

    pub(crate) fn voice(&self, net_id: NetId) -> Option<NodeId> {
        self.reflections.get(&net_id).filter(|one| one.near).map(|one| one.voice)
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
            self.doubt(|one| one.voice == from && one.heir.is_none());
        }
        let outcome =
            entries.iter().map(|entry| self.read(world, now, from, entry)).fold(Ok(()), Result::and);
        self.reap(world, now);
        outcome
    }

    /// Drops what the workers that have gone spoke for, and what has waited too long.
    pub(crate) fn sweep(&mut self, world: &mut World, now: Duration, assignment: &Assignment) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + Duration::from_secs(1);
        self.reflections.retain(|_, one| one.entity.is_some() || now < one.since + MEMORY);
        self.doubt(|one| match one.heir {
            Some(heir) => assignment.is_gone(heir) || now >= one.since + BEQUEST_TIME,
            None => assignment.is_gone(one.voice),
        });
        self.reap(world, now);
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
            Entry::Far(message) => {
                for entry in FarEntry::decode(message)? {
                    self.mark(world, from, entry)?;
                }
            }
            Entry::Unmark(net_id) => self.mark(world, from, FarEntry::Gone(*net_id))?,
            Entry::Bequeathed(net_id, heir) => {
                if let Some(one) = self.spoken_for(*net_id, from) {
                    (one.heir, one.since) = (Some(*heir), now);
                }
            }
            Entry::Event(event) => world.emit_recorded(event)?,
            Entry::Seat(..) => {}
        }
        Ok(())
    }

    fn mark(&mut self, world: &mut World, from: NodeId, entry: FarEntry) -> Result<()> {
        self.doubtful.push(entry.net_id());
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
            one.drop_entity(world);
        }
        if (voice, stamp) != (one.voice, one.stamp) {
            (one.voice, one.stamp, one.near, one.far, one.heir) = (voice, stamp, false, false, None);
        }
        self.doubtful.push(net_id);
        Some(one)
    }

    fn doubt(&mut self, is_void: impl Fn(&Reflection) -> bool) {
        for (&net_id, one) in
            self.reflections.iter_mut().filter(|(_, one)| one.entity.is_some() && is_void(one))
        {
            (one.near, one.far) = (false, false);
            self.doubtful.push(net_id);
        }
    }

    fn reap(&mut self, world: &mut World, now: Duration) {
        for net_id in self.doubtful.drain(..) {
            let Some(one) = self.reflections.get_mut(&net_id).filter(|one| !one.near) else { continue };
            let state = one.entity.filter(|_| one.far).and_then(|entity| world.far_state(entity).ok()?);
            match state {
                Some(_) if one.marker_only => {}
                Some(state) => one.marker_only = world.restore_marker(&state).is_ok(),
                None => {
                    one.drop_entity(world);
                    one.since = now;
                }
            }
        }
    }
}

impl Reflection {
    fn portray(&mut self, world: &mut World, portrait: &Portrait) -> Result<()> {
        let entity = world.restore(&portrait.snapshot)?;
        (self.entity, self.near, self.marker_only, self.is_pawn) =
            (Some(entity), true, false, portrait.is_pawn);
        if self.jumps.replace(portrait.jumps).is_some_and(|jumps| jumps != portrait.jumps) {
            world.teleport(entity, world.pose(entity)?)?;
        }
        Ok(())
    }

    fn drop_entity(&mut self, world: &mut World) {
        if let Some(entity) = self.entity {
            // It fails only if a gateway's own code has despawned it already.
            let _ = world.despawn(entity);
        }
        *self = Self { voice: self.voice, stamp: self.stamp, ..Self::default() };
    }
}
