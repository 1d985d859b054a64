use bevy_sightline::*;

use crate::scene::Scene;

#[test]
fn an_enemy_behind_a_barrier_keeps_its_entity_and_is_marked_covered() {
    let mut scene = Scene::new();
    let (enemy, ally) = (scene.spawn([30.0, 0.0, 0.0], Team(2)), scene.spawn([30.0, 0.0, 1.0], Team(1)));
    scene.edit(scene.pawn).insert(Team(1));
    scene.settle();
    let seen = scene.seen(enemy);
    let door = scene
        .spawn([15.0, 0.0, 0.0], Barrier(sightline::Barrier::door([0.0, -20.0, -20.0], [0.5, 20.0, 20.0])));
    scene.settle();
    assert_eq!([enemy, ally].map(|it| scene.seen_as::<Covered>(it).is_some()), [true, false]);

    scene.move_to(enemy, [40.0, 0.0, 0.0]);
    scene.settle();
    scene.assert_seen_at(enemy, [30.0, 0.0, 0.0]);
    scene.edit(door).remove::<Barrier>();
    scene.settle();
    assert!(scene.seen(enemy) == seen && scene.seen_as::<Covered>(enemy).is_none());
    scene.assert_seen_at(enemy, [40.0, 0.0, 0.0]);
}
