//! Silence, drift and pauses.

use sightline::Config;
use sightline::sim::MissedTicks;

use crate::actor::Path;
use crate::scene::{PAUSES, Pause, Scene, clock, clocks};

/// Nothing moves until `wake`, when a runner sets off.
fn still_life(mut scene: Scene, wake: f64) -> Scene {
    scene.spawn("dummy", Path::rest(10.0, 0.0));
    scene.spawn("sleeper", Path::new(move |time| [6.0 * (time - wake).max(0.0), 0.0, 10.0]));
    scene.run(3.0);
    scene
}

#[track_caller]
fn assert_clock_is_right(scene: &Scene) {
    let behind =
        scene.rig.world().tick() as f64 - scene.rig.client(scene.viewer).render_time().unwrap().ticks();
    assert!((1.0..8.0).contains(&behind), "{}: it draws {behind:.1} ticks behind the server", scene.case);
}

#[test]
fn a_shot_long_after_a_pause_in_silence_is_judged() {
    for (clock, pause) in clocks().into_iter().flat_map(|clock| PAUSES.map(|pause| (clock, pause))) {
        for seconds in [0.3, 0.11, 2.0] {
            let mut scene = still_life(Scene::new(Config::default(), clock), 23.5);
            scene.note((pause, seconds));
            scene.pause(pause, seconds);
            scene.run(20.0);
            scene.fire(3.0);
            scene.assert_hits("shots");
        }
    }
}

#[test]
fn the_clock_is_right_again_after_a_pause_in_silence() {
    for pause in PAUSES {
        let mut scene = still_life(Scene::new(Config::default(), clock()), f64::MAX);
        scene.note(pause);
        scene.pause(pause, 0.3);
        scene.run(20.0);
        assert_clock_is_right(&scene);
    }
}

#[test]
fn a_clock_that_drifts_through_a_long_silence_stays_right() {
    for drift in [0.001, -0.001] {
        let mut scene = still_life(Scene::new(Config::default(), clock().drift(drift)), 1203.5);
        scene.run(1200.0);
        assert_clock_is_right(&scene);
        scene.fire(2.0);
        scene.assert_hits("shots");
    }
}

fn shoot_through(pause: Pause, target: fn() -> Path) {
    for (clock, seconds) in clocks().into_iter().flat_map(|clock| [0.3, 0.05, 0.48].map(|it| (clock, it))) {
        let mut scene = Scene::new(Config::default(), clock);
        scene.note((pause, seconds));
        scene.spawn("target", target());
        scene.run(3.0);
        scene.fire(0.5);
        scene.pause(pause, seconds);
        scene.fire(1.5);
        scene.assert_hits("shots");
    }
}

fn runner() -> Path {
    Path::line(-15.0, 10.0, 6.0)
}

#[test]
fn shots_at_a_runner_hit_through_a_server_hitch() {
    shoot_through(Pause::Server(MissedTicks::Skip), runner);
}

#[test]
fn shots_at_a_runner_hit_through_a_server_hitch_that_is_caught_up() {
    shoot_through(Pause::Server(MissedTicks::CatchUp), runner);
}

#[test]
fn shots_at_a_runner_hit_through_a_client_freeze() {
    shoot_through(Pause::Client, runner);
}

#[test]
fn shots_at_a_dodger_hit_through_every_kind_of_pause() {
    PAUSES.into_iter().for_each(|pause| shoot_through(pause, || Path::dodge(0.0, 10.0, 0.23)));
}

#[test]
fn a_runner_is_steady_again_soon_after_a_pause() {
    for (clock, pause) in clocks().into_iter().flat_map(|clock| PAUSES.map(|pause| (clock, pause))) {
        for seconds in [0.3, 0.05, 0.7, 3.0] {
            let mut scene = Scene::new(Config::default(), clock);
            scene.note((pause, seconds));
            scene.spawn("runner", runner());
            scene.run(3.0);
            scene.pause(pause, seconds);
            scene.run(seconds + 4.0);
            scene.assert_steady("steps");
        }
    }
}
