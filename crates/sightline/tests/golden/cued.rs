//! A session in which the world follows cues, and the client only watches.

use std::time::Duration;

use serde_json::{Value, json};
use sightline::{Client, Entity, Result, Server, World};

use super::downlink::Downlink;
use super::payload;
use super::view::change;

/// One line for each tick: what arrives, the changes, what is sent, and under `key` what `view` reads from the client.
pub(super) fn record(
    (mut server, mut downlink): (Server, Downlink),
    pawn: Entity,
    ticks: u64,
    cue: fn(&mut World, u64) -> Result<()>,
    key: &str,
    view: fn(&Client) -> Value,
) -> Result<Vec<Value>> {
    let (viewer, mut client) = (server.add_viewer(pawn)?, Client::new());
    let mut lines = vec![];
    for tick in 0..ticks {
        let now = Duration::from_millis(tick * 100 / 3);
        cue(server.world_mut(), tick)?;
        server.tick(now);
        let received = downlink.carry(tick, now, &server, &mut client)?;
        client.update(now);
        let send =
            |(channel, bytes)| server.receive(viewer, channel, bytes).map(|()| payload(channel, bytes));
        let sent = client.flush().map(send).collect::<Result<Value>>()?;
        let changes: Vec<_> = client.drain_changes().map(change).collect();
        lines.push(
            json!({ "now": now.as_millis(), "received": received, "changes": changes, "sent": sent, key: view(&client) }),
        );
    }
    Ok(lines)
}
