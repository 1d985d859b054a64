//! Enters, markers, poses and latest-only components share one byte budget, and none of them shuts another out.

use sightline::{Entity, Spawn};

use crate::scene::{ANIMATION, NAME, Outcome, Scene, east, id};

/// A fleet of 64 markers, on a budget that can't refresh them all in a second.
fn with_fleet(bytes_per_second: u32) -> (Scene, Vec<Entity>) {
    let mut scene = Scene::with(|config| {
        (config.far.radius, config.far.rate) = (2000.0, 4.0);
        (config.interest.budget, config.streaming.bytes_per_second) = (0, bytes_per_second);
    });
    let fleet = scene.row(64, 500.0, 10.0);
    scene.seconds(5);
    (scene, fleet)
}

#[test]
fn markers_do_not_use_up_the_room_that_a_large_enter_is_waiting_for() {
    for (budget, size) in [(1000, 300), (1000, 1500), (2000, 800), (2000, 3000)] {
        let mut scene = with_fleet(budget).0;
        let (mural, orc) = (scene.at(5.0), scene.at(9.0));
        scene.write(mural, NAME, &vec![7; size]);
        scene.until(150, |scene| scene.sees(mural) && scene.sees(orc));
    }
}

#[test]
fn a_marker_in_every_message_does_not_keep_a_new_interval_out() -> Outcome {
    for budget in [1000, 1400, 2000, 4000] {
        let mut scene = with_fleet(budget).0;
        let orc = scene.at(60.0);
        scene.seconds(2);
        scene.settings().set_interval(orc, 5)?;
        scene.until(60, |scene| scene.seen(orc).interval() == 5);
    }
    Ok(())
}

#[test]
fn an_endless_queue_of_enters_does_not_let_markers_expire() {
    for budget in [1000, 2000, 8000] {
        let (mut scene, fleet) = with_fleet(budget);
        let crowd = scene.row(10_000, 1.0, 0.01);
        crowd.iter().for_each(|&orc| scene.world_mut().set_far_radius(orc, Some(0.0)).unwrap());
        scene.spin(&[scene.hero]);
        scene.seconds(12);
        assert!(fleet.iter().all(|&ship| scene.story(ship) == ["marked"]), "at {budget}");
        assert!(
            (budget as usize / 10..10_000).contains(&scene.count_seen(&crowd)),
            "{} at {budget}",
            scene.count_seen(&crowd)
        );
    }
}

#[test]
fn two_that_keep_taking_the_last_place_from_each_other_leave_poses_their_share() {
    // The place is the last of a visibility budget, or the last marker.
    for (metres, bytes_per_second) in [(60.0, 1100), (600.0, 900)] {
        let mut scene = Scene::with(|config| {
            (config.far.radius, config.far.max_markers, config.interest.budget) = (2000.0, 1, 11);
            (config.interest.pass_rate, config.streaming.bytes_per_second) = (30, bytes_per_second);
        });
        let crowd = scene.row(10, 1.0, 1.0);
        let mut rivals = [0, 1].map(|n| scene.spawn(Spawn::at(east(metres)).net_id(id(u64::MAX - n))));
        scene.spin(&crowd);
        for tick in 0..600 {
            rivals.reverse();
            scene.put(rivals[0], metres);
            scene.put(rivals[1], 1.5 * metres);
            scene.tick();
            let is_fresh = |&orc: &Entity| scene.world().tick() - scene.seen(orc).latest_tick() <= 60;
            assert!(tick < 60 || crowd.iter().all(is_fresh), "on tick {tick}, at {metres} m");
        }
    }
}

#[test]
fn a_large_latest_only_component_and_small_poses_both_advance() {
    for budget in [600, 1000, 2000] {
        let (mut scene, _) = with_fleet(budget);
        let (dancer, crowd) = (scene.at(100.0), scene.row(30, 5.0, 1.0));
        scene.write(dancer, ANIMATION, &[0; 390]);
        scene.spin(&[scene.hero]);
        scene.spin(&crowd);
        scene.seconds(6);
        for round in 1..=3 {
            let since = scene.world().tick();
            for tick in 0..750 {
                scene.write(dancer, ANIMATION, &[[round, tick as u8]; 195].concat());
                scene.tick();
            }
            assert_eq!(scene.component(dancer, ANIMATION).unwrap()[0], round, "at {budget}");
            assert!(crowd.iter().all(|&orc| scene.seen(orc).latest_tick() > since), "at {budget}");
        }
    }
}

#[test]
fn a_passenger_with_more_carriers_than_a_second_affords_enters_in_the_end() {
    let mut scene =
        Scene::with(|config| (config.interest.budget, config.streaming.bytes_per_second) = (1, 300));
    let root = scene.spawn(Spawn::at(east(50.0)).range(1.0));
    let top = (0..40).fold(root, |below, _| scene.spawn(Spawn::at(east(0.0)).range(1.0).aboard(below)));
    let rider = scene.spawn(Spawn::at(east(0.0)).aboard(top));
    scene.spin(&[scene.hero]);
    scene.until(300, |scene| scene.sees(rider));
    assert_eq!(scene.story(root), ["entered"]);
}

#[test]
fn newcomers_that_keep_coming_closer_by_do_not_keep_a_distant_one_out_for_ever() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.bytes_per_second = 2000);
    scene.seconds(1);
    let (banker, mut sparks) = (scene.at(100.0), std::collections::VecDeque::new());
    for _ in 0..900 {
        sparks.extend(scene.row(4, 5.0, 0.0));
        while sparks.len() > 40 {
            scene.world_mut().despawn(sparks.pop_front().unwrap())?;
        }
        scene.tick();
    }
    assert!(scene.sees(banker));
    Ok(())
}
