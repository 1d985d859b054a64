//! Long silences, late starts and counters that wrap.

use std::time::Duration;

use sightline::sim::{Conditions, Rig};
use sightline::{Band, Channel, Config, Spawn};

use crate::scene::{ANIMATION, HEALTH, Outcome, Scene, bad_link, config, east};

fn starting_at(tick: u64, config: Config, conditions: Conditions) -> Scene {
    Scene::on(Rig::new(config, conditions, 1).unwrap().starting_at(Duration::from_secs(tick) / 30))
}

#[test]
fn a_change_after_any_length_of_rest_shows_as_promptly_as_any_other() -> Outcome {
    for rest in [255, 256, 40_000, 65_535, 65_536] {
        let mut scene = Scene::new();
        let orc = scene.spawn(Spawn::at(east(5.0)).attribute(HEALTH, 100));
        scene.write(orc, ANIMATION, &[0]);
        scene.ticks(rest);
        scene.put(orc, 6.0);
        scene.write(orc, ANIMATION, &[1]);
        scene.world_mut().set_attribute(orc, HEALTH, 60)?;
        scene.tick();
        assert_eq!(
            (scene.attribute(orc, HEALTH), scene.component(orc, ANIMATION)),
            (Some(60), Some(&[1][..]))
        );
        scene.ticks(2);
        assert_eq!(scene.drawn(orc).position, east(6.0));
    }
    Ok(())
}

#[test]
fn a_session_that_crosses_a_counters_limit_plays_like_one_that_starts_at_zero() {
    let replay = |start: u64| {
        let bands = vec![Band { beyond: 40.0, interval: 3 }];
        let mut scene = starting_at(start, config(|config| config.streaming.bands = bands), bad_link());
        let (walker, mut drawn) = (scene.at(50.0), Vec::new());
        for step in 0..300 {
            scene.put(walker, 50.0 + f64::from(step) * 5.0 / 30.0);
            scene.raise(walker, step, Channel::Unreliable);
            scene.tick();
            drawn.extend(scene.sees(walker).then(|| (scene.drawn(walker).position[0] * 1000.0).round()));
        }
        (drawn, scene.events())
    };
    // Each start is a multiple of 60 ticks, so that passes and turns fall alike.
    let (from_zero, thirty_days) = (replay(0), 30 * 86_400 * 30);
    for start in [1 << 16, 1 << 31, 1 << 32, 1 << 33, thirty_days].map(|limit: u64| (limit - 60) / 60 * 60) {
        assert!(replay(start) == from_zero, "from tick {start}");
    }
}

#[test]
fn poses_flow_on_every_tick_while_sequence_numbers_go_all_the_way_round() {
    let mut scene = Scene::new();
    scene.spin(&[scene.hero]);
    assert_eq!(scene.count_poses(&[scene.hero], 66_000), [66_000]);
}

#[test]
fn a_datagram_from_a_whole_round_of_sequence_numbers_ago_is_still_old() {
    let mut scene = Scene::new();
    let orc = scene.at(5.0);
    scene.seconds(1);
    scene.spin(&[scene.hero]);
    scene.put(orc, 6.0);
    let ancient = scene.intercept();
    scene.put(orc, 7.0);
    scene.ticks(65_530);
    for _ in 0..10 {
        scene.deliver(&ancient);
        assert_eq!((scene.count_poses(&[scene.hero], 1), scene.latest(orc)), (vec![1], east(7.0)));
    }
}

#[test]
fn a_client_recovers_from_an_outage_in_which_sequence_numbers_went_half_way_round() -> Outcome {
    let mut scene = Scene::new();
    let orc = scene.at(5.0);
    scene.seconds(1);
    scene.spin(&[scene.hero]);
    scene.put(orc, 90.0);
    scene.set_conditions(Conditions::default().outage(true))?;
    scene.ticks(40_000);
    scene.set_conditions(Conditions::default())?;
    scene.until(30, |scene| scene.drawn(orc).position == east(90.0));
    Ok(())
}

#[test]
fn an_acknowledgement_from_a_whole_round_of_sequence_numbers_ago_vouches_for_nothing() -> Outcome {
    // A client that sends inputs repeats its last ack throughout. A silent one resumes where it left off.
    for (outage, sends_inputs) in [(65_600, true), (65_536, false)] {
        let mut scene = Scene::new();
        let (viewer, orc) = (scene.viewer, scene.at(5.0));
        scene.spin(&[scene.hero]);
        scene.seconds(3);
        scene.downlink(viewer).set_conditions(Conditions::default().outage(true))?;
        for tick in 0..outage {
            if tick == 65_500 {
                scene.put(orc, 6.0);
            }
            if sends_inputs {
                scene.own_client().send_input(&())?;
            }
            scene.tick();
        }
        scene.downlink(viewer).set_conditions(Conditions::default())?;
        scene.until(30, |scene| scene.drawn(orc).position == east(6.0));
    }
    Ok(())
}
