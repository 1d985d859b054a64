//! Reads recorded movement, in the forms that people have it, into tracks that can be played.
//!
//! Bytes become [`Lines`], the first of which give the table's [`layout`]. Each later line becomes one of
//! the [`rows`], and after a check of their [`plausibility`] they are sorted into each entity's [`track`].

mod columns;

mod fields;
mod header;
mod layout;
mod limits;

mod number;
mod options;
mod plausibility;
mod rows;
mod scales;
mod summary;
mod table;
mod time;
mod timeline;
mod track;
mod unit;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) use options::TraceOptions;
pub(crate) use track::{Life, Trace};
use unicode_normalization::UnicodeNormalization;

use crate::file_error::FileError;
use crate::lines::Lines;

/// Reads the trace at `path`, or on standard input if that is `-`. It comes with a [`summary`] of how it was read.
pub(crate) fn read(path: &Path, options: &TraceOptions) -> Result<(Trace, String), FileError> {
    match path.to_str() {
        Some("-") => read_from(Box::new(io::stdin().lock()), options),
        _ => read_from(Box::new(File::open(path)?), options),
    }
}

/// Reads a trace from the bytes of its file.
pub(crate) fn read_from(input: Box<dyn Read>, options: &TraceOptions) -> Result<(Trace, String), FileError> {
    let mut lines = Lines::new(input, "save the table as CSV, plain or gzipped")?;
    let mut layout = layout::Layout::find(&mut lines, options)?;
    let mut table = rows::read(&mut lines, &mut layout, options)?;
    plausibility::check(&table, &layout, options).map_err(|cause| FileError::at(&layout.start, cause))?;
    let duplicates = table.drop_duplicates();
    let summary = summary::of(&table, duplicates, &layout, options);
    Ok((Trace::assemble(table, options), summary))
}

/// What messages and reports call the trace at `path`.
pub(crate) fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// A name without what people vary when they type it.
pub(crate) fn folded(name: &str) -> String {
    name.nfkc().collect::<String>().trim_end_matches('.').to_lowercase()
}
