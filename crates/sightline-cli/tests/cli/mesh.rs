//! The commands that run a mesh.

use serde_json::Value;

use crate::scratch::Scratch;

fn assert_played(output: &str) {
    let figures: Value = serde_json::from_str(output).unwrap();
    for (key, count) in [("connected", 20), ("dropped", 0), ("decode_errors", 0)] {
        assert_eq!(figures[key], count, "{key}");
    }
    assert!(figures["handovers"].as_u64() > Some(0) && figures["updates_received"].as_u64() > Some(0));
}

#[test]
fn the_demo_runs_as_a_mesh_with_no_set_up() {
    assert_played(
        &Scratch::with_trace("").succeed("demo --bots 20 --workers 4 --gateways 2 --seconds 6 --json"),
    );
}

#[test]
fn senseless_mesh_flags_are_refused() {
    let scratch = Scratch::with_trace("");
    scratch.assert_refused("demo --workers 2 --gateways 65", &["--gateways", "64"]);
    std::fs::write(scratch.path("short.key"), "secret").unwrap();
    let gateway = "gateway --etcd http://127.0.0.1:1 --cluster-key short.key";
    scratch.assert_refused(gateway, &["--join-key", "--open"]);
    scratch.assert_refused(&format!("{gateway} --open"), &["cluster key", "32"]);
    scratch.assert_refused(&format!("{gateway} --open --zone-size 0"), &["zone_size", "16"]);
    std::fs::write(scratch.path("short.key"), "secret".repeat(6)).unwrap();
    let exposed = format!("{gateway} --open --listen 127.0.0.1:0 --inspect 0.0.0.0:0");
    scratch.assert_refused(&exposed, &["hidden state", "loopback"]);
}

#[test]
#[cfg(not(feature = "etcd"))]
fn a_build_without_etcd_says_how_to_get_it() {
    Scratch::with_trace("").assert_refused("mesh status --etcd http://127.0.0.1:1", &["--features etcd"]);
}

#[test]
#[cfg(feature = "etcd")]
fn the_demo_runs_as_processes_on_etcd_and_status_lists_them() {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    struct Etcd(Child);
    impl Drop for Etcd {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
    let (scratch, start) = (Scratch::with_trace(""), Instant::now());
    let ports = [0; 2].map(|_| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [url, peers] = ports.map(|port| format!("http://{}", port.local_addr().unwrap()));
    let mut etcd = Command::new("etcd");
    etcd.args(["--listen-client-urls", &url, "--advertise-client-urls", &url, "--listen-peer-urls", &peers]);
    let _etcd = Etcd(etcd.arg("--data-dir").arg(scratch.path("etcd")).stderr(Stdio::null()).spawn().unwrap());
    while !scratch.command(&format!("mesh status --etcd {url}")).output().unwrap().status.success() {
        assert!(start.elapsed() < Duration::from_secs(60), "etcd never answered");
        std::thread::sleep(Duration::from_millis(100));
    }

    let flags = format!("demo --bots 20 --workers 2 --gateways 2 --seconds 8 --json --etcd {url}");
    let mut demo = scratch.command(&flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(demo.stderr.take().unwrap()).lines().map(Result::unwrap);
    let hint = notes.find_map(|line| Some(line.split_once("Status")?.1.replace("sightline ", ""))).unwrap();
    let status: Value = serde_json::from_str(&scratch.succeed(&format!("{} --json", hint.trim()))).unwrap();
    let workers = status["nodes"].as_array().unwrap().iter().filter(|node| node["role"] == "worker");
    assert_eq!(workers.count(), 2);
    assert_played(&String::from_utf8(demo.wait_with_output().unwrap().stdout).unwrap());
}
