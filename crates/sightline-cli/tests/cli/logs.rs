//! What the command logs.

use std::process::Command;

use crate::scratch::Scratch;

fn stderr(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stderr).unwrap()
}

#[test]
#[cfg(unix)]
fn a_command_logs_warnings_and_nothing_milder() {
    let script = "ulimit -n 256 && exec \"$0\" demo --bots 1 --seconds 0.1 --port 0 --json";
    let log = stderr(
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_sightline")]).env_remove("RUST_LOG"),
    );
    assert!(log.contains("the limit on open files") && !log.contains("INFO"), "{log}");
}

#[test]
fn a_gateway_logs_what_it_does_unless_the_environment_says_otherwise() {
    let scratch = Scratch::with_trace("");
    std::fs::write(scratch.path("cluster.key"), "secret".repeat(6)).unwrap();
    // It listens, and then stops at the inspector's address, before it calls etcd.
    let flags =
        "--etcd http://127.0.0.1:1 --cluster-key cluster.key --open --listen 127.0.0.1:0 --inspect 0.0.0.0:0";
    let log = |level| stderr(scratch.command(&format!("gateway {flags}")).env("RUST_LOG", level));
    assert!(log("").contains("listening"));
    assert!(!log("warn").contains("listening"));
    let senseless = log("sightline=loud");
    assert!(senseless.contains("RUST_LOG is ignored") && senseless.contains("listening"), "{senseless}");
}
