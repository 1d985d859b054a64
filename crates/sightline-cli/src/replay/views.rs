//! A CSV file of clients' views, with a row for each moment, viewer and entity.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use sightline::{Client, NetId};

use super::population::track_of;
use super::simulation::Simulation;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::trace::Trace;

pub(super) struct ViewFile<'a> {
    csv: csv::Writer<OutputFile>,
    /// By track.
    ids: Vec<Cow<'a, str>>,
}

impl<'a> ViewFile<'a> {
    /// `columns` follow the four that every such file starts with.
    pub(super) fn new(file: OutputFile, columns: &[&str], trace: &'a Trace) -> Result<Self, Failure> {
        let ids = trace.tracks.iter().map(|track| escape_formula(&track.id)).collect();
        let mut file = Self { csv: csv::Writer::from_writer(file), ids };
        let header = ["t", "viewer", "id", "tier"].iter().chain(columns);
        file.csv.write_record(header).map_err(|error| file.failure(error))?;
        Ok(file)
    }

    /// Writes the newest positions that the clients have decoded, for `--seen`.
    pub(super) fn write_decoded(&mut self, simulation: &Simulation) -> Result<(), Failure> {
        self.write(simulation.time(), simulation, |client| {
            let near = client.latest_replicas().map(|it| (it.net_id(), "near", it.latest_pose().position));
            let crowd = client.figures().map(|it| (it.net_id(), "crowd", it.latest_pose().position));
            let far = client.markers().map(|it| (it.net_id(), "far", it.latest_pose().position));
            near.chain(crowd).chain(far).collect()
        })
    }

    /// Writes what `view` finds in each client: an entity, its tier and its other cells. Viewers and entities
    /// are in track order.
    pub(super) fn write<Cells: Serialize>(
        &mut self,
        time: f64,
        simulation: &Simulation,
        view: impl Fn(&Client) -> Vec<(NetId, &'static str, Cells)>,
    ) -> Result<(), Failure> {
        let mut connections: Vec<_> = simulation.connections.iter().collect();
        connections.sort_unstable_by_key(|connection| connection.track);
        for connection in connections {
            let mut rows = connection.client().map(&view).expect("every client decodes if views are written");
            rows.sort_unstable_by_key(|(net_id, ..)| *net_id);
            for (net_id, tier, cells) in rows {
                // Each number gets the fewest digits that read back as the same value.
                let row = (time, &self.ids[connection.track], &self.ids[track_of(net_id)], tier, cells);
                self.csv.serialize(row).map_err(|error| self.failure(error))?;
            }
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
fn escape_formula(id: &str) -> Cow<'_, str> {
    let is_plain = |rest: &str| rest.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
    let is_formula =
        id.starts_with('=') || id.strip_prefix(['+', '-', '@']).is_some_and(|rest| !is_plain(rest));
    if is_formula { format!("'{id}").into() } else { id.into() }
}
