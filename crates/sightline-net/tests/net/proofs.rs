//! A gateway parks join tokens and unknown tickets until its mesh has ruled on them.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use sightline::{PROTOCOL_VERSION, PlayerId};
use sightline_net::{CloseReason, PlayerEvent, Proof, Ruling};

use crate::gateways::{ADA, Mesh, holder};
use crate::raw::{Raw, framed};

/// A raw client that has shown a ticket to a gateway.
fn showing(ticket: &str) -> Raw {
    let mut raw = Raw::connect("sightline", |limits| limits.handshake_time = Duration::from_secs(2));
    assert_eq!(raw.rig.listener.receive_relayed(&mut raw.rig.server, HashSet::new()), []);
    raw.open(&framed(&[&PROTOCOL_VERSION.to_le_bytes()[..], &[2], ticket.as_bytes()].concat()));
    raw
}

#[test]
fn a_token_that_is_refused_at_any_gateway_leaves_its_player_undisturbed() {
    let mut mesh = Mesh::of(2, |_| {});
    let (first, second, token) = (mesh.target(0), mesh.target(1), mesh.token(ADA));
    mesh.dial(&first, token.clone());
    mesh.until_at(0);
    let digest = mesh.at(0).listener.ticket_digest(ADA);
    let thief = mesh.dial(&second, token);
    assert_eq!(mesh.until_closed(thief).to_string(), "it was used elsewhere (reused_token)");
    assert_eq!(mesh.at(1).events, []);

    mesh.rules = false;
    let late = mesh.dial(&first, mesh.token(ADA));
    let (proof, _) = mesh.until_proof(0, 2);
    mesh.at(0).listener.rule(proof, Ruling::Refused(CloseReason::ExpiredToken, String::new()));
    mesh.at(0).listener.rule(proof, Ruling::Unspent);
    assert_eq!(mesh.until_closed(late).reason, CloseReason::ExpiredToken);
    assert!(mesh.players[0].0.status().is_joined());
    assert_eq!((mesh.at(0).events.len(), mesh.at(0).listener.ticket_digest(ADA)), (1, digest));
}

#[test]
fn a_token_is_given_back_after_a_ruling_of_full() {
    let mut mesh = Mesh::of(1, |_| {});
    mesh.rules = false;
    let target = mesh.target(0);
    mesh.dial(&target, mesh.token(ADA));
    let (id, proof) = mesh.until_proof(0, 1);
    let Proof::Token { starts, expires, .. } = proof else { panic!("{proof:?}") };
    assert!((starts..expires).contains(&SystemTime::UNIX_EPOCH.elapsed().unwrap()));
    mesh.at(0).listener.rule(id, Ruling::Refused(CloseReason::Full, String::new()));
    mesh.rules = true;
    mesh.until_at(0);
    assert_eq!(mesh.at(0).proofs[1].1, proof);
}

#[test]
fn a_parked_token_has_room_kept_for_it_and_a_full_gateway_parks_nothing() {
    let mut mesh = Mesh::of(1, |limits| limits.max_players = 1);
    mesh.rules = false;
    let target = mesh.target(0).retry_time(Duration::ZERO);
    mesh.dial(&target, mesh.token(ADA));
    let (proof, _) = mesh.until_proof(0, 1);
    for _ in 0..2 {
        let other = mesh.dial(&target, mesh.token(PlayerId(8)));
        assert_eq!(mesh.until_closed(other).reason, CloseReason::Full);
        mesh.at(0).listener.rule(proof, Ruling::Unspent);
        mesh.until_at(0);
    }
    assert_eq!(mesh.at(0).proofs.len(), 1);
}

#[test]
fn a_client_that_moves_to_where_its_player_still_has_a_place_resumes_that() {
    let mut mesh = Mesh::of(2, |_| {});
    let (first, second) = (mesh.target(0).reconnects(false), mesh.target(1));
    mesh.join(&second, ADA);
    mesh.join(&first, ADA);
    let digest = mesh.at(0).listener.ticket_digest(ADA);
    mesh.rules = false;
    mesh.drain(0);
    mesh.until_closed(1);
    mesh.players[1].0.reconnect().unwrap();
    let (id, proof) = mesh.until_proof(1, 2);
    assert_eq!(Some(proof), digest.map(|digest| Proof::Ticket { player: ADA, digest }));
    mesh.at(1).listener.rule(id, Ruling::Holder { name: "Ada".into(), account: None });
    assert_eq!(mesh.until_closed(0).reason, CloseReason::Replaced);
    assert!(matches!(mesh.at(1).events.last(), Some(PlayerEvent::Resumed { player: ADA, .. })));
    assert_eq!(mesh.at(1).listener.ticket_digest(ADA), digest);
}

#[test]
fn a_ticket_that_names_no_player_is_refused_without_a_proof() {
    for ticket in ["", "7", "ada.secret", "99999999999999999999.secret", &format!("7.{}", "x".repeat(8000))] {
        let mut raw = showing(ticket);
        raw.assert_closes(CloseReason::ExpiredTicket.code().into(), "join anew");
        assert_eq!(raw.rig.listener.take_proofs(), []);
    }
}

#[test]
fn a_ticket_admits_nobody_if_it_is_ruled_wrong_or_as_a_token_or_too_late() {
    let wrong = Ruling::Refused(CloseReason::ExpiredTicket, "not that one".into());
    for (ruling, reason, phrase) in [
        (Some(wrong), CloseReason::ExpiredTicket, "not that one"),
        (Some(Ruling::Unspent), CloseReason::Refused, "another kind"),
        (None, CloseReason::HandshakeTimeout, "2s"),
    ] {
        let (mut raw, mut proofs) = (showing("7.guess"), Vec::new());
        raw.until(|raw| {
            proofs = raw.rig.listener.take_proofs();
            !proofs.is_empty()
        });
        let [(id, Proof::Ticket { player: ADA, .. })] = proofs[..] else { panic!("{proofs:?}") };
        ruling.into_iter().for_each(|ruling| raw.rig.listener.rule(id, ruling));
        raw.assert_closes(reason.code().into(), phrase);
        raw.rig.listener.rule(id, holder());
        raw.rig.step();
        assert_eq!((raw.rig.listener.take_proofs(), raw.rig.history()), (vec![], vec![]));
    }
}
