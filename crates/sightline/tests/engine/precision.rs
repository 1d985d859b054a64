//! How faithfully positions and rotations arrive.

use std::f32::consts::{PI, TAU};

use glam::Quat;
use sightline::{Entity, Pose, Rotation, RotationForm, WORLD_EXTENT};

use crate::scene::{Outcome, ROUNDING, Scene, assert_near, bad_link, class, east};

#[test]
fn positions_are_as_precise_at_the_edge_of_the_world_as_at_its_centre() -> Outcome {
    for centre in [0.0, -10_000.0, WORLD_EXTENT - 10.0, 10.0 - WORLD_EXTENT] {
        let mut scene = Scene::new();
        let hero = scene.hero;
        for step in 0..100 {
            let position = [0.0371, -0.0113, -0.0731].map(|speed| centre + speed * f64::from(step));
            scene.world_mut().set_pose(hero, position)?;
            scene.tick();
            assert_near(scene.latest(hero), position, ROUNDING);
        }
    }
    Ok(())
}

#[test]
fn a_jump_between_opposite_corners_of_the_world_arrives_exactly() -> Outcome {
    let mut scene = Scene::with(|config| config.streaming.precision = 0.0001);
    let hero = scene.hero;
    for corner in [WORLD_EXTENT, -WORLD_EXTENT, WORLD_EXTENT] {
        scene.world_mut().set_pose(hero, [corner; 3])?;
        scene.tick();
        assert_near(scene.latest(hero), [corner; 3], 0.0001);
    }
    Ok(())
}

#[test]
fn each_class_has_its_own_precision() {
    let mut scene = Scene::with(|config| {
        class(config, "cloud").precision = Some(2.0);
        class(config, "dart").precision = Some(0.001);
    });
    let [cloud, dart] = ["cloud", "dart"].map(|name| scene.one(name, 5.4321));
    scene.tick();
    assert_eq!(scene.latest(cloud), east(6.0));
    assert_near(scene.latest(dart), east(5.4321), 0.0005);
    let info = &scene.client(scene.viewer).classes()[usize::from(scene.seen(cloud).class().0)];
    assert_eq!((info.name(), info.precision()), ("cloud", 2.0));
}

#[test]
fn every_pose_that_arrives_over_a_bad_link_is_right_at_any_speed() -> Outcome {
    let velocities = [[0.1, 0.0, 0.0], [0.0, 0.1, 0.0], [0.2, -0.3, 0.5], [0.0, 0.0, -3.9], [40.0, 2.0, 8.0]];
    for velocity in velocities {
        let mut scene = Scene::new().over(bad_link());
        let (hero, path) = (scene.hero, |tick: u64| velocity.map(|speed| speed * tick as f64));
        for tick in 1..=300 {
            scene.world_mut().set_pose(hero, path(tick))?;
            scene.tick();
            if scene.sees(hero) {
                assert_near(scene.latest(hero), path(scene.seen(hero).latest_tick()), ROUNDING);
            }
        }
        assert!(scene.seen(hero).latest_tick() > 280);
    }
    Ok(())
}

/// Sends each rotation in turn, and returns the widest angle between it and what arrived, in degrees.
fn worst_error(form: RotationForm, rotations: impl Iterator<Item = Rotation>) -> f64 {
    let mut scene = Scene::with(|config| {
        config.streaming.rotation = form;
        (config.streaming.full_rate_cap, config.streaming.engaged_full_rate_cap) = (0, 0);
    });
    let (tops, rotations): (Vec<Entity>, Vec<_>) = (scene.row(100, 0.0, 0.0), rotations.collect());
    scene.seconds(1);
    let quat = |rotation: Rotation| Quat::from_array(rotation.to_quat()).as_dquat().normalize();
    let mut worst = 0f64;
    for batch in rotations.chunks(tops.len()) {
        for (&top, &rotation) in tops.iter().zip(batch) {
            scene.world_mut().set_pose(top, Pose::default().with_rotation(rotation)).unwrap();
        }
        scene.tick();
        for (&top, &rotation) in tops.iter().zip(batch) {
            let cosine = quat(scene.seen(top).latest_pose().rotation).dot(quat(rotation)).abs();
            worst = worst.max(2.0 * cosine.min(1.0).acos().to_degrees());
        }
    }
    worst
}

#[test]
fn yaw_arrives_within_a_degree_and_a_half() {
    let seams = [0.0, -0.0, 1e-6, -1e-6, PI, -PI, TAU, TAU - 1e-4, 1000.0];
    let sweep = (-5000..5000).map(|step| step as f32 * 0.00137);
    assert!(worst_error(RotationForm::Yaw, sweep.chain(seams).map(Rotation::from_yaw)) <= 1.5);
}

#[test]
fn yaw_and_pitch_arrive_together() {
    let mut random = fastrand::Rng::with_seed(1);
    let aims = (0..10_000).map(|_| Rotation::from_yaw_pitch(random.f32() * TAU, (random.f32() - 0.5) * PI));
    assert!(worst_error(RotationForm::YawPitch, aims) <= f64::hypot(1.5, 0.75));
}

#[test]
fn any_full_rotation_arrives_within_a_tenth_of_a_degree() {
    let mut random = fastrand::Rng::with_seed(1);
    let any = (0..100_000).map(|_| [(); 4].map(|()| random.f32() - 0.5));
    // Every mix of -1, 0 and 1: the identity, the half turns, and the ties for the largest part.
    let exact = (0..81).map(|n| [1, 3, 9, 27].map(|place| (n / place % 3 - 1) as f32));
    let rotations = any.chain(exact.filter(|&parts| parts != [0.0; 4])).map(Rotation::from_quat);
    assert!(worst_error(RotationForm::Full, rotations) <= 0.1);
}

#[test]
fn a_quaternion_gives_its_yaw_to_a_class_that_has_only_yaw() {
    let turns = (0..360).map(|degrees| Quat::from_rotation_y((degrees as f32).to_radians()).to_array());
    assert!(worst_error(RotationForm::Yaw, turns.map(Rotation::from_quat)) <= 1.5);
}

#[test]
fn turning_costs_nothing_in_a_class_without_rotation() {
    let mut scene = Scene::with(|config| config.streaming.rotation = RotationForm::None);
    scene.spin(&[scene.hero]);
    scene.seconds(1);
    assert_eq!(scene.bytes_per_tick(10), [0; 10]);
    assert_eq!(scene.drawn(scene.hero).rotation, Rotation::IDENTITY);
}
