//! Builds and measures Sightline and its peers, and prints the comparison.

mod chart;
mod comparison;
mod engine;
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use harness::Case;
use sightline_workloads::Workload;

use self::comparison::Comparison;
use self::engine::{Engine, Program};

/// Builds and measures Sightline and its peers on one thread, and prints the comparison.
#[derive(Parser)]
struct Args {
    /// The peers to measure beside Sightline
    #[arg(long, value_delimiter = ',', default_value = "replicon,lightyear,naia")]
    peers: Vec<Engine>,

    /// The workloads to measure on
    #[arg(long, value_delimiter = ',', default_value = "field,town")]
    workloads: Vec<Workload>,

    /// Multiplies the population, by at most 1
    #[arg(long, value_name = "F", default_value = "1")]
    scale: f64,

    /// How many ticks to count, after the warm-up
    #[arg(long, value_name = "N", default_value = "40")]
    ticks: u32,

    /// Measure this `sightline` command, and don't build one
    #[arg(long, value_name = "PATH")]
    sightline: Option<PathBuf>,

    /// Measure nothing, and show what --json printed earlier
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["peers", "workloads", "scale", "ticks", "sightline"])]
    from: Option<PathBuf>,

    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,

    /// Draw the comparison too
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Err(error) = run(&Args::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(args: &Args) -> Result<()> {
    let comparison = match &args.from {
        Some(path) => load(path).unwrap_or_else(|error| refuse(format!("{}: {error}", path.display()))),
        None => measure(args)?,
    };
    // Printed first, so that a chart that can't be written doesn't cost the measurements.
    let text = if args.json { serde_json::to_string_pretty(&comparison)? } else { table::print(&comparison) };
    writeln!(io::stdout(), "{}", text.trim_end())?;
    if let Some(path) = &args.chart {
        save(path, &chart::draw(&comparison)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn measure(args: &Args) -> Result<Comparison> {
    let case = |&workload| Case::new(workload, args.scale, args.ticks).unwrap_or_else(|error| refuse(error));
    let cases: Vec<_> = args.workloads.iter().map(case).collect();

    // Everything is built before anything is timed.
    let mut programs = vec![match &args.sightline {
        Some(path) if !path.is_file() => refuse(format!("--sightline: {} is not a file", path.display())),
        Some(path) => Program { engine: Engine::Sightline, path: env::current_dir()?.join(path) },
        None => Engine::Sightline.build()?,
    }];
    for peer in &args.peers {
        programs.push(peer.build()?);
    }

    let mut comparison = Comparison::new(args.scale, args.ticks);
    for case in cases {
        let results = programs.iter().map(|program| Ok((program.engine, program.measure(case)?)));
        comparison.add(case.workload, &results.collect::<Result<Vec<_>>>()?);
    }
    Ok(comparison)
}

fn load(path: &Path) -> Result<Comparison> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// The file appears whole or not at all.
fn save(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_added_extension("part");
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Exits as for any other bad flag.
fn refuse(message: String) -> ! {
    Args::command().error(ErrorKind::ValueValidation, message).exit()
}
