//! The last second or so of replicated poses, for lag compensation.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::pose::{PoseState, PublishedPose};
use crate::config::Class;
use crate::ids::Entity;
use crate::log::Log;
use crate::path::Sample;
use crate::time::Tick;
use crate::wire::PoseFormat;

/// An entity's pose until some tick. It fills one cache line.
#[derive(Clone, Copy, Debug)]
struct PastPose {
    state: PoseState,
    replaced_at: Tick,
    /// How many entries before this one the entity's previous is, or 0 if that is forgotten.
    back: u32,
    by_teleport: bool,
}

/// One log for all entities, in which each one's entries are linked from newest to oldest. Only a move
/// adds to it.
#[derive(Debug)]
pub(crate) struct History {
    rewindable: u64,
    depth: u64,
    oldest: Tick,
    log: Log<PastPose>,
    /// The last pose of those that despawned lately, and when each did.
    despawned: BTreeMap<Entity, (PublishedPose, PoseState)>,
    despawns: VecDeque<(Tick, Entity)>,
}

impl History {
    pub(super) fn new(rewindable: u64) -> Self {
        let (oldest, log, despawned, despawns) = Default::default();
        Self { rewindable, depth: rewindable, oldest, log, despawned, despawns }
    }

    /// How many ticks back a rewind may ask.
    pub(crate) fn rewindable(&self) -> u64 {
        self.rewindable
    }

    /// How many ticks it keeps.
    pub(crate) fn depth(&self) -> u64 {
        self.depth
    }

    /// The first tick that it knows.
    pub(crate) fn oldest(&self) -> Tick {
        self.oldest
    }

    pub(super) fn set_depth(&mut self, ticks: u64) {
        self.depth = ticks;
    }

    pub(super) fn begin(&mut self, tick: Tick) {
        self.oldest = self.oldest.max(tick.back(self.depth));
        self.log.forget_before(self.log.first_not(|past| past.replaced_at <= self.oldest));
        while let Some((_, entity)) = self.despawns.pop_front_if(|(at, _)| *at < self.oldest) {
            self.despawned.remove(&entity);
        }
    }

    /// Logs the `state` that an entity had until `tick`.
    #[inline]
    pub(super) fn record(&mut self, state: PoseState, tick: Tick, by_teleport: bool, of: &mut PublishedPose) {
        if self.rewindable > 0 {
            let (kept, last) = (self.log.numbers(), of.newest_entry);
            let back = if last < kept.start { 0 } else { u32::try_from(kept.end - last).unwrap_or(0) };
            self.log.prefetch();
            of.newest_entry = self.log.push(PastPose { state, replaced_at: tick, back, by_teleport });
        }
    }

    /// Keeps the history of an entity whose row is about to be reused.
    pub(super) fn keep_despawned(&mut self, entity: Entity, last: (PublishedPose, PoseState), tick: Tick) {
        if self.rewindable > 0 {
            self.despawned.insert(entity, last);
            self.despawns.push_back((tick, entity));
        }
    }

    /// `current` is the entity's pose, if it still has a row.
    pub(super) fn timeline<'a>(
        &self,
        entity: Entity,
        current: Option<(PublishedPose, PoseState)>,
        classes: &'a [Class],
    ) -> Option<Timeline<'a>> {
        let (last, state) = current.or_else(|| self.despawned.get(&entity).copied())?;
        let mut pasts = vec![PastPose { state, replaced_at: Tick::MAX, back: 0, by_teleport: false }];
        let mut number = last.newest_entry;
        while let Some(past) = self.log.get(number) {
            pasts.push(*past);
            number = if past.back == 0 { 0 } else { number - u64::from(past.back) };
        }
        pasts.reverse();
        Some(Timeline { format: &classes[last.class.index()].format, pasts })
    }
}

/// One entity's history. What is asked of a tick before it began or after it ended is answered from its ends.
pub(crate) struct Timeline<'a> {
    format: &'a PoseFormat,
    /// In order. The last is never replaced.
    pasts: Vec<PastPose>,
}

impl Timeline<'_> {
    pub(crate) fn precision(&self) -> f64 {
        self.format.precision
    }

    /// Its pose of `tick`, as sent to a viewer for which it `is_carrier` or isn't.
    pub(crate) fn sample(&self, tick: Tick, is_carrier: bool) -> Sample {
        let (before, after) = self.pasts.split_at(self.index_at(tick));
        let (form, pose) = after[0].state.sent_as(self.format.form, is_carrier);
        let teleported_at =
            before.iter().rfind(|past| past.by_teleport).map_or(Tick::ZERO, |past| past.replaced_at);
        Sample { tick, pose, form, teleported_at }
    }

    pub(crate) fn carrier_at(&self, tick: Tick) -> Option<Entity> {
        self.pasts[self.index_at(tick)].state.carrier()
    }

    /// The ticks around `tick` on which it has the same carrier, or none.
    pub(crate) fn ride_at(&self, tick: Tick) -> Range<Tick> {
        let (before, after) = self.pasts.split_at(self.index_at(tick));
        let is_same = |past: &&PastPose| past.state.carrier() == after[0].state.carrier();
        let start = before.iter().rfind(|past| !is_same(past)).map_or(Tick::ZERO, |past| past.replaced_at);
        start..after.iter().take_while(is_same).last().map_or(Tick::MAX, |past| past.replaced_at)
    }

    fn index_at(&self, tick: Tick) -> usize {
        self.pasts.partition_point(|past| past.replaced_at <= tick)
    }
}
