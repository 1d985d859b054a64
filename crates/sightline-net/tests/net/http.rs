//! Metrics, health and a game's own routes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Barrier};

use sightline_net::http::{HttpServer, Response, Routes};

use crate::rig::Rig;

fn serve(routes: Routes) -> HttpServer {
    HttpServer::bind(([127, 0, 0, 1], 0), routes).unwrap()
}

fn ask(server: &HttpServer, request: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(server.address()).unwrap(), String::new());
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn get(server: &HttpServer, path: &str) -> String {
    ask(server, &format!("GET {path} HTTP/1.1\r\nHost: {}\r\n\r\n", server.address()))
}

pub(crate) fn figure(metrics: &str, series: &str) -> f64 {
    let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("sightline_{series} ")));
    value.map_or(f64::NAN, |value| value.parse().unwrap())
}

#[test]
fn metrics_describe_the_play() {
    let mut rig = Rig::open();
    let server = serve(Routes::new().monitoring(rig.listener.metrics()));
    rig.spawn_walkers(9);
    rig.join("Ada");
    let growing = [
        r#"tick_seconds_count{stage="receive"}"#,
        r#"tick_seconds_count{stage="game"}"#,
        r#"tick_seconds_count{stage="engine"}"#,
        r#"tick_seconds_count{stage="send"}"#,
        r#"tick_seconds_count{stage="transmit"}"#,
        r#"sent_bytes_total{channel="reliable"}"#,
        r#"sent_bytes_total{channel="unreliable"}"#,
        r#"class_bytes_total{class=""}"#,
        r#"received_bytes_total{channel="unreliable"}"#,
        "round_trip_seconds_sum",
        "packets_sent_total",
    ];
    let metrics = rig.until_some(|_| {
        Some(get(&server, "/metrics"))
            .filter(|metrics| growing.iter().all(|series| figure(metrics, series) > 0.0))
    });
    let exact =
        ["held_entities", "enters_total", r#"players{state="connected"}"#, r#"closes_total{reason="flood"}"#];
    assert_eq!(exact.map(|series| figure(&metrics, series)), [10.0, 10.0, 1.0, 0.0]);
}

#[test]
fn a_server_is_healthy_only_while_it_ticks() {
    let mut rig = Rig::open();
    let server = serve(Routes::new().monitoring(rig.listener.metrics()));
    assert!(get(&server, "/health").starts_with("HTTP/1.1 503"));
    rig.until(|_| get(&server, "/health").starts_with("HTTP/1.1 200"));
    drop(rig);
    assert!(get(&server, "/health").starts_with("HTTP/1.1 503"));
}

#[test]
fn a_route_reads_its_query_and_a_header_cannot_start_another() {
    let server = serve(Routes::new().get("/echo", |request| {
        let word = request.query("word").unwrap();
        Response::text(200, word).header("Word", word)
    }));
    let response = get(&server, "/echo?word=%C3%A9+b%0D%0AEvil:1");
    assert!(
        response.contains("Word: é bEvil:1\r\n") && response.ends_with("\r\n\r\né b\r\nEvil:1"),
        "{response}"
    );
}

#[test]
fn a_request_past_the_limit_is_hung_up_on_unless_it_asks_for_health() {
    let rig = Rig::open();
    let (entered, gate) = (Arc::new(Barrier::new(65)), Arc::new(Barrier::new(65)));
    let barriers = [entered.clone(), gate.clone()];
    let server = serve(Routes::new().monitoring(rig.listener.metrics()).get("/", move |_| {
        barriers.iter().for_each(|barrier| _ = barrier.wait());
        Response::text(200, "")
    }));
    std::thread::scope(|scope| {
        (0..64).for_each(|_| drop(scope.spawn(|| assert!(get(&server, "/").starts_with("HTTP/1.1 200")))));
        entered.wait();
        let mut late = TcpStream::connect(server.address()).unwrap();
        let answer = late.write_all(b"GET /late HTTP/1.0\r\n\r\n").and_then(|()| late.read(&mut [0]));
        let health = std::panic::catch_unwind(AssertUnwindSafe(|| get(&server, "/health")));
        gate.wait();
        assert_eq!(answer.unwrap_or(0), 0);
        assert!(health.unwrap().ends_with("not ticking\n"));
    });
}

#[test]
fn however_many_callers_are_idle_the_next_is_served_and_the_oldest_is_hung_up_on() {
    let mut rig = Rig::open();
    let server = serve(Routes::new().monitoring(rig.listener.metrics()));
    let mut idle = Vec::new();
    for _ in 0..6 {
        idle.extend((0..50).map(|_| TcpStream::connect(server.address()).unwrap()));
        idle.last().unwrap().write_all(b"GET /hea").unwrap();
        rig.step();
        for path in ["/health", "/metrics"] {
            assert!(get(&server, path).starts_with("HTTP/1.1 200"));
        }
    }
    assert_eq!(idle[0].read(&mut [0]).unwrap_or(0), 0);
    let (mut slow, mut answer) = (idle.pop().unwrap(), String::new());
    slow.write_all(b"lth HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    slow.read_to_string(&mut answer).unwrap();
    assert!(answer.ends_with("ok\n"), "{answer}");
}

#[test]
fn what_is_not_served_is_refused_with_its_status_and_a_silent_caller_blocks_nobody() {
    let server = serve(Routes::new().file("/", "text/html", b"<p>"));
    let _silent = TcpStream::connect(server.address()).unwrap();
    for (request, status) in [
        ("GET / HTTP/1.1\r\nhost: localhost:80\r\n\r\n", "200"),
        ("GET / HTTP/1.1\r\nHost: [::1]\r\n\r\n", "200"),
        ("GET / HTTP/1.1\r\nHost: localhost.example.com\r\n\r\n", "403"),
        ("GET / HTTP/1.0\r\n\r\n", "403"),
        ("GET /other HTTP/1.1\r\nHost: localhost\r\n\r\n", "404"),
        ("POST / HTTP/1.1\r\nHost: localhost\r\n\r\n", "405"),
        ("\0\0\0", "400"),
        (&format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(101)), "400"),
        (&format!("GET /{}", "a".repeat((32 << 10) - 5)), "431"),
    ] {
        assert_eq!(&ask(&server, request)[9..12], status, "{request:.40}");
    }
}
