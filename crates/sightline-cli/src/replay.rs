//! `sightline replay`: plays a trace through a server and one client per viewer, and measures them.

mod args;
mod connection;
mod crowd;
mod drawn;
mod explain;
mod figures;
mod frames;
mod map;
mod meter;
mod seen;
mod simulation;
mod traffic;
mod views;

use serde::Serialize;
use sightline::Config;
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::args::ReplayArgs;
use self::drawn::DrawnWriter;
use self::explain::{Answer, Query};
use self::figures::Figures;
use self::map::MapRecorder;
use self::seen::SeenWriter;
use self::simulation::Simulation;
use crate::config::commented_toml;
use crate::excerpt::quoted;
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
    let [seen_file, drawn_file, report_file] = create_outputs(args)?;
    let name = trace::name(&args.trace);
    let (mut trace, summary) =
        trace::read(&args.trace, &args.reading).map_err(|error| Failure::Input(error.describe(&name)))?;
    terminal::note(&format!("Read {name}:\n{summary}"));
    let config = with_classes_of(&mut trace, config)?;
    let (viewers, tick_rate) = (args.viewers.min(trace.tracks.len()), config.tick_rate);

    let follow = || MapRecorder::new(&trace, &config, viewers, args.report_viewer.as_deref());
    let query = |question| Query::new(question, &trace, tick_rate, viewers);
    let mut observers = Observers {
        seen: seen_file.map(|file| SeenWriter::new(file, args.seen_every, &trace)).transpose()?,
        drawn: drawn_file.map(|file| DrawnWriter::new(file, &args.drawn, &trace)).transpose()?,
        map: report_file.is_some().then(follow).transpose()?,
        query: args.explain.as_ref().map(query).transpose()?,
        answer: None,
    };
    let mut simulation = Simulation::new(&trace, config.clone(), viewers, &args.link)?;
    let ticks = trace.ticks(tick_rate);
    for tick in terminal::progress("Replaying", ticks).wrap_iter(0..ticks) {
        simulation.play(tick)?;
        observers.observe(tick, &mut simulation)?;
        simulation.end_tick()?;
    }

    let (figures, periods) = simulation.into_meter().finish(trace.tracks.len(), viewers);
    let conditions = format!("{} at {tick_rate} Hz, over {}", figures.extent(), args.link);
    observers.seen.map_or(Ok(()), SeenWriter::commit)?;
    observers.drawn.map_or(Ok(()), DrawnWriter::commit)?;
    if let Some(file) = report_file {
        let report = Report {
            trace: name.rsplit(std::path::is_separator).next().unwrap_or(&name),
            conditions: &conditions,
            figures: figures.in_words(),
            periods,
            map: observers.map.and_then(MapRecorder::finish),
            settings: commented_toml(&config),
        };
        report.save(file)?;
    }
    print_outcome(args, &format!("{name}: {conditions}"), &Outcome { figures, explain: observers.answer })
}

/// What watches the replay, each only if its flag was given.
struct Observers<'a> {
    seen: Option<SeenWriter<'a>>,
    drawn: Option<DrawnWriter<'a>>,
    map: Option<MapRecorder<'a>>,
    query: Option<Query<'a>>,
    answer: Option<Answer<'a>>,
}

impl Observers<'_> {
    fn observe(&mut self, tick: u64, simulation: &mut Simulation) -> Result<(), Failure> {
        if let Some(map) = &mut self.map {
            map.observe(tick, simulation);
        }
        if let (Some(query), None) = (&self.query, &self.answer) {
            self.answer = query.answer(tick, simulation)?;
        }
        self.seen.as_mut().map_or(Ok(()), |seen| seen.observe(tick, simulation))?;
        // This takes the clients past the tick, so it comes last.
        self.drawn.as_mut().map_or(Ok(()), |drawn| drawn.observe(simulation))
    }
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct Outcome<'a> {
    #[serde(flatten)]
    figures: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<Answer<'a>>,
}

fn print_outcome(args: &ReplayArgs, heading: &str, outcome: &Outcome) -> Result<(), Failure> {
    if args.json {
        return terminal::print_json(&serde_json::json!(outcome));
    }
    let sentence = outcome.explain.as_ref().map_or("", |answer| &answer.sentence);
    terminal::print(&format!("{heading}\n\n{}\n{sentence}", terminal::table(&outcome.figures.in_words())))?;
    if let Some(path) = &args.report {
        terminal::note(&format!("\nOpen {} in a browser to watch.", path.display()));
    }
    Ok(())
}

/// The files for `--seen`, `--drawn` and `--report`, none of which may replace an input or another.
fn create_outputs(args: &ReplayArgs) -> Result<[Option<OutputFile>; 3], Failure> {
    let mut taken: Vec<_> = [Some(args.trace.as_path()), args.config.file()].into_iter().flatten().collect();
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
    let folded = |name: &str| name.nfkc().collect::<String>().trim_end_matches('.').to_lowercase();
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
