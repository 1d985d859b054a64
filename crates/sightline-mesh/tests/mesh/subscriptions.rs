//! What reaches a gateway, and what doesn't.

use sightline::{Audience, Change, Channel, Focus, LeaveReason, NetId, Scope, Spawn, To};

use crate::scene::{ADA, Scene};

const FAR_AWAY: [f64; 3] = [5000.0, 0.0, 64.0];

#[test]
fn a_worker_sends_nothing_that_no_gateway_wants() {
    let mut scene = Scene::new();
    let (deer, pawn) = (scene.spawn(scene.west, Spawn::at(FAR_AWAY)), scene.pawn);
    scene.run(1.0);
    let mut bytes_while_nudging = |net_id, metres| {
        let before = scene.gateways.map(|gateway| scene.cluster.usage(gateway).received);
        (0..20).for_each(|_| scene.nudge(net_id, metres));
        [0, 1].map(|at| scene.cluster.usage(scene.gateways[at]).received - before[at])
    };
    let of_beats = bytes_while_nudging(NetId::new(1).unwrap(), 0.0);
    assert!(of_beats[0] <= 20 * 4 * 8, "{of_beats:?}");
    assert_eq!(bytes_while_nudging(deer, 0.1), of_beats);
    assert_eq!(bytes_while_nudging(pawn, 0.1)[1], of_beats[1]);
}

#[test]
fn a_region_is_subscribed_to_ahead_of_the_view_and_let_go_after_a_linger() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.east, Spawn::at([200.0, 0.0, 64.0]));
    scene.run(0.5);
    assert!(scene.is_on_gateway(deer) && !scene.sees(deer));
    scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, FAR_AWAY));
    scene.run(2.9);
    assert!(scene.is_on_gateway(deer));
    scene.run(5.0);
    assert!(!scene.is_on_gateway(deer));
}

#[test]
fn extras_possessions_and_long_ranges_reach_a_viewer_from_any_distance() {
    let mut scene = Scene::new();
    let spawns = [Spawn::at(FAR_AWAY), Spawn::at(FAR_AWAY).owner(ADA), Spawn::at(FAR_AWAY).range(6000.0)];
    let wanted = spawns.map(|spawn| scene.spawn(scene.east, spawn));
    let unwanted = scene.spawn(scene.east, Spawn::at(FAR_AWAY).range(1000.0));
    scene.viewer().add_always(wanted[0]).unwrap();
    scene.run(1.0);
    assert_eq!((wanted.map(|net_id| scene.sees(net_id)), scene.is_on_gateway(unwanted)), ([true; 3], false));

    scene.viewer().set_foci(&[Focus::PAWN.scaled(5.0)]).unwrap();
    scene.run(1.0);
    assert!(scene.sees(unwanted));
}

#[test]
fn a_marker_becomes_a_replica_and_a_marker_again_with_no_gap() {
    let mut scene = Scene::new();
    let titan = scene.spawn(scene.east, Spawn::at([600.0, 0.0, 64.0]));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(2000.0)));
    scene.run(1.0);
    let mut tiers = Vec::new();
    for tick in 0..700 {
        scene.nudge(titan, if tick < 250 { -2.0 } else { 2.0 });
        tiers.push((scene.ada().marker(titan).is_some(), scene.sees(titan)));
    }
    tiers.dedup();
    assert_eq!(tiers, [(true, false), (false, true), (true, false)]);
}

#[test]
fn masks_work_on_a_stock_gateway_and_a_tightened_one_hides_a_marker_at_once() {
    let mut scene = Scene::new();
    let rogue = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]).audience(Audience::Cleared(2)));
    let titan = scene.spawn(scene.east, Spawn::at(FAR_AWAY));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(9000.0)));
    scene.run(1.3);
    assert!(!scene.sees(rogue) && scene.ada().marker(titan).is_some());
    scene.edit(titan, |world, titan| world.set_audience(titan, Audience::Cleared(4)));
    scene.step();
    assert!(scene.ada().marker(titan).is_none());

    scene.viewer().set_clearance(2);
    scene.run(0.5);
    assert!(scene.sees(rogue));
    scene.viewer().set_clearance(0);
    scene.step();
    scene.ada().catch_up();
    assert!(!scene.sees(rogue));
}

#[test]
fn a_mended_link_brings_what_was_missed_and_resends_nothing_to_clients() {
    let mut scene = Scene::new();
    let [stays, dies] = [0; 2].map(|_| scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0])));
    scene.run(1.0);
    scene.changes();
    scene.cluster.cut(scene.east, scene.gateways[0], 30);
    scene.edit(dies, |world, entity| world.despawn(entity));
    scene.nudge(stays, 3.0);
    scene.run(2.0);
    assert_eq!(scene.changes(), [Change::Left { net_id: dies, reason: LeaveReason::Despawned }]);
    assert_eq!(scene.ada().replica(stays).unwrap().pose().position[0], 143.0);
}

#[test]
fn events_reach_observers_players_and_scopes_and_never_the_next_user_of_a_net_id() {
    let (mut scene, net_id) = (Scene::new(), NetId::new(5).unwrap());
    let spawn = Spawn::at([140.0, 0.0, 64.0]).net_id(net_id);
    scene.spawn(scene.east, spawn.clone());
    scene.run(1.0);
    scene.changes();
    scene.edit(net_id, |world, entity| {
        for to in [To::Observers(entity), To::Player(ADA), To::Scope(Scope::PUBLIC), To::Scope(Scope(3))] {
            world.emit_bytes(to, 1, Channel::Reliable, b"cry")?;
        }
        world.despawn(entity).and(world.spawn(spawn).map(drop))
    });
    scene.run(0.5);
    let changes = scene.changes();
    let (events, others): (Vec<_>, Vec<_>) = changes.iter().partition(|one| matches!(one, Change::Event(_)));
    assert!(matches!(others[..], [Change::Left { .. }, Change::Entered { .. }]), "{changes:?}");
    assert!(events.len() == 3 && matches!(changes[0], Change::Event(_)), "{changes:?}");
}

#[test]
fn an_entity_that_teleports_away_goes_out_of_view_and_does_not_seem_to_despawn() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.changes();
    scene.edit(deer, |world, deer| world.teleport(deer, FAR_AWAY));
    scene.run(5.0);
    assert_eq!(scene.seams(), [Change::Left { net_id: deer, reason: LeaveReason::OutOfView }]);
    assert!(!scene.is_on_gateway(deer));
}
