//! From where a figure may be seen. Viewers read the crowd by whole regions, which are laid out here as in the engine.

const SMALLEST_REGION: f64 = 128.0;
/// A figure stays in its region until it is this share of a side outside.
const SLACK: f64 = 0.125;

/// The lowest and highest x and z of the regions that may list a figure at this position, and the distance from
/// those within which a viewer may read one of them.
pub(super) fn crowd_catchment(radius: f64, [x, _, z]: [f64; 3]) -> ([[f64; 2]; 2], f64) {
    let side = ((radius / 2.0).max(SMALLEST_REGION).ceil() as u64).next_power_of_two() as f64;
    let edge =
        |metres: f64, sign: f64| ((metres / side + sign * SLACK).round() + sign * (0.5 + SLACK)) * side;
    ([-1.0, 1.0].map(|sign| [edge(x, sign), edge(z, sign)]), radius + SLACK * side)
}
