use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_time::{Fixed, Time, Virtual};
use sightline::Config;

use crate::protocol::{Chat, Log, Walk, record_messages, take};
use crate::scene::{FRAME, Scene};

/// How many ticks are sent in ten seconds.
fn ticks(frame_rate: u32, fixed_rate: Option<f64>, speed: f32) -> usize {
    let mut scene = Scene::new();
    let note = |server: Res<Server>, mut log: ResMut<Log<u64>>| log.0.push(server.world().tick());
    scene
        .server
        .insert_resource(Log::<u64>(Vec::new()))
        .add_systems(FixedLast, note.in_set(ServerSystems::Send));
    if let Some(rate) = fixed_rate {
        scene.server.insert_resource(Time::<Fixed>::from_hz(rate));
    }
    scene.server.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(speed);
    (0..10 * frame_rate).for_each(|_| scene.frame(Duration::from_secs(1) / frame_rate));
    let sent = take::<u64>(&mut scene.server);
    assert!(sent.is_sorted_by(|before, after| before + 1 == *after));
    sent.len()
}

#[test]
fn every_tick_is_sent_once_at_the_tick_rate_whatever_the_frame_rate() {
    for frame_rate in [5, 24, 30, 144] {
        assert!(ticks(frame_rate, None, 1.0).abs_diff(300) <= 1, "at {frame_rate} frames a second");
    }
}

#[test]
fn the_tick_rate_holds_whatever_the_game_makes_the_fixed_step() {
    for fixed_rate in [10.0, 64.0, 120.0] {
        assert!(ticks(60, Some(fixed_rate), 1.0).abs_diff(300) <= 1, "at {fixed_rate} steps a second");
    }
}

#[test]
fn the_tick_rate_holds_whatever_the_speed_of_the_game() {
    for (fixed_rate, speed) in [(None, 0.0), (None, 0.3), (Some(60.0), 0.5), (None, 1.5), (None, 4.0)] {
        assert!(ticks(60, fixed_rate, speed).abs_diff(300) <= 1, "at a speed of {speed}");
    }
}

#[test]
fn a_paused_game_hears_messages_and_shows_changes_while_its_inputs_wait() {
    let mut scene = Scene::new();
    record_messages::<ClientMessage<Chat>>(&mut scene.server);
    record_messages::<Input<Walk>>(&mut scene.server);
    scene.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    scene.client_engine().send_message(&Chat("Ready".into())).unwrap();
    scene.client_engine().send_input(&Walk(1)).unwrap();
    let orc = scene.spawn([1.0; 3], ());
    scene.settle();
    assert!(scene.seen(orc).is_some());
    assert_eq!(take::<ClientMessage<Chat>>(&mut scene.server).len(), 1);
    assert!(take::<Input<Walk>>(&mut scene.server).is_empty());

    scene.server.world_mut().resource_mut::<Time<Virtual>>().unpause();
    scene.frames(4);
    assert_eq!(take::<Input<Walk>>(&mut scene.server).len(), 1);
}

#[test]
fn the_engine_counts_all_of_a_long_frame() {
    let mut scene = Scene::new();
    let orc = scene.spawn([1.0; 3], ());
    scene.settle();
    scene.move_to(orc, [300.0, 0.0, 0.0]);
    scene.frames(18);
    let viewer = scene.viewer;
    assert_eq!(scene.engine().viewer(viewer).unwrap().held_count(), 2, "it lingers");
    scene.frame(Duration::from_secs(5));
    scene.frames(4);
    assert_eq!(scene.engine().viewer(viewer).unwrap().held_count(), 1);
}

#[test]
fn a_client_at_a_thousand_frames_a_second_does_not_flood() {
    let mut scene = Scene::new();
    let note = |mut log: ResMut<Log<()>>| log.0.push(());
    scene
        .client
        .insert_resource(Log::<()>(Vec::new()))
        .add_systems(PostUpdate, note.in_set(ClientSystems::Send));
    (0..1000).for_each(|_| scene.frame(Duration::from_millis(1)));
    assert_eq!(take::<()>(&mut scene.client).len(), 125);
}

#[test]
fn a_senseless_config_is_refused() {
    let mut config = Config::default();
    config.tick_rate = 0;
    assert!(ServerPlugin::new(config).unwrap_err().to_string().contains("tick_rate"));
}

#[test]
#[should_panic(expected = "needs TimePlugin")]
fn a_server_that_would_never_tick_is_refused_at_start_up() {
    App::new().add_plugins(ServerPlugin::default()).finish();
}

#[test]
fn a_client_sends_in_its_last_frame_however_short_that_is() {
    let mut scene = Scene::new();
    record_messages::<ClientMessage<Chat>>(&mut scene.server);
    scene.client_engine().send_message(&Chat("Farewell".into())).unwrap();
    scene.client.world_mut().write_message(AppExit::Success);
    scene.client_frame(Duration::from_millis(1));
    (0..4).for_each(|_| scene.server_frame(FRAME));
    assert_eq!(take::<ClientMessage<Chat>>(&mut scene.server).len(), 1);
}
