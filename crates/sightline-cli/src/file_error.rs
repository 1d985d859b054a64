//! Why a file was refused, and where.

use crate::excerpt::shortened;

/// One line of a file, without its ending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    /// Counted from 1, as editors do.
    pub(crate) number: u64,
    pub(crate) text: String,
}

/// A file that can't be read as it is.
#[derive(Debug)]
pub(crate) struct FileError {
    cause: String,
    /// The line at fault, shortened.
    line: Option<Line>,
}

impl From<std::io::Error> for FileError {
    fn from(error: std::io::Error) -> Self {
        Self::of_file(format!("cannot be read: {error}"))
    }
}

impl FileError {
    pub(crate) fn of_file(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), line: None }
    }

    pub(crate) fn at(line: &Line, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), line: Some(Line { number: line.number, text: shortened(&line.text) }) }
    }

    /// The message for the user, about the file called `name`.
    pub(crate) fn describe(&self, name: &str) -> String {
        let cause = &self.cause;
        match &self.line {
            None => format!("{name}: {cause}"),
            Some(Line { number, text }) if text.is_empty() => format!("{name}, line {number}: {cause}"),
            Some(Line { number, text }) => format!("{name}, line {number}: {cause}\n  {number} | {text}"),
        }
    }
}
