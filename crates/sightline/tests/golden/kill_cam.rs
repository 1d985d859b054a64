//! A spectator that follows the session's viewer, is sent a clip of it, and plays that.

use std::time::Duration;

use serde_json::{Value, json};
use sightline::{Change, Client, Result};

use super::payload;
use super::play::{Play, TICKS};
use super::view::{change, pose};

/// A line for each tick with what the spectator gets, and then one for each frame of the clip.
pub(super) fn record() -> Result<Vec<Value>> {
    let (mut play, mut live, mut lines) = (Play::new()?, Client::new(), Vec::new());
    let spectator = play.server.add_viewer(None)?;
    play.server.follow(spectator, play.viewer)?;
    play.server.record(play.viewer, 2.0)?;
    play.server.viewer_mut(spectator)?.set_byte_budget(20_000)?;
    let mut clip = None;
    for tick in 0.. {
        let now = Duration::from_millis(50 * tick);
        if tick < TICKS {
            play.step(tick)?;
        }
        if tick == TICKS - 1 {
            play.server.send_clip(spectator, play.viewer, 2.0)?;
        }
        play.server.tick(now);
        let mut received = Vec::new();
        for sent in play.server.payloads().filter(|sent| sent.viewer == spectator) {
            live.receive(now, sent.channel, sent.bytes)?;
            received.push(payload(sent.channel, sent.bytes));
        }
        live.update(now);
        live.flush().try_for_each(|(channel, bytes)| play.server.receive(spectator, channel, bytes))?;
        lines.push(json!({ "now": now.as_millis(), "received": received, "followed": followed(&live) }));
        clip =
            live.drain_changes().find_map(|it| if let Change::Clip(clip) = it { Some(clip) } else { None });
        if clip.is_some() {
            break;
        }
    }

    let (mut client, mut now) = (Client::playing(&clip.expect("it has arrived"))?, Duration::from_secs(9));
    while client.clip_time_left() > Some(Duration::ZERO) {
        client.update(now);
        let changes = Vec::from_iter(client.drain_changes().map(change));
        let poses = client.replicas().map(|it| (it.net_id().get().to_string(), pose(it.pose())));
        lines.push(json!({
            "now": now.as_millis(),
            "timeLeft": client.clip_time_left().map(|left| left.as_millis()),
            "followed": followed(&client),
            "changes": changes,
            "poses": Value::from_iter(poses),
        }));
        now += Duration::from_millis(87);
    }
    Ok(lines)
}

fn followed(client: &Client) -> Option<String> {
    client.followed().map(|replica| replica.net_id().get().to_string())
}
