//! A server, the population of its world and a client for each viewer, played a tick at a time.
//!
//! This is not built on `sim::Rig`, because that steps both ends at once and the server must be timed alone.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use sightline::sim::Conditions;
use sightline::{Config, Server};

use super::args::LinkArgs;
use super::connection::Connection;
use super::frames::Moment;
use super::observer::Observer;
use super::panel::Panel;
use super::population::{Population, Spawned};
use super::truth::Truth;
use crate::excerpt::quoted;
use crate::failure::Failure;
use crate::peer::Peer;
use crate::trace::Trace;

/// With fewer updates and bytes of the crowd in a tick, waking other threads takes longer than decoding on this one.
const WORTH_THREADS: u64 = 5_000;

pub(super) struct Simulation<'a> {
    pub(super) trace: &'a Trace,
    pub(super) tick_rate: u32,
    pub(super) server: Server,
    pub(super) population: Population<'a>,
    pub(super) panel: Panel,
    /// In order of viewer.
    pub(super) connections: Vec<Connection>,
    conditions: Conditions,
    link_seeds: fastrand::Rng,
    pub(super) observer: Observer,
    /// The tick that is being played.
    pub(super) tick: u64,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        trace: &'a Trace,
        config: Config,
        panel: Panel,
        link: &LinkArgs,
    ) -> Result<Self, Failure> {
        let tick_rate = config.tick_rate;
        let observer = Observer::new(trace, &config, &panel);
        Ok(Self {
            trace,
            tick_rate,
            server: Server::new(config).map_err(|error| Failure::Input(error.to_string()))?,
            population: Population::new(trace, tick_rate),
            panel,
            connections: Vec::new(),
            conditions: link.conditions(),
            link_seeds: fastrand::Rng::with_seed(link.seed),
            observer,
            tick: 0,
        })
    }

    /// Plays `tick`, which must be the next. On a perfect link, clients have it when this returns.
    pub(super) fn play(&mut self, tick: u64) -> Result<(), Failure> {
        self.tick = tick;
        self.observer.begin_tick(tick);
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
        self.observer.meter.end_tick();
        Ok(())
    }

    pub(super) fn next_tick(&self) -> Duration {
        Duration::from_secs(self.tick + 1) / self.tick_rate
    }

    pub(super) fn truth(&self) -> Truth<'a> {
        let first_tick = self.server.world().tick() - self.tick;
        Truth { trace: self.trace, tick_rate: self.tick_rate, first_tick }
    }

    /// The seconds into the trace of the tick that is being played.
    pub(super) fn time(&self) -> f64 {
        self.tick as f64 / f64::from(self.tick_rate)
    }

    /// The track with this id, which must be a viewer's pawn.
    pub(super) fn find_viewer(&self, id: &str) -> Result<usize, String> {
        let track = self.trace.find(id)?;
        let refuse = || format!("{} is not a viewer; that takes --viewers {} or more", quoted(id), track + 1);
        if track < self.panel.viewers() { Ok(track) } else { Err(refuse()) }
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
        for pawn in new.iter().filter(|spawned| spawned.lifetime.track < self.panel.viewers()) {
            if pawn.lifetime.ticks.start < tick
                && let Some(connection) = self.connections.iter().find(|it| it.track == pawn.lifetime.track)
            {
                self.server.viewer_mut(connection.viewer)?.set_pawn(Some(pawn.entity))?;
                continue;
            }
            let viewer = self.server.add_viewer(pawn.entity)?;
            let peer = Peer::new(self.panel.decodes(pawn.lifetime.track));
            let connection = Connection::new(
                viewer,
                &pawn.lifetime,
                peer,
                tick_rate,
                self.conditions,
                &mut self.link_seeds,
            )?;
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
        self.observer.meter.server(server_time, &self.server.stats());
        self.run_frame(now)?;
        let truth = self.truth();
        for connection in &mut self.connections {
            connection.reply(now, &mut self.server, &mut self.observer.meter)?;
            if self.panel.measures(connection.track) {
                self.observer.count(connection, truth, &self.population.present, tick);
            }
        }
        Ok(())
    }

    fn run_until(&mut self, end: Duration) -> Result<(), Failure> {
        while let Some((now, moment)) = self.observer.next_due(end) {
            match moment {
                Moment::Frame => self.run_frame(now).map_err(|error| self.failure(&error))?,
                Moment::ErrorSample => self.measure_errors(now),
            }
        }
        Ok(())
    }

    fn run_frame(&mut self, now: Duration) -> sightline::Result<()> {
        let run = |connection: &mut Connection| connection.run_frame(now);
        let stats = self.server.stats();
        if stats.updates + stats.crowd_bytes >= WORTH_THREADS {
            self.connections.par_iter_mut().try_for_each(run)
        } else {
            self.connections.iter_mut().try_for_each(run)
        }
    }

    fn measure_errors(&mut self, now: Duration) {
        let truth = self.truth();
        for connection in self.connections.iter_mut().filter(|it| self.panel.measures(it.track)) {
            self.observer.sample(connection, truth, now);
        }
    }

    fn failure(&self, error: &sightline::Error) -> Failure {
        Failure::Run(format!("the replay failed at {:.3} s: {error}", self.time()))
    }
}
