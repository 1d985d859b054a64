//! Lag compensation: the server finds the pose that a client was drawing.

use std::collections::{BTreeMap, BTreeSet};

use sightline::sim::{Conditions, Rig};
use sightline::{Config, Entity, Error, Pose, ServerTime, Spawn};

use crate::scene::{Outcome, Scene, assert_near, distance, east};

const PRECISION: f64 = 1.0 / 64.0;

/// A dodging run, which no straight line through its neighbours approximates.
fn dodge(tick: u64) -> Pose {
    let time = tick as f64 / 30.0;
    Pose::at([10.0 + 3.0 * (time * 3.0).sin(), 0.0, (tick % 3) as f64 * 0.1]).with_yaw(time as f32)
}

/// Fires on every tick. Returns, for each shot whose surrounding poses had arrived, how far the rewind
/// lands from what was drawn.
fn errors(scene: &mut Scene, target: Entity, mut play: impl FnMut(&mut Scene, u64)) -> Vec<f64> {
    let (mut shots, mut arrived, mut errors) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    scene.seconds(2);
    for _ in 0..600 {
        play(scene, scene.world().tick() + 1);
        scene.tick();
        arrived.insert(scene.seen(target).latest_tick());
        let (time, drawn) = (scene.seen(target).render_time().ticks(), scene.drawn(target));
        let informed = [time.floor(), time.ceil()].iter().all(|&tick| arrived.contains(&(tick as u64)));
        shots.insert(scene.own_client().send_input(&()).unwrap(), informed.then_some(drawn));
        while let Some(input) = scene.settings().next_input() {
            let rewound = scene.server().rewind(scene.viewer, target, input.render_time()).unwrap();
            if let Some(drawn) = shots[&input.number()] {
                assert!((rewound.rotation.yaw() - drawn.rotation.yaw()).cos() > 1.5f32.to_radians().cos());
                errors.push(distance(rewound.position, drawn.position));
            }
        }
    }
    errors
}

#[track_caller]
fn assert_within_precision(errors: &[f64]) {
    let worst = errors.iter().copied().fold(0.0, f64::max);
    assert!(errors.len() > 400 && worst <= PRECISION, "the worst of {} shots is {worst} m off", errors.len());
}

fn lossy(seed: u64) -> Scene {
    Scene::on(Rig::new(Config::default(), Conditions::default().latency_ms(100).loss(0.1), seed).unwrap())
}

#[test]
fn at_a_hundred_milliseconds_and_a_tenth_lost_rewind_gives_what_the_client_drew() {
    for seed in 0..5 {
        let mut scene = lossy(seed);
        let duellist = scene.at(10.0);
        assert_within_precision(&errors(&mut scene, duellist, |scene, tick| {
            scene.world_mut().set_pose(duellist, dodge(tick)).unwrap()
        }));
    }
}

#[test]
fn rewind_gives_what_the_client_drew_across_teleports() {
    let mut scene = lossy(1);
    let mage = scene.at(10.0);
    assert_within_precision(&errors(&mut scene, mage, |scene, tick| {
        scene.world_mut().set_pose(mage, dodge(tick + tick / 20 * 50)).unwrap();
        if tick % 20 == 0 {
            scene.world_mut().teleport(mage, dodge(tick + tick / 20 * 50)).unwrap();
        }
    }));
}

#[test]
fn rewind_gives_what_the_client_drew_of_a_passenger_on_a_turning_ship() {
    let mut scene = Scene::new().over(Conditions::default().latency_ms(110));
    let ship = scene.at(10.0);
    let sailor = scene.spawn(Spawn::at(east(1.0)).aboard(ship));
    assert_within_precision(&errors(&mut scene, sailor, |scene, tick| {
        scene.world_mut().set_pose(ship, dodge(tick)).unwrap();
        scene.world_mut().set_pose(sailor, dodge(tick + 9)).unwrap();
    }));
}

#[test]
fn rewind_allows_for_the_later_drawing_of_a_thinned_entity() -> Outcome {
    let mut scene = Scene::new();
    let runner = scene.at(60.0);
    scene.settings().set_interval(runner, 6)?;
    for step in 0..90 {
        scene.put(runner, 60.0 + f64::from(step) * 0.25);
        scene.tick();
    }
    let time = scene.client(scene.viewer).render_time().unwrap();
    assert_near(
        scene.server().rewind(scene.viewer, runner, time)?.position,
        scene.drawn(runner).position,
        PRECISION,
    );
    Ok(())
}

#[test]
fn rewind_allows_for_a_carrier_and_its_passenger_being_thinned_differently() -> Outcome {
    for intervals in [[8, 1], [1, 8]] {
        let mut scene = Scene::new();
        let ship = scene.at(60.0);
        let sailor = scene.spawn(Spawn::at(east(0.0)).aboard(ship));
        scene.settings().set_interval(ship, intervals[0])?;
        scene.settings().set_interval(sailor, intervals[1])?;
        for step in 0..90 {
            scene.put(ship, 60.0 + f64::from(step) * 0.25);
            scene.put(sailor, f64::from(step) * 0.125);
            scene.tick();
        }
        let time = scene.client(scene.viewer).render_time().unwrap();
        let rewound = scene.server().rewind(scene.viewer, sailor, time)?;
        assert_near(rewound.position, scene.drawn(sailor).position, PRECISION);
    }
    Ok(())
}

#[test]
fn rewind_reaches_back_one_second_and_no_further_nor_into_the_future() {
    let mut scene = Scene::new();
    for metres in 1..=100 {
        scene.put(scene.hero, metres.into());
        scene.tick();
    }
    let rewind = |ago: f64| {
        let time = ServerTime::from_ticks(scene.world().tick() as f64 - ago);
        scene.server().rewind(scene.viewer, scene.hero, time).map(|pose| pose.position[0])
    };
    assert_eq!([0.0, 10.5, 30.0].map(rewind), [Ok(100.0), Ok(89.5), Ok(70.0)]);
    for ago in [30.5, -0.5, 1e300, -1e300] {
        assert!(matches!(rewind(ago), Err(Error::OutsideHistory { .. })));
    }
}

#[test]
fn rewind_refuses_an_entity_that_the_viewer_does_not_hold() {
    let mut scene = Scene::new();
    let (viewer, entity) = (scene.viewer, scene.at(500.0));
    scene.seconds(1);
    let time = scene.client(viewer).render_time().unwrap();
    assert_eq!(scene.server().rewind(viewer, entity, time), Err(Error::NotHeld { viewer, entity }));
}

#[test]
fn a_rewind_without_payloads_names_that_setting_as_the_cause() {
    let mut scene = Scene::with(|config| config.payloads = false);
    let orc = scene.at(10.0);
    scene.ticks(5);
    let now = ServerTime::from_ticks(scene.world().tick() as f64);
    let error = scene.server().rewind(scene.view().id(), orc, now).unwrap_err();
    assert_eq!(error.to_string(), "\"payloads\" is false, but must be true for a rewind");
}
