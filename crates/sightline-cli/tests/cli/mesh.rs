//! The commands that run a mesh.

use serde_json::Value;

use crate::demo::play_until;
use crate::scratch::Scratch;

#[cfg(feature = "etcd")]
#[path = "../../../sightline-mesh/tests/mesh/port.rs"]
mod port;

fn has_handed_over(figures: &Value) -> bool {
    figures["handovers"].as_u64() > Some(0)
}

#[test]
fn the_demo_runs_as_a_mesh_with_no_set_up() {
    play_until("--workers 4 --gateways 2", |_| {}, has_handed_over);
}

#[test]
fn the_benchmark_shares_its_walkers_and_loses_none_with_a_worker() {
    let output = Scratch::with_trace("").succeed("bench mesh --workers 2 --seconds 5 --kill-at 4 --json");
    let results: Value = serde_json::from_str(&output).unwrap();
    for (key, allowed) in [
        ("busiest_over_mean", 1.0..=1.35),
        ("handovers_per_second", 1.0..=1e3),
        ("restored_entities", 1e3..=3e3),
        ("lost_entities", 0.0..=0.0),
        ("doubled_entities", 0.0..=0.0),
        ("client_leaves", 0.0..=0.0),
        ("frozen_seconds", 3.0..=6.0),
        ("rolled_back_seconds", 0.1..=1.0),
        ("checkpoint_bytes_per_second", 1e3..=1e7),
    ] {
        assert!(allowed.contains(&results[key].as_f64().unwrap()), "{key} in {results}");
    }
}

#[test]
fn senseless_mesh_flags_are_refused() {
    let scratch = Scratch::with_trace("");
    scratch.assert_refused("bench mesh --kill-at 60", &["--kill-at", "--seconds"]);
    scratch.assert_refused("bench mesh --workers 1 --kill-at 5", &["--workers 2"]);
    scratch.assert_refused("bench mesh --seconds NaN", &["--seconds", "3600"]);
    scratch.assert_refused("demo --workers 2 --gateways 65", &["--gateways", "64"]);
    std::fs::write(scratch.path("short.key"), "secret").unwrap();
    let gateway = "gateway --etcd http://127.0.0.1:1 --cluster-key short.key";
    scratch.assert_refused(gateway, &["--join-key", "--open"]);
    scratch.assert_refused(&format!("{gateway} --open"), &["cluster key", "32"]);
    scratch.assert_refused(&format!("{gateway} --open --zone-size 0"), &["zone_size", "16"]);
    scratch.assert_refused(&format!("{gateway} --open --zone-origin -5"), &["--zone-origin", "two numbers"]);
    scratch.assert_refused(&format!("{gateway} --open --public 0.0.0.0:4433"), &["--public", "reach"]);
    std::fs::write(scratch.path("short.key"), "secret".repeat(6)).unwrap();
    let exposed = format!("{gateway} --open --listen 127.0.0.1:0 --inspect 0.0.0.0:0");
    scratch.assert_refused(&exposed, &["hidden state", "loopback"]);
    for (flags, phrase) in [
        ("--oidc-issuer http://127.0.0.1:1 --player-secret short.key", "--audience"),
        ("--oidc-issuer http://id.invalid --audience game --player-secret short.key", "https"),
        ("--verify-url http://id.invalid --player-secret short.key", "https"),
        ("--verify-url http://127.0.0.1:1", "--player-secret"),
        ("--open --net-threads 999", "256"),
        ("--open --forwarded-header X-Forwarded-For", "--behind-proxy"),
    ] {
        scratch.assert_refused(&format!("{gateway} {flags}"), &[phrase]);
    }
}

#[test]
#[cfg(feature = "etcd")]
fn the_demo_runs_as_processes_on_etcd_and_status_lists_them() {
    use std::cell::Cell;
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    struct Etcd(Child);
    impl Drop for Etcd {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
    let (scratch, start) = (Scratch::with_trace(""), Instant::now());
    let (port, mut etcd) = (port::Port::claim(), Command::new("etcd"));
    let (url, peers) = (format!("http://{}", port.address()), "http://127.0.0.1:0");
    etcd.args(["--listen-client-urls", &url, "--advertise-client-urls", &url, "--listen-peer-urls", peers]);
    let _etcd = Etcd(etcd.arg("--data-dir").arg(scratch.path("etcd")).stderr(Stdio::null()).spawn().unwrap());
    while !scratch.command(&format!("mesh status --etcd {url}")).output().unwrap().status.success() {
        assert!(start.elapsed() < Duration::from_secs(180), "etcd never answered");
        std::thread::sleep(Duration::from_millis(100));
    }

    let workers_listed = Cell::new(0);
    let follow_hint = |note: &str| {
        let Some((_, command)) = note.strip_prefix("Status").and_then(|hint| hint.split_once("sightline"))
        else {
            return;
        };
        let status: Value = serde_json::from_str(&scratch.succeed(&format!("{command} --json"))).unwrap();
        workers_listed
            .set(status["nodes"].as_array().unwrap().iter().filter(|node| node["role"] == "worker").count());
    };
    let flags = format!("--workers 2 --gateways 2 --etcd {url} --lease 600");
    play_until(&flags, follow_hint, |figures| has_handed_over(figures) && workers_listed.get() == 2);
}
