//! Where entities have lately been, for lag compensation.
//!
//! A world's own history ends when an entity leaves it. This one goes by net id, so an entity's time as a
//! ghost and its time on this worker make one path.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use sightline::{Config, Entity, NetId, Pose, World};

use crate::message::Continuity;

/// How an entity stood from some tick on.
#[derive(Clone, Copy, Debug)]
struct Moment {
    tick: u64,
    pose: Pose,
    carrier: Option<NetId>,
    teleports: u32,
}

#[derive(Debug, Default)]
struct Path {
    incarnation: u64,
    /// Oldest first, and never empty.
    moments: VecDeque<Moment>,
    /// Whether the last sweep found it in neither world.
    is_missing: bool,
}

#[derive(Debug)]
pub(super) struct History {
    /// How far back it goes.
    ticks: u64,
    paths: FxHashMap<NetId, Path>,
    next_sweep: u64,
}

impl History {
    pub(super) fn new(config: &Config) -> Self {
        let ticks = (config.rewind_history * f64::from(config.tick_rate)).ceil() as u64;
        Self { ticks, paths: FxHashMap::default(), next_sweep: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.paths.len()
    }

    /// Notes how an entity stands in its worker's `tick`.
    pub(super) fn note(&mut self, tick: u64, world: &World, entity: Entity, continuity: Continuity) {
        let (Ok(net_id), Ok(pose), true) = (world.net_id(entity), world.pose(entity), self.ticks > 0) else {
            return;
        };
        let carrier = world.carrier(entity).ok().flatten().and_then(|carrier| world.net_id(carrier).ok());
        let Path { incarnation, moments, is_missing } = self.paths.entry(net_id).or_default();
        *is_missing = false;
        if std::mem::replace(incarnation, continuity.incarnation) != continuity.incarnation {
            moments.clear();
        }
        while moments.pop_back_if(|last| last.tick >= tick).is_some() {}
        while moments.get(1).is_some_and(|second| second.tick <= tick.saturating_sub(self.ticks + 1)) {
            moments.pop_front();
        }
        moments.push_back(Moment { tick, pose, carrier, teleports: continuity.teleports });
    }

    /// Now and then, forgets those that have been in neither world for as long as it goes back.
    pub(super) fn sweep(&mut self, own: &World, ghosts: &World) {
        let tick = own.tick();
        if tick >= self.next_sweep {
            self.next_sweep = tick + self.ticks;
            self.paths.retain(|&net_id, path| {
                let is_missing = own.find(net_id).is_none() && ghosts.find(net_id).is_none();
                !(std::mem::replace(&mut path.is_missing, is_missing) && is_missing)
            });
        }
    }

    /// An entity's pose in its scope at a fractional tick. Before its path begins, it stands where that does.
    pub(super) fn pose_at(&self, net_id: NetId, time: f64, newest: u64) -> sightline::Result<Option<Pose>> {
        let oldest = newest.saturating_sub(self.ticks);
        if !(oldest as f64..=newest as f64).contains(&time) {
            return Err(sightline::Error::OutsideHistory { time, oldest, newest });
        }
        Ok(self.interpolate(net_id, time))
    }

    fn interpolate(&self, net_id: NetId, time: f64) -> Option<Pose> {
        let tick = time as u64;
        let (from, to) = (self.in_scope(net_id, tick)?, self.in_scope(net_id, tick + 1)?);
        let teleports_next = |(one, moment): (NetId, &Moment)| {
            self.moment(one, tick + 1).is_some_and(|next| next.teleports != moment.teleports)
        };
        Some(if self.ride(net_id, tick).any(teleports_next) { from } else { from.blend(&to, time.fract()) })
    }

    fn in_scope(&self, net_id: NetId, tick: u64) -> Option<Pose> {
        self.ride(net_id, tick).map(|(_, moment)| moment.pose).reduce(|inner, outer| outer.then(&inner))
    }

    /// The entity, and then its carriers up to the root. Paths that begin late could form a ring.
    fn ride(&self, net_id: NetId, tick: u64) -> impl Iterator<Item = (NetId, &Moment)> {
        let step = move |net_id| Some((net_id, self.moment(net_id, tick)?));
        std::iter::successors(step(net_id), move |(_, moment)| step(moment.carrier?)).take(self.paths.len())
    }

    fn moment(&self, net_id: NetId, tick: u64) -> Option<&Moment> {
        let moments = &self.paths.get(&net_id)?.moments;
        moments.get(moments.partition_point(|moment| moment.tick <= tick).saturating_sub(1))
    }
}
