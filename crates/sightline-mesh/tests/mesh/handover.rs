//! Crossing borders.

use sightline::{Audience, Change, ComponentSpec, LeaveReason, NetId, Scope, Spawn};

use crate::meadow::AGE;
use crate::scene::Scene;

const SECRET: ComponentSpec = ComponentSpec::new(9).audience(Audience::Cleared(0));

#[test]
fn a_watched_entity_crosses_with_its_state_no_leave_and_no_pause_over_three_ticks() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([120.0, 0.0, 64.0]).attribute(AGE, 7));
    scene.edit(deer, |world, deer| world.set_component_bytes(deer, ComponentSpec::new(1), b"antlers"));
    scene.edit(deer, |world, deer| world.set_component_bytes(deer, SECRET, b"fear"));
    scene.run(1.0);
    scene.changes();
    scene.cluster.set_delay(1..=1);

    let (mut x, mut pause, mut longest) = (120.0, 0, 0);
    for _ in 0..60 {
        scene.nudge(deer, 0.5);
        let seen = scene.ada().replica(deer).unwrap().latest_pose().position[0];
        assert!((0.0..=1.0).contains(&(seen - x)), "it went from {x} to {seen}");
        pause = if seen == x { pause + 1 } else { 0 };
        (x, longest) = (seen, longest.max(pause));
    }
    assert!(longest <= 3, "it paused for {longest} ticks");
    assert_eq!((scene.owner(deer), scene.seams()), (Some(scene.east), vec![]));
    let replica = scene.ada().replica(deer).unwrap();
    assert_eq!((replica.attribute(AGE), replica.component_bytes(1)), (Some(7.into()), Some(&b"antlers"[..])));
    let world = scene.shard(scene.east).world();
    assert_eq!(world.component_bytes(world.find(deer).unwrap(), 9), Ok(Some(&b"fear"[..])));
    let world = scene.cluster.gateways().next().unwrap().1.server().world();
    assert_eq!(world.component_bytes(world.find(deer).unwrap(), 9), Ok(None));
}

#[test]
fn inputs_and_messages_follow_a_pawn_across_a_border_once_each_and_in_order() {
    for delay in 0..6 {
        let mut scene = Scene::new();
        scene.cluster.set_delay(0..=delay);
        for number in 0..50_u32 {
            scene.ada().send_input(&[1.0, 0.0]).unwrap();
            scene.ada().send_message(&number).unwrap();
            scene.step();
        }
        scene.run(2.0);
        assert_eq!(scene.owner(scene.pawn), Some(scene.east));
        assert_eq!(scene.log().inputs[&scene.pawn], (1..=50).collect::<Vec<_>>());
        assert_eq!(scene.log().messages, (0..50).collect::<Vec<_>>());
        assert_eq!(
            (scene.ada().applied_input(), scene.ada().pawn().unwrap().pose().position[0]),
            (50, 150.0)
        );
    }
}

#[test]
fn pacing_along_a_border_does_not_bounce_an_entity() {
    let mut scene = Scene::new();
    scene.edit(scene.pawn, |world, pawn| world.set_pose(pawn, [127.5, 0.0, 64.0]));
    scene.run(1.0);
    let before = scene.handovers();
    scene.changes();
    (0..300).for_each(|tick| scene.nudge(scene.pawn, if tick % 2 == 0 { 1.0 } else { -1.0 }));
    assert_eq!((scene.handovers(), scene.changes()), (before, vec![]));
}

#[test]
fn a_ship_and_its_crew_cross_once_and_together_over_slow_links() {
    let mut scene = Scene::new();
    let ship = scene.spawn(scene.west, Spawn::at([120.0, 0.0, 64.0]));
    let deck = scene.shard(scene.west).world().find(ship).unwrap();
    let crew = [1.0, 2.0, 3.0].map(|z| scene.spawn(scene.west, Spawn::at([0.0, 1.0, z]).aboard(deck)));
    scene.run(1.0);
    let before = scene.handovers();
    scene.changes();
    scene.cluster.set_delay(0..=5);
    for _ in 0..70 {
        scene.nudge(ship, 0.5);
        assert_eq!(crew.map(|sailor| scene.owner(sailor)), [scene.owner(ship); 3]);
    }
    assert_eq!((scene.owner(ship), scene.handovers() - before, scene.seams()), (Some(scene.east), 4, vec![]));
}

#[test]
fn an_entity_stays_with_its_worker_while_the_next_is_down() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([120.0, 0.0, 64.0]));
    scene.cluster.pause(scene.east, 150);
    for _ in 0..150 {
        scene.nudge(deer, 0.2);
        assert_eq!(scene.owner(deer), Some(scene.west));
    }
    scene.run(0.5);
    assert_eq!(scene.owner(deer), Some(scene.east));
}

#[test]
fn an_entity_comes_back_when_its_next_worker_dies_before_answering() {
    let mut scene = Scene::new();
    scene.cluster.crash(scene.east);
    let deer = scene.spawn(scene.west, Spawn::at([150.0, 0.0, 64.0]));
    scene.step();
    assert_eq!(scene.owner(deer), None);
    scene.run(8.0);
    assert!(scene.owner(deer).is_some() && scene.sees(deer));
}

#[test]
fn a_handover_that_is_refused_loses_nothing_and_is_tried_again() {
    let (mut scene, net_id) = (Scene::new(), NetId::new(5).unwrap());
    scene.spawn(scene.east, Spawn::at([250.0, 0.0, 10.0]).net_id(net_id));
    scene.spawn(scene.west, Spawn::at([150.0, 0.0, 64.0]).net_id(net_id).attribute(AGE, 3));
    scene.run(0.5);
    assert!(scene.shard(scene.west).world().find(net_id).is_some());
    let world = scene.shard(scene.east).world_mut();
    world.despawn(world.find(net_id).unwrap()).unwrap();
    scene.run(2.0);
    let world = scene.shard(scene.east).world();
    assert_eq!(world.attribute(world.find(net_id).unwrap(), AGE), Ok(3.into()));
}

#[test]
fn a_marker_survives_its_entitys_handover() {
    let mut scene = Scene::new();
    let titan = scene.spawn(scene.west, Spawn::at([120.0, 0.0, -900.0]));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(3000.0)));
    scene.run(2.0);
    let first = scene.owner(titan);
    assert!(matches!(scene.seams()[..], [.., Change::MarkerAdded { .. }]));
    (0..90).for_each(|_| scene.nudge(titan, 0.5));
    scene.run(3.0);
    assert_ne!(scene.owner(titan), first);
    assert_eq!(
        (scene.seams(), scene.ada().marker(titan).unwrap().latest_pose().position[0] > 160.0),
        (vec![], true)
    );
}

#[test]
fn a_new_scope_is_placed_on_demand_and_released_when_it_is_empty() {
    let (mut scene, dungeon) = (Scene::new(), Scope(7));
    let deer = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.changes();
    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, dungeon));
    scene.run(1.0);
    let zone = *scene.log().populated.last().unwrap();
    assert_eq!((zone.scope, zone.tile), (dungeon, None));
    assert_eq!(scene.owner(scene.pawn), Some(scene.cluster.assignment().zones[&zone].owner));
    assert_eq!(scene.seams(), [Change::Left { net_id: deer, reason: LeaveReason::OutOfView }]);

    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope::PUBLIC));
    scene.run(11.0);
    assert!(scene.sees(deer) && !scene.cluster.assignment().zones.contains_key(&zone));
}

#[test]
fn inputs_that_reach_a_worker_after_it_has_let_go_are_applied_once_also_if_a_link_breaks() {
    for (cut, at) in (0..4).flat_map(|cut| (0..8).map(move |at| (cut, at))) {
        let mut scene = Scene::new();
        let (west, east, gateway) = (scene.west, scene.east, scene.gateways[0]);
        scene.cluster.set_delay(2..=3);
        scene.edit(scene.pawn, |world, pawn| world.set_pose(pawn, [135.0, 0.0, 64.0]));
        for number in 0..20 {
            scene.ada().send_input(&[1.0, 0.0]).unwrap();
            let link = [(west, east), (west, gateway), (east, gateway)].get(cut).copied();
            link.filter(|_| number == 2 * at).into_iter().for_each(|(a, b)| scene.cluster.cut(a, b, 10));
            scene.step();
        }
        scene.run(2.0);
        assert_eq!(scene.log().inputs[&scene.pawn], (1..=20).collect::<Vec<_>>(), "{cut} at {at}");
        assert_eq!(scene.owner(scene.pawn), Some(east));
    }
}

#[test]
fn wobbling_where_a_handover_begins_makes_only_one_and_resends_nothing() {
    let mut scene = Scene::new();
    scene.edit(scene.pawn, |world, pawn| world.set_pose(pawn, [135.5, 0.0, 64.0]));
    scene.run(1.0);
    let before = scene.handovers();
    scene.changes();
    for x in [136.5, 135.5].into_iter().cycle().take(300) {
        scene.edit(scene.pawn, |world, pawn| world.set_pose(pawn, [x, 0.0, 64.0]));
        scene.step();
    }
    assert_eq!((scene.handovers() - before, scene.seams()), (1, vec![]));
}

#[test]
fn a_player_aboard_a_ship_crosses_with_it_over_slow_links() {
    let mut scene = Scene::new();
    let ship = scene.spawn(scene.west, Spawn::at([101.0, 0.0, 64.0]));
    scene.edit(scene.pawn, |world, pawn| world.board(pawn, world.find(ship).unwrap()));
    scene.run(1.0);
    scene.changes();
    scene.cluster.set_delay(0..=5);
    for _ in 0..100 {
        scene.ada().send_input(&[0.0, 0.01]).unwrap();
        scene.nudge(ship, 0.5);
    }
    scene.run(1.0);
    assert_eq!((scene.owner(scene.pawn), scene.seams()), (Some(scene.east), vec![]));
    assert_eq!(scene.log().inputs[&scene.pawn], (1..=100).collect::<Vec<_>>());
}

#[test]
fn an_entity_stays_in_view_while_its_handover_is_held_up_on_a_broken_link() {
    let mut scene = Scene::new();
    let deer = scene.spawn(scene.west, Spawn::at([135.0, 0.0, 64.0]));
    scene.run(1.0);
    scene.changes();
    scene.cluster.set_delay(2..=2);
    scene.nudge(deer, 2.0);
    scene.cluster.cut(scene.west, scene.east, 450);
    scene.run(14.0);
    assert_eq!(scene.owner(deer), None);
    scene.run(2.0);
    assert_eq!((scene.owner(deer), scene.seams()), (Some(scene.east), vec![]));
}

#[test]
fn an_entity_that_ends_unheard_after_its_handover_leaves_the_view() {
    for outage in [60, 400] {
        let mut scene = Scene::new();
        let deer = scene.spawn(scene.west, Spawn::at([135.0, 0.0, 64.0]));
        scene.run(1.0);
        scene.cluster.cut(scene.east, scene.gateways[0], outage);
        scene.nudge(deer, 2.0);
        scene.run(0.2);
        scene.edit(deer, |world, deer| world.despawn(deer));
        scene.run(outage as f64 / 30.0 + 2.5);
        assert!(!scene.is_on_gateway(deer));
    }
}

#[test]
fn a_marker_past_its_far_radius_but_within_the_margin_survives_a_handover() {
    let mut scene = Scene::new();
    let titan = scene.spawn(scene.west, Spawn::at([100.0, 0.0, 19_990.0]));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(20_000.0)));
    scene.run(2.0);
    scene.edit(titan, |world, titan| world.set_pose(titan, [100.0, 0.0, 20_800.0]));
    assert!(matches!(scene.seams()[..], [.., Change::MarkerAdded { .. }]));
    scene.run(1.0);
    let owner = scene.owner(titan).unwrap();
    scene.cluster.drain(owner);
    scene.run(3.0);
    assert_ne!(scene.owner(titan), Some(owner));
    assert_eq!(scene.seams(), []);
}
