//! Looks at the measured clients, and tells the meter what it finds.

use std::time::Duration;

use sightline::Config;

use super::census::Census;
use super::connection::Connection;
use super::frames::{Frames, Moment};
use super::meter::Meter;
use super::panel::Panel;
use super::population::{Spawned, lifetimes, most_at_once};
use super::truth::Truth;
use crate::config::crowd_radius;
use crate::trace::Trace;

pub(super) struct Observer {
    pub(super) meter: Meter,
    frames: Frames,
    census: Census,
}

impl Observer {
    pub(super) fn new(trace: &Trace, config: &Config, panel: &Panel) -> Self {
        let tick_rate = config.tick_rate;
        let pawns = lifetimes(trace, tick_rate).filter(|lifetime| panel.measures(lifetime.track));
        let client_ticks = pawns.map(|lifetime| lifetime.ticks.end - lifetime.ticks.start).sum();
        Self {
            meter: Meter::new(trace.ticks(tick_rate), tick_rate, crowd_radius(config) > 0.0),
            frames: Frames::new(tick_rate, client_ticks, most_at_once(lifetimes(trace, tick_rate))),
            census: Census::new(trace.tracks.len(), tick_rate),
        }
    }

    pub(super) fn begin_tick(&mut self, tick: u64) {
        self.frames.plan(tick);
    }

    /// The next frame or sample of this tick, if it is due by `now`.
    pub(super) fn next_due(&mut self, now: Duration) -> Option<(Duration, Moment)> {
        self.frames.next_due(now)
    }

    /// Counts what a client has on `tick`, of the entities that are `present`.
    pub(super) fn count(
        &mut self,
        connection: &mut Connection,
        truth: Truth,
        present: &[Spawned],
        tick: u64,
    ) {
        let Some(client) = connection.client() else { return };
        self.meter.held(client.replica_count());
        let Some(meter) = self.meter.crowd() else { return };
        let eye = truth.position(connection.track, tick as f64 / f64::from(truth.tick_rate));
        let count = self.census.count(client, &connection.join, eye, present, tick);
        meter.view(&count);
        connection.join.observe(tick, &count);
        if tick + 1 == connection.ends {
            meter.join(&connection.join);
        }
    }

    /// If this sample includes the client, compares what it draws at `now` with the trace.
    pub(super) fn sample(&mut self, connection: &mut Connection, truth: Truth, now: Duration) {
        if !self.frames.picks_client() {
            return;
        }
        connection.draw(now);
        let Some(client) = connection.client() else { return };
        for (metres, radians) in client.replicas().map(|replica| truth.replica_error(replica)) {
            self.meter.error(metres, radians);
        }
        let Some(meter) = self.meter.crowd() else { return };
        let time = now.as_secs_f64();
        let eye = truth.position(connection.track, time);
        for figure in self.frames.pick_figures(client.figures()) {
            let (metres, radians) = truth.figure_error(figure, eye, time);
            meter.error(metres, radians);
        }
    }
}
