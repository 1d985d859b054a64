//! The spawns that a client has predicted, from its input until their replicas have caught up with them.

use std::time::Duration;

use super::Change;
use super::agenda::Agenda;
use super::flight::{Flight, Merge};
use super::playback::Playback;
use super::store::Entry;
use crate::error::{Error, Result};
use crate::ids::{ClassId, NetId};
use crate::pose::Pose;
use crate::time::Tick;
use crate::wire::message::Confirmation;

const MAX_OPEN: usize = 256;
/// A spawn that the server has said nothing of for this long is withdrawn.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// Names one of a client's predicted spawns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpawnId {
    input: u64,
    /// How many were predicted with that input before it.
    index: u8,
}

impl SpawnId {
    /// The id as a number, never 0, for storing outside Rust.
    pub const fn to_bits(self) -> u64 {
        self.input << 8 | self.index as u64
    }
}

/// An entity that the client has predicted, and that the server has yet to confirm.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedSpawn {
    /// Which.
    pub id: SpawnId,
    /// Its flight's class.
    pub class: ClassId,
    /// Where to draw it.
    pub pose: Pose,
}

#[derive(Debug)]
struct Open {
    id: SpawnId,
    flight: Flight,
    born_at: Duration,
    /// What the server has said of the enter that comes next.
    confirmation: Option<Confirmation>,
}

#[derive(Debug)]
struct Merging {
    net_id: NetId,
    entered_at: Tick,
    spawned_at: Tick,
    merge: Merge,
}

impl Merging {
    fn is_of(&self, entry: &Entry) -> bool {
        (self.net_id, self.entered_at) == (entry.net_id, entry.entered_at)
    }
}

#[derive(Debug)]
pub(super) struct Spawns {
    open: Vec<Open>,
    merging: Vec<Merging>,
    /// The time of the last frame.
    now: Duration,
}

impl Spawns {
    pub(super) fn new(now: Duration) -> Self {
        Self { open: Vec::new(), merging: Vec::new(), now }
    }

    pub(super) fn predict(&mut self, input: u64, flight: Flight) -> Result<SpawnId> {
        flight.check()?;
        Error::check_limit("predicted spawns that wait for the server", self.open.len() + 1, MAX_OPEN)?;
        let before = self.open.last().filter(|it| it.id.input == input);
        let id = SpawnId { input, index: before.map_or(0, |it| it.id.index.wrapping_add(1)) };
        self.open.push(Open { id, flight, born_at: self.now, confirmation: None });
        Ok(id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = PredictedSpawn> {
        self.open.iter().map(|open @ Open { id, flight, .. }| PredictedSpawn {
            id: *id,
            class: flight.class,
            pose: flight.pose_at(self.age(open)),
        })
    }

    /// Begins a frame. `find` gives the replica with a net id.
    pub(super) fn update<'a>(
        &mut self,
        now: Duration,
        playback: &Playback,
        find: impl Fn(NetId) -> Option<&'a Entry>,
        agenda: &mut Agenda,
    ) {
        self.now = self.now.max(now);
        self.withdraw(agenda, |open| now.saturating_sub(open.born_at) >= LONGEST_WAIT);
        self.merging.retain(|it| {
            let entry = find(it.net_id).filter(|entry| it.is_of(entry));
            entry.is_some_and(|entry| !it.merge.is_over(real_age(entry, it.spawned_at, playback)))
        });
    }

    /// Withdraws those of the inputs up to this one.
    pub(super) fn settle(&mut self, input: u64, agenda: &mut Agenda) {
        self.withdraw(agenda, |open| open.id.input <= input);
    }

    pub(super) fn confirm(&mut self, confirmation: Confirmation) {
        let open =
            self.open.iter_mut().find(|it| it.id.input == confirmation.input && it.confirmation.is_none());
        open.into_iter().for_each(|open| open.confirmation = Some(confirmation));
    }

    /// Follows an enter, and returns the spawn that it takes over from.
    pub(super) fn enter(&mut self, entry: &Entry, playback: &Playback) -> Option<SpawnId> {
        let at =
            self.open.iter().position(|it| it.confirmation.is_some_and(|it| it.net_id == entry.net_id))?;
        let (open, &Entry { net_id, entered_at, .. }) = (self.open.remove(at), entry);
        let spawned_at = entered_at.back(open.confirmation?.age);
        let first = (entered_at - spawned_at) as f64 * playback.tick_length();
        let merge = Merge::new(open.flight, self.age(&open), real_age(entry, spawned_at, playback), first);
        self.merging.push(Merging { net_id, entered_at, spawned_at, merge });
        Some(open.id)
    }

    /// Follows the arrival of a leave.
    pub(super) fn leave(&mut self, entry: &Entry, playback: &Playback) {
        if let Some(Merging { spawned_at, merge, .. }) = self.merging.iter_mut().find(|it| it.is_of(entry)) {
            let last = (entry.left_at - *spawned_at).saturating_sub(1) as f64 * playback.tick_length();
            merge.end(real_age(entry, *spawned_at, playback), last, playback.tick_length());
        }
    }

    pub(super) fn is_merging(&self, entry: &Entry) -> bool {
        self.merging.iter().any(|it| it.is_of(entry))
    }

    /// Where to draw a replica whose track gives `pose`.
    pub(super) fn merged(&self, entry: &Entry, pose: Pose, playback: &Playback) -> Pose {
        let merging = self.merging.iter().find(|it| it.is_of(entry));
        merging.map_or(pose, |it| it.merge.pose(real_age(entry, it.spawned_at, playback), pose))
    }

    fn withdraw(&mut self, agenda: &mut Agenda, has_failed: impl Fn(&Open) -> bool) {
        for Open { id, .. } in self.open.extract_if(.., |open| has_failed(open)) {
            agenda.announce(Change::SpawnWithdrawn { spawn: id });
        }
    }

    fn age(&self, open: &Open) -> f64 {
        (self.now - open.born_at).as_secs_f64()
    }
}

/// How many seconds after its spawn a replica's own path is drawn.
fn real_age(entry: &Entry, spawned_at: Tick, playback: &Playback) -> f64 {
    (entry.track.own_time(playback.now(), &playback.stream()) - spawned_at.time()) * playback.tick_length()
}
