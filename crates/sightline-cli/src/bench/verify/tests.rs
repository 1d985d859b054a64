//! Each test changes the world behind a settled client's back, and expects the check to notice.

use sightline::sim::{Conditions, Rig};
use sightline::{AttributeId, Config, Spawn, World};

use super::*;

const HEALTH: AttributeId = AttributeId(0);

/// With a budget of 2, the client holds `near` and `middle`, and has a marker for `tower`.
struct Entities {
    near: Entity,
    middle: Entity,
    outer: Entity,
    tower: Entity,
}

fn mismatch_after<T>(change: impl FnOnce(&mut World, Entities) -> sightline::Result<T>) -> Mismatch {
    let mut config = Config::default();
    config.interest.budget = 2;
    let mut rig = Rig::new(config, Conditions::default(), 1).unwrap();
    let spawn = |x| rig.world_mut().spawn(Spawn::at([x, 0.0, 0.0]).attribute(HEALTH, 10)).unwrap();
    let [pawn, near, middle, outer, tower] = [0.0, 10.0, 20.0, 30.0, 500.0].map(spawn);
    rig.world_mut().set_far_radius(tower, Some(1000.0)).unwrap();
    let viewer = rig.join(pawn).unwrap();
    rig.run_for(1.0).unwrap();
    check(rig.server(), viewer, rig.client(viewer), None).unwrap();

    change(rig.world_mut(), Entities { near, middle, outer, tower }).unwrap();
    check(rig.server(), viewer, rig.client(viewer), None).unwrap_err()
}

#[test]
fn a_stale_position_or_yaw_is_a_mismatch() {
    let moved = mismatch_after(|world, it| world.set_pose(it.near, [10.02, 0.0, 0.0]));
    let turned =
        mismatch_after(|world, it| world.set_pose(it.near, Pose::at([10.0, 0.0, 0.0]).with_yaw(0.1)));
    assert!(matches!([moved, turned], [Mismatch::Misplaced { .. }, Mismatch::Misplaced { .. }]));
}

#[test]
fn a_stale_attribute_is_a_mismatch() {
    let mismatch = mismatch_after(|world, it| world.set_attribute(it.near, HEALTH, 9));
    assert!(matches!(mismatch, Mismatch::Attributes(_)));
}

#[test]
fn holding_what_is_hidden_or_out_of_range_is_a_mismatch() {
    let hidden = mismatch_after(|world, it| world.set_audience(it.middle, Audience::Cleared(1)));
    let distant = mismatch_after(|world, it| world.set_range(it.middle, Some(1.0)));
    assert!(matches!([hidden, distant], [Mismatch::Extra(_), Mismatch::Extra(_)]));
}

#[test]
fn leaving_out_a_more_relevant_entity_is_a_mismatch() {
    let mismatch = mismatch_after(|world, it| world.set_pose(it.outer, [17.0, 0.0, 0.0]));
    assert!(matches!(mismatch, Mismatch::Outranked { .. }));
}

#[test]
fn a_missing_extra_or_stale_marker_is_a_mismatch() {
    let missing = mismatch_after(|world, it| world.set_far_radius(it.outer, Some(1000.0)));
    let extra = mismatch_after(|world, it| world.set_far_radius(it.tower, Some(400.0)));
    let stale = mismatch_after(|world, it| world.set_pose(it.tower, [501.0, 0.0, 0.0]));
    assert!(matches!(
        [missing, extra, stale],
        [Mismatch::Missing(_), Mismatch::Extra(_), Mismatch::Misplaced { .. }]
    ));
}
