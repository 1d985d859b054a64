//! `sightline bench`: measures the server on a standard workload, through the public API alone.

mod args;
mod command;
mod figures;
mod game;
mod meter;
mod net;
mod players;
mod simulation;
mod verify;
mod war;

use sightline_workloads::WARM_UP_TICKS;

use self::args::BenchArgs;
pub(crate) use self::command::BenchCommand;
use self::figures::Figures;
use self::meter::Meter;
use self::simulation::Simulation;
use crate::failure::Failure;
use crate::terminal;

fn run(args: &BenchArgs) -> Result<(), Failure> {
    args.check_scale()?;
    let config = args.config()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads()).build();
    let pool = pool.map_err(|error| Failure::Run(format!("cannot start the threads: {error}")))?;
    // The whole loop runs inside the pool, so that no tick pays for handing itself to another thread.
    let figures = pool.install(|| measure(args, config))?;
    if args.json { terminal::print_json(&figures) } else { terminal::print(&figures.table()) }
}

fn measure(args: &BenchArgs, config: sightline::Config) -> Result<Figures, Failure> {
    let engine = |error| Failure::Run(format!("the engine refused a step of the workload: {error}"));
    let mut simulation = Simulation::new(args, config).map_err(engine)?;
    let mut meter = Meter::default();
    let progress = terminal::progress("Measuring", (WARM_UP_TICKS + args.ticks).into());
    for tick in 0..WARM_UP_TICKS + args.ticks {
        let server_time = simulation.play().map_err(engine)?;
        if tick >= WARM_UP_TICKS {
            meter.record(server_time, simulation.server().stats());
        }
        progress.inc(1);
    }

    simulation.settle().map_err(engine)?;
    for (viewer, client) in simulation.players().clients() {
        verify::check(simulation.server(), viewer, client)
            .map_err(|mismatch| Failure::Run(format!("a client's view is wrong: {mismatch}")))?;
    }
    Ok(meter.finish(args, &simulation))
}
