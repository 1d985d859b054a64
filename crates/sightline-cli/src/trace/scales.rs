//! Settles, from the flags and the header, how a table's numbers become seconds, metres and radians.

use super::TraceOptions;
use super::columns::{GEOGRAPHIC, Role};
use super::layout::Layout;
use super::options::Up;
use super::unit::Unit;

pub(super) struct Scales {
    pub(super) seconds: TimeScale,
    /// For the world's x, y and z: the column to read, and the metres in one of its units.
    pub(super) axes: [Option<(usize, f64)>; 3],
    /// The radians in one unit of the yaw column.
    pub(super) radians: f64,
}

/// What one unit of the time column is.
#[derive(Clone, Copy)]
pub(super) enum TimeScale {
    /// Nothing says, so a second.
    Unstated,
    /// The header gives something that is not a known unit, which matters only if times are numbers.
    Unknown,
    /// This many seconds, by the header.
    Stated(f64),
    /// One frame, at this many a second.
    Frames(f64),
}

impl Scales {
    pub(super) fn new(layout: &Layout, options: &TraceOptions) -> Result<Self, String> {
        let axes: Result<Vec<_>, String> =
            layout.places.axes().map(|column| Ok(Some((column, metres(layout, column, options)?)))).collect();
        let axes = match axes?[..] {
            [x, y, z] if options.up == Up::Y => [x, y, z],
            [x, y, z] => [x, z, y],
            [first, second] => [first, None, second],
            _ => unreachable!("a layout has two or three coordinates"),
        };
        let yaw = layout.places.of(Role::Yaw).and_then(|column| layout.headings.get(column)?.unit);
        let radians = if let Some(Unit::Angle(radians)) = yaw { radians } else { 1.0 };
        Ok(Self { seconds: time_scale(layout, options)?, axes, radians })
    }
}

fn metres(layout: &Layout, column: usize, options: &TraceOptions) -> Result<f64, String> {
    let Some(heading) = layout.headings.get(column) else { return Ok(options.unit.unwrap_or(1.0)) };
    let label = layout.label(column);
    if heading.is_geographic() || matches!(heading.unit, Some(Unit::Angle(_))) {
        return Err(format!("column {label} is in degrees: {GEOGRAPHIC}"));
    }
    match (options.unit, heading.unit, heading.has_strange_unit) {
        (Some(metres), ..) | (None, Some(Unit::Length(metres)), _) => Ok(metres),
        (None, None, false) => Ok(1.0),
        _ => Err(format!("column {label} is not in a known unit of length; give its size with --unit")),
    }
}

fn time_scale(layout: &Layout, options: &TraceOptions) -> Result<TimeScale, String> {
    if let Some(fps) = options.fps {
        return Ok(TimeScale::Frames(fps));
    }
    let column = layout.places.time().unwrap_or_default();
    let heading = layout.headings.get(column);
    let label = layout.label(column);
    let named_frames = heading.is_some_and(|heading| {
        heading.unit == Some(Unit::Frames) || heading.rank(Role::Frame).is_some_and(|rank| rank < 2)
    });
    if layout.places.of(Role::Frame).is_some() || named_frames {
        return Err(format!("column {label} counts frames; say how many make a second with --fps"));
    }
    match heading.map(|heading| (heading.unit, heading.has_strange_unit)) {
        Some((Some(Unit::Time(seconds)), _)) => Ok(TimeScale::Stated(seconds)),
        Some((_, true)) => Ok(TimeScale::Unknown),
        _ => Ok(TimeScale::Unstated),
    }
}
