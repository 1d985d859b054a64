//! Joining, leaving and logging in again.

use std::time::Duration;

use sightline::PlayerId;
use sightline_mesh::Dismissal;
use sightline_mesh::sim::Cluster;

use crate::meadow::{BANNED, Meadow, config};
use crate::scene::{ADA, LEASE, Scene};

#[test]
fn the_game_refuses_and_kicks_with_a_reason() {
    let mut scene = Scene::new();
    scene.cluster.connect(BANNED, scene.gateways[1]).unwrap();
    assert!(scene.shard(scene.east).kick(ADA, "idle").is_err(), "only the worker that has a player can");
    scene.shard(scene.west).kick(ADA, "idle").unwrap();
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

/// `west`, which has Ada's pawn, has just fallen silent.
fn with_a_silent_worker(ticks: u64) -> Scene {
    let mut scene = Scene::new();
    scene.cluster.pause(scene.west, ticks);
    scene.log().joined.clear();
    scene
}

#[test]
fn newcomers_join_while_a_worker_is_silent() {
    let (mut scene, players) = (with_a_silent_worker(150), [2, 3, 4, 5].map(PlayerId));
    players.into_iter().for_each(|player| scene.cluster.connect(player, scene.gateways[1]).unwrap());
    scene.run(1.5);
    assert!(players.into_iter().all(|player| scene.cluster.client(player).unwrap().pawn().is_some()));
    scene.run(6.0);
    assert_eq!(scene.cluster.dismissals(), []);
    let log = scene.log();
    assert_eq!((log.joined.len(), log.left.len()), (4, 0));
}

#[test]
fn a_player_whose_pawn_a_silent_worker_may_have_waits_and_gets_no_second() {
    for (gateway, loses_gateway, says_goodbye) in
        [(0, false, false), (1, false, false), (1, true, false), (1, false, true)]
    {
        let mut scene = with_a_silent_worker(0);
        if loses_gateway {
            scene.cluster.crash(scene.gateways[0]);
            scene.run(LEASE + 1.0);
        }
        scene.cluster.pause(scene.west, 165);
        if says_goodbye {
            scene.cluster.disconnect(ADA).unwrap();
        }
        scene.cluster.connect(ADA, scene.gateways[gateway]).unwrap();
        scene.run(5.4);
        assert_eq!(scene.log().joined, []);
        scene.run(2.0);
        let pawn = scene.ada().pawn().unwrap().net_id();
        assert_eq!((pawn != scene.pawn, scene.log().left.len()), (says_goodbye, says_goodbye.into()));
    }
}

#[test]
fn two_logins_at_once_make_one_pawn_also_while_a_worker_is_silent() {
    for (wait, silence) in [0, 1, 29, 30, 31, 33].into_iter().flat_map(|wait| [(wait, 0), (wait, 90)]) {
        let (mut scene, bo) = (with_a_silent_worker(silence), PlayerId(2));
        scene.cluster.set_delay(0..=3);
        scene.cluster.connect(bo, scene.gateways[0]).unwrap();
        (0..wait).for_each(|_| scene.step());
        scene.cluster.connect(bo, scene.gateways[1]).unwrap();
        scene.run(6.0);
        assert_eq!(scene.log().joined, [bo], "{wait}, {silence}");
        assert_eq!(scene.log().left, []);
        assert_eq!(scene.cluster.dismissals(), [(bo, Dismissal::Replaced)]);
    }
}

#[test]
fn without_workers_a_join_is_refused_in_time_and_the_gateway_keeps_nothing() {
    let mut cluster = Cluster::<Meadow>::new(config(), Duration::from_secs(5), 1).unwrap();
    let gateway = cluster.add_gateway().unwrap();
    cluster.connect(ADA, gateway).unwrap();
    cluster.run_for(9.1).unwrap();
    let reason = "no worker has answered within the limit of 9s; try again";
    assert_eq!(cluster.dismissals(), [(ADA, Dismissal::Refused(reason.into()))]);
    assert_eq!(cluster.usage(gateway).records, 0);
}

#[test]
fn the_later_of_two_logins_wins_although_the_earlier_reaches_the_pawn_last() {
    for later in 0..2 {
        let mut scene = Scene::new();
        let (earlier, later) = (scene.gateways[1 - later], scene.gateways[later]);
        scene.cluster.cut(scene.west, earlier, 30);
        for gateway in [earlier, later] {
            scene.cluster.connect(ADA, gateway).unwrap();
            scene.run(0.2);
        }
        scene.run(2.0);
        let playing =
            scene.cluster.gateways().filter(|(_, gateway)| gateway.explain(ADA, scene.pawn).is_some());
        assert_eq!(playing.map(|(id, _)| id).collect::<Vec<_>>(), [later]);
    }
}
