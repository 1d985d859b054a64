//! Reads the lines of a table as rows, passing over those that hold no data.

use std::collections::HashMap;

use glam::DVec3;
use sightline::WORLD_EXTENT;

use super::columns::Role;
use super::dates::Dates;
use super::fields::{Delimiter, Fields};
use super::layout::{Layout, comment};
use super::lines::{Line, Lines};
use super::number::{self, DecimalMarks};
use super::scales::Scales;
use super::time::{Form, Stamp};
use super::timeline::Timeline;
use super::{TraceError, TraceOptions, limits};
use crate::excerpt::quoted;

/// A trace's rows in the file's order, with its ids and classes.
pub(super) struct Table {
    pub(super) rows: Vec<Row>,
    /// Each row's time from the earliest.
    pub(super) micros: Vec<i64>,
    pub(super) ids: Vec<String>,
    pub(super) classes: Vec<String>,
}

pub(super) struct Row {
    /// Metres, with y up.
    pub(super) position: DVec3,
    /// Radians.
    pub(super) yaw: Option<f32>,
    /// An index into [`Table::ids`].
    pub(super) entity: u32,
    /// An index into [`Table::classes`].
    pub(super) class: Option<u32>,
}

pub(super) fn read(
    lines: &mut Lines,
    mut layout: Layout,
    options: &TraceOptions,
) -> Result<Table, TraceError> {
    let mut fields = Fields::new(layout.delimiter);
    let mut line = Line::default();
    let mut found = next_record(lines, &layout, &mut line, &mut fields)?;
    if found && layout.adopt_units(&fields, &line) {
        found = next_record(lines, &layout, &mut line, &mut fields)?;
    }
    if !found {
        return Err(TraceError::at(&layout.start, "the trace has a header but no rows"));
    }
    let scales = Scales::new(&layout, options).map_err(|cause| TraceError::at(&layout.start, cause))?;
    let mut reader = RowReader {
        layout: &layout,
        timeline: Timeline::new(scales.seconds),
        dates: Dates::find(&layout, options),
        scales,
        marks: DecimalMarks::default(),
        ids: Names::new("entities", limits::ENTITIES, limits::ID_BYTES),
        classes: Names::new("classes", limits::CLASSES, limits::CLASS_NAME_BYTES),
    };
    let mut rows = Vec::new();
    while found {
        rows.push(reader.row(&fields, &line).map_err(|cause| TraceError::at(&line, cause))?);
        found = next_record(lines, &layout, &mut line, &mut fields)?;
    }
    reader.marks.check(layout.delimiter)?;
    let micros = reader.timeline.into_micros()?;
    Ok(Table { rows, micros, ids: reader.ids.into_list(), classes: reader.classes.into_list() })
}

/// Moves `line` and `fields` on to the next line that should be a row, if there is one.
fn next_record(
    lines: &mut Lines,
    layout: &Layout,
    line: &mut Line,
    fields: &mut Fields,
) -> Result<bool, TraceError> {
    while lines.read(line)? {
        let closed = fields.split(&line.text);
        if comment(&line.text).is_some() && !layout.is_row_despite_marker(fields, line) {
            continue;
        }
        if !closed {
            read_to_closing_quote(lines, line, fields)?;
        }
        if fields.width() > 0 && !layout.repeats_head(fields, line) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Extends `line`, which ends inside a quoted field, to the end of its row.
fn read_to_closing_quote(lines: &mut Lines, line: &mut Line, fields: &mut Fields) -> Result<(), TraceError> {
    let mut next = Line::default();
    for _ in 0..limits::LINES_IN_A_ROW {
        if line.text.len() > limits::LINE_BYTES || !lines.read(&mut next)? {
            break;
        }
        line.text.extend(["\n", &next.text]);
        if next.text.contains('"') && fields.split(&line.text) {
            return Ok(());
        }
    }
    let limit = limits::LINES_IN_A_ROW;
    Err(TraceError::at(line, format!("a quotation mark is not closed within the limit of {limit} lines")))
}

struct RowReader<'a> {
    layout: &'a Layout,
    scales: Scales,
    timeline: Timeline,
    dates: Option<Dates>,
    marks: DecimalMarks,
    ids: Names,
    classes: Names,
}

impl RowReader<'_> {
    fn row(&mut self, fields: &Fields, line: &Line) -> Result<Row, String> {
        self.check_width(fields)?;
        let places = self.layout.places;
        let filled = |role| places.of(role).filter(|column| !fields.get(*column).is_empty());

        self.push_time(fields, line)?;
        let id = places.of(Role::Id).unwrap_or_default();
        let entity = self.ids.index(self.cell(fields, id)?)?;
        let mut position = DVec3::ZERO;
        for (axis, source) in self.scales.axes.into_iter().enumerate() {
            let Some((column, metres)) = source else { continue };
            position[axis] = self.number(fields, column, line)? * metres;
            if position[axis].abs() > WORLD_EXTENT {
                let why = "is beyond the limit of 10,000 km from the origin; is --unit right?";
                return Err(self.bad_cell(fields, column, why));
            }
        }
        let yaw = filled(Role::Yaw).map(|column| self.number(fields, column, line)).transpose()?;
        let yaw = yaw.map(|yaw| (yaw * self.scales.radians).rem_euclid(std::f64::consts::TAU) as f32);
        let class = filled(Role::Class).map(|column| self.classes.index(fields.get(column))).transpose()?;
        Ok(Row { position, yaw, entity, class })
    }

    /// Refuses a row whose fields may have slid into the wrong columns.
    fn check_width(&self, fields: &Fields) -> Result<(), String> {
        let (width, expected) = (fields.width(), self.layout.headings.len());
        let hint = match self.layout.delimiter {
            _ if expected == 0 || width == expected => return Ok(()),
            Delimiter::Blanks => "; a field can't be empty, and needs quotes if it has spaces",
            _ if width < expected => return Ok(()),
            Delimiter::Comma => "; a field with a comma in it, decimal or not, needs quotes",
            _ => "",
        };
        Err(format!("the row has {width} fields, but the header has {expected}{hint}"))
    }

    fn push_time(&mut self, fields: &Fields, line: &Line) -> Result<(), String> {
        let column = self.layout.places.time().unwrap_or_default();
        let text = self.cell(fields, column)?;
        let Some(mut stamp) = Stamp::parse(text) else {
            let why =
                "is not a time: expected a number, HH:MM:SS or an ISO date-time like 2024-01-31T09:30:00";
            return Err(self.bad_cell(fields, column, why));
        };
        if stamp.form == Form::Number {
            self.marks.observe(text, line);
        }
        if let Some(dates) = &mut self.dates {
            let column = dates.column;
            stamp =
                dates.apply(fields.get(column), stamp).map_err(|why| self.bad_cell(fields, column, why))?;
        }
        self.timeline.push(stamp, line.number).map_err(|why| self.bad_cell(fields, column, &why))
    }

    fn number(&mut self, fields: &Fields, column: usize, line: &Line) -> Result<f64, String> {
        let text = self.cell(fields, column)?;
        let value = number::parse(text).ok_or_else(|| {
            let grouped = text.matches([',', '.']).count() > 1;
            let why =
                if grouped { "is not a number without thousands separators" } else { "is not a number" };
            self.bad_cell(fields, column, why)
        })?;
        self.marks.observe(text, line);
        Ok(value)
    }

    fn cell<'f>(&self, fields: &'f Fields, column: usize) -> Result<&'f str, String> {
        match fields.get(column) {
            "" if column >= fields.iter().count() => {
                Err(format!("the row ends before column {}", self.layout.label(column)))
            }
            "" if self.scales.axes[1].is_some() && self.layout.places.axes().any(|axis| axis == column) => {
                let label = self.layout.label(column);
                Err(format!(
                    "column {label} is empty; to read only the ground plane, name two coordinates with --columns"
                ))
            }
            "" => Err(format!("column {} is empty", self.layout.label(column))),
            text => Ok(text),
        }
    }

    fn bad_cell(&self, fields: &Fields, column: usize, why: &str) -> String {
        format!("column {} holds {}, which {why}", self.layout.label(column), quoted(fields.get(column)))
    }
}

/// Numbers distinct texts in the order met.
struct Names {
    indices: HashMap<String, u32>,
    plural: &'static str,
    limit: usize,
    /// The most bytes in one name.
    longest: usize,
}

impl Names {
    fn new(plural: &'static str, limit: usize, longest: usize) -> Self {
        Self { indices: HashMap::new(), plural, limit, longest }
    }

    fn index(&mut self, name: &str) -> Result<u32, String> {
        if let Some(index) = self.indices.get(name) {
            return Ok(*index);
        }
        if name.len() > self.longest {
            return Err(format!("{} is longer than the limit of {} bytes", quoted(name), self.longest));
        }
        if self.indices.len() == self.limit {
            return Err(format!("the trace has more than the limit of {} {}", self.limit, self.plural));
        }
        let index = self.indices.len() as u32;
        self.indices.insert(name.to_owned(), index);
        Ok(index)
    }

    fn into_list(self) -> Vec<String> {
        let mut names: Vec<(String, u32)> = self.indices.into_iter().collect();
        names.sort_unstable_by_key(|(_, index)| *index);
        names.into_iter().map(|(name, _)| name).collect()
    }
}
