//! A server and a client in one loop. A real game puts a transport between the two.
//!
//! `cargo run -p sightline --example minimal`

use std::time::Duration;

use sightline::{AttributeId, Change, Client, Config, Result, Server, Spawn};

const HEALTH: AttributeId = AttributeId(1);

fn main() -> Result<()> {
    let mut server = Server::new(Config::default())?;
    let hero = server.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
    let orc = server.world_mut().spawn(Spawn::at([150.0, 0.0, 0.0]).attribute(HEALTH, 80))?;
    let orc_id = server.world().net_id(orc)?;
    let viewer = server.add_viewer(hero)?;
    let mut client = Client::new();
    println!("An orc charges from 150 m. The hero sees for 120 m.");

    for tick in 0..300 {
        let now = Duration::from_secs(tick) / server.config().tick_rate;

        // The server's game writes to the world, and ticks.
        let distance = f64::max(150.0 - 20.0 * now.as_secs_f64(), 2.0);
        server.world_mut().set_pose(orc, [distance, 0.0, 0.0])?;
        if distance == 2.0 {
            server.world_mut().set_attribute(orc, HEALTH, 55)?;
        }
        server.tick(now);

        // The transport carries payloads down, and acks back up.
        for payload in server.payloads() {
            client.receive(now, payload.channel, payload.bytes)?;
        }
        for (channel, bytes) in client.flush() {
            server.receive(viewer, channel, bytes)?;
        }

        // The client's game reads what happened.
        client.update(now);
        for change in client.drain_changes() {
            match change {
                Change::Entered { net_id, .. } if net_id == orc_id => {
                    println!("{now:.1?}: the orc comes into view, {distance:.0} m away.");
                }
                Change::Attribute { id: HEALTH, value: Some(health), .. } => {
                    println!("{now:.1?}: it meets the hero's sword, and has {} health left.", health.value);
                }
                _ => {}
            }
        }
    }

    let replica = client.replica(orc_id).expect("the orc is in view");
    assert_eq!(replica.pose().position, [2.0, 0.0, 0.0]);
    assert_eq!(replica.attribute(HEALTH), Some(55.into()));
    println!("{}", server.explain(viewer, orc)?.sentence("The hero", "the orc"));
    Ok(())
}
