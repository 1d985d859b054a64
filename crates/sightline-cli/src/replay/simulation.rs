//! A server, the crowd in its world and a client for each viewer, played a tick at a time.
//!
//! This is not built on `sim::Rig`, because that steps both ends at once and the server must be timed alone.

use std::time::{Duration, Instant};

use glam::DVec3;
use rayon::prelude::*;
use sightline::sim::Conditions;
use sightline::{Config, Server};

use super::args::LinkArgs;
use super::connection::Connection;
use super::crowd::{self, Actor, Crowd, track_of};
use super::meter::Meter;
use crate::failure::Failure;
use crate::trace::Trace;

/// Each client keeps the recent poses of all that it holds, so more would exhaust memory.
const CLIENTS_LIMIT: u64 = 25_000;
/// About how many views, each of one client on one tick, the error is measured in.
const ERROR_SAMPLES: u64 = 50_000;
/// With fewer updates in a tick, waking other threads takes longer than decoding on this one.
const UPDATES_WORTH_THREADS: u64 = 5_000;

pub(super) struct Simulation<'a> {
    trace: &'a Trace,
    server: Server,
    crowd: Crowd<'a>,
    /// The tracks before this one are viewers' pawns.
    viewers: usize,
    /// In order of viewer.
    connections: Vec<Connection>,
    conditions: Conditions,
    link_seeds: fastrand::Rng,
    meter: Meter,
    /// Views are drawn at random, since a regular stride would keep step with the send intervals.
    error_lottery: fastrand::Rng,
    views_per_error_sample: u64,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        trace: &'a Trace,
        config: Config,
        viewers: usize,
        link: &LinkArgs,
    ) -> Result<Self, Failure> {
        let tick_rate = config.tick_rate;
        let pawns = || crowd::parts(trace, tick_rate).filter(|part| part.track < viewers);
        let clients = crowd::most_at_once(pawns());
        if clients > CLIENTS_LIMIT {
            return Err(Failure::Input(format!(
                "{clients} viewers at once is past the limit of {CLIENTS_LIMIT}; choose fewer with --viewers N"
            )));
        }
        let views: u64 = pawns().map(|part| part.ticks.end - part.ticks.start).sum();
        Ok(Self {
            trace,
            server: Server::new(config).map_err(|error| Failure::Input(error.to_string()))?,
            crowd: Crowd::new(trace, tick_rate),
            viewers,
            connections: Vec::new(),
            conditions: link.conditions(),
            link_seeds: fastrand::Rng::with_seed(link.seed),
            meter: Meter::new(trace.ticks(tick_rate), tick_rate),
            error_lottery: fastrand::Rng::with_seed(0),
            views_per_error_sample: views.div_ceil(ERROR_SAMPLES),
        })
    }

    /// Plays `tick`, which must be the next. On a perfect link, clients have it when this returns.
    pub(super) fn play(&mut self, tick: u64) -> Result<(), Failure> {
        let mut play = || {
            self.stage(tick)?;
            self.serve(tick)
        };
        play().map_err(|error| {
            Failure::Run(format!("the replay failed at {:.3} s: {error}", self.time_of(tick)))
        })
    }

    pub(super) fn time_of(&self, tick: u64) -> f64 {
        tick as f64 / f64::from(self.server.config().tick_rate)
    }

    pub(super) fn server(&self) -> &Server {
        &self.server
    }

    /// The actor that plays `track` now.
    pub(super) fn actor(&self, track: usize) -> Option<&Actor<'a>> {
        self.present().iter().find(|actor| actor.part.track == track)
    }

    /// The connection of the viewer whose pawn is `track`, while that exists.
    pub(super) fn connection(&self, track: usize) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.track == track)
    }

    pub(super) fn present(&self) -> &[Actor<'a>] {
        self.crowd.present()
    }

    pub(super) fn connections(&self) -> &[Connection] {
        &self.connections
    }

    pub(super) fn into_meter(self) -> Meter {
        self.meter
    }

    /// Moves the crowd, and has viewers come and go with their pawns.
    fn stage(&mut self, tick: u64) -> sightline::Result<()> {
        for connection in self.connections.extract_if(.., |connection| connection.ends <= tick) {
            self.server.remove_viewer(connection.viewer)?;
        }
        let (time, tick_rate) = (self.time_of(tick), self.server.config().tick_rate);
        let newcomers = self.crowd.advance(self.server.world_mut(), tick, time)?;
        for pawn in newcomers.iter().filter(|actor| actor.part.track < self.viewers) {
            let viewer = self.server.add_viewer(pawn.entity)?;
            let connection =
                Connection::new(viewer, &pawn.part, tick_rate, self.conditions, &mut self.link_seeds)?;
            self.connections
                .insert(self.connections.partition_point(|other| other.viewer < viewer), connection);
        }
        Ok(())
    }

    fn serve(&mut self, tick: u64) -> sightline::Result<()> {
        let now = Duration::from_secs(tick) / self.server.config().tick_rate;
        let started = Instant::now();
        self.server.tick(now);
        let server_time = started.elapsed();

        for payload in self.server.payloads() {
            let index = self.connections.partition_point(|connection| connection.viewer < payload.viewer);
            self.connections[index].send(now, payload);
        }
        let stats = self.server.stats();
        let run_client = |connection: &mut Connection| connection.run_client(now);
        if stats.updates >= UPDATES_WORTH_THREADS {
            self.connections.par_iter_mut().try_for_each(run_client)?;
        } else {
            self.connections.iter_mut().try_for_each(run_client)?;
        }
        for index in 0..self.connections.len() {
            self.meter.client(&self.connections[index].end_tick(now, &mut self.server)?);
            if self.error_lottery.u64(..self.views_per_error_sample) == 0 {
                self.measure_error(index, tick);
            }
        }
        self.meter.end_tick(server_time, &stats);
        Ok(())
    }

    /// Compares each replica of one client with the trace, at the moment that the replica is drawn for.
    fn measure_error(&mut self, connection: usize, tick: u64) {
        let first_server_tick = (self.server.world().tick() - tick) as f64;
        let tick_rate = f64::from(self.server.config().tick_rate);
        let trace_time = |server_tick: f64| (server_tick - first_server_tick) / tick_rate;
        for replica in self.connections[connection].client.replicas() {
            let life = self.trace.tracks[track_of(replica.net_id())]
                .life_at(trace_time(replica.latest_tick() as f64));
            let truth = life.pose_at(trace_time(replica.render_time().ticks()));
            self.meter.error(DVec3::from(truth.position).distance(replica.pose().position.into()));
        }
    }
}
