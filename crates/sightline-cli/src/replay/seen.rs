//! `--seen`: what the clients decoded.

use super::simulation::Simulation;
use super::views::ViewFile;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::trace::Trace;

pub(super) struct SeenWriter<'a> {
    file: ViewFile<'a>,
    every: u64,
}

impl<'a> SeenWriter<'a> {
    pub(super) fn new(file: OutputFile, every: u64, trace: &'a Trace) -> Result<Self, Failure> {
        Ok(Self { file: ViewFile::new(file, &["x", "y", "z"], trace)?, every })
    }

    /// Writes every client's view, if `tick` is one to write.
    pub(super) fn observe(&mut self, tick: u64, simulation: &Simulation) -> Result<(), Failure> {
        if !tick.is_multiple_of(self.every) {
            return Ok(());
        }
        self.file.write(simulation.time_of(tick), simulation.connections(), |client| {
            let near = client.replicas().map(|it| (it.net_id(), "near", it.latest_pose().position));
            let far = client.markers().map(|it| (it.net_id(), "far", it.latest_pose().position));
            near.chain(far).collect()
        })
    }

    pub(super) fn commit(self) -> Result<(), Failure> {
        self.file.commit()
    }
}
