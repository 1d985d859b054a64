use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_time::{Fixed, Time};
use sightline::Config;

use crate::protocol::{Chat, Log, record_messages, take};
use crate::scene::{FRAME, Scene};

/// How many ticks are sent in ten seconds.
fn ticks(frame_rate: u32, fixed_rate: Option<f64>) -> usize {
    let mut scene = Scene::new();
    let note = |server: Res<Server>, mut log: ResMut<Log<u64>>| log.0.push(server.world().tick());
    scene
        .server
        .insert_resource(Log::<u64>(Vec::new()))
        .add_systems(FixedLast, note.in_set(ServerSystems::Send));
    if let Some(rate) = fixed_rate {
        scene.server.insert_resource(Time::<Fixed>::from_hz(rate));
    }
    (0..10 * frame_rate).for_each(|_| scene.frame(Duration::from_secs(1) / frame_rate));
    let sent = take::<u64>(&mut scene.server);
    assert!(sent.is_sorted_by(|before, after| before + 1 == *after));
    sent.len()
}

#[test]
fn every_tick_is_sent_once_at_the_tick_rate_whatever_the_frame_rate() {
    for frame_rate in [5, 24, 30, 144] {
        assert!(ticks(frame_rate, None).abs_diff(300) <= 1, "at {frame_rate} frames a second");
    }
}

#[test]
fn the_tick_rate_holds_whatever_the_game_makes_the_fixed_step() {
    for fixed_rate in [10.0, 64.0, 120.0] {
        assert!(ticks(60, Some(fixed_rate)).abs_diff(300) <= 1, "at {fixed_rate} steps a second");
    }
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
