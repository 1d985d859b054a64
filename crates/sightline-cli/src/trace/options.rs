//! The flags that say how to read a trace.

use clap::{Args, ValueEnum};

use super::columns::Columns;
use super::unit::{Quantity, Unit};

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

    /// Unit of the times: s, ms, us, ns, minutes, h, days or a number of seconds [default: the header's, or s]
    #[arg(long, value_name = "UNIT", value_parser = size(Quantity::Time), conflicts_with = "fps")]
    pub(super) time_unit: Option<f64>,

    /// Unit of the positions: m, cm, mm, ft, yd or a number of metres [default: the header's, or m]
    #[arg(long, value_parser = size(Quantity::Length), allow_negative_numbers = true)]
    pub(super) unit: Option<f64>,

    /// Unit of the yaw: rad, deg or a number of radians [default: the header's, or rad]
    #[arg(long, value_name = "UNIT", value_parser = size(Quantity::Angle))]
    pub(super) yaw_unit: Option<f64>,

    /// The axis that points up [default: y]
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    pub(super) up: Option<Up>,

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
    let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or("expected a number above 0")
}

fn size(quantity: Quantity) -> impl Fn(&str) -> Result<f64, &'static str> + Clone {
    move |text| match Unit::named(text) {
        Some(Unit(named, size)) if named == quantity => Ok(size),
        _ => positive(text).or(Err("expected a unit that --help lists, or a number above 0")),
    }
}
