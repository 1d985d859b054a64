//! A trace's rows, once they are read.

use glam::DVec3;
use indexmap::IndexSet;

use super::scales::Scales;
use super::time::Stamp;

pub(super) struct Table {
    /// By entity and time. Of two for one entity and time, the file's last comes first.
    pub(super) rows: Vec<Row>,
    pub(super) ids: IndexSet<String>,
    pub(super) classes: IndexSet<String>,
    pub(super) teams: IndexSet<String>,
    pub(super) scales: Scales,
    /// The earliest time, as it was written.
    pub(super) start: Stamp,
}

pub(super) struct Row {
    /// Seconds from the earliest, once all rows are read.
    pub(super) time: f64,
    /// Metres, with y up.
    pub(super) position: DVec3,
    /// Radians.
    pub(super) yaw: Option<f32>,
    /// An index into [`Table::ids`].
    pub(super) entity: u32,
    /// An index into [`Table::classes`].
    pub(super) class: Option<u8>,
    /// 0 for none, or one more than an index into [`Table::teams`].
    pub(super) team: Option<u16>,
    /// A hash of the ignored cells.
    pub(super) rest: u16,
}

impl Table {
    /// The rows of each entity.
    pub(super) fn entities(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.entity == b.entity)
    }

    /// The seconds from each row to the next of the same entity.
    pub(super) fn steps(&self) -> impl Iterator<Item = f64> {
        self.entities().flat_map(|rows| rows.windows(2)).map(|pair| (pair[1].time - pair[0].time).abs())
    }

    /// Keeps one row for each entity and time, and returns how many others there were.
    pub(super) fn drop_duplicates(&mut self) -> usize {
        let before = self.rows.len();
        self.rows.dedup_by_key(|row| (row.entity, row.micros()));
        before - self.rows.len()
    }
}

impl Row {
    /// Rounding to microseconds undoes the error of the program that added an offset to the times.
    pub(super) fn micros(&self) -> i64 {
        (self.time * 1e6).round() as i64
    }
}

/// The value that `share` of the others are below. Of two that are as near to that, it is the lower.
pub(super) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let index = (values.len().checked_sub(1)? as f64 * share - 0.5).ceil() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
