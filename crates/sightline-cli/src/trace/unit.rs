//! Units of length, time and angle, as flags and headers name them.

use self::Quantity::{Angle, Frames, Length, Time};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Length,
    Time,
    Frames,
    Angle,
}

/// A unit, with its size in metres, seconds or radians.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Unit(pub(super) Quantity, pub(super) f64);

pub(super) const DAY: f64 = 86_400.0;

/// Messages use each unit's first name.
const UNITS: [(&str, Unit); 16] = [
    ("metres m metre meter meters", Unit(Length, 1.0)),
    ("km", Unit(Length, 1000.0)),
    ("cm", Unit(Length, 0.01)),
    ("mm", Unit(Length, 0.001)),
    ("feet ft foot", Unit(Length, 0.3048)),
    ("yards yd yard", Unit(Length, 0.9144)),
    ("days", Unit(Time, DAY)),
    ("hours h", Unit(Time, 3600.0)),
    ("minutes", Unit(Time, 60.0)),
    ("seconds s sec secs", Unit(Time, 1.0)),
    ("milliseconds ms msec millis", Unit(Time, 1e-3)),
    ("microseconds us µs μs micros", Unit(Time, 1e-6)),
    ("nanoseconds ns nanos", Unit(Time, 1e-9)),
    ("frames frame", Unit(Frames, 1.0)),
    ("radians rad", Unit(Angle, 1.0)),
    ("degrees deg °", Unit(Angle, 1f64.to_radians())),
];

impl Unit {
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.trim_matches(['(', ')', '[', ']', ' ']).to_lowercase();
        UNITS.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, unit)| *unit)
    }

    pub(super) fn name(self) -> String {
        match UNITS.iter().find(|(_, unit)| *unit == self) {
            Some((names, _)) => names.split(' ').take(1).collect(),
            None => format!("units of {} {}", self.1, Self(self.0, 1.0).name()),
        }
    }
}
