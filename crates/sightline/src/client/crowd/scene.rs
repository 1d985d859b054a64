//! Where things are drawn on one frame, when that depends on the crowd: figures, which may ride something of any
//! tier, and the replicas and markers that have just taken over from figures.

use glam::DVec3;
use hashbrown::HashMap;

use super::entry::{Entry, Fix, Handover};
use super::motion::{Motion, Movement};
use super::table::Table;
use super::timing::Timing;
use crate::client::tiers::Tiers;
use crate::ids::NetId;
use crate::path::BASELINE;
use crate::pose::{Pose, Rotation};
use crate::time::{ServerTime, Tick};

/// A replica is drawn in the past, and a figure in the present. So a fade takes this many times the difference,
/// which slows a steady mover by less than half, and at least so many seconds.
const FADE_PER_LAG: f64 = 4.0;
const SHORTEST_FADE: f64 = 0.5;
/// Pages of different ages can have figures ride each other in a ring.
const MAX_CARRIERS: u32 = 4;

/// A figure's motion, from which the pose of its replica or marker is blended in.
#[derive(Debug)]
pub(super) struct Fade {
    motion: Motion,
    carrier: Option<NetId>,
    tick: Tick,
    began_at: f64,
    seconds: f64,
}

impl Fade {
    pub(super) fn is_over(&self, now: f64) -> bool {
        now >= self.began_at + self.seconds
    }
}

#[derive(Clone, Copy)]
pub(in crate::client) struct Scene<'a> {
    pub(super) timing: &'a Timing,
    pub(super) figures: &'a Table,
    pub(super) fades: &'a HashMap<NetId, Fade>,
    pub(super) tiers: Tiers<'a>,
}

impl<'a> Scene<'a> {
    /// The figures that are drawn, each with its position and yaw.
    #[inline]
    pub(in crate::client) fn figures(self) -> impl Iterator<Item = (&'a Entry, DVec3, f32)> {
        self.figures.entries().iter().filter_map(move |entry| self.shown(entry))
    }

    pub(in crate::client) fn figure(self, net_id: NetId) -> Option<(&'a Entry, DVec3, f32)> {
        self.shown(self.figures.get(net_id)?)
    }

    /// A figure's newest pose in the world, and its tick.
    pub(in crate::client) fn latest(self, entry: &Entry) -> (Pose, Tick) {
        let chain = std::iter::successors(Some(entry), |entry| self.figures.get(entry.carrier()?));
        let (mut position, mut root) = (DVec3::ZERO, None);
        for entry in chain.take(MAX_CARRIERS as usize) {
            (position, root) = (position + entry.newest().position(self.timing.precision), entry.carrier());
        }
        position += root.and_then(|root| self.position_of(root, 0.0, 0)).unwrap_or_default();
        (Pose::at(position.into()).with_yaw(entry.newest().figure.yaw()), entry.newest().tick)
    }

    /// The moment that figures are drawn at.
    pub(in crate::client) fn time(self) -> ServerTime {
        ServerTime::from_ticks(self.timing.drawn_tick())
    }

    pub(in crate::client) fn is_fading(self, net_id: NetId) -> bool {
        self.fades.contains_key(&net_id)
    }

    /// Where to draw a replica or marker whose track gives `pose`.
    pub(in crate::client) fn faded(self, net_id: NetId, pose: Pose) -> Pose {
        self.faded_ago(net_id, pose, 0.0, 0)
    }

    /// For an entity whose replica or marker has just come, on `tick`.
    pub(super) fn fade_from_figure(self, net_id: NetId, tick: Tick) -> Option<Fade> {
        let (entry, position, _) =
            self.figure(net_id).filter(|(entry, ..)| entry.has_been_drawn(self.timing))?;
        let (chain, now) = (self.tiers.chain(net_id)?, self.tiers.playback.now());
        let track = chain.tracks.clone().next()?;
        let lag = (self.timing.drawn_tick() - track.own_time(now, &chain.stream)) / self.timing.tick_rate();
        let apart = position.distance(chain.drawn_at(now).position.into());
        let mut motion = *entry.motion();
        let seconds = (FADE_PER_LAG * lag).max(SHORTEST_FADE).max(motion.time_to_cover(apart as f32).into());
        motion.prolong(self.timing.now, seconds);
        Some(Fade { motion, carrier: entry.carrier(), tick, began_at: self.timing.now, seconds })
    }

    /// For a replica or marker that is about to go. `None` if a teleport lies between it and its figure.
    pub(super) fn handover_to_figure(self, net_id: NetId) -> Option<Handover> {
        let (entry, chain) = (self.figures.get(net_id)?, self.tiers.chain(net_id)?);
        let (track, now) = (chain.tracks.clone().next()?, self.tiers.playback.now());
        let time = track.own_time(now, &chain.stream);
        if entry.is_gone()
            || entry.jumped_at().time() > time.min(track.newest().tick.time()).max(track.placed_at().time())
            || chain.jumps(now, |_| f64::MAX)
        {
            return None;
        }
        // One that has just entered or teleported has no velocity to speak of.
        let has_velocity = chain.tracks.clone().all(|it| it.placed_at().time() <= time - BASELINE as f64);
        let carrier = entry.carrier();
        let drawn_ago = |seconds: f64| {
            let pose =
                self.faded_ago(net_id, chain.drawn_at(now - seconds * self.timing.tick_rate()), seconds, 0);
            Some((DVec3::from(pose.position) - self.origin_of(carrier, seconds, 0)?, pose.rotation.yaw()))
        };
        let ((position, yaw), baseline) = (drawn_ago(0.0)?, BASELINE as f64 / self.timing.tick_rate());
        let velocity = match has_velocity {
            true => ((position - drawn_ago(baseline)?.0) / baseline).as_vec3(),
            false => entry.motion().at(self.timing.now).velocity,
        };
        let is_afoot = carrier.is_none() && self.tiers.carriers(net_id).next().is_none();
        let newest = Fix {
            position: track.newest_pose().position.into(),
            tick: track.newest().tick,
            precision: track.precision(),
        };
        Some(Handover {
            drawn: Movement { position, velocity, yaw },
            newest: (is_afoot && has_velocity).then_some(newest),
        })
    }

    /// How a figure is drawn, as seen from another carrier or from none.
    pub(super) fn reframed(self, entry: &Entry, carrier: Option<NetId>) -> Option<Movement> {
        let baseline = BASELINE as f64 / self.timing.tick_rate();
        let shift = |ago| Some(self.origin_of(entry.carrier(), ago, 0)? - self.origin_of(carrier, ago, 0)?);
        let (Movement { position, velocity, yaw }, now) = (entry.motion().at(self.timing.now), shift(0.0)?);
        let velocity = velocity + ((now - shift(baseline)?) / baseline).as_vec3();
        Some(Movement { position: position + now, velocity, yaw })
    }

    #[inline(always)]
    fn shown(self, entry: &'a Entry) -> Option<(&'a Entry, DVec3, f32)> {
        let (position, yaw) = entry.is_shown().then(|| entry.motion().pose_at(self.timing.now))?;
        Some((entry, position + self.origin_of(entry.carrier(), 0.0, 0)?, yaw))
    }

    /// What the positions of a carrier's figures were measured from, so many seconds ago.
    #[inline]
    fn origin_of(self, carrier: Option<NetId>, ago: f64, depth: u32) -> Option<DVec3> {
        carrier.map_or(Some(DVec3::ZERO), |carrier| self.position_of(carrier, ago, depth + 1))
    }

    /// Where an entity is drawn, in whichever tier. A figure that has gone still counts, since its passengers may
    /// have yet to hear that they are set down.
    fn position_of(self, net_id: NetId, ago: f64, depth: u32) -> Option<DVec3> {
        if depth > MAX_CARRIERS {
            return None;
        }
        match self.figures.get(net_id) {
            Some(entry) if !entry.is_eclipsed => {
                let origin = self.origin_of(entry.carrier(), ago, depth)?;
                Some(origin + entry.motion().pose_at(self.timing.now - ago).0)
            }
            _ => Some(self.faded_ago(net_id, self.on_track(net_id, ago)?, ago, depth).position.into()),
        }
    }

    fn on_track(self, net_id: NetId, ago: f64) -> Option<Pose> {
        Some(self.tiers.chain(net_id)?.drawn_at(self.tiers.playback.now() - ago * self.timing.tick_rate()))
    }

    fn faded_ago(self, net_id: NetId, mut pose: Pose, ago: f64, depth: u32) -> Pose {
        if self.fades.is_empty() {
            return pose;
        }
        // A passenger stays aboard a carrier that is fading in.
        if let Some(carrier) = self.tiers.carriers(net_id).find(|it| self.fades.contains_key(it))
            && let Some((drawn, on_track)) =
                self.position_of(carrier, ago, depth + 1).zip(self.on_track(carrier, ago))
        {
            pose.position = (DVec3::from(pose.position) + drawn - DVec3::from(on_track.position)).into();
        }
        let blend = |fade: &Fade| {
            let mut tracks = self.tiers.chain(net_id)?.tracks;
            tracks.all(|track| track.placed_at() <= fade.tick).then_some(())?;
            let time = self.timing.now - ago;
            let (position, yaw) = fade.motion.pose_at(time);
            let position = (position + self.origin_of(fade.carrier, ago, depth)?).into();
            let share = ((time - fade.began_at) / fade.seconds).clamp(0.0, 1.0);
            Some(
                Pose { position, rotation: Rotation::from_yaw(yaw) }
                    .blend(&pose, share * share * (3.0 - 2.0 * share)),
            )
        };
        self.fades.get(&net_id).and_then(blend).unwrap_or(pose)
    }
}
