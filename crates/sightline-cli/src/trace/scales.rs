//! Settles, from the flags and the header, how a table's numbers become seconds, metres and radians.

use super::TraceOptions;
use super::columns::{GEOGRAPHIC, Role};
use super::layout::Layout;
use super::options::Up;
use super::time::Form;
use super::unit::{Quantity, Unit};

/// The size of each column's unit, or `None` where nothing states it, and it is taken to be 1.
pub(super) struct Scales {
    pub(super) seconds: Option<f64>,
    /// The world's x, y and z.
    pub(super) axes: [Option<Axis>; 3],
    pub(super) radians: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) column: usize,
    pub(super) metres: Option<f64>,
}

impl Scales {
    /// `form` is that of the first row's time, if it has one.
    pub(super) fn new(layout: &Layout, form: Option<Form>, options: &TraceOptions) -> Result<Self, String> {
        let axis = |column| Ok(Some(Axis { column, metres: metres(layout, column, options)? }));
        let axes = match layout.columns.axes().map(axis).collect::<Result<Vec<_>, String>>()?[..] {
            [x, y, z] if options.up == Some(Up::Z) => [x, z, y],
            [x, y, z] => [x, y, z],
            [first, second] => [first, None, second],
            _ => unreachable!("a layout has two or three coordinates"),
        };
        let radians = match (options.yaw_unit, layout.columns.of(Role::Yaw)) {
            (None, Some(column)) => in_header(layout, column, Quantity::Angle, "--yaw-unit")?,
            (flag, _) => flag,
        };
        Ok(Self { seconds: seconds(layout, form, options)?, axes, radians })
    }
}

fn metres(layout: &Layout, column: usize, options: &TraceOptions) -> Result<Option<f64>, String> {
    if let Some(heading) = layout.headings.get(column)
        && (heading.is_geographic() || matches!(heading.unit, Some(Unit(Quantity::Angle, _))))
    {
        return Err(format!("column {} is in degrees: {GEOGRAPHIC}", layout.label(column)));
    }
    options.unit.map_or_else(|| in_header(layout, column, Quantity::Length, "--unit"), |flag| Ok(Some(flag)))
}

fn seconds(layout: &Layout, form: Option<Form>, options: &TraceOptions) -> Result<Option<f64>, String> {
    let column = layout.columns.time().unwrap_or_default();
    let label = layout.label(column);
    let counts_frames = layout.columns.of(Role::Frame).is_some()
        || layout.headings.get(column).is_some_and(|heading| heading.counts_frames());
    match (options.fps.map(f64::recip).or(options.time_unit), form) {
        (Some(_), Some(form)) if form != Form::Number => {
            Err(format!("column {label} holds {}; leave out --fps and --time-unit", form.name()))
        }
        (Some(flag), _) => Ok(Some(flag)),
        _ if counts_frames => {
            Err(format!("column {label} counts frames; say how many make a second with --fps"))
        }
        (None, Some(Form::Number)) => in_header(layout, column, Quantity::Time, "--time-unit or --fps"),
        _ => Ok(Some(1.0)),
    }
}

fn in_header(layout: &Layout, column: usize, quantity: Quantity, flag: &str) -> Result<Option<f64>, String> {
    match layout.headings.get(column).map(|heading| (heading.unit, heading.has_unknown_unit)) {
        None | Some((None, false)) => Ok(None),
        Some((Some(Unit(stated, size)), _)) if stated == quantity => Ok(Some(size)),
        _ => Err(format!("column {} is in an unknown unit; give its size with {flag}", layout.label(column))),
    }
}
