//! The tick, as a list of its stages.

mod following;
mod inbox;
mod prefetcher;
mod recorder;
mod tape;
mod viewer;
mod viewer_mut;
mod viewer_ref;
mod viewers;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hashbrown::HashMap;

use self::following::{Following, Link};
pub use self::inbox::{ClientMessage, Input};
use self::recorder::Recorder;
use self::viewer::{Shared, Viewer, watch};
pub use self::viewer_mut::ViewerMut;
pub use self::viewer_ref::ViewerRef;
use self::viewers::Viewers;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::explain::{Explanation, explain};
use crate::ids::{ClassId, Entity, ViewerId};
use crate::interest::{Authorizer, ChainMemos, Profile, Viewpoint};
use crate::pose::Pose;
use crate::publish::{Frame, Publisher};
use crate::rewind::Rewind;
use crate::send::{Outbox, Payload, Sender, TickStats, history_depth};
use crate::simd::{Kernels, Simd};
use crate::streaming::IntervalCap;
use crate::time::{ServerTime, Tick};
use crate::wire::uplink::{Report, Request};
use crate::wire::{Channel, Clip};
use crate::world::{DensityScaler, World, as_driven};

/// A world and its viewers. Write to the world, call [`tick`](Self::tick), and send the payloads.
///
/// It has no sockets, clock or threads of its own.
#[derive(Debug)]
pub struct Server {
    serial: u64,
    world: World,
    /// Never locked: the mutex only lets threads share the rest of the server.
    density: Mutex<DensityScaler>,
    publisher: Publisher,
    viewers: Viewers,
    suspended: HashMap<ViewerId, Suspended>,
    following: Following,
    recorder: Recorder,
    kernels: Kernels,
    authorizer: Option<Authorizer>,
    revalidate: bool,
    counts_class_bytes: bool,
    now: Option<Duration>,
}

/// All that the game had set on a viewer whose client may come back.
#[derive(Debug, Default)]
struct Suspended {
    profile: Profile,
    intervals: HashMap<Entity, IntervalCap>,
}

impl Server {
    /// A server with an empty world and no viewers.
    pub fn new(config: Config) -> Result<Self> {
        static SERVERS: AtomicU64 = AtomicU64::new(0);
        config.validate()?;
        let (kernels, world) = (Kernels::new(config.simd), World::new(config));
        Ok(Self {
            serial: SERVERS.fetch_add(1, Ordering::Relaxed),
            publisher: Publisher::new(&world),
            world,
            density: Mutex::default(),
            viewers: Viewers::default(),
            suspended: HashMap::new(),
            following: Following::default(),
            recorder: Recorder::default(),
            kernels,
            authorizer: None,
            revalidate: false,
            counts_class_bytes: false,
            now: None,
        })
    }

    /// Commits the game's writes, decides what each viewer holds and is sent, and writes the payloads.
    ///
    /// Call it `tick_rate` times a second, with the time since any fixed start. It replaces the last
    /// tick's payloads, so those must have been sent.
    pub fn tick(&mut self, now: Duration) {
        let tick = self.advance_clock(now);
        self.world.commit(tick);
        self.scale_ranges();
        let (authorizer, revalidate) = (self.authorizer.as_ref(), std::mem::take(&mut self.revalidate));
        self.publisher.publish(&self.world, Authorizer::publicity(authorizer), revalidate, self.kernels);
        self.publisher.survey(&self.world, self.kernels);

        let frame = self.publisher.frame(&self.world, self.now.unwrap_or(now), self.kernels);
        let shared = &Shared { frame, authorizer, revalidate };
        self.following.lead(&mut self.viewers, |id| self.suspended.get(&id).map(|it| &it.profile));
        self.recorder.tick(shared, &mut self.viewers, |id| self.suspended.contains_key(&id));
        self.viewers.serve(shared, self.counts_class_bytes);

        let spacing = self.viewers.outboxes().iter().map(|outbox| outbox.spacing).max().unwrap_or(0);
        self.publisher.keep_history(history_depth(&frame, spacing));
        self.world.finish();
    }

    /// What the last tick produced, for the transport to send in this order.
    pub fn payloads(&self) -> impl Iterator<Item = Payload<'_>> {
        self.viewers.outboxes().iter().flat_map(Outbox::payloads)
    }

    /// Takes in a payload from a viewer's client. One that is refused has no effect.
    #[inline]
    pub fn receive(&mut self, viewer: ViewerId, channel: Channel, bytes: &[u8]) -> Result<()> {
        let acks = self.viewers.acks_mut(viewer)?;
        match channel {
            Channel::Unreliable => {
                let Report { ack, inputs } = Report::read(bytes)?;
                acks.add(ack);
                inputs.map_or(Ok(()), |inputs| self.viewers.get_mut(viewer)?.add_inputs(&inputs, &self.world))
            }
            Channel::Reliable => match Request::read(bytes)? {
                Request::CameraHint(hint) => self.viewer_mut(viewer)?.set_camera_hint(hint),
                Request::AwaitSpawns(input) => self.viewers.get_mut(viewer)?.await_spawns(input),
                Request::Message(bytes) => self.viewers.get_mut(viewer)?.add_message(bytes),
            },
        }
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.world.config
    }

    /// Tells it from the other servers of this process, whose handles have the same numbers.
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
        self.insert_viewer(pawn.into(), Suspended::default())
    }

    /// Forgets a viewer and its unsent payloads. Its pawn stays in the world.
    pub fn remove_viewer(&mut self, viewer: ViewerId) -> Result<()> {
        self.take_viewer(viewer).map(drop)
    }

    /// For a transport whose client may come back: removes a viewer, and keeps all that the game has set on it
    /// until [`resume_viewer`](Self::resume_viewer) or [`forget_viewer`](Self::forget_viewer).
    pub fn suspend_viewer(&mut self, viewer: ViewerId) -> Result<()> {
        let Viewer { profile, mut schedule, .. } = self.take_viewer(viewer)?;
        self.suspended.insert(viewer, Suspended { profile, intervals: schedule.take_caps() });
        Ok(())
    }

    /// Adds a viewer with the settings of a suspended one, if those are kept.
    pub fn resume_viewer(&mut self, former: ViewerId, pawn: Option<Entity>) -> Result<ViewerId> {
        pawn.map(|pawn| self.world.row(pawn)).transpose()?;
        let Some(suspended) = self.suspended.remove(&former) else { return self.add_viewer(pawn) };
        let viewer = self.insert_viewer(pawn, suspended)?;
        self.following.rename(former, viewer);
        self.recorder.rename(former, viewer);
        Ok(viewer)
    }

    /// Drops the settings of a suspended viewer.
    pub fn forget_viewer(&mut self, former: ViewerId) {
        self.suspended.remove(&former);
    }

    /// Every viewer.
    pub fn viewers(&self) -> impl Iterator<Item = ViewerRef<'_>> {
        self.viewers.iter().map(|viewer| ViewerRef::new(self.frame(), &self.viewers, viewer))
    }

    /// What a viewer holds, and how often it is sent it.
    pub fn viewer(&self, viewer: ViewerId) -> Result<ViewerRef<'_>> {
        Ok(ViewerRef::new(self.frame(), &self.viewers, self.viewers.get(viewer)?))
    }

    /// A viewer's settings, for the game to write.
    pub fn viewer_mut(&mut self, viewer: ViewerId) -> Result<ViewerMut<'_>> {
        Ok(ViewerMut { world: &mut self.world, viewer: self.viewers.get_mut(viewer)? })
    }

    /// Has a viewer see what `subject` sees, from the next tick on, or with `None` through its own eyes again. It goes on
    /// reading only the values that it may read itself. That ends when the subject is removed.
    pub fn follow(&mut self, follower: ViewerId, subject: impl Into<Option<ViewerId>>) -> Result<()> {
        self.link(follower, subject.into().map(|subject| Link { subject, with_private: false }))
    }

    /// Like [`follow`](Self::follow), but it reads the values that the subject may read, as a coach would.
    pub fn follow_with_private(&mut self, follower: ViewerId, subject: ViewerId) -> Result<()> {
        self.link(follower, Some(Link { subject, with_private: true }))
    }

    /// The viewer through whose eyes one looks: the one that it follows, or whom that follows in turn.
    pub fn followed(&self, follower: ViewerId) -> Option<ViewerId> {
        let exists = |id| self.viewers.get(id).is_ok() || self.suspended.contains_key(&id);
        self.following.resolve(follower, exists).filter(|_| exists(follower)).map(|link| link.subject)
    }

    /// For a gateway: adds a viewer that is sent nothing. It stands for a player elsewhere, so that others can follow that.
    pub fn add_stand_in(&mut self) -> Result<ViewerId> {
        let viewer = self.add_viewer(None)?;
        self.viewers.get_mut(viewer)?.sender = None;
        Ok(viewer)
    }

    /// Keeps the last so many seconds of what a viewer sees, up to 30, to cut clips from. 0 stops that. The recording has
    /// only the values that everyone may read.
    pub fn record(&mut self, viewer: ViewerId, seconds: f64) -> Result<()> {
        self.sender_of(viewer)?;
        self.recorder.set(viewer, seconds, false, &self.world.config)
    }

    /// Like [`record`](Self::record), with all the values that the viewer may read.
    pub fn record_with_private(&mut self, viewer: ViewerId, seconds: f64) -> Result<()> {
        self.sender_of(viewer)?;
        self.recorder.set(viewer, seconds, true, &self.world.config)
    }

    /// Sends a viewer the last so many seconds of `subject`'s recording, or as many as that has. The clip ends with the
    /// next tick, so it has the blow that the game has just struck. It arrives as a [`Change::Clip`](crate::Change::Clip).
    pub fn send_clip(&mut self, to: ViewerId, subject: ViewerId, seconds: f64) -> Result<()> {
        self.sender_of(to)?.clips.check_room(self.recorder.ordered_for(to))?;
        self.viewers.get(subject)?;
        self.recorder.order(to, subject, seconds, &self.world.config)
    }

    /// The seconds of a recording up to the last tick, to [forward](Self::forward_clip) later or from another server.
    pub fn cut_clip(&self, subject: ViewerId, seconds: f64) -> Result<Clip> {
        self.viewers.get(subject)?;
        self.recorder.cut(subject, seconds, &self.world.config)
    }

    /// Sends a viewer a clip that has been [cut](Self::cut_clip).
    pub fn forward_clip(&mut self, to: ViewerId, clip: &Clip) -> Result<()> {
        self.sender_of(to)?.clips.check_room(self.recorder.ordered_for(to))?;
        self.viewers.get_mut(to)?.sender.iter_mut().for_each(|sender| sender.clips.push(clip.clone()));
        Ok(())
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
            viewer.schedule.set_cap(&self.world, &viewer.interest.held, entity, None);
        }
        self.suspended.values_mut().for_each(|viewer| _ = viewer.intervals.remove(&entity));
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

    /// The pose in its scope at which a viewer's client drew an entity, when its render time was `time`.
    /// Each [`Input`] comes with such a time.
    ///
    /// The entity may have been hidden or despawned since. It is an error if the client was not drawing a
    /// replica of it then, or if `time` is not within the last `rewind_history` seconds.
    pub fn rewind(&self, viewer: ViewerId, entity: Entity, time: ServerTime) -> Result<Pose> {
        let Viewer { profile, interest, sender: Some(sender), inbox, .. } = self.viewers.get(viewer)? else {
            let [key, value, expected] = ["payloads", "false", "true for a rewind"].map(String::from);
            return Err(Error::Setting { key, value, expected });
        };
        let journal = sender.journal(viewer, self.viewers.outbox_of(viewer));
        let rewind = Rewind { frame: &self.frame(), held: &interest.held, client: &sender.client, journal };
        let heard = inbox.as_ref().and_then(|inbox| inbox.message_tick_at(time));
        let drawn = |entity| {
            let pose = rewind.drawn(entity, time, heard)?;
            pose.ok_or_else(|| self.world.row(entity).err().unwrap_or(Error::NotHeld { viewer, entity }))
        };
        profile
            .pawn
            .map_or_else(|| drawn(entity), |pawn| as_driven(&self.world, pawn, profile.player, entity, drawn))
    }

    /// Answers "why does this viewer see, or not see, this entity, and at what rate?". Print the result
    /// for a sentence, or read its fields for the deciding rule and its numbers.
    ///
    /// It reveals hidden state, so keep it from players.
    pub fn explain(&self, viewer: ViewerId, entity: Entity) -> Result<Explanation> {
        let whole @ Viewer { profile, interest, schedule, markers, crowd, .. } = self.viewers.get(viewer)?;
        let (frame, identity, mut memos) =
            (self.frame(), profile.identify(viewer, &self.world), ChainMemos::default());
        let watch = watch(&frame, profile, &identity, whole.sender.as_ref(), whole.lookout.clone());
        let viewer =
            Viewpoint::new(&frame, profile, &identity, self.authorizer.as_ref(), watch.as_ref(), &mut memos);
        Ok(explain(&viewer, interest, schedule, markers, crowd.as_deref(), self.world.row(entity)?))
    }

    /// Whether events wait for the next tick.
    pub fn has_unsent_events(&self) -> bool {
        !self.world.events.is_empty()
    }

    /// What the last tick did, over all viewers.
    pub fn stats(&self) -> TickStats {
        let [sight_pairs, sight_rays] = self.frame().survey().cost();
        self.viewers
            .outboxes()
            .iter()
            .fold(TickStats { sight_pairs, sight_rays, ..TickStats::default() }, |total, outbox| {
                total.plus(&outbox.stats)
            })
    }

    /// Turns the counting behind [`class_bytes`](Self::class_bytes) on or off. It starts off, since it
    /// takes a lookup for every pose that is sent.
    pub fn count_class_bytes(&mut self, on: bool) {
        self.counts_class_bytes = on;
    }

    /// For each class, the last tick's bytes of enters, poses, attributes and components, over all
    /// viewers. Headers, leaves, events, figures and markers belong to no class.
    pub fn class_bytes(&self) -> impl Iterator<Item = (ClassId, u64)> + '_ {
        let total = |class| self.viewers.outboxes().iter().map(|outbox| outbox.class_bytes.of(class)).sum();
        (0..self.world.classes.len()).map(move |class| (ClassId(class as u8), total(class)))
    }

    /// Returns the new tick's number. Time is not allowed to run backwards.
    fn advance_clock(&mut self, now: Duration) -> Tick {
        /// Any start this late is as good as another, and leaves the wire's ticks room to count on.
        const LATEST_START: u64 = 1 << 40;
        let before = self.now.replace(self.now.map_or(now, |before| now.max(before)));
        let start =
            (now.as_secs_f64() * f64::from(self.world.config.tick_rate)).round() as u64 % LATEST_START;
        before.map_or(Tick(start), |_| self.world.tick) + 1
    }

    fn scale_ranges(&mut self) {
        if self.world.config.density.enabled {
            let is_public = Authorizer::publicity(self.authorizer.as_ref());
            let scaler = self.density.get_mut().unwrap_or_else(PoisonError::into_inner);
            scaler.scale(&mut self.world, self.kernels, is_public);
        }
    }

    /// The last tick's frame.
    fn frame(&self) -> Frame<'_> {
        self.publisher.frame(&self.world, self.now.unwrap_or_default(), self.kernels)
    }

    fn insert_viewer(&mut self, pawn: Option<Entity>, settings: Suspended) -> Result<ViewerId> {
        let Suspended { profile, intervals } = settings;
        self.world.replace_player(None, pawn)?;
        let id = self.viewers.insert(Profile { pawn, lead: None, ..profile }, &self.world);
        let Viewer { schedule, interest, .. } = self.viewers.get_mut(id)?;
        for (entity, cap) in intervals.into_iter().filter(|&(entity, _)| self.world.contains(entity)) {
            schedule.set_cap(&self.world, &interest.held, entity, Some(cap));
        }
        Ok(id)
    }

    fn link(&mut self, follower: ViewerId, link: Option<Link>) -> Result<()> {
        self.viewers.get(follower)?;
        if let Some(link) = link.filter(|link| !self.suspended.contains_key(&link.subject)) {
            self.viewers.get(link.subject)?;
        }
        self.following.set(follower, link);
        Ok(())
    }

    fn sender_of(&self, viewer: ViewerId) -> Result<&Sender> {
        self.viewers.get(viewer)?.sender.as_ref().ok_or_else(|| {
            let [key, value, expected] = ["payloads", "false", "true for clips"].map(String::from);
            Error::Setting { key, value, expected }
        })
    }

    fn take_viewer(&mut self, id: ViewerId) -> Result<Viewer> {
        let viewer = self.viewers.remove(id)?;
        self.world.replace_player(viewer.profile.pawn, None)?;
        Ok(viewer)
    }
}
