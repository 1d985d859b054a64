//! What QUIC may do under a connection: move it, shrink its packets, time it out, or make it prove its address.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use sightline::{Channel, Client};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::raw::{Raw, hello, socket};
use crate::relay::{Conditions, Relay};
use crate::rig::{Rig, TIMEOUT};

#[test]
fn a_client_that_moves_to_another_address_stays_and_is_known_by_it() {
    let mut raw = Raw::connect("sightline", |_| {});
    raw.rig.spawn_walkers(5);
    raw.open(&hello("Ada"));
    raw.until(|raw| raw.quic.datagrams().recv().is_some());

    raw.socket = socket();
    raw.quic.local_address_changed();
    let address = raw.socket.local_addr().unwrap();
    raw.until(|raw| raw.rig.listener.sessions().all(|session| session.address() == address));
    while raw.quic.datagrams().recv().is_some() {}
    raw.until(|raw| raw.quic.datagrams().recv().is_some());
    assert_eq!(raw.rig.history(), ["joining"]);
}

#[test]
fn datagrams_follow_the_path_down_and_never_outgrow_the_games_own_size() {
    let mut rig = Rig::open();
    let relay = Relay::to(rig.listener.address());
    let ada = rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()));
    let viewer = rig.viewer(ada);
    let size = |rig: &Rig| rig.server.viewer(viewer).unwrap().max_datagram_size();

    rig.server.viewer_mut(viewer).unwrap().set_max_datagram_size(9000).unwrap();
    rig.until(|rig| (1300..1500).contains(&size(rig)));

    // Each burst of large packets that is lost between small ones that arrive is a sign of a black hole.
    relay.set(Conditions { mtu: Some(1200), ..Conditions::default() });
    rig.until(|rig| {
        if rig.ticks.is_multiple_of(8) {
            let mut viewer = rig.server.viewer_mut(viewer).unwrap();
            viewer.emit_bytes(100, Channel::Unreliable, &[0; 1250]).unwrap();
        }
        size(rig) < 1200
    });

    rig.server.viewer_mut(viewer).unwrap().set_max_datagram_size(600).unwrap();
    rig.spawn_walkers(150);
    (0..20).for_each(|_| rig.step());
    rig.walkers.clear();
    rig.until_converged(ada);
    assert_eq!(size(&rig), 600);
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
    raw.until(|raw| raw.rig.ticks > 30);
    let pings = raw.quic.stats().frame_rx.ping;
    raw.until(|raw| raw.quic.stats().frame_rx.ping > pings);
}

#[test]
fn a_silent_link_is_lost_at_both_ends_after_the_idle_time() {
    let mut rig = Rig::limited(|limits| limits.idle_time = Duration::from_secs(3));
    let relay = Relay::to(rig.listener.address());
    let ada = rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()));
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    let closed = rig.until_closed(ada);
    rig.until(|rig| rig.history() == ["joining", "lost"]);
    rig.assert_closed(&closed, CloseReason::Lost, "stopped answering");
}

#[test]
fn what_a_client_could_not_send_during_an_outage_does_not_arrive_as_a_flood() {
    let mut rig = Rig::open();
    let relay = Relay::to(rig.listener.address());
    let (mut fleet, mut client) = (Fleet::new(&rig.target_via(relay.address)), Client::new());
    fleet.connect(Credential::Name("Ada".into())).unwrap();
    let mut play = |frames, input: u8| {
        fleet.receive(|_, channel, bytes| client.receive(Duration::ZERO, channel, bytes));
        client.send_input_bytes(&[input]).unwrap();
        (0..frames).for_each(|_| fleet.send(0, client.flush()));
        assert_eq!(fleet.status(0).closed(), None);
        client.pawn().is_some()
    };
    rig.until(|_| play(1, 0));
    let viewer = rig.listener.sessions().next().unwrap().viewer();

    // As many reports as nine seconds make at 240 frames a second.
    relay.set(Conditions { loss: 1.0, ..Conditions::default() });
    play(9 * 240, 0);
    (0..3).for_each(|_| rig.step());
    relay.set(Conditions::default());
    let mut heard = 0;
    rig.until(|rig| {
        play(1, 1);
        while let Some(input) = rig.server.viewer_mut(viewer).unwrap().next_input() {
            heard += input.bytes()[0];
        }
        heard > 30
    });
    assert_eq!(rig.history(), ["joining"]);
}

#[test]
fn a_client_that_is_proving_its_address_survives_a_new_certificate() {
    let mut raw = Raw::dial("sightline", |limits| limits.max_handshakes = 1, |_| {});
    raw.exchange();
    raw.rig.until(|_| raw.socket.peek(&mut [0; 2048]).is_ok());
    raw.rig.listener.set_certificate(&raw.certificate).unwrap();
    raw.rig.step();
    raw.open_once_connected(&hello("Ada"));
    raw.until(|raw| raw.rig.pawns.len() == 1);
}

#[test]
fn no_two_clients_are_given_one_connection_id_to_prove_their_addresses_with() {
    /// Enough for eight clashes among ids of 24 bits.
    const CHALLENGES: usize = 1 << 14;
    let mut raw = Raw::dial("sightline", |limits| limits.max_handshakes = 1, |_| {});
    let (mut knock, mut challenge, mut ids) = (Vec::new(), [0; 2048], HashSet::new());
    let listener = raw.quic.poll_transmit(Instant::now(), 1, &mut knock).unwrap().destination;
    raw.socket.set_nonblocking(false).unwrap();
    raw.socket.set_read_timeout(Some(TIMEOUT)).unwrap();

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
