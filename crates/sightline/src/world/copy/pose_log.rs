//! Where entities have lately been, for lag compensation where there are no viewers.

use std::cell::Cell;
use std::collections::VecDeque;

use hashbrown::HashMap;

use super::view_log::{ViewChanges, ViewLog};
use crate::config::Config;
use crate::error::Result;
use crate::ids::{Entity, NetId};
use crate::path::{
    BASE_DELAY, BASELINE, Chain, LostTicks, Rate, Recorded, Replay, Sample, Step, Stream, check_rewindable,
};
use crate::pose::{Pose, RotationForm};
use crate::time::{ServerTime, Tick};
use crate::wire::PoseFormat;
use crate::world::World;

/// For how many seconds of lag poses are kept.
const MAX_LAG: u64 = 4;

/// What tells one stretch of an entity's path from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Continuity {
    /// Differs for each entity that has had the net id.
    pub incarnation: u64,
    /// Changes with each teleport.
    pub teleports: u32,
}

#[derive(Debug, Default)]
struct Path {
    continuity: Continuity,
    /// When this entity took the net id over from another, or zero.
    reused_at: Tick,
    precision: f64,
    /// Each with its carrier. Oldest first, and never empty.
    samples: VecDeque<(Sample, Option<NetId>)>,
    /// Whether the last sweep didn't find it.
    is_missing: bool,
}

/// Recent poses by net id, so that an entity's time in several worlds makes one path.
#[derive(Debug)]
pub struct PoseLog {
    tick_rate: u32,
    /// How many ticks back a rewind may ask.
    rewindable: u64,
    /// The most ticks by which any viewer has drawn anything behind its render time.
    lag: u64,
    paths: HashMap<NetId, Path>,
    next_sweep: u64,
}

impl PoseLog {
    /// It goes back as far as the config's `rewind_history`.
    pub fn new(config: &Config) -> Self {
        let (tick_rate, rewindable) = (config.tick_rate, config.rewindable_ticks());
        Self { tick_rate, rewindable, lag: 0, paths: HashMap::new(), next_sweep: 0 }
    }

    /// How many entities it has paths of.
    pub fn entities(&self) -> usize {
        self.paths.len()
    }

    /// Notes how an entity stands in `tick`. One that rests needs no note.
    pub fn note(&mut self, tick: u64, world: &World, entity: Entity, continuity: Continuity) {
        let Some(row) = world.row(entity).ok().filter(|_| self.rewindable > 0) else { return };
        let (tick, transform, form) = (Tick(tick), &world.transforms[row], RotationForm::Full);
        let oldest = tick.back(self.depth());
        let path = self.paths.entry(world.net_id_at(row)).or_default();
        let (former, samples) = (std::mem::replace(&mut path.continuity, continuity), &mut path.samples);
        if former.incarnation != continuity.incarnation && !samples.is_empty() {
            samples.clear();
            path.reused_at = tick;
        }
        let last_teleport = samples.back().map_or(Tick::ZERO, |(last, _)| last.teleported_at);
        let teleported_at =
            if former.teleports == continuity.teleports { last_teleport.min(tick) } else { tick };
        while samples.pop_back_if(|(last, _)| last.tick >= tick).is_some() {}
        while samples.get(1).is_some_and(|(second, _)| second.tick <= oldest) {
            samples.pop_front();
        }
        (path.precision, path.is_missing) = (world.class_at(row).format.precision, false);
        let pose = PoseFormat::new(path.precision, form).encode(&world.transforms.pose(row));
        let carrier = transform.carrier.map(|carrier| world.net_id_at(carrier));
        samples.push_back((Sample { tick, pose, form, teleported_at }, carrier));
    }

    /// Brings a viewer's log up to date, and keeps enough poses for that viewer from now on.
    pub fn note_view(&mut self, view: &mut ViewLog, changes: ViewChanges) {
        self.lag = self.lag.max(changes.lag().min(MAX_LAG * u64::from(self.tick_rate)));
        view.apply(changes, self.depth());
    }

    /// Whether it has the entity's path.
    pub fn contains(&self, net_id: NetId) -> bool {
        self.paths.contains_key(&net_id)
    }

    /// Call it on every tick. It forgets those that have not been present for as long as it goes back.
    pub fn sweep(&mut self, tick: u64, is_present: impl Fn(NetId) -> bool) {
        if tick >= self.next_sweep {
            self.next_sweep = tick + self.depth();
            self.paths.retain(|&net_id, path| {
                let is_missing = !is_present(net_id);
                !(std::mem::replace(&mut path.is_missing, is_missing) && is_missing)
            });
        }
    }

    /// The pose in its scope at which a viewer's client drew an entity at the render time `time`. Before its path
    /// begins, it stands where that does. `None` if it has no path, or the client had no replica of it.
    pub fn rewind(
        &self,
        view: &ViewLog,
        net_id: NetId,
        time: ServerTime,
        newest: u64,
    ) -> Result<Option<Pose>> {
        check_rewindable(time, Tick(newest), self.rewindable)?;
        let (time, heard) = (time.ticks(), Tick::at(time.ticks() + BASE_DELAY));
        // Paths that begin late could make a ring of carriers.
        let links_left = Cell::new(self.paths.len().saturating_mul(64));
        let holdback = &view.holdback();
        let recording = |link, heard, until| {
            links_left.set(links_left.get().checked_sub(1)?);
            let path = self.paths.get(&link)?;
            let stay = view
                .stay(link, time, heard, holdback)
                .filter(|stay| stay.left_at.is_none_or(|at| at > path.reused_at));
            let of_carrier = || (link != net_id).then(|| vec![Step::first(Tick::ZERO, Rate::Replica(1))]);
            Some(path.recorded(stay.map(|stay| stay.steps).or_else(of_carrier)?, heard, until))
        };
        let stream = Stream { holdback, lost: LostTicks::default(), tick_rate: self.tick_rate };
        let tracks = Replay::new(&recording, stream, time).tracks(net_id, heard, heard + 1);
        Ok(tracks.map(|tracks| Chain { tracks: tracks.iter(), stream }.drawn_at(time)))
    }

    fn depth(&self) -> u64 {
        self.rewindable + BASELINE + 2 * self.lag
    }
}

impl Path {
    fn recorded(&self, steps: Vec<Step>, heard: Tick, until: Tick) -> Recorded<NetId> {
        let at = self.samples.partition_point(|(sample, _)| sample.tick <= heard).saturating_sub(1);
        let carrier = self.samples[at].1;
        let first = self.samples.range(..at).rposition(|it| it.1 != carrier).map_or(0, |before| before + 1);
        let (since, later) = (self.samples[first].0, self.samples.range(first + 1..));
        let later = later.take_while(|it| it.1 == carrier && it.0.tick <= until).map(|it| it.0);
        Recorded {
            carrier,
            precision: self.precision,
            steps,
            samples: [since].into_iter().chain(later).collect(),
            boarding: (first > 0).then_some(since),
            marks: Vec::new(),
            marks_follow_replica: false,
        }
    }
}
