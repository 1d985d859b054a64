use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::sim::Conditions;
use sightline::{Config, Flight};

use crate::protocol::{Walk, record_messages, take};
use crate::scene::{Scene, position};

fn shoot(scene: &mut Scene) -> Entity {
    let arrow = scene.client.world_mut().spawn_empty().id();
    let mut client = scene.client_engine();
    let input = client.send_input(&Walk(0)).unwrap();
    client.predict_entity(arrow, input, Flight::at([1.0, 0.0, 0.0]).velocity([6.0, 0.0, 0.0])).unwrap();
    arrow
}

#[test]
fn a_predicted_entity_flies_and_becomes_the_replica_or_is_despawned() {
    let mut scene = Scene::with(Config::default(), Conditions::default().latency_ms(50));
    record_messages::<Input<Walk>>(&mut scene.server);
    let [arrow, dud] = [0; 2].map(|_| shoot(&mut scene));
    scene.frames(2);
    assert!((position(scene.client.world(), arrow)[0] - 1.2).abs() < 0.001);

    let input = loop {
        scene.frames(1);
        if let Some(input) = take::<Input<Walk>>(&mut scene.server).into_iter().next() {
            break input;
        }
    };
    let real = scene.spawn([1.0, 0.0, 0.0], PredictedBy(input.key));
    scene.settle();
    assert_eq!(scene.seen(real), Some(arrow));
    assert!(scene.seen_as::<Replica>(real).is_some() && scene.client.world().get_entity(dud).is_err());
    scene.assert_seen_at(real, [1.0, 0.0, 0.0]);
}
