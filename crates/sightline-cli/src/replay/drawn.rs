//! `--drawn`: what the clients draw, on frames that need not fall on ticks.

use std::time::Duration;

use sightline::{Pose, ServerTime};

use super::args::DrawnArgs;
use super::simulation::Simulation;
use super::views::ViewFile;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::trace::Trace;

pub(super) struct DrawnWriter<'a> {
    pub(super) file: ViewFile<'a>,
    args: &'a DrawnArgs,
    /// The trace's latest sample, after which nothing is drawn.
    end: Duration,
    frames_written: u64,
}

impl<'a> DrawnWriter<'a> {
    pub(super) fn new(file: OutputFile, args: &'a DrawnArgs, trace: &'a Trace) -> Result<Self, Failure> {
        if args.drawn_from > trace.duration {
            let (from, end) = (args.drawn_from, trace.duration);
            return Err(Failure::Input(format!("--drawn-from is {from} s, but the trace ends at {end} s")));
        }
        let file = ViewFile::new(file, &["x", "y", "z", "yaw", "render_time"], trace)?;
        Ok(Self { file, args, end: Duration::from_secs_f64(trace.duration), frames_written: 0 })
    }

    /// Has the clients draw each frame that is due before the next tick, and writes it.
    pub(super) fn observe(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        while let Some(now) = self.next_frame().filter(|now| *now < simulation.next_tick()) {
            simulation.draw(now)?;
            let truth = simulation.truth();
            let cells = |pose: Pose, time: ServerTime| {
                (pose.position, pose.rotation.yaw(), truth.trace_time(time.ticks()))
            };
            self.file.write(now.as_nanos() as f64 / 1e9, simulation, |client| {
                let near =
                    client.replicas().map(|it| (it.net_id(), "near", cells(it.pose(), it.render_time())));
                let crowd =
                    client.figures().map(|it| (it.net_id(), "crowd", cells(it.pose(), it.render_time())));
                let far = client.markers().map(|it| (it.net_id(), "far", cells(it.pose(), it.render_time())));
                near.chain(crowd).chain(far).collect()
            })?;
            self.frames_written += 1;
        }
        Ok(())
    }

    fn next_frame(&self) -> Option<Duration> {
        let seconds = self.args.drawn_from + self.frames_written as f64 / self.args.drawn_rate;
        Duration::try_from_secs_f64(seconds).ok().filter(|time| *time <= self.end)
    }
}
