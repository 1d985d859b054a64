//! Drawing an entity across a change of carrier.
//!
//! Its poses from before are in another frame, whose carrier may be about to leave. So what remains of that
//! path is fixed in the world, and from its end the entity goes on in the new frame.

use glam::DVec3;

use super::{BASE_DELAY, Chain, Sample, Stream, Track};
use crate::pose::Pose;

/// Carriers that are drawn at other times than their passenger leave it ground to make up. It takes this many
/// ticks for each tick between them, which changes its speed by an eighth of theirs.
const EASING: f64 = 8.0;
/// In seconds. A rewind has to remember the change for as long.
const LONGEST_EASING: f64 = 2.5;
/// The most ticks of the old path that are kept. Only a very rough link has more to come.
const LONGEST_APPROACH: f64 = 32.0;

/// A pose, and the frame that it is in.
pub(super) enum Placement {
    Local(Pose),
    InWorld(Pose),
}

impl Placement {
    /// At the track's own time `time`.
    pub(super) fn of(track: &Track, time: f64, stream: &Stream<'_>) -> Self {
        let own = track.pose_at(time, stream);
        track.transfer.as_ref().map_or(Self::Local(own), |transfer| transfer.place(track, own, time))
    }
}

#[derive(Clone, Copy, Debug)]
struct Waypoint {
    time: f64,
    in_world: Pose,
    /// Whether it gets here by a teleport.
    is_jump: bool,
}

/// All times are the passenger's own.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    /// Its first pose in the new frame, and its velocity on the way there.
    pub(super) first: Sample,
    pub(super) velocity: DVec3,
    /// The rest of the old path, up to `departure`.
    approach: Vec<Waypoint>,
    departure: Waypoint,
    /// When it joins its track in the new frame.
    arrival: f64,
    /// Where it departs from in the new frame, or `None` if it waits and then jumps.
    local: Option<Pose>,
    /// The ground to make up, in the new frame, and for how many ticks.
    offset: DVec3,
    easing: f64,
}

impl Transfer {
    /// For the first of `passenger`, which rides `carriers` from the sample `first` on, as heard at the render time `now`.
    pub(crate) fn new<'a>(
        passenger: &Chain<'a, impl Iterator<Item = &'a Track> + Clone>,
        carriers: &Chain<'a, impl Iterator<Item = &'a Track> + Clone>,
        first: Sample,
        now: f64,
    ) -> Self {
        let stream = &passenger.stream;
        let track = passenger.tracks.clone().next().expect("a chain begins with its passenger");
        let (tick, start) = (first.tick.time(), now.max(first.tick.time() - BASE_DELAY));
        let waypoint = |time: f64| Waypoint {
            time: track.own_time(time, stream),
            in_world: passenger.drawn_at(time),
            is_jump: passenger.jumps(time - 1.0, |track| track.own_time(time, stream)),
        };
        let ticks_before = (start - now).ceil().clamp(1.0, LONGEST_APPROACH) as u32;
        let approach: Vec<_> =
            (1..=ticks_before).rev().map(|ticks| waypoint(start - f64::from(ticks))).collect();
        let (before, departure) = (approach[approach.len() - 1], waypoint(start));

        let waits_for_carrier = carriers.jumps(start, |_| tick);
        let is_unseen = passenger.tracks.clone().all(|track| track.placed_at() < first.teleported_at);
        let (velocity, offset) = (DVec3::ZERO, DVec3::ZERO);
        let mut transfer =
            Self { first, velocity, approach, departure, arrival: tick, local: None, offset, easing: 0.0 };
        if waits_for_carrier || is_unseen || passenger.jumps(start, |_| tick) {
            transfer.arrival += if waits_for_carrier { carriers.skew(track, start, 0.0) } else { 0.0 };
            return transfer;
        }

        let (mut local, ticks) =
            (carriers.drawn_at(start).relative(&departure.in_world), tick - departure.time);
        let (from, to) = (DVec3::from(local.position), DVec3::from(track.decode(&first).position));
        let unfinished = track.transfer.as_ref().filter(|it| it.left_at(departure.time).is_some());
        let easing = EASING * carriers.skew(track, start, ticks).max(passenger.skew(track, start, ticks));
        let longest = LONGEST_EASING * f64::from(stream.tick_rate);
        let easing = easing.max(unfinished.map_or(0.0, |it| it.easing)).min(longest);
        if ticks < BASE_DELAY {
            // The news is late, and it has stood still for as long.
            let lateness = BASE_DELAY - ticks;
            transfer.arrival += lateness + lateness.min(f64::from(stream.tick_rate) / 2.0);
        } else if easing < 1.0 || departure.is_jump || carriers.jumps(start - 1.0, |_| tick) {
            transfer.velocity = (to - from) / ticks;
        } else {
            // It keeps its velocity, and what that leaves over is made up slowly.
            let earlier = carriers.drawn_at(start - 1.0).relative(&before.in_world);
            transfer.velocity = (from - DVec3::from(earlier.position)) / (departure.time - before.time);
            local.position = (to - transfer.velocity * ticks).into();
            (transfer.offset, transfer.easing) = (from - DVec3::from(local.position), easing);
        }
        Self { local: Some(local), ..transfer }
    }

    pub(super) fn jumps_between(&self, since: f64, until: f64) -> bool {
        self.local.is_none() && since < self.arrival && self.arrival <= until
    }

    /// The ground that is still to make up.
    fn left_at(&self, time: f64) -> Option<DVec3> {
        let elapsed = (time - self.departure.time).max(0.0);
        (elapsed < self.easing).then(|| self.offset * (1.0 - elapsed / self.easing))
    }

    fn place(&self, track: &Track, own: Pose, time: f64) -> Placement {
        let elapsed = time - self.departure.time;
        if elapsed < 0.0 {
            return Placement::InWorld(self.approaching(time));
        }
        let Some(local) = self.local else {
            return if time < self.arrival {
                Placement::InWorld(self.departure.in_world)
            } else {
                Placement::Local(own)
            };
        };
        if (time >= self.arrival && elapsed >= self.easing)
            || track.teleports_between(self.departure.time, time)
        {
            return Placement::Local(own);
        }
        let mut pose = local.blend(&own, (elapsed / (self.arrival - self.departure.time)).min(1.0));
        if let Some(left) = self.left_at(time) {
            pose.position = (DVec3::from(pose.position) + left).into();
        }
        Placement::Local(pose)
    }

    fn approaching(&self, time: f64) -> Pose {
        let next = self.approach.partition_point(|waypoint| waypoint.time <= time);
        let to = self.approach.get(next).unwrap_or(&self.departure);
        match next.checked_sub(1).map(|at| &self.approach[at]) {
            Some(from) if to.is_jump => from.in_world,
            Some(from) => from.in_world.blend(&to.in_world, (time - from.time) / (to.time - from.time)),
            None => to.in_world,
        }
    }
}
