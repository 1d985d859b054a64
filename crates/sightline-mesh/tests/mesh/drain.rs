//! A drain loses nothing and shows no seam, however slow the other nodes are.

use sightline::{NetId, Spawn};

use crate::scene::Scene;

/// Ada and a deer on `west`, which is told to drain.
fn begin() -> (Scene, NetId) {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.changes();
    scene.log().populated.clear();
    scene.cluster.drain(scene.west);
    (scene, deer)
}

/// Ada sends inputs for a while, and then all has to be as it was.
fn finish(mut scene: Scene, deer: NetId) {
    for _ in 0..30 {
        scene.ada().send_input(&[0.1, 0.0]).unwrap();
        scene.step();
    }
    scene.run(9.0);
    assert!(scene.cluster.assignment().is_gone(scene.west) && scene.sees(deer));
    assert_eq!((scene.seams(), scene.log().populated.len()), (vec![], 0));
    assert_eq!(scene.log().inputs[&scene.pawn], (1..=30).collect::<Vec<_>>());
}

#[test]
fn a_draining_worker_hands_everything_over_and_exits() {
    let (scene, deer) = begin();
    finish(scene, deer);
}

#[test]
fn a_drain_waits_for_a_gateway_that_is_slow_to_hear_of_it() {
    let (mut scene, deer) = begin();
    scene.cluster.set_delay(0..=2);
    for worker in scene.workers() {
        scene.cluster.cut(worker, scene.gateways[0], if worker == scene.west { 60 } else { 90 });
    }
    finish(scene, deer);
}

#[test]
fn what_is_handed_over_stays_in_view_however_long_its_next_worker_is_unheard() {
    let (mut scene, deer) = begin();
    for worker in scene.workers().into_iter().filter(|&worker| worker != scene.west).collect::<Vec<_>>() {
        scene.cluster.cut(worker, scene.gateways[0], 240);
    }
    finish(scene, deer);
}

#[test]
fn a_drain_waits_for_a_worker_that_still_takes_it_for_the_owner() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
    scene.edit(scene.pawn, |world, pawn| world.set_pose(pawn, [140.0, 0.0, 60.0]));
    scene.run(1.0);
    scene.changes();
    scene.log().populated.clear();
    // On waking, `east` finds the drained worker's heartbeats before it hears of the new assignment.
    scene.cluster.pause(scene.east, 60);
    scene.cluster.drain(scene.west);
    for net_id in [deer, scene.pawn] {
        scene.edit(net_id, |world, entity| world.set_pose(entity, [110.0, 0.0, 64.0]));
    }
    finish(scene, deer);
}

#[test]
fn a_message_to_an_entity_outlasts_the_drain_of_its_worker() {
    for wait in 0..40 {
        let (mut scene, deer) = begin();
        scene.cluster.set_delay(0..=8);
        (0..wait).for_each(|_| scene.step());
        scene.shard(scene.east).send_to(deer, b"run").unwrap();
        scene.run(4.0);
        assert_eq!(scene.log().received, [(deer, b"run".to_vec())], "after {wait} ticks");
    }
}
