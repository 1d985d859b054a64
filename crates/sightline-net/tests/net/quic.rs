//! What QUIC may do under a connection: move it, shrink its packets, time it out, or make it prove its address.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use sightline::{Channel, Client};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::raw::{Raw, hello, socket};
use crate::relay::{Conditions, Relay};
use crate::stage::{PATIENCE, Stage};

#[test]
fn a_client_that_moves_to_another_address_stays_and_is_known_by_it() {
    let mut raw = Raw::connect("sightline", |_| {});
    raw.stage.spawn_walkers(5);
    raw.open(&hello("Ada"));
    raw.until(|raw| raw.quic.datagrams().recv().is_some());

    raw.socket = socket();
    raw.quic.local_address_changed();
    let address = raw.socket.local_addr().unwrap();
    raw.until(|raw| raw.stage.listener.sessions().all(|session| session.address() == address));
    while raw.quic.datagrams().recv().is_some() {}
    raw.until(|raw| raw.quic.datagrams().recv().is_some());
    assert_eq!(raw.stage.story(), ["joining"]);
}

#[test]
fn datagrams_follow_the_path_down_and_never_outgrow_the_games_own_size() {
    let mut stage = Stage::open();
    let relay = Relay::to(stage.listener.address());
    let ada = stage.join_with(&stage.target_via(relay.address), Credential::Name("Ada".into()));
    let viewer = stage.viewer(ada);
    let size = |stage: &Stage| stage.server.viewer(viewer).unwrap().max_datagram_size();

    stage.server.viewer_mut(viewer).unwrap().set_max_datagram_size(9000).unwrap();
    stage.until(|stage| (1300..1500).contains(&size(stage)));

    // Each burst of large packets that is lost between small ones that arrive is a sign of a black hole.
    relay.set(Conditions { mtu: Some(1200), ..Conditions::default() });
    stage.until(|stage| {
        if stage.ticks.is_multiple_of(8) {
            let mut viewer = stage.server.viewer_mut(viewer).unwrap();
            viewer.emit_bytes(100, Channel::Unreliable, &[0; 1250]).unwrap();
        }
        size(stage) < 1200
    });

    stage.server.viewer_mut(viewer).unwrap().set_max_datagram_size(600).unwrap();
    stage.spawn_walkers(150);
    (0..20).for_each(|_| stage.step());
    stage.walkers.clear();
    stage.until_converged(ada);
    assert_eq!(size(&stage), 600);
}

#[test]
fn a_client_whose_datagrams_are_too_small_to_play_with_is_told_so() {
    let mut raw = Raw::dial("sightline", |_| {}, |own| _ = own.datagram_receive_buffer_size(Some(300)));
    raw.open_once_connected(&hello("Ada"));
    raw.assert_closes(13, "datagrams of over 512 bytes");
}

#[test]
fn a_quiet_client_is_kept_alive_however_long_the_servers_own_idle_time() {
    let hour = Duration::from_hours(1);
    let mut raw =
        Raw::connect("sightline", |limits| (limits.idle_time, limits.handshake_time) = (hour, hour));
    // The search for the path's packet size pings too, but only at the start.
    raw.until(|raw| raw.stage.ticks > 30);
    let pings = raw.quic.stats().frame_rx.ping;
    raw.until(|raw| raw.quic.stats().frame_rx.ping > pings);
}

#[test]
fn a_silent_link_is_lost_at_both_ends_after_the_idle_time() {
    let mut stage = Stage::limited(|limits| limits.idle_time = Duration::from_secs(3));
    let relay = Relay::to(stage.listener.address());
    let ada = stage.join_with(&stage.target_via(relay.address), Credential::Name("Ada".into()));
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    let closed = stage.until_closed(ada);
    stage.until(|stage| stage.story() == ["joining", "lost"]);
    stage.assert_closed(&closed, CloseReason::Lost, "stopped answering");
}

#[test]
fn what_a_client_could_not_send_during_an_outage_does_not_arrive_as_a_flood() {
    let mut stage = Stage::open();
    let relay = Relay::to(stage.listener.address());
    let (mut fleet, mut client) = (Fleet::new(&stage.target_via(relay.address)), Client::new());
    fleet.connect(Credential::Name("Ada".into())).unwrap();
    let mut play = |frames, input: u8| {
        fleet.receive(|_, channel, bytes| client.receive(Duration::ZERO, channel, bytes));
        client.send_input_bytes(&[input]).unwrap();
        (0..frames).for_each(|_| fleet.send(0, client.flush()));
        assert_eq!(fleet.status(0).closed(), None);
        client.pawn().is_some()
    };
    stage.until(|_| play(1, 0));
    let viewer = stage.listener.sessions().next().unwrap().viewer();

    // As many reports as nine seconds make at 240 frames a second.
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    play(9 * 240, 0);
    (0..3).for_each(|_| stage.step());
    relay.set(Conditions::default());
    let mut heard = 0;
    stage.until(|stage| {
        play(1, 1);
        while let Some(input) = stage.server.viewer_mut(viewer).unwrap().next_input() {
            heard += input.bytes()[0];
        }
        heard > 30
    });
    assert_eq!(stage.story(), ["joining"]);
}

#[test]
fn a_client_that_is_proving_its_address_survives_a_new_certificate() {
    let mut raw = Raw::dial("sightline", |limits| limits.max_handshakes = 1, |_| {});
    raw.exchange();
    raw.stage.until(|_| raw.socket.peek(&mut [0; 2048]).is_ok());
    raw.stage.listener.set_certificate(&raw.certificate).unwrap();
    raw.stage.step();
    raw.open_once_connected(&hello("Ada"));
    raw.until(|raw| raw.stage.pawns.len() == 1);
}

#[test]
fn no_two_clients_are_given_one_connection_id_to_prove_their_addresses_with() {
    /// Enough for eight clashes among ids of 24 bits.
    const CHALLENGES: usize = 1 << 14;
    let mut raw = Raw::dial("sightline", |limits| limits.max_handshakes = 1, |_| {});
    let (mut knock, mut challenge, mut ids) = (Vec::new(), [0; 2048], HashSet::new());
    let listener = raw.quic.poll_transmit(Instant::now(), 1, &mut knock).unwrap().destination;
    raw.socket.set_nonblocking(false).unwrap();
    raw.socket.set_read_timeout(Some(PATIENCE)).unwrap();

    for _ in 0..CHALLENGES {
        raw.socket.send_to(&knock, listener).unwrap();
        while let Err(error) = raw.socket.recv(&mut challenge) {
            assert_eq!(error.kind(), ErrorKind::Interrupted);
        }
        // After the flags and the version come the client's id and the new one, each after its length.
        let (&length, new) = challenge[6 + usize::from(challenge[5])..].split_first().unwrap();
        ids.insert(new[..length.into()].to_vec());
    }
    assert_eq!(ids.len(), CHALLENGES);
}
