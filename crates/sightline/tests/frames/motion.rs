//! Even speeds through changes of interval and tier, and even prediction.

use sightline::sim::Turn;
use sightline::{Band, Config, Origin, Pose};

use crate::actor::Path;
use crate::scene::{Scene, clock, clocks};

#[test]
fn a_runner_crosses_distance_bands_at_an_even_speed() {
    let mut config = Config::default();
    config.streaming.bands =
        [(45.0, 2), (65.0, 4), (85.0, 6)].map(|(beyond, interval)| Band { beyond, interval }).into();
    for (clock, run) in clocks().into_iter().flat_map(|clock| (0..12).map(move |run| (clock, run))) {
        let mut scene = Scene::new(config.clone(), clock);
        scene.note(run);
        scene.spawn("runner", Path::line(-110.0 + 0.7 * f64::from(run), 5.0, 6.0));
        scene.run(35.0);
        scene.assert_steady("changes of interval");
    }
}

#[test]
fn a_runner_keeps_an_even_speed_when_the_game_changes_its_interval() {
    for (clock, seconds) in clocks().into_iter().flat_map(|clock| [1.7, 0.37].map(|it| (clock, it))) {
        let mut scene = Scene::new(Config::default(), clock);
        scene.note(seconds);
        let runner = scene.spawn("runner", Path::circle(0.0, 30.0, 0.0, 6.0));
        scene.run(2.0);
        for interval in [2, 6, 1, 10, 3, 15, 4, 1] {
            let mut view = scene.rig.server_mut().viewer_mut(scene.viewer).unwrap();
            view.set_interval_with_origin(runner, interval, Origin::EngagedOverflow).unwrap();
            scene.run(seconds);
        }
        scene.assert_steady("changes of interval");
    }
}

fn sail(from: f64, seconds: f64, kind: &str) {
    for (clock, rate) in clocks().into_iter().flat_map(|clock| [1.0, 4.0, 0.5].map(|it| (clock, it))) {
        let mut config = Config::default();
        (config.far.radius, config.far.rate) = (1000.0, rate);
        let mut scene = Scene::new(config, clock);
        scene.note(("far rate", rate));
        scene.spawn("ship", Path::line(from, 30.0, 15.0));
        scene.run(seconds);
        scene.assert_steady(kind);
    }
}

#[test]
fn a_ship_changes_from_marker_to_replica_at_an_even_speed() {
    sail(-250.0, 17.0, "changes to a replica");
}

#[test]
fn a_ship_changes_from_replica_to_marker_at_an_even_speed() {
    sail(0.0, 20.0, "changes to a marker");
}

#[test]
fn a_ship_that_is_only_briefly_a_replica_keeps_an_even_speed() {
    let mut config = Config::default();
    (config.far.radius, config.interest.exit_margin, config.interest.linger) = (1000.0, 0.0, 0.0);
    let mut scene = Scene::new(config, clock());
    scene.spawn("ship", Path::line(-100.0, 119.5, 15.0));
    scene.run(15.0);
    scene.assert_steady("changes to a marker");
}

/// Sends an input on every second frame, and checks by how much each changes the prediction.
fn assert_predicted_evenly(step: fn(Pose, ()) -> Pose, read: fn(Pose) -> f64, stride: f64) {
    for clock in &clocks()[..3] {
        let mut scene = Scene::new(Config::default(), *clock);
        scene.run(1.0);
        let (viewer, pawn, mut frames, mut predicted) = (scene.viewer, scene.pawn, 0, Vec::new());
        scene.play(4.0, |rig, turn| {
            if turn == Turn::Tick {
                while rig.server_mut().viewer_mut(viewer)?.next_input().is_some() {
                    let pose = step(rig.world().pose(pawn)?, ());
                    rig.world_mut().set_pose(pawn, pose)?;
                }
                return Ok(());
            }
            frames += 1;
            if frames % 2 == 0 {
                rig.client_mut(viewer).send_input(&())?;
                predicted.push(read(rig.client(viewer).predict(step)?.unwrap()));
            }
            Ok(())
        });
        assert!(predicted.len() > 100);
        for step in predicted.windows(2).map(|pair| pair[1] - pair[0]) {
            assert!((step / stride - 1.0).abs() < 0.05, "{clock:?}: a step of {step:.4}, not {stride}");
        }
    }
}

#[test]
fn a_pawn_that_turns_a_degree_a_tick_is_predicted_to_turn_evenly() {
    let turn = |pose: Pose, ()| pose.with_yaw(pose.rotation.yaw() + 1.0_f32.to_radians());
    assert_predicted_evenly(turn, |pose| pose.rotation.yaw().to_degrees().into(), 1.0);
}

#[test]
fn a_pawn_that_creeps_by_less_than_the_precision_is_predicted_to_creep_evenly() {
    let creep = |pose: Pose, ()| pose.then(&Pose::at([0.005, 0.0, 0.0]));
    assert_predicted_evenly(creep, |pose| pose.position[0], 0.005);
}
