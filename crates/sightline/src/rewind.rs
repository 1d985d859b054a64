//! Lag compensation: what one client was sent, put together again from the journal and the history.

mod occupancy;

use self::occupancy::Occupancy;
use crate::error::{Error, Result};
use crate::ids::Entity;
use crate::interest::Held;
use crate::path::{BASE_DELAY, Chain, LostTicks, Rate, Recorded, Replay, Stream, Track, check_rewindable};
use crate::pose::Pose;
use crate::publish::Frame;
use crate::send::journal::{Excerpt, Follows};
use crate::send::{ClientModel, MAX_SPACING_SECONDS};
use crate::time::{ServerTime, Tick};

pub(crate) struct Rewind<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) held: &'a Held,
    pub(crate) client: &'a ClientModel,
    pub(crate) journal: Excerpt<'a>,
}

impl Rewind<'_> {
    /// Where the client drew an entity at the render time `at`, or `None` if it had no replica of it. `heard` is
    /// the tick of its newest message then, if it has said.
    pub(crate) fn drawn(&self, entity: Entity, at: ServerTime, heard: Option<Tick>) -> Result<Option<Pose>> {
        let (newest, rewindable) = (self.frame.tick, self.frame.history().rewindable());
        check_rewindable(at, newest, rewindable)?;
        let (time, tick_rate) = (at.ticks(), self.frame.world.config.tick_rate);
        let stream = Stream { holdback: self.client.holdback(), lost: LostTicks::default(), tick_rate };
        let heard = heard.unwrap_or(Tick::at(time + BASE_DELAY)).clamp(newest.back(rewindable + 1), newest);
        let Some(tracks) = self.shown(entity, time, heard, stream) else { return Ok(None) };

        let (own, oldest) = (tracks[0].own_time(time, &stream), self.oldest());
        let is_forgotten = own < oldest.time() && tracks[0].as_of(oldest).is_some();
        let lags_too_far = time - own > (MAX_SPACING_SECONDS * self.frame.second()) as f64;
        if oldest > self.journal.joined_at && (is_forgotten || lags_too_far) {
            return Err(Error::OutsideHistory { time: own, oldest: oldest.0, newest: newest.0 });
        }
        Ok(Some(Chain { tracks: tracks.iter(), stream }.drawn_at(time)))
    }

    /// The tracks of an entity and its carriers, if the client showed it. An enter or a leave that the client had
    /// `heard` of shows only once the entity is drawn at that tick.
    fn shown(&self, entity: Entity, time: f64, heard: Tick, stream: Stream<'_>) -> Option<Vec<Track>> {
        let recording = |entity, heard, until| self.recorded(entity, heard, until);
        let mut begun_by = heard;
        let tracks = loop {
            let until = Tick::at(time + BASE_DELAY) + 1;
            let tracks = Replay::new(&recording, stream, time).tracks(entity, begun_by, until)?;
            let occupancy @ Occupancy { entered_at, .. } = self.occupancy(entity, begun_by)?;
            if entered_at.time() <= tracks[0].own_time(time, &stream)
                || self.client.first_view.includes(entered_at)
                || tracks[0].rate() == Rate::Pawn
                || occupancy.is_promotion()
            {
                break tracks;
            }
            begun_by = entered_at.back(1);
        };
        // A carrier that leaves takes its passengers along.
        let mut link = Some(entity);
        for track in &tracks {
            let occupancy @ Occupancy { left_at, .. } = self.occupancy(link?, begun_by)?;
            let has_ended =
                || left_at.time() <= track.own_time(time, &stream) || occupancy.is_marked_by(heard);
            if left_at <= heard && has_ended() {
                return None;
            }
            link = self.frame.timeline(link?)?.carrier_at(begun_by.min(left_at.back(1)));
        }
        Some(tracks)
    }

    fn occupancy(&self, entity: Entity, heard: Tick) -> Option<Occupancy<'_>> {
        Occupancy::find(self.journal, self.client, entity, self.held.find(self.frame.world, entity), heard)
    }

    /// What the client has of an entity, with the messages up to `heard` and the datagrams up to `until`.
    fn recorded(&self, entity: Entity, heard: Tick, until: Tick) -> Option<Recorded<Entity>> {
        let (occupancy, timeline) = (self.occupancy(entity, heard)?, self.frame.timeline(entity)?);
        let (last_pose, heard) = (occupancy.last_pose(heard), heard.min(occupancy.left_at.back(1)));
        let (ride, was_carrier) = (timeline.ride_at(heard), occupancy.carrying());
        let first = ride.start.max(occupancy.entered_at).max(self.oldest());
        let is_after_enter = first > occupancy.entered_at;

        let mut samples = vec![timeline.sample(first, is_after_enter && was_carrier(first))];
        let later = occupancy.poses(first, until.max(heard).min(ride.end.back(1))).chain(last_pose);
        samples.extend(later.map(|tick| timeline.sample(tick, was_carrier(tick.min(heard)))));
        let marks: Vec<_> = occupancy.marks_before().collect();
        Some(Recorded {
            carrier: timeline.carrier_at(heard),
            precision: timeline.precision(),
            steps: occupancy.steps().collect(),
            samples,
            boarding: (is_after_enter && first == ride.start).then(|| timeline.sample(first, false)),
            marks: marks.iter().rev().map(|&(tick, step, _)| (timeline.sample(tick, false), step)).collect(),
            marks_follow_replica: marks.last().is_some_and(|&(.., follows)| follows == Follows::Replica),
        })
    }

    /// The first tick of which both what was sent and how things stood are remembered.
    fn oldest(&self) -> Tick {
        self.journal.oldest.max(self.frame.history().oldest())
    }
}
