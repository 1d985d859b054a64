//! Native clients over WebSocket.

use std::time::{Duration, Instant};

use sightline::{Change, Channel, PlayerId};
use sightline_net::{
    Admission, Certificate, Claims, CloseReason, Credential, Fleet, ListenerOptions, SigningKey, Target,
    TransportKind, Trust,
};

use crate::firewall::Firewall;
use crate::rig::{Player, Rig, TIMEOUT};

fn ada() -> Credential {
    Credential::Name("Ada".into())
}

fn websocket(rig: &Rig) -> Target {
    rig.target().transport(TransportKind::WebSocket)
}

fn join_through_firewall(rig: &mut Rig) -> (usize, Firewall) {
    let firewall = Firewall::to(rig.listener.address());
    (rig.join_with(&websocket(rig).websocket_port(firewall.address.port()), ada()), firewall)
}

/// How far the stalest walker that a player holds is from the truth, in ticks of its walk.
fn staleness(rig: &Rig, index: usize) -> f64 {
    let (world, client) = (rig.server.world(), &rig.players[index].client);
    let distance = |&walker| {
        let Some(replica) = client.replica(world.net_id(walker).unwrap()) else { return f64::INFINITY };
        let ([x, _, z], truth) = (replica.latest_pose().position, world.pose(walker).unwrap().position);
        (x - truth[0]).hypot(z - truth[2])
    };
    rig.walkers.iter().map(distance).fold(0.0, f64::max) / (30.0 / 200.0)
}

#[test]
fn a_client_prefers_quic_and_falls_back_by_itself_with_one_token_where_udp_is_blocked() {
    let key = SigningKey::generate().unwrap();
    let admission = Admission::tokens([key.verifying_key()]);
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission));
    let token = |id| Credential::Token(key.issue(&Claims::new(PlayerId(id), "Ada")).unwrap());
    let direct = rig.join_with(&rig.target().transport(None), token(1));
    assert_eq!(rig.players[direct].connection.transport(), Some(TransportKind::Quic));

    let (firewall, ticks) = (Firewall::to(rig.listener.address()), rig.ticks);
    let blocked = rig.join_with(&rig.target_via(firewall.address).transport(None), token(2));
    assert_eq!(rig.players[blocked].connection.transport(), Some(TransportKind::WebSocket));
    assert!(rig.ticks - ticks < 90, "it took {} ticks", rig.ticks - ticks);
    rig.until_converged(blocked);

    let spent = token(3);
    rig.join_with(&rig.target(), spent.clone());
    let late = rig.dial(&websocket(&rig), spent);
    assert_eq!(rig.until_closed(late).reason, CloseReason::ReusedToken);
}

#[test]
fn a_client_that_stalls_for_two_seconds_is_current_within_one_and_is_sent_no_backlog() {
    let mut rig = Rig::open();
    rig.spawn_walkers(150);
    let ada = rig.join_with(&websocket(&rig), ada());
    let poses_in = |rig: &mut Rig, ticks| {
        let before = rig.players[ada].client.poses_received();
        (0..ticks).for_each(|_| rig.step());
        rig.players[ada].client.poses_received() - before
    };
    rig.until(|rig| staleness(rig, ada) < 5.0);
    let in_a_second = poses_in(&mut rig, 30);

    rig.players[ada].frozen = true;
    poses_in(&mut rig, 60);
    rig.players[ada].frozen = false;
    let (stale, woke) = (poses_in(&mut rig, 1), rig.ticks);
    assert!(stale < in_a_second, "{stale} poses had waited, and a second has {in_a_second}");
    rig.until(|rig| staleness(rig, ada) < 5.0);
    assert!(rig.ticks - woke < 30, "it took {} ticks", rig.ticks - woke);
    let viewer = rig.viewer(ada);
    rig.until(|rig| rig.server.viewer(viewer).unwrap().byte_budget() == 0);
    assert!(rig.ticks - woke < 30, "its budget was back after {} ticks", rig.ticks - woke);
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn the_byte_budget_follows_a_websocket_down_and_up_again() {
    let mut rig = Rig::open();
    rig.spawn_walkers(190);
    let (ada, firewall) = join_through_firewall(&mut rig);
    let viewer = rig.viewer(ada);
    let budget = |rig: &Rig| rig.server.viewer(viewer).unwrap().byte_budget();
    firewall.set_capacity(Some(6000.0));
    rig.until(|rig| (2000..8000).contains(&budget(rig)));
    firewall.set_capacity(None);
    rig.until(|rig| budget(rig) == 0 && staleness(rig, ada) < 5.0);
}

#[test]
fn a_silent_websocket_is_lost_and_its_player_resumes_over_quic() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(2));
    let (_, firewall) = join_through_firewall(&mut rig);
    let resting = Instant::now();
    rig.until(|_| resting.elapsed() > Duration::from_secs(3));
    assert_eq!(rig.history(), ["joining"]);
    firewall.set_capacity(Some(0.0));
    rig.until(|rig| rig.history() == ["joining", "lost"]);
    firewall.set_capacity(None);
    let closed = rig.until_closed(0);
    rig.assert_closed(&closed, CloseReason::Lost, "stopped answering");
    rig.join("Ada");
    assert_eq!(rig.history(), ["joining", "lost", "resumed"]);
}

#[test]
fn what_a_websocket_client_sends_during_an_outage_does_not_arrive_as_a_flood() {
    let mut rig = Rig::limited(|limits| limits.messages_per_second = 40);
    let (ada, firewall) = join_through_firewall(&mut rig);
    firewall.set_capacity(Some(0.0));
    let Player { connection, client, .. } = &mut rig.players[ada];
    client.send_input_bytes(b"jump").unwrap();
    for _ in 0..150 {
        connection.send(client);
        std::thread::sleep(Duration::from_millis(9));
    }
    firewall.set_capacity(None);
    (0..10).for_each(|_| rig.step());
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn a_kick_comes_with_its_whole_message_after_events_that_fill_several_windows() {
    let mut rig = Rig::open();
    let ada = rig.join_with(&websocket(&rig), ada());
    let (player, viewer, words) = (rig.player_id(ada), rig.viewer(ada), "no ".repeat(170));
    let mut viewer = rig.server.viewer_mut(viewer).unwrap();
    (0..110).for_each(|_| viewer.emit_bytes(100, Channel::Reliable, &[7; 10_000]).unwrap());
    rig.listener.kick(&mut rig.server, player, &words);
    let mut events = 0;
    let closed = rig.until_some(|rig| {
        let Player { connection, client, .. } = &mut rig.players[ada];
        events += client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count();
        connection.status().closed().cloned()
    });
    rig.assert_closed(&closed, CloseReason::Kicked, &words);
    assert_eq!(events, 110);
}

#[test]
fn the_game_reads_every_message_before_a_websockets_goodbye() {
    let mut rig = Rig::open();
    let ada = rig.join_with(&websocket(&rig), ada());
    let (viewer, Player { connection, client, .. }) = (rig.viewer(ada), &mut rig.players[ada]);
    (0..10).for_each(|_| client.send_message_bytes(&[7; 10_000]).unwrap());
    connection.send(client);
    rig.players.clear();
    let mut read = 0;
    rig.until(|rig| {
        let Ok(mut viewer) = rig.server.viewer_mut(viewer) else { return true };
        read += std::iter::from_fn(|| viewer.next_message().map(drop)).count();
        false
    });
    assert_eq!((read, rig.history()), (10, vec!["joining", "goodbye", "left"]));
}

#[test]
fn a_websocket_client_verifies_its_server_and_learns_when_that_takes_no_websockets() {
    let mut rig = Rig::open();
    let stranger = Trust::pinned(Certificate::generate().unwrap().hash());
    let target = Target::new(&rig.listener.address().to_string(), &stranger).unwrap();
    let index = rig.dial(&target.transport(TransportKind::WebSocket), ada());
    let closed = rig.until_closed(index);
    assert!(closed.reason == CloseReason::Tls && closed.message.contains("not the pinned one"), "{closed}");

    let mut rig =
        Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), Admission::open()).websocket(None));
    assert_eq!(rig.listener.websocket_address(), None);
    let index = rig.dial(&websocket(&rig).retry_time(Duration::ZERO), ada());
    assert_eq!(rig.until_closed(index).reason, CloseReason::HandshakeTimeout);
}

#[test]
fn a_storm_of_websockets_is_limited_by_address_and_ends_with_everyone_in() {
    let mut rig = Rig::limited(|limits| limits.max_handshakes_per_address = 16);
    let mut fleet = Fleet::new(&websocket(&rig).retry_time(TIMEOUT));
    (0..60).for_each(|number| _ = fleet.connect(Credential::Name(number.to_string())).unwrap());
    let mut was_full = false;
    rig.until(|_| {
        fleet.receive(|_, _, _| Ok(()));
        was_full |=
            (0..60).filter_map(|index| fleet.last_failure(index)).any(|it| it.reason == CloseReason::Full);
        (0..60).all(|index| fleet.status(index).is_joined())
    });
    assert!(was_full);
}
