//! Building a client's tracks again from a record of what it was sent. Every rewind goes through here.

use super::{BASE_DELAY, Chain, Sample, Step, Stream, Track, Transfer};
use crate::error::{Error, Result};
use crate::time::{ServerTime, Tick};

/// How many changes of carrier or tier one rewind follows back. That bounds its work.
const MAX_CHANGES: u32 = 16;

/// What a client was sent of one entity, since that last entered or changed carrier.
pub(crate) struct Recorded<Name> {
    pub(crate) carrier: Option<Name>,
    pub(crate) precision: f64,
    /// In order. There is at least one of each.
    pub(crate) steps: Vec<Step>,
    pub(crate) samples: Vec<Sample>,
    /// The first sample as a change of carrier brought it, if one did.
    pub(crate) boarding: Option<Sample>,
    /// The poses of the marker that its enter went on from, in order, and whether that went on from a replica.
    pub(crate) marks: Vec<(Sample, Step)>,
    pub(crate) marks_follow_replica: bool,
}

/// Given an entity and the ticks of a client's newest message and datagram, what that client has of it.
type Recording<'a, Name> = &'a dyn Fn(Name, Tick, Tick) -> Option<Recorded<Name>>;

pub(crate) struct Replay<'a, Name> {
    recording: Recording<'a, Name>,
    stream: Stream<'a>,
    /// The render time that is asked about.
    time: f64,
    /// How many more it may follow.
    changes: u32,
}

impl<'a, Name: Copy> Replay<'a, Name> {
    pub(crate) fn new(recording: Recording<'a, Name>, stream: Stream<'a>, time: f64) -> Self {
        Self { recording, stream, time, changes: MAX_CHANGES }
    }

    /// The tracks of an entity and its carriers, for a client that has the messages up to `heard` and the
    /// datagrams up to `until`. `None` if it has no replica of the entity.
    pub(crate) fn tracks(&mut self, entity: Name, heard: Tick, until: Tick) -> Option<Vec<Track>> {
        let (mut chain, mut next) = (Vec::new(), Some(entity));
        while let Some(entity) = next {
            let recorded = (self.recording)(entity, heard, until)?;
            next = recorded.carrier;
            chain.push((entity, recorded));
        }
        let (mut tracks, mut reframed_at) = (Vec::<Track>::new(), Tick::ZERO);
        for (entity, recorded) in chain.into_iter().rev() {
            let boarded = self.board(entity, &recorded, &tracks, reframed_at);
            let former = boarded.or_else(|| self.marker_before(entity, &recorded));
            let Recorded { precision, steps, samples, .. } = recorded;
            reframed_at = reframed_at.max(samples[0].tick);
            let mut track = former.unwrap_or_else(|| Track::new(samples[0], steps[0], precision));
            steps.into_iter().for_each(|step| track.follow(step));
            samples.into_iter().for_each(|sample| track.insert(sample, f64::MIN, &self.stream));
            tracks.push(track);
        }
        tracks.reverse();
        Some(tracks)
    }

    /// The track of the marker that the entity's enter went on from.
    fn marker_before(&mut self, entity: Name, recorded: &Recorded<Name>) -> Option<Track> {
        let &(first, step) = recorded.marks.first()?;
        let replica = recorded.marks_follow_replica.then(|| self.tracks_before(entity, first.tick)).flatten();
        let fresh = || Track::new(first, step, recorded.precision);
        let mut track = replica.map_or_else(fresh, |mut tracks| tracks.swap_remove(0));
        for &(sample, step) in &recorded.marks {
            track.follow(step);
            track.insert(sample, f64::MIN, &self.stream);
        }
        Some(track)
    }

    /// The [`tracks`](Self::tracks) as they were before the message of `tick`.
    fn tracks_before(&mut self, entity: Name, tick: Tick) -> Option<Vec<Track>> {
        self.changes = self.changes.checked_sub(1)?;
        self.tracks(entity, tick.back(1), tick.back(1))
    }

    /// The entity's track just after its change of carrier. `above` are the tracks of its carriers, root first,
    /// which have been in their present frames `since` that tick.
    fn board(&mut self, entity: Name, sent: &Recorded<Name>, above: &[Track], since: Tick) -> Option<Track> {
        let first = sent.boarding?;
        let mut former = self.tracks_before(entity, first.tick)?;
        let then = match sent.carrier {
            Some(carrier) if since > first.tick => self.tracks(carrier, first.tick, first.tick)?,
            _ => Vec::new(),
        };
        let carriers = then.iter().chain(above.iter().rev().filter(|_| then.is_empty()));
        let passenger = Chain { tracks: former.iter(), stream: self.stream };
        let carriers = Chain { tracks: carriers, stream: self.stream };
        let transfer =
            Transfer::new(&passenger, &carriers, first, self.time.min(first.tick.time() - BASE_DELAY));
        let mut track = former.swap_remove(0);
        track.reframe(transfer);
        Some(track)
    }
}

/// Refuses a time that is not within the `rewindable` ticks up to `newest`.
pub(crate) fn check_rewindable(time: ServerTime, newest: Tick, rewindable: u64) -> Result<()> {
    if (newest.time() - rewindable as f64..=newest.time()).contains(&time.ticks()) {
        return Ok(());
    }
    Err(Error::OutsideHistory { time: time.ticks(), oldest: newest.back(rewindable).0, newest: newest.0 })
}
