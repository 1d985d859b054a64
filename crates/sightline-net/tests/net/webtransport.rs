//! The same port, spoken to as a browser does.

use std::time::Duration;

use quinn_proto::StreamId;
use sightline::{Channel, Client, To};
use web_transport_proto::{Capsule, ConnectRequest, ConnectResponse};

use crate::raw::{Raw, framed, hello};

/// The frame type of a WebTransport stream, and the session's id.
const STREAM_HEADER: &[u8] = &[0x40, 0x41, 0];

/// Returns the session's stream and the message stream. Every byte travels in a packet of its own.
fn join() -> (Raw, StreamId, StreamId) {
    let (mut raw, mut request, mut response) = (Raw::connect("h3", |_| {}), Vec::new(), Vec::new());
    ConnectRequest::new(url::Url::parse("https://localhost/").unwrap()).encode(&mut request).unwrap();
    let session = raw.open(&[]);
    trickle(&mut raw, session, &request);
    raw.until(|raw| {
        raw.read(session, &mut response);
        ConnectResponse::decode(&mut response.as_slice()).is_ok()
    });
    let messages = raw.open(&[]);
    trickle(&mut raw, messages, &[STREAM_HEADER, &hello("Ada")].concat());
    raw.until(|raw| raw.rig.pawns.len() == 1);
    (raw, session, messages)
}

fn trickle(raw: &mut Raw, id: StreamId, bytes: &[u8]) {
    let mut bytes = bytes.chunks(1);
    raw.until(|raw| bytes.next().inspect(|byte| raw.write(id, byte)).is_none());
}

/// A data frame with a capsule that closes the session.
fn close_frame(code: u32, reason: &str) -> Vec<u8> {
    let mut capsule = Vec::new();
    Capsule::CloseWebTransportSession { code, reason: reason.into() }.encode(&mut capsule);
    [vec![0, capsule.len() as u8], capsule].concat()
}

#[test]
fn a_browser_plays_on_both_channels_and_says_goodbye() {
    let (mut raw, session, messages) = join();
    raw.rig.spawn_walkers(5);
    let viewer = raw.rig.listener.sessions().next().unwrap().viewer();
    let (mut client, mut stream, mut accepted) = (Client::new(), Vec::new(), false);
    raw.until(|raw| {
        raw.read(messages, &mut stream);
        while let Some((size, rest)) = stream.split_first_chunk()
            && let Some(message) = rest.get(..u32::from_le_bytes(*size) as usize)
        {
            if std::mem::replace(&mut accepted, true) {
                client.receive(Duration::ZERO, Channel::Reliable, message).unwrap();
            }
            stream.drain(..4 + message.len());
        }
        while let Some(datagram) = raw.quic.datagrams().recv() {
            client
                .receive(Duration::ZERO, Channel::Unreliable, datagram.strip_prefix(&[0]).unwrap())
                .unwrap();
        }
        if client.poses_received() > 50 {
            client.send_input_bytes(b"jump").unwrap();
        }
        for (_, report) in client.flush() {
            raw.quic.datagrams().send([&[0], report].concat().into(), true).unwrap();
        }
        raw.rig.server.viewer_mut(viewer).unwrap().next_input().is_some_and(|input| input.bytes() == b"jump")
    });

    trickle(&mut raw, session, &close_frame(1, ""));
    raw.until(|raw| raw.rig.pawns.is_empty());
    assert_eq!(raw.rig.history(), ["joining", "goodbye", "left"]);
}

#[test]
fn a_browser_is_told_why_its_session_ends_and_then_loses_the_connection() {
    let (mut raw, session, _) = join();
    let player = raw.rig.listener.sessions().next().unwrap().player();
    raw.rig.listener.kick(&mut raw.rig.server, player, "cheating");
    let mut said = Vec::new();
    raw.until(|raw| {
        raw.read(session, &mut said);
        !said.is_empty()
    });
    assert_eq!(said, close_frame(3, "cheating"));
    raw.assert_closes(0x100, "");
}

#[test]
fn a_browsers_stream_ends_before_a_kick_and_its_goodbye_is_answered_with_the_reason() {
    let (mut raw, session, messages) = join();
    let player = raw.rig.listener.sessions().next().unwrap().player();
    raw.rig.server.world_mut().emit_bytes(To::Player(player), 100, Channel::Reliable, b"last words").unwrap();
    raw.rig.listener.kick(&mut raw.rig.server, player, "cheating");
    let (mut stream, mut said) = (Vec::new(), Vec::new());
    raw.until(|raw| {
        raw.read(messages, &mut stream);
        raw.quic.recv_stream(messages).read(true).is_err()
    });
    assert!(stream.windows(10).any(|bytes| bytes == b"last words"));
    raw.write(messages, &framed(b""));
    raw.until(|raw| {
        raw.read(session, &mut said);
        !said.is_empty()
    });
    assert_eq!(said, close_frame(3, "cheating"));
}

#[test]
fn a_closed_tab_keeps_its_place() {
    let (mut raw, session, _) = join();
    raw.quic.send_stream(session).finish().unwrap();
    raw.until(|raw| raw.rig.events.len() > 1);
    assert_eq!(raw.rig.history(), ["joining", "lost"]);
}

#[test]
fn unknown_frames_and_capsules_are_skipped_and_a_close_without_a_code_ends_the_session() {
    let (mut raw, mut bytes) = (Raw::connect("h3", |_| {}), vec![0x0f, 2, 9, 9]);
    ConnectRequest::new(url::Url::parse("https://localhost/").unwrap()).encode(&mut bytes).unwrap();
    bytes.extend([0x0f, 0, 0, 6, 0x17, 1, 9, 0x68, 0x43, 0]);
    let (session, mut said) = (raw.open(&bytes), Vec::new());
    raw.until(|raw| {
        raw.read(session, &mut said);
        said.ends_with(&close_frame(13, "a close has no code"))
    });
}

#[test]
fn a_request_past_the_size_limit_is_refused() {
    let mut raw = Raw::connect("h3", |_| {});
    raw.open(&[&[1, 0x80, 1, 0, 0][..], &[0; 32 << 10]].concat());
    raw.assert_closes(14, "limit of 32 KiB");
}

#[test]
fn a_request_that_is_not_for_webtransport_is_refused() {
    let mut raw = Raw::connect("h3", |_| {});
    // A headers frame with GET, https and / from QPACK's static table.
    raw.open(&[1, 5, 0, 0, 0xd1, 0xd7, 0xc1]);
    raw.assert_closes(13, "not a WebTransport request");
}
