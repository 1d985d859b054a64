//! A `date` column beside one of clock times. To ignore it would lay the days on top of each other.

use jiff::civil::Date;

use super::TraceOptions;
use super::columns::{Columns, Role};
use super::layout::Layout;
use super::time::{Form, Stamp};

pub(super) struct Dates {
    pub(super) column: usize,
    /// The first that is not an ISO date. Its order of day and month doesn't matter while no other follows.
    unreadable: Option<String>,
}

impl Dates {
    /// There are none if `--columns` says where the time is.
    pub(super) fn find(layout: &Layout, options: &TraceOptions) -> Option<Self> {
        let is_time_named = match &options.columns {
            Some(Columns::ByHeader(named)) => named.iter().any(|(role, _)| *role == Role::Time),
            columns => columns.is_some(),
        };
        let column = layout.headings.iter().position(|heading| heading.text.eq_ignore_ascii_case("date"))?;
        (!is_time_named && layout.places.time() != Some(column)).then_some(Self { column, unreadable: None })
    }

    /// Puts a clock time on its date, or gives the end of the sentence "…, which" to say why it can't be.
    pub(super) fn apply(&mut self, date: &str, stamp: Stamp) -> Result<Stamp, &'static str> {
        if stamp.form != Form::Clock {
            return Ok(stamp);
        }
        if let Ok(day) = date.replace('/', "-").parse::<Date>() {
            let billionths = day.duration_since(Date::constant(1970, 1, 1)).as_nanos() + stamp.billionths;
            return Ok(Stamp { billionths, form: Form::LocalDateTime });
        }
        if self.unreadable.get_or_insert_with(|| date.to_owned()) != date {
            return Err("is a second date, and not an ISO one like 2024-01-31; \
                        to ignore the dates, name the time with --columns");
        }
        Ok(stamp)
    }
}
