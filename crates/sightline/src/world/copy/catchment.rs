//! From where a figure may be seen.

use crate::config::Reach;

/// Viewers read the crowd by whole regions, so a world that serves them needs copies of all that is in those. This
/// gives the lowest and highest x and z of the regions that may list a figure at `position`, and the distance from
/// there within which a viewer may read one of them. `radius` is the figure's crowd radius.
pub fn crowd_catchment(radius: f64, position: [f64; 3]) -> ([[f64; 2]; 2], f64) {
    let reach = Reach::new(radius);
    let [first, last] = reach.around([position; 2], 0.0).map(|region| reach.bounds(region));
    ([first[0], last[1]].map(|[x, _, z]| [x, z]), reach.exit_radius())
}
