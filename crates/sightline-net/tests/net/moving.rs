//! Clients move to another gateway by themselves.

use std::time::Duration;

use sightline::{Channel, PlayerId};
use sightline_net::{
    Alternate, Certificate, CloseReason, Fleet, Listener, PlayerEvent, Ruling, Target, TransportKind, Trust,
};

use crate::gateways::{ADA, Gateway, Mesh};
use crate::raw::localhost_pem;
use crate::relay::{Conditions, Relay};
use crate::rig::{Rig, options};

fn with_ada(count: usize) -> Mesh {
    let mut mesh = Mesh::of(count, |_| {});
    let target = mesh.target(0);
    mesh.join(&target, ADA);
    mesh
}

fn emit(Gateway { server, listener, .. }: &mut Gateway) {
    let mut viewer = server.viewer_mut(listener.session(ADA).unwrap().viewer()).unwrap();
    viewer.emit_bytes(100, Channel::Reliable, &[0; 5000]).unwrap();
}

#[test]
fn a_drain_delivers_the_last_events_and_moves_a_client_with_its_ticket_over_either_transport() {
    for transport in [TransportKind::Quic, TransportKind::WebSocket] {
        let mut mesh = Mesh::of(2, |_| {});
        let target = mesh.target(0).transport(transport);
        mesh.join(&target, ADA);
        let digest = mesh.at(0).listener.ticket_digest(ADA);
        let first = mesh.at(0);
        (0..10).for_each(|_| emit(first));
        first.listener.tick(&mut first.server, Duration::from_secs(60));
        mesh.drain(0);

        mesh.until_at(1);
        assert_eq!((mesh.heard, mesh.players[0].0.transport()), (10, Some(transport)));
        assert_eq!(mesh.at(1).listener.ticket_digest(ADA), digest);
        let [PlayerEvent::Joining { player: ADA, name, account, .. }] = &mesh.at(1).events[..] else {
            panic!()
        };
        assert_eq!((name.as_str(), account.as_ref().unwrap().subject()), ("Ada", "ada@example"));
    }
}

#[test]
fn a_client_leaves_a_dead_gateway_in_one_race_and_later_resumes_at_the_only_one_left() {
    let mut mesh = Mesh::of(2, |limits| limits.idle_time = Duration::from_secs(2));
    let relay = Relay::to(mesh.at(0).listener.address());
    let target = mesh.target_via(0, relay.address).retry_time(Duration::ZERO);
    mesh.name(1, &[]);
    mesh.join(&target, ADA);
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    mesh.until_at(1);

    mesh.players[0].0.reconnect().unwrap();
    mesh.until(|mesh| matches!(mesh.at(1).events.last(), Some(PlayerEvent::Resumed { .. })));
    assert_eq!(mesh.at(1).proofs.len(), 1);
}

#[test]
fn a_changed_list_reaches_a_client_that_is_playing_and_unusable_entries_are_left_out() {
    let mut mesh = with_ada(3);
    mesh.name(0, &[1]);
    mesh.step();
    let too_long = format!("{}com:44444", "abcdefghi.".repeat(25));
    let unusable =
        ["", "no port", "0.0.0.0:1", &too_long].map(|it| Alternate { address: it.into(), pin: None });
    let alternates = [&unusable[..], &[mesh.alternate(2)]].concat();
    mesh.at(0).listener.set_alternates(alternates);
    mesh.drain(0);
    mesh.until_at(2);
    assert_eq!(mesh.at(1).proofs, []);
}

#[test]
fn a_gateway_that_is_full_or_has_another_certificate_does_not_end_the_race() {
    let mut mesh = Mesh::of(4, |limits| limits.max_players = 1);
    let (crowded, target) = (mesh.target(1), mesh.target(0).retry_time(Duration::ZERO));
    // The next client to be told starts with the second, and so comes to the good one last.
    mesh.name(0, &[3, 1, 2]);
    mesh.join(&target, ADA);
    mesh.join(&crowded, PlayerId(8));
    mesh.at(2).listener.set_certificate(&Certificate::generate().unwrap()).unwrap();
    mesh.drain(0);
    mesh.until_at(3);
    assert!(mesh.at(1).listener.metrics().closes(CloseReason::Full) > 0);
    assert_eq!((mesh.at(1).proofs.len(), mesh.at(2).proofs.len()), (1, 0));
}

#[test]
fn a_client_that_every_gateway_has_turned_away_tries_them_again() {
    let mut mesh = with_ada(2);
    mesh.rules = false;
    mesh.drain(0);
    let (proof, _) = mesh.until_proof(1, 1);
    mesh.at(1).listener.rule(proof, Ruling::Refused(CloseReason::Full, "no worker answers".into()));
    mesh.rules = true;
    mesh.until(|mesh| mesh.players[0].0.last_failure().is_some_and(|it| it.reason == CloseReason::Full));
    mesh.until_at(1);
}

#[test]
fn an_alternate_without_a_pin_is_verified_by_the_targets_authority_under_its_own_name() {
    let (mut mesh, (chain, key)) = (Mesh::of(3, |_| {}), localhost_pem());
    let certificate = Certificate::from_pem(&chain, &key).unwrap();
    let [own, misnamed, named] = [(0, "localhost"), (1, "127.0.0.1"), (2, "localhost")].map(|(at, host)| {
        let listener = &mut mesh.at(at).listener;
        listener.set_certificate(&certificate).unwrap();
        listener.as_alternate(Some(&format!("{host}:{}", listener.address().port()))).unwrap()
    });
    assert_eq!(named.pin, None);
    mesh.at(0).listener.set_alternates(vec![named, misnamed]);
    mesh.join(&Target::new(&own.address, &Trust::from_pem(&chain).unwrap()).unwrap(), ADA);
    mesh.drain(0);
    mesh.until_at(2);
    assert_eq!(mesh.at(1).proofs, []);
}

#[test]
fn a_fleet_reports_a_drain_and_its_clients_spread_over_the_alternates() {
    let mut mesh = Mesh::of(5, |_| {});
    let mut fleet = Fleet::new(&mesh.target(0));
    (0..12).for_each(|player| _ = fleet.connect(mesh.token(PlayerId(player))).unwrap());
    let until_all = |mesh: &mut Mesh, fleet: &mut Fleet, reason: Option<CloseReason>| {
        mesh.until(|_| {
            fleet.receive(|_, _, _| Ok(()));
            let mut statuses = (0..12).map(|index| fleet.status(index));
            statuses.all(|it| {
                it.closed().map_or(it.is_joined() && reason.is_none(), |it| Some(it.reason) == reason)
            })
        })
    };
    until_all(&mut mesh, &mut fleet, None);
    mesh.drain(0);
    until_all(&mut mesh, &mut fleet, Some(CloseReason::Reconnect));
    (0..12).for_each(|index| fleet.reconnect(index).unwrap());
    until_all(&mut mesh, &mut fleet, None);
    assert!((1..5).all(|at| mesh.at(at).listener.sessions().len() > 0));
}

#[test]
fn a_client_that_is_kicked_or_replaced_tries_no_alternate() {
    let ways: [fn(&mut Gateway) -> bool; 2] = [
        |it| it.listener.kick(&mut it.server, ADA, ""),
        |it| it.listener.close_as_replaced(&mut it.server, ADA),
    ];
    for put_out in ways {
        let mut mesh = Mesh::of(2, |limits| limits.max_players = 1);
        let target = mesh.target(0).retry_time(Duration::ZERO);
        mesh.join(&target, ADA);
        assert!(put_out(mesh.at(0)));
        assert!(!mesh.until_closed(0).reason.is_resumable());
        mesh.join(&target, PlayerId(8));
        mesh.players[0].0.reconnect().unwrap();
        assert_eq!(mesh.until_closed(0).reason, CloseReason::Full);
        assert_eq!(mesh.at(1).proofs, []);
    }
}

#[test]
fn a_client_that_is_asked_to_reconnect_first_gets_its_events_and_then_resumes() {
    let mut mesh = with_ada(1);
    let gateway = mesh.at(0);
    emit(gateway);
    assert!(gateway.listener.ask_to_reconnect(&mut gateway.server, ADA, "start over"));
    assert!(!gateway.listener.ask_to_reconnect(&mut gateway.server, ADA, "again"));
    mesh.until(|mesh| mesh.at(0).events.len() == 3);
    let [_, PlayerEvent::Disconnected { closed, .. }, PlayerEvent::Resumed { .. }] = &mesh.at(0).events[..]
    else {
        panic!()
    };
    assert_eq!((closed.reason, closed.message.as_str()), (CloseReason::Reconnect, "start over"));
    assert_eq!((mesh.heard, mesh.at(0).proofs.len()), (1, 1));
}

#[test]
fn a_player_keeps_its_pawn_through_a_request_to_reconnect_unless_it_is_kicked_meanwhile() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let (player, pawn) = (rig.player_id(ada), rig.players[ada].client.pawn().unwrap().net_id());
    assert!(rig.listener.ask_to_reconnect(&mut rig.server, player, ""));
    assert_eq!(rig.until_closed(ada).reason, CloseReason::Reconnect);
    rig.players[ada].connection.reconnect().unwrap();
    rig.until_playing(ada);
    assert_eq!(rig.players[ada].client.pawn().unwrap().net_id(), pawn);

    let viewer = rig.viewer(ada);
    rig.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, b"wait").unwrap();
    assert!(rig.listener.ask_to_reconnect(&mut rig.server, player, ""));
    assert!(rig.listener.kick(&mut rig.server, player, ""));
    assert_eq!(rig.until_closed(ada).reason, CloseReason::Kicked);
    rig.until(|rig| rig.history() == ["joining", "reconnect", "resumed", "kicked", "left"]);
}

#[test]
fn a_listener_on_every_address_has_to_be_told_its_own() {
    let listener = Listener::bind(options().address(([0, 0, 0, 0], 0))).unwrap();
    assert_eq!(listener.as_alternate(None), None);
    let (address, pin) = ("play.example:4433".to_owned(), Some(listener.certificate_hash()));
    assert_eq!(listener.as_alternate(Some(&address)), Some(Alternate { address, pin }));
}
