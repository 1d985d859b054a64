//! Turns a file of any usual compression, encoding and line ending into numbered lines of bounded size.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Bytes, Read, Take};
use std::iter::Peekable;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::file_error::FileError;
pub(crate) use crate::file_error::Line;

pub(crate) const LINE_BYTES: usize = 1 << 20;
const TEXT_BYTES: u64 = 8 << 30;
const LINES: u64 = 50_000_000;
/// Recordings shrink by a factor of 3 to 30 under gzip, and files built to exhaust memory by 500 or more.
const GZIP_RATIO: u64 = 200;
/// Text that may come out of gzip at any ratio.
const GZIP_FREE_BYTES: u64 = 16 << 20;

type Source = BufReader<Box<dyn Read>>;

pub(crate) struct Lines {
    text: Peekable<Bytes<Source>>,
    /// Lines that were put back, which come before anything still in `text`.
    unread: VecDeque<Line>,
    lines_read: u64,
    bytes_read: u64,
    /// What to do with a file that is not text.
    advice: &'static str,
}

impl Lines {
    pub(crate) fn new(source: Box<dyn Read>, advice: &'static str) -> io::Result<Self> {
        let mut source = Source::new(source);
        if source.fill_buf()?.starts_with(b"\x1f") {
            source = Source::new(Box::new(Gunzip {
                gzip: MultiGzDecoder::new(source.take(u64::MAX)),
                written: 0,
            }));
        }
        let unmarked_utf16 = match source.fill_buf()? {
            [1..=0x7f, 0, _, 0, ..] => Some(UTF_16LE),
            [0, 1..=0x7f, 0, ..] => Some(UTF_16BE),
            _ => None,
        };
        let text = DecodeReaderBytesBuilder::new().encoding(unmarked_utf16).utf8_passthru(true).build(source);
        let text = Source::new(Box::new(text)).bytes().peekable();
        Ok(Self { text, unread: VecDeque::new(), lines_read: 0, bytes_read: 0, advice })
    }

    /// Overwrites `line` with the next one, or returns `false` at the end of the file.
    pub(crate) fn read(&mut self, line: &mut Line) -> Result<bool, FileError> {
        if let Some(unread) = self.unread.pop_front() {
            *line = unread;
            return Ok(true);
        }
        if self.text.peek().is_none() {
            return Ok(false);
        }
        let mut bytes = std::mem::take(&mut line.text).into_bytes();
        bytes.clear();
        for byte in self.text.by_ref().take(LINE_BYTES + 1) {
            match byte? {
                b'\n' => break,
                b'\r' => {
                    self.text.next_if(|byte| matches!(byte, Ok(b'\n')));
                    break;
                }
                byte => bytes.push(byte),
            }
        }
        self.lines_read += 1;
        self.bytes_read += bytes.len() as u64 + 1;
        let checked = self.check_limits(&bytes);
        // A spreadsheet's plain "CSV" is Windows-1252, and joined files keep their byte-order marks.
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| WINDOWS_1252.decode(error.as_bytes()).0.into());
        *line = Line { number: self.lines_read, text };
        line.text.drain(..line.text.len() - line.text.trim_start_matches('\u{feff}').len());
        checked.map(|()| true).map_err(|cause| FileError::at(line, cause))
    }

    /// Has `lines` read again, in their order.
    pub(crate) fn put_back(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.unread.extend(lines);
    }

    fn check_limits(&self, line: &[u8]) -> Result<(), String> {
        Err(if line.len() > LINE_BYTES {
            format!("the line is longer than the limit of {} bytes", LINE_BYTES)
        } else if line.contains(&0) {
            format!("this is binary data, as in a spreadsheet or a zip archive; {}", self.advice)
        } else if self.lines_read > LINES {
            format!("the file is longer than the limit of {} lines", LINES)
        } else if self.bytes_read > TEXT_BYTES {
            format!("the file is larger than the limit of {} GiB", TEXT_BYTES >> 30)
        } else {
            return Ok(());
        })
    }
}

/// Unpacks gzip, unless it expands as only a file built to exhaust memory does.
struct Gunzip {
    /// The `Take` counts down the bytes that were read.
    gzip: MultiGzDecoder<Take<Source>>,
    written: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("the gzip data is damaged or cut short: {error}"));
        let length = self.gzip.read(buffer).map_err(damaged)?;
        self.written += length as u64;
        let (read, ratio) = (u64::MAX - self.gzip.get_ref().limit(), GZIP_RATIO);
        if self.written > GZIP_FREE_BYTES.max(read * ratio) {
            return Err(io::Error::other(format!(
                "the gzip data expands past the limit of {ratio} times its size"
            )));
        }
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
            [(LINES - 1, 0, "limit of 50000000 lines"), (0, TEXT_BYTES - 2, "limit of 8 GiB")]
        {
            let mut lines =
                Lines { lines_read, bytes_read, ..Lines::new(Box::new(&b"a\nb\n"[..]), "").unwrap() };
            assert!(lines.read(&mut Line::default()).unwrap());
            assert!(lines.read(&mut Line::default()).unwrap_err().describe("trace").contains(phrase));
        }
    }
}
