//! Puts the times of a trace on one axis, which starts at the earliest.

use super::scales::TimeScale;
use super::time::{BILLION, Form, Stamp};
use super::{TraceError, limits};

/// As seconds since 1970 this is the year 5138, while in milliseconds it is 1973.
const TOO_LATE_FOR_SECONDS: i128 = 100_000_000_000 * BILLION;
const HALF_A_DAY_MICROS: i64 = 12 * 3600 * 1_000_000;

pub(super) struct Timeline {
    scale: TimeScale,
    billionths: Vec<i128>,
    /// The earliest and the latest time so far.
    ends: Option<[Mark; 2]>,
}

#[derive(Clone, Copy)]
struct Mark {
    stamp: Stamp,
    line: u64,
}

impl Timeline {
    pub(super) fn new(scale: TimeScale) -> Self {
        Self { scale, billionths: Vec::new(), ends: None }
    }

    /// Adds the time of the next row, or gives the end of the sentence "…, which" to say why it can't be.
    pub(super) fn push(&mut self, stamp: Stamp, line: u64) -> Result<(), String> {
        self.check_scale(stamp)?;
        let mark = Mark { stamp, line };
        let [earliest, latest] = self.ends.unwrap_or([mark; 2]);
        if stamp.form != earliest.stamp.form {
            let (form, other) = (stamp.form.name(), earliest.stamp.form.name());
            return Err(format!("is {form}, while line {} has {other}", earliest.line));
        }
        for end in [earliest, latest] {
            let days = self.seconds(stamp.billionths - end.stamp.billionths, stamp.form).abs() / 86_400.0;
            if days > limits::DURATION_DAYS {
                return Err(format!(
                    "is further from the time on line {} than the duration limit of {} days; \
                     if times are frames or milliseconds, pass --fps",
                    end.line,
                    limits::DURATION_DAYS
                ));
            }
        }
        let key = |mark: &Mark| mark.stamp.billionths;
        self.ends =
            Some([std::cmp::min_by_key(earliest, mark, key), std::cmp::max_by_key(latest, mark, key)]);
        self.billionths.push(stamp.billionths);
        Ok(())
    }

    fn check_scale(&self, stamp: Stamp) -> Result<(), &'static str> {
        match (self.scale, stamp.form) {
            (TimeScale::Unknown, Form::Number) => {
                Err("is in an unknown unit; say how many make a second with --fps")
            }
            (TimeScale::Unstated, Form::Number) if stamp.billionths.abs() >= TOO_LATE_FOR_SECONDS => Err(
                "is past the limit of 1e11 seconds for a time or a duration; if times are milliseconds, pass --fps 1000",
            ),
            (TimeScale::Frames(_), form) if form != Form::Number => {
                Err("is not a frame number; leave out --fps")
            }
            _ => Ok(()),
        }
    }

    fn seconds(&self, billionths: i128, form: Form) -> f64 {
        let units = billionths as f64 / BILLION as f64;
        match (self.scale, form) {
            (TimeScale::Frames(fps), Form::Number) => units / fps,
            (TimeScale::Stated(seconds), Form::Number) => units * seconds,
            _ => units,
        }
    }

    /// Each row's microseconds from the earliest. Rounding to these undoes the error of the program that
    /// added an offset to the times.
    pub(super) fn into_micros(self) -> Result<Vec<i64>, TraceError> {
        let Some([earliest, latest]) = self.ends else { return Ok(Vec::new()) };
        let Stamp { billionths: zero, form } = earliest.stamp;
        let micros: Vec<i64> = self
            .billionths
            .iter()
            .map(|time| (self.seconds(time - zero, form) * 1e6).round() as i64)
            .collect();
        if form == Form::Clock {
            let mut sorted = micros.clone();
            sorted.sort_unstable();
            if sorted.windows(2).any(|pair| pair[1] - pair[0] > HALF_A_DAY_MICROS) {
                return Err(TraceError::of_file(format!(
                    "the clock times on line {} and line {} seem to lie either side of midnight; add their dates",
                    latest.line, earliest.line
                )));
            }
        }
        Ok(micros)
    }
}
