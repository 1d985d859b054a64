//! Interest alone. Sightline decides who is told what and when, and the game's own netcode does the telling.
//!
//! `cargo run -p sightline --example own_netcode`

use std::time::Duration;

use sightline::{Band, Channel, Config, Result, Server, Spawn};

fn main() -> Result<()> {
    let mut config = Config::default();
    config.payloads = false;
    config.streaming.bands = vec![Band { beyond: 40.0, interval: 2 }, Band { beyond: 80.0, interval: 5 }];
    let mut server = Server::new(config)?;

    let hero = server.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
    let viewer = server.add_viewer(hero)?;
    let mut animals = Vec::new();
    for (name, metres) in [("wolf", 10.0), ("boar", 60.0), ("deer", 100.0), ("bear", 500.0)] {
        animals.push((server.world_mut().spawn(Spawn::at([metres, 0.0, 0.0]))?, name, metres));
    }

    let mut poses_sent = [0; 4];
    for tick in 0..30 {
        server.tick(Duration::from_secs(tick) / 30);
        let view = server.viewer(viewer)?;
        for (&(animal, name, _), sent) in animals.iter().zip(&mut poses_sent) {
            if view.entered().contains(&animal) {
                println!("send reliably: spawn {name} as {}", server.world().net_id(animal)?);
            }
            // Here the game would write the pose into its own datagram.
            *sent += u32::from(view.should_send(animal, Channel::Unreliable));
        }
        assert_eq!(server.payloads().count(), 0);
    }

    println!("\nIn one second:");
    for ((_, name, metres), sent) in animals.iter().zip(poses_sent) {
        println!("  the {name}, {metres} m away, is due {sent} times");
    }
    assert_eq!(poses_sent, [30, 15, 6, 0]);

    println!("\nThe wolf is slain.");
    let (wolf, ..) = animals[0];
    server.world_mut().despawn(wolf)?;
    server.tick(Duration::from_secs(1));
    let left = server.viewer(viewer)?.left();
    for leave in left {
        println!("send reliably: remove {} ({:?})", leave.net_id, leave.reason);
    }
    assert!(matches!(left, [leave] if leave.entity == wolf));
    Ok(())
}
