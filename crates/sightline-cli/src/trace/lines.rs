//! Turns a file of any usual compression, encoding and line ending into numbered lines of bounded size.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{TraceError, limits};

/// One line of a trace, without its ending.
#[derive(Clone, Default)]
pub(super) struct Line {
    /// Counted from 1, as editors do.
    pub(super) number: u64,
    pub(super) text: String,
}

pub(super) struct Lines {
    text: BufReader<Box<dyn Read>>,
    /// Lines that were put back, which come before anything still in `text`.
    unread: VecDeque<Line>,
    bytes: Vec<u8>,
    lines_read: u64,
    bytes_read: u64,
    /// How much gzip has consumed, if the file is compressed.
    compressed_bytes: Option<Rc<Cell<u64>>>,
    after_carriage_return: bool,
}

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Read>, TraceError> {
    if is_standard_input(path) {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(unreadable)?))
}

impl Lines {
    pub(super) fn new(source: Box<dyn Read>) -> Result<Self, TraceError> {
        let (mut start, mut source) = peek(source).map_err(unreadable)?;
        let mut compressed_bytes = None;
        if start.starts_with(b"\x1f\x8b") {
            let count = Rc::clone(compressed_bytes.insert(Rc::default()));
            (start, source) =
                peek(Box::new(MultiGzDecoder::new(Counted { source, count }))).map_err(damaged)?;
        }
        if let Some(format) = foreign_format(&start) {
            return Err(TraceError::of_file(format!(
                "this is {format}; save the table as CSV, plain or gzipped"
            )));
        }
        let unmarked_utf16 = match start[..] {
            [1..=0x7f, 0, _, 0] => Some(UTF_16LE),
            [0, 1..=0x7f, 0, _] => Some(UTF_16BE),
            _ => None,
        };
        let text = DecodeReaderBytesBuilder::new().encoding(unmarked_utf16).utf8_passthru(true).build(source);
        Ok(Self {
            text: BufReader::new(Box::new(text)),
            unread: VecDeque::new(),
            bytes: Vec::new(),
            lines_read: 0,
            bytes_read: 0,
            compressed_bytes,
            after_carriage_return: false,
        })
    }

    /// Overwrites `line` with the next one, or returns `false` at the end of the file.
    pub(super) fn read(&mut self, line: &mut Line) -> Result<bool, TraceError> {
        if let Some(unread) = self.unread.pop_front() {
            *line = unread;
            return Ok(true);
        }
        let found = self.read_bytes();
        self.lines_read += 1;
        self.bytes_read += self.bytes.len() as u64 + 1;
        line.number = self.lines_read;
        line.text.clear();
        // Joined files keep their byte-order marks, and a spreadsheet's plain "CSV" is Windows-1252.
        match str::from_utf8(&self.bytes) {
            Ok(text) => line.text.push_str(text.trim_start_matches('\u{feff}')),
            Err(_) => line.text.push_str(&WINDOWS_1252.decode_without_bom_handling(&self.bytes).0),
        }
        let found = found.map_err(if self.compressed_bytes.is_some() { damaged } else { unreadable })?;
        self.check_limits().map_err(|cause| TraceError::at(line, cause))?;
        Ok(found)
    }

    /// Has `lines` read again, in their order.
    pub(super) fn put_back(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.unread.extend(lines);
    }

    /// Fills `bytes` up to the next LF, CRLF or CR, or until it is known to be too long.
    fn read_bytes(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        while self.bytes.len() <= limits::LINE_BYTES {
            let buffer = self.text.fill_buf()?;
            let Some(&first) = buffer.first() else { return Ok(!self.bytes.is_empty()) };
            if std::mem::take(&mut self.after_carriage_return) && first == b'\n' {
                self.text.consume(1);
                continue;
            }
            let ending = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = ending.unwrap_or(buffer.len());
            self.bytes.extend_from_slice(&buffer[..length]);
            self.after_carriage_return = buffer.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(ending.is_some()));
            if ending.is_some() {
                break;
            }
        }
        Ok(true)
    }

    fn check_limits(&self) -> Result<(), String> {
        let inflated = |compressed: &Rc<Cell<u64>>| {
            self.bytes_read > limits::GZIP_FREE_BYTES.max(compressed.get() * limits::GZIP_RATIO)
        };
        Err(if self.bytes.len() > limits::LINE_BYTES {
            format!("the line is longer than the limit of {} bytes", limits::LINE_BYTES)
        } else if self.bytes.contains(&0) {
            "the line holds binary data, not text".to_owned()
        } else if self.lines_read > limits::LINES {
            format!("the trace is longer than the limit of {} lines", limits::LINES)
        } else if self.bytes_read > limits::TEXT_BYTES {
            format!("the trace is larger than the limit of {} GiB", limits::TEXT_BYTES >> 30)
        } else if self.compressed_bytes.as_ref().is_some_and(inflated) {
            format!("the gzip data expands past the limit of {} times its size", limits::GZIP_RATIO)
        } else {
            return Ok(());
        })
    }
}

/// The first bytes of `source`, and a reader that still starts with them.
fn peek(mut source: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

fn foreign_format(start: &[u8]) -> Option<&'static str> {
    match start {
        b"PK\x03\x04" => Some("a zip archive or a spreadsheet"),
        b"\xd0\xcf\x11\xe0" => Some("a spreadsheet"),
        b"PAR1" => Some("a Parquet file"),
        b"\x28\xb5\x2f\xfd" => Some("compressed with zstd"),
        b"\xfd7zX" => Some("compressed with xz"),
        [b'B', b'Z', b'h', b'1'..=b'9'] => Some("compressed with bzip2"),
        _ => None,
    }
}

fn unreadable(error: io::Error) -> TraceError {
    TraceError::of_file(format!("cannot be read: {error}"))
}

fn damaged(error: io::Error) -> TraceError {
    TraceError::of_file(format!("the gzip data is damaged or cut short: {error}"))
}

/// Counts bytes where they can be read while the decoders own the reader.
struct Counted {
    source: Box<dyn Read>,
    count: Rc<Cell<u64>>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A real file of either size would take a test too long.
    #[test]
    fn the_line_that_passes_a_limit_on_the_whole_text_is_refused() {
        for (lines_read, bytes_read, phrase) in
            [(limits::LINES - 1, 0, "limit of 50000000 lines"), (0, limits::TEXT_BYTES - 2, "limit of 8 GiB")]
        {
            let mut lines = Lines { lines_read, bytes_read, ..Lines::new(Box::new(&b"a\nb\n"[..])).unwrap() };
            assert!(lines.read(&mut Line::default()).unwrap());
            assert!(lines.read(&mut Line::default()).unwrap_err().describe("trace").contains(phrase));
        }
    }
}
