//! The flags of `sightline replay`.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use sightline::sim::Conditions;

use super::explain::Question;
use crate::config::ConfigArgs;
use crate::trace::TraceOptions;

const LONGEST_DELAY_MS: f64 = 60_000.0;
const HIGHEST_DRAWN_RATE: f64 = 100_000.0;

#[derive(Args)]
#[command(after_help = "Examples:
  sightline replay samples/market-town.csv --report report.html
  sightline replay crowd.csv --set interest.radius=50 --loss 0.1 --latency-ms 80 --json
  sightline replay match.csv --walls level.glb --latency-ms 40 --report report.html
  sightline replay tracks.txt --columns frame,id,x,y --fps 25 --unit cm")]
pub(crate) struct ReplayArgs {
    /// A table of time, id and position, such as CSV with the header t,id,x,y,z; - is standard input
    pub(super) trace: PathBuf,

    /// Make every entity a viewer's pawn, or only the first N to appear
    #[arg(long, value_name = "all|N", default_value = "all", value_parser = viewers, allow_negative_numbers = true)]
    pub(super) viewers: usize,

    /// The level, as OBJ or glTF in the trace's coordinates. A viewer is sent nothing of those that it covers
    #[arg(long, value_name = "FILE")]
    pub(super) walls: Option<PathBuf>,

    /// Print the results as one JSON object
    #[arg(long)]
    pub(super) json: bool,

    /// Write a page with charts over time and a map of what one viewer sees
    #[arg(long, value_name = "FILE.html")]
    pub(super) report: Option<PathBuf>,

    /// The viewer on the report's map [default: the one that exists longest]
    #[arg(long, value_name = "ID", requires = "report", allow_negative_numbers = true)]
    pub(super) report_viewer: Option<String>,

    /// Write what the clients decoded, as t,viewer,id,tier,x,y,z
    #[arg(long, value_name = "FILE.csv")]
    pub(super) seen: Option<PathBuf>,

    /// Ticks between the views that --seen writes
    #[arg(long, value_name = "TICKS", default_value = "15", value_parser = count, allow_negative_numbers = true)]
    pub(super) seen_every: u64,

    #[command(flatten)]
    pub(super) drawn: DrawnArgs,

    /// Say why VIEWER sees the entity ID, or doesn't, TIME seconds after the earliest sample
    #[arg(long, value_name = "VIEWER,ID,TIME", allow_hyphen_values = true)]
    pub(super) explain: Option<Question>,

    #[command(flatten)]
    pub(super) reading: TraceOptions,

    #[command(flatten)]
    pub(super) link: LinkArgs,

    #[command(flatten)]
    pub(super) config: ConfigArgs,
}

#[derive(Args)]
pub(super) struct DrawnArgs {
    /// Write what the clients draw, as t,viewer,id,tier,x,y,z,yaw,render_time
    #[arg(id = "drawn", long, value_name = "FILE.csv")]
    pub(super) file: Option<PathBuf>,

    /// Frames a second that --drawn writes
    #[arg(long, value_name = "HZ", default_value = "10", value_parser = rate, allow_negative_numbers = true)]
    pub(super) drawn_rate: f64,

    /// The time of the first frame that --drawn writes
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = time, allow_negative_numbers = true)]
    pub(super) drawn_from: f64,
}

#[derive(Args)]
#[command(next_help_heading = "The link, in each direction")]
pub(super) struct LinkArgs {
    /// The share of transmissions that are lost, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share, allow_negative_numbers = true)]
    loss: f64,

    /// How long each transmission takes
    #[arg(long, value_name = "MS", default_value = "0", value_parser = delay, allow_negative_numbers = true)]
    latency_ms: f64,

    /// Each transmission takes up to this much longer
    #[arg(long, value_name = "MS", default_value = "0", value_parser = delay, allow_negative_numbers = true)]
    jitter_ms: f64,

    /// Decides what is lost and delayed
    #[arg(long, value_name = "N", default_value = "0", allow_negative_numbers = true)]
    pub(super) seed: u64,
}

impl LinkArgs {
    pub(super) fn conditions(&self) -> Conditions {
        let [latency, jitter] = [self.latency_ms, self.jitter_ms].map(|ms| Duration::from_secs_f64(ms / 1e3));
        Conditions::default().loss(self.loss).latency(latency).jitter(jitter)
    }
}

impl fmt::Display for LinkArgs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.conditions() == Conditions::default() {
            return f.write_str("a perfect link");
        }
        let Self { loss, latency_ms, jitter_ms, seed } = self;
        let percent = (loss * 100.0) as f32;
        write!(
            f,
            "a link with {percent}% loss, {latency_ms} ms latency and {jitter_ms} ms jitter (seed {seed})"
        )
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("expected a whole number above 0")
}

fn viewers(text: &str) -> Result<usize, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(usize::MAX);
    }
    text.parse().ok().filter(|count| *count > 0).ok_or("expected all, or a whole number above 0")
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| *rate > 0.0 && *rate <= HIGHEST_DRAWN_RATE);
    rate.ok_or(format!("expected a number above 0, up to the limit of {HIGHEST_DRAWN_RATE}"))
}

fn time(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|time| (0.0..f64::INFINITY).contains(time)).ok_or("expected seconds, from 0")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected 0 to 1, so 0.1 for 10%")
}

fn delay(text: &str) -> Result<f64, String> {
    let ms = text.parse().ok().filter(|ms| (0.0..=LONGEST_DELAY_MS).contains(ms));
    ms.ok_or(format!("expected milliseconds, from 0 to the limit of {LONGEST_DELAY_MS}"))
}
