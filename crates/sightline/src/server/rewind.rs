//! Lag compensation: building a client's tracks again from what it was sent, and drawing them as it did.

use super::Server;
use super::journal::{Excerpt, Follows};
use super::stay::Stay;
use super::told::{MAX_SPACING_SECONDS, Told};
use super::viewers::SHARD;
use crate::interest::Held;
use crate::path::{BASE_DELAY, Chain, Doubt, Stream, Track, Transfer};
use crate::world::Timeline;
use crate::{Entity, Error, Pose, Result, ServerTime, ViewerId, World};

/// How many changes of carrier or tier one rewind follows back. That bounds its work.
const MAX_CHANGES: u32 = 16;

impl Server {
    /// The pose in its scope at which a viewer's client drew an entity, when its render time was `time`.
    /// Each [`Input`](crate::Input) comes with such a time.
    ///
    /// The entity may have been hidden or despawned since. It is an error if the client was not drawing a
    /// replica of it then, or if `time` is not within the last `rewind_history` seconds.
    pub fn rewind(&self, viewer: ViewerId, entity: Entity, time: ServerTime) -> Result<Pose> {
        let (record, world) = (self.viewers.get(viewer)?, &self.world);
        let Some(courier) = &record.courier else {
            let [key, value, expected] = ["payloads", "false", "true for a rewind"].map(String::from);
            return Err(Error::Setting { key, value, expected });
        };
        let (newest, oldest) = (world.tick, world.tick.saturating_sub(world.history.rewindable));
        if !(newest as f64 - world.history.rewindable as f64..=newest as f64).contains(&time.ticks()) {
            return Err(Error::OutsideHistory { time: time.ticks(), oldest, newest });
        }

        let joined_at = if courier.joined_at == 0 { u64::MAX } else { courier.joined_at };
        let (told, journal) =
            (&courier.told, self.outboxes[viewer.index as usize / SHARD].journal.of(viewer, joined_at));
        let stream =
            Stream { holdback: &told.holdback, doubt: Doubt::default(), tick_rate: world.config.tick_rate };
        let mut replay = Replay {
            world,
            held: &record.interest.held,
            told,
            journal,
            stream,
            time: time.ticks(),
            changes: MAX_CHANGES,
        };
        // Inputs say which messages their client had. Of any other time, that follows from the usual delay.
        let usual = (time.ticks() + BASE_DELAY) as u64;
        let said = courier.inbox.as_ref().and_then(|inbox| inbox.message_tick_at(time));
        let heard = said.unwrap_or(usual).clamp(oldest.saturating_sub(1), newest);
        let Some(tracks) = replay.tracks(entity, heard, usual + 1) else {
            return Err(world.row(entity).err().unwrap_or(Error::NotHeld { viewer, entity }));
        };

        let (own, oldest) = (tracks[0].own_time(time.ticks(), &stream), replay.oldest());
        let is_forgotten = own < oldest as f64 && tracks[0].as_of(oldest).is_some();
        let lags_too_far = time.ticks() - own > (MAX_SPACING_SECONDS * u64::from(stream.tick_rate)) as f64;
        if oldest > joined_at && (is_forgotten || lags_too_far) {
            return Err(Error::OutsideHistory { time: own, oldest, newest });
        }
        Ok(Chain { tracks: tracks.iter(), stream }.drawn_at(time.ticks()))
    }
}

struct Replay<'a> {
    world: &'a World,
    held: &'a Held,
    told: &'a Told,
    journal: Excerpt<'a>,
    stream: Stream<'a>,
    /// The render time that is asked about.
    time: f64,
    /// How many more it may follow.
    changes: u32,
}

impl Replay<'_> {
    /// The tracks of an entity and its carriers, for a client that has the messages up to `heard` and the
    /// datagrams up to `until`. `None` if it has no replica of the entity.
    fn tracks(&mut self, entity: Entity, heard: u64, until: u64) -> Option<Vec<Track>> {
        let (mut links, mut next) = (Vec::new(), Some(entity));
        while let Some(entity) = next {
            let slot = self.held.slot_of(entity.row()).filter(|_| self.world.handle(entity.row()) == entity);
            let stay = Stay::find(self.journal, self.told, entity, slot, heard)?;
            let timeline = self.world.timeline(entity)?;
            next = timeline.carrier_at(heard);
            links.push((stay, timeline));
        }
        let (mut tracks, mut reframed_at) = (Vec::<Track>::new(), 0);
        for (stay, timeline) in links.into_iter().rev() {
            let (ride, was_carrier, steps) =
                (timeline.ride_at(heard), stay.carrying(), Vec::from_iter(stay.steps()));
            let first = ride.start.max(stay.entered_at).max(self.oldest());
            let is_boarding = first == ride.start && first > stay.entered_at;
            let boarded =
                is_boarding.then(|| self.board(stay.entity, &timeline, first, (&tracks, reframed_at)));
            let sample = timeline.sample(first, first > stay.entered_at && was_carrier(first));
            let former = boarded.flatten().or_else(|| self.marker_before(stay, &timeline));
            let mut track = former.unwrap_or_else(|| Track::new(sample, steps[0], timeline.precision()));
            steps.into_iter().for_each(|step| track.follow(step));
            let ticks = stay.poses(first, until.max(heard).min(ride.end - 1));
            let samples = ticks.map(|tick| timeline.sample(tick, was_carrier(tick.min(heard))));
            [sample]
                .into_iter()
                .chain(samples)
                .for_each(|sample| track.insert(sample, f64::MIN, &self.stream));
            reframed_at = reframed_at.max(first);
            tracks.push(track);
        }
        tracks.reverse();
        Some(tracks)
    }

    /// The first tick of which both what was sent and how things stood are remembered.
    fn oldest(&self) -> u64 {
        self.journal.oldest.max(self.world.history.oldest)
    }

    /// The track of the marker that a stay went on from.
    fn marker_before(&mut self, stay: Stay<'_>, timeline: &Timeline<'_>) -> Option<Track> {
        let marks: Vec<_> = stay.marks_before().collect();
        let &(first, step, follows) = marks.last()?;
        let replica = (follows == Follows::Replica).then(|| self.former_tracks(stay.entity, first)).flatten();
        let fresh = || Track::new(timeline.sample(first, false), step, timeline.precision());
        let mut track = replica.map_or_else(fresh, |mut tracks| tracks.swap_remove(0));
        for &(tick, step, _) in marks.iter().rev() {
            track.follow(step);
            track.insert(timeline.sample(tick, false), f64::MIN, &self.stream);
        }
        Some(track)
    }

    /// The [`tracks`](Self::tracks) as they were before the message of `tick`.
    fn former_tracks(&mut self, entity: Entity, tick: u64) -> Option<Vec<Track>> {
        self.changes = self.changes.checked_sub(1)?;
        self.tracks(entity, tick - 1, tick - 1)
    }

    /// A track that has just changed carrier on `tick`. `above` are the tracks of its carriers, root first,
    /// which are in the frames of that tick unless they have been reframed since.
    fn board(
        &mut self,
        entity: Entity,
        timeline: &Timeline<'_>,
        tick: u64,
        above: (&[Track], u64),
    ) -> Option<Track> {
        let mut former = self.former_tracks(entity, tick)?;
        let then = match timeline.carrier_at(tick) {
            Some(carrier) if above.1 > tick => self.tracks(carrier, tick, tick)?,
            _ => Vec::new(),
        };
        let carriers = then.iter().chain(above.0.iter().rev().filter(|_| then.is_empty()));
        let passenger = Chain { tracks: former.iter(), stream: self.stream };
        let carriers = Chain { tracks: carriers, stream: self.stream };
        let transfer = Transfer::new(
            &passenger,
            &carriers,
            timeline.sample(tick, false),
            self.time.min(tick as f64 - BASE_DELAY),
        );
        let mut track = former.swap_remove(0);
        track.reframe(transfer);
        Some(track)
    }
}
