//! `sightline replay`: plays a trace through a server and one client per viewer, and measures them.

mod args;
mod connection;
mod crowd;
mod figures;
mod map;
mod meter;
mod seen;
mod simulation;

use std::io::Write;

use sightline::Config;

pub(crate) use self::args::ReplayArgs;
use self::map::MapRecorder;
use self::seen::SeenWriter;
use self::simulation::Simulation;
use crate::config::commented_toml;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::report::Report;
use crate::terminal;
use crate::trace::{self, Trace};

pub(crate) fn run(args: &ReplayArgs) -> Result<(), Failure> {
    // Most traces are too small to gain from threads, and one thread's timings are steadier.
    let mut defaults = Config::default();
    defaults.parallel = false;
    let config = args.config.apply_to(&defaults)?;
    let (seen_file, report_file) = create_outputs(args)?;
    let name = trace::name(&args.trace);
    let trace =
        trace::read(&args.trace, &args.reading).map_err(|error| Failure::Input(error.describe(&name)))?;
    let config = with_classes_of(&trace, config)?;
    let viewers = args.viewers.min(trace.tracks.len());

    let mut seen = seen_file.map(|file| SeenWriter::new(file, args.seen_every, &trace)).transpose()?;
    let mut map = match report_file {
        Some(_) => Some(MapRecorder::new(&trace, &config, viewers, args.report_viewer.as_deref())?),
        None => None,
    };
    let ticks = trace.ticks(config.tick_rate);
    let mut simulation = Simulation::new(&trace, config.clone(), viewers, &args.link)?;
    let progress = terminal::progress("Replaying", ticks);
    for tick in 0..ticks {
        simulation.play(tick)?;
        if let Some(seen) = &mut seen {
            seen.observe(tick, &simulation)?;
        }
        if let Some(map) = &mut map {
            map.observe(tick, &simulation);
        }
        progress.inc(1);
    }
    drop(progress);

    let (figures, periods) = simulation.into_meter().finish(trace.tracks.len(), viewers);
    let conditions = format!("{} at {} Hz, over {}", figures.extent(), config.tick_rate, args.link);
    seen.map_or(Ok(()), SeenWriter::commit)?;
    if let Some(mut file) = report_file {
        let (map, settings) = (map.and_then(MapRecorder::finish), commented_toml(&config));
        let title = args.trace.file_name().filter(|_| name != trace::STANDARD_INPUT);
        let title = title.map_or(name.as_str().into(), |title| title.to_string_lossy());
        let report = Report {
            trace: &title,
            conditions: &conditions,
            figures: figures.in_words(),
            periods,
            map,
            settings,
        };
        file.write_all(report.to_html().as_bytes()).map_err(|error| file.failure(&error))?;
        file.commit()?;
    }
    if args.json {
        return terminal::print(&serde_json::json!(figures).to_string());
    }
    terminal::print(&format!("{name}: {conditions}\n\n{}", figures.table()))?;
    if let Some(path) = &args.report {
        terminal::note(&format!("\nOpen {} in a browser to watch.", path.display()));
    }
    Ok(())
}

/// The files for `--seen` and `--report`, neither of which may replace an input or the other.
fn create_outputs(args: &ReplayArgs) -> Result<(Option<OutputFile>, Option<OutputFile>), Failure> {
    let mut taken: Vec<_> = [Some(args.trace.as_path()), args.config.file()].into_iter().flatten().collect();
    let mut files = [("--seen", &args.seen), ("--report", &args.report)].into_iter().map(|(flag, path)| {
        let Some(path) = path else { return Ok(None) };
        let file = OutputFile::create(path)?;
        if let Some(other) = taken.iter().find(|other| file.replaces(other)) {
            return Err(Failure::Input(format!("{flag} would overwrite {}", other.display())));
        }
        taken.push(path);
        Ok(Some(file))
    });
    let mut next = || files.next().unwrap_or(Ok(None));
    Ok((next()?, next()?))
}

/// Declares the classes that only the trace names, and checks that the result can be replayed.
fn with_classes_of(trace: &Trace, mut config: Config) -> Result<Config, Failure> {
    if !config.payloads {
        return Err(Failure::Input(
            "\"payloads\" is false, but must be true for clients to see anything".to_owned(),
        ));
    }
    for class in &trace.classes {
        config.classes.entry(class.clone()).or_default();
    }
    config.validate().map_err(|error| Failure::Input(format!("with the trace's classes, {error}")))?;
    Ok(config)
}
