//! What is drawn when the links between nodes are uneven.

use std::time::Duration;

use crate::scene::Scene;

/// How far a steady runner is drawn to go in each of 600 ticks, in strides.
fn drawn_steps(scene: &mut Scene, x: f64, stride: f64) -> Vec<f64> {
    let runner = scene.spawn_drifter(scene.west, [x, 0.0, 64.0], [stride, 0.0]);
    scene.run(5.0);
    let mut drawn_x = |_| {
        scene.step();
        scene.ada().replica(runner).unwrap().pose().position[0]
    };
    Vec::from_iter((0..600).map(&mut drawn_x)).windows(2).map(|pair| (pair[1] - pair[0]) / stride).collect()
}

#[test]
fn a_steady_runner_is_drawn_at_an_even_speed_however_its_frames_jitter() {
    for delay in [0..=1, 0..=3, 2..=6] {
        let mut scene = Scene::new();
        scene.cluster.set_delay(delay.clone());
        let steps = drawn_steps(&mut scene, 45.0, 0.1);
        assert!(steps.iter().all(|step| (0.75..1.25).contains(step)), "with {delay:?}: {steps:?}");
    }
}

#[test]
fn a_gateway_gives_its_delay_back_when_the_jitter_ends() {
    let mut scene = Scene::new();
    let lag = |scene: &mut Scene| {
        let shown = scene.cluster.gateways().next().unwrap().1.server().world().tick();
        Duration::from_secs(scene.shard(scene.west).world().tick() - shown) / 30
    };
    scene.cluster.set_delay(0..=4);
    scene.run(5.0);
    assert!(lag(&mut scene) >= Duration::from_millis(100));
    scene.cluster.set_delay(0..=0);
    scene.run(25.0);
    assert_eq!(lag(&mut scene), Duration::ZERO);
}

#[test]
fn a_runner_keeps_its_pace_across_a_border() {
    for (x, stride) in [(110.0, 0.08), (146.0, -0.08)] {
        let mut scene = Scene::new();
        let before = scene.handovers();
        let steps = drawn_steps(&mut scene, x, stride);
        assert!(
            steps.iter().all(|step| (0.75..1.25).contains(step)) && scene.handovers() > before,
            "{steps:?}"
        );
    }
}
