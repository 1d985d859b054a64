//! `sightline mesh`.

mod status;

use clap::{Args, Subcommand};

use crate::demo;
use crate::failure::Failure;
use crate::node::NodeArgs;

#[derive(Args)]
pub(crate) struct MeshArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List a mesh's workers and gateways, and who owns each zone
    Status(status::StatusArgs),
    /// Run the demo's game as a worker, to try a deployment with
    Arena(NodeArgs),
}

pub(crate) fn run(args: &MeshArgs) -> Result<(), Failure> {
    match &args.command {
        Command::Status(args) => status::run(args),
        Command::Arena(args) => demo::run_worker(args),
    }
}
