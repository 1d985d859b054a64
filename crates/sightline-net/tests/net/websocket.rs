//! The WebSocket protocol as a client of one's own speaks it, without TLS: behind a proxy, and for development.

use std::io::{Read, Write};
use std::net::{IpAddr, TcpStream};

use sightline_net::http::{Response, Routes};
use sightline_net::{
    Admission, Certificate, Credential, Limits, Listener, ListenerOptions, PlayerEvent, TransportKind,
    WebSocketOptions,
};
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

use crate::raw::hello;
use crate::rig::{Rig, TIMEOUT};

/// The key is the example in RFC 6455.
const UPGRADE: &str = "GET /any HTTP/1.1\r\nHost: localhost\r\nUpgrade: WebSocket\r\nConnection: Upgrade\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

fn options(websocket: WebSocketOptions) -> ListenerOptions {
    ListenerOptions::new(Certificate::generate().unwrap(), Admission::open()).websocket(websocket)
}

fn proxied() -> WebSocketOptions {
    WebSocketOptions::behind_proxy(([127, 0, 0, 1], 0))
}

/// Returns the response's head, which is empty if the server just closes.
fn request(rig: &Rig, head: &str) -> (String, TcpStream) {
    let mut stream = TcpStream::connect(rig.listener.websocket_address().unwrap()).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.write_all(format!("{head}\r\n").as_bytes()).unwrap();
    let (mut response, mut byte) = (String::new(), [0]);
    while !response.ends_with("\r\n\r\n") && stream.read(&mut byte).is_ok_and(|size| size == 1) {
        response.push(byte[0].into());
    }
    (response, stream)
}

fn open(rig: &Rig, headers: &str) -> WebSocket<TcpStream> {
    let (response, stream) = request(rig, &format!("{UPGRADE}{headers}"));
    assert!(response.contains("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"), "{response}");
    WebSocket::from_raw_socket(stream, Role::Client, None)
}

fn address_on_joining(rig: &mut Rig, headers: &str) -> IpAddr {
    let mut socket = open(rig, headers);
    socket.send(Message::binary([vec![0], hello("Ada")].concat())).unwrap();
    rig.until_some(|rig| match rig.events.first() {
        Some(PlayerEvent::Joining { address, .. }) => Some(address.ip()),
        _ => None,
    })
}

#[test]
fn a_forwarded_address_is_believed_only_when_asked_for_and_only_as_the_proxy_gave_it() {
    let headers = "X-Forwarded-For: 192.0.2.66\r\nx-forwarded-for: 192.0.2.67, 198.51.100.7\r\n";
    let address = |websocket| address_on_joining(&mut Rig::new(options(websocket)), headers).to_string();
    assert_eq!(address(proxied()), "127.0.0.1");
    assert_eq!(address(proxied().forwarded_header("X-Forwarded-For")), "198.51.100.7");
}

#[test]
fn behind_a_proxy_the_limit_for_each_address_counts_clients_and_never_the_proxy() {
    let mut limits = Limits::default();
    (limits.max_handshakes_per_address, limits.handshake_time) = (1, TIMEOUT);
    let rig = Rig::new(options(proxied()).limits(limits.clone()));
    let _both = [open(&rig, ""), open(&rig, "")];

    let rig = Rig::new(options(proxied().forwarded_header("x-real-ip")).limits(limits));
    let _both = [open(&rig, "X-Real-IP: 192.0.2.1\r\n"), open(&rig, "X-Real-IP: 192.0.2.2\r\n")];
    assert!(request(&rig, &format!("{UPGRADE}X-Real-IP: 192.0.2.1\r\n")).0.starts_with("HTTP/1.1 503"));
}

#[test]
fn senseless_messages_and_floods_close_a_websocket_with_their_reasons() {
    let rig = Rig::new(options(proxied()));
    for (message, times, code, phrase) in [
        (Message::text("hello"), 1, 13, "not binary"),
        (Message::binary(vec![]), 1, 13, "truncated"),
        (Message::binary(vec![9]), 1, 13, "unknown kind"),
        (Message::binary(vec![2, 1, 0, 0, 1, 0, 0]), 1, 13, "more than was sent"),
        (Message::binary(vec![0; 16_386]), 1, 14, "limit of 16385"),
        (Message::binary(vec![0, 0xff, 0xff, 0, 0]), 1, 14, "limit of 8192"),
        (Message::binary(vec![0]), 3000, 15, "500 messages"),
        (Message::binary(vec![2, 0, 0, 0, 0, 0, 0]), 3000, 15, "500 messages"),
        (Message::Ping(vec![].into()), 3000, 15, "500 messages"),
    ] {
        let mut socket = open(&rig, "");
        (0..times).for_each(|_| socket.write(message.clone()).unwrap());
        socket.flush().unwrap();
        let mut messages = std::iter::repeat_with(|| socket.read().unwrap().into_data());
        let close = messages.find(|bytes| bytes.first() == Some(&3)).unwrap();
        let words = String::from_utf8_lossy(&close[2..]);
        assert!(close[1] == code && words.contains(phrase), "{message:?}: {words}");
    }
    assert!(request(&rig, "GET / HTTP/1.1\r\n").0.starts_with("HTTP/1.1 426"));
}

#[test]
fn only_a_development_listener_speaks_without_tls_and_only_to_local_pages() {
    assert!(!request(&Rig::open(), UPGRADE).0.starts_with("HTTP"));

    let mut rig = Rig::new(options(WebSocketOptions::development()));
    for origin in ["https://example.com", "http://localhost.example.com", "null"] {
        assert!(request(&rig, &format!("{UPGRADE}Origin: {origin}\r\n")).0.starts_with("HTTP/1.1 403"));
    }
    address_on_joining(&mut rig, "Origin: http://localhost:8080\r\n");
    rig.join_with(&rig.target().transport(TransportKind::WebSocket), Credential::Name("Bo".into()));

    rig.listener.serve_pages(Routes::new().get("/", |_| Response::text(200, "a page"))).unwrap();
    assert!(request(&rig, "GET / HTTP/1.1\r\nHost: localhost\r\n").0.starts_with("HTTP/1.1 200"));
    assert!(request(&rig, "GET / HTTP/1.1\r\nHost: example.com\r\n").0.starts_with("HTTP/1.1 403"));
}

#[test]
fn websocket_options_that_are_unsafe_or_unusable_are_refused() {
    let error = |options| Listener::bind(options).unwrap_err().to_string();
    assert!(error(options(WebSocketOptions::development()).address(([0, 0, 0, 0], 0))).contains("loopback"));
    assert!(error(options(WebSocketOptions::new().forwarded_header("x-real-ip"))).contains("behind a proxy"));
    assert!(error(options(proxied().forwarded_header("x real"))).contains("HTTP header"));
    assert!(Rig::open().listener.serve_pages(Routes::new()).is_err());
}
