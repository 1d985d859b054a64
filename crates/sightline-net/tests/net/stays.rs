//! A player's stay, from joining to leaving.

use std::time::Duration;

use sightline::{Change, Channel, Client, Config, Server, Spawn};
use sightline_net::{CloseReason, Credential, PlayerEvent};

use crate::relay::Relay;
use crate::rig::{Player, Rig, TICK};

#[test]
fn a_client_needs_no_configuration_to_see_the_world() {
    let mut rig = Rig::open();
    rig.spawn_walkers(150);
    let ada = rig.join("Ada");
    rig.walkers.clear();
    rig.until_converged(ada);
    assert_eq!(rig.players[ada].client.tick_rate(), Some(30));
}

#[test]
fn a_client_that_is_taken_to_another_server_forgets_the_first_at_once() {
    let (mut first, mut second) = (Rig::open(), Rig::open());
    let ada = first.join("Ada");
    let client = std::mem::take(&mut first.players[ada].client);
    assert_eq!(client.replica_count(), 1);

    second.welcoming = false;
    let ada = second.dial(&second.target(), Credential::Name("Ada".into()));
    second.players[ada].client = client;
    second.step();
    assert_eq!(second.players[ada].client.replica_count(), 0);
}

#[test]
fn a_listener_that_is_given_another_server_shows_its_players_nothing_of_that_one() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    rig.players[ada].client.drain_changes().for_each(drop);
    rig.pawns.clear();
    rig.server = Server::new(Config::default()).unwrap();
    let spy = rig.server.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
    let namesake = rig.server.add_viewer(spy).unwrap();
    assert_eq!(namesake, rig.viewer(ada));

    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::Shutdown, "started over");
    assert!(rig.players[ada].client.drain_changes().all(|change| matches!(change, Change::Left { .. })));
    assert!(rig.server.viewer(namesake).is_ok());
    rig.join("Ada");
    assert_eq!(rig.history(), ["joining", "shutdown", "left", "joining"]);
}

#[test]
fn a_goodbye_is_a_leave_with_no_grace_time() {
    let mut rig = Rig::open();
    rig.join("Ada");
    rig.players.clear();
    rig.until(|rig| rig.pawns.is_empty());
    assert_eq!((rig.history(), rig.server.viewers().count()), (vec!["joining", "goodbye", "left"], 0));
}

#[test]
fn a_kicked_player_is_told_why_and_cannot_resume() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let player = rig.player_id(ada);
    assert!(rig.listener.kick(&mut rig.server, player, "cheating"));
    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::Kicked, "cheating");
    assert_eq!(rig.players[ada].client.replica_count(), 0);

    rig.players[ada].connection.reconnect().unwrap();
    assert_eq!(rig.until_closed(ada).reason, CloseReason::ExpiredTicket);
    assert_eq!(rig.history(), ["joining", "kicked", "left"]);
}

#[test]
fn a_client_that_speaks_once_more_after_a_long_frame_still_learns_why_it_was_put_out() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let player = rig.player_id(ada);
    rig.players[ada].frozen = true;
    rig.listener.kick(&mut rig.server, player, "cheating");
    // By now the listener has forgotten the connection, and answers it with a reset.
    (0..90).for_each(|_| rig.step());
    let Player { connection, client, .. } = &mut rig.players[ada];
    client.send_message_bytes(b"hello?").unwrap();
    connection.send(client);
    (0..3).for_each(|_| rig.step());

    rig.players[ada].frozen = false;
    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::Kicked, "cheating");
}

#[test]
fn a_client_that_is_far_behind_still_learns_why_it_was_put_out() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let (player, viewer) = (rig.player_id(ada), rig.viewer(ada));
    rig.players[ada].frozen = true;
    for _ in 0..20 {
        rig.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, &[7; 10_000]).unwrap();
    }
    (0..5).for_each(|_| rig.step());
    rig.listener.kick(&mut rig.server, player, "cheating");
    rig.until(|rig| rig.listener.metrics().closes(CloseReason::Kicked) == 1);

    rig.players[ada].frozen = false;
    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::Kicked, "cheating");
}

#[test]
fn a_goodbye_in_the_middle_of_an_upload_is_still_a_goodbye() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(10));
    let ada = rig.join("Ada");
    let Player { connection, client, .. } = &mut rig.players[ada];
    (0..10).for_each(|_| client.send_message_bytes(&[7; 10_000]).unwrap());
    connection.send(client);
    rig.players.clear();
    rig.until(|rig| rig.events.len() > 1);
    assert_eq!(rig.history(), ["joining", "goodbye", "left"]);
}

#[test]
fn a_client_that_reconnects_gets_its_pawn_back_and_the_world_as_it_is_now() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(2));
    rig.spawn_walkers(50);
    let ada = rig.join("Ada");
    let pawn = rig.players[ada].client.pawn().unwrap().net_id();

    rig.players[ada].frozen = true;
    rig.until(|rig| rig.events.len() == 2);
    for gone in std::mem::take(&mut rig.walkers).into_iter().take(10) {
        rig.server.world_mut().despawn(gone).unwrap();
    }
    rig.server.world_mut().spawn(Spawn::at([5.0, 0.0, 5.0])).unwrap();
    rig.players[ada].frozen = false;
    assert!(rig.until_closed(ada).reason.is_resumable());

    rig.players[ada].connection.reconnect().unwrap();
    rig.until_playing(ada);
    rig.until_converged(ada);
    assert_eq!(rig.players[ada].client.pawn().unwrap().net_id(), pawn);
    assert_eq!(rig.history(), ["joining", "lost", "resumed"]);
}

#[test]
fn a_client_that_comes_back_too_late_has_to_join_anew() {
    let mut rig = Rig::limited(|limits| {
        (limits.idle_time, limits.grace_time) = (Duration::from_secs(2), Duration::from_millis(200));
    });
    let ada = rig.join("Ada");
    rig.players[ada].frozen = true;
    rig.until(|rig| rig.pawns.is_empty());

    rig.players[ada].frozen = false;
    rig.players[ada].connection.reconnect().unwrap();
    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::ExpiredTicket, "join anew");
    rig.players[ada].connection.reconnect().unwrap();
    rig.until_playing(ada);
    assert_eq!(rig.history(), ["joining", "lost", "left", "joining"]);
}

#[test]
fn a_second_login_replaces_the_first_for_good_and_others_see_one_pawn_throughout() {
    let mut rig = Rig::open();
    let (first, watcher) = (rig.join("Ada"), rig.join("Bo"));
    rig.until_converged(watcher);
    rig.players[watcher].client.drain_changes().for_each(drop);
    let pawn = rig.pawns[&rig.player_id(first)];

    let second = rig.join("Ada");
    let closed = rig.until_closed(first);
    rig.assert_closed(&closed, CloseReason::Replaced, "connected again");
    rig.players[first].connection.reconnect().unwrap();
    assert_eq!(rig.until_closed(first).reason, CloseReason::ExpiredTicket);

    rig.until_converged(second);
    assert_eq!(rig.history(), ["joining", "joining", "replaced", "resumed"]);
    assert!(matches!(rig.events[3], PlayerEvent::Resumed { pawn: kept, .. } if kept == Some(pawn)));
    assert_eq!(rig.players[watcher].client.drain_changes().count(), 0);
}

#[test]
fn a_world_at_rest_keeps_its_clients() {
    let idle_time = Duration::from_secs(2);
    let mut rig = Rig::limited(|limits| (limits.idle_time, limits.max_stall) = (idle_time, idle_time));
    let ada = rig.join("Ada");
    (0..2 * idle_time.as_millis() / TICK.as_millis()).for_each(|_| rig.step());
    assert!(rig.players[ada].connection.status().is_joined());
}

#[test]
fn a_shutdown_tells_every_client() {
    let mut rig = Rig::open();
    for name in ["Ada", "Bo", "Cy"] {
        rig.join(name);
    }
    let metrics = rig.listener.metrics().clone();
    rig.listener.shutdown("back at noon");
    for player in &mut rig.players {
        player.connection.receive(Duration::ZERO, &mut Client::new());
        let closed = player.connection.status().closed().unwrap();
        assert_eq!((closed.reason, closed.message.as_str()), (CloseReason::Shutdown, "back at noon"));
    }
    assert!(!metrics.is_healthy());
}

#[test]
fn a_kicked_players_pawn_that_is_despawned_or_given_away_at_once_is_not_handed_to_the_game() {
    for is_despawned in [true, false] {
        let mut rig = Rig::open();
        let ada = rig.join("Ada");
        let player = rig.player_id(ada);
        rig.listener.kick(&mut rig.server, player, "cheating");
        match rig.pawns[&player] {
            pawn if is_despawned => rig.server.world_mut().despawn(pawn).unwrap(),
            pawn => _ = rig.server.add_viewer(pawn).unwrap(),
        }
        let events = rig.listener.receive(&mut rig.server);
        assert!(matches!(events[..], [_, PlayerEvent::Left { pawn: None, .. }]), "{events:?}");
    }
}

#[test]
fn players_who_are_away_get_back_a_pawn_that_they_shared_but_not_one_that_was_given_away() {
    for is_shared in [false, true] {
        let mut rig = Rig::limited(|limits| {
            (limits.idle_time, limits.grace_time) = (Duration::from_secs(2), Duration::from_secs(600));
        });
        let [(ada, adas_relay), (bo, bos_relay)] = ["Ada", "Bo"].map(|name| {
            let relay = Relay::to(rig.listener.address());
            (rig.join_with(&rig.target_via(relay.address), Credential::Name(name.into())), relay)
        });
        let (players, viewers) = ([ada, bo].map(|it| rig.player_id(it)), [ada, bo].map(|it| rig.viewer(it)));
        let pawn = rig.pawns[&players[0]];
        let give = |rig: &mut Rig| rig.server.viewer_mut(viewers[1]).unwrap().set_pawn(Some(pawn)).unwrap();
        if is_shared {
            give(&mut rig);
        }
        drop(adas_relay);
        rig.until(|rig| rig.server.viewer(viewers[0]).is_err());
        give(&mut rig);
        drop(bos_relay);
        rig.until(|rig| rig.server.viewer(viewers[1]).is_err());

        let resumed = [("Ada", players[0]), ("Bo", players[1])].map(|(name, player)| {
            rig.dial(&rig.target(), Credential::Name(name.into()));
            let viewer = rig.until_some(|rig| rig.listener.session(player).map(|it| it.viewer()));
            rig.server.viewer(viewer).unwrap().pawn()
        });
        assert_eq!(resumed, [is_shared.then_some(pawn), Some(pawn)]);
    }
}
