use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use serde::{Deserialize, Serialize};
use sightline::sim::Conditions;
use sightline::{ComponentSpec, Config, Prediction};

use crate::protocol::{Walk, take};
use crate::scene::Scene;

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Strides(u32);

impl sightline::Component for Strides {
    const SPEC: ComponentSpec = ComponentSpec::new(9).predicted();
}

fn predict(state: &mut Prediction, Walk(strides): Walk) -> sightline::Result<()> {
    state.pawn.pose.position[0] += f64::from(strides) / 8.0;
    state.pawn.set(&Strides(state.pawn.get::<Strides>()?.0 + strides))
}

#[test]
fn the_pawns_transform_and_predicted_components_answer_at_once_and_evenly() {
    let mut config = Config::default();
    config.pace_inputs = true;
    let mut scene = Scene::with(config, Conditions::default().loss(0.1).latency_ms(50));
    scene.server.add_replicated_component::<Strides>().add_simulation(predict);
    scene.client.add_replicated_component::<Strides>();
    scene.edit(scene.pawn).insert(Strides(0));
    scene.settle();
    scene.client.add_prediction(|| Walk(1), predict);
    scene.frames(60);

    let seen = |scene: &Scene| {
        let x = scene.seen_as::<Transform>(scene.pawn).unwrap().translation.x;
        (x, scene.seen_as::<Strides>(scene.pawn).unwrap().0)
    };
    for _ in 0..180 {
        let (before, _) = seen(&scene);
        scene.frames(1);
        let (x, strides) = seen(&scene);
        assert!(((x - before) * 16.0 - 1.0).abs() < 0.15, "a step of {}", x - before);
        assert!((-0.01..1.01).contains(&(strides as f32 - x * 8.0)), "{strides} strides at {x}");
        assert!(strides > scene.server.world().get::<Strides>(scene.pawn).unwrap().0);
    }
}

#[test]
fn what_the_game_writes_between_steps_is_not_overwritten_by_an_input() {
    let mut scene = Scene::new();
    scene.server.add_replicated_component::<Strides>().add_simulation(predict);
    scene.edit(scene.pawn).insert(Strides(0));
    scene.settle();
    scene.client.add_prediction(|| Walk(1), predict);
    scene.frames(20);
    scene.edit(scene.pawn).insert((Strides(800), Transform::from_xyz(100.0, 0.0, 0.0)));
    scene.frames(20);
    let pawn = scene.server.world().entity(scene.pawn);
    let (x, strides) = (pawn.get::<Transform>().unwrap().translation.x, pawn.get::<Strides>().unwrap().0);
    assert!(strides > 805 && x * 8.0 == strides as f32, "{strides} strides at {x}");
}

#[test]
fn a_step_that_fails_is_a_fault() {
    let mut scene = Scene::new();
    scene.client.add_prediction(|| Walk(1), predict);
    scene.frames(4);
    assert_eq!(take(&mut scene.client).first(), Some(&Fault::Prediction(sightline::Error::NotPredicted(9))));
}
