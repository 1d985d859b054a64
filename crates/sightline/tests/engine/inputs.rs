//! What a client sends: inputs, predicted poses and messages.

use sightline::sim::Conditions;
use sightline::{Channel, Error, Pose};

use crate::scene::{Outcome, Scene, Sent, bad_link, east};

fn take_inputs(scene: &mut Scene) -> Vec<(u64, u32)> {
    let mut viewer = scene.settings();
    std::iter::from_fn(|| viewer.next_input())
        .map(|input| (input.number(), input.decode().unwrap()))
        .collect()
}

fn step_east(pose: Pose, steps: u32) -> Pose {
    Pose::at(east(pose.position[0] + f64::from(steps) * 0.125))
}

/// One tick of a game whose inputs are steps to the east.
fn play(scene: &mut Scene) {
    let hero = scene.hero;
    for (_, steps) in take_inputs(scene) {
        let pose = step_east(scene.world().pose(hero).unwrap(), steps);
        scene.world_mut().set_pose(hero, pose).unwrap();
    }
    scene.tick();
}

#[test]
fn the_game_gets_every_input_once_and_in_order_over_a_bad_link() -> Outcome {
    let (mut scene, mut taken) = (Scene::new().over(bad_link()), Vec::new());
    scene.seconds(2);
    for tick in 1..=330u32 {
        if tick <= 300 {
            assert_eq!(scene.own_client().send_input(&(tick * 7))?, u64::from(tick));
        }
        scene.tick();
        taken.extend(take_inputs(&mut scene));
    }
    assert!(taken.into_iter().eq((1..=300).map(|number| (number.into(), number * 7u32))));
    Ok(())
}

#[test]
fn a_lost_input_rides_along_with_the_next_without_waiting_for_a_round_trip() -> Outcome {
    let mut scene = Scene::new();
    let viewer = scene.viewer;
    scene.seconds(1);
    for (input, outage) in [(10u32, true), (20, true), (30, false)] {
        scene.uplink(viewer).set_conditions(Conditions::default().outage(outage))?;
        scene.own_client().send_input(&input)?;
        scene.tick();
    }
    assert_eq!(take_inputs(&mut scene), [(1, 10), (2, 20), (3, 30)]);
    Ok(())
}

#[test]
fn after_a_long_outage_the_newest_inputs_flow_at_once() -> Outcome {
    let mut scene = Scene::new();
    scene.tick();
    scene.set_conditions(Conditions::default().outage(true))?;
    for input in 1..=1000u32 {
        scene.own_client().send_input(&input)?;
        scene.tick();
    }
    scene.set_conditions(Conditions::default())?;
    scene.tick();
    let taken = take_inputs(&mut scene);
    assert!(taken.is_sorted() && taken.ends_with(&[(999, 999), (1000, 1000)]));
    Ok(())
}

#[test]
fn a_client_stops_repeating_an_input_that_the_server_has() -> Outcome {
    let mut scene = Scene::new().over(bad_link());
    scene.own_client().send_input(&1u32)?;
    scene.seconds(4);
    assert_eq!(take_inputs(&mut scene), [(1, 1)]);
    assert_eq!(scene.own_client().flush().count(), 0);
    Ok(())
}

#[test]
fn the_client_learns_which_input_its_pawns_pose_includes_even_if_it_did_not_move() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    [0u32, 0, 0].iter().try_for_each(|steps| scene.own_client().send_input(steps).map(drop))?;
    scene.ticks(3);
    assert_eq!(scene.own_client().applied_input(), 0);
    scene.settings().next_input();
    scene.intercept();
    scene.until(10, |scene| scene.client(scene.viewer).applied_input() == 1);
    assert_eq!(scene.own_client().unapplied_inputs().count(), 2);
    Ok(())
}

#[test]
fn a_game_that_buffers_inputs_says_which_it_has_applied() -> Outcome {
    let mut scene = Scene::new();
    [0u32, 0, 0].iter().try_for_each(|steps| scene.own_client().send_input(steps).map(drop))?;
    scene.ticks(3);
    take_inputs(&mut scene);
    scene.settings().set_applied_input(2);
    scene.tick();
    assert_eq!(scene.own_client().applied_input(), 2);
    Ok(())
}

#[test]
fn prediction_is_exact_on_every_frame_over_a_bad_link_and_under_a_tight_budget() -> Outcome {
    for budget in [0, 600] {
        let mut scene = Scene::with(|config| config.streaming.bytes_per_second = budget).over(bad_link());
        let (crowd, mut expected) = (scene.row(20, 1.0, 1.0), Pose::default());
        scene.spin(&crowd);
        scene.seconds(3);
        for tick in 0..400u32 {
            if tick % 50 < 35 {
                scene.own_client().send_input(&(tick % 3))?;
                expected = step_east(expected, tick % 3);
            }
            play(&mut scene);
            assert_eq!(scene.own_client().predict(step_east)?, Some(expected), "at tick {tick}");
        }
        assert!(scene.own_client().applied_input() > 250);
    }
    Ok(())
}

#[test]
fn prediction_follows_the_servers_correction() -> Outcome {
    let mut scene = Scene::new().over(Conditions::default().latency_ms(100));
    scene.seconds(1);
    for tick in 0..40 {
        if tick == 20 {
            scene.put(scene.hero, scene.world().pose(scene.hero)?.position[0] - 10.0);
        }
        scene.own_client().send_input(&8u32)?;
        play(&mut scene);
    }
    assert_eq!(scene.own_client().predict(step_east)?, Some(Pose::at(east(30.0))));
    Ok(())
}

#[test]
fn messages_arrive_once_and_in_order_over_a_bad_link() -> Outcome {
    let mut scene = Scene::new().over(bad_link());
    let lines: Vec<_> = (0..100).map(|length| "!".repeat(length)).collect();
    for line in &lines {
        scene.own_client().send_message(line)?;
        scene.ticks(line.len() as u32 % 2);
    }
    scene.seconds(2);
    let mut viewer = scene.settings();
    assert!(std::iter::from_fn(|| viewer.next_message()).map(|it| it.decode::<String>().unwrap()).eq(lines));
    Ok(())
}

#[test]
fn a_message_that_finds_the_inbox_full_is_refused_aloud_and_the_rest_are_kept() -> Outcome {
    for (size, fitting) in [(4, 16_384), (16 << 10, 256)] {
        let mut scene = Scene::new();
        let message = |number: u32| number.to_le_bytes().repeat(size / 4);
        (0..=fitting).try_for_each(|number| scene.own_client().send_message_bytes(&message(number)))?;
        assert!(matches!(scene.step(), Err(Error::OverLimit { limit: 0x40_0000, .. })));
        let mut viewer = scene.settings();
        assert!(
            std::iter::from_fn(|| viewer.next_message())
                .map(|it| it.bytes().to_vec())
                .eq((0..fitting).map(message))
        );
        scene.own_client().send_message_bytes(&message(0))?;
        scene.step()?;
    }
    Ok(())
}

#[test]
fn a_passenger_predicts_in_its_carriers_frame() -> Outcome {
    let mut scene = Scene::new().over(Conditions::default().latency_ms(100));
    let (hero, ship) = (scene.hero, scene.at(0.0));
    scene.world_mut().board(hero, ship)?;
    scene.seconds(1);
    for tick in 1..=40 {
        scene.put(ship, tick.into());
        scene.own_client().send_input(&1u32)?;
        play(&mut scene);
        assert_eq!(scene.own_client().predict(step_east)?, Some(Pose::at(east(f64::from(tick) * 0.125))));
    }
    Ok(())
}

#[test]
fn a_pose_that_comes_without_its_datagram_has_no_applied_input_replayed_on_it() -> Outcome {
    for respawns in [true, false] {
        let mut scene = Scene::new();
        let (hero, ship) = (scene.hero, scene.at(0.0));
        scene.seconds(1);
        if respawns {
            scene.world_mut().despawn(hero)?;
        }
        for _ in 0..5 {
            scene.own_client().send_input(&8u32)?;
            scene.tick();
        }
        assert_eq!(take_inputs(&mut scene).len(), 5);
        if respawns {
            let next = scene.at(0.0);
            scene.settings().set_pawn(Some(next))?;
        } else {
            scene.world_mut().board(hero, ship)?;
        }
        scene.intercept();
        let is_reliable = |sent: &&Sent| sent.channel == Channel::Reliable;
        let message: Vec<_> = scene.just_sent().filter(is_reliable).cloned().collect();
        scene.deliver(&message);
        assert_eq!(scene.own_client().predict(step_east)?.unwrap().position, east(0.0));
    }
    Ok(())
}
