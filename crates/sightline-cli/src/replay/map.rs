//! Records one viewer's surroundings for the report, in a size that doesn't grow with the trace.

use std::collections::HashMap;

use glam::{DVec3, Vec3Swizzles};
use sightline::{Pose, Scope, WallLine, Walls};

use super::connection::Connection;
use super::population::{self, track_of};
use super::simulation::Simulation;
use crate::config::crowd_radius;
use crate::excerpt::shortened;
use crate::failure::Failure;
use crate::report::{Dot, Frame, Map};
use crate::trace::Trace;

const MOST_FRAMES: u64 = 900;
const MOST_FRAMES_PER_SECOND: u32 = 10;
/// The true positions in all frames together. A larger crowd gets fewer frames.
const MOST_DOTS: u64 = 120_000;
/// Each layer of a frame keeps this many of the nearest.
const MOST_DOTS_IN_A_LAYER: usize = 1_500;
/// The same with the crowd on, when what is far away is the point.
const MOST_DOTS_IN_A_CROWD: usize = 10_000;
/// The longest are kept.
const MOST_WALLS: usize = 20_000;
/// The steps into which positions divide the range, or the crowd's extent if that is smaller.
const RESOLUTION: f64 = 1_000.0;

pub(super) struct MapRecorder<'a> {
    trace: &'a Trace,
    /// The viewer's track.
    viewer: usize,
    ticks_per_frame: u64,
    dots_per_layer: usize,
    next_frame: u64,
    /// From a track to its place in the map's ids.
    numbers: HashMap<usize, usize>,
    map: Map,
}

impl<'a> MapRecorder<'a> {
    /// Follows the viewer with the id `chosen`, or else the first of those that exist longest.
    pub(super) fn new(simulation: &mut Simulation<'a>, chosen: Option<&str>) -> Result<Self, Failure> {
        let Simulation { trace, tick_rate, .. } = *simulation;
        let mut durations = vec![0; trace.tracks.len()];
        for lifetime in population::lifetimes(trace, tick_rate) {
            durations[lifetime.track] += lifetime.ticks.end - lifetime.ticks.start;
        }
        let refuse = |cause| Failure::Input(format!("--report-viewer: {cause}"));
        let viewer = match chosen {
            Some(id) => simulation.find_viewer(id).map_err(refuse)?,
            None => (0..simulation.panel.viewers()).rev().max_by_key(|track| durations[*track]).unwrap_or(0),
        };
        simulation.panel.follow(viewer);
        let crowd_radius = crowd_radius(simulation.server.config());
        let dots_per_layer = if crowd_radius > 0.0 { MOST_DOTS_IN_A_CROWD } else { MOST_DOTS_IN_A_LAYER };
        let dots_per_frame =
            population::most_at_once(population::lifetimes(trace, tick_rate)).clamp(1, dots_per_layer as u64);
        let frames = MOST_FRAMES.min(MOST_DOTS / dots_per_frame);
        let ticks_per_frame =
            durations[viewer].div_ceil(frames).max(tick_rate.div_ceil(MOST_FRAMES_PER_SECOND).into());

        let range = simulation.server.config().interest.radius.min(4.0 * sightline::WORLD_EXTENT);
        let plan = simulation.server.world().walls(Scope::PUBLIC).map_or(&[][..], Walls::plan);
        let wall = |&WallLine { ends: [[x0, z0], [x1, z1]], heights: [low, high], .. }| {
            [x0, z0, x1, z1, low, high].map(|metres| (metres * 100.0).round() / 100.0)
        };
        let map = Map {
            walls: plan.iter().take(MOST_WALLS).map(wall).collect(),
            ids: vec![shortened(&trace.tracks[viewer].id)],
            viewer: 0,
            range,
            crowd_radius,
            quantum: range.min(trace.extent().max(1.0)) / RESOLUTION,
            step: ticks_per_frame as f64 / f64::from(tick_rate),
            frames: Vec::new(),
        };
        Ok(Self {
            trace,
            viewer,
            ticks_per_frame,
            dots_per_layer,
            next_frame: 0,
            numbers: HashMap::from([(viewer, 0)]),
            map,
        })
    }

    /// Records a frame, if one is due and the viewer exists.
    pub(super) fn observe(&mut self, simulation: &Simulation) {
        if simulation.tick < self.next_frame || self.map.frames.len() as u64 > MOST_FRAMES {
            return;
        }
        let Some(client) = simulation.connection(self.viewer).and_then(Connection::client) else { return };
        let Some(pawn) = simulation.spawned(self.viewer) else { return };
        self.next_frame = simulation.tick + self.ticks_per_frame;

        let origin = DVec3::from(pawn.pose.position);
        let replicas = |full_rate: bool| {
            let chosen = client.replicas().filter(move |replica| (replica.interval() == 1) == full_rate);
            chosen.map(|replica| (track_of(replica.net_id()), replica.pose()))
        };
        let truth =
            simulation.population.present.iter().map(|spawned| (spawned.lifetime.track, spawned.pose));
        let figures = client.figures().map(|figure| (track_of(figure.net_id()), figure.pose()));
        let markers = client.markers().map(|marker| (track_of(marker.net_id()), marker.pose()));
        let covered = client.covered_replicas().map(|replica| (track_of(replica.net_id()), replica.pose()));
        let frame = Frame {
            eye: (origin.y + simulation.server.config().sight.eye) as f32,
            covered: self.layer(origin, covered),
            time: simulation.time(),
            origin: origin.xz().into(),
            counts: [truth.len(), client.replica_count(), client.markers().count(), client.figures().count()],
            truth: self.layer(origin, truth),
            full_rate: self.layer(origin, replicas(true)),
            thinned: self.layer(origin, replicas(false)),
            figures: self.layer(origin, figures),
            markers: self.layer(origin, markers),
        };
        self.map.frames.push(frame);
    }

    fn layer(&mut self, origin: DVec3, tracks: impl Iterator<Item = (usize, Pose)>) -> Vec<Dot> {
        let mut offsets: Vec<_> =
            tracks.map(|(track, pose)| (track, DVec3::from(pose.position) - origin)).collect();
        // The viewer comes first, so that no pile of others on its spot can displace it.
        let order =
            |(track, offset): &(usize, DVec3)| (*track != self.viewer, offset.length_squared().to_bits());
        offsets.sort_by_key(order);
        offsets.truncate(self.dots_per_layer);
        let dot = |(track, offset): (usize, DVec3)| {
            let number = *self.numbers.entry(track).or_insert_with(|| {
                self.map.ids.push(shortened(&self.trace.tracks[track].id));
                self.map.ids.len() - 1
            });
            let steps = (offset / self.map.quantum).round();
            Dot(number, steps.x as i64, steps.z as i64)
        };
        offsets.into_iter().map(dot).collect()
    }

    /// The map, unless the viewer never existed on a tick.
    pub(super) fn finish(self) -> Option<Map> {
        (!self.map.frames.is_empty()).then_some(self.map)
    }
}
