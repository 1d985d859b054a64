//! Finds where the table starts, what separates its fields and what its columns mean.

use std::collections::HashSet;

use super::columns::{ColumnMap, Columns, Role};
use super::fields::{DELIMITERS, Fields};
use super::header::{self, Heading};
use super::time::Stamp;
use super::unit::Unit;
use super::{FileError, TraceOptions, limits, number};
use crate::excerpt::quoted;
use crate::lines::{Line, Lines};

/// The shape of a trace's table.
pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) columns: ColumnMap,
    /// Empty if the table has no header.
    pub(super) headings: Vec<Heading>,
    /// The column that gives clock times their day.
    pub(super) date: Option<usize>,
    /// The header, or without one the first row.
    pub(super) start: Line,
    /// The lines above `start`, which come again where files were joined.
    preamble: HashSet<String>,
}

/// The text of a comment line after its marker. A Markdown code fence counts as a comment.
pub(super) fn comment(line: &str) -> Option<&str> {
    const SPREADSHEET_ERRORS: [&str; 7] = ["N/A", "DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!"];
    let text =
        ["#", "//", "%", "```"].into_iter().find_map(|marker| line.trim_start().strip_prefix(marker))?;
    // A row that starts with `#N/A` must be refused, not dropped.
    (!SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error))).then_some(text)
}

impl Layout {
    fn new(fields: &Fields, columns: ColumnMap, headings: Vec<Heading>, start: &Line) -> Self {
        let (delimiter, start) = (fields.delimiter, start.clone());
        Self { delimiter, columns, headings, date: None, start, preamble: HashSet::new() }
    }

    /// Looks at the first of `lines`, and leaves the next to be read at the start of the rows.
    pub(super) fn find(lines: &mut Lines, options: &TraceOptions) -> Result<Self, FileError> {
        let head = read_head(lines)?;
        let mut splitters = DELIMITERS.map(Fields::new);
        let (mut layout, first_row) = match &options.columns {
            Some(Columns::ByPosition(columns)) => by_position(&head, &mut splitters, *columns)?,
            Some(Columns::ByHeader(named)) => by_header(&head, &mut splitters, named, options)?,
            None => by_header(&head, &mut splitters, &[], options)?,
        };
        let fields = &mut Fields::new(layout.delimiter);
        let (above, rows) = head.split_at(first_row);
        // Sorting a file can leave rows above its header.
        let (early_rows, preamble): (Vec<&Line>, Vec<&Line>) =
            above.iter().partition(|line| fit(fields, line, &layout.columns) == Fit::Row);
        layout.preamble = preamble.into_iter().map(|line| line.text.clone()).collect();
        lines.put_back(early_rows.into_iter().chain(rows).cloned());
        Ok(layout)
    }

    /// What messages call `column`.
    pub(super) fn label(&self, column: usize) -> String {
        match self.headings.get(column) {
            Some(heading) if !heading.text.is_empty() => quoted(&heading.text),
            _ => (column + 1).to_string(),
        }
    }

    /// The columns that have a name and no meaning.
    pub(super) fn ignored(&self) -> impl Iterator<Item = usize> {
        let is_read =
            |column| self.date == Some(column) || self.columns.assigned().any(|(_, at)| at == column);
        (0..self.headings.len())
            .filter(move |column| !self.headings[*column].text.is_empty() && !is_read(*column))
    }

    /// Takes the columns' units from `line` if it is a row of units, and returns whether it is.
    pub(super) fn adopt_units(&mut self, fields: &Fields, line: &Line) -> bool {
        let is_unit = |axis| fields.get(axis) == "-" || Unit::named(fields.get(axis)).is_some();
        let has_time = self.columns.time().is_some_and(|time| Stamp::parse(fields.get(time)).is_ok());
        if self.headings.is_empty() || has_time || !self.columns.axes().all(is_unit) {
            return false;
        }
        for (heading, unit) in self.headings.iter_mut().zip(fields.record.iter()) {
            heading.unit = Unit::named(unit).or(heading.unit);
        }
        self.preamble.insert(line.text.clone());
        true
    }

    /// Whether a line is the header or a title over again.
    pub(super) fn repeats_preamble(&self, fields: &Fields, line: &Line) -> bool {
        let same =
            |(column, heading): (usize, &Heading)| fields.get(column).eq_ignore_ascii_case(&heading.text);
        let is_header = !self.headings.is_empty() && self.headings.iter().enumerate().all(same);
        is_header || self.preamble.contains(&line.text)
    }

    /// Whether what looks like a comment is a row that starts with an id like `#7`.
    pub(super) fn is_row_despite_marker(&self, fields: &mut Fields, line: &Line) -> bool {
        self.columns.of(Role::Id) == Some(0)
            && comment(&line.text).is_some_and(|rest| !rest.starts_with(char::is_whitespace))
            && fit(fields, line, &self.columns) == Fit::Row
    }
}

/// The first lines that are not empty.
fn read_head(lines: &mut Lines) -> Result<Vec<Line>, FileError> {
    let (mut head, mut bytes) = (Vec::new(), 0);
    let mut line = Line::default();
    while head.len() <= limits::TITLE_LINES && bytes <= limits::TITLE_BYTES && lines.read(&mut line)? {
        if !line.text.trim().is_empty() {
            bytes += line.text.len();
            head.push(line.clone());
        }
    }
    if head.is_empty() { Err(FileError::of_file("the trace is empty")) } else { Ok(head) }
}

/// The layout given by the first line that names the columns, and the index of the line after it.
fn by_header(
    head: &[Line],
    splitters: &mut [Fields],
    named: &[(Role, String)],
    options: &TraceOptions,
) -> Result<(Layout, usize), FileError> {
    // A header may be written as a comment, but a comment may also just talk about the columns.
    let plain = head.iter().enumerate().filter(|(_, line)| comment(&line.text).is_none());
    let commented = head.iter().enumerate().filter(|(_, line)| comment(&line.text).is_some());
    let names = if named.is_empty() { "names like t,id,x,y,z" } else { "the names in --columns" };
    let (lines, mib) = (limits::TITLE_LINES, limits::TITLE_BYTES >> 20);
    let no_header = format!(
        "found no header with {names} within the limit of {lines} lines or {mib} MiB; \
         name the columns by position, as in --columns t,id,x,y"
    );
    // The message is about the line with the most names that were recognised.
    let mut likeliest = (0, plain.clone().next().map_or(&head[0], |(_, line)| line), no_header);
    for (index, line) in plain.chain(commented.rev()) {
        for fields in &mut *splitters {
            let headings = headings(fields, line);
            match header::map_columns(&headings, named, options.fps.is_some()) {
                Ok(columns) => return Ok((Layout::new(fields, columns, headings, line), index + 1)),
                Err((recognised, cause)) if recognised > likeliest.0 => likeliest = (recognised, line, cause),
                Err(_) => {}
            }
        }
    }
    Err(FileError::at(likeliest.1, likeliest.2))
}

/// The layout given by the first line with numbers in `columns`, and the index of that line.
fn by_position(
    head: &[Line],
    splitters: &mut [Fields],
    columns: ColumnMap,
) -> Result<(Layout, usize), FileError> {
    for (index, line) in head.iter().enumerate().filter(|(_, line)| comment(&line.text).is_none()) {
        let fits = splitters.iter_mut().map(|fields| (fit(fields, line, &columns), fields));
        let Some((Fit::Row | Fit::FaultyRow, fields)) = fits.min_by_key(|(fit, _)| *fit) else { continue };
        let mut layout = Layout::new(fields, columns, Vec::new(), line);
        // The names are not needed, but they can reveal degrees or a unit, and improve messages.
        let width = fields.width();
        if let Some(above) = head[..index].last() {
            let headings = headings(fields, above);
            if fields.width() == width {
                (layout.headings, layout.start) = (headings, above.clone());
            }
        }
        return Ok((layout, index));
    }
    let line = head.iter().rfind(|line| comment(&line.text).is_none()).unwrap_or(&head[0]);
    Err(FileError::at(line, "found no row with a time and a position where --columns puts them"))
}

fn headings(fields: &mut Fields, line: &Line) -> Vec<Heading> {
    fields.split(comment(&line.text).unwrap_or(&line.text));
    fields.record.iter().map(Heading::new).collect()
}

/// How much a line looks like a row, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Row,
    /// Mostly numbers: to pass over it as a title would lose a row in silence.
    FaultyRow,
    Text,
}

fn fit(fields: &mut Fields, line: &Line, columns: &ColumnMap) -> Fit {
    fields.split(&line.text);
    let has_time = columns.time().is_some_and(|column| Stamp::parse(fields.get(column)).is_ok());
    let has_position = columns.axes().all(|column| number::parse(fields.get(column)).is_some());
    let values = fields.record.iter().filter(|field| Stamp::parse(field).is_ok()).count();
    if has_time && has_position {
        Fit::Row
    } else if values >= 2 && 2 * values >= fields.width() {
        Fit::FaultyRow
    } else {
        Fit::Text
    }
}
