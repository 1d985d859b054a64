//! Resources, and components that refer to entities.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::Commands;
use bevy_sightline::*;
use sightline::{Audience, Clip, On, Reference, Scope};

use crate::protocol::{Score, Target};
use crate::scene::Scene;

#[test]
fn a_resource_is_inserted_changed_and_removed_and_a_scopes_value_stands_in_for_it() {
    let mut scene = Scene::new();
    let seen = |scene: &mut Scene| {
        scene.frames(6);
        scene.client.world().get_resource::<Score>().map(|score| score.0)
    };
    scene.server.insert_resource(Score(1));
    assert_eq!(seen(&mut scene), Some(1));
    scene.server.world_mut().resource_mut::<Score>().0 = 2;
    assert_eq!(seen(&mut scene), Some(2));
    scene.server.world_mut().remove_resource::<Score>();
    assert_eq!(seen(&mut scene), None);
    scene.engine().world_mut().set_state(On::Scope(Scope::PUBLIC), &Score(3)).unwrap();
    scene.server.insert_resource(Score(4));
    assert_eq!(seen(&mut scene), Some(3));
}

#[test]
fn a_clip_leaves_the_live_resource_alone() {
    let mut scene = Scene::new();
    let viewer = scene.viewer;
    scene.client.add_observer(|clip: bevy_ecs::observer::On<Received<Clip>>, mut commands: Commands| {
        commands.insert_resource(ClipPlayer::new(&clip.value).unwrap());
    });
    scene.engine().record(viewer, 1.0).unwrap();
    for points in [1, 2] {
        scene.server.insert_resource(Score(points));
        scene.frames(30);
    }
    scene.engine().send_clip(viewer, viewer, 1.0).unwrap();
    let mut has_played = false;
    for _ in 0..120 {
        scene.frames(1);
        has_played |= scene.client.world().contains_resource::<ClipPlayer>();
        assert_eq!(scene.client.world().resource::<Score>().0, 2);
    }
    assert!(has_played);
}

#[test]
fn a_reference_is_unknown_while_its_target_is_hidden_also_after_its_entity_was_disabled() {
    let mut scene = Scene::new();
    let rogue = scene.spawn([5.0, 0.0, 0.0], ForAudience(Audience::Cleared(1)));
    scene.frames(4);
    let orc = scene.spawn([9.0, 0.0, 0.0], Target(Reference::to(scene.net_id(rogue))));
    let target = |scene: &mut Scene| {
        scene.frames(30);
        scene.seen_as::<Target>(orc).unwrap().0.net_id()
    };
    assert_eq!(target(&mut scene), None);
    scene.edit(orc).insert(Disabled);
    scene.frames(30);
    scene.edit(orc).remove::<Disabled>();
    assert_eq!(target(&mut scene), None);
    scene.edit(rogue).remove::<ForAudience>();
    assert_eq!(target(&mut scene), Some(scene.net_id(rogue)));
    scene.edit(rogue).despawn();
    assert_eq!(target(&mut scene), None);
}
