//! Splits lines into fields.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

/// What stands between the fields of a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delimiter {
    Tab,
    Semicolon,
    Comma,
    Bar,
    /// Any run of spaces and tabs.
    Blanks,
}

impl Delimiter {
    /// In the order to try them: commas and blanks also occur inside fields, so they come late.
    pub(super) const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Comma, Self::Bar, Self::Blanks];

    fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Bar => b'|',
            Self::Blanks => b' ',
        }
    }
}

/// The fields of the line that was split last, trimmed and unquoted.
pub(super) struct Fields {
    pub(super) delimiter: Delimiter,
    parser: Reader,
    unquoted: Vec<u8>,
    text: String,
    ranges: Vec<Range<usize>>,
}

impl Fields {
    pub(super) fn new(delimiter: Delimiter) -> Self {
        let parser =
            ReaderBuilder::new().delimiter(delimiter.byte()).terminator(Terminator::Any(b'\n')).build();
        Self { delimiter, parser, unquoted: Vec::new(), text: String::new(), ranges: Vec::new() }
    }

    /// Splits `line`. Returns `false` if it ends inside quotes, so that the row may go on in the next line.
    pub(super) fn split(&mut self, line: &str) -> bool {
        self.text.clear();
        self.ranges.clear();
        self.parser.reset();
        self.unquoted.resize(line.len() + 1, 0);
        let spaced;
        let line = if self.delimiter == Delimiter::Blanks && line.contains('\t') {
            spaced = line.replace('\t', " ");
            &spaced
        } else {
            line
        };

        let mut length = 0;
        for mut input in [line.as_bytes(), b"\n"] {
            while !input.is_empty() {
                if length == 0 {
                    input = skip_spaces_before_quote(input);
                }
                let (result, read, written) = self.parser.read_field(input, &mut self.unquoted[length..]);
                input = &input[read..];
                length += written;
                if let ReadFieldResult::Field { record_end } = result {
                    self.push(std::mem::take(&mut length));
                    if record_end {
                        return true;
                    }
                }
            }
        }
        line.is_empty()
    }

    fn push(&mut self, length: usize) {
        let field = String::from_utf8_lossy(&self.unquoted[..length]);
        let field = field.trim();
        let mut start = self.text.len();
        if self.delimiter == Delimiter::Blanks {
            if field.is_empty() {
                return;
            }
            if let Some(last) = self.ranges.pop_if(|last| continues(&self.text[last.clone()], field)) {
                start = last.start;
                self.text.push(' ');
            }
        }
        self.text.push_str(field);
        self.ranges.push(start..self.text.len());
    }

    /// The number of fields, not counting empty ones at the end.
    pub(super) fn width(&self) -> usize {
        self.ranges.iter().rposition(|range| !range.is_empty()).map_or(0, |last| last + 1)
    }

    /// The field in `column`, which is empty if the line is too short to have one.
    pub(super) fn get(&self, column: usize) -> &str {
        self.ranges.get(column).map_or("", |range| &self.text[range.clone()])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ranges.len()).map(|column| self.get(column))
    }
}

/// Lets `a, "b, c"` be two fields, where strict CSV would see no quoting.
fn skip_spaces_before_quote(input: &[u8]) -> &[u8] {
    match input {
        [b' ', rest @ ..] if rest.starts_with(b"\"") => rest,
        _ => input,
    }
}

/// Whether a blank stood inside one value: between a date and its time, or a column's name and its unit.
fn continues(previous: &str, field: &str) -> bool {
    let is_date = matches!(previous.as_bytes(), [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _]);
    let is_name = previous.starts_with(char::is_alphabetic);
    (is_date && field.contains(':')) || (is_name && field.starts_with(['(', '[']))
}
