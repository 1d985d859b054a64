//! Plays a trace in a world, as a game would: it spawns, moves and despawns entities.

use std::cmp::Reverse;
use std::ops::Range;

use sightline::{ClassId, Entity, NetId, Pose, Spawn, World};

use crate::trace::{Life, Trace};

/// The ticks of one life of one track. Tracks are numbered in order of first appearance, and net ids follow them.
pub(super) struct Lifetime<'a> {
    pub(super) track: usize,
    pub(super) ticks: Range<u64>,
    life: &'a Life,
}

/// An entity that is in the world.
pub(super) struct Spawned<'a> {
    pub(super) lifetime: Lifetime<'a>,
    pub(super) entity: Entity,
    pub(super) pose: Pose,
    /// The tick on which it was spawned.
    pub(super) since: u64,
    pub(super) crowd_radius: f64,
    class: Option<usize>,
}

pub(super) struct Population<'a> {
    trace: &'a Trace,
    /// The next to appear is last.
    waiting: Vec<Lifetime<'a>>,
    pub(super) present: Vec<Spawned<'a>>,
}

pub(super) fn net_id_of(track: usize) -> NetId {
    NetId::new(track as u64 + 1).expect("counting starts at 1")
}

pub(super) fn track_of(net_id: NetId) -> usize {
    net_id.get() as usize - 1
}

/// Every life that includes a tick.
pub(super) fn lifetimes(trace: &Trace, tick_rate: u32) -> impl Iterator<Item = Lifetime<'_>> {
    let lifetime = move |track, life| Lifetime { track, ticks: Life::ticks(life, tick_rate), life };
    let tracks = trace.tracks.iter().enumerate();
    let all = tracks.flat_map(move |(index, it)| it.lives.iter().map(move |life| lifetime(index, life)));
    all.filter(|lifetime| !lifetime.ticks.is_empty())
}

/// The most `lifetimes` that include any one tick.
pub(super) fn most_at_once<'a>(lifetimes: impl Iterator<Item = Lifetime<'a>>) -> u64 {
    let mut changes: Vec<(u64, i64)> =
        lifetimes.flat_map(|lifetime| [(lifetime.ticks.start, 1), (lifetime.ticks.end, -1)]).collect();
    changes.sort_unstable();
    let populations = changes.into_iter().scan(0u64, |population, (_, change)| {
        *population = population.saturating_add_signed(change);
        Some(*population)
    });
    populations.max().unwrap_or(0)
}

impl<'a> Population<'a> {
    pub(super) fn new(trace: &'a Trace, tick_rate: u32) -> Self {
        let mut waiting: Vec<Lifetime> = lifetimes(trace, tick_rate).collect();
        waiting.sort_by_key(|lifetime| Reverse((lifetime.ticks.start, lifetime.track)));
        Self { trace, waiting, present: Vec::new() }
    }

    /// Brings `world` to `tick`, which plays `time`, and returns the entities that it has just spawned.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        tick: u64,
        time: f64,
    ) -> sightline::Result<&[Spawned<'a>]> {
        // An entity keeps its class for life, so to change it a game spawns the entity again.
        let leaves = |spawned: &mut Spawned| {
            spawned.lifetime.ticks.end <= tick || spawned.lifetime.life.class_at(time) != spawned.class
        };
        for spawned in self.present.extract_if(.., leaves) {
            world.despawn(spawned.entity)?;
            self.waiting.extend(Some(spawned.lifetime).filter(|lifetime| tick < lifetime.ticks.end));
        }
        for spawned in &mut self.present {
            world.set_team(spawned.entity, spawned.lifetime.life.team_at(time))?;
            let pose = spawned.lifetime.life.pose_at(time);
            if pose != spawned.pose {
                spawned.pose = pose;
                world.set_pose(spawned.entity, pose)?;
            }
        }
        let first_new = self.present.len();
        while let Some(lifetime) = self.waiting.pop_if(|lifetime| lifetime.ticks.start <= tick) {
            let (pose, class) = (lifetime.life.pose_at(time), lifetime.life.class_at(time));
            let class_id =
                class.map_or(Ok(ClassId::NONE), |class| world.class(&self.trace.classes[class]))?;
            let spawn = Spawn::at(pose).net_id(net_id_of(lifetime.track)).class(class_id);
            let entity = world.spawn(spawn.team(lifetime.life.team_at(time)))?;
            let crowd_radius = world.crowd_radius(class_id)?;
            self.present.push(Spawned { lifetime, entity, pose, since: tick, crowd_radius, class });
        }
        Ok(&self.present[first_new..])
    }
}
