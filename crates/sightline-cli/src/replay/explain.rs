//! `--explain`: why one viewer sees one entity at one time, or doesn't.

use std::str::FromStr;

use serde::Serialize;
use serde_json::json;

use super::population;
use super::simulation::Simulation;
use crate::excerpt::quoted;
use crate::failure::Failure;

/// The value of `--explain`.
#[derive(Clone)]
pub(super) struct Question {
    viewer: String,
    id: String,
    time: f64,
}

impl FromStr for Question {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).trim(csv::Trim::All).from_reader(text.as_bytes());
        let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
        let [viewer, id, time] = record.iter().collect::<Vec<_>>()[..] else {
            return Err("expected VIEWER,ID,TIME, with an id in double quotes if it has a comma");
        };
        let time = time.parse().ok().filter(|time| *time >= 0.0);
        let time = time.ok_or("TIME must be seconds from the earliest sample")?;
        Ok(Self { viewer: viewer.to_owned(), id: id.to_owned(), time })
    }
}

/// A question whose ids and time have been found in the trace.
pub(super) struct Query {
    pub(super) tick: u64,
    /// Both are tracks.
    viewer: usize,
    subject: usize,
}

/// The `explain` key of `--json`.
#[derive(Serialize)]
pub(super) struct Answer<'a> {
    viewer: &'a str,
    id: &'a str,
    t: f64,
    pub(super) sentence: String,
    #[serde(flatten)]
    facts: serde_json::Value,
}

impl Query {
    pub(super) fn new(question: &Question, simulation: &Simulation) -> Result<Self, Failure> {
        let Simulation { trace, tick_rate, .. } = *simulation;
        let refuse = |cause: String| Failure::Input(format!("--explain: {cause}"));
        let viewer = simulation.find_viewer(&question.viewer).map_err(refuse)?;
        let subject = trace.find(&question.id).map_err(refuse)?;
        if question.time > trace.duration {
            let (time, end) = (question.time, trace.duration);
            return Err(refuse(format!("{time:?} s is after the trace's end, at {end} s")));
        }
        let nearest = (question.time * f64::from(tick_rate)).round() as u64;
        Ok(Self { tick: nearest.min(trace.ticks(tick_rate) - 1), viewer, subject })
    }

    /// Asks `simulation`, which has just played the tick in question.
    pub(super) fn answer<'a>(&self, simulation: &Simulation<'a>) -> Result<Answer<'a>, Failure> {
        let [viewer, id] = [self.viewer, self.subject].map(|track| &*simulation.trace.tracks[track].id);
        let absent = |track, rule| {
            (absence(simulation, track), json!({ "tier": "unseen", "reason": { "rule": rule } }))
        };
        let (sentence, facts) = match (simulation.connection(self.viewer), simulation.spawned(self.subject)) {
            (None, _) => absent(self.viewer, "viewer_absent"),
            (_, None) => absent(self.subject, "absent"),
            (Some(connection), Some(spawned)) => {
                let explanation = simulation.server.explain(connection.viewer, spawned.entity);
                let explanation = explanation.map_err(|error| Failure::Run(format!("--explain: {error}")))?;
                (explanation.sentence(&quoted(viewer), &quoted(id)), json!(explanation))
            }
        };
        let sentence = format!("At {}, {sentence}", seconds(self.tick, simulation.tick_rate));
        Ok(Answer { viewer, id, t: simulation.time(), sentence, facts })
    }
}

/// Says that `track` is not in the world, and when it is.
fn absence(simulation: &Simulation, track: usize) -> String {
    let Simulation { trace, tick_rate, tick: now, .. } = *simulation;
    let lifetimes = || population::lifetimes(trace, tick_rate).filter(|lifetime| lifetime.track == track);
    let left = lifetimes().map(|lifetime| lifetime.ticks.end - 1).filter(|last| *last < now).max();
    let comes = lifetimes().map(|lifetime| lifetime.ticks.start).find(|first| *first > now);
    let when = match (left.map(|tick| seconds(tick, tick_rate)), comes.map(|tick| seconds(tick, tick_rate))) {
        (Some(left), Some(comes)) => {
            format!("its track has a gap from {left} to {comes}, which a longer --gap would bridge")
        }
        (Some(left), None) => format!("it was last there at {left}"),
        (None, Some(comes)) => format!("it appears at {comes}"),
        (None, None) => "its samples span no tick".to_owned(),
    };
    format!("{} is not in the world: {when}.", quoted(&trace.tracks[track].id))
}

fn seconds(tick: u64, tick_rate: u32) -> String {
    format!("{} s", (tick as f64 * 1e3 / f64::from(tick_rate)).round() / 1e3)
}
