//! A scripted world over a link with latency and loss, and where the client draws everything in it.

use std::time::Duration;

use serde_json::{Value, json};
use sightline::sim::{Conditions, Link};
use sightline::{Channel, Client, Pose, Result, Server, ServerTime, ViewerId};

use super::extras::{self, is_extra};
use super::play::{self, Play};
use super::view::{pose, prediction, rounded};
use super::{is_updating, path_of, payload};

pub(super) trait Script {
    const TICKS: u64;
    /// Between the frames of one tick, which go on while the server hitches.
    const FRAME_GAP: Duration = Duration::from_millis(110);

    fn link() -> Conditions;

    /// When the server runs a tick.
    fn time_of(tick: u64) -> Duration;

    fn has_frame(_tick: u64) -> bool {
        true
    }

    /// Frames don't keep step with ticks.
    fn first_frame_after(tick: u64) -> Duration {
        Duration::from_millis(tick * 17 % 41)
    }

    fn has_input(_tick: u64) -> bool {
        true
    }

    /// Makes the world ready for a tick.
    fn play(&mut self, tick: u64) -> Result<(&mut Server, ViewerId)>;
}

/// Over a bad link, under a byte budget and through a pause.
impl Script for Play {
    const TICKS: u64 = play::TICKS;

    fn link() -> Conditions {
        Conditions::default().loss(0.25).duplication(0.1).latency_ms(40).jitter_ms(120)
    }

    fn time_of(tick: u64) -> Duration {
        Duration::from_millis(50 * tick + if tick < 28 { 0 } else { 700 })
    }

    fn play(&mut self, tick: u64) -> Result<(&mut Server, ViewerId)> {
        self.step(tick)?;
        let budget = if (40..56).contains(&tick) { 300 } else { 0 };
        self.server.viewer_mut(self.viewer)?.set_byte_budget(budget)?;
        Ok((&mut self.server, self.viewer))
    }
}

/// One line for each frame: what arrived, the render time, and what is drawn. What arrived is taken from the file
/// unless that is being renewed, so that only a change to the client changes it.
pub(super) fn record(name: &str, script: impl Script) -> Result<Vec<Value>> {
    let frames = if is_updating() {
        arrivals(script)?
    } else {
        let recorded = std::fs::read_to_string(path_of(name)).unwrap();
        recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    draw(frames)
}

/// Adds what the client makes of each frame's payloads.
pub(super) fn draw(mut frames: Vec<Value>) -> Result<Vec<Value>> {
    let mut client = Client::new();
    for frame in &mut frames {
        let now = Duration::from_millis(frame["now"].as_u64().unwrap());
        for payload in frame["received"].as_array().unwrap() {
            let channel = if payload[0] == "message" { Channel::Reliable } else { Channel::Unreliable };
            client.receive(now, channel, &unhex(payload[1].as_str().unwrap()))?;
        }
        client.update(now);
        // Nothing that a file says was drawn may outlive this.
        *frame = json!({ "now": frame["now"], "received": frame["received"] });
        frame["renderTime"] = json!(client.render_time().map(ServerTime::ticks));
        frame["drawn"] = drawn(&client);
        if let Some(figures) = figures(&client) {
            frame["figures"] = figures;
            frame["extras"] = extras::sums(&client);
        }
        frame["prediction"] = prediction(&client);
    }
    Ok(frames)
}

pub(super) fn arrivals<S: Script>(mut script: S) -> Result<Vec<Value>> {
    let (mut client, mut link, mut frames) = (Client::new(), Link::new(S::link(), 1)?, Vec::new());
    for tick in 0..S::TICKS {
        let (now, (server, viewer)) = (S::time_of(tick), script.play(tick)?);
        server.tick(now);
        server.payloads().for_each(|sent| link.send(now, sent.channel, sent.bytes));
        if !S::has_frame(tick) {
            continue;
        }

        let first = now + S::first_frame_after(tick);
        let frame_times = (0..).map(|count| first + count * S::FRAME_GAP);
        for now in frame_times.take_while(|&now| now < S::time_of(tick + 1)) {
            let mut received = Vec::new();
            while let Some((channel, bytes)) = link.receive(now) {
                client.receive(now, channel, bytes)?;
                received.push(payload(channel, bytes));
            }
            frames.push(json!({ "now": now.as_millis(), "received": received }));
        }

        if S::has_input(tick) {
            client.send_input_bytes(&[1])?;
        }
        for (channel, bytes) in client.flush() {
            server.receive(viewer, channel, bytes)?;
        }
    }
    Ok(frames)
}

fn unhex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

/// Each entity's lag and pose. A replica also has its position six ticks on, where poses run out, and a passenger its
/// position on its carrier.
fn drawn(client: &Client) -> Value {
    let now = client.render_time().unwrap_or_default().ticks();
    let replicas = client.replicas().filter(|it| !is_extra(it.net_id())).map(|replica| {
        let ahead = rounded(replica.pose_at(ServerTime::from_ticks(now + 6.0)).position);
        let mut parts = vec![json!(now - replica.render_time().ticks()), pose(replica.pose()), json!(ahead)];
        parts.extend(replica.carrier().map(|_| json!(rounded(replica.local_pose().position))));
        (replica.net_id(), json!(parts))
    });
    let markers =
        client.markers().map(|it| (it.net_id(), json!([now - it.render_time().ticks(), pose(it.pose())])));
    replicas.chain(markers).map(|(net_id, parts)| (net_id.get().to_string(), parts)).collect()
}

/// Each figure's class, look, position and yaw, and its latest position and tick. All have the same render time.
fn figures(client: &Client) -> Option<Value> {
    let any = client.figures().next()?;
    let named = client.figures().filter(|it| !is_extra(it.net_id())).map(|it| {
        let (Pose { position: [x, y, z], rotation }, latest) = (it.pose(), it.latest_pose().position);
        let drawn = rounded([x, y, z, rotation.yaw().into()]);
        (
            it.net_id().get().to_string(),
            json!([it.class().0, it.look(), drawn, rounded(latest), it.latest_tick()]),
        )
    });
    Some(json!([any.render_time().ticks(), named.collect::<Value>()]))
}
