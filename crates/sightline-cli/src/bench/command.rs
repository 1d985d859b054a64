//! Lets `net` stand where a workload's name does, with flags of its own.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::BenchArgs;
use super::net::{self, NetArgs};
use crate::failure::Failure;

pub(crate) enum BenchCommand {
    Workload(BenchArgs),
    Net(NetArgs),
}

impl BenchCommand {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        match self {
            Self::Workload(args) => super::run(args),
            Self::Net(args) => net::run(args),
        }
    }
}

impl Args for BenchCommand {
    fn augment_args(command: Command) -> Command {
        BenchArgs::augment_args(command)
            .subcommand(NetArgs::augment_args(Command::new("net")))
            .args_conflicts_with_subcommands(true)
            .subcommand_negates_reqs(true)
            .disable_help_subcommand(true)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for BenchCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand() {
            Some((_, net)) => NetArgs::from_arg_matches(net).map(Self::Net),
            None => BenchArgs::from_arg_matches(matches).map(Self::Workload),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
