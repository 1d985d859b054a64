//! Says how a table was read, so that its owner can see at a glance what no check can.

use super::TraceOptions;
use super::columns::Role;
use super::layout::Layout;
use super::table::Table;
use super::time::Form;
use super::unit::{Quantity, Unit};
use crate::excerpt::quoted;

const LONGEST_LIST: usize = 12;

/// One indented line for each fact.
pub(super) fn of(table: &Table, duplicates: usize, layout: &Layout, options: &TraceOptions) -> String {
    let Table { scales, start, classes, teams, .. } = table;
    let column = |column| format!("column {}", layout.label(column));
    let role = |role| layout.columns.of(role).map(column);
    let unit = |quantity, size: Option<f64>| Unit(quantity, size.unwrap_or(1.0)).name();
    let time = match (start.form, options.fps) {
        (Form::Number, Some(fps)) => format!("in frames, {fps} a second"),
        (Form::Number, None) => format!("in {}", unit(Quantity::Time, scales.seconds)),
        (form, _) => format!("as {}", form.name()),
    };
    let [x, y, z] = scales.axes.map(|axis| {
        axis.map(|axis| format!("{}, in {}", column(axis.column), unit(Quantity::Length, axis.metres)))
    });
    let yaw = role(Role::Yaw).map(|yaw| format!("{yaw}, in {}", unit(Quantity::Angle, scales.radians)));
    let [class, team] = [(Role::Class, classes), (Role::Team, teams)].map(|(kind, names)| {
        Some(format!("{}: {}", role(kind)?, list(names.iter().map(|name| quoted(name)))?))
    });
    let rows = format!("{} kept, {duplicates} dropped as duplicates of an id and time", table.rows.len());
    let facts = [
        ("time", layout.columns.time().map(|at| format!("{}, {time}", column(at)))),
        ("id", role(Role::Id)),
        ("x", x),
        ("y (up)", y.or(Some("none, so all is on the ground".into()))),
        ("z", z),
        ("yaw", yaw.or(Some("none, so entities face the way they move".into()))),
        ("class", class),
        ("team", team),
        ("ignored", list(layout.ignored().map(|at| layout.label(at)))),
        ("rows", Some(rows)),
    ];
    facts.into_iter().filter_map(|(label, fact)| Some(format!("  {label:<9}{}\n", fact?))).collect()
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let shown = |(item, index)| if index < LONGEST_LIST { item } else { "…".into() };
    items.zip(0..=LONGEST_LIST).map(shown).reduce(|all, item| all + ", " + &item)
}
