//! A client's copy of one entity.

use super::session::Session;
use super::store::Entry;
use crate::attribute::{Attribute, AttributeId};
use crate::error::Result;
use crate::ids::{ClassId, NetId};
use crate::path::{Chain, Track};
use crate::pose::Pose;
use crate::time::ServerTime;
use crate::typed::{self, Component};

/// A client's copy of one entity.
#[derive(Clone, Copy, Debug)]
pub struct Replica<'a> {
    session: &'a Session,
    entry: &'a Entry,
}

impl<'a> Replica<'a> {
    pub(super) fn new(session: &'a Session, entry: &'a Entry) -> Self {
        Self { session, entry }
    }

    /// Its net id.
    pub fn net_id(self) -> NetId {
        self.entry.net_id
    }

    /// Its class, which indexes [`Client::classes`](crate::Client::classes).
    pub fn class(self) -> ClassId {
        self.entry.class
    }

    /// Whether walls cover it. Then it is not to be drawn, and all that it says is as it was last seen.
    pub fn is_covered(self) -> bool {
        self.entry.is_covered
    }

    /// What it rides.
    pub fn carrier(self) -> Option<Self> {
        self.session.store.shown_carrier_of(self.entry).map(|entry| Self { entry, ..self })
    }

    /// Where to draw it: its smooth pose in the world, at its [`render_time`](Self::render_time). While the game
    /// [simulates](crate::Client::simulate), the pawn, its vehicle and what rides them are where they are predicted.
    pub fn pose(self) -> Pose {
        let predictor = &self.session.predictor;
        if predictor.is_active() { predictor.pose(self.session, self.entry) } else { self.interpolated() }
    }

    /// Like [`pose`](Self::pose), but relative to its carrier, for a scene graph.
    pub fn local_pose(self) -> Pose {
        if self.entry.is_boarding() || self.session.spawns.is_merging(self.entry) {
            return self.carrier().map_or(self.pose(), |carrier| carrier.pose().relative(&self.pose()));
        }
        self.session
            .predictor
            .local_pose(self.session, self.entry)
            .unwrap_or_else(|| self.interpolated_locally())
    }

    /// Its pose in the world, were nothing predicted.
    pub(super) fn interpolated(self) -> Pose {
        let pose = self.chain().drawn_at(self.session.playback.now());
        let pose = self.session.spawns.merged(self.entry, pose, &self.session.playback);
        self.session.scene().map_or(pose, |scene| scene.faded(self.net_id(), pose))
    }

    pub(super) fn interpolated_locally(self) -> Pose {
        if self.session.scene().is_some_and(|scene| scene.is_fading(self.net_id())) {
            let pose = self.interpolated();
            let carrier = self.session.store.carrier_of(self.entry).map(|entry| Self { entry, ..self });
            return carrier.map_or(pose, |carrier| carrier.interpolated().relative(&pose));
        }
        self.chain().drawn_locally_at(self.session.playback.now())
    }

    /// Its smooth pose at any time. A quarter of a second before its render time is as far back as is kept.
    ///
    /// Past its newest pose it holds still, since it has probably stopped. While its next pose is known to be
    /// lost or late it runs on instead, for a bounded time, and comes back if none follows.
    pub fn pose_at(self, time: ServerTime) -> Pose {
        self.chain().pose_at(time.ticks())
    }

    /// The moment at which it is drawn. That is the client's render time, or earlier if it is sent less
    /// often than on every second tick, or a byte budget holds poses back.
    pub fn render_time(self) -> ServerTime {
        self.session.playback.time_of(&self.entry.track)
    }

    /// The newest pose that has arrived, in the world, without smoothing.
    pub fn latest_pose(self) -> Pose {
        let poses = self.chain().tracks.map(Track::newest_pose);
        poses.reduce(|inner, outer| outer.then(&inner)).unwrap_or_default()
    }

    /// Like [`latest_pose`](Self::latest_pose), but relative to the carrier that it had then.
    pub fn latest_local_pose(self) -> Pose {
        self.entry.track.newest_pose()
    }

    /// The tick of [`latest_pose`](Self::latest_pose).
    pub fn latest_tick(self) -> u64 {
        self.entry.track.newest().tick.0
    }

    /// While it moves, it is sent once in this many ticks.
    pub fn interval(self) -> u8 {
        self.entry.interval
    }

    /// One of its attributes, if it has it and this client may know it.
    pub fn attribute(self, id: AttributeId) -> Option<Attribute> {
        self.entry.shown.attribute(id)
    }

    /// Its attribute sheet, in order of id.
    pub fn attributes(self) -> impl Iterator<Item = (AttributeId, Attribute)> + 'a {
        self.entry.shown.attributes().iter().copied()
    }

    /// Its component of this type, if it has one and this client may know it.
    pub fn component<T: Component>(self) -> Result<Option<T>> {
        self.session.types.component::<T>()?;
        self.component_bytes(T::SPEC.key).map(typed::decode).transpose()
    }

    /// The bytes of its component under this key.
    pub fn component_bytes(self, key: u8) -> Option<&'a [u8]> {
        self.components().find(|&(other, _)| other == key).map(|(_, bytes)| bytes)
    }

    /// Its components, in order of key. While the game [simulates](crate::Client::simulate), the pawn's and its
    /// vehicle's predicted ones have their predicted values.
    pub fn components(self) -> impl Iterator<Item = (u8, &'a [u8])> {
        let body = self.session.predictor.body(self.net_id());
        let predicted = move |key| body?.bytes(key);
        self.entry.shown.components().iter().map(move |it| (it.key, predicted(it.key).unwrap_or(&it.bytes)))
    }

    fn chain(self) -> Chain<'a, impl Iterator<Item = &'a Track> + Clone> {
        let mut stream = self.session.playback.stream();
        if !self.entry.is_held() {
            // What was lost after its leave had no pose of it.
            stream.lost = stream.lost.before(self.entry.left_at);
        }
        Chain { tracks: self.session.store.tracks(Some(self.entry)), stream }
    }
}
