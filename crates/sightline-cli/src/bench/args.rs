//! The flags of `sightline bench`.

use std::num::NonZero;
use std::thread;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use sightline::Config;
use sightline_workloads::Workload;

use super::game;
use crate::config::ConfigArgs;
use crate::failure::Failure;

const MAX_TICKS: i64 = 1_000_000;
const MAX_THREADS: i64 = 1024;
const MAX_STILL: i64 = 10_000_000;

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  sightline bench siege
  sightline bench field --scale 5 --threads 1 --json
  sightline bench ball --set simd=scalar"
)]
pub(crate) struct BenchArgs {
    /// The world to measure in
    #[arg(value_parser = workload())]
    pub(super) workload: Workload,

    /// Multiplies the population, and the area too if that is a square
    #[arg(long, value_name = "F", default_value = "1")]
    pub(super) scale: f64,

    /// How many ticks to count, after the warm-up
    #[arg(long, value_name = "N", default_value = "120", value_parser = value_parser!(u32).range(1..=MAX_TICKS))]
    pub(super) ticks: u32,

    /// How many threads serve the viewers [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,

    /// Add this many still entities that nobody is near
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u32).range(0..=MAX_STILL))]
    pub(super) still: u32,

    /// Print the figures as one JSON object
    #[arg(long)]
    pub(super) json: bool,

    #[command(flatten)]
    config: ConfigArgs,
}

impl BenchArgs {
    pub(super) fn check_scale(&self) -> Result<(), Failure> {
        let (Self { workload, scale, .. }, scales) = (self, self.workload.scales());
        if scales.contains(scale) {
            return Ok(());
        }
        let (least, most) = scales.into_inner();
        Err(Failure::Input(format!(
            "--scale {scale:?} is outside the limits for {workload}, {least} to {most}"
        )))
    }

    pub(super) fn threads(&self) -> usize {
        self.threads.map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }

    /// The workload's settings, with the user's changes.
    pub(super) fn config(&self) -> Result<Config, Failure> {
        let config = self.config.apply_to(&game::config(self.workload))?;
        if !config.payloads {
            return Err(Failure::Input("\"payloads\" must be true, since clients check the result".into()));
        }
        Ok(config)
    }
}

fn workload() -> impl TypedValueParser<Value = Workload> {
    PossibleValuesParser::new(Workload::ALL.iter().map(|workload| workload.name()))
        .try_map(|name| name.parse())
}
