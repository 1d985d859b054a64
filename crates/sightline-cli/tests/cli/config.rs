//! `sightline config`, and the `--config` and `--set` flags.

use std::fs;

use serde_json::{Value, json};
use sightline::Config;

use crate::scratch::Scratch;

fn with_settings(file: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::with_trace("");
    fs::write(scratch.path("game.toml"), file).unwrap();
    scratch
}

const EVERY_CLASS_KEY: &str = "[classes.\"Mr. \\\"T\\\"\"]\nradius = inf\nbudget = 3\nprecision = 0.1\n\
    rotation = 'full'\nbands = [{ beyond = 40, interval = 2 }]\ncrowd_radius = 500\nfar_radius = 900\nfar_rate = 2\n[classes.plain]\n";

#[test]
fn without_flags_it_prints_the_defaults() {
    let printed = with_settings("").succeed("config");
    assert_eq!(toml::from_str::<Config>(&printed).unwrap(), Config::default());
}

#[test]
fn every_key_and_section_is_printed_under_a_comment() {
    let printed = with_settings(EVERY_CLASS_KEY).succeed("config --config game.toml");
    let lines: Vec<&str> = printed.lines().collect();
    let needs_comment =
        |line: &str| !(line.is_empty() || line.starts_with('#') || line.starts_with("[classes."));
    for pair in lines.windows(2).filter(|pair| needs_comment(pair[1])) {
        assert!(pair[0].starts_with("# "), "src/config/comments.rs says nothing about {}", pair[1]);
    }
}

#[test]
fn what_is_printed_loads_back_unchanged() {
    let printed =
        with_settings(EVERY_CLASS_KEY).succeed("config --config game.toml --set interest.linger=0.1");
    assert_eq!(with_settings(&printed).succeed("config --config game.toml"), printed);
    assert_eq!(toml::from_str::<Config>(&printed).unwrap().classes.len(), 2);

    let redirected_by_powershell = format!("\u{feff}{}", printed.replace('\n', "\r\n"));
    let bytes: Vec<u8> = redirected_by_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(with_settings(bytes).succeed("config --config game.toml"), printed);
}

#[test]
fn a_class_keeps_its_name_in_a_file_saved_as_windows_1252() {
    let printed =
        with_settings(b"[classes.\"\xe9lan\"]\nradius = 5\n").succeed("config --json --config game.toml");
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["classes"]["élan"]["radius"], 5.0);
}

#[test]
fn each_set_applies_in_turn_after_the_file() {
    let printed = with_settings("tick_rate = 20\n[interest]\nradius = 50\nbudget = 7\n").succeed(
        "config --json --set interest.radius=1 --config game.toml --set interest.radius=.5 --set tick_rate=60.0 \
         --set streaming.rotation=none --set classes.titan.radius=inf",
    );
    let config: Value = serde_json::from_str(&printed).unwrap();
    let keys = [
        "/tick_rate",
        "/interest/radius",
        "/interest/budget",
        "/streaming/rotation",
        "/classes/titan/radius",
    ];
    assert_eq!(json!(keys.map(|key| config.pointer(key))), json!([60, 0.5, 7, "none", "inf"]));
}

#[test]
fn an_unknown_key_is_named_with_the_one_that_was_probably_meant() {
    let scratch = with_settings("[interest]\n\nradious = 5\n");
    let message = "unknown key \"interest.radious\"; did you mean \"interest.radius\"?";
    scratch.assert_refused("config --set interest.radious=5", &[message]);
    scratch.assert_refused("config --config game.toml", &["game.toml, line 3", message]);
    scratch.assert_refused("config --set crowd.range=5", &["did you mean \"crowd.radius\""]);
    scratch
        .assert_refused("config --set classes.orc.crowd=5", &["did you mean \"classes.orc.crowd_radius\""]);
    scratch.assert_refused("config --set radius=5", &["did you mean \"interest.radius\""]);
    scratch.assert_refused("config --set classes.orc.range=5", &["did you mean \"classes.orc.radius\""]);
    scratch
        .assert_refused("config --set streaming.bytes=5", &["did you mean \"streaming.bytes_per_second\""]);
    scratch.assert_refused("config --set colour=red", &["\"colour\"", "lists them all"]);
}

#[test]
fn a_senseless_value_names_its_key() {
    let changes = "tick_rate=0 tick_rate=2.5 interest.radius=-1 interest.radius=nan interest.radius=wide \
                   interest.budget=-1 interest.linger= interest=3 streaming.rotation=roll classes.orc.radius=0 \
                   classes.orc=1 crowd.radius=-1 crowd.radius=20001 crowd.radius=inf crowd.rate=0 crowd.rate=nan \
                   crowd.precision=0 classes.orc.crowd_radius=-1 streaming.bands=[{beyond=1}]";
    for change in changes.split(' ') {
        let key = format!("\"{}\"", change.split_once('=').unwrap().0);
        with_settings("").assert_refused(&format!("config --set {change}"), &[&key]);
    }
    let scratch = with_settings("tick_rate = 30\ninterest.linger = -2\n");
    scratch.assert_refused("config --config game.toml", &["line 2", "\"interest.linger\" is -2"]);
}

#[test]
fn a_malformed_file_or_flag_is_refused_with_its_place() {
    let scratch = with_settings("tick_rate = 30\n[interest\n");
    scratch.assert_refused("config --config game.toml", &["game.toml, line 2", "[interest"]);
    scratch.assert_refused("config --config absent.toml", &["absent.toml"]);
    scratch.assert_refused("config --set tick_rate", &["KEY=VALUE"]);
    for pasted in ["tick_rate =\u{a0}20\n", "tick_rate\u{a0}= 20\n"] {
        with_settings(pasted).assert_refused("config --config game.toml", &["line 1", "U+00A0"]);
    }
    with_settings("tick_rate = \"20\"\n")
        .assert_refused("config --config game.toml", &["without quotation marks"]);
}
