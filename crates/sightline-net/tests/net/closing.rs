//! A close comes after all that was sent before it, and a client that was dropped learns of it at once.

use std::time::Duration;

use sightline::{Change, Channel, Client, Config, Server, To, ViewerId};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::raw::{Raw, framed, hello};
use crate::relay::{Conditions, Relay};
use crate::stage::{Player, Stage};

/// Together they are several congestion windows.
const LAST_WORDS: u8 = 10;
const SIZE: usize = 5000;

fn speak(client: &mut Client) {
    (0..LAST_WORDS).for_each(|number| client.send_message_bytes(&[number; SIZE]).unwrap());
}

fn emit(stage: &mut Stage, viewer: ViewerId) {
    let mut viewer = stage.server.viewer_mut(viewer).unwrap();
    (0..LAST_WORDS).for_each(|number| viewer.emit_bytes(100, Channel::Reliable, &[number; SIZE]).unwrap());
}

/// The first byte of each message that the game reads, at one a tick, until the viewer is gone.
fn read_to_the_end(stage: &mut Stage, viewer: ViewerId) -> Vec<u8> {
    let mut read = Vec::new();
    stage.until(|stage| {
        let Ok(mut viewer) = stage.server.viewer_mut(viewer) else { return true };
        read.extend(viewer.next_message().map(|message| message.bytes()[0]));
        false
    });
    read
}

fn events(client: &mut Client) -> usize {
    client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count()
}

/// Its packets take 20 ms each way, and the next full one is lost.
fn join_from_afar(stage: &mut Stage) -> (usize, Relay) {
    let relay = Relay::to(stage.listener.address());
    let conditions = Conditions { latency: Duration::from_millis(20), ..Conditions::default() };
    relay.set(conditions);
    let ada = stage.join_with(&stage.target_via(relay.address), Credential::Name("Ada".into()));
    // The search for the path's packet size has to be over.
    (0..15).for_each(|_| stage.step());
    relay.set(Conditions { victim_size: Some(1400), ..conditions });
    (ada, relay)
}

#[test]
fn the_game_reads_every_message_before_a_goodbye_however_that_is_said() {
    let ways: [fn(&mut Vec<Player>); 3] = [
        |players| {
            let Player { connection, client, .. } = &mut players[0];
            connection.send(client);
            players.clear();
        },
        |players| {
            let Player { connection, client, frozen } = &mut players[0];
            connection.send(client);
            connection.close();
            *frozen = true;
        },
        |players| {
            let Player { connection, client, .. } = &mut players[0];
            connection.close();
            connection.send(client);
        },
    ];
    for say_goodbye in ways {
        let mut stage = Stage::open();
        let (ada, _relay) = join_from_afar(&mut stage);
        let viewer = stage.viewer(ada);
        speak(&mut stage.players[ada].client);
        say_goodbye(&mut stage.players);
        assert_eq!(read_to_the_end(&mut stage, viewer), Vec::from_iter(0..LAST_WORDS));
        assert_eq!(stage.story(), ["joining", "goodbye", "left"]);
    }
}

#[test]
fn a_player_who_is_back_at_once_waits_for_the_game_to_read_what_it_said_before() {
    for says_goodbye in [true, false] {
        let mut stage = Stage::open();
        let ada = stage.join("Ada");
        let viewer = stage.viewer(ada);
        speak(&mut stage.players[ada].client);
        stage.until(|stage| stage.server.viewer_mut(viewer).unwrap().next_message().is_some());
        if says_goodbye {
            stage.players.clear();
        }
        let again = stage.dial(&stage.target(), Credential::Name("Ada".into()));
        assert_eq!(read_to_the_end(&mut stage, viewer), Vec::from_iter(1..LAST_WORDS));
        stage.until_playing(again);
        let story = if says_goodbye { &["goodbye", "left", "joining"][..] } else { &["replaced", "resumed"] };
        assert_eq!(&stage.story()[1..], story);
    }
}

#[test]
fn a_game_that_never_reads_messages_still_sees_the_player_leave() {
    let mut raw = Raw::connect("sightline", |_| {});
    let stream = raw.open(&hello("Ada"));
    raw.until(|raw| raw.stage.pawns.len() == 1);
    let mut client = Client::new();
    client.send_message_bytes(b"bye").unwrap();
    client.flush().for_each(|(_, message)| raw.write(stream, &framed(message)));
    raw.write(stream, &framed(b""));
    raw.assert_closes(1, "");
    raw.stage.until(|stage| stage.pawns.is_empty());
    assert_eq!(raw.stage.story(), ["joining", "goodbye", "left"]);
}

#[test]
fn a_goodbye_to_a_server_that_is_out_of_reach_gives_up() {
    let mut stage = Stage::open();
    let (ada, relay) = join_from_afar(&mut stage);
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    let Player { mut connection, mut client, .. } = stage.players.remove(ada);
    speak(&mut client);
    connection.send(&mut client);
    let dropping = std::thread::spawn(|| drop(connection));
    stage.until(|_| dropping.is_finished());
    assert_eq!(stage.story(), ["joining"]);
}

#[test]
fn a_kicked_player_gets_every_event_first_wherever_in_the_tick_it_was_emitted() {
    for (ticks, sends) in [(false, false), (true, false), (true, true)] {
        let mut stage = Stage::open();
        let (ada, _relay) = join_from_afar(&mut stage);
        let (player, viewer) = (stage.player_id(ada), stage.viewer(ada));
        emit(&mut stage, viewer);
        let watchers = To::Observers(stage.pawns[&player]);
        stage.server.world_mut().emit_bytes(watchers, 100, Channel::Reliable, b"struck").unwrap();
        if ticks {
            stage.server.tick(Duration::ZERO);
        }
        if sends {
            stage.listener.send(&stage.server);
        }
        assert!(stage.listener.kick(&mut stage.server, player, "cheating"));
        assert!(!stage.listener.kick(&mut stage.server, player, "twice"));
        assert!(stage.listener.session(player).is_none());
        if ticks && !sends {
            stage.listener.send(&stage.server);
        }

        let closed = stage.until_closed(ada);
        stage.assert_closed(&closed, CloseReason::Kicked, "cheating");
        assert_eq!(events(&mut stage.players[ada].client), usize::from(LAST_WORDS) + 1);
        stage.until(|stage| stage.pawns.is_empty());
        assert_eq!((stage.story(), stage.server.viewers().count()), (vec!["joining", "kicked", "left"], 0));
    }
}

#[test]
fn a_shutdown_comes_after_the_last_ticks_events() {
    let mut stage = Stage::open();
    let (ada, _relay) = join_from_afar(&mut stage);
    let viewer = stage.viewer(ada);
    emit(&mut stage, viewer);
    stage.listener.tick(&mut stage.server, Duration::ZERO);
    let stopping = std::thread::spawn(|| stage.listener.shutdown("back at noon"));

    let Player { connection, client, .. } = &mut stage.players[ada];
    while connection.status().closed().is_none() {
        connection.receive(Duration::ZERO, client);
        connection.send(client);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(connection.status().closed().unwrap().message, "back at noon");
    assert_eq!(events(client), usize::from(LAST_WORDS));
    stopping.join().unwrap();
}

#[test]
fn the_next_match_comes_after_the_last_ones_events() {
    let mut stage = Stage::open();
    let (ada, _relay) = join_from_afar(&mut stage);
    let viewer = stage.viewer(ada);
    emit(&mut stage, viewer);
    stage.listener.tick(&mut stage.server, Duration::ZERO);
    stage.server = Server::new(Config::default()).unwrap();
    stage.pawns.clear();
    assert_eq!(stage.until_closed(ada).reason, CloseReason::Shutdown);
    assert_eq!(events(&mut stage.players[ada].client), usize::from(LAST_WORDS));
}

#[test]
fn clients_that_were_frozen_past_the_idle_time_know_in_their_first_frame() {
    let mut stage = Stage::limited(|limits| limits.idle_time = Duration::from_secs(3));
    stage.spawn_walkers(20);
    let players = ["Ada", "Bo"].map(|name| stage.join(name));
    let viewer = stage.viewer(players[0]);
    stage.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, b"still there?").unwrap();
    stage.players.iter_mut().for_each(|player| player.frozen = true);
    stage.until(|stage| stage.story() == ["joining", "joining", "lost", "lost"]);
    (0..15).for_each(|_| stage.step());

    for Player { connection, client, .. } in &mut stage.players {
        connection.receive(Duration::ZERO, client);
        assert_eq!(connection.status().closed().map(|closed| closed.reason), Some(CloseReason::Lost));
    }
    assert_eq!(events(&mut stage.players[0].client), 1);
}

#[test]
fn a_freeze_within_the_idle_time_costs_neither_the_connection_nor_its_round_trip() {
    let mut stage = Stage::limited(|limits| limits.max_stall = Duration::from_secs(600));
    stage.spawn_walkers(20);
    let ada = stage.join("Ada");
    let Player { connection, client, frozen } = &mut stage.players[ada];
    client.send_message_bytes(b"loading").unwrap();
    connection.send(client);
    *frozen = true;
    (0..240).for_each(|_| stage.step());

    let Player { connection, client, frozen } = &mut stage.players[ada];
    let before = connection.round_trip().unwrap();
    connection.receive(Duration::ZERO, client);
    assert!(connection.round_trip().unwrap() <= before);
    *frozen = false;
    stage.walkers.clear();
    stage.until_converged(ada);
    assert_eq!(stage.story(), ["joining"]);
}

#[test]
fn frozen_clients_that_missed_their_close_all_learn_of_it_long_before_the_idle_time() {
    const CLIENTS: usize = 20;
    let mut stage = Stage::limited(|limits| limits.idle_time = Duration::from_secs(600));
    let relay = Relay::to(stage.listener.address());
    let mut fleet = Fleet::new(&stage.target_via(relay.address));
    (0..CLIENTS).for_each(|index| _ = fleet.connect(Credential::Name(index.to_string())).unwrap());
    let mut all_are = |is: fn(&sightline_net::Status) -> bool| {
        fleet.receive(|_, _, _| Ok(()));
        (0..CLIENTS).all(|index| is(fleet.status(index)))
    };
    stage.until(|_| all_are(|status| status.is_joined()));
    (0..15).for_each(|_| _ = (stage.step(), all_are(|_| true)));

    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    for player in Vec::from_iter(stage.pawns.keys().copied()) {
        stage.listener.kick(&mut stage.server, player, "idle");
    }
    (0..120).for_each(|_| stage.step());
    relay.set(Conditions::default());
    stage.until(|_| all_are(|status| status.closed().is_some()));
}
