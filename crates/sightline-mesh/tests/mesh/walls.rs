//! Walls, which gateways test, and the teams and barriers that workers give them.

use sightline::{Barrier, On, Spawn, WallMesh, Walls};
use sightline_mesh::{Error, Member, MeshConfig};

use crate::meadow::config;
use crate::scene::Scene;

/// Along the border that is east of Ada.
fn rampart(height: f64) -> Walls {
    let vertices = &[[128.0, -2.0, 0.0], [128.0, -2.0, 128.0], [128.0, height, 128.0], [128.0, height, 0.0]];
    Walls::new(&[WallMesh { name: "rampart", vertices, triangles: &[[0, 1, 2], [0, 2, 3]] }]).unwrap()
}

fn walled(height: f64) -> MeshConfig {
    let mut config = config();
    config.walls.insert(On::World, rampart(height));
    config
}

#[test]
fn a_gateway_covers_what_other_workers_have_but_not_allies_or_from_a_referee() {
    let mut scene = Scene::with(walled(8.0));
    scene.edit(scene.pawn, |world, pawn| world.set_team(pawn, 1));
    let [ally, enemy] = [1, 2].map(|team| scene.spawn(scene.east, Spawn::at([140.0, 0.0, 64.0]).team(team)));
    scene.run(1.0);
    assert_eq!([ally, enemy].map(|it| scene.sees(it)), [true, false]);
    scene.viewer().set_sees_through_walls(true);
    scene.run(1.0);
    assert!(scene.sees(enemy));
}

#[test]
fn a_barrier_covers_on_the_gateway_for_as_long_as_its_worker_says() {
    let mut scene = Scene::new();
    let [door, enemy] = [129.0, 140.0].map(|x| scene.spawn(scene.east, Spawn::at([x, 0.0, 64.0])));
    scene.run(1.0);
    for barrier in [Some(Barrier::door([0.0, -20.0, -20.0], [0.5, 20.0, 20.0])), None] {
        scene.edit(door, |world, door| world.set_barrier(door, barrier));
        scene.run(1.0);
        assert_eq!(scene.ada().replica(enemy).unwrap().is_covered(), barrier.is_some());
    }
}

#[test]
fn a_gateway_with_other_walls_or_none_is_refused_and_a_worker_needs_none() {
    let assignment = Scene::with(walled(8.0)).cluster.assignment();
    for config in [walled(9.0), config()] {
        let refusal = assignment.admit(&Member::gateway(&config, false)).unwrap_err();
        assert!(matches!(&refusal, Error::Mismatch { what, .. } if what == "level"), "{refusal}");
    }
    assignment.admit(&Member::worker(&config())).unwrap();
}

#[test]
fn walls_that_only_a_workers_world_has_are_an_error() {
    let mut scene = Scene::new();
    scene.shard(scene.west).world_mut().set_walls(On::World, Some(rampart(8.0)));
    let error = scene.cluster.run_for(0.1).unwrap_err();
    assert!(matches!(error, Error::Setting { key: "walls", .. }), "{error}");
}
