//! Fights, and what else a lone server knows of all its entities at once.

use sightline::{NearestPlayer, NetId, Spawn};

use crate::scene::{ADA, Scene};

/// Whether two entities fight, once both are on one worker.
fn fight(scene: &mut Scene, pair: [NetId; 2]) -> bool {
    let world = scene.shard(scene.owner(pair[0]).unwrap()).world();
    let [one, other] = pair.map(|it| world.find(it).unwrap());
    world.opponents(one).unwrap().any(|it| it == other)
}

fn is_pinned(scene: &Scene, orc: NetId) -> bool {
    let explanation = scene.cluster.gateways().next().unwrap().1.explain(ADA, orc).unwrap();
    explanation.relevance.fighting > 0.0
}

fn put(scene: &mut Scene, net_id: NetId, x: f64) {
    scene.edit(net_id, |world, it| world.set_pose(it, [x, 0.0, 64.0]));
    scene.run(1.0);
}

#[test]
fn a_fight_outlasts_a_border_until_either_side_ends_it() {
    let mut scene = Scene::new();
    let (pawn, orc) = (scene.pawn, scene.spawn(scene.west, Spawn::at([110.0, 0.0, 64.0])));
    scene.edit(pawn, |world, pawn| world.set_fighting(pawn, world.find(orc).unwrap(), true));
    put(&mut scene, orc, 150.0);
    scene.run(10.0);
    assert!(scene.owner(orc) == Some(scene.east) && is_pinned(&scene, orc));
    put(&mut scene, pawn, 145.0);
    assert!(fight(&mut scene, [pawn, orc]));

    put(&mut scene, orc, 110.0);
    let shard = scene.shard(scene.west);
    shard.set_fighting(shard.world().find(orc).unwrap(), pawn, false).unwrap();
    scene.run(1.0);
    assert!(!is_pinned(&scene, orc));
    put(&mut scene, orc, 150.0);
    assert!(!fight(&mut scene, [pawn, orc]));
}

#[test]
fn a_fight_can_begin_across_a_border_and_ends_with_a_despawn() {
    let mut scene = Scene::new();
    let (pawn, orc) = (scene.pawn, scene.spawn(scene.east, Spawn::at([150.0, 0.0, 64.0])));
    scene.run(1.0);
    let records = scene.cluster.usage(scene.west).records;
    let shard = scene.shard(scene.east);
    shard.set_fighting(shard.world().find(orc).unwrap(), pawn, true).unwrap();
    scene.run(1.0);
    assert!(is_pinned(&scene, orc));
    scene.edit(orc, |world, orc| world.despawn(orc));
    scene.run(15.0);
    assert!(scene.cluster.usage(scene.west).records < records);
}

#[test]
fn the_nearest_player_may_be_far_beyond_a_workers_ghosts() {
    let mut scene = Scene::new();
    let hermit = scene.spawn(scene.east, Spawn::at([250.0, 0.0, 64.0]));
    let pawn = scene.pawn;
    put(&mut scene, pawn, 10.0);
    scene.run(6.0);
    let world = scene.shard(scene.east).world();
    assert_eq!(world.nearest_player(world.find(hermit).unwrap()), Ok(NearestPlayer::At(240.0)));
}
