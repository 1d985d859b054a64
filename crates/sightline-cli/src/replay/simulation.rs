//! A server, the population of its world and a client for each viewer, played a tick at a time.
//!
//! This is not built on `sim::Rig`, because that steps both ends at once and the server must be timed alone.

use std::f32::consts::{PI, TAU};
use std::time::{Duration, Instant};

use glam::DVec3;
use rayon::prelude::*;
use sightline::sim::Conditions;
use sightline::{Config, Server};

use super::args::LinkArgs;
use super::connection::Connection;
use super::frames::{Frames, Moment};
use super::meter::Meter;
use super::population::{self, Population, Spawned, track_of};
use crate::excerpt::quoted;
use crate::failure::Failure;
use crate::trace::Trace;

/// Each client keeps the recent poses of all that it holds, so more would exhaust memory.
const CLIENTS_LIMIT: u64 = 25_000;
/// With fewer updates in a tick, waking other threads takes longer than decoding on this one.
const UPDATES_WORTH_THREADS: u64 = 5_000;

pub(super) struct Simulation<'a> {
    pub(super) trace: &'a Trace,
    pub(super) tick_rate: u32,
    pub(super) server: Server,
    pub(super) population: Population<'a>,
    /// The tracks before this one are viewers' pawns.
    pub(super) viewers: usize,
    /// In order of viewer.
    pub(super) connections: Vec<Connection>,
    conditions: Conditions,
    link_seeds: fastrand::Rng,
    pub(super) meter: Meter,
    frames: Frames,
    /// The tick that is being played.
    pub(super) tick: u64,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        trace: &'a Trace,
        config: Config,
        viewers: usize,
        link: &LinkArgs,
    ) -> Result<Self, Failure> {
        let tick_rate = config.tick_rate;
        let pawns = || population::lifetimes(trace, tick_rate).filter(|lifetime| lifetime.track < viewers);
        let clients = population::most_at_once(pawns());
        if clients > CLIENTS_LIMIT {
            return Err(Failure::Input(format!(
                "{clients} viewers at once is past the limit of {CLIENTS_LIMIT}; choose fewer with --viewers N"
            )));
        }
        let client_ticks = pawns().map(|lifetime| lifetime.ticks.end - lifetime.ticks.start).sum();
        Ok(Self {
            trace,
            tick_rate,
            server: Server::new(config).map_err(|error| Failure::Input(error.to_string()))?,
            population: Population::new(trace, tick_rate),
            viewers,
            connections: Vec::new(),
            conditions: link.conditions(),
            link_seeds: fastrand::Rng::with_seed(link.seed),
            meter: Meter::new(trace.ticks(tick_rate), tick_rate),
            frames: Frames::new(tick_rate, client_ticks),
            tick: 0,
        })
    }

    /// Plays `tick`, which must be the next. On a perfect link, clients have it when this returns.
    pub(super) fn play(&mut self, tick: u64) -> Result<(), Failure> {
        self.tick = tick;
        self.frames.plan(tick);
        self.advance_population(tick).and_then(|()| self.serve(tick)).map_err(|error| self.failure(&error))
    }

    /// Has every client draw at `now`, which must be before the next tick.
    pub(super) fn draw(&mut self, now: Duration) -> Result<(), Failure> {
        self.run_until(now)?;
        self.connections.iter_mut().for_each(|connection| connection.draw(now));
        Ok(())
    }

    /// Plays what is left before the next tick.
    pub(super) fn end_tick(&mut self) -> Result<(), Failure> {
        self.run_until(self.next_tick())?;
        self.meter.end_tick();
        Ok(())
    }

    pub(super) fn next_tick(&self) -> Duration {
        Duration::from_secs(self.tick + 1) / self.tick_rate
    }

    /// The seconds into the trace of a moment on the server's clock, which is in ticks.
    pub(super) fn trace_time(&self, server_tick: f64) -> f64 {
        let first_server_tick = (self.server.world().tick() - self.tick) as f64;
        (server_tick - first_server_tick) / f64::from(self.tick_rate)
    }

    /// The seconds into the trace of the tick that is being played.
    pub(super) fn time(&self) -> f64 {
        self.tick as f64 / f64::from(self.tick_rate)
    }

    /// The track with this id, which must be a viewer's pawn.
    pub(super) fn find_viewer(&self, id: &str) -> Result<usize, String> {
        let track = self.trace.find(id)?;
        let refuse = || format!("{} is not a viewer; that takes --viewers {} or more", quoted(id), track + 1);
        if track < self.viewers { Ok(track) } else { Err(refuse()) }
    }

    /// The entity of `track`, while it is in the world.
    pub(super) fn spawned(&self, track: usize) -> Option<&Spawned<'a>> {
        self.population.present.iter().find(|spawned| spawned.lifetime.track == track)
    }

    /// The connection of the viewer whose pawn is `track`, while that exists.
    pub(super) fn connection(&self, track: usize) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.track == track)
    }

    /// Moves the entities, and has viewers come and go with their pawns.
    fn advance_population(&mut self, tick: u64) -> sightline::Result<()> {
        for connection in self.connections.extract_if(.., |connection| connection.ends <= tick) {
            self.server.remove_viewer(connection.viewer)?;
        }
        let (time, tick_rate) = (self.time(), self.tick_rate);
        let new = self.population.advance(self.server.world_mut(), tick, time)?;
        for pawn in new.iter().filter(|spawned| spawned.lifetime.track < self.viewers) {
            if pawn.lifetime.ticks.start < tick
                && let Some(connection) = self.connections.iter().find(|it| it.track == pawn.lifetime.track)
            {
                self.server.viewer_mut(connection.viewer)?.set_pawn(Some(pawn.entity))?;
                continue;
            }
            let viewer = self.server.add_viewer(pawn.entity)?;
            let connection =
                Connection::new(viewer, &pawn.lifetime, tick_rate, self.conditions, &mut self.link_seeds)?;
            self.connections
                .insert(self.connections.partition_point(|other| other.viewer < viewer), connection);
        }
        Ok(())
    }

    fn serve(&mut self, tick: u64) -> sightline::Result<()> {
        let now = Duration::from_secs(tick) / self.tick_rate;
        let started = Instant::now();
        self.server.tick(now);
        let server_time = started.elapsed();

        for payload in self.server.payloads() {
            let index = self.connections.partition_point(|connection| connection.viewer < payload.viewer);
            self.connections[index].send(now, payload);
        }
        self.meter.server(server_time, &self.server.stats());
        self.run_frame(now)?;
        for connection in &mut self.connections {
            connection.reply(now, &mut self.server, &mut self.meter)?;
        }
        Ok(())
    }

    fn run_until(&mut self, end: Duration) -> Result<(), Failure> {
        while let Some((now, moment)) = self.frames.next_due(end) {
            match moment {
                Moment::Frame => self.run_frame(now).map_err(|error| self.failure(&error))?,
                Moment::ErrorSample => self.measure_errors(now),
            }
        }
        Ok(())
    }

    fn run_frame(&mut self, now: Duration) -> sightline::Result<()> {
        let run = |connection: &mut Connection| connection.run_frame(now);
        if self.server.stats().updates >= UPDATES_WORTH_THREADS {
            self.connections.par_iter_mut().try_for_each(run)
        } else {
            self.connections.iter_mut().try_for_each(run)
        }
    }

    /// Compares what some clients draw at `now` with the trace, at the moment that each replica is drawn for.
    fn measure_errors(&mut self, now: Duration) {
        for index in 0..self.connections.len() {
            if !self.frames.picks_client() {
                continue;
            }
            self.connections[index].draw(now);
            for replica in self.connections[index].client.replicas() {
                let track = &self.trace.tracks[track_of(replica.net_id())];
                let life = track.life_at(self.trace_time(replica.latest_tick() as f64));
                let (truth, drawn) =
                    (life.pose_at(self.trace_time(replica.render_time().ticks())), replica.pose());
                let turn = (drawn.rotation.yaw() - truth.rotation.yaw() + PI).rem_euclid(TAU) - PI;
                self.meter
                    .error(DVec3::from(truth.position).distance(drawn.position.into()), turn.abs().into());
            }
        }
    }

    fn failure(&self, error: &sightline::Error) -> Failure {
        Failure::Run(format!("the replay failed at {:.3} s: {error}", self.time()))
    }
}
