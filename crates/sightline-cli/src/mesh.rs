//! `sightline mesh`, and what the commands that join a mesh share.

mod etcd;
mod map;
mod node;
mod status;

use clap::{Args, Subcommand};

pub(crate) use self::etcd::{DEFAULT_LEASE, EtcdArgs, LEASES};
pub(crate) use self::map::Map;
pub(crate) use self::node::NodeArgs;
use crate::demo;
use crate::failure::Failure;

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

impl From<sightline_mesh::Error> for Failure {
    fn from(error: sightline_mesh::Error) -> Self {
        use sightline_mesh::Error::{Full, Link, Mismatch, MissingAuthorizer, Net, Setting};
        match error {
            Net(error) => error.into(),
            Setting { .. } | Mismatch { .. } | Full { .. } | MissingAuthorizer | Link(_) => {
                Self::Input(error.to_string())
            }
            _ => Self::Run(error.to_string()),
        }
    }
}
