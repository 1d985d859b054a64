//! `sightline demo`, without a browser.

use std::net::{TcpListener, UdpSocket};

use serde_json::Value;

use crate::scratch::Scratch;

#[test]
fn every_bot_joins_the_demo_and_plays() {
    let output = Scratch::with_trace("").succeed("demo --bots 20 --seconds 6 --json");
    let figures: Value = serde_json::from_str(&output).unwrap();
    for (key, count) in [("bots", 20), ("connected", 20), ("dropped", 0), ("decode_errors", 0)] {
        assert_eq!(figures[key], count, "{key}");
    }
    for key in ["updates_received", "tick_ms_p99", "bytes_per_client_second"] {
        assert!(figures[key].as_f64().unwrap() > 0.0, "{key}");
    }
}

#[test]
fn a_port_in_use_is_named() {
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    for address in [udp.local_addr(), tcp.local_addr()] {
        let port = address.unwrap().port().to_string();
        Scratch::with_trace("")
            .assert_refused(&format!("demo --seconds 1 --port {port}"), &[&port, "in use"]);
    }
}

#[test]
fn senseless_demo_flags_are_refused() {
    let scratch = Scratch::with_trace("");
    scratch.assert_refused("demo --bots 1000000", &["--bots", "4000"]);
    scratch.assert_refused("demo --seconds nan", &["--seconds", "above 0"]);
}
