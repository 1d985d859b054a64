//! The limits that take some work to reach. The others are among the bad calls and the bad bytes.

use sightline::sim::{Conditions, Rig};
use sightline::{Channel, ComponentSpec, Config, Error, Reason, Server, Spawn};

use crate::bad_calls::assert_harmless;
use crate::scene::{Outcome, Scene, class, config, east};

#[test]
fn a_view_stops_at_its_limit_says_so_and_takes_the_next_when_there_is_room() -> Outcome {
    const LIMIT: usize = 65_472;
    let mut scene = Scene::with(|config| (config.interest.budget, config.streaming.enters_per_tick) = (0, 0));
    let crowd = scene.row(LIMIT as u32 + 9, 1.0, 0.001);
    scene.ticks(2);
    assert_eq!(scene.client(scene.viewer).replica_count(), LIMIT);
    let why = scene.server().explain(scene.viewer, crowd[LIMIT - 1])?;
    assert_eq!(why.reason, Reason::ViewFull { limit: LIMIT });
    assert!(why.to_string().ends_with("no viewer can hold more than 65472 entities."), "{why}");

    scene.world_mut().despawn(crowd[0])?;
    scene.until(4, |scene| scene.sees(crowd[LIMIT - 1]));
    Ok(())
}

#[test]
fn components_past_a_quarter_of_a_megabyte_on_one_entity_are_refused() {
    assert_harmless(|scene, _| {
        let (world, full) = (scene.world_mut(), [0; 16 << 10]);
        let mural = world.spawn(Spawn::at(east(1.0)).net_id(crate::scene::id(99))).unwrap();
        for key in (0..16).chain([0]) {
            world.set_component_bytes(mural, ComponentSpec::new(key), &full).unwrap();
        }
        let refusal = world.set_component_bytes(mural, ComponentSpec::new(16), &[0]).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "bytes in an entity's components: 262145 is over the limit of 262144"
        );
        world.despawn(mural).unwrap();
    });
}

#[test]
fn a_256th_class_or_a_longer_name_than_64_bytes_is_refused() {
    let with = |count: usize, length: usize| {
        Server::new(config(|it| (0..count).for_each(|n| _ = class(it, &format!("{n:length$}")))))
    };
    assert!(with(255, 64).is_ok());
    for refused in [with(256, 64), with(1, 65)] {
        assert!(matches!(refused, Err(Error::Setting { key, .. }) if key == "classes"));
    }
}

#[test]
fn a_client_whose_changes_are_never_drained_says_so_and_carries_on_once_they_are() -> Outcome {
    let mut rig = Rig::new(Config::default(), Conditions::default(), 1)?;
    let viewer = rig.join(None)?;
    for _ in 0..=1 << 20 {
        rig.server_mut().viewer_mut(viewer)?.emit_bytes(1, Channel::Reliable, &[])?;
    }
    rig.step()?;
    let (now, client) = (rig.now(), rig.client_mut(viewer));
    assert!(matches!(
        client.receive(now, Channel::Unreliable, &[]),
        Err(Error::OverLimit { limit: 0x10_0000, .. })
    ));
    assert_eq!(client.drain_changes().count(), (1 << 20) + 1);
    rig.run_for(1.0)
}
