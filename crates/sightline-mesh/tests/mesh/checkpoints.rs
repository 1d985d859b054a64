//! What comes back when a worker dies, and what the last one saves.

use sightline::{Audience, Change, ComponentSpec, NetId, Scope, Spawn};

use crate::meadow::{AGE, STEPS, config, tile};
use crate::scene::{ADA, LEASE, Scene};

const NEARBY: [f64; 3] = [110.0, 0.0, 64.0];

fn age(scene: &mut Scene, drifter: NetId) -> i32 {
    scene.ada().replica(drifter).unwrap().attribute(AGE).unwrap().value
}

#[test]
fn a_dead_workers_entities_pause_and_go_on_from_at_most_a_second_before() {
    for wait in 0..25 {
        let mut scene = Scene::new();
        let deer = scene.spawn_drifter(scene.west, NEARBY, [0.0, 0.05]);
        scene.run(1.0 + f64::from(wait) / 30.0);
        scene.changes();
        let last = age(&mut scene, deer);
        scene.cluster.crash(scene.west);
        let mut ages = Vec::new();
        for _ in 0..(30.0 * (LEASE + 2.0)) as u32 {
            scene.step();
            ages.push(age(&mut scene, deer));
        }
        assert!(ages.iter().all(|&age| age > last - 30) && ages.last() > Some(&last), "{last}, {ages:?}");
        assert_eq!((scene.seams(), scene.log().populated.len()), (vec![], 4));
        assert_eq!(scene.log().restored, [deer, scene.pawn]);
    }
}

#[test]
fn a_game_that_knows_nothing_of_checkpoints_gets_back_all_that_the_world_held() {
    let mut scene = Scene::new();
    scene.log().omits_checkpoints = true;
    let (ship, secret) = (scene.spawn(scene.west, Spawn::at(NEARBY)), ComponentSpec::new(1));
    let deck = scene.shard(scene.west).world().find(ship).unwrap();
    let sailor = scene.spawn(scene.west, Spawn::at([1.0, 0.0, 3.0]).aboard(deck).attribute(AGE, 7));
    scene.edit(sailor, |world, it| {
        world.set_component_bytes(it, secret.audience(Audience::Cleared(0)), b"map")
    });
    scene.run(1.0);
    scene.cluster.crash(scene.west);
    scene.run(LEASE + 1.0);
    let world = scene.shard(scene.owner(ship).unwrap()).world();
    let sailor = world.find(sailor).unwrap();
    assert_eq!(
        (world.carrier(sailor), world.attribute(sailor, AGE).unwrap().value),
        (Ok(world.find(ship)), 7)
    );
    assert_eq!(world.component_bytes(sailor, 1).unwrap(), Some(&b"map"[..]));
}

#[test]
fn what_came_went_or_hid_in_a_workers_last_tick_stays_so() {
    let mut scene = Scene::new();
    let [prey, rogue] = [0; 2].map(|_| scene.spawn(scene.west, Spawn::at(NEARBY)));
    scene.run(1.0);
    let fawn = scene.spawn(scene.west, Spawn::at(NEARBY));
    scene.edit(prey, |world, prey| world.despawn(prey));
    scene.edit(rogue, |world, rogue| world.set_audience(rogue, Audience::Cleared(1)));
    scene.step();
    scene.cluster.crash(scene.west);
    scene.run(1.0);
    scene.changes();
    scene.run(LEASE + 1.0);
    assert_eq!([fawn, prey, rogue].map(|it| scene.owner(it).is_some()), [true, false, true]);
    assert_eq!(scene.seams(), []);
}

#[test]
fn a_restored_player_keeps_its_settings_and_no_input_counts_twice() {
    let mut scene = Scene::new();
    scene.viewer().set_byte_budget(20_000).unwrap();
    scene.viewer().set_clearance(6);
    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(7)));
    scene.run(2.0);
    let mut sent = 0;
    for tick in 0..300 {
        if scene.ada().unapplied_inputs().count() < 20 {
            sent = scene.ada().send_input(&[0.01, 0.0]).unwrap();
        }
        if tick == 40 {
            scene.cluster.crash(scene.owner(scene.pawn).unwrap());
        }
        scene.step();
    }
    scene.run(1.0);
    let steps = scene.ada().pawn().unwrap().attribute(STEPS).unwrap().value as u64;
    assert!((sent - 30..=sent).contains(&steps), "{steps} of {sent}");
    assert_eq!((scene.ada().applied_input(), scene.log().joined.clone()), (sent, vec![ADA]));
    let viewer = scene.cluster.gateways().next().unwrap().1.server().viewers().next().unwrap();
    assert_eq!((viewer.scope(), viewer.byte_budget(), viewer.clearance()), (Scope(7), 20_000, 6));
}

#[test]
fn a_message_that_was_read_is_not_read_again_although_its_receipt_has_died() {
    let mut scene = Scene::new();
    scene.cluster.set_delay(2..=2);
    scene.ada().send_message(&7_u32).unwrap();
    while scene.log().messages.is_empty() {
        scene.step();
    }
    scene.cluster.crash(scene.west);
    scene.cluster.cut(scene.west, scene.gateways[0], 0);
    scene.run(LEASE + 2.0);
    assert_eq!(scene.log().messages, [7]);
}

#[test]
fn a_worker_that_dies_while_all_are_stopping_is_restored_and_saved() {
    let mut scene = Scene::new();
    scene.workers().into_iter().for_each(|worker| scene.cluster.drain(worker));
    scene.run(1.0);
    scene.cluster.crash(scene.owner(scene.pawn).unwrap());
    scene.run(LEASE + 4.0);
    assert_eq!((scene.log().saved.concat(), scene.workers()), (vec![scene.pawn], vec![]));
}

#[test]
fn one_worker_after_another_can_die() {
    let mut scene = Scene::new();
    let deer = scene.spawn_drifter(scene.west, NEARBY, [0.0, 0.01]);
    scene.run(1.0);
    scene.changes();
    for _ in 0..3 {
        scene.cluster.crash(scene.owner(deer).unwrap());
        scene.run(LEASE + 1.0);
    }
    assert_eq!((scene.workers().len(), scene.seams(), scene.log().populated.len()), (1, vec![], 4));
    assert_eq!(scene.shard(scene.workers()[0]).world().len(), 2);
}

#[test]
fn without_checkpoints_a_dead_workers_entities_leave_and_its_zone_is_populated_anew() {
    let mut settings = config();
    settings.checkpoints = false;
    let mut scene = Scene::with(settings);
    scene.changes();
    scene.cluster.crash(scene.west);
    scene.run(LEASE + 1.0);
    assert!(
        scene.changes().iter().any(|it| matches!(it, Change::Left { net_id, .. } if *net_id == scene.pawn))
    );
    assert_eq!(scene.log().populated[4..], [tile([0, 0])]);
    assert!(scene.cluster.workers().all(|(_, worker)| worker.stats().checkpoint_bytes == 0));
}

#[test]
fn when_all_workers_stop_each_entity_is_saved_once_and_its_player_leaves() {
    for gap in [0.0, 0.1, 0.5, 3.0] {
        let mut scene = Scene::new();
        let deer = [(scene.west, 10.0), (scene.east, 200.0)]
            .map(|(worker, x)| scene.spawn(worker, Spawn::at([x, 0.0, 9.0])));
        scene.run(1.0);
        for worker in scene.workers() {
            scene.cluster.drain(worker);
            scene.run(gap);
        }
        scene.run(5.0);
        let mut saved = scene.log().saved.concat();
        saved.sort_unstable();
        assert_eq!((saved, scene.log().left.clone()), (vec![deer[0], deer[1], scene.pawn], vec![ADA]));
        assert_eq!(scene.workers(), []);
    }
}
