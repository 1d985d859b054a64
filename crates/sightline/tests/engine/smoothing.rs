//! The client's clock, and the poses that it draws between those that arrive.

use std::time::Duration;

use sightline::sim::Conditions;
use sightline::{Entity, Pose, ServerTime};

use crate::scene::{Outcome, ROUNDING, Scene, assert_near, east};

/// Metres per tick, at 3.75 m/s.
const STRIDE: f64 = 0.125;

/// Walks the entity east, and returns how far its drawn position advanced on each tick.
fn walk(scene: &mut Scene, entity: Entity, ticks: u32) -> Vec<f64> {
    let stride = |_| {
        let before = scene.drawn(entity).position[0];
        scene.put(entity, scene.world().pose(entity).unwrap().position[0] + STRIDE);
        scene.tick();
        scene.drawn(entity).position[0] - before
    };
    (0..ticks).map(stride).collect()
}

/// An entity that has been walking for four seconds, too far away to be engaged.
fn walking(conditions: Conditions, interval: u8) -> (Scene, Entity) {
    let mut scene = Scene::new().over(conditions);
    let orc = scene.at(45.0);
    scene.settings().set_interval(orc, interval).unwrap();
    scene.seconds(2);
    walk(&mut scene, orc, 120);
    (scene, orc)
}

/// How many ticks behind the server the entity is drawn.
fn delay(scene: &Scene, entity: Entity) -> f64 {
    scene.world().tick() as f64 - scene.seen(entity).render_time().ticks()
}

#[track_caller]
fn assert_steady(strides: &[f64], tolerance: f64) {
    let worst = strides.iter().map(|stride| (stride / STRIDE - 1.0).abs()).fold(0.0, f64::max);
    assert!(worst <= tolerance, "a stride is off by {worst:.2} of itself: {strides:.3?}");
}

#[test]
fn a_client_estimates_the_servers_clock_whatever_its_own_says() -> Outcome {
    let mut scene = Scene::new();
    let (mut client, offset) = (sightline::Client::new(), Duration::from_secs(123_456));
    scene.spin(&[scene.hero]);
    for _ in 0..60 {
        scene.tick();
        scene
            .just_sent()
            .try_for_each(|sent| client.receive(scene.now() + offset, sent.channel, &sent.bytes))?;
    }
    let in_a_second = client.server_time(scene.now() + offset + Duration::from_secs(1)).unwrap();
    assert!((in_a_second.ticks() - (scene.world().tick() + 30) as f64).abs() < 0.1);
    Ok(())
}

#[test]
fn a_pose_between_two_ticks_lies_between_their_poses() {
    let (scene, orc) = walking(Conditions::default(), 1);
    let (tick, now_at) = (scene.world().tick() as f64, scene.latest(orc)[0]);
    for ago in [0.0, 0.25, 1.5, 4.75] {
        let pose = scene.seen(orc).pose_at(ServerTime::from_ticks(tick - ago));
        assert_eq!(pose.position, east(now_at - ago * STRIDE));
    }
}

#[test]
fn a_steady_walk_is_drawn_steadily_at_any_interval() {
    for interval in [1, 2, 3, 4, 10] {
        let (mut scene, orc) = walking(Conditions::default().latency_ms(50), interval);
        assert_steady(&walk(&mut scene, orc, 120), 0.02);
    }
}

#[test]
fn a_steady_walk_is_drawn_steadily_through_jitter_and_loss() {
    for interval in [1, 2] {
        let (mut scene, orc) =
            walking(Conditions::default().latency_ms(50).jitter_ms(60).loss(0.05), interval);
        assert_steady(&walk(&mut scene, orc, 300), 0.15);
    }
}

#[test]
fn the_delay_grows_with_jitter_and_shrinks_when_it_ends() -> Outcome {
    let (calm, orc) = walking(Conditions::default().latency_ms(100), 1);
    let (mut rough, _) = walking(Conditions::default().jitter_ms(200), 1);
    assert!(delay(&calm, orc) <= 5.1 && delay(&rough, orc) >= delay(&calm, orc) + 1.5);
    rough.set_conditions(Conditions::default().latency_ms(100))?;
    walk(&mut rough, orc, 300);
    assert!(delay(&rough, orc) <= delay(&calm, orc) + 0.5);
    Ok(())
}

#[test]
fn only_a_thinned_entity_is_drawn_further_behind() {
    let (scene, orc) = walking(Conditions::default(), 8);
    assert!((7.0..=9.0).contains(&delay(&scene, orc)));
    assert!(delay(&scene, scene.hero) <= 2.1);
}

#[test]
fn an_entity_that_starts_after_a_long_rest_neither_jumps_nor_glides_in_from_the_past() {
    for interval in [1, 2, 4] {
        let (mut scene, orc) = walking(Conditions::default().latency_ms(50), interval);
        scene.seconds(20);
        let (rested_at, started) = (scene.drawn(orc).position[0], scene.world().tick() as f64);
        for _ in 0..30 {
            let stride = walk(&mut scene, orc, 1)[0];
            let truth = rested_at + (scene.seen(orc).render_time().ticks() - started).max(0.0) * STRIDE;
            assert!((0.0..=1.1 * STRIDE).contains(&stride), "a stride of {stride} at interval {interval}");
            assert!(
                (scene.drawn(orc).position[0] - truth).abs() <= f64::from(interval - 1) * STRIDE + ROUNDING
            );
        }
    }
}

#[test]
fn an_entity_that_stops_is_not_drawn_past_where_it_stopped() {
    let (mut scene, orc) = walking(Conditions::default().latency_ms(50), 2);
    let stopped_at = scene.world().pose(orc).unwrap().position[0];
    for _ in 0..30 {
        scene.tick();
        assert!(scene.drawn(orc).position[0] <= stopped_at);
    }
}

#[test]
fn extrapolation_is_bounded_when_updates_stop_coming() -> Outcome {
    let (mut scene, orc) = walking(Conditions::default().loss(0.3), 1);
    for _ in 0..100 {
        walk(&mut scene, orc, 1);
        let replica = scene.seen(orc);
        for ahead in [1.0, 6.0, 30.0, 1e6] {
            let pose = replica.pose_at(ServerTime::from_ticks(replica.latest_tick() as f64 + ahead));
            assert!((0.0..=6.01 * STRIDE).contains(&(pose.position[0] - scene.latest(orc)[0])));
        }
    }
    scene.set_conditions(Conditions::default().outage(true))?;
    walk(&mut scene, orc, 90);
    assert_near(scene.drawn(orc).position, scene.latest(orc), STRIDE);
    Ok(())
}

#[test]
fn a_turn_across_north_is_drawn_the_short_way() -> Outcome {
    for (from, to) in [(357f32, 3f32), (3.0, 357.0), (177.0, 183.0)] {
        let mut scene = Scene::new();
        let hero = scene.hero;
        for degrees in [from, to] {
            scene.world_mut().set_pose(hero, Pose::default().with_yaw(degrees.to_radians()))?;
            scene.tick();
        }
        let halfway = scene.seen(hero).pose_at(ServerTime::from_ticks(scene.world().tick() as f64 - 0.5));
        assert!((halfway.rotation.yaw() - from.to_radians()).cos() > 4f32.to_radians().cos());
    }
    Ok(())
}

#[test]
fn render_time_never_runs_backwards_on_a_rough_link() {
    let (mut scene, orc) = walking(Conditions::default().latency_ms(40).jitter_ms(300).loss(0.3), 3);
    for _ in 0..400 {
        let before = scene.seen(orc).render_time();
        walk(&mut scene, orc, 1);
        assert!(scene.seen(orc).render_time() > before);
    }
}

#[test]
fn a_change_of_interval_causes_no_jump() -> Outcome {
    let (mut scene, orc) = walking(Conditions::default(), 1);
    for interval in [2, 1, 4, 1, 8, 2] {
        scene.settings().set_interval(orc, interval)?;
        let strides = walk(&mut scene, orc, 40);
        assert!(
            strides.iter().all(|stride| (0.5 * STRIDE..=1.5 * STRIDE).contains(stride)),
            "at {interval}: {strides:.3?}"
        );
    }
    Ok(())
}

#[test]
fn the_first_thing_to_move_in_a_still_world_is_not_drawn_early() {
    let mut scene = Scene::new();
    let orc = scene.at(10.0);
    scene.seconds(3);
    scene.put(orc, 11.0);
    let drawn = [(); 3].map(|()| {
        scene.tick();
        scene.drawn(orc).position
    });
    for (drawn, expected) in drawn.into_iter().zip([10.0, 10.0, 11.0]) {
        assert_near(drawn, east(expected), 0.05);
    }
}

#[test]
fn an_entity_that_is_no_longer_thinned_catches_up_at_under_one_and_a_half_times_its_speed() -> Outcome {
    let (mut scene, orc) = walking(Conditions::default(), 30);
    scene.settings().set_interval(orc, 1)?;
    assert_steady(&walk(&mut scene, orc, 135), 0.25);
    assert!(delay(&scene, orc) <= 2.1);
    Ok(())
}
