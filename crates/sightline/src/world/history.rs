//! The last second or so of replicated poses, for lag compensation.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::World;
use crate::ids::Row;
use crate::log::Log;
use crate::path::Sample;
use crate::wire::{PoseFormat, WirePose};
use crate::{ClassId, Entity, RotationForm};

/// How an entity stands, as clients get it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stance {
    pose: WirePose,
    /// The code of its full rotation, or 0 if it has never carried anything.
    full_rotation: u64,
    /// The bits of its carrier's handle, or 0.
    carrier: u64,
}

/// How an entity stood until some tick. It fills one cache line.
#[derive(Clone, Copy, Debug)]
struct Past {
    stance: Stance,
    replaced_at: u64,
    /// How many entries before this one the entity's previous is, or 0 if that is forgotten.
    back: u32,
    by_teleport: bool,
}

/// One log for all entities, in which each one's entries are linked from newest to oldest. Only a move
/// adds to it.
#[derive(Debug)]
pub(crate) struct History {
    /// How many ticks back a rewind may ask.
    pub(crate) rewindable: u64,
    /// How many are kept. Clients draw what comes seldom from poses that are older than their render time.
    pub(crate) depth: u64,
    /// The first tick that it knows.
    pub(crate) oldest: u64,
    log: Log<Past>,
    /// The class, last stance and newest entry of those that despawned lately, and when each did.
    despawned: BTreeMap<Entity, (ClassId, Stance, u64)>,
    despawns: VecDeque<(u64, Entity)>,
}

impl History {
    pub(super) fn new(rewindable: u64) -> Self {
        let (log, despawned, despawns) = Default::default();
        Self { rewindable, depth: rewindable, oldest: 0, log, despawned, despawns }
    }

    /// Notes that a stance ends on `tick`, after the entity's entry `last`. Returns the new entry's number.
    #[inline]
    pub(super) fn record(&mut self, stance: Stance, tick: u64, by_teleport: bool, last: u64) -> u64 {
        let kept = self.log.numbers();
        let back = if last < kept.start { 0 } else { u32::try_from(kept.end - last).unwrap_or(0) };
        self.log.prefetch();
        self.log.push(Past { stance, replaced_at: tick, back, by_teleport })
    }

    pub(super) fn forget_before(&mut self, tick: u64) {
        self.oldest = self.oldest.max(tick.saturating_sub(self.depth));
        self.log.forget_before(self.log.first_not(|past| past.replaced_at <= self.oldest));
        while let Some((_, entity)) = self.despawns.pop_front_if(|(at, _)| *at < self.oldest) {
            self.despawned.remove(&entity);
        }
    }
}

/// One entity's history. What is asked of a tick before it began or after it ended is answered from its ends.
pub(crate) struct Timeline<'a> {
    format: &'a PoseFormat,
    /// In order. The last is never replaced.
    pasts: Vec<Past>,
}

impl Timeline<'_> {
    pub(crate) fn precision(&self) -> f64 {
        self.format.precision
    }

    /// Its pose of `tick`, as sent to a viewer for which it `is_carrier` or isn't.
    pub(crate) fn sample(&self, tick: u64, is_carrier: bool) -> Sample {
        let Stance { pose, full_rotation, .. } = self.pasts[self.index_at(tick)].stance;
        let (form, rotation) = if is_carrier && full_rotation != 0 {
            (RotationForm::Full, full_rotation)
        } else {
            (self.format.form, pose.rotation)
        };
        Sample {
            tick,
            pose: WirePose { rotation, ..pose },
            form,
            teleported_at: self.last_teleport(tick).unwrap_or(0),
        }
    }

    fn last_teleport(&self, by: u64) -> Option<u64> {
        self.pasts[..self.index_at(by)].iter().rfind(|past| past.by_teleport).map(|past| past.replaced_at)
    }

    pub(crate) fn carrier_at(&self, tick: u64) -> Option<Entity> {
        let bits = self.pasts[self.index_at(tick)].stance.carrier;
        (bits != 0).then(|| Entity::from_bits(bits))
    }

    /// The ticks around `tick` on which it has the same carrier, or none.
    pub(crate) fn ride_at(&self, tick: u64) -> Range<u64> {
        let (before, after) = self.pasts.split_at(self.index_at(tick));
        let is_same = |past: &&Past| past.stance.carrier == after[0].stance.carrier;
        let start = before.iter().rfind(|past| !is_same(past)).map_or(0, |past| past.replaced_at);
        start..after.iter().take_while(is_same).last().map_or(u64::MAX, |past| past.replaced_at)
    }

    fn index_at(&self, tick: u64) -> usize {
        self.pasts.partition_point(|past| past.replaced_at <= tick)
    }
}

impl World {
    /// Also of an entity that has despawned lately.
    pub(crate) fn timeline(&self, entity: Entity) -> Option<Timeline<'_>> {
        let row = entity.row();
        // Until the next tick, one that has just been despawned is as that tick found it.
        let (class, stance, mut number) = match self.last_row(entity) {
            Some(_) => (self.bodies[row.index()].class, self.stance(row), self.bodies[row.index()].last_past),
            None => *self.history.despawned.get(&entity)?,
        };
        let mut pasts = vec![Past { stance, replaced_at: u64::MAX, back: 0, by_teleport: false }];
        while let Some(past) = self.history.log.get(number) {
            pasts.push(*past);
            number = if past.back == 0 { 0 } else { number - u64::from(past.back) };
        }
        pasts.reverse();
        Some(Timeline { format: &self.classes[class.index()].format, pasts })
    }

    /// As of the last commit.
    #[inline]
    pub(super) fn stance(&self, row: Row) -> Stance {
        let (body, berth) = (&self.bodies[row.index()], &self.berths[row.index()]);
        let carrier = berth.carrier.map_or(0, Entity::to_bits);
        Stance { pose: body.quantised.pose, full_rotation: berth.full_rotation, carrier }
    }

    /// Keeps the history of a despawned entity, whose row is about to be reused.
    pub(super) fn keep_history(&mut self, row: Row) {
        if self.config.payloads && self.history.rewindable > 0 {
            let (entity, body) = (self.handle(row), &self.bodies[row.index()]);
            self.history.despawned.insert(entity, (body.class, self.stance(row), body.last_past));
            self.history.despawns.push_back((self.tick, entity));
        }
    }
}

impl Stance {
    /// Of an entity that rides nothing and has never carried anything.
    #[inline]
    pub(super) fn afoot(pose: WirePose) -> Self {
        Self { pose, full_rotation: 0, carrier: 0 }
    }
}
