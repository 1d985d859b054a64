//! A client's copy of one entity.

use super::session::Session;
use super::store::Entry;
use super::transfer::Transfer;
use crate::wire::PoseFormat;
use crate::{Attribute, AttributeId, ClassId, Component, NetId, Pose, Result, ServerTime, typed};

/// How long an entity whose update is known to be lost runs on, in seconds.
const MAX_EXTRAPOLATION: f64 = 0.2;

/// A pose, and the frame that it is in.
enum Placement {
    Local(Pose),
    InWorld(Pose),
}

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
        self.in_world(|replica| replica.placement_at(replica.render_time()))
    }

    /// Like [`pose`](Self::pose), but relative to its carrier, for a scene graph.
    pub fn local_pose(self) -> Pose {
        match self.placement_at(self.render_time()) {
            Placement::Local(pose) => pose,
            Placement::InWorld(pose) => self.carrier().map_or(pose, |carrier| carrier.pose().relative(&pose)),
        }
    }

    /// Its smooth pose at any time. A quarter of a second before its render time is as far back as is kept.
    ///
    /// Past its newest pose it holds still, since it has probably stopped. If its next update is known
    /// to be lost, it runs on for up to 0.2 s instead, and then comes back.
    pub fn pose_at(self, time: ServerTime) -> Pose {
        self.in_world(|replica| replica.placement_at(time))
    }

    #[inline]
    fn placement_at(self, time: ServerTime) -> Placement {
        let time = time.ticks();
        let own = self.tracked_pose_at(time);
        let Some(transfer) = self.entry.transfer.as_deref().filter(|transfer| time < transfer.until) else {
            return Placement::Local(own);
        };
        let framed_at = self.entry.framed_at as f64;
        let jumps = |carrier: Self| carrier.entry.track.teleports_between(transfer.carrier_since, framed_at);
        if transfer.teleported || self.carrier().is_some_and(jumps) {
            if time < framed_at { Placement::InWorld(transfer.in_world) } else { Placement::Local(own) }
        } else if self.entry.track.teleports_between(framed_at, time) {
            Placement::Local(own)
        } else {
            Placement::Local(transfer.ease(&own, time))
        }
    }

    fn tracked_pose_at(self, time: f64) -> Pose {
        let (Session { receipts, welcome, .. }, track) = (self.session, &self.entry.track);
        let lost =
            !receipts.is_rationed() && receipts.is_doubtful(track.newest().tick + u64::from(track.interval));
        let reach = if lost { MAX_EXTRAPOLATION * f64::from(welcome.tick_rate) } else { 0.0 };
        track.pose_at(time, self.format(), reach)
    }

    /// The moment at which it is drawn. That is the client's render time, or earlier if it is sent less
    /// often than on every second tick.
    pub fn render_time(self) -> ServerTime {
        let time = self.session.clock.render_time().ticks();
        ServerTime::from_ticks(time - self.entry.track.lag(time))
    }

    /// The newest pose that has arrived, in the world, without smoothing.
    pub fn latest_pose(self) -> Pose {
        self.in_world(|replica| Placement::Local(replica.latest_local_pose()))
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
        self.session.claims.component::<T>()?;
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

    /// How to draw it from here until it rides `carrier`, which it does from `tick` on.
    pub(super) fn transfer_to(self, carrier: Option<Self>, tick: u64, teleported: bool) -> Transfer {
        let (since, in_world) = (self.render_time().ticks(), self.pose());
        let [former_since, carrier_since] =
            [self.carrier(), carrier].map(|carrier| carrier.map_or(since, |it| it.render_time().ticks()));
        let skew = (former_since - since).abs().max((carrier_since - since).abs());
        let is_held_back = matches!(self.placement_at(self.render_time()), Placement::InWorld(_));
        let is_about_to_jump =
            |it: Self| it.entry.track.teleports_between(it.render_time().ticks(), tick as f64);
        Transfer {
            in_world,
            local: carrier.map_or(in_world, |carrier| carrier.pose().relative(&in_world)),
            since,
            carrier_since,
            until: Transfer::end(since, tick, skew, self.session.welcome.tick_rate),
            teleported: teleported || is_held_back || self.and_carriers().any(is_about_to_jump),
        }
    }

    fn in_world(self, place: impl Fn(Self) -> Placement) -> Pose {
        let mut inner: Option<Pose> = None;
        for replica in self.and_carriers() {
            let around = |pose: Pose| inner.map_or(pose, |inner| pose.then(&inner));
            match place(replica) {
                Placement::Local(pose) => inner = Some(around(pose)),
                Placement::InWorld(pose) => return around(pose),
            }
        }
        inner.unwrap_or_default()
    }

    fn and_carriers(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |replica| replica.carrier())
    }

    fn format(self) -> &'a PoseFormat {
        self.session.format(self.entry.class)
    }
}
