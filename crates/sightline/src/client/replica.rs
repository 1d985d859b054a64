//! A client's copy of one entity.

use super::session::Session;
use super::store::Entry;
use crate::wire::PoseFormat;
use crate::{ClassId, NetId, Pose, ServerTime};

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

    /// Where to draw it: its smooth pose at its [`render_time`](Self::render_time).
    pub fn pose(self) -> Pose {
        self.pose_at(self.render_time())
    }

    /// Its smooth pose at any time. A quarter of a second before its render time is as far back as is kept.
    ///
    /// Past its newest pose it holds still, since it has probably stopped. If its next update is known
    /// to be lost, it runs on for up to 0.2 s instead, and then comes back.
    pub fn pose_at(self, time: ServerTime) -> Pose {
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

    /// The newest pose that has arrived, without smoothing.
    pub fn latest_pose(self) -> Pose {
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

    fn format(self) -> &'a PoseFormat {
        &self.session.welcome.classes[self.entry.class.index()].format
    }
}
