//! Recorded sessions that hold the server and both clients to the same bytes and poses. `bindings/js` replays them.
//! After a deliberate change: `UPDATE_GOLDEN=1 cargo test -p sightline --test golden`.

mod battle;
mod cover;
mod cued;
mod downlink;
mod drive;
mod extras;
mod guesses;
mod kill_cam;
mod parade;
mod play;
mod smoothing;
mod state;
mod tour;
mod view;

use std::time::Duration;

use serde_json::{Value, json};
use sightline::{Channel, Client, Flight};

use self::battle::Battle;
use self::downlink::Downlink;
use self::parade::Parade;
use self::play::{Play, TICKS};
use self::tour::Tour;
use self::view::{change, hex, view};

fn payload(channel: Channel, bytes: &[u8]) -> Value {
    json!([if channel == Channel::Reliable { "message" } else { "datagram" }, hex(bytes)])
}

/// One line for each tick: what arrived, what the client made of it, what the player did, and what it sent.
fn record() -> sightline::Result<Vec<Value>> {
    let (mut play, mut client) = (Play::new()?, Client::new());
    let (mut downlink, mut lines) = (Downlink::default(), Vec::new());
    for tick in 0..TICKS {
        // Ticks pass 2^32 on the way.
        let now = Duration::from_millis(((1 << 32) - 40 + tick) * 50);
        play.step(tick)?;
        play.server.tick(now);
        let received = downlink.carry(tick, now, &play.server, &mut client)?;
        client.update(now);
        let changes: Vec<_> = client.drain_changes().map(change).collect();
        let mut line = json!({ "now": now.as_millis(), "received": received, "changes": changes });
        line["view"] = view(&client);
        act(tick, &mut client, &mut line)?;
        let mut sent = Vec::new();
        for (channel, bytes) in client.flush() {
            sent.push(payload(channel, bytes));
            if channel == Channel::Reliable || tick % 7 != 3 {
                play.server.receive(play.viewer, channel, bytes)?;
            }
        }
        line["sent"] = sent.into();
        lines.push(line);
    }
    Ok(lines)
}

fn act(tick: u64, client: &mut Client, line: &mut Value) -> sightline::Result<()> {
    if (4..24).contains(&tick) {
        let input = [tick as u8 % 3];
        let number = client.send_input_bytes(&input)?;
        if matches!(number, 7 | 11) {
            let flight = Flight::at([0.0; 3]).velocity([20.0, 2.0, 0.0]).acceleration([0.0, -10.0, 0.0]);
            client.predict_spawn(number, flight)?;
            line["predictsSpawn"] = true.into();
        }
        line["input"] = json!([hex(&input), client.render_time().map(|time| time.ticks())]);
    }
    if tick == 12 {
        client.send_message_bytes(b"hello")?;
        line["message"] = hex(b"hello").into();
    }
    if matches!(tick, 14 | 18) {
        let hint = (tick == 14).then_some([1.5, 2.0, -3.25]);
        client.set_camera_hint(hint)?;
        line["cameraHint"] = json!(hint);
    }
    Ok(())
}

fn is_updating() -> bool {
    std::env::var_os("UPDATE_GOLDEN").is_some()
}

fn path_of(name: &str) -> String {
    format!("{}/tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn to_text(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Compares with a file, or with `UPDATE_GOLDEN` writes it.
#[track_caller]
fn assert_golden(name: &str, mut lines: Vec<Value>) {
    let file = path_of(name);
    // Otherwise the order of keys depends on which features other crates turn on in serde_json.
    lines.iter_mut().for_each(serde_json::Value::sort_all_objects);
    let recorded = to_text(&lines);
    if is_updating() {
        std::fs::write(&file, &recorded).unwrap();
    }
    let golden = std::fs::read_to_string(file).unwrap();
    for (index, (recorded, golden)) in recorded.lines().zip(golden.lines()).enumerate() {
        assert_eq!(
            recorded, golden,
            "line {index} differs; if that is meant, run again with UPDATE_GOLDEN=1"
        );
    }
    assert_eq!(recorded.lines().count(), golden.lines().count());
}

#[test]
fn the_server_and_the_client_reproduce_the_golden_session() {
    assert_golden("session.jsonl", record().unwrap());
}

#[test]
fn the_server_and_the_client_reproduce_the_golden_patches_references_and_state() {
    assert_golden("state.jsonl", state::record().unwrap());
}

#[test]
fn the_server_and_the_client_reproduce_the_golden_covers_and_returns() {
    assert_golden("cover.jsonl", cover::record().unwrap());
}

#[test]
fn the_server_and_the_client_reproduce_the_golden_short_poses() {
    assert_golden("guesses.jsonl", guesses::record().unwrap());
}

#[test]
fn the_client_draws_the_golden_poses_over_a_bad_link() {
    assert_golden("smoothing.jsonl", smoothing::record("smoothing.jsonl", Play::new().unwrap()).unwrap());
}

#[test]
fn the_client_draws_the_golden_poses_through_handovers_boardings_and_hitches() {
    assert_golden("tour.jsonl", smoothing::record("tour.jsonl", Tour::new().unwrap()).unwrap());
}

#[test]
fn the_client_predicts_and_draws_the_golden_drive() {
    assert_golden("drive.jsonl", drive::record().unwrap());
}

#[test]
fn the_client_draws_the_golden_crowd_over_a_bad_link() {
    assert_golden("parade.jsonl", smoothing::record("parade.jsonl", Parade::new().unwrap()).unwrap());
}

#[test]
fn the_client_follows_and_plays_the_golden_clip() {
    assert_golden("kill_cam.jsonl", kill_cam::record().unwrap());
}

#[test]
#[ignore = "it records target/tmp/battle.jsonl, on which bindings/js/test/battle.js checks and times the browser client"]
fn the_client_draws_a_whole_battle() {
    let frames = smoothing::arrivals(Battle::new().unwrap()).and_then(smoothing::draw).unwrap();
    let count = |tier: usize| frames.last().unwrap()["extras"][tier][0].as_f64().unwrap();
    assert_eq!(count(0) + count(1), battle::SIZE as f64);
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/battle.jsonl"), to_text(&frames)).unwrap();
}
