//! A client's copy of one entity.

use super::session::Session;
use super::store::Entry;
use crate::wire::PoseFormat;
use crate::{Attribute, AttributeId, ClassId, Component, NetId, Pose, Result, ServerTime, typed};

/// How long an entity whose update is known to be lost runs on, in seconds.
const MAX_EXTRAPOLATION: f64 = 0.2;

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

    /// What it rides.
    pub fn carrier(self) -> Option<Self> {
        self.session.store.carrier_of(self.entry).map(|entry| Self { entry, ..self })
    }

    /// Where to draw it: its smooth pose in the world, at its [`render_time`](Self::render_time).
    pub fn pose(self) -> Pose {
        self.in_world(Self::local_pose)
    }

    /// Like [`pose`](Self::pose), but relative to its carrier, for a scene graph.
    pub fn local_pose(self) -> Pose {
        self.local_pose_at(self.render_time())
    }

    /// Its smooth pose at any time. A quarter of a second before its render time is as far back as is kept.
    ///
    /// Past its newest pose it holds still, since it has probably stopped. If its next update is known
    /// to be lost, it runs on for up to 0.2 s instead, and then comes back.
    pub fn pose_at(self, time: ServerTime) -> Pose {
        self.in_world(|replica| replica.local_pose_at(time))
    }

    fn local_pose_at(self, time: ServerTime) -> Pose {
        let (Session { receipts, welcome, .. }, track) = (self.session, &self.entry.track);
        let lost =
            !receipts.is_rationed() && receipts.is_doubtful(track.newest().tick + u64::from(track.interval));
        let reach = if lost { MAX_EXTRAPOLATION * f64::from(welcome.tick_rate) } else { 0.0 };
        track.pose_at(time.ticks(), self.format(), reach)
    }

    /// The moment at which it is drawn. That is the client's render time, or earlier if it is sent less
    /// often than on every second tick.
    pub fn render_time(self) -> ServerTime {
        let time = self.session.clock.render_time().ticks();
        ServerTime::from_ticks(time - self.entry.track.lag(time))
    }

    /// The newest pose that has arrived, in the world, without smoothing.
    pub fn latest_pose(self) -> Pose {
        self.in_world(Self::latest_local_pose)
    }

    /// Like [`latest_pose`](Self::latest_pose), but relative to its carrier.
    pub fn latest_local_pose(self) -> Pose {
        self.format().decode(&self.entry.track.newest().pose)
    }

    /// The tick of [`latest_pose`](Self::latest_pose).
    pub fn latest_tick(self) -> u64 {
        self.entry.track.newest().tick
    }

    /// While it moves, it is sent once in this many ticks.
    pub fn interval(self) -> u8 {
        self.entry.track.interval as u8
    }

    /// One of its attributes, if it has it and this client may know it.
    pub fn attribute(self, id: AttributeId) -> Option<Attribute> {
        let at = self.entry.attributes.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(self.entry.attributes[at].1)
    }

    /// Its attribute sheet, in order of id.
    pub fn attributes(self) -> impl Iterator<Item = (AttributeId, Attribute)> + 'a {
        self.entry.attributes.iter().copied()
    }

    /// Its component of this type, if it has one and this client may know it.
    pub fn component<T: Component>(self) -> Result<Option<T>> {
        self.component_bytes(T::SPEC.key).map(typed::decode).transpose()
    }

    /// The bytes of its component under this key.
    pub fn component_bytes(self, key: u8) -> Option<&'a [u8]> {
        self.components().find(|&(other, _)| other == key).map(|(_, bytes)| bytes)
    }

    /// Its components, in order of key.
    pub fn components(self) -> impl Iterator<Item = (u8, &'a [u8])> {
        self.entry.components.iter().map(|component| (component.key, component.bytes.as_slice()))
    }

    pub(super) fn teleports_at(self, tick: u64) -> bool {
        self.entry.track.teleports_at(tick)
    }

    fn in_world(self, local: impl Fn(Self) -> Pose) -> Pose {
        let carriers = std::iter::successors(self.carrier(), |replica| replica.carrier());
        carriers.fold(local(self), |inner, carrier| local(carrier).then(&inner))
    }

    fn format(self) -> &'a PoseFormat {
        self.session.format(self.entry.class)
    }
}
