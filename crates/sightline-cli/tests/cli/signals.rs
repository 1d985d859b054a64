//! `demo` and `bots` when they are asked to stop.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use sightline::Client;
use sightline_net::{CloseReason, Connection, Credential, Target, Trust};

use crate::network::Host;
use crate::scratch::Scratch;

fn signal(child: &Child, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(kill.unwrap().success());
}

#[test]
fn the_demo_tells_its_players_and_prints_its_figures() {
    for (name, flags) in [("INT", ""), ("TERM", ""), ("TERM", "--workers 2")] {
        let scratch = Scratch::with_trace("");
        let mut command = scratch.command(&format!("demo --bots 3 --seconds 300 --json {flags}"));
        let mut demo = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(demo.stderr.take().unwrap()).lines().map(Result::unwrap);
        let note = notes.find(|note| note.starts_with("Native clients")).unwrap();
        let [.., address, _, pin] = note.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{note}") };
        let target = Target::new(address, &Trust::pinned(pin.parse().unwrap())).unwrap();
        let mut connection = Connection::open(&target, Credential::Name("Ada".into())).unwrap();

        let (start, mut client, mut is_asked) = (Instant::now(), Client::new(), false);
        while connection.status().closed().is_none() {
            connection.receive(start.elapsed(), &mut client);
            connection.send(&mut client);
            if client.pawn().is_some() && !std::mem::replace(&mut is_asked, true) {
                signal(&demo, name);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(connection.status().closed().unwrap().reason, CloseReason::Shutdown);
        let output = demo.wait_with_output().unwrap();
        let figures: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&figures["bots"], &figures["dropped"]), (&3.into(), &0.into()));
        assert!(figures["ticks"].as_u64().unwrap() < 9000);
        assert_eq!(output.status.success(), figures["connected"] == 3);
    }
}

#[test]
fn bots_say_goodbye_and_print_their_figures() {
    for name in ["INT", "TERM"] {
        let mut host = Host::new();
        let mut bots = host.start_bots("--key join.key --audience eu --seconds 300");
        host.serve_until_settled(&mut bots);
        signal(&bots, name);
        while host.listener.sessions().len() > 0 {
            host.tick();
        }
        assert_eq!(host.listener.metrics().closes(CloseReason::Goodbye), 20);
        let output = bots.wait_with_output().unwrap();
        let figures: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && figures["connected"] == 20, "{output:?}");
    }
}
