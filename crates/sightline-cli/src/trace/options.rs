//! The flags that say how to read a trace.

use clap::{Args, ValueEnum};

use super::columns::Columns;
use super::unit::Unit;

/// What a trace doesn't say about itself.
#[derive(Args)]
#[command(next_help_heading = "Reading the trace")]
pub(crate) struct TraceOptions {
    /// Name the columns by position (frame,id,x,y; _ skips one) or by header (t=Timestamp,id=Car,x=E,y=N)
    #[arg(long, value_name = "LIST")]
    pub(super) columns: Option<Columns>,

    /// Times are frames, at this many a second
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    pub(super) fps: Option<f64>,

    /// Unit of the positions: m, cm, mm, ft, yd or a number of metres [default: the header's, or m]
    #[arg(long, value_parser = metres, allow_negative_numbers = true)]
    pub(super) unit: Option<f64>,

    /// The axis that points up
    #[arg(long, value_name = "AXIS", default_value = "y", ignore_case = true)]
    pub(super) up: Up,

    /// An entity is absent between samples further apart than this [default: 2, or four usual sample
    /// periods if that is longer]
    #[arg(long, value_name = "SECONDS", value_parser = positive, allow_negative_numbers = true)]
    pub(super) gap: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Up {
    Y,
    Z,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_normal() && *number > 0.0)
        .ok_or("expected a number above 0")
}

fn metres(text: &str) -> Result<f64, &'static str> {
    match Unit::named(text) {
        Some(Unit::Length(metres)) => Ok(metres),
        _ => positive(text).or(Err("expected m, cm, mm, ft, yd or a number of metres above 0")),
    }
}
