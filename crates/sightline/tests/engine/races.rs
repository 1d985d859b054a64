//! Particular payloads lost, late or doubled, and the two channels overtaking each other.

use sightline::sim::Conditions;
use sightline::{Entity, Scope, Spawn};

use crate::scene::{Outcome, Scene, bad_link, east};

/// An orc at 10 m, whose enter was acknowledged long ago.
fn settled() -> (Scene, Entity) {
    let mut scene = Scene::new();
    let orc = scene.at(10.0);
    scene.seconds(1);
    (scene, orc)
}

#[track_caller]
fn assert_drawn_only_at(scene: &mut Scene, entity: Entity, places: &[f64]) {
    for _ in 0..45 {
        scene.tick();
        let drawn = scene.drawn(entity).position;
        assert!(places.iter().any(|&metres| drawn == east(metres)), "it is drawn at {drawn:?}");
    }
    assert_eq!(scene.drawn(entity).position, east(places[places.len() - 1]));
}

#[test]
fn a_datagram_that_overtakes_an_enter_still_serves_the_others_and_its_pose_comes_again() {
    let (mut scene, orc) = settled();
    let newcomer = scene.at(20.0);
    scene.intercept();
    scene.put(newcomer, 21.0);
    scene.put(orc, 11.0);
    for _ in 0..10 {
        let early = scene.intercept();
        scene.deliver(&early);
    }
    assert_eq!((scene.latest(orc), scene.sees(newcomer)), (east(11.0), false));
    scene.until(10, |scene| scene.latest(newcomer) == east(21.0));
}

#[test]
fn a_datagram_that_overtakes_the_very_first_message_does_no_harm() {
    let mut scene = Scene::new();
    scene.intercept();
    scene.put(scene.hero, 1.0);
    let early = scene.intercept();
    scene.deliver(&early);
    scene.until(10, |scene| scene.latest(scene.hero) == east(1.0));
}

#[test]
fn a_lost_final_pose_comes_again_although_the_one_before_was_acknowledged() {
    let (mut scene, orc) = settled();
    scene.put(orc, 10.5);
    let penultimate = scene.intercept();
    scene.put(orc, 11.0);
    scene.intercept();
    scene.deliver(&penultimate);
    scene.until(30, |scene| scene.drawn(orc).position == east(11.0));
}

#[test]
fn a_lost_pose_comes_again_although_later_datagrams_about_others_are_acknowledged() {
    let (mut scene, orc) = settled();
    scene.spin(&[scene.hero]);
    scene.put(orc, 11.0);
    scene.intercept();
    scene.until(5, |scene| scene.latest(orc) == east(11.0));
}

#[test]
fn a_final_pose_arrives_however_many_of_its_repeats_are_lost() {
    for lost_ticks in [2, 10, 100, 400] {
        let (mut scene, orc) = settled();
        scene.put(orc, 11.0);
        (0..lost_ticks).for_each(|_| drop(scene.intercept()));
        scene.until(30, |scene| scene.latest(orc) == east(11.0));
    }
}

#[test]
fn a_late_datagram_never_moves_a_replica_back() {
    let (mut scene, orc) = settled();
    let mut late = Vec::new();
    for step in 1..=10 {
        scene.put(orc, 10.0 + f64::from(step) * 0.25);
        match step {
            8 => late = scene.intercept(),
            10 => drop(scene.intercept()),
            _ => scene.tick(),
        }
    }
    scene.ticks(13);
    scene.deliver(&late);
    scene.ticks(2);
    assert_drawn_only_at(&mut scene, orc, &[12.5]);
}

#[test]
fn an_entity_that_stops_on_a_skipped_tick_still_gets_its_last_pose_sent() -> Outcome {
    for phase in 0..10 {
        let mut scene = Scene::new();
        let (orc, nearer) = (scene.at(100.0), scene.player(Spawn::at(east(95.0))).1);
        scene.settings().set_interval(orc, 10)?;
        scene.ticks(30 + phase);
        scene.put(orc, 101.0);
        scene.tick();
        assert_eq!(scene.replica(nearer, orc).unwrap().latest_pose().position, east(101.0));
        scene.ticks(9);
        assert_eq!(scene.latest(orc), east(101.0));
    }
    Ok(())
}

#[test]
fn each_datagram_of_a_tick_decodes_without_the_others() {
    for survivor in 0..3 {
        let mut scene =
            Scene::with(|config| (config.interest.budget, config.streaming.full_rate_cap) = (0, 0));
        let crowd = scene.row(1100, 50.0, 0.0);
        scene.seconds(1);
        crowd.iter().for_each(|&orc| scene.put(orc, 50.5));
        let datagrams = scene.intercept();
        scene.deliver(&datagrams[survivor..=survivor]);
        let moved = |scene: &Scene| crowd.iter().filter(|&&orc| scene.latest(orc) == east(50.5)).count();
        assert!((100..500).contains(&moved(&scene)));
        scene.until(30, |scene| moved(scene) == 1100);
    }
}

#[test]
fn a_datagram_that_arrives_twice_counts_once() {
    let (mut scene, orc) = settled();
    scene.put(orc, 11.0);
    let (datagram, before) = (scene.intercept(), scene.client(scene.viewer).poses_received());
    scene.deliver(&datagram);
    scene.deliver(&datagram);
    assert_eq!(scene.client(scene.viewer).poses_received(), before + 1);
}

#[test]
fn a_late_datagram_about_a_slots_old_tenant_does_not_move_the_new_one() -> Outcome {
    for delay in [1, 5, 60] {
        let (mut scene, old) = settled();
        scene.put(old, 10.5);
        let late = scene.intercept();
        scene.world_mut().despawn(old)?;
        scene.ticks(3);
        let new = scene.at(50.0);
        scene.ticks(delay);
        scene.deliver(&late);
        assert_drawn_only_at(&mut scene, new, &[50.0]);
    }
    Ok(())
}

#[test]
fn an_early_datagram_about_a_newcomer_does_not_move_one_whose_leave_is_delayed() -> Outcome {
    let (mut scene, old) = settled();
    scene.world_mut().despawn(old)?;
    scene.intercept();
    let new = scene.at(50.0);
    scene.intercept();
    for step in 1..=10 {
        scene.put(new, 50.0 + f64::from(step));
        let early = scene.intercept();
        scene.deliver(&early);
        assert_eq!(scene.latest(old), east(10.0));
    }
    scene.until(10, |scene| scene.latest(new) == east(60.0));
    Ok(())
}

#[test]
fn a_teleport_is_a_snap_however_short_and_however_many_datagrams_are_lost() -> Outcome {
    for (destination, lost) in [(12.0, 0), (12.0, 1), (10.25, 3), (100.0, 1), (12.0, 40), (12.0, 200)] {
        let (mut scene, orc) = settled();
        scene.seconds(10);
        scene.world_mut().teleport(orc, east(destination))?;
        (0..lost).for_each(|_| drop(scene.intercept()));
        assert_drawn_only_at(&mut scene, orc, &[10.0, destination]);
    }
    Ok(())
}

#[test]
fn a_lost_teleport_is_still_a_snap_when_the_entity_walks_on() -> Outcome {
    for lost in [1, 5, 40] {
        let (mut scene, orc) = settled();
        scene.world_mut().teleport(orc, east(12.0))?;
        for step in 0..60 {
            scene.put(orc, 12.0 + f64::from(step) / 32.0);
            if step < lost {
                drop(scene.intercept())
            } else {
                scene.tick()
            }
            let drawn = scene.drawn(orc).position[0];
            assert!(drawn == 10.0 || drawn >= 12.0, "it glides through {drawn}");
        }
    }
    Ok(())
}

#[test]
fn a_pose_from_before_a_teleport_that_arrives_after_it_never_flashes_back() -> Outcome {
    let (mut scene, orc) = settled();
    scene.put(orc, 10.5);
    let late = scene.intercept();
    scene.world_mut().teleport(orc, east(100.0))?;
    scene.until(10, |scene| scene.drawn(orc).position == east(100.0));
    scene.deliver(&late);
    assert_drawn_only_at(&mut scene, orc, &[100.0]);
    Ok(())
}

#[test]
fn datagrams_from_a_scope_that_was_left_bring_nothing_back() -> Outcome {
    let mut scene = Scene::new();
    let (hero, crowd) = (scene.hero, scene.row(30, 1.0, 1.0));
    scene.spin(&crowd);
    scene.seconds(1);
    let late = [scene.intercept(), scene.intercept()].concat();
    scene.world_mut().set_scope(hero, Scope(1))?;
    scene.tick();
    scene.deliver(&late);
    scene.tick();
    assert_eq!(scene.replica_ids(), [scene.id(hero)].into());
    Ok(())
}

#[test]
fn poses_stay_right_while_no_acknowledgement_gets_through() -> Outcome {
    let (mut scene, orc) = settled();
    let viewer = scene.viewer;
    scene.uplink(viewer).set_conditions(Conditions::default().outage(true))?;
    for step in 1..400 {
        scene.put(orc, 10.0 + f64::from(step) * 0.25);
        if step % 50 < 40 {
            scene.intercept();
        } else {
            scene.tick();
            assert_eq!(scene.latest(orc), east(10.0 + f64::from(step) * 0.25));
        }
    }
    Ok(())
}

#[test]
fn hills_and_jumps_cost_a_few_bits_more_than_level_ground() {
    let cost = |height: fn(f64) -> f64| {
        let mut scene = Scene::new().over(Conditions::default().latency_ms(50));
        let crowd = scene.row(100, 0.0, 0.0);
        let mut bytes = 0;
        for tick in 0..300 {
            for (n, &orc) in (0..).zip(&crowd) {
                let time = f64::from(tick + 7 * n) / 30.0;
                scene.world_mut().set_pose(orc, [4.0 * time - 60.0, height(time), 5.0]).unwrap();
            }
            bytes += scene.bytes_per_tick(1)[0];
        }
        8.0 * bytes as f64 / (300.0 * 100.0)
    };
    let level = cost(|_| 0.0);
    let (hills, jumps) = (
        cost(|time| 4.0 * (time / 4.0).sin()),
        cost(|time| (1.0 - (time % 4.0 * 3.0 - 1.0).powi(2)).max(0.0)),
    );
    assert!(level < 14.0 && hills.max(jumps) < level + 4.0, "{hills} and {jumps} bits against {level}");
}

#[test]
fn a_link_that_has_delivered_everything_falls_silent() {
    let mut scene = Scene::new().over(bad_link());
    let crowd = scene.row(100, 1.0, 1.0);
    scene.spin(&crowd);
    scene.seconds(3);
    scene.stop_spinning();
    scene.seconds(4);
    assert_eq!(scene.bytes_per_tick(60), [0; 60]);
}

#[test]
fn on_a_link_that_loses_two_in_five_every_last_pose_comes_within_two_seconds_and_then_all_is_quiet() {
    let mut scene = Scene::new().over(sightline::sim::Conditions::default().loss(0.4).latency_ms(200));
    let crowd = scene.row(150, 1.0, 0.5);
    scene.seconds(15);
    for round in 1..=5 {
        let place = f64::from(round);
        for step in 0..crowd.len() + 60 {
            crowd.get(step).into_iter().for_each(|&orc| scene.put(orc, place));
            scene.tick();
            let rested = step.checked_sub(60).map(|index| scene.latest(crowd[index]));
            assert!(rested.is_none_or(|position| position == east(place)), "round {round}, step {step}");
        }
    }
    scene.seconds(10);
    assert_eq!(scene.bytes_per_tick(30), [0; 30]);
}
