//! Reads recorded movement, in the forms that people have it, into tracks that can be played.
//!
//! Bytes become [`lines`], the first of which give the table's [`layout`]. Each later line becomes one of
//! the [`rows`], and the rows are sorted into each entity's [`track`].

mod columns;
mod dates;
mod error;
mod fields;
mod header;
mod layout;
mod limits;
mod lines;
mod number;
mod options;
mod rows;
mod scales;
mod time;
mod timeline;
mod track;
mod unit;

use std::io::Read;
use std::path::Path;

pub(crate) use error::TraceError;
pub(crate) use options::TraceOptions;
pub(crate) use track::{Life, Trace};

/// Reads the trace at `path`, or on standard input if that is `-`.
pub(crate) fn read(path: &Path, options: &TraceOptions) -> Result<Trace, TraceError> {
    read_from(lines::open(path)?, options)
}

/// Reads a trace from the bytes of its file.
pub(crate) fn read_from(source: Box<dyn Read>, options: &TraceOptions) -> Result<Trace, TraceError> {
    let mut lines = lines::Lines::new(source)?;
    let layout = layout::Layout::find(&mut lines, options)?;
    let table = rows::read(&mut lines, layout, options)?;
    Ok(Trace::assemble(table, options.gap))
}

/// What messages and reports call the trace at `path`.
pub(crate) fn name(path: &Path) -> String {
    if lines::is_standard_input(path) { "standard input".to_owned() } else { path.display().to_string() }
}
