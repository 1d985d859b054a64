//! Lag compensation: what one client was sent, put together again from the journal and the history.

mod occupancy;

use self::occupancy::Occupancy;
use crate::error::{Error, Result};
use crate::ids::Entity;
use crate::interest::Held;
use crate::path::{BASE_DELAY, Chain, LostTicks, Recorded, Replay, Stream, check_rewindable};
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
        let usual = Tick::at(time + BASE_DELAY);
        let heard = heard.unwrap_or(usual).clamp(newest.back(rewindable + 1), newest);
        let recording = |entity, heard, until| self.recorded(entity, heard, until);
        let Some(tracks) = Replay::new(&recording, stream, time).tracks(entity, heard, usual + 1) else {
            return Ok(None);
        };

        let (own, oldest) = (tracks[0].own_time(time, &stream), self.oldest());
        let is_forgotten = own < oldest.time() && tracks[0].as_of(oldest).is_some();
        let lags_too_far = time - own > (MAX_SPACING_SECONDS * self.frame.second()) as f64;
        if oldest > self.journal.joined_at && (is_forgotten || lags_too_far) {
            return Err(Error::OutsideHistory { time: own, oldest: oldest.0, newest: newest.0 });
        }
        Ok(Some(Chain { tracks: tracks.iter(), stream }.drawn_at(time)))
    }

    /// What the client has of an entity, with the messages up to `heard` and the datagrams up to `until`.
    fn recorded(&self, entity: Entity, heard: Tick, until: Tick) -> Option<Recorded<Entity>> {
        let slot = self.held.find(self.frame.world, entity);
        let occupancy = Occupancy::find(self.journal, self.client, entity, slot, heard)?;
        let timeline = self.frame.timeline(entity)?;
        let (ride, was_carrier) = (timeline.ride_at(heard), occupancy.carrying());
        let first = ride.start.max(occupancy.entered_at).max(self.oldest());
        let is_after_enter = first > occupancy.entered_at;

        let mut samples = vec![timeline.sample(first, is_after_enter && was_carrier(first))];
        let later = occupancy.poses(first, until.max(heard).min(ride.end.back(1)));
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
