//! Refuses a table whose values contradict a default, such as metres. What a flag or the header states is trusted.

use super::TraceOptions;
use super::columns::{Columns, Role};
use super::layout::Layout;
use super::table::{Row, Table, quantile};
use crate::excerpt::{quoted, shortened};

/// A spreadsheet's dates from 1982 to 2064, which count days.
const SERIAL_DATES: std::ops::Range<f64> = 30_000.0..60_000.0;
/// In metres a second. Crowds in centimetres are faster, and crowds timed in milliseconds slower.
const LIKELY_SPEEDS: [f64; 2] = [0.05, 100.0];

/// The rows of `table` must still include the duplicates.
pub(super) fn check(table: &Table, layout: &Layout, options: &TraceOptions) -> Result<(), String> {
    let Table { rows, ids, scales, start, .. } = table;
    let shortest_step = if SERIAL_DATES.contains(&start.value) { 1.0 / 256.0 } else { 1.0 / 1024.0 };
    let usual_step = quantile(table.steps().filter(|step| *step > 0.0), 0.5);
    if scales.seconds.is_none() && usual_step.is_some_and(|step| step < shortest_step) {
        return Err("the samples are too close for their times to be seconds; pass --time-unit days for a \
                    spreadsheet's serial dates, or --time-unit s"
            .into());
    }
    if let Some(advice) = other_id(layout, options) {
        let id = layout.label(layout.columns.of(Role::Id).unwrap_or_default());
        if rows.len() == ids.len() && rows.len() >= 4 && rows.iter().any(|row| row.time > 0.0) {
            return Err(format!("column {id} is different on every row, so nothing would move; {advice}"));
        }
        if let Some(shared) = table.entities().position(is_in_two_places) {
            return Err(format!(
                "{} in column {id} is in two places at once; {advice}",
                quoted(&ids[shared])
            ));
        }
    }
    check_speed(table)?;
    if options.up.is_none() && lies_in_x_and_y(table) {
        return Err("the positions lie flat in x and y; pass --up z if z points up, or else --up y".into());
    }
    Ok(())
}

/// How to choose another column as the id, if there is another and the user has not chosen already.
fn other_id(layout: &Layout, options: &TraceOptions) -> Option<String> {
    match &options.columns {
        Some(Columns::ByPosition(_)) => return None,
        Some(Columns::ByHeader(named)) if named.iter().any(|(role, _)| *role == Role::Id) => return None,
        _ => layout.ignored().next()?,
    };
    let others = layout.columns.assigned().filter(|(role, _)| *role != Role::Id);
    let others =
        others.map(|(role, at)| format!(",{}={}", role.name(), shortened(&layout.headings[at].text)));
    Some(format!("name what tells entities apart with --columns id=COLUMN{}", others.collect::<String>()))
}

/// An occasional second row for one time is a correction. Three times in a row with rows that differ in more
/// than position mean that two entities share the id.
fn is_in_two_places(rows: &[Row]) -> bool {
    let clashes =
        |rows: &[Row]| rows.iter().any(|it| it.position != rows[0].position && it.rest != rows[0].rest);
    let moments: Vec<bool> = rows.chunk_by(|a, b| a.micros() == b.micros()).map(clashes).collect();
    moments.windows(3).any(|run| run == [true; 3])
}

/// One odd mover may be a bullet or a snail, so it takes several to refuse a table.
fn check_speed(table: &Table) -> Result<(), String> {
    let usual_speed = |rows: &[Row]| {
        let steps = rows.windows(2).filter(|pair| pair[0].micros() < pair[1].micros());
        let speed =
            |pair: &[Row]| pair[0].position.distance(pair[1].position) / (pair[1].time - pair[0].time);
        let speeds: Vec<f64> = steps.map(speed).filter(|speed| *speed > 0.0).collect();
        if speeds.len() < 8 { None } else { quantile(speeds, 0.5) }
    };
    let speeds: Vec<f64> = table.entities().filter_map(usual_speed).collect();
    let knows_length = table.scales.axes.iter().flatten().all(|axis| axis.metres.is_some());
    let knows_time = table.scales.seconds.is_some();
    let (cause, speed) = match [0.5, 1.0].map(|share| quantile(speeds.iter().copied(), share)) {
        _ if speeds.len() < 3 || (knows_length && knows_time) => return Ok(()),
        [Some(usual), _] if usual > LIKELY_SPEEDS[1] && !knows_length => ("the usual mover", usual),
        [_, Some(top)] if top < LIKELY_SPEEDS[0] => ("the fastest mover", top),
        _ => return Ok(()),
    };
    let length = (!knows_length).then_some("the positions with --unit (m, cm, …, but no degrees)");
    let time = (!knows_time).then_some("the times with --time-unit (s, ms, …) or --fps");
    let flags = [length, time].into_iter().flatten().collect::<Vec<_>>().join(", and of ");
    Err(format!("{cause} would go at {} m/s; give the unit of {flags}", (speed * 1e6).round() / 1e6))
}

/// Whether x and y look like the ground. A jump, a lift or a few things hung in the air don't.
fn lies_in_x_and_y(table: &Table) -> bool {
    let spread = |rows: &[Row], axis: usize| {
        let at = |share| quantile(rows.iter().map(|row| row.position[axis]), share).unwrap_or(0.0);
        at(0.95) - at(0.05)
    };
    let [x, y, z] = [0, 1, 2].map(|axis| spread(&table.rows, axis));
    let is_widespread = table.ids.len() >= 10 || table.entities().any(|rows| spread(rows, 1) > 2.0);
    x.min(y) > (3.0 * z).max(2.0) && is_widespread
}
