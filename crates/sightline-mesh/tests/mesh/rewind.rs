//! Lag compensation on a worker.

use sightline::{Audience, Error::OutsideHistory, NetId, Origin, PlayerId, Pose, Scope, ServerTime, Spawn};
use sightline_mesh::Error;

use crate::scene::{ADA, Scene};

const BEN: PlayerId = PlayerId(2);

/// Ada shoots on every tick, while `mover` goes along x. Returns the worst distance between where she drew
/// `mark` and where her worker rewinds it to.
fn worst_miss(scene: &mut Scene, mover: NetId, mark: NetId, ticks: u32) -> f64 {
    scene.log().ignores_inputs = true;
    let (mut worst, mut judged) = (0.0_f64, 0);
    for _ in 0..ticks {
        let drawn = scene.ada().replica(mark).unwrap().pose().position;
        scene.ada().send_input(&drawn).unwrap();
        scene.nudge(mover, 0.5);
        let Some(worker) = scene.owner(scene.pawn) else { continue };
        while let Some(input) = scene.viewer().next_input() {
            let rewound = scene.shard(worker).rewind(ADA, mark, input.render_time()).unwrap().position;
            let drawn: [f64; 3] = input.decode().unwrap();

            worst = worst.max((rewound[0] - drawn[0]).hypot(rewound[2] - drawn[2]));
            judged += 1;
        }
    }
    assert!(judged > ticks / 2);
    worst
}

#[test]
fn a_worker_rewinds_its_own_and_ghosts_to_where_a_client_drew_them_whatever_the_delay() {
    for (delay, start) in [(0, 70.0), (4, 70.0), (0, 129.0), (4, 129.0)] {
        let mut scene = Scene::new();
        scene.cluster.set_delay(delay..=delay);
        // From now on the gateway counts its ticks a second behind the workers'.
        scene.cluster.pause(scene.gateways[0], 30);
        let worker = if start < 128.0 { scene.west } else { scene.east };
        let deer = scene.spawn(worker, Spawn::at([start, 0.0, 64.0]));
        scene.run(4.0);

        (0..10).for_each(|_| scene.nudge(deer, 0.5));
        let miss = worst_miss(&mut scene, deer, deer, 40);
        assert!(miss < 0.02, "{miss} m with a delay of {delay}, from {start}");
    }
}

#[test]
fn a_rewind_is_right_through_a_handover_of_either_and_whatever_the_jitter() {
    for (delay, moves_pawn) in (0..4).flat_map(|delay| [(delay, false), (delay, true)]) {
        let mut scene = Scene::new();
        scene.cluster.set_delay(0..=delay);
        scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, [120.0, 0.0, 64.0]));
        let deer = scene.spawn_drifter(scene.west, [100.0, 0.0, 70.0], [0.25, 0.0]);
        scene.run(4.0);
        let mover = if moves_pawn { scene.pawn } else { NetId::new(1).unwrap() };
        let miss = worst_miss(&mut scene, mover, deer, 70);
        assert!(miss < 0.1 && scene.owner(deer) == Some(scene.east), "{miss} m with a delay of {delay}");
        assert_eq!(scene.owner(scene.pawn) == Some(scene.east), moves_pawn);
    }
}

#[test]
fn a_rewind_allows_for_a_long_interval() {
    let mut scene = Scene::new();
    let deer = scene.spawn_drifter(scene.west, [45.0, 0.0, 100.0], [0.2, 0.0]);
    scene.viewer().set_interval_with_origin(deer, 8, Origin::EngagedOverflow).unwrap();
    scene.run(3.0);
    let miss = worst_miss(&mut scene, NetId::new(1).unwrap(), deer, 60);
    assert!(miss < 0.1, "{miss} m");
}

#[test]
fn what_was_drawn_can_be_rewound_after_it_has_gone_and_what_was_out_of_range_never() {
    let mut scene = Scene::new();
    let [rogue, prey, hermit] =
        [110.0, 112.0, 5.0].map(|x| scene.spawn(scene.west, Spawn::at([x, 0.0, 64.0])));
    scene.run(1.0);
    let then = ServerTime::from_ticks(scene.shard(scene.west).world().tick() as f64 - 3.0);
    scene.edit(rogue, |world, rogue| world.set_audience(rogue, Audience::Cleared(1)));
    scene.edit(prey, |world, prey| world.despawn(prey));
    scene.run(0.3);
    let shard = scene.shard(scene.west);
    assert_eq!([rogue, prey, hermit].map(|it| shard.may_see(ADA, it)), [false; 3]);
    assert_eq!([rogue, prey, hermit].map(|it| shard.rewind(ADA, it, then).is_ok()), [true, true, false]);
}

#[test]
fn a_passengers_past_outlasts_its_handover() {
    let mut scene = Scene::new();
    let ship = scene.spawn(scene.west, Spawn::at(Pose::at([125.0, 0.0, 64.0]).with_yaw(0.0)));
    let deck = scene.shard(scene.west).world().find(ship).unwrap();
    let sailor = scene.spawn(scene.west, Spawn::at([1.0, 0.0, 3.0]).aboard(deck));
    scene.cluster.connect(BEN, scene.gateways[1]).unwrap();
    scene.run(1.0);
    let pawn = scene.cluster.client(BEN).unwrap().pawn().unwrap().net_id();
    scene.edit(pawn, |world, pawn| world.teleport(pawn, [150.0, 0.0, 64.0]));
    scene.run(1.0);
    (0..4).for_each(|_| scene.nudge(ship, 0.5));
    let then = ServerTime::from_ticks(scene.shard(scene.west).world().tick() as f64 - 0.5);
    (0..25).for_each(|_| scene.nudge(ship, 0.5));
    assert_eq!(scene.owner(sailor), Some(scene.east));
    for (worker, player) in [(scene.west, ADA), (scene.east, BEN)] {
        assert_eq!(scene.shard(worker).rewind(player, sailor, then).unwrap().position, [127.75, 0.0, 67.0]);
    }
}

#[test]
fn a_rewind_does_not_glide_through_a_teleport_or_reach_past_the_history() {
    let mut scene = Scene::new();
    scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, [50.0, 0.0, 64.0]));
    scene.step();
    let (pawn, shard) = (scene.pawn, &*scene.shard(scene.west));
    let ago = |ticks| shard.rewind(ADA, pawn, ServerTime::from_ticks(shard.world().tick() as f64 - ticks));
    assert_eq!([0.5, 0.0].map(|ticks| ago(ticks).unwrap().position[0]), [100.0, 50.0]);
    assert!([-1.0, 31.0].map(ago).iter().all(|one| matches!(one, Err(Error::Engine(OutsideHistory { .. })))));
}

#[test]
fn a_worker_rewinds_only_what_the_players_gateway_would_show_it() {
    let mut scene = Scene::new();
    scene.viewer().set_clearance(0b01);
    scene.edit(scene.pawn, |world, pawn| world.set_party(pawn, 7));
    let audiences = [
        Audience::Everyone,
        Audience::Cleared(0b11),
        Audience::Cleared(0b10),
        Audience::Party,
        Audience::Owner,
    ];
    let mut all = vec![scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]).scope(Scope(1)))];
    for (worker, x) in [(scene.west, 110.0), (scene.east, 140.0)] {
        for (audience, (owner, party)) in
            audiences.into_iter().flat_map(|one| [(ADA, 0), (BEN, 7), (BEN, 8)].map(|ties| (one, ties)))
        {
            let cart =
                scene.spawn(worker, Spawn::at([x, 0.0, 64.0]).audience(audience).owner(owner).party(party));
            let deck = scene.shard(worker).world().find(cart).unwrap();
            all.extend([cart, scene.spawn(worker, Spawn::at([0.0; 3]).aboard(deck))]);
        }
    }
    scene.run(1.0);
    let now = ServerTime::from_ticks(scene.shard(scene.west).world().tick() as f64);
    for net_id in all {
        let (is_seen, shard) = (scene.sees(net_id), scene.shard(scene.west));
        assert_eq!((shard.may_see(ADA, net_id), shard.rewind(ADA, net_id, now).is_ok()), (is_seen, is_seen));
    }
}

#[test]
fn a_passengers_past_outlasts_a_carrier_that_had_long_been_at_rest() {
    let mut scene = Scene::new();
    let ship = scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0]));
    let carrier = scene.shard(scene.west).world().find(ship).unwrap();
    let sailor = scene.spawn(scene.west, Spawn::at([1.0, 0.0, 3.0]).aboard(carrier));
    scene.run(3.0);
    let then = ServerTime::from_ticks(scene.shard(scene.west).world().tick() as f64);
    scene.edit(ship, |world, ship| world.despawn(ship));
    for _ in 0..30 {
        scene.step();
        assert_eq!(scene.shard(scene.west).rewind(ADA, sailor, then).unwrap().position, [111.0, 0.0, 67.0]);
    }
}
