//! Acts a trace out in a world, as a game would: it spawns, moves and despawns entities.

use std::cmp::Reverse;
use std::ops::Range;

use sightline::{ClassId, Entity, NetId, Pose, Spawn, World};

use crate::excerpt::quoted;
use crate::trace::{Life, Trace};

/// One life of one track. Tracks are numbered in order of first appearance, and net ids follow them.
pub(super) struct Part<'a> {
    pub(super) track: usize,
    pub(super) ticks: Range<u64>,
    life: &'a Life,
}

/// A part that is being played.
pub(super) struct Actor<'a> {
    pub(super) part: Part<'a>,
    pub(super) entity: Entity,
    pub(super) pose: Pose,
    class: Option<usize>,
}

pub(super) struct Crowd<'a> {
    trace: &'a Trace,
    /// The next to appear is last.
    waiting: Vec<Part<'a>>,
    present: Vec<Actor<'a>>,
}

pub(super) fn net_id_of(track: usize) -> NetId {
    NetId::new(track as u64 + 1).expect("counting starts at 1")
}

pub(super) fn track_of(net_id: NetId) -> usize {
    net_id.get() as usize - 1
}

/// The track with this id, which must be one of the first `viewers`.
pub(super) fn find_viewer(trace: &Trace, viewers: usize, id: &str) -> Result<usize, String> {
    let track = trace.find(id)?;
    if track >= viewers {
        return Err(format!("{} is not a viewer; that takes --viewers {} or more", quoted(id), track + 1));
    }
    Ok(track)
}

/// Every life that includes a tick.
pub(super) fn parts(trace: &Trace, tick_rate: u32) -> impl Iterator<Item = Part<'_>> {
    let lives = trace
        .tracks
        .iter()
        .enumerate()
        .flat_map(|(index, track)| track.lives.iter().map(move |life| (index, life)));
    lives
        .map(move |(track, life)| Part { track, ticks: life.ticks(tick_rate), life })
        .filter(|part| !part.ticks.is_empty())
}

/// The most of `parts` that are played on any one tick.
pub(super) fn most_at_once<'a>(parts: impl Iterator<Item = Part<'a>>) -> u64 {
    let mut changes: Vec<(u64, i64)> =
        parts.flat_map(|part| [(part.ticks.start, 1), (part.ticks.end, -1)]).collect();
    changes.sort_unstable();
    let populations = changes.into_iter().scan(0u64, |population, (_, change)| {
        *population = population.saturating_add_signed(change);
        Some(*population)
    });
    populations.max().unwrap_or(0)
}

impl<'a> Crowd<'a> {
    pub(super) fn new(trace: &'a Trace, tick_rate: u32) -> Self {
        let mut waiting: Vec<Part> = parts(trace, tick_rate).collect();
        waiting.sort_by_key(|part| Reverse((part.ticks.start, part.track)));
        Self { trace, waiting, present: Vec::new() }
    }

    pub(super) fn present(&self) -> &[Actor<'a>] {
        &self.present
    }

    /// Brings `world` to `tick`, which plays `time`, and returns the actors that have just appeared.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        tick: u64,
        time: f64,
    ) -> sightline::Result<&[Actor<'a>]> {
        // An entity keeps its class for life, so to change it a game spawns the entity again.
        let leaves =
            |actor: &mut Actor| actor.part.ticks.end <= tick || actor.part.life.class_at(time) != actor.class;
        for actor in self.present.extract_if(.., leaves) {
            world.despawn(actor.entity)?;
            self.waiting.extend(Some(actor.part).filter(|part| tick < part.ticks.end));
        }
        for actor in &mut self.present {
            let pose = actor.part.life.pose_at(time);
            if pose != actor.pose {
                actor.pose = pose;
                world.set_pose(actor.entity, pose)?;
            }
        }
        let veterans = self.present.len();
        while let Some(part) = self.waiting.pop_if(|part| part.ticks.start <= tick) {
            let (pose, class) = (part.life.pose_at(time), part.life.class_at(time));
            let class_id =
                class.map_or(Ok(ClassId::NONE), |class| world.class(&self.trace.classes[class]))?;
            let entity = world.spawn(Spawn::at(pose).net_id(net_id_of(part.track)).class(class_id))?;
            self.present.push(Actor { part, entity, pose, class });
        }
        Ok(&self.present[veterans..])
    }
}
