//! What a client has of an entity in the far tier.

use std::time::Duration;

use super::session::Session;
use super::track::{Sample, Track};
use crate::wire::{PoseFormat, message};
use crate::{ClassId, NetId, Pose};

const MIN_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct MarkerEntry {
    class: ClassId,
    pub(super) track: Track,
    pub(super) expires_at: Duration,
}

impl MarkerEntry {
    pub(super) fn new(record: &message::Marker, tick: u64) -> Self {
        let track = Track::new(tick, record.pose, record.period.into());
        Self { class: record.class, track, expires_at: Duration::ZERO }
    }

    pub(super) fn refresh(&mut self, record: &message::Marker, tick: u64, render_time: f64) {
        if let Some(before) = self.track.before(tick) {
            let span =
                if record.teleported { 0 } else { u32::try_from(tick - before.tick).unwrap_or(u32::MAX) };
            self.track
                .expect_every(span.max(record.period.into()).min(4 * u32::from(record.period)), render_time);
            self.track.insert(Sample { tick, span, pose: record.pose }, render_time);
        }
    }

    pub(super) fn extend_life(&mut self, now: Duration, period: u16, tick_rate: u32) {
        self.expires_at =
            now.saturating_add((Duration::from_secs(3 * u64::from(period)) / tick_rate).max(MIN_LIFETIME));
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

    /// Where to draw it. To be smooth, this trails by about one of its periods.
    pub fn pose(self) -> Pose {
        let (track, time) = (&self.entry.track, self.session.clock.render_time().ticks());
        track.pose_at(time - track.lag(time), self.format(), 0.0)
    }

    /// The newest pose that has arrived, without smoothing.
    pub fn latest_pose(self) -> Pose {
        self.format().decode(&self.entry.track.newest().pose)
    }

    /// The tick of [`latest_pose`](Self::latest_pose).
    pub fn latest_tick(self) -> u64 {
        self.entry.track.newest().tick
    }

    fn format(self) -> &'a PoseFormat {
        self.session.format(self.entry.class)
    }
}
