//! A parent hides its children, whether or not it is replicated.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::{Audience, Scope};

use crate::protocol::{Napping, take};
use crate::scene::{PLAYER, Scene};

pub(crate) fn sees_with(scene: &mut Scene, clearance: u64, entity: Entity) -> bool {
    let viewer = scene.viewer;
    scene.engine().viewer_mut(viewer).unwrap().set_clearance(clearance);
    scene.frames(30);
    scene.seen(entity).is_some()
}

#[test]
fn its_audience_narrows_a_childs_for_as_long_as_that_is_under_it() {
    let mut scene = Scene::new();
    let phase = scene.server.world_mut().spawn((ForAudience(Audience::Cleared(2)), Napping)).id();
    let room = scene.server.world_mut().spawn(ChildOf(phase)).id();
    let orc = scene.spawn([1.0; 3], (ChildOf(room), ForAudience(Audience::Cleared(3))));
    scene.assert_only_the_pawn_is_ever_seen();
    assert_eq!([1, 2].map(|clearance| sees_with(&mut scene, clearance, orc)), [false, true]);

    scene.edit(room).remove::<ChildOf>();
    assert_eq!([0, 1].map(|clearance| sees_with(&mut scene, clearance, orc)), [false, true]);
}

#[test]
fn its_children_follow_it_from_scope_to_scope() {
    let mut scene = Scene::new();
    let level = scene.server.world_mut().spawn(InScope(Scope(3))).id();
    let orc = scene.spawn([1.0; 3], ChildOf(level));
    scene.assert_only_the_pawn_is_ever_seen();
    scene.edit(level).remove::<InScope>();
    assert!(sees_with(&mut scene, 0, orc));
}

#[test]
fn a_hidden_carrier_that_is_disabled_goes_on_hiding_its_crew() {
    let mut scene = Scene::new();
    let ship = scene.spawn([5.0; 3], ());
    let sailor = scene.spawn([1.0; 3], ChildOf(ship));
    scene.frames(4);
    scene.overrule(ship, |world, it| world.set_audience(it, Audience::Cleared(2)));
    scene.frames(30);
    scene.edit(ship).insert(Disabled);
    scene.assert_only_the_pawn_is_ever_seen();
    assert!(sees_with(&mut scene, 2, sailor));
}

#[test]
fn audiences_that_do_not_combine_are_reported_once_and_hide_the_child_until_they_do() {
    let mut scene = Scene::new();
    let bag = scene.server.world_mut().spawn((ForAudience(Audience::Owner), Owner(PLAYER))).id();
    let coin = scene.spawn([1.0; 3], ChildOf(bag));
    scene.assert_only_the_pawn_is_ever_seen();
    assert_eq!(take::<Fault>(&mut scene.server), [Fault::Audiences(coin)]);
    scene.edit(coin).insert(Owner(PLAYER));
    assert!(sees_with(&mut scene, 0, coin));
}
