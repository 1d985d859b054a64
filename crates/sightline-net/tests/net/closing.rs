//! A close comes after all that was sent before it, and a client that was dropped learns of it at once.

use std::time::Duration;

use sightline::{Change, Channel, Client, Config, Server, To, ViewerId};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::raw::{Raw, framed, hello};
use crate::relay::{Conditions, Relay};
use crate::rig::{Player, Rig};

/// Together they are several congestion windows.
const LAST_WORDS: u8 = 10;
const SIZE: usize = 5000;

fn speak(client: &mut Client) {
    (0..LAST_WORDS).for_each(|number| client.send_message_bytes(&[number; SIZE]).unwrap());
}

fn emit(rig: &mut Rig, viewer: ViewerId) {
    let mut viewer = rig.server.viewer_mut(viewer).unwrap();
    (0..LAST_WORDS).for_each(|number| viewer.emit_bytes(100, Channel::Reliable, &[number; SIZE]).unwrap());
}

/// The first byte of each message that the game reads, at one a tick, until the viewer is gone.
fn read_to_the_end(rig: &mut Rig, viewer: ViewerId) -> Vec<u8> {
    let mut read = Vec::new();
    rig.until(|rig| {
        let Ok(mut viewer) = rig.server.viewer_mut(viewer) else { return true };
        read.extend(viewer.next_message().map(|message| message.bytes()[0]));
        false
    });
    read
}

fn events(client: &mut Client) -> usize {
    client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count()
}

/// Its packets take 20 ms each way, and the next full one is lost.
fn join_from_afar(rig: &mut Rig) -> (usize, Relay) {
    let relay = Relay::to(rig.listener.address());
    let conditions = Conditions { latency: Duration::from_millis(20), ..Conditions::default() };
    relay.set(conditions);
    let ada = rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()));
    // The search for the path's packet size has to be over.
    (0..15).for_each(|_| rig.step());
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
        let mut rig = Rig::open();
        let (ada, _relay) = join_from_afar(&mut rig);
        let viewer = rig.viewer(ada);
        speak(&mut rig.players[ada].client);
        say_goodbye(&mut rig.players);
        assert_eq!(read_to_the_end(&mut rig, viewer), Vec::from_iter(0..LAST_WORDS));
        assert_eq!(rig.history(), ["joining", "goodbye", "left"]);
    }
}

#[test]
fn a_player_who_is_back_at_once_waits_for_the_game_to_read_what_it_said_before() {
    for says_goodbye in [true, false] {
        let mut rig = Rig::open();
        let ada = rig.join("Ada");
        let viewer = rig.viewer(ada);
        speak(&mut rig.players[ada].client);
        rig.until(|rig| rig.server.viewer_mut(viewer).unwrap().next_message().is_some());
        if says_goodbye {
            rig.players.clear();
        }
        let again = rig.dial(&rig.target(), Credential::Name("Ada".into()));
        assert_eq!(read_to_the_end(&mut rig, viewer), Vec::from_iter(1..LAST_WORDS));
        rig.until_playing(again);
        let history =
            if says_goodbye { &["goodbye", "left", "joining"][..] } else { &["replaced", "resumed"] };
        assert_eq!(&rig.history()[1..], history);
    }
}

#[test]
fn a_game_that_never_reads_messages_still_sees_the_player_leave() {
    let mut raw = Raw::connect("sightline", |_| {});
    let stream = raw.open(&hello("Ada"));
    raw.until(|raw| raw.rig.pawns.len() == 1);
    let mut client = Client::new();
    client.send_message_bytes(b"bye").unwrap();
    client.flush().for_each(|(_, message)| raw.write(stream, &framed(message)));
    raw.write(stream, &framed(b""));
    raw.assert_closes(1, "");
    raw.rig.until(|rig| rig.pawns.is_empty());
    assert_eq!(raw.rig.history(), ["joining", "goodbye", "left"]);
}

#[test]
fn a_goodbye_to_a_server_that_is_out_of_reach_gives_up() {
    let mut rig = Rig::open();
    let (ada, relay) = join_from_afar(&mut rig);
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    let Player { mut connection, mut client, .. } = rig.players.remove(ada);
    speak(&mut client);
    connection.send(&mut client);
    let dropping = std::thread::spawn(|| drop(connection));
    rig.until(|_| dropping.is_finished());
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn a_kicked_player_gets_every_event_first_wherever_in_the_tick_it_was_emitted() {
    for (ticks, sends) in [(false, false), (true, false), (true, true)] {
        let mut rig = Rig::open();
        let (ada, _relay) = join_from_afar(&mut rig);
        let (player, viewer) = (rig.player_id(ada), rig.viewer(ada));
        emit(&mut rig, viewer);
        let watchers = To::Observers(rig.pawns[&player]);
        rig.server.world_mut().emit_bytes(watchers, 100, Channel::Reliable, b"struck").unwrap();
        if ticks {
            rig.server.tick(Duration::ZERO);
        }
        if sends {
            rig.listener.send(&rig.server);
        }
        assert!(rig.listener.kick(&mut rig.server, player, "cheating"));
        assert!(!rig.listener.kick(&mut rig.server, player, "twice"));
        assert!(rig.listener.session(player).is_none());
        if ticks && !sends {
            rig.listener.send(&rig.server);
        }

        let closed = rig.until_closed(ada);
        rig.assert_closed(&closed, CloseReason::Kicked, "cheating");
        assert_eq!(events(&mut rig.players[ada].client), usize::from(LAST_WORDS) + 1);
        rig.until(|rig| rig.pawns.is_empty());
        assert_eq!((rig.history(), rig.server.viewers().count()), (vec!["joining", "kicked", "left"], 0));
    }
}

#[test]
fn a_shutdown_comes_after_the_last_ticks_events() {
    let mut rig = Rig::open();
    let (ada, _relay) = join_from_afar(&mut rig);
    let viewer = rig.viewer(ada);
    emit(&mut rig, viewer);
    rig.listener.tick(&mut rig.server, Duration::ZERO);
    let stopping = std::thread::spawn(|| rig.listener.shutdown("back at noon"));

    let Player { connection, client, .. } = &mut rig.players[ada];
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
    let mut rig = Rig::open();
    let (ada, _relay) = join_from_afar(&mut rig);
    let viewer = rig.viewer(ada);
    emit(&mut rig, viewer);
    rig.listener.tick(&mut rig.server, Duration::ZERO);
    rig.server = Server::new(Config::default()).unwrap();
    rig.pawns.clear();
    assert_eq!(rig.until_closed(ada).reason, CloseReason::Shutdown);
    assert_eq!(events(&mut rig.players[ada].client), usize::from(LAST_WORDS));
}

#[test]
fn clients_that_were_frozen_past_the_idle_time_know_in_their_first_frame() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(3));
    rig.spawn_walkers(20);
    let players = ["Ada", "Bo"].map(|name| rig.join(name));
    let viewer = rig.viewer(players[0]);
    rig.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, b"still there?").unwrap();
    rig.players.iter_mut().for_each(|player| player.frozen = true);
    rig.until(|rig| rig.history() == ["joining", "joining", "lost", "lost"]);
    (0..15).for_each(|_| rig.step());

    for Player { connection, client, .. } in &mut rig.players {
        connection.receive(Duration::ZERO, client);
        assert_eq!(connection.status().closed().map(|closed| closed.reason), Some(CloseReason::Lost));
    }
    assert_eq!(events(&mut rig.players[0].client), 1);
}

#[test]
fn a_freeze_within_the_idle_time_costs_neither_the_connection_nor_its_round_trip() {
    let mut rig = Rig::limited(|limits| limits.max_stall = Duration::from_secs(600));
    rig.spawn_walkers(20);
    let ada = rig.join("Ada");
    let Player { connection, client, frozen } = &mut rig.players[ada];
    client.send_message_bytes(b"loading").unwrap();
    connection.send(client);
    *frozen = true;
    (0..240).for_each(|_| rig.step());

    let Player { connection, client, frozen } = &mut rig.players[ada];
    let before = connection.round_trip().unwrap();
    connection.receive(Duration::ZERO, client);
    assert!(connection.round_trip().unwrap() <= before);
    *frozen = false;
    rig.walkers.clear();
    rig.until_converged(ada);
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn frozen_clients_that_missed_their_close_all_learn_of_it_long_before_the_idle_time() {
    const CLIENTS: usize = 20;
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(600));
    let relay = Relay::to(rig.listener.address());
    let mut fleet = Fleet::new(&rig.target_via(relay.address));
    (0..CLIENTS).for_each(|index| _ = fleet.connect(Credential::Name(index.to_string())).unwrap());
    let mut all_are = |is: fn(&sightline_net::Status) -> bool| {
        fleet.receive(|_, _, _| Ok(()));
        (0..CLIENTS).all(|index| is(fleet.status(index)))
    };
    rig.until(|_| all_are(|status| status.is_joined()));
    (0..15).for_each(|_| _ = (rig.step(), all_are(|_| true)));

    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    for player in Vec::from_iter(rig.pawns.keys().copied()) {
        rig.listener.kick(&mut rig.server, player, "idle");
    }
    (0..120).for_each(|_| rig.step());
    relay.set(Conditions::default());
    rig.until(|_| all_are(|status| status.closed().is_some()));
}
