//! Units of length, time and angle, as `--unit` and headers name them.

/// A unit, with its size in metres, seconds or radians.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Length(f64),
    Time(f64),
    Frames,
    Angle(f64),
}

impl Unit {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.trim_matches(['(', ')', '[', ']', ' ']).to_lowercase().as_str() {
            "m" | "metre" | "metres" | "meter" | "meters" => Self::Length(1.0),
            "km" => Self::Length(1000.0),
            "cm" => Self::Length(0.01),
            "mm" => Self::Length(0.001),
            "ft" | "foot" | "feet" => Self::Length(0.3048),
            "yd" | "yard" | "yards" => Self::Length(0.9144),
            "h" | "hours" => Self::Time(3600.0),
            "minutes" => Self::Time(60.0),
            "s" | "sec" | "secs" | "seconds" => Self::Time(1.0),
            "ms" | "msec" | "millis" | "milliseconds" => Self::Time(1e-3),
            "us" | "µs" | "μs" | "micros" | "microseconds" => Self::Time(1e-6),
            "ns" | "nanos" | "nanoseconds" => Self::Time(1e-9),
            "frame" | "frames" => Self::Frames,
            "rad" | "radians" => Self::Angle(1.0),
            "°" | "deg" | "degrees" => Self::Angle(1f64.to_radians()),
            _ => return None,
        })
    }
}
