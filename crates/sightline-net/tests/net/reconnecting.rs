//! What a client does by itself to get in, and to get back in.

use std::net::{Ipv6Addr, UdpSocket};
use std::time::Duration;

use sightline::PlayerId;
use sightline_net::{
    Admission, Certificate, Claims, CloseReason, Credential, Fleet, Limits, ListenerOptions, SigningKey,
    Status, Target, Trust,
};

use crate::relay::{Conditions, Relay};
use crate::rig::{Rig, TIMEOUT};

fn named(name: &str) -> Credential {
    Credential::Name(name.into())
}

fn until_failure(rig: &mut Rig, index: usize) -> CloseReason {
    let reason = rig.until_some(|rig| Some(rig.players[index].connection.last_failure()?.reason));
    assert_eq!(rig.players[index].connection.status(), &Status::Connecting);
    reason
}

#[test]
fn a_lost_connection_gets_its_pawn_back_by_itself_once_its_link_works_again() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(2));
    let relay = Relay::to(rig.listener.address());
    let ada = rig.join_with(&rig.target_via(relay.address).reconnects(true), named("Ada"));
    let pawn = rig.players[ada].client.pawn().unwrap().net_id();

    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    assert_eq!(until_failure(&mut rig, ada), CloseReason::Lost);
    assert!(rig.players[ada].client.pawn().is_none());
    relay.set(Conditions::default());
    rig.until_playing(ada);
    assert_eq!(rig.players[ada].client.pawn().unwrap().net_id(), pawn);
    assert_eq!(rig.players[ada].connection.last_failure(), None);
}

#[test]
fn a_kicked_connection_stays_out() {
    let mut rig = Rig::open();
    let ada = rig.join_with(&rig.target().reconnects(true), named("Ada"));
    let player = rig.player_id(ada);
    rig.listener.kick(&mut rig.server, player, "bedtime");
    assert_eq!(rig.until_closed(ada).reason, CloseReason::Kicked);
}

#[test]
fn a_client_reconnects_from_a_fresh_socket() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let address = |rig: &Rig| rig.listener.session(rig.player_id(ada)).unwrap().address();
    let first = address(&rig);
    rig.players[ada].connection.reconnect().unwrap();
    rig.until_playing(ada);
    assert_ne!(address(&rig), first);
    rig.until(|_| UdpSocket::bind(first).is_ok());
}

#[test]
fn a_client_that_finds_the_server_full_gets_in_when_there_is_room_or_gives_up_in_time() {
    let mut rig = Rig::limited(|limits| limits.max_players = 1);
    let ada = rig.join("Ada");
    let hasty = rig.dial(&rig.target().retry_time(Duration::from_secs(1)), named("Cy"));
    assert_eq!(rig.until_closed(hasty).reason, CloseReason::Full);

    let bo = rig.dial(&rig.target(), named("Bo"));
    assert_eq!(until_failure(&mut rig, bo), CloseReason::Full);
    rig.players[ada].connection.close();
    rig.until_playing(bo);
}

#[test]
fn a_client_whose_token_was_spent_on_a_try_that_failed_is_told_why_that_failed() {
    let (key, mut limits) = (SigningKey::generate().unwrap(), Limits::default());
    limits.handshake_time = Duration::from_secs(2);
    let admission = Admission::tokens([key.verifying_key()]);
    let mut rig = Rig::new(ListenerOptions::new(Certificate::generate().unwrap(), admission).limits(limits));
    rig.welcoming = false;
    let token = key.issue(&Claims::new(PlayerId(7), "Ada")).unwrap();
    let ada = rig.dial(&rig.target(), Credential::Token(token));
    assert_eq!(rig.until_closed(ada).reason, CloseReason::HandshakeTimeout);
}

#[test]
fn a_storm_of_joins_ends_with_everyone_in() {
    let mut rig = Rig::limited(|limits| limits.max_handshakes = 16);
    let mut fleet = Fleet::new(&rig.target().retry_time(TIMEOUT));
    (0..60).for_each(|number| _ = fleet.connect(named(&number.to_string())).unwrap());
    rig.until(|_| {
        fleet.receive(|_, _, _| Ok(()));
        (0..fleet.len()).all(|index| fleet.status(index).is_joined())
    });
    assert_eq!(rig.history(), ["joining"; 60]);
}

#[test]
fn a_name_is_looked_up_by_the_connection_and_reaches_a_server_on_any_of_its_addresses() {
    for address in std::net::ToSocketAddrs::to_socket_addrs("localhost:0").unwrap() {
        if address.ip() == Ipv6Addr::LOCALHOST && UdpSocket::bind(address).is_err() {
            continue;
        }
        let options = ListenerOptions::new(Certificate::generate().unwrap(), Admission::open());
        let mut rig = Rig::new(options.address(address));
        let (port, trust) = (rig.listener.address().port(), Trust::pinned(rig.listener.certificate_hash()));
        let ada =
            rig.join_with(&Target::deferred(&format!("localhost:{port}"), &trust).unwrap(), named("Ada"));
        assert_eq!(rig.listener.session(rig.player_id(ada)).unwrap().address().ip(), address.ip());
    }
}
