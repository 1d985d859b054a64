use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::{Clip, ViewerId};

use crate::protocol::{Purse, Shout, Title, record_events, take};
use crate::scene::Scene;

/// Another player, with a title and a purse.
fn scout(scene: &mut Scene, x: f32) -> (Entity, ViewerId) {
    let viewer = scene.engine().add_viewer(None).unwrap();
    (scene.spawn([x, 0.0, 0.0], (PawnOf(viewer), Title("Scout".into()), Purse(12))), viewer)
}

fn count<C: Component>(scene: &mut Scene) -> usize {
    scene.client.world_mut().query::<&C>().iter(scene.client.world()).count()
}

#[test]
fn a_followed_players_pawn_is_marked_and_keeps_its_private_components() {
    let mut scene = Scene::new();
    let ((pawn, subject), viewer) = (scout(&mut scene, 1000.0), scene.viewer);
    scene.engine().follow(viewer, subject).unwrap();
    scene.settle();
    assert!(scene.seen_as::<Followed>(pawn).is_some() && scene.seen_as::<Title>(pawn).is_some());
    assert!(scene.seen_as::<Purse>(pawn).is_none() && count::<Pawn>(&mut scene) == 0);

    scene.engine().follow(viewer, None).unwrap();
    scene.frames(10);
    assert_eq!((count::<Followed>(&mut scene), count::<Pawn>(&mut scene)), (0, 1));
}

#[test]
fn a_clip_has_entities_of_its_own_beside_the_live_ones_until_it_is_over() {
    let mut scene = Scene::new();
    let ((pawn, subject), viewer) = (scout(&mut scene, 10.0), scene.viewer);
    scene.client.add_observer(|clip: On<Received<Clip>>, mut commands: Commands| {
        commands.insert_resource(ClipPlayer::new(&clip.value).unwrap());
    });
    record_events::<Received<Shout>>(&mut scene.client);
    scene.engine().record(subject, 1.0).unwrap();
    scene.settle();
    scene.move_to(pawn, [20.0, 0.0, 0.0]);
    scene.server.world_mut().trigger(Emit::to_observers(pawn, Shout("Got you".into())));
    scene.frames(10);
    scene.engine().send_clip(viewer, subject, 1.0).unwrap();
    scene.frames(12);

    let world = scene.client.world_mut();
    let mut followed = world.query_filtered::<(Entity, &Transform, &Title), (With<Followed>, With<InClip>)>();
    let (replayed, &Transform { translation, .. }, _) = followed.single(world).unwrap();
    assert_eq!((translation.x, count::<InClip>(&mut scene), count::<Replica>(&mut scene)), (10.0, 2, 4));
    scene.assert_seen_at(pawn, [20.0, 0.0, 0.0]);

    scene.settle();
    let shouts = take::<Received<Shout>>(&mut scene.client);
    let shouts = Vec::from_iter(shouts.iter().map(|shout| (shout.subject, shout.is_in_clip)));
    assert_eq!(shouts, [(scene.seen(pawn), false), (Some(replayed), true)]);
    assert_eq!((count::<InClip>(&mut scene), count::<Pawn>(&mut scene), scene.seen_count()), (0, 1, 2));
    assert!(!scene.client.world().contains_resource::<ClipPlayer>());
}
