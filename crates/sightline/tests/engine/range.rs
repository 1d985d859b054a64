//! Entering by range, and leaving by margin and linger.

use std::collections::BTreeSet;
use std::time::Duration;

use sightline::{Config, Server, Spawn};

use crate::scene::{Outcome, PASS, Scene, class, distance, east};

#[test]
fn an_entity_enters_at_its_range_and_no_farther() {
    let mut scene = Scene::new();
    let (inside, outside) = (scene.at(120.0), scene.at(-120.01));
    scene.seconds(2);
    assert!(scene.sees(inside) && !scene.sees(outside));
}

#[test]
fn range_is_measured_in_three_dimensions() {
    let mut scene = Scene::new();
    let places = [[69.0, 69.0, 69.0], [70.0, 70.0, 70.0], [0.0, -119.0, 0.0], [0.0, 121.0, 0.0]];
    let birds = places.map(|place| scene.spawn(Spawn::at(place)));
    scene.seconds(1);
    assert_eq!(birds.map(|bird| scene.sees(bird)), [true, false, true, false]);
}

#[test]
fn a_held_entity_stays_for_good_within_the_exit_margin() {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    scene.tick();
    scene.put(orc, 135.9);
    scene.seconds(5);
    assert_eq!(scene.story(orc), ["entered"]);
}

#[test]
fn beyond_the_margin_an_entity_lingers_for_a_second_and_then_leaves() {
    for metres in [136.1, 5000.0] {
        let mut scene = Scene::new();
        let orc = scene.at(100.0);
        scene.tick();
        scene.put(orc, metres);
        scene.ticks(30);
        assert_eq!(scene.latest(orc)[0].round(), metres.round());
        scene.ticks(2 * PASS);
        assert_eq!(scene.story(orc), ["entered", "left"]);
    }
}

#[test]
fn coming_back_inside_the_margin_resets_the_linger() {
    let mut scene = Scene::new();
    let orc = scene.at(100.0);
    scene.tick();
    for _ in 0..5 {
        scene.put(orc, 140.0);
        scene.ticks(25);
        scene.put(orc, 130.0);
        scene.ticks(PASS);
    }
    assert_eq!(scene.story(orc), ["entered"]);
}

#[test]
fn linger_runs_on_the_callers_clock() -> Outcome {
    let mut server = Server::new(Config::default())?;
    let hero = server.world_mut().spawn(Spawn::at(east(0.0)))?;
    let orc = server.world_mut().spawn(Spawn::at(east(10.0)))?;
    let viewer = server.add_viewer(hero)?;
    server.tick(Duration::ZERO);
    server.world_mut().set_pose(orc, east(500.0))?;
    (0..300).for_each(|_| server.tick(Duration::from_millis(1)));
    assert!(server.viewer(viewer)?.holds(orc));
    (0..PASS).for_each(|_| server.tick(Duration::from_millis(1001)));
    assert!(!server.viewer(viewer)?.holds(orc));
    Ok(())
}

#[test]
fn an_entity_that_sways_across_its_range_enters_once_and_stays() {
    let mut scene = Scene::with(|config| config.interest.radius = 100.0);
    let orc = scene.at(100.5);
    for tick in 0..200 {
        scene.put(orc, if tick % 6 < 3 { 100.5 } else { 99.5 });
        scene.tick();
    }
    assert_eq!(scene.story(orc), ["entered"]);
}

#[test]
fn a_class_sets_its_entities_range() {
    let mut scene = Scene::with(|config| {
        class(config, "coin").radius = Some(10.0);
        class(config, "tower").radius = Some(900.0);
    });
    let placed = [("coin", 9.0), ("coin", 11.0), ("tower", 899.0), ("tower", 901.0)]
        .map(|(name, metres)| scene.one(name, metres));
    scene.seconds(1);
    assert_eq!(placed.map(|entity| scene.sees(entity)), [true, false, true, false]);
}

#[test]
fn an_entity_overrides_its_range_at_run_time_and_can_go_back() -> Outcome {
    let mut scene = Scene::new();
    let (beacon, mouse) = (scene.at(700.0), scene.at(50.0));
    scene.tick();
    for (ranges, seen) in [([Some(701.0), Some(20.0)], [true, false]), ([None, None], [false, true])] {
        scene.world_mut().set_range(beacon, ranges[0])?;
        scene.world_mut().set_range(mouse, ranges[1])?;
        scene.seconds(2);
        assert_eq!([scene.sees(beacon), scene.sees(mouse)], seen);
    }
    Ok(())
}

#[test]
fn an_entity_with_a_long_range_walks_in_and_out_while_the_viewer_stands_still() {
    let mut scene = Scene::with(|config| config.interest.radius = 100.0);
    let giant = scene.spawn(Spawn::at(east(400.0)).range(250.0));
    let mut seen_at = Vec::new();
    for step in -800..800i32 {
        let metres = 200.0 + f64::from(step.abs()) * 0.25;
        scene.put(giant, metres);
        scene.tick();
        seen_at.extend(scene.sees(giant).then_some(metres));
    }
    assert_eq!(scene.story(giant), ["entered", "left"]);
    assert!((248.0..=250.0).contains(&seen_at[0]));
    assert!((273.0..=278.0).contains(seen_at.last().unwrap()));
}

#[test]
fn who_sees_what_is_the_same_wherever_the_layout_stands() {
    for shift in [1000.0, 0.0, -10_000.0, 9_999_000.0] {
        let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
        let mut place = || [500.0, 50.0, 500.0].map(|width| shift + (random.f64() - 0.5) * width);
        let crowd: Vec<_> = (0..200).map(|_| place()).map(|at| (scene.spawn(Spawn::at(at)), at)).collect();
        let hero = scene.hero;
        scene.world_mut().despawn(hero).unwrap();
        let viewers: Vec<_> = crowd[..5].iter().map(|&(pawn, at)| (scene.join(pawn).unwrap(), at)).collect();
        scene.seconds(1);
        for (viewer, eye) in viewers {
            scene.viewer = viewer;
            let in_range = crowd.iter().filter(|&&(_, at)| distance(at, eye) <= 120.0);
            assert_eq!(scene.replica_ids(), in_range.map(|&(orc, _)| scene.id(orc)).collect::<BTreeSet<_>>());
        }
    }
}
