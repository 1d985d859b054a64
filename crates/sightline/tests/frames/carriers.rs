//! Passengers far from the pivot, and getting on and off.

use glam::DVec3;
use sightline::sim::{ClientClock, Turn};
use sightline::{Config, Origin, Pose, Spawn};

use crate::actor::{Path, TICK_RATE};
use crate::scene::{Scene, clock, clocks};

/// How far the lookout is from where the ship's true pose puts it, at worst: on the server, and as drawn.
fn lookout_errors(ship: impl Fn(f64) -> Pose + Copy + 'static, metres: f64, joins_late: bool) -> (f64, f64) {
    let mut scene = Scene::new(Config::default(), clock());
    let carrier = scene.spawn("ship", Path { at: Box::new(ship), is_steady: false });
    scene.run(if joins_late { 2.0 } else { 0.0 });
    let post = Pose::at([metres, 0.0, 0.0]);
    let lookout = scene.rig.world_mut().spawn(Spawn::at(post).aboard(carrier)).unwrap();
    scene.run(2.0);
    let error = |pose: Pose, tick: f64| {
        DVec3::from(pose.position).distance(ship(tick / TICK_RATE).then(&post).position.into())
    };
    let (mut on_server, mut drawn) = (0.0_f64, 0.0_f64);
    scene.play(5.0, |rig, turn| {
        if let Turn::Frame(viewer) = turn {
            on_server = on_server.max(error(rig.world().world_pose(lookout)?, rig.world().tick() as f64));
            let time = rig.replica(viewer, carrier).unwrap().render_time();
            drawn = drawn.max(error(rig.replica(viewer, lookout).unwrap().pose(), time.ticks()));
        }
        Ok(())
    });
    (on_server, drawn)
}

#[track_caller]
fn assert_in_place((on_server, drawn): (f64, f64), case: &str) {
    assert!(
        on_server < 1e-4 && drawn < 0.1,
        "{case}: {on_server:.3} m off on the server, {drawn:.3} m as drawn"
    );
}

#[test]
fn a_lookout_far_from_the_pivot_stands_where_the_ships_true_pose_puts_it() {
    for (yaw, metres) in [(0.023, 45.0), (1.0, 50.0), (-2.43, 50.0), (3.13, 50.0)] {
        for joins_late in [false, true] {
            let errors =
                lookout_errors(move |_| Pose::at([10.0, 0.0, 0.0]).with_yaw(yaw), metres, joins_late);
            assert_in_place(errors, &format!("yaw {yaw}, joins late: {joins_late}"));
        }
    }
}

#[test]
fn a_lookout_on_a_turning_ship_is_drawn_in_its_place() {
    for rate in [0.004, 0.2] {
        let ship = move |time: f64| Pose::at([5.0 * time, 0.0, 20.0]).with_yaw((rate * time) as f32);
        assert_in_place(lookout_errors(ship, 50.0, true), &format!("{rate} radians a second"));
    }
}

/// A runner beside a ferry gets on and off, and at last is set down by the ferry's despawn.
fn ride(clock: ClientClock, intervals: [u8; 2]) -> Scene {
    let mut scene = Scene::new(Config::default(), clock);
    scene.note(("intervals of ferry and runner", intervals));
    let ferry = scene.spawn("ferry", Path::line(-60.0, 20.0, 6.0));
    let runner = scene.spawn("runner", Path::line(-65.0, 23.0, 7.0));
    scene.run(0.5);
    let mut view = scene.rig.server_mut().viewer_mut(scene.viewer).unwrap();
    for (entity, interval) in [ferry, runner].into_iter().zip(intervals) {
        view.set_interval_with_origin(entity, interval, Origin::EngagedOverflow).unwrap();
    }
    scene.run(2.0);
    for seconds in [2.0, 1.03, 0.1] {
        scene.rig.world_mut().board(runner, ferry).unwrap();
        scene.fire(seconds);
        scene.rig.world_mut().alight(runner).unwrap();
        scene.fire(seconds);
    }
    scene.rig.world_mut().board(runner, ferry).unwrap();
    scene.fire(2.0);
    scene.rig.world_mut().despawn(ferry).unwrap();
    scene.fire(2.0);
    scene
}

fn rides() -> impl Iterator<Item = Scene> {
    [[1, 1], [2, 2], [6, 1], [1, 6]]
        .into_iter()
        .flat_map(|intervals| clocks().map(|clock| ride(clock, intervals)))
}

#[test]
fn a_runner_boards_and_alights_at_an_even_speed() {
    rides().for_each(|scene| scene.steadiness.verdict.assert_clean("changes of carrier", &scene.case));
}

#[test]
fn a_runner_is_hit_as_it_boards_and_alights() {
    rides().for_each(|mut scene| scene.assert_hits("shots at passengers"));
}
