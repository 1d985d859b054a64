//! `token`, `bots` and `bench net`.

use std::process::{Child, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sightline::{Client, Config, PlayerId, Server, Spawn};
use sightline_net::{
    Admission, Certificate, Connection, Credential, Listener, ListenerOptions, PlayerEvent, Status, Target,
    Trust, VerifyingKey,
};

use crate::scratch::Scratch;

/// A server that takes the tokens of a new `join.key` in its folder.
pub(crate) struct Host {
    scratch: Scratch,
    server: Server,
    pub(crate) listener: Listener,
    start: Instant,
}

impl Host {
    pub(crate) fn new() -> Self {
        Self::with(Config::default())
    }

    fn with(config: Config) -> Self {
        let scratch = Scratch::with_trace("");
        scratch.succeed("token keys");
        let admission = Admission::tokens([VerifyingKey::from_pem_file(scratch.path("join.pub")).unwrap()]);
        let listener =
            Listener::bind(ListenerOptions::new(Certificate::generate().unwrap(), admission.audience("eu")));
        let server = Server::new(config).unwrap();
        Self { scratch, server, listener: listener.unwrap(), start: Instant::now() }
    }

    pub(crate) fn tick(&mut self) {
        assert!(self.start.elapsed() < Duration::from_secs(60), "it never happened");
        for event in self.listener.receive(&mut self.server) {
            if let PlayerEvent::Joining { player, .. } = event {
                let pawn = self.server.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
                self.listener.accept(&mut self.server, player, pawn).unwrap();
            }
        }
        self.listener.tick(&mut self.server, self.start.elapsed());
        std::thread::sleep(Duration::from_millis(33));
    }

    pub(crate) fn start_bots(&self, flags: &str) -> Child {
        let (address, hash) = (self.listener.address(), self.listener.certificate_hash());
        let mut command =
            self.scratch.command(&format!("bots {address} --pin {hash} --count 20 --json {flags}"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Serves the 20 bots until they give up, or all have acknowledged the sight of each other.
    pub(crate) fn serve_until_settled(&mut self, bots: &mut Child) {
        let mut quiet_ticks = 0;
        while quiet_ticks < 10 && bots.try_wait().unwrap().is_none() {
            self.tick();
            let acknowledged = self.server.viewers().all(|viewer| viewer.stalled_for().as_millis() < 50);
            quiet_ticks += u32::from(self.server.stats().held == 400 && acknowledged);
        }
    }

    fn serve_bots(mut self, flags: &str) -> (Value, Output) {
        let mut bots = self.start_bots(flags);
        self.serve_until_settled(&mut bots);
        drop(self.listener);
        let output = bots.wait_with_output().unwrap();
        (serde_json::from_slice(&output.stdout).unwrap(), output)
    }
}

#[test]
fn an_issued_token_admits_its_player() {
    let mut host = Host::new();
    let token = host.scratch.succeed("token issue --player 7 --name Ada --audience eu");
    let trust = Trust::pinned(host.listener.certificate_hash());
    let target = Target::new(&host.listener.address().to_string(), &trust).unwrap();
    let mut connection = Connection::open(&target, Credential::Token(token)).unwrap();
    while *connection.status() == Status::Connecting {
        host.tick();
        connection.receive(Duration::ZERO, &mut Client::new());
    }
    assert_eq!(*connection.status(), Status::Joined(PlayerId(7)));
    assert_eq!(host.listener.session(PlayerId(7)).unwrap().name(), "Ada");
}

#[test]
fn keys_are_private_and_never_overwritten() {
    let scratch = Host::new().scratch;
    let before = [scratch.read("join.key"), scratch.read("join.pub")];
    scratch.assert_refused("token keys", &["join.key exists"]);
    scratch.assert_refused("token keys --key other.key --public join.pub", &["join.pub exists"]);
    assert_eq!([scratch.read("join.key"), scratch.read("join.pub")], before);
    assert!(!scratch.path("other.key").exists());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&scratch.path("join.key").metadata().unwrap()) & 0o77, 0);
}

#[test]
fn bad_flags_and_files_are_refused_with_the_cause() {
    let (scratch, pin) = (Host::new().scratch, "0".repeat(64));
    scratch.assert_refused("token issue --player 1 --key join.pub", &["join.pub", "PRIVATE KEY"]);
    scratch.assert_refused("token issue --player 1 --key missing.key", &["missing.key"]);
    scratch.assert_refused("token issue --player 1 --seconds 90000", &["86400"]);
    scratch.assert_refused(&format!("bots localhost --pin {pin}"), &["no port"]);
    scratch.assert_refused("bots localhost --pin abc", &["64 hexadecimal digits"]);
    scratch.assert_refused("bots localhost --ca trace.csv", &["trace.csv", "CERTIFICATE"]);
    scratch.assert_refused("bench net --clients 0", &["--clients"]);
    scratch.assert_refused("bench net --net-threads 0", &["--net-threads"]);
    scratch.assert_refused("bench net --tick-rate 0", &["tick_rate"]);
}

#[test]
fn bots_join_with_tokens_and_stay_until_the_server_stops() {
    let (results, output) = Host::new().serve_bots("--key join.key --audience eu");
    assert!(output.status.success(), "{output:?}");
    for (key, value) in [("connected", 20), ("dropped", 0), ("decode_errors", 0), ("updates_received", 400)] {
        assert_eq!(results[key], value, "{key}");
    }
    assert_eq!(results["closes"], json!({ "shutdown": 20 }));
}

#[test]
fn in_a_crowd_most_bots_stop_decoding_and_go_on_acknowledging() {
    let mut config = Config::default();
    config.crowd.radius = 700.0;
    let mut host = Host::with(config);
    host.server.world_mut().spawn(Spawn::at([300.0, 0.0, 0.0])).unwrap();
    let (results, output) = host.serve_bots("--key join.key --audience eu");
    assert!(output.status.success(), "{output:?}");
    for (key, value) in [("connected", 20), ("decoding", 16), ("updates_received", 16 * 20)] {
        assert_eq!(results[key], value, "{key}");
    }
}

#[test]
fn bots_that_are_turned_away_fail_with_the_reason() {
    let (results, output) = Host::new().serve_bots("");
    assert_eq!((output.status.code(), &results["closes"]), (Some(1), &json!({ "bad_token": 20 })));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a join token"));
}

#[test]
fn the_network_benchmark_measures_both_transports() {
    let flags = "--clients 20 --ticks 30 --tick-rate 60 --net-threads 2 --set crowd.radius=700";
    let results = Scratch::with_trace("").succeed(&format!("bench net {flags} --json"));
    let results: Value = serde_json::from_str(&results).unwrap();
    for key in ["quic_us", "udp_us", "times_udp", "engine_us", "serial_us", "quic_bytes", "udp_bytes"] {
        assert!(results[key].as_f64().unwrap() > 0.0, "{key} in {results}");
    }
    for (key, value) in [("connected", 20), ("dropped", 0), ("tick_rate", 60), ("net_threads", 2)] {
        assert_eq!(results[key], value, "{key}");
    }
    assert_eq!(results["udp_packets"], 1.0);
    assert!((0.25..1.0).contains(&results["busiest_thread_share"].as_f64().unwrap()), "{results}");
    assert_eq!(results["overloaded"], results["clients_per_core"].is_null());
}
