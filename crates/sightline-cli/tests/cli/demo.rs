//! `sightline demo`, without a browser.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, UdpSocket};
use std::process::Stdio;

use serde_json::Value;

use crate::scratch::Scratch;

/// Runs the demo for longer and longer, until all of its 20 bots have played and `is_done`. How long that takes
/// depends on the machine, but no run may drop a bot. `hear` gets each line of stderr as it comes.
pub(crate) fn play_until(flags: &str, mut hear: impl FnMut(&str), is_done: impl Fn(&Value) -> bool) {
    let (scratch, mut figures) = (Scratch::with_trace(""), Value::Null);
    for seconds in [2, 6, 20, 60] {
        let mut command = scratch.command(&format!("demo --bots 20 --seconds {seconds} --json {flags}"));
        let mut demo = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        for note in BufReader::new(demo.stderr.take().unwrap()).lines().map(Result::unwrap) {
            println!("{note}");
            hear(&note);
        }
        let output = demo.wait_with_output().unwrap();
        figures = serde_json::from_slice(&output.stdout).unwrap();
        for (key, count) in [("bots", 20), ("dropped", 0), ("decode_errors", 0)] {
            assert_eq!(figures[key], count, "{key}");
        }
        assert_eq!(output.status.success(), figures["connected"] == 20);
        if output.status.success() && figures["updates_received"] != 0 && is_done(&figures) {
            return;
        }
    }
    panic!("even the longest run fell short: {figures}");
}

#[test]
fn every_bot_joins_the_demo_and_plays() {
    let measured = ["updates_received", "tick_ms_p99", "bytes_per_client_second"];
    play_until("", |_| {}, |figures| measured.iter().all(|&key| figures[key].as_f64().unwrap() > 0.0));
}

#[test]
fn every_bot_joins_over_websockets_too() {
    play_until("--transport websocket", |_| {}, |_| true);
}

#[test]
fn bots_play_among_a_crowd_on_a_lone_server_and_on_a_mesh() {
    play_until("--crowd 500", |_| {}, |_| true);
    play_until("--crowd 500 --workers 2", |_| {}, |figures| figures["handovers"].as_u64() > Some(0));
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
    scratch.assert_refused("demo --transport tcp", &["--transport", "websocket"]);
    scratch.assert_refused("demo --seconds nan", &["--seconds", "above 0"]);
    for crowd in ["50001", "99999999999", "-5", "1.5", "many"] {
        scratch.assert_refused(&format!("demo --crowd {crowd}"), &["--crowd", crowd, "from 0 to 50000"]);
    }
    let gateway = "gateway --etcd http://127.0.0.1:1 --cluster-key cluster.key --open";
    scratch.assert_refused(&format!("{gateway} --crowd 10"), &["required", "--arena"]);
}
