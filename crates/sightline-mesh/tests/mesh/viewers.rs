//! What the game on a worker can do with a player's viewer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sightline::{
    Authorizer, Change, Channel, Explanation, Focus, NetId, Origin, PlayerId, Reason, Scope, Spawn,
};
use sightline_mesh::Error;
use sightline_mesh::sim::Cluster;

use crate::meadow::{Meadow, config};
use crate::scene::{ADA, Scene};

fn explain(scene: &Scene, net_id: NetId) -> Explanation {
    scene.cluster.gateways().find_map(|(_, gateway)| gateway.explain(ADA, net_id)).unwrap()
}

#[test]
fn settings_follow_a_player_to_another_worker_and_to_another_gateway() {
    let mut scene = Scene::new();
    let [orc, deer] = [0; 2].map(|_| scene.spawn(scene.east, Spawn::at([150.0, 0.0, 64.0])));
    let mut viewer = scene.viewer();
    viewer.set_target(Some(orc));
    viewer.set_fighting(orc, true).unwrap();
    viewer.set_ability_range(45.0).unwrap();
    viewer.set_byte_budget(5000).unwrap();
    viewer.set_interval_with_origin(deer, 5, Origin::EngagedOverflow).unwrap();
    let check = |scene: &mut Scene| {
        scene.run(1.0);
        let (orc, deer) = (explain(scene, orc), explain(scene, deer));
        assert_eq!(
            (orc.reason, orc.relevance.fighting, orc.engagement_radius),
            (Reason::PinnedAsTarget, 120.0, 55.0)
        );
        assert_eq!(deer.pace.unwrap().effective_interval(), 5);
        let viewers = scene.cluster.gateways().flat_map(|(_, gateway)| gateway.server().viewers());
        assert_eq!(viewers.map(|viewer| viewer.byte_budget()).collect::<Vec<_>>(), [5000]);
    };
    check(&mut scene);
    scene.nudge(scene.pawn, 40.0);
    check(&mut scene);
    scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
    check(&mut scene);

    scene.viewer().set_interval(deer, 1).unwrap();
    scene.viewer().set_fighting(orc, false).unwrap();
    scene.run(1.0);
    assert_eq!(explain(&scene, deer).pace.unwrap().effective_interval(), 1);
    assert_eq!(explain(&scene, orc).relevance.fighting, 0.0);
}

#[test]
fn a_player_who_has_lost_its_pawn_stays_in_that_scope_also_on_another_gateway() {
    let mut scene = Scene::new();
    scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(7)));
    scene.run(1.0);
    let worker = scene.owner(scene.pawn).unwrap();
    let [inside, outside] = [7, 0].map(|scope| scene.spawn(worker, Spawn::at([9.0; 3]).scope(Scope(scope))));
    scene.viewer().set_always(&[inside, outside]).unwrap();
    scene.edit(scene.pawn, |world, pawn| world.despawn(pawn));
    scene.run(1.0);
    scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
    scene.run(1.0);
    assert!(scene.sees(inside) && !scene.sees(outside) && scene.shard(worker).may_see(ADA, inside));
}

#[test]
fn a_senseless_setting_is_refused_at_once_as_on_a_lone_server() {
    let mut scene = Scene::new();
    let refusal = scene.shard(scene.east).viewer_mut(ADA).unwrap_err();
    assert_eq!(refusal.to_string(), "player 1 is not on this worker");
    let (pawn, mut viewer) = (scene.pawn, scene.viewer());
    let refusals = [
        viewer.set_foci(&[Focus::PAWN; 9]),
        viewer.set_ability_range(f64::NAN),
        viewer.set_byte_budget(1),
        viewer.set_max_datagram_size(1),
        viewer.set_interval(pawn, 0),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Engine(_)))), "{refusals:?}");
}

#[test]
fn an_event_and_the_applied_input_reach_the_player() {
    let mut scene = Scene::new();
    scene.changes();
    scene.viewer().emit_bytes(1, Channel::Reliable, b"hello").unwrap();
    scene.log().ignores_inputs = true;
    (0..3).for_each(|_| _ = scene.ada().send_input(&0).unwrap());
    scene.run(0.5);
    assert!(matches!(scene.changes()[..], [Change::Event(_)]));
    let mut viewer = scene.viewer();
    assert_eq!(std::iter::from_fn(|| viewer.next_input()).count(), 3);
    viewer.set_applied_input(1);
    scene.run(0.5);
    assert_eq!(scene.ada().applied_input(), 1);
    scene.viewer().set_applied_input(3);
    scene.run(0.5);
    assert_eq!(scene.ada().applied_input(), 3);
}

#[test]
fn a_gateway_with_a_callback_is_required_and_obeyed_and_the_game_can_have_it_asked_again() {
    let mut settings = config();
    settings.needs_authorizer = true;
    let mut cluster = Cluster::new(settings, Duration::from_secs(5), 1).unwrap();
    let worker = cluster.add_worker(Meadow::default()).unwrap();
    assert!(matches!(cluster.add_gateway(), Err(Error::MissingAuthorizer)));

    let is_day = Arc::new(AtomicBool::new(true));
    let sky = is_day.clone();
    let rule = Authorizer::new(move |sight| {
        Ok(sight.pawn == Some(sight.entity) || sight.player == Some(ADA) && sky.load(Ordering::Relaxed))
    });
    let (gateway, bo) = (cluster.add_gateway_with(rule).unwrap(), PlayerId(2));
    [ADA, bo].into_iter().for_each(|player| cluster.connect(player, gateway).unwrap());
    cluster.run_for(1.0).unwrap();
    assert_eq!([ADA, bo].map(|player| cluster.client(player).unwrap().replica_count()), [2, 1]);

    is_day.store(false, Ordering::Relaxed);
    cluster.worker_mut(worker).unwrap().shard_mut().viewer_mut(ADA).unwrap().revalidate();
    cluster.step().unwrap();
    cluster.client(ADA).unwrap().catch_up();
    assert_eq!(cluster.client(ADA).unwrap().replica_count(), 1);
}

#[test]
fn a_fight_that_ends_while_its_player_is_between_two_logins_ends_on_the_gateway() {
    let mut scene = Scene::new();
    let orc = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    let fights = |scene: &mut Scene| {
        scene.run(0.5);
        let world = scene.cluster.gateways().next().unwrap().1.server().world();
        world.opponents(world.find(orc).unwrap()).unwrap().count()
    };
    scene.viewer().set_fighting(orc, true).unwrap();
    assert_eq!(fights(&mut scene), 1);
    scene.viewer().set_fighting(orc, false).unwrap();
    scene.cluster.connect(ADA, scene.gateways[0]).unwrap();
    assert_eq!(fights(&mut scene), 0);
}

#[test]
fn a_fight_goes_on_for_one_player_when_the_other_moves_to_another_gateway() {
    let (mut scene, bo) = (Scene::new(), PlayerId(2));
    scene.cluster.connect(bo, scene.gateways[0]).unwrap();
    scene.run(1.0);
    let shard = scene.shard(scene.west);
    let [one, other] = [ADA, bo].map(|player| shard.pawn(player).unwrap());
    shard.world_mut().set_fighting(one, other, true).unwrap();
    scene.run(0.5);
    scene.cluster.connect(ADA, scene.gateways[1]).unwrap();
    scene.run(1.0);
    for (_, gateway) in scene.cluster.gateways() {
        let world = gateway.server().world();
        assert_eq!(world.opponents(world.find(scene.pawn).unwrap()).unwrap().count(), 1);
    }
}
