//! Reads times exactly, so that an offset of any size leaves the differences between them untouched.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::number;

/// Parts of a second, or of a frame, in [`Stamp::billionths`].
pub(super) const BILLION: i128 = 1_000_000_000;

/// A time as the file gives it.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub(super) billionths: i128,
    pub(super) form: Form,
}

/// How a time is written. Times of different forms have no common zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Number,
    Clock,
    LocalDateTime,
    ZonedDateTime,
}

impl Form {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Clock => "a clock time",
            Self::LocalDateTime => "a date-time without a zone",
            Self::ZonedDateTime => "a date-time with a zone",
        }
    }
}

impl Stamp {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let stamp = |form| move |billionths| Self { billionths, form };
        if number::parse(text).is_some() {
            return decimal(text).map(stamp(Form::Number));
        }
        clock(text).map(stamp(Form::Clock)).or_else(|| date_time(text))
    }
}

/// A decimal number in billionths, read digit by digit: an `f64` holds an epoch time only to 0.2 µs.
fn decimal(text: &str) -> Option<i128> {
    let mut text = number::plain(text);
    if text.contains(['e', 'E']) {
        text = text.parse::<f64>().ok()?.to_string().into();
    }
    let digits = text.trim_start_matches(['-', '+']);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let fraction = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    // Saturating lets an absurd time reach the duration limit, which explains itself.
    let size = whole.bytes().chain(fraction).try_fold(0, |size: i128, digit| {
        Some((size * 10 + i128::from(char::from(digit).to_digit(10)?)).min(i128::MAX / 100))
    })?;
    Some(if text.starts_with('-') { -size } else { size })
}

/// `H:MM:SS`, with any fraction. Two parts are refused, as they may be hours or minutes.
fn clock(text: &str) -> Option<i128> {
    let mut parts = text.splitn(3, ':');
    let hours: u32 = parts.next()?.parse().ok()?;
    let minutes: u32 = parts.next()?.parse().ok().filter(|minutes| *minutes < 60)?;
    let seconds = parts.next().filter(|seconds| number::parse(seconds).is_some())?;
    let seconds = decimal(seconds).filter(|seconds| (0..61 * BILLION).contains(seconds))?;
    Some((i128::from(hours) * 3600 + i128::from(minutes) * 60) * BILLION + seconds)
}

/// ISO 8601, and its usual variations: a space for the `T`, `2024/01/31`, and a zone after a space.
fn date_time(text: &str) -> Option<Stamp> {
    let text = text.replace('/', "-").replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
    if let Ok(zoned) = text.parse::<Timestamp>() {
        return Some(Stamp { billionths: zoned.as_nanosecond(), form: Form::ZonedDateTime });
    }
    let local = Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?;
    Some(Stamp { billionths: local.as_nanosecond(), form: Form::LocalDateTime })
}
