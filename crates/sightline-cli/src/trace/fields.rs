//! Splits lines into fields.

use csv::StringRecord;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

/// In the order to try them: commas and blanks also occur inside fields, so they come late. A space stands for
/// any run of spaces and tabs.
pub(super) const DELIMITERS: [u8; 5] = *b"\t;,| ";

/// The fields of the line that was split last, trimmed and unquoted.
pub(super) struct Fields {
    pub(super) delimiter: u8,
    pub(super) record: StringRecord,
    parser: Reader,
    unquoted: Vec<u8>,
}

impl Fields {
    pub(super) fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self { delimiter, record: StringRecord::new(), parser, unquoted: Vec::new() }
    }

    /// Splits `line`. Returns `false` if it ends inside quotes, so that the row may go on in the next line.
    pub(super) fn split(&mut self, line: &str) -> bool {
        self.record.clear();
        self.parser.reset();
        self.unquoted.resize(line.len() + 1, 0);
        let text =
            if self.delimiter == b' ' { line.replace('\t', " ") + "\n" } else { [line, "\n"].concat() };
        let mut input = text.as_bytes();
        while !input.is_empty() {
            // Lets `a, "b, c"` be two fields, where strict CSV would see no quoting.
            input = &input[usize::from(input.starts_with(b" \""))..];
            let (result, read, length) = self.parser.read_field(input, &mut self.unquoted);
            if !matches!(result, ReadFieldResult::Field { .. }) {
                return line.is_empty();
            }
            input = &input[read..];
            self.push(length);
        }
        true
    }

    fn push(&mut self, length: usize) {
        let field = String::from_utf8_lossy(&self.unquoted[..length]);
        match (self.delimiter, self.record.iter().next_back(), field.trim()) {
            (b' ', _, "") => {}
            (b' ', Some(last), field) if continues(last, field) => {
                let joined = format!("{last} {field}");
                self.record.truncate(self.record.len() - 1);
                self.record.push_field(&joined);
            }
            (.., field) => self.record.push_field(field),
        }
    }

    /// The number of fields, not counting empty ones at the end.
    pub(super) fn width(&self) -> usize {
        (0..self.record.len()).rfind(|column| !self.get(*column).is_empty()).map_or(0, |last| last + 1)
    }

    /// The field in `column`, which is empty if the line is too short to have one.
    pub(super) fn get(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or("")
    }
}

/// Whether a blank stood inside one value: between a date and its time, or a column's name and its unit.
fn continues(previous: &str, field: &str) -> bool {
    let is_date = matches!(previous.as_bytes(), [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _]);
    let is_name = previous.starts_with(char::is_alphabetic) && !previous.contains(' ');
    (is_date && field.contains(':')) || (is_name && field.starts_with(['(', '[']))
}
