//! Breaks a settings file or a `--set` into single assignments, each of which knows where it came from.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{UTF_8, WINDOWS_1252};
use toml::de::DeTable;
use toml::{Table, Value};

use crate::excerpt::{quoted, shortened};

const FILE_BYTES_LIMIT: u64 = 1 << 20;

/// One key and its value, which is a table only if that is empty.
pub(super) struct Assignment {
    pub(super) path: Vec<String>,
    pub(super) value: Value,
    origin: Option<Origin>,
}

/// A line of a settings file.
#[derive(Clone)]
struct Origin {
    file: String,
    number: usize,
    text: String,
}

impl Assignment {
    pub(super) fn key(&self) -> String {
        self.path.join(".")
    }

    /// `cause`, with its file and line if there are any.
    pub(super) fn locate(&self, cause: &str) -> String {
        self.origin.as_ref().map_or_else(|| cause.to_owned(), |origin| origin.locate(cause))
    }
}

impl Origin {
    fn at(file: &Path, text: &str, offset: usize) -> Self {
        let above =
            text.bytes().take(offset.min(text.trim_end().len())).filter(|byte| *byte == b'\n').count();
        let text = shortened(text.lines().nth(above).unwrap_or_default());
        Self { file: file.display().to_string(), number: above + 1, text }
    }

    fn locate(&self, cause: &str) -> String {
        let Self { file, number, text } = self;
        format!("{file}, line {number}: {cause}\n  {number} | {text}")
    }
}

pub(super) fn in_file(file: &Path) -> Result<Vec<Assignment>, String> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|opened| opened.take(FILE_BYTES_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{}: cannot be read: {error}", file.display()))?;
    if bytes.len() as u64 > FILE_BYTES_LIMIT {
        return Err(format!("{}: larger than the limit of {FILE_BYTES_LIMIT} bytes", file.display()));
    }
    // A byte-order mark overrides the encoding, which matters because PowerShell's `>` writes UTF-16.
    // What is not UTF-8 is read as in a trace, so that a class has one name in both.
    let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let text = encoding.decode(&bytes).0;
    let malformed = |error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        let cause = match text.get(offset..).and_then(|rest| rest.chars().next()) {
            Some(blank) if blank.is_whitespace() && !blank.is_ascii() => {
                &format!("U+{:04X} only looks like a space; type a plain one", u32::from(blank))
            }
            _ => error.message(),
        };
        Origin::at(file, &text, offset).locate(&format!("not valid TOML: {cause}"))
    };
    let spans = DeTable::parse(&text).map_err(malformed)?;
    let mut assignments = Vec::new();
    for (name, value) in text.parse::<Table>().map_err(malformed)? {
        flatten(vec![name], value, &mut assignments);
    }
    for assignment in &mut assignments {
        assignment.origin =
            offset_of(&assignment.path, spans.get_ref()).map(|at| Origin::at(file, &text, at));
    }
    Ok(assignments)
}

pub(super) fn in_flag(change: &str) -> Result<Vec<Assignment>, String> {
    let Some((key, value)) = change.split_once('=') else {
        return Err(format!("--set takes KEY=VALUE, but {} has no =", quoted(change)));
    };
    let value = value.trim();
    // The shell has eaten the quotes of a string, and people write `.5`, which TOML forbids.
    let value = value.parse().or_else(|_| value.parse().map(Value::Float)).unwrap_or_else(|_| value.into());
    let mut assignments = Vec::new();
    flatten(key_path(key), value, &mut assignments);
    Ok(assignments)
}

/// The parts of a dotted key, in which quotes protect the dots of a class name.
fn key_path(key: &str) -> Vec<String> {
    let mut in_quotes = false;
    let parts = key.split(|letter| {
        in_quotes ^= letter == '"';
        letter == '.' && !in_quotes
    });
    parts.map(|part| part.trim().trim_matches('"').to_owned()).collect()
}

fn flatten(path: Vec<String>, value: Value, assignments: &mut Vec<Assignment>) {
    match value {
        Value::Table(table) if !table.is_empty() => {
            for (name, value) in table {
                flatten([&path[..], &[name]].concat(), value, assignments);
            }
        }
        value => assignments.push(Assignment { path, value, origin: None }),
    }
}

fn offset_of(path: &[String], table: &DeTable) -> Option<usize> {
    let (name, rest) = path.split_first()?;
    let value = table.get(name.as_str())?;
    if rest.is_empty() { Some(value.span().start) } else { offset_of(rest, value.get_ref().as_table()?) }
}
