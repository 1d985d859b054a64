//! `--explain`: why one viewer sees one entity at one time, or doesn't.

use std::str::FromStr;

use serde::Serialize;
use serde_json::json;

use super::crowd::{self, find_viewer};
use super::simulation::Simulation;
use crate::excerpt::quoted;
use crate::failure::Failure;
use crate::trace::Trace;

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
pub(super) struct Query<'a> {
    trace: &'a Trace,
    tick_rate: u32,
    tick: u64,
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

impl<'a> Query<'a> {
    pub(super) fn new(
        question: &Question,
        trace: &'a Trace,
        tick_rate: u32,
        viewers: usize,
    ) -> Result<Self, Failure> {
        let refuse = |cause: String| Failure::Input(format!("--explain: {cause}"));
        let viewer = find_viewer(trace, viewers, &question.viewer).map_err(refuse)?;
        let subject = trace.find(&question.id).map_err(refuse)?;
        if question.time > trace.duration {
            let (time, end) = (question.time, trace.duration);
            return Err(refuse(format!("{time:?} s is after the trace's end, at {end} s")));
        }
        let nearest = (question.time * f64::from(tick_rate)).round() as u64;
        Ok(Self { trace, tick_rate, tick: nearest.min(trace.ticks(tick_rate) - 1), viewer, subject })
    }

    /// Asks `simulation`, if `tick` is the one in question.
    pub(super) fn answer(&self, tick: u64, simulation: &Simulation) -> Result<Option<Answer<'a>>, Failure> {
        if tick != self.tick {
            return Ok(None);
        }
        let [viewer, id] = [self.viewer, self.subject].map(|track| self.trace.tracks[track].id.as_str());
        let absent =
            |track, rule| (self.absence(track), json!({ "tier": "unseen", "reason": { "rule": rule } }));
        let (sentence, facts) = match (simulation.connection(self.viewer), simulation.spawned(self.subject)) {
            (None, _) => absent(self.viewer, "viewer_absent"),
            (_, None) => absent(self.subject, "absent"),
            (Some(connection), Some(spawned)) => {
                let explanation = simulation.server().explain(connection.viewer, spawned.entity);
                let explanation = explanation.map_err(|error| Failure::Run(format!("--explain: {error}")))?;
                (explanation.sentence(&quoted(viewer), &quoted(id)), json!(explanation))
            }
        };
        let sentence = format!("At {}, {sentence}", self.seconds(self.tick));
        Ok(Some(Answer { viewer, id, t: simulation.time_of(tick), sentence, facts }))
    }

    /// Says that `track` is not in the world, and when it is.
    fn absence(&self, track: usize) -> String {
        let lifetimes =
            || crowd::lifetimes(self.trace, self.tick_rate).filter(|lifetime| lifetime.track == track);
        let left = lifetimes().map(|lifetime| lifetime.ticks.end - 1).filter(|last| *last < self.tick).max();
        let comes = lifetimes().map(|lifetime| lifetime.ticks.start).find(|first| *first > self.tick);
        let when = match (left.map(|tick| self.seconds(tick)), comes.map(|tick| self.seconds(tick))) {
            (Some(left), Some(comes)) => {
                format!("its track has a gap from {left} to {comes}, which a longer --gap would bridge")
            }
            (Some(left), None) => format!("it was last there at {left}"),
            (None, Some(comes)) => format!("it appears at {comes}"),
            (None, None) => "its samples span no tick".to_owned(),
        };
        format!("{} is not in the world: {when}.", quoted(&self.trace.tracks[track].id))
    }

    fn seconds(&self, tick: u64) -> String {
        format!("{} s", (tick as f64 * 1e3 / f64::from(self.tick_rate)).round() / 1e3)
    }
}
