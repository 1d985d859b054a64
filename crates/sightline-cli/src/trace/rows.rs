//! Reads the lines of a table as rows, passing over those that hold no data.

use std::f64::consts::TAU;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use glam::DVec3;
use indexmap::IndexSet;
use sightline::WORLD_EXTENT;
use unicode_normalization::UnicodeNormalization;

use super::columns::Role;
use super::fields::Fields;
use super::layout::{Layout, comment};
use super::number::DecimalMarks;
use super::scales::{Axis, Scales};
use super::table::{Row, Table};
use super::time::{Form, Stamp};
use super::timeline::Timeline;
use super::{FileError, TraceOptions, folded, limits};
use crate::excerpt::quoted;
use crate::lines::{Line, Lines};

/// Radians stay within a turn of 0, or a turn and a half where an offset was added.
const LARGEST_LIKELY_RADIANS: f64 = 10.0;

pub(super) fn read(
    lines: &mut Lines,
    layout: &mut Layout,
    options: &TraceOptions,
) -> Result<Table, FileError> {
    let mut fields = Fields::new(layout.delimiter);
    let mut line = Line::default();
    let mut found = next_record(lines, layout, &mut line, &mut fields)?;
    if found && layout.adopt_units(&fields, &line) {
        found = next_record(lines, layout, &mut line, &mut fields)?;
    }
    if !found {
        return Err(FileError::at(&layout.start, "the trace has a header but no rows"));
    }
    let form = Stamp::parse(fields.get(layout.columns.time().unwrap_or_default())).ok().map(|it| it.form);
    if form == Some(Form::Clock) {
        let date = layout.ignored().find(|column| layout.headings[*column].text.eq_ignore_ascii_case("date"));
        layout.date = date;
    }
    let scales = Scales::new(layout, form, options).map_err(|cause| FileError::at(&layout.start, cause))?;
    let mut reader = RowReader {
        layout,
        ignored: layout.ignored().collect(),
        timeline: Timeline::new(scales.seconds),
        scales,
        marks: DecimalMarks::default(),
        ids: IndexSet::new(),
        classes: IndexSet::new(),
        teams: IndexSet::new(),
    };
    let mut rows = Vec::new();
    while found {
        rows.push(reader.row(&fields, &line).map_err(|cause| FileError::at(&line, cause))?);
        found = next_record(lines, layout, &mut line, &mut fields)?;
    }
    let RowReader { marks, timeline, ids, classes, teams, scales, .. } = reader;
    marks.check(layout.delimiter)?;
    let start = timeline.finish(&mut rows)?;
    rows.reverse();
    rows.sort_by_key(|row| (row.entity, row.micros()));
    Ok(Table { rows, ids, classes, teams, scales, start })
}

/// Moves `line` and `fields` on to the next line that should be a row, if there is one.
fn next_record(
    lines: &mut Lines,
    layout: &Layout,
    line: &mut Line,
    fields: &mut Fields,
) -> Result<bool, FileError> {
    while lines.read(line)? {
        let closed = fields.split(&line.text);
        if comment(&line.text).is_some() && !layout.is_row_despite_marker(fields, line) {
            continue;
        }
        if !closed {
            read_to_closing_quote(lines, line, fields)?;
        }
        if fields.width() > 0 && !layout.repeats_preamble(fields, line) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Extends `line`, which ends inside a quoted field, to the end of its row.
fn read_to_closing_quote(lines: &mut Lines, line: &mut Line, fields: &mut Fields) -> Result<(), FileError> {
    let mut next = Line::default();
    for _ in 0..limits::LINES_IN_A_ROW {
        if line.text.len() > crate::lines::LINE_BYTES || !lines.read(&mut next)? {
            break;
        }
        line.text.extend(["\n", &next.text]);
        if next.text.contains('"') && fields.split(&line.text) {
            return Ok(());
        }
    }
    let limit = limits::LINES_IN_A_ROW;
    Err(FileError::at(line, format!("a quotation mark is not closed within the limit of {limit} lines")))
}

struct RowReader<'a> {
    layout: &'a Layout,
    scales: Scales,
    timeline: Timeline,
    ignored: Vec<usize>,
    marks: DecimalMarks,
    ids: IndexSet<String>,
    classes: IndexSet<String>,
    teams: IndexSet<String>,
}

impl RowReader<'_> {
    fn row(&mut self, fields: &Fields, line: &Line) -> Result<Row, String> {
        let Self { layout, scales, timeline, ignored, marks, ids, classes, teams } = self;
        let cells = Cells::new(layout, fields)?;
        let filled = |role| layout.columns.of(role).filter(|column| !fields.get(*column).is_empty());

        let column = layout.columns.time().unwrap_or_default();
        let mut time = cells.read(column, Stamp::parse)?;
        match (time.form, layout.date) {
            (Form::Number, _) => marks.observe(fields.get(column), line),
            (Form::Clock, Some(date)) => time = cells.read(date, |date| timeline.date(time, date))?,
            _ => {}
        }
        cells.read(column, |_| timeline.check(time, line.number))?;
        let entity =
            cells.read(layout.columns.of(Role::Id).unwrap_or_default(), |id| index(ids, id, limits::IDS))?;
        let class = |name: &str| index(classes, &name.nfc().collect::<String>(), limits::CLASSES);
        let class = filled(Role::Class).map(|column| cells.read(column, class));
        let team =
            filled(Role::Team).map(|column| cells.read(column, |name| team(teams, name))).transpose()?;
        let mut position = DVec3::ZERO;
        for (axis, source) in scales.axes.into_iter().enumerate() {
            let Some(Axis { column, metres }) = source else { continue };
            position[axis] =
                cells.read(column, |text| match marks.read(text, line)? * metres.unwrap_or(1.0) {
                    metres if metres.abs() <= WORLD_EXTENT => Ok(metres),
                    _ => Err("is beyond the limit of 10,000 km from the origin; is --unit right?"),
                })?;
        }
        let radians = |text: &str| match (marks.read(text, line)?, scales.radians) {
            (yaw, None) if yaw.abs() > LARGEST_LIKELY_RADIANS => {
                Err("looks like degrees, not radians; pass --yaw-unit deg, or --yaw-unit rad")
            }
            (yaw, unit) => Ok((yaw.rem_euclid(TAU / unit.unwrap_or(1.0)) * unit.unwrap_or(1.0)) as f32),
        };
        let yaw = filled(Role::Yaw).map(|column| cells.read(column, radians)).transpose()?;
        let mut rest = DefaultHasher::new();
        ignored.iter().take(fields.width()).for_each(|column| fields.get(*column).hash(&mut rest));
        let (class, rest) = (class.transpose()?.map(|class| class as u8), rest.finish() as u16);
        Ok(Row { time: time.value, position, yaw, entity, class, team, rest })
    }
}

/// The fields of a row, under their headings.
struct Cells<'a>(&'a Layout, &'a Fields);

impl<'a> Cells<'a> {
    /// Refuses a row whose fields may have slid into the wrong columns.
    fn new(layout: &'a Layout, fields: &'a Fields) -> Result<Self, String> {
        let (width, expected) = (fields.width(), layout.headings.len());
        let hint = match layout.delimiter {
            b' ' if expected > 0 && width != expected => {
                "; a field can't be empty, and needs quotes if it has spaces"
            }
            _ if expected == 0 || width <= expected => return Ok(Self(layout, fields)),
            b',' => "; a field with a comma in it, decimal or not, needs quotes",
            _ => "",
        };
        Err(format!("the row has {width} fields, but the header has {expected}{hint}"))
    }

    /// What `parse` makes of the cell in `column`. Its error ends the sentence "…, which".
    fn read<T, E: Display>(
        &self,
        column: usize,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, String> {
        let (label, axes) = (|| self.0.label(column), || self.0.columns.axes());
        match self.1.record.get(column) {
            None => Err(format!("the row ends before column {}", label())),
            Some("") if axes().count() == 3 && axes().any(|axis| axis == column) => Err(format!(
                "column {} is empty; to read only the ground plane, name two coordinates with --columns",
                label()
            )),
            Some("") => Err(format!("column {} is empty", label())),
            Some(text) => {
                parse(text).map_err(|why| format!("column {} holds {}, which {why}", label(), quoted(text)))
            }
        }
    }
}

/// A spreadsheet may write team 1 as 1.0, and a person "red" as "Red".
fn team(teams: &mut IndexSet<String>, name: &str) -> Result<u16, String> {
    let name = match name.replace(',', ".").parse::<f64>() {
        Ok(number) if number == 0.0 || number.is_nan() => return Ok(0),
        Ok(number) if number.abs() < 1e15 => number.to_string(),
        _ => folded(name),
    };
    Ok(index(teams, &name, limits::TEAMS)? as u16 + 1)
}

/// Numbers distinct texts in the order met.
fn index(names: &mut IndexSet<String>, name: &str, limit: limits::Names) -> Result<u32, String> {
    let limits::Names { most, plural, bytes } = limit;
    match names.get_index_of(name) {
        Some(index) => Ok(index as u32),
        None if name.len() > bytes => Err(format!("is longer than the limit of {bytes} bytes")),
        None if names.len() == most => {
            Err(format!("is past the limit of {most} {plural}; is --columns needed?"))
        }
        None => Ok(names.insert_full(name.to_owned()).0 as u32),
    }
}
