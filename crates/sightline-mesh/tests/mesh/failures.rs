//! Losing a worker, a gateway or the control plane.

use sightline::{Scope, Spawn};

use crate::meadow::tile;
use crate::scene::{ADA, LEASE, Scene};

#[test]
fn if_a_checkpoint_dies_with_its_worker_the_zone_is_populated_anew_and_players_get_new_pawns() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.log().populated.clear();
    scene.crash_with_checkpoint(scene.west);
    scene.ada().send_input(&[1.0, 0.0]).unwrap();
    scene.run(LEASE + 1.0);
    assert!(!scene.sees(deer) && !scene.sees(scene.pawn));
    assert_eq!(scene.log().populated, [tile([0, 0])], "the other's checkpoint has lived");
    assert!(scene.ada().pawn().is_some());
    assert_eq!(scene.ada().unapplied_inputs().count(), 0, "a lost input is not predicted for ever");
}

#[test]
fn a_pawn_outlasts_the_death_of_a_worker_that_could_not_hand_it_over() {
    let mut scene = Scene::new();
    scene.cluster.set_delay(2..=2);
    scene.nudge(scene.pawn, 40.0);
    scene.cluster.cut(scene.west, scene.east, 600);
    scene.run(0.5);
    scene.cluster.crash(scene.west);
    scene.run(LEASE + 2.0);
    assert_eq!(
        (scene.ada().pawn().map(|it| it.net_id()), scene.owner(scene.pawn)),
        (Some(scene.pawn), Some(scene.east))
    );
}

#[test]
fn a_dead_gateways_player_keeps_its_pawn_on_another() {
    let mut scene = Scene::new();
    scene.cluster.crash(scene.gateways[0]);
    scene.run(LEASE + 5.0);
    scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
    scene.run(20.0);
    assert_eq!(scene.ada().pawn().map(|pawn| pawn.net_id()), Some(scene.pawn));
}

#[test]
fn a_dead_gateways_player_who_stays_away_leaves_after_the_grace_time() {
    let mut scene = Scene::new();
    scene.cluster.crash(scene.gateways[0]);
    scene.run(LEASE + 10.5);
    assert_eq!(scene.log().left, [ADA]);
}

#[test]
fn a_worker_that_wakes_without_its_lease_is_not_heard_and_exits() {
    let mut scene = Scene::new();
    let orc = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
    scene.run(0.5);
    scene.cluster.pause(scene.east, 240);
    scene.run(7.0);
    assert!(scene.sees(orc));
    scene.changes();
    scene.spawn(scene.east, Spawn::at([110.0, 0.0, 64.0]));
    scene.run(3.0);
    assert_eq!((scene.changes(), scene.cluster.workers().count()), (vec![], 3));
}

#[test]
fn a_new_worker_is_given_a_zone_by_the_busiest() {
    let mut scene = Scene::new();
    scene.cluster.drain(scene.west);
    scene.run(2.0);
    let newcomer = scene.add_worker();
    scene.run(2.0);
    assert_eq!(scene.cluster.assignment().zones.values().filter(|one| one.owner == newcomer).count(), 1);
    assert_eq!(scene.log().populated.len(), 4);
}

#[test]
fn play_and_handover_go_on_while_the_control_plane_is_away() {
    let mut scene = Scene::new();
    scene.cluster.suspend_control(600);
    (0..450).for_each(|_| scene.nudge(scene.pawn, 0.2));
    assert_eq!(scene.owner(scene.pawn), Some(scene.east));
    assert!(scene.ada().pawn().unwrap().pose().position[0] > 188.0);
}

#[test]
fn recovery_from_a_crash_or_a_long_pause_takes_at_most_the_lease_and_two_seconds() {
    for (delay, crashes) in (0..6).flat_map(|delay| [(delay, true), (delay, false)]) {
        let mut scene = Scene::new();
        let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
        scene.cluster.set_delay(0..=delay);
        scene.run(1.0);
        scene.log().populated.clear();
        if crashes {
            scene.cluster.crash(scene.west)
        } else {
            scene.cluster.pause(scene.west, 600)
        }
        scene.run(LEASE + 1.5);
        let input = scene.ada().send_input(&[1.0, 0.0]).unwrap();
        scene.run(0.5);
        assert!(scene.sees(deer) && scene.sees(scene.pawn));
        assert_eq!((scene.ada().applied_input(), scene.log().populated.clone()), (input, vec![]));
    }
}

#[test]
fn a_draining_worker_gives_no_zone_to_one_that_has_died_unnoticed() {
    for victim in 0..3 {
        let mut scene = Scene::new();
        let others: Vec<_> = scene.workers().into_iter().filter(|&one| one != scene.west).collect();
        scene.log().populated.clear();
        scene.cluster.crash(others[victim]);
        scene.run(0.5);
        scene.cluster.drain(scene.west);
        scene.run(LEASE + 2.0);
        assert_eq!((scene.log().populated.len(), scene.workers().len()), (0, 2));
    }
}

#[test]
fn a_worker_that_dies_cut_off_in_its_drain_is_restored() {
    let mut scene = Scene::new();
    for other in scene.workers() {
        scene.cluster.cut(scene.west, other, 90);
    }
    scene.run(0.5);
    scene.cluster.drain(scene.west);
    scene.run(1.0);
    scene.log().populated.clear();
    scene.cluster.crash(scene.west);
    scene.run(LEASE + 2.0);
    assert!(scene.log().populated.is_empty() && scene.owner(scene.pawn).is_some());
}

#[test]
fn inputs_that_were_meant_for_a_lost_pawn_do_not_drive_the_next() {
    let mut scene = Scene::new();
    scene.crash_with_checkpoint(scene.west);
    let mut first_for_next = None;
    for _ in 0..270 {
        let has_next = scene.ada().pawn().map(|pawn| pawn.net_id()).is_some_and(|pawn| pawn != scene.pawn);
        let number = scene.ada().send_input(&[0.0; 2]).unwrap();
        first_for_next = first_for_next.or(has_next.then_some(number));
        scene.step();
    }
    let (expected, applied) = (first_for_next.unwrap(), scene.log().inputs.pop_first().unwrap().1);
    assert!(applied[0].abs_diff(expected) <= 5, "the first is {}, and not about {expected}", applied[0]);
    assert!(applied.into_iter().skip_while(|&number| number < expected).take(30).eq(expected..expected + 30));
}

#[test]
fn a_player_who_comes_back_from_a_lost_checkpoint_as_a_spectator_has_none_of_its_settings() {
    let mut scene = Scene::new();
    scene.viewer().set_byte_budget(2000).unwrap();
    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(7)));
    scene.run(2.0);
    scene.log().admits_spectators = true;
    scene.crash_with_checkpoint(scene.owner(scene.pawn).unwrap());
    scene.run(LEASE + 2.0);
    let (_, gateway) = scene.cluster.gateways().next().unwrap();
    let viewer = gateway.server().viewers().next().unwrap();
    assert_eq!((viewer.scope(), viewer.byte_budget()), (Scope::PUBLIC, 0));
}

#[test]
fn nodes_that_were_cut_off_from_the_control_plane_past_their_leases_rejoin_with_what_they_have() {
    let mut scene = Scene::new();
    let deer = scene.spawn_drifter(scene.west, [110.0, 0.0, 64.0], [0.0, 0.01]);
    scene.run(1.0);
    scene.changes();
    let before = scene.cluster.assignment();
    for (late, &node) in before.members.keys().enumerate() {
        scene.cluster.isolate(node, 600 + 20 * late as u64);
    }
    scene.run(40.0);
    let after = scene.cluster.assignment();
    assert_eq!((after.members, after.zones), (before.members, before.zones));
    assert_eq!((scene.owner(deer), scene.seams()), (Some(scene.west), vec![]));
}

#[test]
fn a_worker_that_alone_has_lost_the_control_plane_stays_while_it_is_heard_and_is_then_restored_elsewhere() {
    let mut scene = Scene::new();
    scene.changes();
    scene.cluster.isolate(scene.west, 30 * 45);
    scene.run(30.0);
    assert_eq!(scene.owner(scene.pawn), Some(scene.west));
    scene.run(20.0);
    assert!(scene.owner(scene.pawn).is_some_and(|owner| owner != scene.west));
    assert_eq!((scene.workers().len(), scene.seams()), (3, vec![]));
}

#[test]
fn the_game_hears_when_a_connection_drops_and_when_it_is_back() {
    for gateway_dies in [false, true] {
        let mut scene = Scene::new();
        if gateway_dies {
            scene.cluster.crash(scene.gateways[0]);
            scene.run(LEASE);
        } else {
            scene.cluster.drop_connection(ADA).unwrap();
        }
        scene.run(0.5);
        assert_eq!(scene.log().connections, [(ADA, false)]);
        scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
        scene.run(1.0);
        assert_eq!(scene.log().connections, [(ADA, false), (ADA, true)]);
    }
}

#[test]
fn a_zone_is_not_released_while_its_entities_cannot_come() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([60.0, 0.0, 64.0]).scope(Scope(7)));
    let others = Vec::from_iter(scene.workers().into_iter().filter(|&worker| worker != scene.west));
    // With more zones than the others, it is not given this one.
    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(6)));
    others.into_iter().for_each(|other| scene.cluster.cut(scene.west, other, 30 * 13));
    scene.run(16.0);
    assert!(scene.owner(deer).is_some_and(|owner| owner != scene.west));
    assert_eq!(scene.log().populated.len(), 6);
}
