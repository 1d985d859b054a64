//! Making a level of triangles.

use sightline::{On, Spawn, WallMesh, Walls};

use crate::scene::*;

fn walls(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> sightline::Result<Walls> {
    Walls::new(&[WallMesh { name: "hall", vertices, triangles }])
}

#[test]
fn a_bad_triangle_is_refused_by_name_and_one_without_area_is_harmless() -> Outcome {
    let vertices =
        [[10.0, -99.0, -99.0], [10.0, 99.0, 0.0], [10.0, -99.0, 99.0], [f64::NAN; 3], [2e5, 0.0, 0.0]];
    for (triangle, phrase) in [([0, 1, 9], "vertex 9"), ([0, 1, 3], "hall"), ([0, 1, 4], "at most 100,000")] {
        let message = walls(&vertices, &[triangle]).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
    for (triangles, is_seen) in
        [(&[][..], true), (&[[0, 0, 1], [2, 2, 2]], true), (&[[0, 1, 2], [1, 1, 2], [2, 1, 0]], false)]
    {
        let mut scene = Scene::new();
        scene.world_mut().set_walls(On::World, Some(walls(&vertices, triangles)?));
        let enemy = scene.at(20.0);
        scene.ticks(3);
        assert_eq!(scene.sees(enemy), is_seen);
    }
    assert_eq!(walls(&vertices, &[[0, 1, 2], [0, 0, 1]])?, walls(&vertices, &[[1, 0, 0], [2, 0, 1]])?);
    Ok(())
}

#[test]
fn a_rough_hill_of_small_triangles_covers_those_behind_it_and_not_those_on_it() -> Outcome {
    const SIDE: u32 = 160;
    let mut random = fastrand::Rng::with_seed(1);
    let height = |x: f64| 9.0 * (-((x - 30.0) / 8.0).powi(2)).exp() - 0.2;
    let vertices = Vec::from_iter((0..SIDE * SIDE).map(|at| {
        let [x, z] = [f64::from(at % SIDE) / 2.0 - 10.0, f64::from(at / SIDE) / 2.0 - 40.0];
        [x, height(x) + 0.1 * random.f64(), z]
    }));
    let cells = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE != SIDE - 1);
    let triangles =
        Vec::from_iter(cells.flat_map(|at| [[at, at + SIDE, at + 1], [at + 1, at + SIDE, at + SIDE + 1]]));
    let mut scene = Scene::new();
    scene.world_mut().set_walls(On::World, Some(walls(&vertices, &triangles)?));
    let enemies = [15.0, 30.0, 45.0, 60.0].map(|x| scene.spawn(Spawn::at([x, height(x) + 0.1, 0.0])));
    scene.seconds(1);
    assert_eq!(enemies.map(|it| scene.sees(it)), [true, true, false, false]);
    Ok(())
}
