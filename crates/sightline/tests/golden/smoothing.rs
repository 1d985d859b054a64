//! The same world over a bad link, under a byte budget and through a pause, and where the client draws everything in it.

use std::time::Duration;

use serde_json::{Value, json};
use sightline::sim::{Conditions, Link};
use sightline::{Channel, Client, Pose, Result, ServerTime};

use super::payload;
use super::play::{Play, TICKS};
use super::view::rounded;

/// One line for each frame: what arrived, the render time, and what is drawn. What arrived is taken from the file
/// unless that is being renewed, so that only a change to the client changes it.
pub(super) fn record(renew: bool) -> Result<Vec<Value>> {
    let recorded = include_str!("smoothing.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let (mut frames, mut client) = (if renew { arrivals()? } else { recorded.collect() }, Client::new());
    for frame in &mut frames {
        let now = Duration::from_millis(frame["now"].as_u64().unwrap());
        for payload in frame["received"].as_array().unwrap() {
            let channel = if payload[0] == "message" { Channel::Reliable } else { Channel::Unreliable };
            client.receive(now, channel, &unhex(payload[1].as_str().unwrap()))?;
        }
        client.update(now);
        frame["renderTime"] = json!(client.render_time().map(ServerTime::ticks));
        frame["drawn"] = drawn(&client);
    }
    Ok(frames)
}

fn arrivals() -> Result<Vec<Value>> {
    let bad = Conditions::default().loss(0.25).duplication(0.1).latency_ms(40).jitter_ms(120);
    let (mut play, mut client, mut link) = (Play::new()?, Client::new(), Link::new(bad, 1)?);
    let mut frames = Vec::new();
    for tick in 0..TICKS {
        let now = Duration::from_millis(50 * tick + if tick < 28 { 0 } else { 700 });
        let budget = if (40..56).contains(&tick) { 300 } else { 0 };
        play.step(tick)?;
        play.server.viewer_mut(play.viewer)?.set_byte_budget(budget)?;
        play.server.tick(now);
        play.server.payloads().for_each(|sent| link.send(now, sent.channel, sent.bytes));

        // Frames don't keep step with ticks.
        let (now, mut received) = (now + Duration::from_millis(tick * 17 % 41), Vec::new());
        while let Some((channel, bytes)) = link.receive(now) {
            client.receive(now, channel, bytes)?;
            received.push(payload(channel, bytes));
        }
        frames.push(json!({ "now": now.as_millis(), "received": received }));

        client.send_input_bytes(&[1])?;
        for (channel, bytes) in client.flush() {
            play.server.receive(play.viewer, channel, bytes)?;
        }
    }
    Ok(frames)
}

fn unhex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

/// Each entity's position and rotation, and for a replica its position six ticks on, where poses run out.
fn drawn(client: &Client) -> Value {
    let parts = |pose: Pose| vec![rounded(pose.position), rounded(pose.rotation.to_quat())];
    let ahead = ServerTime::from_ticks(client.render_time().unwrap_or_default().ticks() + 6.0);
    let replicas = client.replicas().map(|replica| {
        (replica.net_id(), [parts(replica.pose()), vec![rounded(replica.pose_at(ahead).position)]].concat())
    });
    let markers = client.markers().map(|marker| (marker.net_id(), parts(marker.pose())));
    replicas.chain(markers).map(|(net_id, parts)| (net_id.get().to_string(), json!(parts))).collect()
}
