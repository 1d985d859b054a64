//! An entity and the carriers above it, drawn as one.

use super::transfer::Placement;
use super::{Stream, Track};
use crate::pose::Pose;

/// Tracks from an entity up to its root carrier. Each has a time of its own.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a, I> {
    pub(crate) tracks: I,
    pub(crate) stream: Stream<'a>,
}

impl<'a, I: Iterator<Item = &'a Track> + Clone> Chain<'a, I> {
    /// The pose in the world at the render time `time`.
    pub(crate) fn drawn_at(&self, time: f64) -> Pose {
        self.place(|track| track.own_time(time, &self.stream))
    }

    /// The pose in the world with every track at its own time `time`.
    pub(crate) fn pose_at(&self, time: f64) -> Pose {
        self.place(|_| time)
    }

    /// The first track's pose at the render time `time`, relative to the rest.
    pub(crate) fn drawn_locally_at(&self, time: f64) -> Pose {
        let mut carriers = self.clone();
        let Some(track) = carriers.tracks.next() else { return Pose::default() };
        match Placement::of(track, track.own_time(time, &self.stream), &self.stream) {
            Placement::Local(pose) => pose,
            Placement::InWorld(pose) => carriers.drawn_at(time).relative(&pose),
        }
    }

    /// By how many ticks the tracks' own times differ from that `of` another at the render time `time`, at most. Where
    /// they run at different paces, it adds what they drift apart over `ticks` more.
    pub(super) fn skew(&self, of: &Track, time: f64, ticks: f64) -> f64 {
        let apart =
            |track: &Track, time| of.own_time(time, &self.stream) - track.own_time(time, &self.stream);
        let skew =
            |track| apart(track, time).abs() + (apart(track, time) - apart(track, time - 1.0)).abs() * ticks;
        self.tracks.clone().map(skew).fold(0.0, f64::max)
    }

    /// Whether any track teleports after the render time `since`, by its own time `until`.
    pub(crate) fn jumps(&self, since: f64, until: impl Fn(&Track) -> f64) -> bool {
        self.tracks.clone().any(|track| {
            let (since, until) = (track.own_time(since, &self.stream), until(track));
            track.teleports_between(since, until)
                || track.transfer.as_ref().is_some_and(|transfer| transfer.jumps_between(since, until))
        })
    }

    fn place(&self, time_of: impl Fn(&Track) -> f64) -> Pose {
        let mut inner: Option<Pose> = None;
        for track in self.tracks.clone() {
            let around = |pose: Pose| inner.map_or(pose, |inner| pose.then(&inner));
            match Placement::of(track, time_of(track), &self.stream) {
                Placement::Local(pose) => inner = Some(around(pose)),
                Placement::InWorld(pose) => return around(pose),
            }
        }
        inner.unwrap_or_default()
    }
}
