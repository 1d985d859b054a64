//! `sightline bench`: measures the server on a standard workload, through the public API alone.

mod args;
mod game;
mod keep;
mod mesh;
mod net;
mod players;
mod results;
mod screen;
mod simulation;
mod verify;
mod war;

use sightline::{Config, On};
use sightline_workloads::Workload;

pub(crate) use self::args::BenchArgs;
use self::args::Command;
use self::keep::Town;
use self::results::{Meter, Results};
use self::simulation::Simulation;
use crate::failure::Failure;
use crate::terminal;

pub(crate) fn run(args: &BenchArgs) -> Result<(), Failure> {
    match &args.command {
        Some(Command::Net(args)) => return net::run(args),
        Some(Command::Mesh(args)) => return mesh::run(args),
        None => {}
    }
    let workload = args.workload.expect("only a subcommand lifts the requirement");
    let config = args.config(workload)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads()).build();
    let pool = pool.map_err(|error| Failure::Run(format!("cannot start the threads: {error}")))?;
    // The whole loop runs inside the pool, so that no tick pays for handing itself to another thread.
    let results = pool.install(|| {
        let bare = measure(args, workload, config.clone(), None)?;
        if workload != Workload::Keep {
            return Ok(bare);
        }
        let town = Town::new(args.scale).map_err(engine)?;
        measure(args, workload, config, Some(&town)).map(|walled| walled.beside(&bare))
    })?;
    terminal::print_as(args.json, &results, &results.table())
}

fn engine(error: sightline::Error) -> Failure {
    Failure::Run(format!("the engine refused a step of the workload: {error}"))
}

fn measure(
    args: &BenchArgs,
    workload: Workload,
    config: Config,
    town: Option<&Town>,
) -> Result<Results, Failure> {
    let mut simulation = Simulation::new(args, workload, config).map_err(engine)?;
    simulation.server.world_mut().set_walls(On::World, town.map(|town| town.walls.clone()));
    let progress = terminal::progress("Measuring", (args.warm_up + args.ticks).into());
    for _ in 0..args.warm_up {
        simulation.play().map_err(engine)?;
        progress.inc(1);
    }
    simulation.players.take_deliveries();
    let mut meter = Meter::default();
    for _ in 0..args.ticks {
        meter.record(simulation.play().map_err(engine)?, simulation.server.stats());
        progress.inc(1);
    }
    let deliveries = simulation.players.take_deliveries();

    simulation.settle().map_err(engine)?;
    for (viewer, client) in simulation.players.clients() {
        verify::check(&simulation.server, viewer, client, town)
            .map_err(|mismatch| Failure::Run(format!("a client's view is wrong: {mismatch}")))?;
    }
    Ok(meter.finish(args, workload, &simulation, deliveries))
}
