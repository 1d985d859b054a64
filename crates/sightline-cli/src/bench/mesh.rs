//! `sightline bench mesh`: how a mesh shares a crowd among its workers, and what a worker's death costs.

mod census;
mod players;
mod results;
mod walkers;

use std::collections::BTreeMap;
use std::time::Duration;

use clap::{Args, value_parser};
use sightline::Config;
use sightline_mesh::sim::Cluster;
use sightline_mesh::{MeshConfig, NodeId, Result, WorkerStats};

use self::census::Census;
use self::players::Players;
use self::results::Results;
use self::walkers::Walkers;
use crate::failure::Failure;
use crate::terminal;

const LEASE: Duration = Duration::from_secs(5);
const GATEWAYS: usize = 2;
const COST_PER_ENTITY: Duration = Duration::from_micros(10);
/// A run goes on for at least this many seconds after a death, so that all of its effects are counted.
const AFTERMATH: f64 = 8.0;
const MAX_SECONDS: f64 = 3600.0;

/// Measure how a mesh shares 4,000 walkers in one zone, and what a worker's death costs, in virtual time
#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(after_help = "Examples:
  sightline bench mesh
  sightline bench mesh --workers 4 --seconds 60 --kill-at 40 --json")]
pub(crate) struct MeshArgs {
    /// How many workers
    #[arg(long, value_name = "N", default_value = "4", value_parser = value_parser!(u32).range(1..=64))]
    workers: u32,

    /// How long to play; after a kill, play goes on for at least 8 s
    #[arg(long, value_name = "S", default_value = "60", value_parser = parse_seconds)]
    seconds: f64,

    /// Kill the busiest worker at this time
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    kill_at: Option<f64>,

    /// Chooses where everyone walks; the same seed gives the same results
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,

    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
}

fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = text.parse().ok().filter(|seconds| (2.0..=MAX_SECONDS).contains(seconds));
    seconds.ok_or_else(|| format!("expected a number of seconds from 2 to {MAX_SECONDS}"))
}

pub(super) fn run(args: &MeshArgs) -> Result<(), Failure> {
    if let Some(kill_at) = args.kill_at {
        if kill_at >= args.seconds {
            let cause = format!("--kill-at {kill_at} must be less than --seconds, which is {}", args.seconds);
            return Err(Failure::Input(cause));
        } else if args.workers < 2 {
            return Err(Failure::Input("--kill-at needs --workers 2 or more, so that one survives".into()));
        }
    }
    let results = measure(args)?;
    terminal::print_as(args.json, &results, &results.table())
}

fn measure(args: &MeshArgs) -> Result<Results> {
    let config = MeshConfig::new(Config::default());
    let rate = f64::from(config.engine.tick_rate);
    let ticks_in = |seconds: f64| (seconds * rate).round() as u64;
    let ticks = ticks_in(args.kill_at.map_or(args.seconds, |at| args.seconds.max(at + AFTERMATH)));

    let mut cluster = Cluster::new(config.clone(), LEASE, args.seed)?;
    cluster.set_cost(|shard, _| COST_PER_ENTITY * shard.world().len() as u32);
    for _ in 0..args.workers {
        cluster.add_worker(Walkers::new(&config, args.seed))?;
    }
    let gateways = (0..GATEWAYS).map(|_| cluster.add_gateway()).collect::<Result<Vec<_>>>()?;
    let mut players = Players::connect(&mut cluster, &gateways, &config.engine, args.seed)?;

    let (mut census, mut stats, mut death) = (Census::default(), BTreeMap::new(), None);
    let progress = terminal::progress("Measuring", ticks);
    for tick in 1..=ticks {
        cluster.step()?;
        census.take(&cluster, tick)?;
        players.play(&mut cluster, &census, death.is_some())?;
        stats.extend(cluster.workers().map(|(id, worker)| (id, worker.stats())));
        if args.kill_at.map(ticks_in) == Some(tick) {
            death = Some(kill_busiest(&mut cluster, &stats));
        }
        progress.inc(1);
    }

    let seconds = ticks as f64 / rate;
    let per_second = |count: fn(&WorkerStats) -> u64| stats.values().map(count).sum::<u64>() as f64 / seconds;
    let oldest_restored = cluster.workers().filter_map(|(_, worker)| worker.game().oldest_restored()).min();
    let set_back = death.zip(oldest_restored).map_or(0, |(death, oldest)| death.tick.saturating_sub(oldest));
    Ok(Results {
        workers: args.workers,
        seconds,
        seed: args.seed,
        busiest_over_mean: death.map_or_else(|| busiest_over_mean(&stats), |death| death.busiest_over_mean),
        handovers_per_second: per_second(|stats| stats.handovers),
        restored_entities: stats.values().map(|stats| stats.restored).sum(),
        // An entity that is being handed over is on no worker for a few ticks.
        lost_entities: census.missing_since(ticks - ticks_in(1.0)),
        doubled_entities: census.doubled(),
        client_leaves: players.leaves(),
        frozen_seconds: players.longest_stand() as f64 / rate,
        rolled_back_seconds: set_back as f64 / rate,
        checkpoint_bytes_per_second: per_second(|stats| stats.checkpoint_bytes),
    })
}

/// How things stood when a worker was killed.
#[derive(Clone, Copy)]
struct Death {
    /// Of its last step, as its game counts them.
    tick: u64,
    busiest_over_mean: f64,
}

fn kill_busiest(cluster: &mut Cluster<Walkers>, stats: &BTreeMap<NodeId, WorkerStats>) -> Death {
    let busiest = cluster.workers().max_by_key(|(id, _)| stats[id].entities);
    let (id, tick) = busiest.map(|(id, worker)| (id, worker.game().tick())).expect("there are workers");
    cluster.crash(id);
    Death { tick, busiest_over_mean: busiest_over_mean(stats) }
}

fn busiest_over_mean(stats: &BTreeMap<NodeId, WorkerStats>) -> f64 {
    let counts = || stats.values().map(|stats| stats.entities);
    (counts().max().unwrap_or(0) * stats.len()) as f64 / counts().sum::<usize>().max(1) as f64
}
