//! `sightline replay`: plays a trace through a server and one client per viewer, and measures them.

mod args;
mod census;
mod connection;
mod crowd_meter;
mod distribution;
mod drawn;
mod explain;
mod frames;
mod map;
mod meter;
mod observer;
mod panel;
mod population;
mod results;
mod simulation;
mod traffic;
mod truth;
mod views;

use serde::Serialize;
use sightline::{Config, On};
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::args::ReplayArgs;
use self::drawn::DrawnWriter;
use self::explain::{Answer, Query};
use self::map::MapRecorder;
use self::panel::Panel;
use self::results::Results;
use self::simulation::Simulation;
use self::views::ViewFile;
use crate::config::commented_toml;
use crate::excerpt::quoted;
use crate::failure::Failure;
use crate::output_file::OutputFile;
use crate::report::Report;
use crate::trace::{self, Trace, folded};
use crate::{level, terminal};

pub(crate) fn run(args: &ReplayArgs) -> Result<(), Failure> {
    // Most traces are too small to gain from threads, and one thread's timings are steadier.
    let mut defaults = Config::default();
    defaults.parallel = false;
    let config = args.config.apply_to(&defaults)?;
    let [seen_file, drawn_file, report_file] = create_outputs(args)?;
    let name = trace::name(&args.trace);
    let (mut trace, summary) =
        trace::read(&args.trace, &args.reading).map_err(|error| Failure::Input(error.describe(&name)))?;
    terminal::note(&format!("Read {name}:\n{summary}"));
    let config = with_classes_of(&mut trace, config)?;
    let walls = args.walls.as_ref().map(|path| level::read(path, trace.to_world)).transpose()?;
    let (viewers, tick_rate) = (args.viewers.min(trace.tracks.len()), config.tick_rate);

    let panel = Panel::new(&trace, &config, viewers, seen_file.is_some() || drawn_file.is_some())?;
    let mut seen = seen_file.map(|file| ViewFile::new(file, &["x", "y", "z"], &trace)).transpose()?;
    let mut drawn = drawn_file.map(|file| DrawnWriter::new(file, &args.drawn, &trace)).transpose()?;
    let mut simulation = Simulation::new(&trace, config.clone(), panel, &args.link)?;
    simulation.server.world_mut().set_walls(On::World, walls);
    let follow = || MapRecorder::new(&mut simulation, args.report_viewer.as_deref());
    let mut map = report_file.is_some().then(follow).transpose()?;
    let query = args.explain.as_ref().map(|question| Query::new(question, &simulation)).transpose()?;
    let (ticks, mut explain) = (trace.ticks(tick_rate), None);
    for tick in terminal::progress("Replaying", ticks).wrap_iter(0..ticks) {
        simulation.play(tick)?;
        if let Some(map) = &mut map {
            map.observe(&simulation);
        }
        if let Some(query) = query.as_ref().filter(|query| query.tick == tick) {
            explain = Some(query.answer(&simulation)?);
        }
        if let Some(seen) = seen.as_mut().filter(|_| tick.is_multiple_of(args.seen_every)) {
            seen.write_decoded(&simulation)?;
        }
        // This takes the clients past the tick, so it comes last.
        drawn.as_mut().map_or(Ok(()), |drawn| drawn.observe(&mut simulation))?;
        simulation.end_tick()?;
    }

    let (results, periods) = simulation.observer.meter.finish(trace.tracks.len(), &simulation.panel);
    let conditions = format!("{} at {tick_rate} Hz, over {}", results.extent(), args.link);
    [seen, drawn.map(|drawn| drawn.file)].into_iter().flatten().try_for_each(ViewFile::commit)?;
    if let Some(file) = report_file {
        let report = Report {
            trace: name.rsplit(std::path::is_separator).next().unwrap_or(&name),
            conditions: &conditions,
            headlines: results.in_words(),
            periods,
            map: map.and_then(MapRecorder::finish),
            settings: commented_toml(&config),
        };
        report.save(file)?;
    }
    let sentence = explain.as_ref().map_or("", |answer| &answer.sentence);
    let text = format!("{name}: {conditions}\n\n{}\n{sentence}", terminal::table(&results.in_words()));
    terminal::print_as(args.json, &serde_json::json!(Outcome { results, explain }), &text)?;
    if let Some(path) = args.report.as_ref().filter(|_| !args.json) {
        terminal::note(&format!("\nOpen {} in a browser to watch.", path.display()));
    }
    Ok(())
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct Outcome<'a> {
    #[serde(flatten)]
    results: Results,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<Answer<'a>>,
}

/// The files for `--seen`, `--drawn` and `--report`, none of which may replace an input or another.
fn create_outputs(args: &ReplayArgs) -> Result<[Option<OutputFile>; 3], Failure> {
    let mut taken: Vec<_> =
        [Some(&args.trace), args.walls.as_ref(), args.config.file.as_ref()].into_iter().flatten().collect();
    let mut files = [None, None, None];
    let wanted = [("--seen", &args.seen), ("--drawn", &args.drawn.file), ("--report", &args.report)];
    for (slot, (flag, path)) in files.iter_mut().zip(wanted) {
        let Some(path) = path else { continue };
        let file = slot.insert(OutputFile::create(path)?);
        if let Some(other) = taken.iter().find(|other| file.replaces(other)) {
            return Err(Failure::Input(format!("{flag} would overwrite {}", other.display())));
        }
        taken.push(path);
    }
    Ok(files)
}

/// Declares the classes that only the trace names, and checks that the result can be replayed.
fn with_classes_of(trace: &mut Trace, mut config: Config) -> Result<Config, Failure> {
    if !config.payloads {
        return Err(Failure::Input(
            "\"payloads\" is false, but must be true for clients to see anything".to_owned(),
        ));
    }
    // A name that was mistyped would quietly get the default settings and a budget of its own.
    for class in &mut trace.classes {
        // The trace's accents are composed, and those of the settings may not be.
        if let Some(declared) = config.classes.keys().find(|name| name.nfc().eq(class.chars())) {
            class.clone_from(declared);
        }
        if !config.classes.contains_key(class)
            && let Some(other) = config.classes.keys().find(|other| folded(other) == folded(class))
        {
            return Err(Failure::Input(format!(
                "the trace's class {} looks like {} but is spelt differently; spell them alike, \
                 or declare both in the settings",
                quoted(class),
                quoted(other)
            )));
        }
        config.classes.entry(class.clone()).or_default();
    }
    config.validate().map_err(|error| Failure::Input(format!("with the trace's classes, {error}")))?;
    Ok(config)
}
