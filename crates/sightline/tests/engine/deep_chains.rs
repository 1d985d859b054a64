//! Passengers on passengers, thousands deep.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sightline::{Audience, Authorizer, Entity, Pose, Spawn};

use crate::scene::{Outcome, Scene, assert_near, east};

const DEPTH: usize = 2000;

/// Each stands 1/64 m above the one below. The root comes first.
fn tower() -> (Scene, Vec<Entity>) {
    let mut scene =
        Scene::with(|config| (config.interest.budget, config.streaming.enters_per_tick) = (0, 500));
    let tower: Vec<_> = (0..DEPTH).map(|n| scene.spawn(Spawn::at([10.0, n as f64 / 64.0, 0.0]))).collect();
    tower.windows(2).for_each(|pair| scene.world_mut().board(pair[1], pair[0]).unwrap());
    scene.ticks(6);
    (scene, tower)
}

#[test]
fn a_tower_of_passengers_enters_moves_and_leaves_as_one() -> Outcome {
    let (mut scene, tower) = tower();
    assert_eq!(scene.count_seen(&tower), DEPTH);
    scene.put(tower[0], 20.0);
    scene.seconds(1);
    assert_near(scene.drawn(tower[DEPTH - 1]).position, [20.0, (DEPTH - 1) as f64 / 64.0, 0.0], 1e-6);
    scene.world_mut().set_audience(tower[700], Audience::Cleared(1))?;
    scene.tick();
    assert_eq!((scene.count_seen(&tower[..700]), scene.count_seen(&tower)), (700, 700));
    Ok(())
}

#[test]
fn the_callback_is_asked_about_each_of_a_tower_once_in_a_tick() {
    let (mut scene, _) = tower();
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&calls);
    scene.server_mut().set_authorizer(Authorizer::new(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(true)
    }));
    scene.tick();
    assert_eq!(calls.load(Ordering::Relaxed), DEPTH + 1);
}

#[test]
fn boarding_follows_a_carrier_that_has_moved_since_the_last_boarding_of_the_tick() -> Outcome {
    let mut scene = Scene::new();
    let [ship, boat, first, second, third] = [10.0, 12.0, 13.0, 14.0, 15.0].map(|metres| scene.at(metres));
    scene.tick();
    let world = scene.world_mut();
    world.board(boat, ship)?;
    world.board(first, boat)?;
    world.set_pose(ship, Pose::at(east(50.0)).with_yaw(1.0))?;
    world.board(second, boat)?;
    world.set_pose(boat, east(-7.0))?;
    world.board(third, boat)?;
    assert_near(world.pose(first)?.position, east(1.0), 1e-4);
    scene.tick();
    assert_near(scene.world().world_pose(third)?.position, east(15.0), 1e-4);
    scene.put(boat, 2.0);
    assert_near(scene.world().world_pose(second)?.position, east(14.0), 1e-4);
    Ok(())
}
