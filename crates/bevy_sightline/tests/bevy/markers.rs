use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::Config;
use sightline::sim::Conditions;

use crate::protocol::{Title, record_events, take};
use crate::scene::{FRAME, Scene};

fn far_sighted() -> Scene {
    let mut config = Config::default();
    config.far.radius = 2000.0;
    Scene::with(config, Conditions::default().latency_ms(30))
}

#[test]
fn marker_and_replica_take_turns_on_one_entity() {
    let mut scene = far_sighted();
    record_events::<Leave>(&mut scene.client);
    let ship = scene.spawn([1000.0, 0.0, 0.0], Title("Gull".into()));
    scene.settle();
    let entity = scene.seen(ship).unwrap();
    assert_eq!(scene.seen_at(ship), [1000.0, 0.0, 0.0]);

    for (x, is_near) in [(1000.0, false), (50.0, true), (600.0, false), (20.0, true)] {
        scene.move_to(ship, [x, 0.0, 0.0]);
        for _ in 0..300 {
            scene.frames(1);
            let seen = scene.client.world().entity(entity);
            assert_ne!(seen.contains::<Marker>(), seen.contains::<Replica>());
        }
        let seen = scene.client.world().entity(entity);
        assert_eq!(
            [seen.contains::<Replica>(), seen.contains::<Title>(), seen.contains::<Attributes>()],
            [is_near; 3]
        );
        scene.assert_seen_at(ship, [x, 0.0, 0.0]);
    }
    assert!(take::<Leave>(&mut scene.client).is_empty());
}

#[test]
fn a_marker_goes_with_its_entity_and_with_the_connection() {
    let mut scene = far_sighted();
    let [sunk, _] = [(); 2].map(|()| scene.spawn([1000.0, 0.0, 0.0], ()));
    scene.settle();
    scene.edit(sunk).despawn();
    scene.settle();
    assert_eq!(scene.seen_count(), 2);
    scene.client_engine().reset();
    scene.client.update();
    assert_eq!(scene.seen_count(), 0);
}

#[test]
fn a_passenger_that_becomes_a_marker_outlives_its_carrier() {
    let mut scene = far_sighted();
    let ship = scene.spawn([10.0, 0.0, 0.0], ());
    let dragon = scene.spawn([1.0; 3], ChildOf(ship));
    scene.settle();
    let entity = scene.seen(dragon);
    scene.edit(dragon).remove::<ChildOf>();
    scene.move_to(dragon, [900.0, 0.0, 0.0]);
    scene.edit(ship).despawn();
    // The client takes all of it in one frame.
    (0..150).for_each(|_| scene.server_frame(FRAME));
    scene.client_frame(FRAME * 150);
    assert_eq!((scene.seen(dragon), scene.seen_carrier(dragon)), (entity, None));
    assert!(scene.seen_as::<Marker>(dragon).is_some());
}
