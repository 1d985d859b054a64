//! A player's stay, from joining to leaving.

use std::time::Duration;

use sightline::{Change, Channel, Client, Config, Server, Spawn};
use sightline_net::{CloseReason, Credential, PlayerEvent};

use crate::relay::Relay;
use crate::stage::{Player, Stage, TICK};

#[test]
fn a_client_needs_no_configuration_to_see_the_world() {
    let mut stage = Stage::open();
    stage.spawn_walkers(150);
    let ada = stage.join("Ada");
    stage.walkers.clear();
    stage.until_converged(ada);
    assert_eq!(stage.players[ada].client.tick_rate(), Some(30));
}

#[test]
fn a_client_that_is_taken_to_another_server_forgets_the_first_at_once() {
    let (mut first, mut second) = (Stage::open(), Stage::open());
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
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    stage.players[ada].client.drain_changes().for_each(drop);
    stage.pawns.clear();
    stage.server = Server::new(Config::default()).unwrap();
    let spy = stage.server.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
    let namesake = stage.server.add_viewer(spy).unwrap();
    assert_eq!(namesake, stage.viewer(ada));

    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::Shutdown, "started over");
    assert!(stage.players[ada].client.drain_changes().all(|change| matches!(change, Change::Left { .. })));
    assert!(stage.server.viewer(namesake).is_ok());
    stage.join("Ada");
    assert_eq!(stage.story(), ["joining", "shutdown", "left", "joining"]);
}

#[test]
fn a_goodbye_is_a_leave_with_no_grace_time() {
    let mut stage = Stage::open();
    stage.join("Ada");
    stage.players.clear();
    stage.until(|stage| stage.pawns.is_empty());
    assert_eq!((stage.story(), stage.server.viewers().count()), (vec!["joining", "goodbye", "left"], 0));
}

#[test]
fn a_kicked_player_is_told_why_and_cannot_resume() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let player = stage.player_id(ada);
    assert!(stage.listener.kick(&mut stage.server, player, "cheating"));
    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::Kicked, "cheating");
    assert_eq!(stage.players[ada].client.replica_count(), 0);

    stage.players[ada].connection.reconnect().unwrap();
    assert_eq!(stage.until_closed(ada).reason, CloseReason::ExpiredTicket);
    assert_eq!(stage.story(), ["joining", "kicked", "left"]);
}

#[test]
fn a_client_that_speaks_once_more_after_a_long_frame_still_learns_why_it_was_put_out() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let player = stage.player_id(ada);
    stage.players[ada].frozen = true;
    stage.listener.kick(&mut stage.server, player, "cheating");
    // By now the listener has forgotten the connection, and answers it with a reset.
    (0..90).for_each(|_| stage.step());
    let Player { connection, client, .. } = &mut stage.players[ada];
    client.send_message_bytes(b"hello?").unwrap();
    connection.send(client);
    (0..3).for_each(|_| stage.step());

    stage.players[ada].frozen = false;
    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::Kicked, "cheating");
}

#[test]
fn a_client_that_is_far_behind_still_learns_why_it_was_put_out() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let (player, viewer) = (stage.player_id(ada), stage.viewer(ada));
    stage.players[ada].frozen = true;
    for _ in 0..20 {
        stage.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, &[7; 10_000]).unwrap();
    }
    (0..5).for_each(|_| stage.step());
    stage.listener.kick(&mut stage.server, player, "cheating");
    stage.until(|stage| stage.listener.metrics().closes(CloseReason::Kicked) == 1);

    stage.players[ada].frozen = false;
    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::Kicked, "cheating");
}

#[test]
fn a_goodbye_in_the_middle_of_an_upload_is_still_a_goodbye() {
    let mut stage = Stage::limited(|limits| limits.idle_time = Duration::from_secs(10));
    let ada = stage.join("Ada");
    let Player { connection, client, .. } = &mut stage.players[ada];
    (0..10).for_each(|_| client.send_message_bytes(&[7; 10_000]).unwrap());
    connection.send(client);
    stage.players.clear();
    stage.until(|stage| stage.events.len() > 1);
    assert_eq!(stage.story(), ["joining", "goodbye", "left"]);
}

#[test]
fn a_client_that_reconnects_gets_its_pawn_back_and_the_world_as_it_is_now() {
    let mut stage = Stage::limited(|limits| limits.idle_time = Duration::from_secs(2));
    stage.spawn_walkers(50);
    let ada = stage.join("Ada");
    let pawn = stage.players[ada].client.pawn().unwrap().net_id();

    stage.players[ada].frozen = true;
    stage.until(|stage| stage.events.len() == 2);
    for gone in std::mem::take(&mut stage.walkers).into_iter().take(10) {
        stage.server.world_mut().despawn(gone).unwrap();
    }
    stage.server.world_mut().spawn(Spawn::at([5.0, 0.0, 5.0])).unwrap();
    stage.players[ada].frozen = false;
    assert!(stage.until_closed(ada).reason.is_resumable());

    stage.players[ada].connection.reconnect().unwrap();
    stage.until_playing(ada);
    stage.until_converged(ada);
    assert_eq!(stage.players[ada].client.pawn().unwrap().net_id(), pawn);
    assert_eq!(stage.story(), ["joining", "lost", "resumed"]);
}

#[test]
fn a_client_that_comes_back_too_late_has_to_join_anew() {
    let mut stage = Stage::limited(|limits| {
        (limits.idle_time, limits.grace_time) = (Duration::from_secs(2), Duration::from_millis(200));
    });
    let ada = stage.join("Ada");
    stage.players[ada].frozen = true;
    stage.until(|stage| stage.pawns.is_empty());

    stage.players[ada].frozen = false;
    stage.players[ada].connection.reconnect().unwrap();
    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::ExpiredTicket, "join anew");
    stage.players[ada].connection.reconnect().unwrap();
    stage.until_playing(ada);
    assert_eq!(stage.story(), ["joining", "lost", "left", "joining"]);
}

#[test]
fn a_second_login_replaces_the_first_for_good_and_others_see_one_pawn_throughout() {
    let mut stage = Stage::open();
    let (first, watcher) = (stage.join("Ada"), stage.join("Bo"));
    stage.until_converged(watcher);
    stage.players[watcher].client.drain_changes().for_each(drop);
    let pawn = stage.pawns[&stage.player_id(first)];

    let second = stage.join("Ada");
    let closed = stage.until_closed(first);
    stage.assert_closed(&closed, CloseReason::Replaced, "connected again");
    stage.players[first].connection.reconnect().unwrap();
    assert_eq!(stage.until_closed(first).reason, CloseReason::ExpiredTicket);

    stage.until_converged(second);
    assert_eq!(stage.story(), ["joining", "joining", "replaced", "resumed"]);
    assert!(matches!(stage.events[3], PlayerEvent::Resumed { pawn: kept, .. } if kept == Some(pawn)));
    assert_eq!(stage.players[watcher].client.drain_changes().count(), 0);
}

#[test]
fn a_world_at_rest_keeps_its_clients() {
    let idle_time = Duration::from_secs(2);
    let mut stage = Stage::limited(|limits| (limits.idle_time, limits.max_stall) = (idle_time, idle_time));
    let ada = stage.join("Ada");
    (0..2 * idle_time.as_millis() / TICK.as_millis()).for_each(|_| stage.step());
    assert!(stage.players[ada].connection.status().is_joined());
}

#[test]
fn a_shutdown_tells_every_client() {
    let mut stage = Stage::open();
    for name in ["Ada", "Bo", "Cy"] {
        stage.join(name);
    }
    let metrics = stage.listener.metrics().clone();
    stage.listener.shutdown("back at noon");
    for player in &mut stage.players {
        player.connection.receive(Duration::ZERO, &mut Client::new());
        let closed = player.connection.status().closed().unwrap();
        assert_eq!((closed.reason, closed.message.as_str()), (CloseReason::Shutdown, "back at noon"));
    }
    assert!(!metrics.is_healthy());
}

#[test]
fn a_kicked_players_pawn_that_is_despawned_or_given_away_at_once_is_not_handed_to_the_game() {
    for is_despawned in [true, false] {
        let mut stage = Stage::open();
        let ada = stage.join("Ada");
        let player = stage.player_id(ada);
        stage.listener.kick(&mut stage.server, player, "cheating");
        match stage.pawns[&player] {
            pawn if is_despawned => stage.server.world_mut().despawn(pawn).unwrap(),
            pawn => _ = stage.server.add_viewer(pawn).unwrap(),
        }
        let events = stage.listener.receive(&mut stage.server);
        assert!(matches!(events[..], [_, PlayerEvent::Left { pawn: None, .. }]), "{events:?}");
    }
}

#[test]
fn players_who_are_away_get_back_a_pawn_that_they_shared_but_not_one_that_was_given_away() {
    for is_shared in [false, true] {
        let mut stage = Stage::limited(|limits| {
            (limits.idle_time, limits.grace_time) = (Duration::from_secs(2), Duration::from_secs(600));
        });
        let [(ada, adas_relay), (bo, bos_relay)] = ["Ada", "Bo"].map(|name| {
            let relay = Relay::to(stage.listener.address());
            (stage.join_with(&stage.target_via(relay.address), Credential::Name(name.into())), relay)
        });
        let (players, viewers) =
            ([ada, bo].map(|it| stage.player_id(it)), [ada, bo].map(|it| stage.viewer(it)));
        let pawn = stage.pawns[&players[0]];
        let give =
            |stage: &mut Stage| stage.server.viewer_mut(viewers[1]).unwrap().set_pawn(Some(pawn)).unwrap();
        if is_shared {
            give(&mut stage);
        }
        drop(adas_relay);
        stage.until(|stage| stage.server.viewer(viewers[0]).is_err());
        give(&mut stage);
        drop(bos_relay);
        stage.until(|stage| stage.server.viewer(viewers[1]).is_err());

        let resumed = [("Ada", players[0]), ("Bo", players[1])].map(|(name, player)| {
            stage.dial(&stage.target(), Credential::Name(name.into()));
            let viewer = stage.until_some(|stage| stage.listener.session(player).map(|it| it.viewer()));
            stage.server.viewer(viewer).unwrap().pawn()
        });
        assert_eq!(resumed, [is_shared.then_some(pawn), Some(pawn)]);
    }
}
