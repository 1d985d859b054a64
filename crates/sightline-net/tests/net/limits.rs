//! What a client may not do, and that only it pays for it.

use std::net::UdpSocket;
use std::time::Duration;

use sightline::{Channel, PROTOCOL_VERSION};
use sightline_net::{
    Admission, Certificate, CloseReason, Closed, Credential, Fleet, Limits, Listener, ListenerOptions,
    PlayerEvent,
};

use crate::raw::{Raw, framed, hello};
use crate::rig::{Player, Rig};

/// How a joined client ends that does this on every tick, beside one that behaves and plays on.
fn fate(rig: &mut Rig, mut misbehave: impl FnMut(&mut Fleet)) -> Closed {
    rig.spawn_walkers(20);
    let bystander = rig.join("Bo");
    let mut fleet = Fleet::new(&rig.target());
    fleet.connect(Credential::Name("Mal".into())).unwrap();
    let closed = rig.until_some(|_| {
        fleet.receive(|_, _, _| Ok(()));
        misbehave(&mut fleet);
        fleet.status(0).closed().cloned()
    });
    rig.walkers.clear();
    rig.until_converged(bystander);
    closed
}

/// The report of a client that has received nothing, with one empty input. A fleet would merge those without.
const REPORT: &[u8] = &[2, 0, 0, 0, 0, 1, 1, 0, 0, 0];

#[test]
fn garbage_on_either_channel_closes_that_connection() {
    for channel in [Channel::Reliable, Channel::Unreliable] {
        let mut rig = Rig::open();
        let closed = fate(&mut rig, |fleet| fleet.send(0, [(channel, &[0xff; 9][..])]));
        rig.assert_closed(&closed, CloseReason::Malformed, "senseless");
        assert_eq!(rig.history(), ["joining", "joining", "malformed", "left"]);
    }
}

#[test]
fn an_oversized_message_closes_that_connection() {
    let mut rig = Rig::limited(|limits| limits.max_message_size = 1000);
    let closed = fate(&mut rig, |fleet| fleet.send(0, [(Channel::Reliable, &[0; 1001][..])]));
    rig.assert_closed(&closed, CloseReason::Oversized, "1001 bytes, which is over the limit of 1000");
}

#[test]
fn a_flood_of_messages_closes_that_connection() {
    let mut rig = Rig::open();
    let closed = fate(&mut rig, |fleet| fleet.send(0, [(Channel::Unreliable, REPORT); 400]));
    rig.assert_closed(&closed, CloseReason::Flood, "500 messages a second");
}

#[test]
fn a_client_with_very_short_frames_is_no_flood() {
    let mut rig = Rig::limited(|limits| limits.messages_per_second = 150);
    let ada = rig.join("Ada");
    let viewer = rig.viewer(ada);
    let player = &mut rig.players[ada];
    player.client.send_input_bytes(b"jump").unwrap();
    for _ in 0..1000 {
        player.connection.receive(Duration::ZERO, &mut player.client);
        player.connection.send(&mut player.client);
        std::thread::sleep(Duration::from_micros(500));
    }
    player.client.send_input_bytes(b"duck").unwrap();
    let mut inputs = 0;
    rig.until(|rig| {
        assert_eq!(rig.history(), ["joining"]);
        inputs += usize::from(rig.server.viewer_mut(viewer).unwrap().next_input().is_some());
        inputs == 2
    });
}

#[test]
fn a_flood_of_bytes_closes_that_connection() {
    let mut rig = Rig::limited(|limits| (limits.bytes_per_second, limits.max_message_size) = (1000, 1000));
    let mut client = sightline::Client::new();
    let closed = fate(&mut rig, |fleet| {
        client.send_message_bytes(&[0; 900]).unwrap();
        fleet.send(0, client.flush());
    });
    rig.assert_closed(&closed, CloseReason::Flood, "1000 bytes a second");
}

#[test]
fn a_client_that_acknowledges_nothing_is_thinned_and_then_dropped() {
    let mut rig = Rig::limited(|limits| limits.max_stall = Duration::from_secs(3));
    rig.spawn_walkers(100);
    let bystander = rig.join("Bo");
    let mut fleet = Fleet::new(&rig.target());
    fleet.connect(Credential::Name("Sloth".into())).unwrap();
    let mut thinned = false;
    let closed = rig.until_some(|rig| {
        fleet.receive(|_, _, _| Ok(()));
        fleet.send(0, []);
        let sloth = rig.listener.sessions().find(|session| session.name() == "Sloth");
        thinned |=
            sloth.is_some_and(|sloth| rig.server.viewer(sloth.viewer()).unwrap().byte_budget() == 1000);
        fleet.status(0).closed().cloned()
    });
    rig.assert_closed(&closed, CloseReason::TooSlow, "3s");
    assert!(thinned);
    rig.walkers.clear();
    rig.until_converged(bystander);
}

#[test]
fn a_client_that_stops_reading_its_stream_is_dropped_at_the_backlog_limit() {
    let mut raw = Raw::connect("sightline", |limits| limits.max_backlog = 100_000);
    raw.open(&hello("Sloth"));
    let mut sent = 0;
    raw.until(|raw| {
        if let Some(viewer) = raw.rig.listener.sessions().next().map(|session| session.viewer()) {
            raw.rig
                .server
                .viewer_mut(viewer)
                .unwrap()
                .emit_bytes(100, Channel::Reliable, &[0; 10_000])
                .unwrap();
            sent += 10_000;
        }
        raw.rig.events.len() > 1
    });
    raw.assert_closes(16, "limit of 100000 bytes");
    assert!(sent > 100_000);
}

#[test]
fn a_client_gives_up_on_a_server_that_takes_none_of_its_messages() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let Player { connection, client, .. } = &mut rig.players[ada];
    (0..1100).for_each(|_| client.send_message_bytes(&[0; 16 << 10]).unwrap());
    connection.send(client);
    connection.receive(Duration::ZERO, client);
    assert!(connection.status().closed().unwrap().message.contains("over 16 MiB"));
}

#[test]
fn a_senseless_hello_is_refused() {
    let version = &PROTOCOL_VERSION.to_le_bytes()[..];
    for (bytes, code, phrase) in [
        (framed(b""), 13, "truncated"),
        (framed(&[version, &[9]].concat()), 13, "unknown kind"),
        (framed(&[version, &[0, 0xff]].concat()), 13, "UTF-8"),
        ([hello("Ada"), framed(b"eager")].concat(), 13, "before the acceptance"),
        (b"GET / HTTP/1.1\r\n".to_vec(), 14, "limit of 8192"),
    ] {
        let mut raw = Raw::connect("sightline", |_| {});
        raw.open(&bytes);
        raw.assert_closes(code, phrase);
        raw.rig.until(|rig| rig.pawns.is_empty());
    }
}

#[test]
fn a_second_stream_is_refused() {
    let mut raw = Raw::connect("sightline", |_| {});
    raw.open(&hello("Ada")[..3]);
    raw.open(b"more");
    raw.assert_closes(13, "only one stream");
}

#[test]
fn a_connection_that_never_says_hello_times_out() {
    let mut raw = Raw::connect("sightline", |limits| limits.handshake_time = Duration::from_secs(2));
    raw.assert_closes(12, "limit of 2s");
}

#[test]
fn connections_that_have_not_joined_are_limited() {
    let mut raw = Raw::connect("sightline", |limits| limits.max_handshakes = 1);
    let closed = raw.rig.refusal(Credential::Name("Ada".into()));
    raw.rig.assert_closed(&closed, CloseReason::Full, "no more connections");
}

#[test]
fn one_address_cannot_take_every_handshake_and_gets_its_permits_back() {
    let mut rig = Rig::limited(|limits| (limits.max_handshakes, limits.max_handshakes_per_address) = (4, 1));
    let ask = |rig: &mut Rig, number: usize| {
        let asked = rig.events.len();
        rig.dial(&rig.target(), Credential::Name(number.to_string()));
        rig.until(|rig| rig.events.len() > asked);
    };
    // The first two come before the listener asks for proof.
    rig.welcoming = false;
    (0..3).for_each(|number| ask(&mut rig, number));
    let closed = rig.refusal(Credential::Name("3".into()));
    rig.assert_closed(&closed, CloseReason::Full, "no more connections");

    let PlayerEvent::Joining { player, .. } = rig.events[2] else { panic!() };
    rig.listener.accept(&mut rig.server, player, None).unwrap();
    rig.until(|rig| rig.players[2].connection.status().is_joined());
    ask(&mut rig, 4);
}

#[test]
fn a_full_server_turns_newcomers_away_but_not_its_own_players() {
    let mut rig = Rig::limited(|limits| limits.max_players = 1);
    rig.join("Ada");
    let closed = rig.refusal(Credential::Name("Bo".into()));
    rig.assert_closed(&closed, CloseReason::Full, "limit of 1 players");
    rig.join("Ada");
}

#[test]
fn packets_that_are_not_quic_disturb_nobody() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let (socket, mut random) = (UdpSocket::bind("127.0.0.1:0").unwrap(), fastrand::Rng::with_seed(1));
    for size in 0..1400 {
        let packet: Vec<_> = (0..size).map(|_| random.u8(..)).collect();
        socket.send_to(&packet, rig.listener.address()).unwrap();
    }
    rig.join("Bo");
    rig.until_converged(ada);
}

#[test]
fn a_listener_is_on_loopback_and_a_port_in_use_is_a_clear_error() {
    let rig = Rig::open();
    let address = rig.listener.address();
    let options = ListenerOptions::new(Certificate::generate().unwrap(), Admission::open()).address(address);
    assert!(address.ip().is_loopback());
    assert!(
        Listener::bind(options).unwrap_err().to_string().starts_with(&format!("{address} is already in use"))
    );
}

#[test]
fn a_limit_of_zero_is_refused_by_name() {
    let mut limits = Limits::default();
    limits.messages_per_second = 0;
    let options = ListenerOptions::new(Certificate::generate().unwrap(), Admission::open()).limits(limits);
    assert!(Listener::bind(options).unwrap_err().to_string().contains("\"messages_per_second\" is 0"));
}
