//! Puts the times of a trace on one axis, which starts at the earliest.

use super::table::Row;
use super::time::{Form, Stamp};
use super::unit::DAY;
use super::{FileError, limits};

/// As seconds since 1970 this is the year 5138, while in milliseconds it is 1973.
const TOO_LATE_FOR_SECONDS: f64 = 1e11;

pub(super) struct Timeline {
    /// The size of the times' unit, if it is stated.
    seconds: Option<f64>,
    /// The earliest and the latest time so far.
    ends: Option<[End; 2]>,
    /// The first date that is not an ISO one. Its order of day and month doesn't matter while no other follows.
    unreadable_date: Option<String>,
}

#[derive(Clone, Copy)]
struct End {
    stamp: Stamp,
    line: u64,
}

impl Timeline {
    pub(super) fn new(seconds: Option<f64>) -> Self {
        Self { seconds, ends: None, unreadable_date: None }
    }

    /// Puts a clock time on its date.
    pub(super) fn date(&mut self, clock: Stamp, date: &str) -> Result<Stamp, &'static str> {
        match Stamp::parse(date) {
            Ok(Stamp { value, form: form @ Form::LocalDateTime }) => {
                Ok(Stamp { value: value - value.rem_euclid(DAY) + clock.value, form })
            }
            _ if self.unreadable_date.get_or_insert_with(|| date.to_owned()) == date => Ok(clock),
            _ => Err("is a second date, and not an ISO one like 2024-01-31"),
        }
    }

    /// Checks the time of the next row against those before it.
    pub(super) fn check(&mut self, stamp: Stamp, line: u64) -> Result<(), String> {
        if self.seconds.is_none() && stamp.value.abs() >= TOO_LATE_FOR_SECONDS {
            return Err(
                "is past the limit of 1e11 seconds; if times are milliseconds, pass --fps 1000".into()
            );
        }
        let ends = self.ends.get_or_insert([End { stamp, line }; 2]);
        for End { stamp: end, line: other } in *ends {
            if stamp.form != end.form {
                return Err(format!("is {}, while line {other} has {}", stamp.form.name(), end.form.name()));
            }
            if (stamp.value - end.value).abs() * self.seconds.unwrap_or(1.0) > limits::DURATION_DAYS * DAY {
                return Err(format!(
                    "is further from the time on line {other} than the duration limit of {} days; \
                     if times are frames or milliseconds, pass --fps",
                    limits::DURATION_DAYS
                ));
            }
        }
        if !(ends[0].stamp.value..=ends[1].stamp.value).contains(&stamp.value) {
            ends[usize::from(stamp.value > ends[1].stamp.value)] = End { stamp, line };
        }
        Ok(())
    }

    /// Makes each row's time the seconds from the earliest, and returns the earliest as it was written.
    pub(super) fn finish(self, rows: &mut [Row]) -> Result<Stamp, FileError> {
        let [End { stamp: earliest, line: first }, End { line: last, .. }] =
            self.ends.expect("a table has a row");
        for row in &mut *rows {
            row.time = (row.time - earliest.value) * self.seconds.unwrap_or(1.0);
            if self.seconds == Some(DAY) {
                // A spreadsheet keeps milliseconds, and the 15 digits of its serial dates miss them by a little.
                row.time = (row.time * 1e3).round() / 1e3;
            }
        }
        if earliest.form == Form::Clock {
            let mut times: Vec<f64> = rows.iter().map(|row| row.time).collect();
            times.sort_unstable_by(f64::total_cmp);
            if times.windows(2).any(|pair| pair[1] - pair[0] > DAY / 2.0) {
                return Err(FileError::of_file(format!(
                    "the clock times on line {last} and line {first} seem to lie either side of midnight; \
                     add their dates"
                )));
            }
        }
        Ok(earliest)
    }
}
