//! What a client has of an entity in the far tier.

use std::time::Duration;

use super::session::Session;
use crate::ids::{ClassId, NetId};
use crate::path::{Chain, Track};
use crate::pose::Pose;
use crate::time::ServerTime;

const MIN_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct MarkerEntry {
    pub(super) class: ClassId,
    pub(super) track: Track,
}

impl MarkerEntry {
    /// Whether the server has been silent for too long to go on showing it.
    pub(super) fn has_expired(&self, silence: Duration, tick_rate: u32) -> bool {
        silence >= (Duration::from_secs(3 * self.track.rate().ticks()) / tick_rate).max(MIN_LIFETIME)
    }
}

/// An entity that is too far away to hold. It has the same net id as its replica would.
#[derive(Clone, Copy, Debug)]
pub struct Marker<'a> {
    session: &'a Session,
    net_id: NetId,
    entry: &'a MarkerEntry,
}

impl<'a> Marker<'a> {
    pub(super) fn new(session: &'a Session, net_id: NetId, entry: &'a MarkerEntry) -> Self {
        Self { session, net_id, entry }
    }

    /// Its net id.
    pub fn net_id(self) -> NetId {
        self.net_id
    }

    /// Its class.
    pub fn class(self) -> ClassId {
        self.entry.class
    }

    /// Where to draw it: its smooth pose at its [`render_time`](Self::render_time).
    pub fn pose(self) -> Pose {
        let chain =
            Chain { tracks: std::iter::once(&self.entry.track), stream: self.session.playback.stream() };
        let pose = chain.drawn_at(self.session.playback.now());
        self.session.scene().map_or(pose, |scene| scene.faded(self.net_id, pose))
    }

    /// The moment at which it is drawn, which trails by about one of its periods.
    pub fn render_time(self) -> ServerTime {
        self.session.playback.time_of(&self.entry.track)
    }

    /// The newest pose that has arrived, without smoothing.
    pub fn latest_pose(self) -> Pose {
        self.entry.track.newest_pose()
    }

    /// The tick of [`latest_pose`](Self::latest_pose).
    pub fn latest_tick(self) -> u64 {
        self.entry.track.newest().tick.0
    }
}
