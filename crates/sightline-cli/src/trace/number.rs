//! Reads numbers with a decimal point or a decimal comma.

use super::FileError;
use crate::excerpt::quoted;
use crate::lines::Line;

/// The finite number that `text` spells.
pub(super) fn parse(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse());
    number.ok().filter(|number: &f64| number.is_finite())
}

/// Finds out, over a whole file, whether the mark in a number like `1,234` could be grouping thousands.
#[derive(Default)]
pub(super) struct DecimalMarks {
    comma: Evidence,
    point: Evidence,
}

#[derive(Default)]
enum Evidence {
    #[default]
    Unused,
    /// Every use so far, of which this is the first, could be either.
    Ambiguous(Line, String),
    Decimal,
}

impl DecimalMarks {
    pub(super) fn read(&mut self, text: &str, line: &Line) -> Result<f64, &'static str> {
        self.observe(text, line);
        parse(text).ok_or_else(|| match text.matches([',', '.']).count() {
            0 | 1 => "is not a number",
            _ => "is not a number without thousands separators",
        })
    }

    pub(super) fn observe(&mut self, number: &str, line: &Line) {
        for (mark, evidence) in [(',', &mut self.comma), ('.', &mut self.point)] {
            if matches!(evidence, Evidence::Decimal) {
                continue;
            }
            let Some((before, after)) = number.trim_start_matches(['-', '+']).split_once(mark) else {
                continue;
            };
            if !(1..=3).contains(&before.len()) || before.starts_with('0') || after.len() != 3 {
                *evidence = Evidence::Decimal;
            } else if matches!(evidence, Evidence::Unused) {
                *evidence = Evidence::Ambiguous(line.clone(), number.to_owned());
            }
        }
    }

    /// Refuses a file in which a mark is ambiguous while the other seems to be the decimal one.
    pub(super) fn check(&self, delimiter: u8) -> Result<(), FileError> {
        let (line, number) = match (&self.comma, &self.point) {
            (Evidence::Ambiguous(..), Evidence::Unused) if delimiter != b',' => return Ok(()),
            (Evidence::Ambiguous(line, number), _)
            | (Evidence::Decimal, Evidence::Ambiguous(line, number)) => (line, number),
            _ => return Ok(()),
        };
        let cause = format!(
            "{} is ambiguous: it may have decimals or a thousands separator; \
             save the file with one decimal mark and no thousands separators",
            quoted(number)
        );
        Err(FileError::at(line, cause))
    }
}
