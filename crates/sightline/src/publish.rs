//! What is encoded once a tick for all viewers, who read it through a [`Frame`].

mod bases;
mod crowd;
mod deltas;
mod epochs;
mod history;
mod movers;
mod pose;
mod summaries;
mod trails;

use std::time::Duration;

pub(crate) use self::bases::{Base, Bases};
use self::crowd::Crowd;
pub(crate) use self::crowd::{Roster, RosterId, Rosters};
use self::deltas::AttributeDeltas;
pub(crate) use self::epochs::{EPOCHS, Epochs};
use self::history::History;
pub(crate) use self::history::Timeline;
use self::pose::{Poses, PublishedPose};
pub(crate) use self::summaries::BlockSummary;
use self::summaries::Summaries;
use crate::config::Config;
use crate::ids::{Entity, NetId, Row};
use crate::pose::RotationForm;
use crate::sight::Survey;
use crate::simd::{Kernels, prefetch};
use crate::time::Tick;
use crate::wire::list::{List, SheetEntry};
use crate::wire::{ClassInfo, PoseFormat, Remainder, Welcome, WirePose};
use crate::world::{World, Writes};

#[derive(Debug)]
pub(crate) struct Publisher {
    welcome: Welcome,
    poses: Poses,
    summaries: Summaries,
    deltas: AttributeDeltas,
    bases: Bases,
    history: History,
    crowd: Crowd,
    survey: Survey,
}

impl Publisher {
    pub(crate) fn new(world: &World) -> Self {
        let Config { tick_rate, payloads, .. } = world.config;
        let classes =
            world.classes.iter().map(|class| ClassInfo { name: class.name.clone(), format: class.format });
        Self {
            welcome: Welcome {
                tick_rate,
                classes: classes.collect(),
                crowd_precision: world.has_crowd().then_some(world.config.crowd.precision),
            },
            poses: Poses::default(),
            summaries: Summaries::new(tick_rate),
            deltas: AttributeDeltas::default(),
            bases: Bases::default(),
            crowd: Crowd::new(world),
            survey: Survey::default(),
            history: History::new(if payloads { world.config.rewindable_ticks() } else { 0 }),
        }
    }

    /// Encodes this tick's changes. It follows the world's commit. Only what `is_public` is in the crowd, and with
    /// `revalidate` that is asked of every entity.
    pub(crate) fn publish(
        &mut self,
        world: &World,
        is_public: impl Fn(NetId) -> bool,
        revalidate: bool,
        kernels: Kernels,
    ) {
        self.poses.resize(world.entities.rows());
        self.summaries.begin(world.tick, world.entities.rows());
        self.deltas.clear();
        self.bases.begin();
        self.history.begin(world.tick);
        for &(row, rotation) in world.transforms.new_carriers() {
            self.poses.start_carrying(row, rotation);
        }
        for (row, writes) in world.dirty.iter() {
            // Nearly all writes are plain moves, and the constant lets the compiler drop most of the call.
            if writes == Writes::MOVED {
                self.publish_pose(world, row, Writes::MOVED);
            } else if world.entities.is_alive(row) {
                self.publish_pose(world, row, writes);
            } else if !writes.has(Writes::SPAWNED) {
                self.history.keep_despawned(
                    world.handle(row),
                    (self.poses[row], self.poses.state(row)),
                    world.tick,
                );
            }
            if writes.has(Writes::NEWS) {
                let is_routine = !writes.has(Writes::DISPLACED) && !writes.has(Writes::CHANGED);
                let has_delta = is_routine && self.deltas.add(row, world.states.get(row));
                self.summaries.set_news(row);
                if !has_delta && world.config.payloads {
                    self.bases.add(world, row);
                }
            }
        }
        self.summaries.end(world.tick, kernels);
        self.bases.end();
        self.crowd.publish(world, &is_public, revalidate);
    }

    /// Works out what all viewers' lines of sight share. It follows the world's commit.
    pub(crate) fn survey(&mut self, world: &World, kernels: Kernels) {
        self.survey.update(world, kernels);
    }

    /// Sets how many ticks of history to keep. That is more than a rewind may ask for, since clients draw a
    /// rarely sent entity from poses that are older than their render time.
    pub(crate) fn keep_history(&mut self, ticks: u64) {
        self.history.set_depth(ticks);
    }

    pub(crate) fn frame<'a>(&'a self, world: &'a World, now: Duration, kernels: Kernels) -> Frame<'a> {
        Frame { world, tick: world.tick, now, kernels, publisher: self }
    }

    #[inline(always)]
    fn publish_pose(&mut self, world: &World, row: Row, writes: Writes) {
        let (poses, exact) = (&mut self.poses, world.transforms.pose(row));
        let (before, is_spawn) = (poses.state(row), writes.has(Writes::SPAWNED));
        if is_spawn {
            poses.spawn(row, world.properties[row].class, world.transforms[row].has_carried);
        }
        if writes != Writes::MOVED {
            poses.set_carrier(row, world.transforms[row].carrier.map(|carrier| world.handle(carrier)));
        }
        let turned = poses.turn(row, exact.rotation, world.tick);
        if !world.config.payloads {
            return;
        }
        let published = &mut poses[row];
        let format = &world.classes[published.class.index()].format;
        let (pose, jumped) = (format.encode(&exact), writes.has(Writes::DISPLACED));
        let former = std::mem::replace(&mut published.rounded, pose);
        if is_spawn {
            return self.summaries.spawn(row);
        }
        let moved = pose != former || jumped;
        if moved {
            self.summaries.set_moved(row, format.form, [&former, &pose], jumped);
        }
        if moved || turned {
            self.history.record(before, world.tick, writes.has(Writes::TELEPORTED), published);
        }
    }
}

/// One tick as every viewer reads it. Nothing in it changes while they do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    pub(crate) world: &'a World,
    pub(crate) tick: Tick,
    pub(crate) now: Duration,
    pub(crate) kernels: Kernels,
    publisher: &'a Publisher,
}

impl<'a> Frame<'a> {
    /// How many ticks make a second.
    pub(crate) fn second(&self) -> u64 {
        self.world.config.tick_rate.into()
    }

    pub(crate) fn welcome(&self) -> &'a Welcome {
        &self.publisher.welcome
    }

    pub(crate) fn summaries(&self) -> &'a Summaries {
        &self.publisher.summaries
    }

    pub(crate) fn bases(&self) -> &'a Bases {
        &self.publisher.bases
    }

    pub(crate) fn crowd(&self) -> &'a Crowd {
        &self.publisher.crowd
    }

    pub(crate) fn survey(&self) -> &'a Survey {
        &self.publisher.survey
    }

    pub(crate) fn history(&self) -> &'a History {
        &self.publisher.history
    }

    pub(crate) fn pose(&self, row: Row) -> &'a PublishedPose {
        &self.publisher.poses[row]
    }

    /// When a carrier's full rotation last changed.
    pub(crate) fn turned_at(&self, row: Row) -> Tick {
        self.publisher.poses.turned_at(row)
    }

    /// The entity's pose as clients get it. With `is_carrier`, it has its full rotation.
    pub(crate) fn wire_pose(&self, row: Row, is_carrier: bool) -> (RotationForm, WirePose) {
        self.publisher.poses.state(row).sent_as(self.format(row).form, is_carrier)
    }

    /// What [`wire_pose`](Self::wire_pose) leaves out.
    pub(crate) fn remainder(&self, row: Row) -> Remainder {
        Remainder::new(&self.world.transforms.pose(row), &self.pose(row).rounded, self.format(row).precision)
    }

    /// Whether something other than a move has happened to the entity in this tick.
    pub(crate) fn has_news(&self, row: Row) -> bool {
        self.summaries().has_news(row)
    }

    /// The attributes that changed, if the entity's news in this tick is routine.
    #[inline]
    pub(crate) fn attribute_delta(&self, row: Row) -> Option<List<'a, SheetEntry>> {
        self.publisher.deltas.get(row)
    }

    /// Also of an entity that has despawned lately.
    pub(crate) fn timeline(&self, entity: Entity) -> Option<Timeline<'a>> {
        // Until the next tick, one that has just been despawned is as the last tick found it.
        let current = self.world.entities.last_row(entity).and_then(|row| self.publisher.poses.get(row));
        self.history().timeline(entity, current, &self.world.classes)
    }

    /// Starts fetching what the entity's enter will read.
    pub(crate) fn prefetch_enter(&self, row: Row) {
        prefetch(self.pose(row));
        self.world.states.prefetch(row);
        self.world.entities.prefetch(row);
    }

    /// Starts fetching what decides whether the entity may enter.
    pub(crate) fn prefetch_candidate(&self, row: Row) {
        prefetch(&self.world.properties[row]);
        prefetch(self.world.space.anchor(row));
        self.prefetch_enter(row);
    }

    /// Starts fetching what decides how the entity's figure takes over from its replica.
    pub(crate) fn prefetch_figure(&self, row: Row) {
        self.crowd().prefetch(row);
        self.world.transforms.prefetch(row);
    }

    /// Starts fetching what the entity's long pose will read.
    pub(crate) fn prefetch_long_pose(&self, row: Row) {
        prefetch(self.pose(row));
        self.world.transforms.prefetch(row);
    }

    fn format(&self, row: Row) -> &'a PoseFormat {
        &self.world.classes[self.pose(row).class.index()].format
    }
}
