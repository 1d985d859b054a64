//! Joining, leaving and logging in again.

use sightline_mesh::Dismissal;

use crate::meadow::BANNED;
use crate::scene::{ADA, Scene};

#[test]
fn the_game_refuses_and_kicks_with_a_reason() {
    let mut scene = Scene::new();
    scene.cluster.connect(BANNED, scene.gateways[1]).unwrap();
    scene.shard(scene.west).kick(ADA, "idle");
    scene.run(0.5);
    let expected = [(ADA, Dismissal::Kicked("idle".into())), (BANNED, Dismissal::Refused("banned".into()))];
    assert_eq!((scene.cluster.dismissals(), scene.owner(scene.pawn)), (expected.into(), None));
}

#[test]
fn a_second_login_takes_the_pawn_also_while_it_is_handed_over() {
    for wait in 0..8 {
        let mut scene = Scene::new();
        scene.cluster.set_delay(1..=3);
        scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
        (0..wait).for_each(|_| scene.step());
        scene.nudge(scene.pawn, 50.0);
        scene.run(2.0);
        assert_eq!(scene.cluster.dismissals(), [(ADA, Dismissal::Replaced)]);
        assert_eq!(scene.ada().pawn().map(|pawn| pawn.net_id()), Some(scene.pawn));
        assert_eq!(scene.log().joined, [ADA]);
    }
}

#[test]
fn a_player_who_leaves_during_a_handover_is_seen_off_once_and_the_gateway_keeps_nothing() {
    let mut scene = Scene::new();
    scene.cluster.set_delay(2..=2);
    scene.nudge(scene.pawn, 50.0);
    scene.cluster.disconnect(ADA).unwrap();
    scene.run(20.0);
    assert_eq!((scene.log().left.clone(), scene.owner(scene.pawn)), (vec![ADA], None));
    let usage = scene.cluster.usage(scene.gateways[0]);
    assert_eq!((usage.subscriptions, usage.records), (0, 0));
}
