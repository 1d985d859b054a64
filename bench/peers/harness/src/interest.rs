//! Who sees what. The peers have no spatial interest of their own, so they are told, and it isn't timed.

use std::collections::BTreeSet;

use sightline_workloads::{Crowd, EXIT_MARGIN, RANGE};

/// Each viewer has a pass once in this many ticks, which is about as often as in Sightline.
const PASS_INTERVAL: usize = 8;

/// An entity that enters or leaves a player's view. Both are indices in the crowd.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub viewer: usize,
    pub entity: usize,
    pub visible: bool,
}

pub(crate) struct Interest {
    /// For each viewer, itself included.
    visible: Vec<BTreeSet<u32>>,
}

impl Interest {
    pub(crate) fn new(crowd: &Crowd) -> Self {
        Self { visible: vec![BTreeSet::new(); crowd.players()] }
    }

    pub(crate) fn visible(&self, viewer: usize) -> impl Iterator<Item = usize> {
        self.visible[viewer].iter().map(|&entity| entity as usize)
    }

    /// Runs this tick's passes, by brute force.
    pub(crate) fn update(&mut self, crowd: &Crowd, tick: u32) -> Vec<Change> {
        let mut changes = Vec::new();
        for viewer in (tick as usize % PASS_INTERVAL..crowd.players()).step_by(PASS_INTERVAL) {
            let ([x, _, z], set) = (crowd.poses()[viewer].position, &mut self.visible[viewer]);
            let is_within = |entity: u32, metres: f64| {
                let [other_x, _, other_z] = crowd.poses()[entity as usize].position;
                (other_x - x).powi(2) + (other_z - z).powi(2) <= metres.powi(2)
            };
            let change = |entity: u32, visible| Change { viewer, entity: entity as usize, visible };
            let left = set.extract_if(.., |&entity| !is_within(entity, RANGE + EXIT_MARGIN));
            changes.extend(left.map(|entity| change(entity, false)));
            let in_range = (0..crowd.poses().len() as u32).filter(|&entity| is_within(entity, RANGE));
            changes.extend(in_range.filter(|&entity| set.insert(entity)).map(|entity| change(entity, true)));
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use sightline_workloads::{TICK_RATE, Workload};

    use super::*;

    #[test]
    fn entities_enter_within_the_range_and_leave_beyond_the_margin() {
        let mut crowd = Crowd::new(Workload::Field, 0.02, TICK_RATE);
        let (mut interest, mut pairs, mut leaves) = (Interest::new(&crowd), BTreeSet::new(), 0);
        for tick in 0..300 {
            crowd.step();
            let distance = |viewer: usize, entity: usize| {
                let [from, to] = [viewer, entity].map(|index| crowd.poses()[index].position);
                (to[0] - from[0]).hypot(to[2] - from[2])
            };
            for Change { viewer, entity, visible } in interest.update(&crowd, tick) {
                if visible {
                    assert!(pairs.insert((viewer, entity)) && distance(viewer, entity) <= 100.0);
                } else {
                    assert!(pairs.remove(&(viewer, entity)) && distance(viewer, entity) > 116.0);
                    leaves += 1;
                }
            }
            let viewer = tick as usize % PASS_INTERVAL;
            for entity in 0..crowd.poses().len() {
                let (held, distance) = (pairs.contains(&(viewer, entity)), distance(viewer, entity));
                assert!(if held { distance <= 116.0 } else { distance > 100.0 });
            }
        }
        assert!(leaves > 0);
    }
}
