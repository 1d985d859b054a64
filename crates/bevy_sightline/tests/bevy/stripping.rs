//! `clear` and `retain` undo what the components said, and leave what was set in the engine.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use sightline::{AttributeId, Audience, Scope};

use crate::protocol::Title;
use crate::scene::{PLAYER, Scene};

const STRIPS: [fn(&mut Scene, Entity); 4] = [
    |scene, it| _ = scene.edit(it).retain::<(Replicated, Transform)>(),
    |scene, it| _ = scene.edit(it).clear().clear().insert(Replicated),
    |scene, it| {
        scene.edit(it).clear();
        scene.frames(4);
        scene.edit(it).insert(Replicated);
    },
    |scene, it| {
        scene.edit(it).insert(Disabled);
        scene.frames(4);
        scene.edit(it).retain::<Replicated>();
    },
];

#[test]
fn what_was_hidden_in_the_engine_stays_hidden() {
    for strip in STRIPS {
        let mut scene = Scene::new();
        let [rogue, exile, passenger] =
            [(); 3].map(|()| scene.spawn([1.0; 3], ForAudience(Audience::Everyone)));
        let ship = scene.spawn([5.0; 3], ForAudience(Audience::Owner));
        scene.frames(4);
        let ship = scene.engine().handle(ship).unwrap();
        scene.overrule(rogue, |world, it| world.set_audience(it, Audience::Owner));
        scene.overrule(exile, |world, it| world.set_scope(it, Scope(3)));
        scene.overrule(passenger, |world, it| world.board(it, ship));
        scene.frames(30);
        for entity in [rogue, exile, passenger] {
            strip(&mut scene, entity);
            scene.assert_only_the_pawn_is_ever_seen();
        }
        assert_eq!(scene.engine().world().len(), 5);
    }
}

#[test]
fn what_its_components_said_goes_with_them() {
    for (strip, removes_first) in STRIPS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (mut scene, gold) = (Scene::new(), AttributeId(2));
        let values = (Title("Grub".into()), Attributes::default().attribute(gold, 50), ChildOf(scene.pawn));
        let orc = scene.spawn([1.0; 3], (ForAudience(Audience::Cleared(2)), Owner(PLAYER), values));
        scene.frames(4);
        if removes_first {
            scene.edit(orc).remove::<(ForAudience, Owner, Title, ChildOf)>();
        }
        strip(&mut scene, orc);
        scene.frames(30);
        assert_eq!((scene.seen_as::<Title>(orc), scene.seen_carrier(orc)), (None, None));
        assert_eq!(scene.seen_as::<Attributes>(orc).unwrap().get(gold), None);
        scene.overrule(orc, |world, it| world.owner(it).map(|owner| assert_eq!(owner, None)));
    }
}

#[test]
fn an_attribute_that_was_hidden_in_the_engine_stays_hidden() {
    let (mut scene, gold) = (Scene::new(), AttributeId(2));
    let viewer = scene.viewer;
    scene.engine().viewer_mut(viewer).unwrap().set_clearance(1);
    let trader = scene.spawn([1.0; 3], Attributes::default().attribute_for(Audience::Cleared(1), gold, 50));
    scene.frames(4);
    scene.overrule(trader, |world, it| world.set_attribute_audience(it, gold, Audience::Owner));
    scene.edit(trader).retain::<(Replicated, Attributes)>();
    scene.frames(30);
    assert_eq!(scene.seen_as::<Attributes>(trader).unwrap().get(gold), None);
}
