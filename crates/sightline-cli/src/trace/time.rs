//! Reads times as numbers, clock times and date-times.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

use super::number;

const NO_TIME: &str =
    "is not a time: expected a number, HH:MM:SS or an ISO date-time like 2024-01-31T09:30:00";

/// A time as the file gives it: a number, or else seconds. An `f64` holds a date to under a microsecond.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub(super) value: f64,
    pub(super) form: Form,
}

/// How a time is written. Times of different forms have no common zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Number,
    Clock,
    LocalDateTime,
    ZonedDateTime,
}

impl Form {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Clock => "a clock time",
            Self::LocalDateTime => "a date-time without a zone",
            Self::ZonedDateTime => "a date-time with a zone",
        }
    }
}

impl Stamp {
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let stamp = |form, time: SignedDuration| Ok(Self { value: time.as_secs_f64(), form });
        if let Some(value) = number::parse(text) {
            return Ok(Self { value, form: Form::Number });
        }
        // Two parts are refused, as they may be hours or minutes.
        if text.matches(':').count() == 2
            && let Ok(clock) = text.parse()
        {
            return stamp(Form::Clock, clock);
        }
        // ISO 8601, and its usual variations: a space for the `T`, `2024/01/31`, and a zone after a space.
        let text = text.replace('/', "-").replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
        if let Ok(zoned) = text.parse::<Timestamp>() {
            return stamp(Form::ZonedDateTime, zoned.as_duration());
        }
        let local = text.parse::<DateTime>().or(Err(NO_TIME))?;
        stamp(Form::LocalDateTime, local.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)))
    }
}
