//! The flags of `sightline demo`.

use std::time::Duration;

use clap::{Args, value_parser};
use sightline_net::TransportKind;

use super::arena::Island;
use crate::node::{DEFAULT_LEASE, LEASES};

/// This leaves room for people within a listener's default limit.
const MAX_BOTS: i64 = 4_000;
const MAX_CROWD: u32 = 50_000;

#[derive(Args)]
#[command(after_help = "Examples:
  sightline demo --crowd 10000
  sightline demo
  sightline demo --bots 1000 --seconds 20 --json
  sightline demo --workers 4 --gateways 2")]
pub(crate) struct DemoArgs {
    /// How many bots play
    #[arg(long, value_name = "N", default_value = "200", value_parser = value_parser!(u32).range(..=MAX_BOTS))]
    pub(super) bots: u32,

    #[command(flatten)]
    pub(super) crowd: CrowdArgs,

    /// What the bots connect over
    #[arg(long, value_name = "quic|websocket", default_value = "quic")]
    pub(super) transport: TransportKind,

    /// The port of the page and of the game, on loopback; 0 is any free port
    #[arg(long, value_name = "P", default_value = "0")]
    pub(super) port: u16,

    /// Run the game as a mesh of this many workers; they share four zones, or with --crowd divide one
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    pub(super) workers: Option<u32>,

    /// Run the game as a mesh of this many gateways
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    pub(super) gateways: Option<u32>,

    /// Run the mesh as separate processes, on this etcd
    #[arg(long, value_name = "URL")]
    pub(super) etcd: Option<String>,

    /// How many seconds a silent process of that mesh stays a member
    #[arg(long, value_name = "S", requires = "etcd", default_value = DEFAULT_LEASE, value_parser = value_parser!(u64).range(LEASES))]
    pub(super) lease: u64,

    /// End after this long, and print how the bots fared
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    pub(super) seconds: Option<Duration>,

    /// Print the figures as one JSON object, and the addresses on stderr
    #[arg(long)]
    pub(super) json: bool,
}

/// The island's size follows from the crowd's, so every node of a mesh needs the same.
#[derive(Args)]
pub(crate) struct CrowdArgs {
    /// Add two armies of this many soldiers in all to the arena, up to 50,000
    #[arg(long, value_name = "N", value_parser = parse_crowd, allow_negative_numbers = true)]
    crowd: Option<u32>,
}

impl CrowdArgs {
    pub(super) fn island(&self) -> Island {
        Island::new(self.crowd.unwrap_or(0))
    }

    /// The same, for a child process.
    pub(super) fn flag(&self) -> Option<String> {
        self.crowd.map(|count| format!("--crowd={count}"))
    }
}

fn parse_crowd(text: &str) -> Result<u32, String> {
    let count = text.parse().ok().filter(|&count| count <= MAX_CROWD);
    count.ok_or_else(|| format!("expected a whole number of soldiers, from 0 to {MAX_CROWD}"))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
