//! Reliable events come once and in order, and to those who could see them on their own tick.

use sightline::{Audience, Change, Channel, LeaveReason, PlayerId, Scope, Spawn, To};

use crate::scene::{ADA, LEASE, Scene};

const NEARBY: [f64; 3] = [110.0, 0.0, 64.0];

/// A drifter near Ada has cried out on every tick for a second.
fn with_chatter(x: f64, stride: f64) -> Scene {
    let mut scene = Scene::new();
    scene.spawn_drifter(scene.west, [x, 0.0, 64.0], [stride, 0.0]);
    scene.log().resting = true;
    scene.run(1.0);
    scene.log().resting = false;
    scene.log().chatters = true;
    scene.run(1.0);
    scene
}

/// Lets it fall silent, and returns how many cries Ada has heard. They have to count from 1.
fn count_heard(scene: &mut Scene) -> usize {
    scene.log().resting = true;
    scene.run(8.0);
    let cries = scene.cries_heard();
    assert_eq!(cries, Vec::from_iter(1..=cries.len() as i32));
    cries.len()
}

#[test]
fn events_outlast_a_link_that_breaks() {
    for ticks in [1, 6, 40, 170] {
        let mut scene = with_chatter(110.0, 0.0);
        scene.cluster.set_delay(0..=2);
        scene.cluster.cut(scene.west, scene.gateways[0], ticks);
        scene.run(7.0);
        assert_eq!((count_heard(&mut scene), scene.cluster.resynchronised()), (240, vec![]));
    }
}

#[test]
fn events_keep_their_order_through_a_handover_however_late_either_workers_frames_are() {
    for seed in 0..40 {
        let (mut scene, mut random) = (with_chatter(128.0, 0.2), fastrand::Rng::with_seed(seed));
        let handovers = scene.handovers();
        scene.cluster.set_delay(0..=seed % 5);
        scene.run(0.1 * f64::from(random.u32(..4)));
        let late = if seed % 2 == 0 { scene.west } else { scene.east };
        scene.cluster.cut(late, scene.gateways[0], random.u64(..40));
        scene.run(2.0);
        assert!(count_heard(&mut scene) > 80 && scene.handovers() == handovers + 1);
    }
}

#[test]
fn past_the_backlog_clients_are_resynchronised_and_keep_their_pawns() {
    let mut scene = with_chatter(110.0, 0.0);
    scene.cluster.cut(scene.west, scene.gateways[0], 30 * 40);
    scene.run(39.0);
    let kept = scene.cluster.usage(scene.west).records;
    scene.run(15.0);
    assert!(kept < 1100, "{kept}");
    assert_eq!((scene.cluster.resynchronised(), scene.ada().replica_count()), (vec![ADA], 2));
    assert_eq!(scene.ada().pawn().unwrap().net_id(), scene.pawn);
}

#[test]
fn clients_are_told_when_events_have_died_with_a_worker_whose_link_was_down() {
    for (seconds, told) in [(0.1, vec![]), (0.5, vec![ADA])] {
        let mut scene = with_chatter(110.0, 0.0);
        scene.cluster.cut(scene.west, scene.gateways[0], 90);
        scene.run(seconds);
        scene.cluster.crash(scene.west);
        scene.run(LEASE + 1.0);
        assert_eq!(
            (scene.cluster.resynchronised(), scene.ada().pawn().unwrap().net_id()),
            (told, scene.pawn)
        );
    }
}

#[test]
fn one_that_shows_itself_only_to_cry_out_is_heard_each_time_after_a_link_was_down() {
    let mut scene = Scene::new();
    let rogue = scene.spawn(scene.west, Spawn::at(NEARBY).audience(Audience::Cleared(1)));
    scene.run(1.0);
    scene.cluster.cut(scene.west, scene.gateways[0], 100);
    for number in 0..60_i32 {
        scene.edit(rogue, |world, rogue| {
            world.set_audience(rogue, Audience::Everyone)?;
            world.emit_bytes(To::Observers(rogue), 1, Channel::Reliable, &number.to_le_bytes())
        });
        scene.step();
        scene.edit(rogue, |world, rogue| {
            world.set_audience(rogue, Audience::Cleared(1))?;
            world.emit_bytes(To::Observers(rogue), 1, Channel::Reliable, &(-1_i32).to_le_bytes())
        });
        scene.step();
    }
    scene.run(6.0);
    assert_eq!(scene.cries_heard(), Vec::from_iter(0..60));
}

#[test]
fn a_late_event_does_not_reach_one_who_came_or_was_cleared_after_its_tick() {
    type Approach = fn(&mut Scene);
    let by_clearance: [Approach; 2] = [|_| {}, |scene| scene.viewer().set_clearance(1)];
    let by_scope: [Approach; 2] = [
        |scene| scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(7))),
        |scene| scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope::PUBLIC)),
    ];
    let on_foot: [Approach; 2] = [
        |scene| scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, [20.0, 0.0, 64.0])),
        |scene| scene.edit(scene.pawn, |world, pawn| world.teleport(pawn, NEARBY)),
    ];
    for (audience, [leave, come]) in
        [(Audience::Cleared(1), by_clearance), (Audience::Everyone, by_scope), (Audience::Everyone, on_foot)]
    {
        let mut scene = Scene::new();
        // Ben keeps the crier on Ada's gateway.
        scene.cluster.connect(PlayerId(2), scene.gateways[0]).unwrap();
        let crier = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]).audience(audience));
        leave(&mut scene);
        scene.run(3.0);
        assert!(!scene.sees(crier));
        let cry = |scene: &mut Scene, number: i32| {
            scene.edit(crier, |world, it| {
                world.emit_bytes(To::Observers(it), 1, Channel::Reliable, &number.to_le_bytes())
            });
        };
        scene.cluster.cut(scene.east, scene.gateways[0], 75);
        scene.run(0.5);
        cry(&mut scene, 1);
        scene.run(0.5);
        come(&mut scene);
        scene.run(1.0);
        cry(&mut scene, 2);
        scene.run(2.0);
        assert_eq!(scene.cries_heard(), [2]);
    }
}

#[test]
fn one_who_has_left_the_scope_when_its_event_comes_is_resynchronised() {
    for (to_scope, cries) in [(true, true), (false, true), (false, false)] {
        let mut scene = Scene::new();
        scene.cluster.connect(PlayerId(2), scene.gateways[0]).unwrap();
        let crier = scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]));
        scene.run(1.0);
        scene.cluster.cut(scene.east, scene.gateways[0], 12);
        scene.edit(crier, |world, crier| {
            let to = if to_scope { To::Scope(Scope::PUBLIC) } else { To::Observers(crier) };
            if cries { world.emit_bytes(to, 1, Channel::Reliable, &[0; 4]) } else { Ok(()) }
        });
        scene.run(0.1);
        scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, Scope(7)));
        scene.run(1.0);
        assert_eq!(scene.cluster.resynchronised(), Vec::from_iter(cries.then_some(ADA)));
    }
}

#[test]
fn a_player_hears_its_pawn_through_a_portal_whose_first_worker_is_cut_off() {
    let mut scene = Scene::new();
    // The first scope goes to her own worker, and the second to another.
    let guards = [6, 7].map(|scope| scene.spawn(scene.east, Spawn::at(NEARBY).scope(Scope(scope))));
    scene.run(2.0);
    assert_ne!(scene.owner(guards[1]), Some(scene.west));
    scene.cluster.cut(scene.west, scene.gateways[0], 30);
    for number in 1..=3_i32 {
        scene.edit(scene.pawn, |world, pawn| {
            world.set_scope(pawn, Scope(if number > 1 { 7 } else { 0 }))?;
            world.emit_bytes(To::Observers(pawn), 1, Channel::Reliable, &number.to_le_bytes())
        });
        scene.run(0.2);
    }
    scene.run(2.0);
    assert_eq!((scene.cries_heard(), scene.cluster.resynchronised()), (vec![1, 2, 3], vec![]));
}

#[test]
fn a_short_life_is_told_whole_although_the_link_was_down_for_all_of_it() {
    for pause in [0.0, 0.3] {
        let mut scene = Scene::new();
        scene.changes();
        scene.cluster.cut(scene.west, scene.gateways[0], 40);
        let spark = scene.spawn(scene.west, Spawn::at(NEARBY));
        scene.run(0.3);
        scene.edit(spark, |world, it| world.emit_bytes(To::Observers(it), 1, Channel::Reliable, &[1]));
        scene.run(pause);
        scene.edit(spark, |world, it| world.despawn(it));
        scene.run(2.0);
        let told = scene.changes();
        assert!(
            matches!(
                told[..],
                [
                    Change::Entered { .. },
                    Change::Event(_),
                    Change::Left { reason: LeaveReason::Despawned, .. }
                ]
            ),
            "{told:?}"
        );
    }
}

#[test]
fn what_goes_out_of_range_while_a_link_is_down_is_not_told_as_despawned() {
    for ticks in [30, 150] {
        let mut scene = Scene::new();
        let deer = scene.spawn(scene.west, Spawn::at(NEARBY));
        scene.run(1.0);
        scene.changes();
        scene.cluster.cut(scene.west, scene.gateways[0], ticks);
        scene.edit(deer, |world, deer| world.teleport(deer, [-900.0, 0.0, 64.0]));
        scene.run(9.0);
        let told = scene.changes();
        assert!(matches!(told[..], [Change::Left { reason: LeaveReason::OutOfView, .. }]), "{told:?}");
    }
}

#[test]
fn a_player_who_comes_to_a_scope_hears_another_workers_events_from_that_tick_on() {
    let (mut scene, dungeon) = (Scene::new(), Scope(7));
    scene.cluster.set_delay(3..=3);
    scene.run(2.0);
    for tick in 0..20_i32 {
        if tick == 5 {
            scene.edit(scene.pawn, |world, pawn| world.set_scope(pawn, dungeon));
        }
        let world = scene.shard(scene.east).world_mut();
        world.emit_bytes(To::Scope(dungeon), 1, Channel::Reliable, &tick.to_le_bytes()).unwrap();
        scene.step();
    }
    scene.run(1.0);
    assert_eq!(scene.cries_heard(), Vec::from_iter(5..20));
}
