//! The flags of `sightline bench`.

use std::num::NonZero;
use std::thread;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, value_parser};
use sightline::Config;
use sightline_workloads::{WARM_UP_TICKS, Workload};

use super::game;
use super::mesh::MeshArgs;
use super::net::NetArgs;
use crate::config::ConfigArgs;
use crate::failure::Failure;

const MAX_TICKS: i64 = 1_000_000;
const MAX_THREADS: i64 = 1024;
const MAX_STILL: i64 = 10_000_000;

#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true,
    after_help = "Examples:
  sightline bench siege
  sightline bench siege --set crowd.radius=700
  sightline bench field --scale 5 --threads 1 --json
  sightline bench keep --threads 1
  sightline bench ball --set simd=scalar"
)]
pub(crate) struct BenchArgs {
    #[command(subcommand)]
    pub(super) command: Option<Command>,

    /// The world to measure in
    #[arg(required = true, value_parser = workload())]
    pub(super) workload: Option<Workload>,

    /// Multiplies the population, and the area too if that is a square
    #[arg(long, value_name = "F", default_value = "1")]
    pub(super) scale: f64,

    /// How many ticks to count, after the warm-up
    #[arg(long, value_name = "N", default_value = "120", value_parser = value_parser!(u32).range(1..=MAX_TICKS))]
    pub(super) ticks: u32,

    /// How many ticks to play first. A large crowd takes more than the default to reach every client
    #[arg(long, value_name = "TICKS", default_value_t = WARM_UP_TICKS, value_parser = value_parser!(u32).range(0..=MAX_TICKS))]
    pub(super) warm_up: u32,

    /// How many threads serve the viewers [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,

    /// Add this many still entities that nobody is near
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u32).range(0..=MAX_STILL))]
    pub(super) still: u32,

    /// Print the results as one JSON object
    #[arg(long)]
    pub(super) json: bool,

    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Subcommand)]
pub(super) enum Command {
    Net(NetArgs),
    Mesh(MeshArgs),
}

impl BenchArgs {
    pub(super) fn threads(&self) -> usize {
        self.threads.map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }

    /// The workload's settings, with the user's changes, if it can be run with them and at this scale.
    pub(super) fn config(&self, workload: Workload) -> Result<Config, Failure> {
        let (scale, (least, most)) = (self.scale, workload.scales().into_inner());
        if !(least..=most).contains(&scale) {
            let cause = format!("--scale {scale:?} is outside the limits for {workload}, {least} to {most}");
            return Err(Failure::Input(cause));
        }
        let config = self.config.apply_to(&game::config(workload))?;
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
