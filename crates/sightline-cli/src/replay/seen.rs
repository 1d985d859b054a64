//! `--seen`: what the clients decoded, as CSV.

use std::borrow::Cow;
use std::io;

use super::connection::Connection;
use super::crowd::track_of;
use super::simulation::Simulation;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::trace::Trace;

pub(super) struct SeenWriter<'a> {
    csv: csv::Writer<OutputFile>,
    every: u64,
    /// By track.
    ids: Vec<Cow<'a, str>>,
}

impl<'a> SeenWriter<'a> {
    pub(super) fn new(file: OutputFile, every: u64, trace: &'a Trace) -> Result<Self, Failure> {
        let ids = trace.tracks.iter().map(|track| inert(&track.id)).collect();
        let mut writer = Self { csv: csv::Writer::from_writer(file), every, ids };
        writer
            .csv
            .write_record(["t", "viewer", "id", "tier", "x", "y", "z"])
            .map_err(|error| writer.failure(error))?;
        Ok(writer)
    }

    /// Writes every client's view, if `tick` is one to write. Viewers and entities are in track order.
    pub(super) fn observe(&mut self, tick: u64, simulation: &Simulation) -> Result<(), Failure> {
        if !tick.is_multiple_of(self.every) {
            return Ok(());
        }
        let mut connections: Vec<&Connection> = simulation.connections().iter().collect();
        connections.sort_unstable_by_key(|connection| connection.track);
        let time = simulation.time_of(tick);
        let written = connections.into_iter().try_for_each(|connection| self.write_view(time, connection));
        written.map_err(|error| self.failure(error))
    }

    fn write_view(&mut self, time: f64, connection: &Connection) -> csv::Result<()> {
        let near =
            connection.client.replicas().map(|replica| (replica.net_id(), "near", replica.latest_pose()));
        let far = connection.client.markers().map(|marker| (marker.net_id(), "far", marker.latest_pose()));
        let mut view: Vec<_> = near.chain(far).collect();
        view.sort_unstable_by_key(|(net_id, ..)| *net_id);
        for (net_id, tier, pose) in view {
            // Each number gets the fewest digits that read back as the same `f64`.
            self.csv.serialize((
                time,
                &self.ids[connection.track],
                &self.ids[track_of(net_id)],
                tier,
                pose.position,
            ))?;
        }
        Ok(())
    }

    pub(super) fn commit(mut self) -> Result<(), Failure> {
        self.csv.flush().map_err(|error| self.failure(error))?;
        self.csv.into_inner().map_err(|error| Failure::Run(error.to_string()))?.commit()
    }

    fn failure(&self, error: impl Into<io::Error>) -> Failure {
        self.csv.get_ref().failure(&error.into())
    }
}

/// Puts an apostrophe before an id that a spreadsheet would run as a formula. Ids like `-4` and `@ann`
/// can't call anything, and stay as they are.
fn inert(id: &str) -> Cow<'_, str> {
    let is_plain = |rest: &str| rest.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
    let is_formula =
        id.starts_with('=') || id.strip_prefix(['+', '-', '@']).is_some_and(|rest| !is_plain(rest));
    if is_formula { format!("'{id}").into() } else { id.into() }
}
