//! The tick: it runs the stages for every viewer, and collects what they produce.

mod absence;
mod boarding_records;
mod class_bytes;
mod courier;
mod delivery;
mod events;
mod explain;
mod heartbeat;
mod inbox;
mod journal;
mod marker_records;
mod outbox;
mod packer;
mod poses;
mod rationed_poses;
mod rationing;
mod records;
mod rewind;
mod state;
mod state_queue;
mod stay;
mod told;
mod upcoming;
mod vantage;
mod viewer;
mod viewer_mut;
mod viewer_ref;
mod viewers;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hashbrown::HashMap;
use rayon::prelude::*;

use self::absence::Absence;
pub use self::explain::{Explanation, MarkerStatus, Reason, Relevance, Tier};
pub use self::inbox::{ClientMessage, Input};
use self::outbox::Outbox;
pub use self::outbox::{Leave, Payload, TickStats};
use self::upcoming::Upcoming;
pub use self::vantage::Vantage;
use self::viewer::{Scratch, Viewer};
pub use self::viewer_mut::ViewerMut;
pub use self::viewer_ref::ViewerRef;
use self::viewers::{SHARD, Seat, Viewers};
use crate::interest::{Frame, Memos};
use crate::simd::Kernels;
use crate::wire::uplink::{Report, Request};
use crate::wire::{ClassInfo, Welcome};
use crate::world::Census;
use crate::{Authorizer, Channel, ClassId, Config, Entity, Result, Simd, ViewerId, World};

/// A world and its viewers. Write to the world, call [`tick`](Self::tick), and send the payloads.
///
/// It has no sockets, clock or threads of its own.
#[derive(Debug)]
pub struct Server {
    serial: u64,
    world: World,
    viewers: Viewers,
    absences: HashMap<ViewerId, Absence>,
    /// One for each shard of viewers.
    outboxes: Vec<Outbox>,
    /// As many as threads have ever worked at once.
    #[expect(clippy::vec_box, reason = "each is moved out and back for every shard")]
    scratches: Mutex<Vec<Box<(Scratch, Memos)>>>,
    /// Never locked: the mutex only lets threads share the rest of the server.
    census: Mutex<Census>,
    welcome: Welcome,
    kernels: Kernels,
    authorizer: Option<Authorizer>,
    revalidate: bool,
    counts_class_bytes: bool,
    now: Option<Duration>,
}

impl Server {
    /// A server with an empty world and no viewers.
    pub fn new(config: Config) -> Result<Self> {
        static SERVERS: AtomicU64 = AtomicU64::new(0);
        config.validate()?;
        let (kernels, tick_rate) = (Kernels::new(config.simd), config.tick_rate);
        let world = World::new(config);
        let classes =
            world.classes.iter().map(|class| ClassInfo { name: class.name.clone(), format: class.format });
        Ok(Self {
            serial: SERVERS.fetch_add(1, Ordering::Relaxed),
            welcome: Welcome { tick_rate, classes: classes.collect() },
            world,
            viewers: Viewers::default(),
            absences: HashMap::new(),
            outboxes: Vec::new(),
            scratches: Mutex::default(),
            census: Mutex::default(),
            kernels,
            authorizer: None,
            revalidate: false,
            counts_class_bytes: false,
            now: None,
        })
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.world.config
    }

    /// Tells it from the other servers of this process, whose handles have the same numbers.
    #[doc(hidden)]
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// The instruction set in use.
    pub fn simd(&self) -> Simd {
        self.config().simd.resolve()
    }

    /// The entities.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The entities, for the game to write.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Adds a viewer that plays `pawn`, or with `None` a spectator. It gets its first pass on the next tick.
    pub fn add_viewer(&mut self, pawn: impl Into<Option<Entity>>) -> Result<ViewerId> {
        let pawn = pawn.into();
        if let Some(pawn) = pawn {
            self.world.row(pawn)?;
            self.world.add_player(pawn);
        }
        let viewer = self.viewers.insert(|id| Viewer::new(id, pawn, &self.world));
        self.outboxes.resize_with(self.viewers.shards(), Outbox::default);
        Ok(viewer)
    }

    /// Forgets a viewer and its unsent payloads. Its pawn stays in the world.
    pub fn remove_viewer(&mut self, viewer: ViewerId) -> Result<()> {
        if let Some(pawn) = self.viewers.remove(viewer)?.interest.view.pawn {
            self.world.remove_player(pawn);
        }
        self.outboxes[viewer.index as usize / SHARD].discard(viewer);
        Ok(())
    }

    /// Every viewer.
    pub fn viewers(&self) -> impl Iterator<Item = ViewerRef<'_>> {
        self.viewers.iter().map(|viewer| ViewerRef::new(self, viewer))
    }

    /// What a viewer holds, and how often it is sent it.
    pub fn viewer(&self, viewer: ViewerId) -> Result<ViewerRef<'_>> {
        Ok(ViewerRef::new(self, self.viewers.get(viewer)?))
    }

    /// A viewer's settings, for the game to write.
    pub fn viewer_mut(&mut self, viewer: ViewerId) -> Result<ViewerMut<'_>> {
        Ok(ViewerMut::new(&mut self.world, self.viewers.get_mut(viewer)?))
    }

    /// The viewers that hold an entity. It asks each viewer, so to visit all pairs use [`ViewerRef::held`].
    pub fn observers(&self, entity: Entity) -> Result<impl Iterator<Item = ViewerRef<'_>>> {
        self.world.row(entity)?;
        Ok(self.viewers().filter(move |viewer| viewer.holds(entity)))
    }

    /// How many of an entity's observers are not sent it on every tick.
    pub fn limited_observers(&self, entity: Entity) -> Result<usize> {
        let paces = self.observers(entity)?.filter_map(|viewer| viewer.pace(entity));
        Ok(paces.filter(|pace| pace.effective_interval() > 1).count())
    }

    /// How many pairs of a viewer and a held entity are not sent on every tick.
    pub fn limited_pairs(&self) -> usize {
        self.viewers.iter().map(Viewer::limited).sum()
    }

    /// Removes every interval that the game has set for an entity.
    pub fn clear_intervals(&mut self, entity: Entity) -> Result<()> {
        self.world.row(entity)?;
        for viewer in self.viewers.iter_mut() {
            viewer.schedule.set_override(&self.world, &viewer.interest, entity, None);
        }
        self.absences.values_mut().for_each(|absence| _ = absence.intervals.remove(&entity));
        Ok(())
    }

    /// Installs, replaces or removes the authorization callback, and revalidates.
    pub fn set_authorizer(&mut self, authorizer: impl Into<Option<Authorizer>>) {
        self.authorizer = authorizer.into();
        self.revalidate();
    }

    /// Re-tests everything that any viewer holds, before the next byte is produced. Call it when the
    /// callback's answers have changed; a changed audience or clearance needs no call.
    pub fn revalidate(&mut self) {
        self.revalidate = true;
    }

    /// Takes in a payload from a viewer's client. One that is refused has no effect.
    #[inline]
    pub fn receive(&mut self, viewer: ViewerId, channel: Channel, bytes: &[u8]) -> Result<()> {
        let seat = self.viewers.seat_mut(viewer)?;
        match channel {
            Channel::Unreliable => {
                let Report { ack, inputs } = Report::read(bytes)?;
                seat.acks.add(ack);
                if let Some(inputs) = inputs {
                    self.viewers.get_mut(viewer)?.inbox()?.add_inputs(&inputs, &self.world);
                }
            }
            Channel::Reliable => match Request::read(bytes)? {
                Request::CameraHint(hint) => self.viewer_mut(viewer)?.set_camera_hint(hint)?,
                Request::Message(bytes) => self.viewers.get_mut(viewer)?.inbox()?.add_message(bytes)?,
            },
        }
        Ok(())
    }

    /// Commits the game's writes, decides what each viewer holds and is sent, and writes the payloads.
    ///
    /// Call it `tick_rate` times a second, with the time since any fixed start. It replaces the last
    /// tick's payloads, so those must have been sent.
    pub fn tick(&mut self, now: Duration) {
        let tick = self.advance_clock(now);
        self.world.commit(tick);
        if self.world.config.density.enabled {
            let authorizer = self.authorizer.as_ref();
            let is_public = |net_id| authorizer.is_none_or(|authorizer| authorizer.is_public(net_id));
            let census = self.census.get_mut().unwrap_or_else(PoisonError::into_inner);
            self.world.scale_ranges(self.kernels, census, is_public);
        }
        self.serve_viewers();
        let spacing = self.outboxes.iter().map(|outbox| outbox.spacing).max().unwrap_or(0);
        self.world.history.depth = told::depth_for(&self.world, spacing);
        self.world.finish();
        self.revalidate = false;
    }

    /// What the last tick produced, for the transport to send in this order.
    pub fn payloads(&self) -> impl Iterator<Item = Payload<'_>> {
        self.outboxes.iter().flat_map(Outbox::payloads)
    }

    /// What the last tick did, over all viewers.
    pub fn stats(&self) -> TickStats {
        self.outboxes.iter().fold(TickStats::default(), |total, outbox| total.plus(&outbox.stats))
    }

    /// Turns the counting behind [`class_bytes`](Self::class_bytes) on or off. It starts off, since it
    /// takes a lookup for every pose that is sent.
    #[doc(hidden)]
    pub fn count_class_bytes(&mut self, on: bool) {
        self.counts_class_bytes = on;
    }

    /// For each class, the last tick's bytes of enters, poses, attributes and components, over all
    /// viewers. Headers, leaves, events and markers belong to no class.
    #[doc(hidden)]
    pub fn class_bytes(&self) -> impl Iterator<Item = (ClassId, u64)> + '_ {
        let total = |class| self.outboxes.iter().map(|outbox| outbox.class_bytes.of(class)).sum();
        (0..self.world.classes.len()).map(move |class| (ClassId(class as u8), total(class)))
    }

    /// Returns the new tick's number. Time is not allowed to run backwards.
    fn advance_clock(&mut self, now: Duration) -> u64 {
        /// Any start this late is as good as another, and leaves the wire's ticks room to count on.
        const LATEST_START: u64 = 1 << 40;
        let Some(before) = self.now else {
            self.now = Some(now);
            return (now.as_secs_f64() * f64::from(self.world.config.tick_rate)).round() as u64
                % LATEST_START
                + 1;
        };
        self.now = Some(now.max(before));
        self.world.tick + 1
    }

    fn frame<'a>(&'a self, memos: &'a Memos) -> Frame<'a> {
        let (now, authorizer) = (self.now.unwrap_or_default(), self.authorizer.as_ref());
        Frame {
            world: &self.world,
            now,
            kernels: self.kernels,
            authorizer,
            memos,
            revalidate: self.revalidate,
        }
    }

    fn serve_viewers(&mut self) {
        let (mut viewers, mut outboxes) =
            (std::mem::take(&mut self.viewers), std::mem::take(&mut self.outboxes));

        let scratches = || self.scratches.lock().unwrap_or_else(PoisonError::into_inner);
        let serve = |((viewers, seats), outbox): ((&mut [Option<Viewer>], &mut [Seat]), &mut Outbox)| {
            let mut taken = scratches().pop().unwrap_or_default();
            let (scratch, memos) = &mut *taken;
            memos.fit(&self.world);
            let frame = self.frame(memos);
            outbox.begin(&self.world);
            outbox.class_bytes.restart(if self.counts_class_bytes { self.world.classes.len() } else { 0 });
            for (index, seat) in seats.iter_mut().enumerate() {
                if let [Some(viewer), rest @ ..] = &mut viewers[index..] {
                    viewer.tick(&frame, &self.welcome, (seat.acks.take(), Upcoming(rest)), scratch, outbox);
                }
                outbox.journal.end_seat(index);
            }
            scratches().push(taken);
        };

        let (records, seats) = viewers.columns_mut();
        if self.world.config.parallel && outboxes.len() > 1 && rayon::current_num_threads() > 1 {
            let shards = records.par_chunks_mut(SHARD).zip(seats.par_chunks_mut(SHARD));
            shards.zip(&mut outboxes).with_max_len(1).for_each(serve);
        } else {
            records.chunks_mut(SHARD).zip(seats.chunks_mut(SHARD)).zip(&mut outboxes).for_each(serve);
        }
        (self.viewers, self.outboxes) = (viewers, outboxes);
    }
}
