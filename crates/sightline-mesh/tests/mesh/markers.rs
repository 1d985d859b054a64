//! Entities that a gateway knows only as markers.

use sightline::{Audience, Change, Entity, LeaveReason, NetId, Result, Scope, Spawn, World};

use crate::scene::Scene;

/// Ada has the marker of one that stands 800 m east of her.
fn titan() -> (Scene, NetId) {
    let mut scene = Scene::new();
    let titan = scene.spawn(scene.west, Spawn::at([900.0, 0.0, 64.0]));
    scene.edit(titan, |world, titan| world.set_far_radius(titan, Some(2000.0)));
    scene.run(3.0);
    assert!(matches!(scene.changes()[..], [.., Change::MarkerAdded { .. }]));
    (scene, titan)
}

#[test]
fn a_marker_is_said_to_be_despawned_only_if_it_is() {
    type End = fn(&mut World, Entity) -> Result<()>;
    let ends: [(End, _); 5] = [
        (|world, titan| world.despawn(titan), LeaveReason::Despawned),
        (|world, it| world.set_audience(it, Audience::Owner).and(world.despawn(it)), LeaveReason::OutOfView),
        (|world, titan| world.set_scope(titan, Scope(7)), LeaveReason::OutOfView),
        (|world, titan| world.teleport(titan, [90_000.0, 0.0, 0.0]), LeaveReason::OutOfView),
        (|world, titan| world.set_far_radius(titan, Some(0.0)), LeaveReason::OutOfView),
    ];
    for (end, reason) in ends {
        let (mut scene, net_id) = titan();
        scene.edit(net_id, end);
        scene.run(1.0);
        assert_eq!(scene.changes(), [Change::MarkerRemoved { net_id, reason }]);
    }
}

#[test]
fn a_teleported_marker_is_drawn_at_the_old_place_or_the_new() {
    let (mut scene, net_id) = titan();
    scene.edit(net_id, |world, titan| world.teleport(titan, [1500.0, 0.0, 64.0]));
    let mut drawn = Vec::new();
    for _ in 0..120 {
        scene.step();
        drawn.push(scene.ada().marker(net_id).unwrap().pose().position[0]);
    }
    drawn.dedup();
    assert_eq!(drawn, [900.0, 1500.0]);
}
